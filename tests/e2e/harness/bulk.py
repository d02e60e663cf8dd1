"""Numbered messages by the thousand, on raw clients, since pika is too slow for a backlog."""

import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from threading import Thread

from pika import BasicProperties, spec

from harness.amqp import PERSISTENT
from harness.raw_amqp import CAPABILITIES, RawClient
from harness.waiting import wait_until


def label(number: int) -> bytes:
    return b"<message %08d>" % number


def body_of(number: int, size: int) -> bytes:
    return label(number).ljust(size, b"%c" % (ord("a") + number % 26))


def number_of(body: bytes) -> int:
    """Checks every byte of the body too."""
    number = int(body[9:17])
    assert body == body_of(number, len(body))
    return number


def encoded(**properties: int | str) -> bytes:
    return b"".join(BasicProperties(**properties).encode())


TRANSIENT = encoded()
DURABLE = encoded(delivery_mode=PERSISTENT)


class Publisher:
    """Publishes with confirms in the background, so that a test goes on while it is blocked."""

    def __init__(self, client: RawClient, heartbeat: int = 0) -> None:
        self.client = client
        self.confirmed = 0
        self.blocked_because: str | None = None
        self.notices: list[str] = []
        self._wanted = 0
        self._threads: list[Thread] = []
        self._failure: Exception | None = None
        client.log_in(capabilities=CAPABILITIES | {"connection.blocked": True})
        client.tune(heartbeat=heartbeat)
        client.open()
        client.call(spec.Confirm.Select(), spec.Confirm.SelectOk)

    def start(
        self,
        queue: str,
        numbers: range,
        size: int,
        properties: bytes | Callable[[int], bytes] = DURABLE,
    ) -> "Publisher":
        """Earlier publishes must have been confirmed."""

        def send() -> None:
            for number in numbers:
                own = properties(number) if callable(properties) else properties
                self.client.publish(queue, body_of(number, size), own)

        self._wanted += len(numbers)
        self._in_background(send)
        self._in_background(self._listen)
        return self

    def wait_until_blocked(self) -> str:
        return self._wait(lambda: self.blocked_because, "connection.blocked")

    def finish(self) -> None:
        self._wait(lambda: self.confirmed == self._wanted, f"{self._wanted} confirms")
        self._join()

    def close(self) -> None:
        """Drops the socket with no goodbye."""
        with suppress(OSError):
            self.client.socket.shutdown(socket.SHUT_RDWR)
        self._join()
        self.client.close()

    def _listen(self) -> None:
        while self.confirmed < self._wanted:
            frame = self.client.read_frame()
            if not frame.payload:
                continue
            method = frame.method()
            if isinstance(method, spec.Basic.Ack):
                assert self.confirmed < method.delivery_tag <= self._wanted, method
                assert method.multiple or method.delivery_tag == self.confirmed + 1, method
                self.confirmed = method.delivery_tag
            else:
                assert isinstance(method, (spec.Connection.Blocked, spec.Connection.Unblocked))
                self.notices.append(method.NAME)
                self.blocked_because = getattr(method, "reason", None)

    def _in_background(self, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                work()
            except Exception as error:
                self._failure = error

        self._threads.append(Thread(target=run, daemon=True))
        self._threads[-1].start()

    def _wait(self, condition, what: str):
        def is_met():
            if self._failure:
                raise self._failure
            return condition()

        return wait_until(is_met, what)

    def _join(self) -> None:
        while self._threads:
            self._threads.pop().join()


def subscribe(client: RawClient, queue: str, prefetch: int = 500) -> RawClient:
    client.call(spec.Basic.Qos(prefetch_count=prefetch), spec.Basic.QosOk)
    client.call(spec.Basic.Consume(queue=queue), spec.Basic.ConsumeOk)
    return client


def deliveries(client: RawClient, count: int) -> Iterable[tuple[spec.Basic.Deliver, int]]:
    for _ in range(count):
        yield client.expect(spec.Basic.Deliver), number_of(client.read_content().body)


def receive(client: RawClient, count: int) -> list[int]:
    """Acknowledges that many deliveries, and returns their numbers."""
    numbers = []
    for method, number in deliveries(client, count):
        client.send(spec.Basic.Ack(method.delivery_tag))
        numbers.append(number)
    return numbers
