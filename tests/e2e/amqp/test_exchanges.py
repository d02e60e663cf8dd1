"""Declaring and deleting exchanges."""

import pytest
from harness.amqp import (
    bound_queue,
    channel_error,
    drain,
    exchange_exists,
    new_exchange,
    publish,
    unique,
)
from harness.waiting import wait_until
from pika.spec import Basic, Exchange, Queue

DEFAULT_EXCHANGE_REFUSAL = "ACCESS_REFUSED - operation not permitted on the default exchange"


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("amq.direct", "direct"),
        ("amq.fanout", "fanout"),
        ("amq.topic", "topic"),
        ("amq.headers", "headers"),
        ("amq.match", "headers"),
    ],
)
def test_standard_exchanges_exist_and_may_be_redeclared(channel, name, kind):
    channel.exchange_declare(name, passive=True)
    channel.exchange_declare(name, kind, durable=True)


def test_redeclaring_keeps_the_bindings(channel):
    exchange = new_exchange(channel, "fanout")
    queue = bound_queue(channel, exchange)
    channel.exchange_declare(exchange, "fanout")
    publish(channel, "", "kept", exchange=exchange)
    assert drain(channel, queue) == ["kept"]


@pytest.mark.parametrize(
    ("change", "argument", "difference"),
    [
        ({"exchange_type": "topic"}, "type", "received 'topic' but current is 'direct'"),
        ({"durable": True}, "durable", "received 'true' but current is 'false'"),
        ({"auto_delete": True}, "auto_delete", "received 'true' but current is 'false'"),
        ({"internal": True}, "internal", "received 'true' but current is 'false'"),
        (
            {"arguments": {"alternate-exchange": "other"}},
            "alternate-exchange",
            "received the value 'other' of type 'longstr' but current is none",
        ),
    ],
)
def test_redeclaring_differently_is_refused(channel, change, argument, difference):
    exchange = new_exchange(channel)
    text = (
        f"PRECONDITION_FAILED - inequivalent arg '{argument}' "
        f"for exchange '{exchange}' in vhost '/': {difference}"
    )
    with channel_error(channel, Exchange.Declare, 406, text):
        channel.exchange_declare(exchange, **change)


def test_unknown_arguments_do_not_count_as_a_difference(channel):
    exchange = new_exchange(channel, arguments={"owner": "shop"})
    channel.exchange_declare(exchange, arguments={"owner": "warehouse"})


def test_passive_declare_ignores_the_other_fields(channel):
    channel.exchange_declare(new_exchange(channel), "no-such-type", passive=True, durable=True)


def test_passive_declare_of_a_missing_exchange_is_not_found(channel):
    name = unique("missing")
    text = f"NOT_FOUND - no exchange '{name}' in vhost '/'"
    with channel_error(channel, Exchange.Declare, 404, text):
        channel.exchange_declare(name, passive=True)


def test_unknown_type_is_refused(channel):
    text = "PRECONDITION_FAILED - unknown exchange type 'no-such-type'"
    with channel_error(channel, Exchange.Declare, 406, text):
        new_exchange(channel, "no-such-type")


def test_alternate_exchange_must_be_a_string(channel):
    name = unique("exchange")
    text = (
        "PRECONDITION_FAILED - invalid type 'signedint' for arg 'alternate-exchange' "
        f"in exchange '{name}' in vhost '/'"
    )
    with channel_error(channel, Exchange.Declare, 406, text):
        channel.exchange_declare(name, arguments={"alternate-exchange": 1})


def test_new_names_may_not_start_with_amq(channel):
    text = "ACCESS_REFUSED - exchange name 'amq.mine' contains reserved prefix 'amq.*'"
    with channel_error(channel, Exchange.Declare, 403, text):
        channel.exchange_declare("amq.mine")


def test_standard_exchanges_cannot_be_deleted(channel):
    text = "ACCESS_REFUSED - deletion of system exchange 'amq.topic' in vhost '/' not allowed"
    with channel_error(channel, Exchange.Delete, 403, text):
        channel.exchange_delete("amq.topic")


@pytest.mark.parametrize(
    ("method", "operation"),
    [
        (Exchange.Declare, lambda channel, _: channel.exchange_declare("")),
        (Exchange.Delete, lambda channel, _: channel.exchange_delete("")),
        (Exchange.Bind, lambda channel, _: channel.exchange_bind("", "amq.direct")),
        (Exchange.Bind, lambda channel, _: channel.exchange_bind("amq.direct", "")),
        (Queue.Bind, lambda channel, queue: channel.queue_bind(queue, "", "key")),
        (Queue.Unbind, lambda channel, queue: channel.queue_unbind(queue, "", queue)),
    ],
    ids=["declare", "delete", "bind-to", "bind-from", "queue-bind", "queue-unbind"],
)
def test_default_exchange_cannot_be_changed(channel, queue, method, operation):
    with channel_error(channel, method, 403, DEFAULT_EXCHANGE_REFUSAL):
        operation(channel, queue)


def test_deleting_a_missing_exchange_succeeds(channel):
    channel.exchange_delete(unique("missing"))


def test_deleting_removes_the_bindings(channel):
    exchange = new_exchange(channel, "fanout")
    queue = bound_queue(channel, exchange)
    channel.exchange_delete(exchange)
    channel.exchange_declare(exchange, "fanout")
    publish(channel, "", "unrouted", exchange=exchange)
    assert drain(channel, queue) == []


def test_delete_if_unused_refuses_an_exchange_with_bindings(channel):
    exchange = new_exchange(channel)
    bound_queue(channel, exchange)
    text = f"PRECONDITION_FAILED - exchange '{exchange}' in vhost '/' in use"
    with channel_error(channel, Exchange.Delete, 406, text):
        channel.exchange_delete(exchange, if_unused=True)


def test_publishing_to_a_deleted_exchange_is_not_found(channel):
    exchange = new_exchange(channel)
    publish(channel, "key", "while it exists", exchange=exchange)
    channel.exchange_delete(exchange)
    text = f"NOT_FOUND - no exchange '{exchange}' in vhost '/'"
    with channel_error(channel, Basic.Publish, 404, text):
        publish(channel, "key", "too late", exchange=exchange)


def test_internal_exchange_refuses_publishers(channel):
    exchange = new_exchange(channel, internal=True)
    text = f"ACCESS_REFUSED - cannot publish to internal exchange '{exchange}' in vhost '/'"
    with channel_error(channel, Basic.Publish, 403, text):
        publish(channel, "key", "refused", exchange=exchange)


def test_internal_exchange_takes_messages_from_other_exchanges(channel):
    outer = new_exchange(channel, "fanout")
    inner = new_exchange(channel, "fanout", internal=True)
    channel.exchange_bind(inner, outer)
    queue = bound_queue(channel, inner)
    publish(channel, "", "passed on", exchange=outer)
    assert drain(channel, queue) == ["passed on"]


def test_auto_delete_exchange_goes_with_its_last_binding(connection, channel):
    exchange = new_exchange(channel, auto_delete=True)
    first = bound_queue(channel, exchange, "key")
    second = bound_queue(channel, exchange, "key")
    channel.queue_unbind(first, exchange, "key")
    assert exchange_exists(connection, exchange)
    channel.queue_delete(second)
    wait_until(lambda: not exchange_exists(connection, exchange), "the exchange to go")


def test_auto_delete_runs_up_a_chain_of_exchanges(connection, channel):
    source = new_exchange(channel, auto_delete=True)
    middle = new_exchange(channel, auto_delete=True)
    channel.exchange_bind(middle, source)
    channel.queue_delete(bound_queue(channel, middle))
    wait_until(lambda: not exchange_exists(connection, source), "the source to go")
    assert not exchange_exists(connection, middle)
