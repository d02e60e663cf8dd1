"""Time to live, set on a queue or on a message."""

import time

import pytest
from harness.amqp import (
    LONG_TTL_MS,
    Consumer,
    channel_error,
    dead_letter_to,
    depth,
    drain,
    get,
    new_queue,
    publish,
    texts,
    wait_for_depth,
)
from harness.waiting import let_pass
from pika.spec import Basic


def test_queue_ttl_discards_messages_with_no_consumer_around(channel):
    queue = new_queue(channel, {"x-message-ttl": 50})
    publish(channel, queue, "1", "2")
    wait_for_depth(channel, queue, 0)
    assert drain(channel, queue) == []


def test_message_ttl_discards_only_that_message(channel, queue):
    publish(channel, queue, "short", expiration="50")
    publish(channel, queue, "long", expiration=str(LONG_TTL_MS))
    publish(channel, queue, "unlimited")
    wait_for_depth(channel, queue, 2)
    assert get(channel, queue).properties.expiration == str(LONG_TTL_MS)
    assert drain(channel, queue) == ["unlimited"]


@pytest.mark.parametrize(("of_queue", "of_message"), [(50, LONG_TTL_MS), (LONG_TTL_MS, 50)])
def test_shorter_of_the_two_ttls_applies(channel, of_queue, of_message):
    queue = new_queue(channel, {"x-message-ttl": of_queue})
    publish(channel, queue, "brief", expiration=str(of_message))
    wait_for_depth(channel, queue, 0)


def test_message_does_not_expire_early(channel):
    dead = new_queue(channel)
    queue = new_queue(channel, {"x-message-ttl": 300, **dead_letter_to(dead)})
    published = time.monotonic()
    publish(channel, queue, "delayed")
    get(channel, dead)
    assert time.monotonic() - published >= 0.29


def test_ttl_of_zero_delivers_to_a_waiting_consumer_or_not_at_all(channel):
    dead = new_queue(channel)
    queue = new_queue(channel, {"x-message-ttl": 0, **dead_letter_to(dead)})
    publish(channel, queue, "nobody there")
    assert get(channel, dead).text == "nobody there"
    consumer = Consumer(channel, queue)
    publish(channel, queue, "delivered")
    assert texts(consumer.wait_for(1)) == ["delivered"]


def test_held_message_outlives_its_ttl_and_expires_when_requeued(channel):
    dead = new_queue(channel)
    queue = new_queue(channel, {"x-message-ttl": 200, **dead_letter_to(dead)})
    consumer = Consumer(channel, queue)
    publish(channel, queue, "held")
    [held] = consumer.wait_for(1)
    let_pass(0.3)
    assert depth(channel, dead) == 0
    channel.basic_reject(held.tag, requeue=True)
    assert get(channel, dead).headers["x-first-death-reason"] == "expired"
    assert len(consumer.poll()) == 1


@pytest.mark.waybill_only
def test_short_ttl_behind_a_long_one_expires_on_time(channel):
    dead = new_queue(channel)
    queue = new_queue(channel, dead_letter_to(dead))
    publish(channel, queue, "long", expiration=str(LONG_TTL_MS))
    publish(channel, queue, "short", expiration="100")
    publish(channel, queue, "unlimited")
    assert get(channel, dead).text == "short"
    assert depth(channel, queue) == 2
    assert drain(channel, queue) == ["long", "unlimited"]


@pytest.mark.parametrize(
    ("expiration", "problem"),
    [
        ("soon", "no_integer"),
        ("", "no_integer"),
        ("-1", "{value_negative,-1}"),
        ("10s", '{leftover_string,"s"}'),
        ("315360000001", "{value_too_large,315360000001}"),
    ],
)
def test_invalid_expiration_is_refused(channel, queue, expiration, problem):
    text = f"PRECONDITION_FAILED - invalid expiration '{expiration}': {problem}"
    with channel_error(channel, Basic.Publish, 406, text):
        publish(channel, queue, "never", expiration=expiration)
