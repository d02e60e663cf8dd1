"""Which declarations outlive a restart."""

import pytest
from harness.amqp import (
    PERSISTENT,
    Consumer,
    channel_error,
    dead_letter_to,
    drain,
    exchange_exists,
    get,
    new_exchange,
    new_queue,
    publish,
    queue_exists,
)
from harness.waiting import wait_until
from pika.spec import Exchange

pytestmark = pytest.mark.waybill_only


def test_bindings_of_every_exchange_type_survive(channel, queue, restart):
    bindings = {"direct": "a.b", "fanout": "", "topic": "a.*", "headers": ""}
    exchanges = {kind: new_exchange(channel, kind, durable=True) for kind in bindings}
    for kind, key in bindings.items():
        channel.queue_bind(queue, exchanges[kind], key, {"shop": 7})
    channel.queue_bind(queue, "amq.topic", "#.b")
    exchanges["standard"] = "amq.topic"

    channel = restart()
    for kind, exchange in exchanges.items():
        publish(channel, "a.b", kind, exchange=exchange, headers={"shop": 7})
        publish(channel, "other", "stray", exchange=exchange, headers={"shop": 8})
    assert drain(channel, queue) == ["direct", "fanout", "stray", "topic", "headers", "standard"]


def test_exchange_bindings_alternates_and_flags_survive(channel, queue, restart):
    inner = new_exchange(channel, "fanout", durable=True, internal=True)
    alternate = new_exchange(channel, "fanout", durable=True)
    outer = new_exchange(channel, durable=True, arguments={"alternate-exchange": alternate})
    channel.exchange_bind(inner, alternate)
    channel.queue_bind(queue, inner)

    channel = restart()
    publish(channel, "unknown", "caught", exchange=outer)
    assert drain(channel, queue) == ["caught"]
    text = (
        f"PRECONDITION_FAILED - inequivalent arg 'internal' for exchange '{inner}' in vhost '/': "
        "received 'false' but current is 'true'"
    )
    with channel_error(channel, Exchange.Declare, 406, text):
        channel.exchange_declare(inner, "fanout", durable=True)


def test_queue_arguments_survive_and_still_act(channel, queue, restart):
    arguments = {"x-max-length": 2, **dead_letter_to(queue)}
    limited = new_queue(channel, arguments, durable=True)
    publish(channel, limited, "1", "2", delivery_mode=PERSISTENT)

    channel = restart()
    channel.queue_declare(limited, durable=True, arguments=arguments)
    publish(channel, limited, "3")
    assert get(channel, queue).text == "1"
    assert drain(channel, limited) == ["2", "3"]


def test_durable_auto_delete_queue_survives_and_still_goes_with_its_consumer(channel, restart):
    queue = new_queue(channel, durable=True, auto_delete=True)
    channel = restart()
    Consumer(channel, queue).cancel()
    wait_until(lambda: not queue_exists(channel.connection, queue), "the queue to go")


def test_transient_and_exclusive_declarations_do_not_come_back(channel, queue, restart):
    exchange = new_exchange(channel, "fanout")
    channel.queue_bind(queue, exchange)
    queues = [new_queue(channel), new_queue(channel, durable=True, exclusive=True)]
    for name in queues:
        channel.queue_bind(name, "amq.fanout")
    publish(channel, "", "old", exchange="amq.fanout", delivery_mode=PERSISTENT)

    channel = restart()
    assert not exchange_exists(channel.connection, exchange)
    assert not any(queue_exists(channel.connection, name) for name in queues)
    channel.exchange_declare(exchange, "fanout")
    for name in queues:
        channel.queue_declare(name, durable=True)
    for source in (exchange, "amq.fanout"):
        publish(channel, "", "through an old binding", exchange=source)
    assert [drain(channel, name) for name in (queue, *queues)] == [[], [], []]


def test_deletions_and_unbindings_stay_done(channel, queue, restart):
    deleted_queue = new_queue(channel, durable=True)
    deleted_exchange = new_exchange(channel, durable=True)
    auto_deleted = new_exchange(channel, durable=True, auto_delete=True)
    channel.queue_bind(queue, deleted_exchange, "key")
    channel.queue_bind(queue, "amq.direct", "key")
    channel.queue_bind(deleted_queue, auto_deleted, "key")
    channel.queue_delete(deleted_queue)
    channel.exchange_delete(deleted_exchange)
    channel.queue_unbind(queue, "amq.direct", "key")

    channel = restart()
    assert not queue_exists(channel.connection, deleted_queue)
    assert not exchange_exists(channel.connection, deleted_exchange)
    assert not exchange_exists(channel.connection, auto_deleted)
    channel.exchange_declare(deleted_exchange, durable=True)
    for source in (deleted_exchange, "amq.direct"):
        publish(channel, "key", "through an old binding", exchange=source)
    assert drain(channel, queue) == []
