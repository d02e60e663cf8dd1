"""AMQP 0-9-1, with pika."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from pika import BasicProperties

from ..broker import Broker
from ..errors import require
from ..scenarios.scenario import PROBE_TIMEOUT_S, open_channel

QUEUE = "features"
BODY = b"x" * 300
PERSISTENT = BasicProperties(delivery_mode=2)


@contextlib.contextmanager
def with_queue(broker: Broker, **arguments: Any) -> Iterator[Any]:
    """The queue must be empty at the end."""
    with open_channel(broker) as channel:
        named = {f"x-{name.replace('_', '-')}": value for name, value in arguments.items()}
        channel.queue_declare(QUEUE, durable=True, arguments=named)
        yield channel
        left = channel.queue_delete(QUEUE).method.message_count
        require(left == 0, f"{left} messages are left")


def deliveries(channel: Any, count: int, queue: str = QUEUE) -> Iterator[Any]:
    stream = channel.consume(queue, inactivity_timeout=PROBE_TIMEOUT_S)
    for method, _, _ in itertools.islice(stream, count):
        require(method is not None, "a message did not come")
        yield method
    channel.cancel()


def drain(channel: Any, count: int) -> None:
    channel.basic_qos(prefetch_count=200)
    for method in deliveries(channel, count):
        channel.basic_ack(method.delivery_tag)


def fill(channel: Any, count: int, body: bytes = BODY) -> None:
    for _ in range(count):
        channel.basic_publish("", QUEUE, body, PERSISTENT)


def pass_with(
    broker: Broker, count: int, properties: Callable[[int], dict[str, Any]], **arguments: Any
) -> None:
    with with_queue(broker, **arguments) as channel:
        for number in range(count):
            chosen = BasicProperties(delivery_mode=2, **properties(number))
            channel.basic_publish("", QUEUE, BODY, chosen)
        drain(channel, count)


def plain(broker: Broker, count: int) -> None:
    pass_with(broker, count, lambda _: {})


def twenty_headers(broker: Broker, count: int) -> None:
    headers = {f"x-field-{number}": f"value {number}" for number in range(20)}
    pass_with(broker, count, lambda number: {"headers": headers, "message_id": f"id-{number}"})


def priorities(broker: Broker, count: int) -> None:
    pass_with(broker, count, lambda number: {"priority": number * 7 % 10}, max_priority=9)


def times_to_live(broker: Broker, count: int) -> None:
    pass_with(broker, count, lambda number: {"expiration": str(600_000 + number * 7919 % 600_000)})


def large_bodies(broker: Broker, count: int) -> None:
    """A twentieth as many, of 200 KiB."""
    with with_queue(broker) as channel:
        fill(channel, count // 20, bytes(200 * 1024))
        drain(channel, count // 20)


def expiry_to_dead_letters(broker: Broker, count: int) -> None:
    arguments = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": QUEUE}
    with with_queue(broker) as channel:
        channel.queue_declare("brief", durable=True, arguments=arguments | {"x-message-ttl": 20})
        for _ in range(count):
            channel.basic_publish("", "brief", BODY, PERSISTENT)
        drain(channel, count)
        channel.queue_delete("brief")


def length_limit(broker: Broker, count: int) -> None:
    with with_queue(broker, max_length=count // 2) as channel:
        fill(channel, count)
        drain(channel, count // 2)


def confirms_one_by_one(broker: Broker, count: int) -> None:
    """A fifth as many."""
    with with_queue(broker) as channel:
        channel.confirm_delivery()
        fill(channel, count // 5)
        drain(channel, count // 5)


def transactions(broker: Broker, count: int) -> None:
    with with_queue(broker) as channel:
        sender = channel.connection.channel()
        sender.tx_select()
        for _ in range(count // 10):
            fill(sender, 10)
            sender.tx_commit()
        drain(channel, count // 10 * 10)


def requeues(broker: Broker, count: int) -> None:
    with with_queue(broker) as channel:
        fill(channel, count)
        channel.basic_qos(prefetch_count=200)
        for method in deliveries(channel, 2 * count):
            settle = channel.basic_ack if method.redelivered else channel.basic_nack
            settle(method.delivery_tag)


def acks_in_reverse(broker: Broker, count: int) -> None:
    with with_queue(broker) as channel:
        fill(channel, count)
        for method in reversed(list(deliveries(channel, count))):
            channel.basic_ack(method.delivery_tag)


def requeues_in_any_order(broker: Broker, count: int) -> None:
    with with_queue(broker) as channel:
        fill(channel, count)
        tags: list[int] = [method.delivery_tag for method in deliveries(channel, count)]
        for tag in sorted(tags, key=lambda tag: tag * 7919 % count):
            channel.basic_nack(tag)
        drain(channel, count)


def gets(broker: Broker, count: int) -> None:
    with with_queue(broker) as channel:
        fill(channel, count)
        for _ in range(count):
            method, _, _ = channel.basic_get(QUEUE)
            require(method is not None, "a message did not come")
            channel.basic_ack(method.delivery_tag)


def headers_exchange(broker: Broker, count: int) -> None:
    """A binding for every 20 messages, of which one matches."""
    shops = count // 20
    with with_queue(broker) as channel:
        for shop in range(shops):
            wanted = {"x-match": "all", "kind": "prices", "shop": f"shop-{shop}"}
            channel.queue_bind(QUEUE, "amq.headers", "", wanted)
        for number in range(count):
            headers = {"kind": "prices", "shop": f"shop-{number % shops}", "user": "erp"}
            channel.basic_publish("amq.headers", "", BODY, BasicProperties(headers=headers))
        drain(channel, count)


def topic_exchange(broker: Broker, count: int) -> None:
    """A binding for every 20 messages, and no key comes twice."""
    shops = count // 20
    with with_queue(broker) as channel:
        for shop in range(shops):
            channel.queue_bind(QUEUE, "amq.topic", f"#.shop-{shop}.*")
        for number in range(count):
            channel.basic_publish("amq.topic", f"eu.north.shop-{number % shops}.{number}", BODY)
        drain(channel, count)


def many_consumers(broker: Broker, count: int) -> None:
    """One for every 20 messages, each with a prefetch of 1."""
    with with_queue(broker) as channel:
        channel.basic_qos(prefetch_count=1)
        tags: list[int] = []
        for _ in range(count // 20):
            channel.basic_consume(QUEUE, lambda _, method, *__: tags.append(method.delivery_tag))
        fill(channel, count)
        for _ in range(count):
            if not tags:
                channel.connection.process_data_events(PROBE_TIMEOUT_S)
            require(bool(tags), "a message did not come")
            channel.basic_ack(tags.pop())


def connection_churn(broker: Broker, count: int) -> None:
    """A twentieth as many connections, each for one message."""
    with with_queue(broker) as channel:
        for _ in range(count // 20):
            with open_channel(broker) as brief:
                fill(brief, 1)
        drain(channel, count // 20)


def queue_churn(broker: Broker, count: int) -> None:
    """A twentieth as many durable queues are declared and bound, and then all are deleted."""
    names = [f"{QUEUE}-{number}" for number in range(count // 20)]
    with open_channel(broker) as channel:
        for name in names:
            channel.queue_declare(name, durable=True)
            channel.queue_bind(name, "amq.direct", name)
        for name in names:
            channel.queue_delete(name)


def temporary_queue_churn(broker: Broker, count: int) -> None:
    """A twentieth as many channels, each with a queue for one answer."""
    with open_channel(broker) as channel:
        for _ in range(count // 20):
            with channel.connection.channel() as brief:
                queue = brief.queue_declare("", exclusive=True, auto_delete=True).method.queue
                brief.basic_publish("", queue, BODY)
                for method in deliveries(brief, 1, queue):
                    brief.basic_ack(method.delivery_tag)


JOBS = (
    plain,
    twenty_headers,
    priorities,
    times_to_live,
    large_bodies,
    expiry_to_dead_letters,
    length_limit,
    confirms_one_by_one,
    transactions,
    requeues,
    acks_in_reverse,
    requeues_in_any_order,
    gets,
    headers_exchange,
    topic_exchange,
    many_consumers,
    connection_churn,
    queue_churn,
    temporary_queue_churn,
)
