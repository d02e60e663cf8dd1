"""Limits on a queue's length, in messages and in bytes, under each overflow mode."""

import pytest
from harness.amqp import (
    bound_queue,
    dead_letter_to,
    drain,
    get,
    new_exchange,
    new_queue,
    publish,
    texts,
    wait_for_depth,
)
from pika.exceptions import NackError


@pytest.fixture(params=[{"x-max-length": 2}, {"x-max-length-bytes": 5}], ids=["count", "bytes"])
def limited(request, channel, queue):
    """Makes a queue with room for two bodies of two bytes, that dead-letters to `queue`."""

    def make(overflow=None):
        mode = {"x-overflow": overflow} if overflow else {}
        return new_queue(channel, request.param | mode | dead_letter_to(queue))

    return make


@pytest.mark.parametrize("overflow", [None, "drop-head"])
def test_drop_head_dead_letters_the_oldest(channel, queue, limited, overflow):
    full = limited(overflow)
    publish(channel, full, "m1", "m2", "m3", "m4")
    assert drain(channel, full) == ["m3", "m4"]
    dropped = [get(channel, queue), get(channel, queue)]
    assert texts(dropped) == ["m1", "m2"]
    assert dropped[0].headers["x-first-death-reason"] == "maxlen"


def test_reject_publish_nacks_the_newest_until_there_is_room(channel, queue, limited):
    full = limited("reject-publish")
    publish(channel, full, "m1", "m2")
    with pytest.raises(NackError):
        publish(channel, full, "m3")
    get(channel, full, auto_ack=True)
    publish(channel, full, "m4")
    assert drain(channel, full) == ["m2", "m4"]
    assert drain(channel, queue) == []


def test_reject_publish_dlx_nacks_and_dead_letters_the_newest(channel, queue, limited):
    full = limited("reject-publish-dlx")
    publish(channel, full, "m1", "m2")
    with pytest.raises(NackError):
        publish(channel, full, "m3")
    rejected = get(channel, queue)
    assert (rejected.text, rejected.headers["x-first-death-reason"]) == ("m3", "maxlen")
    assert drain(channel, full) == ["m1", "m2"]


def test_unacknowledged_messages_do_not_count(channel, limited):
    full = limited("reject-publish")
    publish(channel, full, "m1", "m2")
    get(channel, full)
    publish(channel, full, "m3")
    assert drain(channel, full) == ["m2", "m3"]


def test_requeue_into_a_full_queue_drops_the_head(channel, queue, limited):
    full = limited()
    publish(channel, full, "m1")
    held = get(channel, full)
    publish(channel, full, "m2", "m3")
    channel.basic_reject(held.tag, requeue=True)
    assert get(channel, queue).text == "m1"
    assert drain(channel, full) == ["m2", "m3"]


def test_requeue_may_take_a_rejecting_queue_over_its_limit(channel, limited):
    full = limited("reject-publish")
    publish(channel, full, "m1")
    held = get(channel, full)
    publish(channel, full, "m2", "m3")
    channel.basic_reject(held.tag, requeue=True)
    wait_for_depth(channel, full, 3)
    assert drain(channel, full) == ["m1", "m2", "m3"]


def test_purge_makes_room(channel, limited):
    full = limited("reject-publish")
    publish(channel, full, "m1", "m2")
    channel.queue_purge(full)
    publish(channel, full, "m3", "m4")
    assert drain(channel, full) == ["m3", "m4"]


def test_one_full_queue_nacks_a_message_that_the_others_still_get(channel, limited):
    exchange = new_exchange(channel, "fanout")
    roomy, full = bound_queue(channel, exchange), limited("reject-publish")
    channel.queue_bind(full, exchange)
    publish(channel, full, "m1", "m2")
    with pytest.raises(NackError):
        publish(channel, "", "m3", exchange=exchange)
    assert get(channel, roomy).text == "m3"


def test_byte_limit_counts_bodies_only(channel):
    queue = new_queue(channel, {"x-max-length-bytes": 4})
    publish(channel, queue, "m1", "m2", headers={"padding": "x" * 100})
    assert drain(channel, queue) == ["m1", "m2"]


def test_message_larger_than_the_byte_limit_empties_the_queue(channel):
    queue = new_queue(channel, {"x-max-length-bytes": 4})
    publish(channel, queue, "m1", "too large")
    assert drain(channel, queue) == []


def test_limit_of_zero_keeps_nothing(channel):
    queue = new_queue(channel, {"x-max-length": 0})
    publish(channel, queue, "dropped")
    assert drain(channel, queue) == []
