"""Queues that are far larger than the memory budget."""

import pytest
from harness.amqp import PERSISTENT, dead_letter_to, depth, new_queue, wait_for_depth
from harness.bulk import TRANSIENT, deliveries, encoded, subscribe
from harness.raw_amqp import method_frame
from harness.small_disk import MIB
from harness.waiting import wait_until
from pika.spec import Basic, Channel

pytestmark = pytest.mark.waybill_only

# Enough entries for index pages to be written out, and three times the budget in bodies.
NUMBERS = range(10_000)
SIZE = 600


@pytest.fixture
def broker(new_broker):
    # AddressSanitizer would otherwise keep freed memory, which looks like a leak from outside.
    environment = {"ASAN_OPTIONS": "quarantine_size_mb=1"}
    return new_broker(config='[storage]\nmemory_budget = "2MiB"\n', environment=environment).start()


def spill_bytes(broker):
    return sum(file.stat().st_size for file in broker.data.glob("journal/*.spill"))


def test_transient_backlog_spills_and_comes_back_in_order(
    broker, new_publisher, queue, take_numbers
):
    numbers = range(8192)
    before = broker.anonymous_memory_bytes()
    new_publisher().start(queue, numbers, 16 * 1024, TRANSIENT).finish()
    assert spill_bytes(broker) > 120 * MIB
    assert broker.anonymous_memory_bytes() - before < 32 * MIB
    assert take_numbers(queue) == list(numbers)
    assert broker.anonymous_memory_bytes() - before < 32 * MIB
    wait_until(lambda: len(list(broker.data.glob("journal/*.spill"))) <= 1, "the spill to go")


def test_priorities_hold_across_pages_and_a_kill(broker, channel, new_publisher, take_numbers):
    def priority(number):
        return 2 if number % 10 == 9 else 1

    def properties(number):
        return encoded(delivery_mode=PERSISTENT, priority=priority(number))

    queue = new_queue(channel, {"x-max-priority": 2}, durable=True)
    new_publisher().start(queue, NUMBERS, SIZE, properties).finish()
    broker.restart(kill=True)
    assert take_numbers(queue) == sorted(NUMBERS, key=priority, reverse=True)


def test_requeued_messages_return_to_their_places(broker, dial, new_publisher, queue, take_numbers):
    taken = 5000
    new_publisher().start(queue, NUMBERS, SIZE).finish()
    client = dial(broker).handshake()
    client.call(Basic.Qos(prefetch_count=taken), Basic.QosOk)
    client.call(Basic.Consume(queue=queue, consumer_tag="first"), Basic.ConsumeOk)
    tags = {number: method.delivery_tag for method, number in deliveries(client, taken)}
    client.call(Basic.Cancel("first"), Basic.CancelOk)
    for number, tag in tags.items():
        client.send(Basic.Reject(tag, requeue=True) if number % 3 else Basic.Ack(tag))
    client.call(Channel.Close(200, "", 0, 0), Channel.CloseOk)
    assert take_numbers(queue) == [n for n in NUMBERS if n >= taken or n % 3]


def test_purge_empties_a_paged_queue_for_good(broker, channel, new_publisher, queue, take_numbers):
    publisher = new_publisher()
    publisher.start(queue, NUMBERS, SIZE).finish()
    assert channel.queue_purge(queue).method.message_count == len(NUMBERS)
    assert depth(channel, queue) == 0
    later = range(len(NUMBERS), len(NUMBERS) + 3)
    publisher.start(queue, later, SIZE).finish()
    broker.restart(kill=True)
    assert take_numbers(queue) == list(later)


@pytest.mark.parametrize("others", [1, 256], ids=["in-memory", "on-disk"])
def test_message_rejected_just_before_its_queue_goes_is_dead_lettered(
    broker, dial, channel, new_publisher, queue, others
):
    source = new_queue(channel, dead_letter_to(queue), auto_delete=True)
    client = subscribe(dial(broker).handshake(), source)
    publisher = new_publisher()
    publisher.start(source, range(1), SIZE).finish()
    [(delivery, _)] = deliveries(client, 1)
    # Enough other traffic pushes the unacknowledged message out of memory.
    publisher.start(new_queue(channel), range(others), 32 * 1024, TRANSIENT).finish()
    rejection = method_frame(Basic.Reject(delivery.delivery_tag, requeue=False))
    client.write(rejection + method_frame(Channel.Close(200, "", 0, 0)))
    client.expect(Channel.CloseOk)
    wait_for_depth(channel, queue, 1)
