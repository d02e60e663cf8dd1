"""Bindings to queues and between exchanges, and alternate exchanges."""

import pytest
from harness.amqp import (
    bound_queue,
    channel_error,
    drain,
    get,
    new_exchange,
    publish,
    unique,
)
from pika.exceptions import UnroutableError
from pika.spec import Exchange, Queue


def with_alternate(channel, alternate, kind="direct"):
    return new_exchange(channel, kind, arguments={"alternate-exchange": alternate})


def test_binding_twice_makes_one_binding(channel):
    exchange = new_exchange(channel)
    queue = bound_queue(channel, exchange, "key")
    channel.queue_bind(queue, exchange, "key")
    publish(channel, "key", "bound", exchange=exchange)
    channel.queue_unbind(queue, exchange, "key")
    publish(channel, "key", "unbound", exchange=exchange)
    assert drain(channel, queue) == ["bound"]


def test_bindings_that_differ_in_arguments_are_distinct(channel):
    exchange = new_exchange(channel)
    queue = bound_queue(channel, exchange, "key", {"n": 1})
    channel.queue_bind(queue, exchange, "key", {"n": 2})
    channel.queue_unbind(queue, exchange, "key", {"n": 1})
    publish(channel, "key", "still bound", exchange=exchange)
    assert drain(channel, queue) == ["still bound"]


def test_order_of_arguments_does_not_matter_to_unbind(channel):
    exchange = new_exchange(channel)
    queue = bound_queue(channel, exchange, "key", {"a": 1, "b": 2})
    channel.queue_unbind(queue, exchange, "key", {"b": 2, "a": 1})
    publish(channel, "key", "unbound", exchange=exchange)
    assert drain(channel, queue) == []


def test_unbinding_what_is_not_there_succeeds(channel, queue):
    channel.queue_unbind(queue, "amq.direct", "never bound")
    channel.queue_unbind(queue, unique("missing"), "key")
    channel.queue_unbind(unique("missing"), "amq.direct", "key")
    channel.exchange_unbind("amq.fanout", "amq.direct", "never bound")


def test_binding_a_missing_queue_is_not_found(channel):
    name = unique("missing")
    with channel_error(channel, Queue.Bind, 404, f"NOT_FOUND - no queue '{name}' in vhost '/'"):
        channel.queue_bind(name, "amq.direct", "key")


def test_binding_to_a_missing_exchange_is_not_found(channel, queue):
    name = unique("missing")
    with channel_error(channel, Queue.Bind, 404, f"NOT_FOUND - no exchange '{name}' in vhost '/'"):
        channel.queue_bind(queue, name, "key")


@pytest.mark.parametrize("end", ["source", "destination"])
def test_binding_exchanges_needs_both_to_exist(channel, end):
    name = unique("missing")
    ends = {"source": "amq.direct", "destination": "amq.fanout", end: name}
    text = f"NOT_FOUND - no exchange '{name}' in vhost '/'"
    with channel_error(channel, Exchange.Bind, 404, text):
        channel.exchange_bind(**ends)


def test_deleted_queue_loses_its_bindings(channel):
    exchange = new_exchange(channel, "fanout")
    queue = bound_queue(channel, exchange)
    publish(channel, "", "before", exchange=exchange)
    channel.queue_delete(queue)
    channel.queue_declare(queue)
    publish(channel, "", "after", exchange=exchange)
    assert drain(channel, queue) == []


def test_each_exchange_in_a_chain_filters_and_the_first_is_reported(channel):
    source = new_exchange(channel, "topic")
    destination = new_exchange(channel, "direct")
    channel.exchange_bind(destination, source, "order.*")
    queue = bound_queue(channel, destination, "order.paid")
    channel.queue_bind(queue, destination, "stock.low")
    for key in ("stock.low", "order.new", "order.paid"):
        publish(channel, key, key, exchange=source)
    message = get(channel, queue)
    assert (message.method.exchange, message.text) == (source, "order.paid")
    assert drain(channel, queue) == []


def test_unbinding_exchanges_stops_the_flow(channel):
    source, destination = new_exchange(channel), new_exchange(channel, "fanout")
    queue = bound_queue(channel, destination)
    channel.exchange_bind(destination, source, "key")
    publish(channel, "key", "bound", exchange=source)
    channel.exchange_unbind(destination, source, "key")
    publish(channel, "key", "unbound", exchange=source)
    assert drain(channel, queue) == ["bound"]


def test_deleted_exchange_loses_the_bindings_that_lead_to_it(channel):
    source, destination = new_exchange(channel, "fanout"), new_exchange(channel, "fanout")
    channel.exchange_bind(destination, source)
    channel.exchange_delete(destination)
    channel.exchange_declare(destination, "fanout")
    queue = bound_queue(channel, destination)
    publish(channel, "", "unrouted", exchange=source)
    assert drain(channel, queue) == []


def test_cycles_and_diamonds_of_exchanges_give_one_copy(channel, queue):
    exchanges = [new_exchange(channel, "fanout") for _ in range(3)]
    for source in exchanges:
        channel.queue_bind(queue, source)
        for destination in exchanges:
            channel.exchange_bind(destination, source)
    publish(channel, "", "once", exchange=exchanges[0])
    assert drain(channel, queue) == ["once"]


def test_alternate_exchange_gets_only_what_no_binding_matched(channel):
    alternate = new_exchange(channel, "fanout")
    exchange = with_alternate(channel, alternate)
    known, rest = bound_queue(channel, exchange, "known"), bound_queue(channel, alternate)
    for key in ("known", "unknown"):
        channel.basic_publish(exchange, key, key, mandatory=True)
    assert drain(channel, known) == ["known"]
    message = get(channel, rest)
    assert (message.method.exchange, message.method.routing_key) == (exchange, "unknown")
    assert drain(channel, rest) == []


def test_alternate_exchanges_chain(channel):
    last = new_exchange(channel, "fanout")
    queue = bound_queue(channel, last)
    first = with_alternate(channel, with_alternate(channel, last))
    publish(channel, "key", "caught", exchange=first)
    assert drain(channel, queue) == ["caught"]


def test_binding_to_an_exchange_with_no_queues_still_counts_as_a_match(channel):
    alternate = new_exchange(channel, "fanout")
    queue = bound_queue(channel, alternate)
    exchange = with_alternate(channel, alternate)
    channel.exchange_bind(new_exchange(channel), exchange, "key")
    publish(channel, "key", "dead end", exchange=exchange)
    assert drain(channel, queue) == []


def test_alternate_exchange_may_be_declared_later(channel):
    alternate = unique("exchange")
    exchange = with_alternate(channel, alternate)
    with pytest.raises(UnroutableError):
        channel.basic_publish(exchange, "key", "early", mandatory=True)
    channel.exchange_declare(alternate, "fanout")
    queue = bound_queue(channel, alternate)
    publish(channel, "key", "late", exchange=exchange)
    assert drain(channel, queue) == ["late"]


def test_cycle_of_alternate_exchanges_ends_unroutable(channel):
    first = unique("exchange")
    second = with_alternate(channel, first)
    channel.exchange_declare(first, arguments={"alternate-exchange": second})
    with pytest.raises(UnroutableError):
        channel.basic_publish(first, "key", "round and round", mandatory=True)
