"""`[limits] backlog` holds publishers while a queue's consumers are behind."""

import pytest
from harness.amqp import Consumer, depth, publish, texts
from harness.bulk import receive, subscribe

pytestmark = pytest.mark.waybill_only

LIMIT = 50
NUMBERS = range(10 * LIMIT)


@pytest.fixture
def broker(new_broker):
    return new_broker(config=f"[limits]\nbacklog = {LIMIT}\n").start()


@pytest.fixture
def stuck_consumer(dial, broker, queue):
    return subscribe(dial(broker).handshake(), queue, prefetch=1)


def test_publisher_is_held_until_the_consumer_catches_up(
    new_publisher, channel, queue, stuck_consumer
):
    publisher = new_publisher().start(queue, NUMBERS, 100)
    assert publisher.wait_until_blocked() == "consumers are behind"
    assert depth(channel, queue) < len(NUMBERS) // 2
    assert receive(stuck_consumer, len(NUMBERS)) == list(NUMBERS)
    publisher.finish()
    assert publisher.notices[-1] == "Connection.Unblocked"


def test_publisher_goes_on_when_the_last_consumer_leaves(new_publisher, queue, stuck_consumer):
    publisher = new_publisher().start(queue, NUMBERS, 100)
    publisher.wait_until_blocked()
    stuck_consumer.close()
    publisher.finish()


def test_queue_without_consumers_holds_nobody(new_publisher, queue):
    publisher = new_publisher()
    publisher.start(queue, NUMBERS, 100).finish()
    assert publisher.notices == []


def test_client_that_consumes_what_it_publishes_is_not_deadlocked(channel, queue):
    channel.basic_qos(prefetch_count=1)
    consumer = Consumer(channel, queue)
    # Each publish waits for its confirm, and the queue cannot shrink meanwhile.
    publish(channel, queue, *map(str, NUMBERS))
    assert texts(consumer.wait_for(1)) == ["0"]
    assert depth(channel, queue) == len(NUMBERS) - 1
