"""AMQP 0-9-1, through pika."""

from typing import Any

import pika

from .checker import UNACKNOWLEDGED
from .client import HEARTBEAT_S, TIMEOUT_S, TURN_S, Login
from .stream import Stream

PERSISTENT = pika.BasicProperties(delivery_mode=2)


def parameters(login: Login) -> Any:
    return pika.ConnectionParameters(
        login.host,
        login.port,
        credentials=pika.PlainCredentials(login.user, login.password),
        heartbeat=HEARTBEAT_S,
        socket_timeout=1,
        stack_timeout=TIMEOUT_S,
    )


def send(login: Login, exchange: str, key: str, stream: Stream) -> None:
    """The blocking connection would have one publish under way at most."""
    numbers: dict[int, int] = {}  # by delivery tag
    published = 0
    endings: list[Exception] = []

    def turn(channel: Any) -> None:
        nonlocal published
        if stream.is_over:
            connection.close()
        elif channel.is_open:
            for number in stream.due():
                published += 1
                numbers[published] = number
                channel.basic_publish(exchange, key, stream.body(number), PERSISTENT)
            connection.ioloop.call_later(TURN_S, lambda: turn(channel))

    def answered(frame: Any) -> None:
        last = frame.method.delivery_tag
        if isinstance(frame.method, pika.spec.Basic.Nack):
            end(None, ConnectionError(f"{numbers[last]} was refused"))
            return
        for tag in [tag for tag in numbers if tag <= last] if frame.method.multiple else [last]:
            stream.confirm(numbers.pop(tag))

    def opened(channel: Any) -> None:
        channel.add_on_close_callback(end)
        channel.confirm_delivery(answered, lambda _: turn(channel))

    def end(_: Any, why: Exception) -> None:
        endings.append(why)
        if connection.is_open:
            connection.close()
        elif connection.is_closed:
            connection.ioloop.stop()

    connection: Any = pika.SelectConnection(
        parameters(login), lambda _: connection.channel(on_open_callback=opened), end, end
    )
    try:
        connection.ioloop.start()
    finally:
        connection.ioloop.close()
    raise endings[0]


def receive(login: Login, queue: str, stream: Stream) -> None:
    with pika.BlockingConnection(parameters(login)) as connection:
        channel = connection.channel()
        channel.basic_qos(prefetch_count=UNACKNOWLEDGED)
        for method, _, body in channel.consume(queue, inactivity_timeout=0.2):
            stream.is_subscribed = True
            if method:
                stream.deliver(body, method.redelivered)
                channel.basic_ack(method.delivery_tag)
            if stream.is_over:
                return
        raise ConnectionError("the broker has cancelled the consumer")
