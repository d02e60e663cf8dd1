"""What queue.declare accepts, and when a second declaration counts as the same."""

import pytest
from harness.amqp import channel_error, drain, new_queue, publish, unique
from pika.compat import long
from pika.exceptions import ChannelClosedByBroker
from pika.spec import Queue


def inequivalent(queue, argument, difference):
    return (
        f"PRECONDITION_FAILED - inequivalent arg '{argument}' "
        f"for queue '{queue}' in vhost '/': {difference}"
    )


@pytest.mark.parametrize("flag", ["durable", "auto_delete"])
def test_redeclaring_with_another_flag_is_refused(channel, queue, flag):
    text = inequivalent(queue, flag, "received 'true' but current is 'false'")
    with channel_error(channel, Queue.Declare, 406, text):
        channel.queue_declare(queue, **{flag: True})


@pytest.mark.parametrize("exclusive", [True, False])
def test_redeclaring_with_another_exclusive_flag_is_refused_as_locked(channel, exclusive):
    queue = new_queue(channel, exclusive=exclusive)
    text = (
        f"RESOURCE_LOCKED - cannot obtain exclusive access to locked queue '{queue}' in vhost '/'. "
        "It could be originally declared on another connection or the exclusive property value "
        "does not match that of the original declaration."
    )
    with channel_error(channel, Queue.Declare, 405, text):
        channel.queue_declare(queue, exclusive=not exclusive)


@pytest.mark.parametrize(
    ("argument", "value", "described"),
    [
        ("x-message-ttl", 5000, "'5000' of type 'signedint'"),
        ("x-expires", 60000, "'60000' of type 'signedint'"),
        ("x-max-length", long(5), "'5' of type 'long'"),
        ("x-max-length-bytes", 5, "'5' of type 'signedint'"),
        ("x-max-priority", 5, "'5' of type 'signedint'"),
        ("x-overflow", "reject-publish", "'reject-publish' of type 'longstr'"),
        ("x-dead-letter-exchange", "dead", "'dead' of type 'longstr'"),
        ("x-single-active-consumer", True, "'true' of type 'bool'"),
    ],
)
def test_redeclaring_with_an_added_argument_is_refused(channel, queue, argument, value, described):
    text = inequivalent(queue, argument, f"received the value {described} but current is none")
    with channel_error(channel, Queue.Declare, 406, text):
        channel.queue_declare(queue, arguments={argument: value})


@pytest.mark.parametrize(
    ("arguments", "difference"),
    [
        ({"x-max-length": 6}, "received '6' but current is '5'"),
        ({}, "received none but current is the value '5' of type 'signedint'"),
    ],
)
def test_redeclaring_with_a_changed_or_dropped_argument_is_refused(channel, arguments, difference):
    queue = new_queue(channel, {"x-max-length": 5})
    with channel_error(
        channel, Queue.Declare, 406, inequivalent(queue, "x-max-length", difference)
    ):
        channel.queue_declare(queue, arguments=arguments)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"x-max-length": 5}, {"x-max-length": long(5)}),
        ({"owner": "shop"}, {"x-unknown": 1}),
        ({}, {"x-queue-type": "classic"}),
        ({"x-queue-type": "classic"}, {}),
    ],
    ids=["integer-width", "unknown-arguments", "type-added", "type-dropped"],
)
def test_differences_that_mean_nothing_are_equivalent(channel, first, second):
    channel.queue_declare(new_queue(channel, first), arguments=second)


def test_passive_declare_ignores_flags_and_arguments(channel, queue):
    channel.queue_declare(queue, passive=True, durable=True, arguments={"x-max-length": 1})


@pytest.mark.parametrize(
    ("argument", "value", "problem"),
    [
        ("x-message-ttl", -1, "{value_negative,-1}"),
        ("x-message-ttl", "5000", '"expected integer, got longstr"'),
        ("x-message-ttl", 315_360_000_001, "{value_too_large,315360000001}"),
        ("x-expires", 0, "{value_zero,0}"),
        ("x-expires", -1, "{value_negative,-1}"),
        ("x-max-length", -1, "{value_negative,-1}"),
        ("x-max-length", True, '"expected integer, got bool"'),
        ("x-max-length-bytes", -1, "{value_negative,-1}"),
        ("x-max-priority", -1, "{value_negative,-1}"),
        ("x-max-priority", 256, "{max_value_exceeded,256}"),
        ("x-overflow", "explode", "invalid_overflow"),
        ("x-overflow", 1, "{unacceptable_type,signedint}"),
        ("x-dead-letter-routing-key", "key", "routing_key_but_no_dlx_defined"),
        ("x-single-active-consumer", "yes", "{unacceptable_type,longstr}"),
    ],
)
def test_invalid_argument_is_refused(channel, argument, value, problem):
    name = unique("queue")
    text = (
        f"PRECONDITION_FAILED - invalid arg '{argument}' for queue '{name}' in vhost '/': {problem}"
    )
    with channel_error(channel, Queue.Declare, 406, text):
        channel.queue_declare(name, arguments={argument: value})


def test_dead_letter_exchange_must_be_a_string(channel):
    name = unique("queue")
    text = (
        "PRECONDITION_FAILED - invalid type 'signedint' for arg 'x-dead-letter-exchange' "
        f"in queue '{name}' in vhost '/'"
    )
    with channel_error(channel, Queue.Declare, 406, text):
        channel.queue_declare(name, arguments={"x-dead-letter-exchange": 1})


@pytest.mark.parametrize("kind", ["classic", "quorum"])
def test_classic_and_quorum_types_give_a_working_queue(channel, kind):
    queue = new_queue(channel, {"x-queue-type": kind}, durable=True)
    channel.queue_declare(queue, durable=True, arguments={"x-queue-type": kind})
    publish(channel, queue, "1", "2")
    assert drain(channel, queue) == ["1", "2"]


@pytest.mark.waybill_only
def test_stream_type_is_refused_by_name(channel):
    with pytest.raises(ChannelClosedByBroker) as refusal:
        new_queue(channel, {"x-queue-type": "stream"}, durable=True)
    assert refusal.value.reply_code == 406
    assert "stream" in refusal.value.reply_text


def test_unknown_type_is_refused(channel):
    name = unique("queue")
    text = (
        f"PRECONDITION_FAILED - invalid arg 'x-queue-type' for queue '{name}' in vhost '/': "
        "\"unsupported queue type 'heap'\""
    )
    with channel_error(channel, Queue.Declare, 406, text):
        channel.queue_declare(name, arguments={"x-queue-type": "heap"})
