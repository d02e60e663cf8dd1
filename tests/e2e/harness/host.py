"""A virtual host and its queues, seen from both sides: by an AMQP client and by an operator."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import pytest
from pika import exceptions

from harness import amqp
from harness.amqp import PERSISTENT, Channel, Connection, Consumer, Message, Table, unique
from harness.api import Api, Response, path
from harness.waiting import wait_until

Json = dict[str, Any]

HOUR_MS = 3_600_000
HOURLY = {"every": "1h"}
REJECTED = "rejected by a consumer"
TIMED_OUT = "held too long by a consumer"
COUNTS = {
    "waiting": "messages_ready",
    "in_flight": "messages_unacknowledged",
    "delayed": "messages_delayed",
    "parked": "messages_parked",
}

either_stop = pytest.mark.parametrize("kill", [True, False], ids=["kill", "sigterm"])


def now_ms() -> int:
    return time.time_ns() // 10**6


def next_millisecond() -> int:
    """A time that is later than all that has happened, and earlier than all that will."""
    between = now_ms() + 2
    wait_until(lambda: now_ms() > between + 2, "the clock to move")
    return between


def all_pages(api: Api, target: str, key: str, **query: Any) -> list[Json]:
    """Follows `next` to the end."""
    page = api.get(target, **query)
    items = page[key]
    while page["next"] is not None:
        page = api.get(target, **query, after=page["next"])
        items += page[key]
    return items


@contextmanager
def precondition_failed(*words: str) -> Iterator[None]:
    """Expects the block to get its channel closed with 406, and with these words in the text."""
    with pytest.raises(exceptions.ChannelClosedByBroker) as caught:
        yield
    assert caught.value.reply_code == 406, caught.value
    assert all(word in caught.value.reply_text for word in words), caught.value


class Host:
    """Reconnects by itself, so it outlives a closed channel and a restart of the broker."""

    def __init__(self, api: Api, name: str, connect: Callable[..., Connection]) -> None:
        self.api = api
        self.name = name
        self.retry_policies: list[str] = []
        self._connect = connect
        self._channel: Channel | None = None

    def as_user(self, user: Api) -> "Host":
        return Host(user, self.name, self._connect)

    def connect(self) -> Connection:
        return self._connect(virtual_host=self.name, **self.api.login)

    @property
    def channel(self) -> Channel:
        """In confirm mode."""
        if not self._is_connected():
            self._channel = self.connect().confirming_channel()
        return self._channel

    def hang_up(self) -> None:
        """Closes the channel, which waits until its acknowledgements and rejections are on disk."""
        if self._is_connected():
            self._channel.close()

    def retry_policy(self, *stages: Json) -> str:
        self.retry_policies.append(name := unique("retry"))
        self.api.put(path("retry-policies", name), {"stages": list(stages)})
        return name

    def policy(self, pattern: str, definition: Json, apply_to: str = "queues") -> str:
        """Returns its target."""
        target = path("policies", self.name, unique("policy"))
        self.api.put(target, {"pattern": pattern, "apply-to": apply_to, "definition": definition})
        return target

    def queue(
        self, name: str = "orders", arguments: Table | None = None, retry: list[Json] | None = None
    ) -> "Queue":
        """Declares a durable queue. With `retry=[]`, it parks what is rejected."""
        policy = {} if retry is None else {"x-retry-policy": self.retry_policy(*retry)}
        self.channel.queue_declare(name, durable=True, arguments=policy | (arguments or {}))
        return Queue(self, name)

    def fan_out(self, *queues: "Queue") -> str:
        """Binds them to one exchange, and returns its name."""
        exchange = amqp.new_exchange(self.channel, "fanout", durable=True)
        for queue in queues:
            self.channel.queue_bind(queue.name, exchange)
        return exchange

    def publish(self, key: str, *bodies: str | bytes, **options: Any) -> None:
        """Persistent, unless the options say otherwise."""
        amqp.publish(self.channel, key, *bodies, **{"delivery_mode": PERSISTENT} | options)

    def finished(self, job: Json) -> Json:
        def is_finished() -> Json | None:
            shown = self.api.get(path("jobs", job["id"]), wait=1)
            return shown if shown["status"] != "running" else None

        return wait_until(is_finished, f"job {job['id']} to finish")

    def journey(self, id: str | int, **query: Any) -> Json:
        return self.api.get(path("journeys", id), vhost=self.name, **query)

    def journeys(self, **query: Any) -> list[Json]:
        return all_pages(self.api, "journeys", "journeys", vhost=self.name, **query)

    def _is_connected(self) -> bool:
        if self._channel and self._channel.is_open:
            with suppress(exceptions.AMQPConnectionError):
                self._channel.connection.process_data_events()
        return bool(self._channel and self._channel.is_open)


@dataclass(frozen=True)
class Queue:
    host: Host
    name: str

    def as_user(self, user: Api) -> "Queue":
        return Queue(self.host.as_user(user), self.name)

    def target(self, *rest: object) -> str:
        return path("queues", self.host.name, self.name, *rest)

    def publish(self, *bodies: str | bytes, **properties: Any) -> None:
        self.host.publish(self.name, *bodies, **properties)

    def fill(self, count: int) -> list[str]:
        """Publishes that many in one transaction, each with its body as its id. Returns those."""
        bodies = [f"{self.name}-{number}" for number in range(count)]
        with self.host.connect().channel() as channel:
            channel.tx_select()
            for body in bodies:
                amqp.publish(channel, self.name, body, message_id=body, delivery_mode=PERSISTENT)
            channel.tx_commit()
        return bodies

    def get(self) -> Message:
        """Waits for a message, and leaves it unacknowledged."""
        return amqp.get(self.host.channel, self.name)

    def ack(self) -> Message:
        message = self.get()
        self.host.channel.basic_ack(message.tag)
        amqp.round_trip(self.host.channel)
        return message

    def reject(self, requeue: bool = False) -> Message:
        message = self.get()
        self.host.channel.basic_reject(message.tag, requeue)
        amqp.round_trip(self.host.channel)
        return message

    def reject_all(self) -> None:
        count = self.counts()["waiting"]
        with self.host.connect().channel() as channel:
            last = Consumer(channel, self.name).wait_for(count)[-1]
            channel.basic_nack(last.tag, multiple=True, requeue=False)

    def park(self, *bodies: str | bytes, **properties: Any) -> None:
        """Publishes these, and rejects all that waits, in a queue that parks it."""
        self.publish(*bodies, **properties)
        counts = self.counts()
        self.reject_all()
        self.wait_for(parked=counts.get("parked", 0) + counts["waiting"])

    def drain(self) -> list[str]:
        taken = iter(lambda: self.host.api.take(self.host.name, self.name, count=10_000), [])
        return [message["payload"] for batch in taken for message in batch]

    def counts(self) -> dict[str, int]:
        """Those that are not zero."""
        shown = self.host.api.get(self.target())
        return {state: shown[field] for state, field in COUNTS.items() if shown[field]}

    def wait_for(self, **counts: int) -> None:
        """The counts that are not named must be zero."""
        expected = {field: counts.get(state, 0) for state, field in COUNTS.items()}
        self.host.api.wait_for(self.target(), **expected)

    def browse(self, state: str = "waiting", **query: Any) -> list[Json]:
        query = {"state": state, "limit": 1000} | query
        return all_pages(self.host.api, self.target("messages"), "messages", **query)

    def payloads(self, state: str = "waiting", **query: Any) -> list[str]:
        return [message["payload"] for message in self.browse(state, **query)]

    def only(self, state: str = "waiting", **query: Any) -> Json:
        """Waits for a message in that state, which must be the only one."""
        (message,) = wait_until(lambda: self.browse(state, **query), f"a {state} message")
        return message

    def ask_for(self, action: str, **fields: Any) -> Response:
        return self.host.api.request("POST", self.target("jobs"), {"action": action} | fields)

    def start(self, action: str, **fields: Any) -> Json:
        return self.ask_for(action, **fields).expect(202)

    def run(self, action: str, **fields: Any) -> int:
        """Runs a job that must succeed, and returns how many messages it processed."""
        job = self.host.finished(self.start(action, **fields))
        assert job["status"] == "done", job
        return job["processed"]

    def edit(self, sequence: int | str, **fields: Any) -> Response:
        return self.host.api.request("POST", self.target("messages", sequence, "replay"), fields)
