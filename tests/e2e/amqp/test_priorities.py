"""Priority queues."""

import pytest
from harness.amqp import Consumer, drain, get, new_queue, publish, texts, wait_for_depth


@pytest.fixture
def ranked(channel):
    return new_queue(channel, {"x-max-priority": 5})


def publish_ranked(channel, queue, **priorities):
    for body, priority in priorities.items():
        publish(channel, queue, body, priority=priority)


def test_higher_priority_comes_first_and_equals_keep_their_order(channel, ranked):
    publish_ranked(channel, ranked, a=1, b=5, c=3, d=5, e=1)
    assert texts(Consumer(channel, ranked).wait_for(5)) == ["b", "d", "c", "a", "e"]


def test_no_priority_counts_as_zero(channel, ranked):
    publish_ranked(channel, ranked, a=0, b=None, c=0, d=1)
    assert drain(channel, ranked) == ["d", "a", "b", "c"]


def test_priority_above_the_maximum_counts_as_the_maximum_and_is_kept(channel, ranked):
    publish_ranked(channel, ranked, a=5, b=200, c=5)
    seen = [get(channel, ranked).properties.priority for _ in range(3)]
    assert seen == [5, 200, 5]


def test_ordinary_queue_ignores_priorities(channel, queue):
    publish_ranked(channel, queue, a=1, b=9)
    assert drain(channel, queue) == ["a", "b"]


def test_urgent_message_overtakes_the_backlog_of_a_busy_consumer(channel, ranked):
    channel.basic_qos(prefetch_count=1)
    consumer = Consumer(channel, ranked)
    publish_ranked(channel, ranked, a=1, b=1, urgent=5)
    channel.basic_ack(consumer.wait_for(1)[0].tag)
    assert texts(consumer.wait_for(2)) == ["a", "urgent"]


def test_requeued_message_returns_to_the_head_of_its_own_priority(channel, ranked):
    publish_ranked(channel, ranked, a=2, b=2)
    held = get(channel, ranked)
    publish_ranked(channel, ranked, c=4, d=1)
    channel.basic_reject(held.tag, requeue=True)
    wait_for_depth(channel, ranked, 4)
    assert drain(channel, ranked) == ["c", "a", "b", "d"]


def test_purge_empties_every_priority(channel, ranked):
    publish_ranked(channel, ranked, a=0, b=3, c=5)
    assert channel.queue_purge(ranked).method.message_count == 3
    assert drain(channel, ranked) == []
