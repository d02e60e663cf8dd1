"""Limits on unacknowledged deliveries, for a consumer and for a channel."""

import pytest
from harness.amqp import Consumer, connection_error, depth, get, new_queue, publish, texts
from harness.waiting import wait_until
from pika.spec import Basic

BACKLOG = 10


@pytest.fixture
def full_queue(channel):
    def make():
        queue = new_queue(channel)
        publish(channel, queue, *map(str, range(BACKLOG)))
        return queue

    return make


def expect_exactly(count, channel, consumers):
    """Checks that `count` messages, and no more, have left the queues that key `consumers`."""
    wait_until(
        lambda: sum(len(consumer.poll()) for consumer in consumers.values()) >= count,
        f"{count} deliveries",
    )
    assert sum(BACKLOG - depth(channel, queue) for queue in consumers) == count


def test_each_settled_delivery_makes_room_for_one_more(channel, full_queue):
    channel.basic_qos(prefetch_count=3)
    consumers = {(queue := full_queue()): Consumer(channel, queue)}
    expect_exactly(3, channel, consumers)
    channel.basic_ack(1)
    expect_exactly(4, channel, consumers)
    channel.basic_reject(2, requeue=False)
    expect_exactly(5, channel, consumers)
    channel.basic_ack(5, multiple=True)
    expect_exactly(8, channel, consumers)


def test_requeued_message_comes_again_before_the_next(channel, full_queue):
    channel.basic_qos(prefetch_count=1)
    consumer = Consumer(channel, full_queue())
    channel.basic_nack(consumer.wait_for(1)[0].tag, requeue=True)
    assert texts(consumer.wait_for(2)) == ["0", "0"]


def test_limit_applies_to_each_consumer_separately(channel, full_queue):
    channel.basic_qos(prefetch_count=2)
    for queue in (full_queue(), full_queue()):
        expect_exactly(2, channel, {queue: Consumer(channel, queue)})


def test_consumer_keeps_the_limit_that_it_started_with(channel, full_queue):
    early, late = full_queue(), full_queue()
    channel.basic_qos(prefetch_count=1)
    consumer = Consumer(channel, early)
    channel.basic_qos(prefetch_count=4)
    expect_exactly(4, channel, {late: Consumer(channel, late)})
    expect_exactly(1, channel, {early: consumer})


def test_channel_limit_is_shared_by_its_consumers(channel, full_queue):
    channel.basic_qos(prefetch_count=3, global_qos=True)
    consumers = {queue: Consumer(channel, queue) for queue in (full_queue(), full_queue())}
    expect_exactly(3, channel, consumers)
    channel.basic_ack(2, multiple=True)
    expect_exactly(5, channel, consumers)


def test_changing_the_channel_limit_acts_at_once(channel, full_queue):
    channel.basic_qos(prefetch_count=1, global_qos=True)
    consumers = {(queue := full_queue()): Consumer(channel, queue)}
    expect_exactly(1, channel, consumers)
    channel.basic_qos(prefetch_count=4, global_qos=True)
    expect_exactly(4, channel, consumers)
    channel.basic_qos(prefetch_count=0, global_qos=True)
    expect_exactly(BACKLOG, channel, consumers)


def test_consumer_and_channel_limits_both_hold(channel, full_queue):
    first, second = full_queue(), full_queue()
    channel.basic_qos(prefetch_count=2)
    channel.basic_qos(prefetch_count=3, global_qos=True)
    expect_exactly(2, channel, {first: Consumer(channel, first)})
    expect_exactly(1, channel, {second: Consumer(channel, second)})


def test_setting_a_consumer_limit_lifts_the_channel_limit(channel, full_queue):
    queue = full_queue()
    channel.basic_qos(prefetch_count=1, global_qos=True)
    channel.basic_qos(prefetch_count=4)
    expect_exactly(4, channel, {queue: Consumer(channel, queue)})


@pytest.mark.parametrize("global_qos", [False, True], ids=["consumer", "channel"])
def test_limit_does_not_hold_back_auto_ack_or_get(channel, full_queue, global_qos):
    channel.basic_qos(prefetch_count=1, global_qos=global_qos)
    queue = full_queue()
    assert texts([get(channel, queue), get(channel, queue)]) == ["0", "1"]
    Consumer(channel, queue, auto_ack=True).wait_for(BACKLOG - 2)


def test_full_consumer_is_passed_over(connection, channel, queue):
    limited = connection.channel()
    limited.basic_qos(prefetch_count=1)
    slow, fast = Consumer(limited, queue), Consumer(channel, queue)
    publish(channel, queue, *"abcd")
    assert texts(fast.wait_for(3)) == ["b", "c", "d"]
    assert texts(slow.wait_for(1)) == ["a"]


def test_limit_in_bytes_is_not_implemented(channel):
    with connection_error(channel, Basic.Qos, 540, "NOT_IMPLEMENTED - prefetch_size!=0 (1024)"):
        channel.basic_qos(prefetch_size=1024)
