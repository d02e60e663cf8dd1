"""Shorthand over pika for what nearly every AMQP test does."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import pika
import pytest
from pika import exceptions, spec
from pika.adapters.blocking_connection import BlockingChannel as Channel

from harness.broker import HOST
from harness.waiting import PATIENCE_S, wait_until

PERSISTENT = 2
LONG_TTL_MS = 300_000

Table = dict[str, Any]


class _CloseRecorder(pika.SelectConnection):
    """Keeps the broker's last close method, since pika's exceptions drop its class and method."""

    last_close = None

    def _process_frame(self, frame_value):
        method = getattr(frame_value, "method", None)
        if isinstance(method, (spec.Channel.Close, spec.Connection.Close)):
            self.last_close = method
        super()._process_frame(frame_value)


class Connection(pika.BlockingConnection):
    def __init__(
        self, port: int, user: str = "guest", password: str = "guest", **parameters: Any
    ) -> None:
        credentials = pika.PlainCredentials(user, password)
        parameters = pika.ConnectionParameters(HOST, port, credentials=credentials, **parameters)
        super().__init__(parameters, _impl_class=_CloseRecorder)

    @property
    def last_close(self) -> spec.Channel.Close | spec.Connection.Close | None:
        return self._impl.last_close

    def confirming_channel(self) -> Channel:
        """A channel whose publishes return only when the broker has confirmed them."""
        channel = self.channel()
        channel.confirm_delivery()
        return channel

    def discard(self) -> None:
        """Closes the connection, whatever state the test left it in."""
        if self.is_open:
            # pika would wait for ever on a broker that hangs, and after a test has failed
            # pytest-timeout no longer watches its teardown.
            give_up = partial(self._impl._terminate_stream, exceptions.StreamLostError())
            self._impl.ioloop.call_later(PATIENCE_S, give_up)
            with suppress(exceptions.AMQPError):
                self.close()


@dataclass
class Message:
    method: spec.Basic.Deliver | spec.Basic.GetOk
    properties: spec.BasicProperties
    body: bytes

    @property
    def tag(self) -> int:
        return self.method.delivery_tag

    @property
    def text(self) -> str:
        return self.body.decode()

    @property
    def headers(self) -> Table:
        return self.properties.headers


class Consumer:
    """Subscribes to a queue and collects what arrives."""

    def __init__(self, channel: Channel, queue: str, **options: Any) -> None:
        self.channel = channel
        self.messages: list[Message] = []
        self.tag = channel.basic_consume(queue, self._collect, **options)

    def wait_for(self, count: int) -> list[Message]:
        """Waits until `count` messages have arrived in all, and returns every one so far."""
        wait_until(lambda: len(self.poll()) >= count, f"{count} deliveries")
        return list(self.messages)

    def poll(self) -> list[Message]:
        self.channel.connection.process_data_events()
        return self.messages

    def cancel(self) -> None:
        self.channel.basic_cancel(self.tag)

    def _collect(self, _channel, method, properties, body) -> None:
        self.messages.append(Message(method, properties, body))


def unique(prefix: str) -> str:
    return f"{prefix}-{uuid.uuid4().hex[:12]}"


def new_queue(channel: Channel, arguments: Table | None = None, **options: Any) -> str:
    return channel.queue_declare(unique("queue"), arguments=arguments, **options).method.queue


def new_exchange(channel: Channel, kind: str = "direct", **options: Any) -> str:
    name = unique("exchange")
    channel.exchange_declare(name, kind, **options)
    return name


def bound_queue(channel: Channel, exchange: str, key: str = "", match: Table | None = None) -> str:
    queue = new_queue(channel)
    channel.queue_bind(queue, exchange, key, match)
    return queue


def dead_letter_to(queue: str) -> Table:
    """Queue arguments that send dead letters straight to `queue`."""
    return {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": queue}


def publish(
    channel: Channel, key: str, *bodies: str | bytes, exchange: str = "", **properties: Any
) -> None:
    """Publishes each body. With no exchange, `key` is the name of a queue."""
    for body in bodies:
        channel.basic_publish(exchange, key, body, pika.BasicProperties(**properties))


def try_get(channel: Channel, queue: str, auto_ack: bool = False) -> Message | None:
    method, properties, body = channel.basic_get(queue, auto_ack)
    return Message(method, properties, body) if method else None


def get(channel: Channel, queue: str, auto_ack: bool = False) -> Message:
    """Waits for the queue to have a message, and takes it."""
    return wait_until(lambda: try_get(channel, queue, auto_ack), f"a message in {queue}")


def take_all(channel: Channel, queue: str) -> list[Message]:
    return list(iter(lambda: try_get(channel, queue, auto_ack=True), None))


def texts(messages: list[Message]) -> list[str]:
    return [message.text for message in messages]


def drain(channel: Channel, queue: str) -> list[str]:
    """Empties the queue and returns the bodies that it held."""
    return texts(take_all(channel, queue))


def depth(channel: Channel, queue: str) -> int:
    return channel.queue_declare(queue, passive=True).method.message_count


def wait_for_depth(channel: Channel, queue: str, count: int) -> None:
    wait_until(lambda: depth(channel, queue) == count, f"{queue} to hold {count} messages")


def queue_exists(connection: Connection, name: str) -> bool:
    return _exists(connection, Channel.queue_declare, name)


def exchange_exists(connection: Connection, name: str) -> bool:
    return _exists(connection, Channel.exchange_declare, name)


def _exists(connection: Connection, declare, name: str) -> bool:
    channel = connection.channel()
    try:
        declare(channel, name, passive=True)
    except exceptions.ChannelClosedByBroker as error:
        # 405 is another connection's exclusive queue.
        assert error.reply_code in (404, 405), error
        return error.reply_code == 405
    channel.close()
    return True


def round_trip(channel: Channel) -> None:
    """Returns when the broker has handled everything sent on the channel so far."""
    channel.exchange_declare("amq.direct", passive=True)


def close_fields(close: spec.Channel.Close | spec.Connection.Close) -> tuple[int, str, int, int]:
    return close.reply_code, close.reply_text, close.class_id, close.method_id


def method_ids(method: type | None) -> tuple[int, int]:
    """The class and method ids by which a close names its cause; zeros for no method."""
    return divmod(method.INDEX, 1 << 16) if method else (0, 0)


def channel_error(channel: Channel, method: type | None, code: int, text: str):
    """Expects the block to make the broker close the channel, blaming `method`."""
    return _closed(exceptions.ChannelClosedByBroker, channel, method, code, text)


def connection_error(channel: Channel, method: type | None, code: int, text: str):
    """Expects the block to make the broker close the whole connection, blaming `method`."""
    return _closed(exceptions.ConnectionClosedByBroker, channel, method, code, text)


@contextmanager
def _closed(
    error: type[Exception], channel: Channel, method: type | None, code: int, text: str
) -> Iterator[None]:
    with pytest.raises(error):
        yield
        # Publishes and acknowledgements have no reply that could carry the error.
        round_trip(channel)
    assert close_fields(channel.connection.last_close) == (code, text, *method_ids(method))
