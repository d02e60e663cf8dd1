"""Acknowledgement modes, prefetch, transactions, redelivery and dead letters."""

import pytest
from harness import jms
from harness.host import Queue
from harness.jms import CLIENT, TRANSACTED, Thrown, bodies, take
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

AT_ONCE = "jms.redeliveryPolicy.initialRedeliveryDelay=0&jms.redeliveryPolicy.redeliveryDelay=0"
NUMBERS = [str(number) for number in range(12)]


def retries(count):
    return f"{AT_ONCE}&jms.redeliveryPolicy.maximumRedeliveries={count}"


def delivery_count(message):
    return message.getIntProperty("JMSXDeliveryCount")


@pytest.mark.parametrize(
    ("mode", "options"),
    [(jms.AUTO, ""), (jms.AUTO, "&jms.optimizeAcknowledge=true"), (jms.DUPS_OK, "")],
)
@pytest.mark.parametrize("kind", [jms.queue, jms.topic])
def test_automatic_modes_pass_more_than_the_prefetch(java, host, mode, options, kind):
    client = java(f"jms.prefetchPolicy.all=4{options}", mode=mode, client_id="till")
    destination = kind("till.news")
    if kind is jms.topic:
        consumer = client.session.createDurableSubscriber(destination, "news")
    else:
        consumer = client.consumer(destination)
    client.send(destination, *NUMBERS)
    assert bodies(consumer, len(NUMBERS)) == NUMBERS
    consumer.close()
    Queue(host, "till.news").wait_for()


def test_prefetch_limits_what_is_in_flight(java, orders, stored):
    stored.publish(*NUMBERS, content_type="text/plain")
    consumer = java("jms.prefetchPolicy.all=3").consumer(orders)
    stored.wait_for(waiting=9, in_flight=3)
    take(consumer)
    stored.wait_for(waiting=8, in_flight=3)


def test_client_mode_settles_all_that_was_consumed(java, orders, stored):
    client = java("jms.prefetchPolicy.all=2", mode=CLIENT)
    client.send(orders, *NUMBERS)
    consumer = client.consumer(orders)
    taken = [take(consumer) for _ in range(7)]
    taken[0].acknowledge()
    stored.wait_for(waiting=3, in_flight=2)


def test_individual_mode_settles_one(java, orders, stored):
    client = java(mode=jms.INDIVIDUAL)
    client.send(orders, "a", "b", "c")
    consumer = client.consumer(orders)
    [take(consumer) for _ in range(3)][1].acknowledge()
    client.close()
    assert stored.drain() == ["a", "c"]


@pytest.mark.parametrize("closed", ["consumer", "session", "connection"])
def test_only_what_the_application_saw_counts_as_delivered(java, client, orders, stored, closed):
    client.send(orders, "seen", "prefetched")
    first = java(mode=CLIENT)
    first.consumer = first.consumer(orders)
    take(first.consumer)
    stored.wait_for(in_flight=2)
    getattr(first, closed).close()
    stored.wait_for(waiting=2)
    consumer = client.consumer(orders)
    again = [take(consumer), take(consumer)]
    assert [(each.getJMSRedelivered(), delivery_count(each)) for each in again] == [
        (True, 2),
        (False, 1),
    ]


@pytest.mark.parametrize("name", ["orders", "orders,others"])
def test_consumer_without_prefetch_pulls(java, orders, stored, name):
    client = java("jms.prefetchPolicy.all=0")
    consumer = client.consumer(jms.queue(name))
    assert (consumer.receiveNoWait(), consumer.receive(20)) == (None, None)
    client.send(orders, "a", "b", "c", "d")
    stored.wait_for(waiting=4)
    got = [consumer.receiveNoWait(), consumer.receive(), take(consumer)]
    assert [each.getText() for each in got] == ["a", "b", "c"]
    stored.wait_for(waiting=1)


@pytest.mark.parametrize("options", ["", "&jms.transactedIndividualAck=true"])
def test_transaction_moves_messages_whole_or_not_at_all(java, host, orders, stored, options):
    done = host.queue("done")
    stored.publish(*NUMBERS, content_type="text/plain")
    client = java(f"jms.prefetchPolicy.all=2&{AT_ONCE}{options}", mode=TRANSACTED)
    consumer = client.consumer(orders)
    for end, count in [(client.session.rollback, 1), (client.session.commit, 2)]:
        taken = [take(consumer) for _ in NUMBERS]
        assert [(each.getText(), delivery_count(each)) for each in taken] == [
            (number, count) for number in NUMBERS
        ]
        client.send(jms.queue("done"), *NUMBERS)
        client.sync()
        assert (stored.counts(), done.counts()) == ({"in_flight": 12}, {})
        end()
    assert (stored.counts(), done.drain()) == ({}, NUMBERS)


def test_commit_that_does_not_fit_is_rolled_back(java, host, orders):
    stored = host.queue("orders", {"x-max-length": 1, "x-overflow": "reject-publish"})
    client = java(mode=TRANSACTED)
    client.send(orders, "a", "b")
    with pytest.raises(Thrown, match="TransactionRolledBackException.*does not fit"):
        client.session.commit()
    client.send(orders, "c")
    client.session.commit()
    assert stored.drain() == ["c"]


def test_failing_listener_sends_its_message_to_the_dead_letter_queue(java, client, orders):
    listener = jms.Listener(fails=True)
    java(retries(2)).consumer(orders).setMessageListener(listener.java)
    client.send(orders, "poison")
    assert [delivery_count(listener.next()) for _ in range(3)] == [1, 2, 3]
    dead = take(client.consumer(jms.queue("ActiveMQ.DLQ")))
    assert (dead.getText(), dead.getStringProperty("x-first-death-queue")) == ("poison", "orders")


def test_queue_with_retries_goes_on_where_the_client_gives_up(java, host, orders):
    stored = host.queue("orders", retry=[{"attempts": 3, "every": "1ms"}])
    client = java(retries(0), mode=TRANSACTED)
    stored.publish("poison")
    consumer = client.consumer(orders)
    for count in (1, 2, 3, 4):
        assert delivery_count(take(consumer)) == count
        client.session.rollback()
    wait_until(lambda: not stored.counts().keys() - {"parked"}, "the message to be given up")


def test_message_that_expires_in_the_client_is_dead_lettered(java, host, orders):
    expired = host.queue("expired")
    dead_letters = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "expired"}
    host.queue("orders", dead_letters)
    client = java()
    consumer = client.consumer(orders)
    message = client.message("stale")
    client.producer.send(orders, message, jms.PERSISTENT, 4, 150)
    wait_until(message.isExpired, "the message to expire")
    assert consumer.receiveNoWait() is None
    expired.wait_for(waiting=1)
    dead = take(client.consumer(jms.queue("expired")))
    assert dead.getStringProperty("x-first-death-reason") == "expired"


def test_producer_window_is_given_back(java, orders, stored):
    client = java("jms.useAsyncSend=true&jms.producerWindowSize=3000")
    client.send(orders, *["x" * 500] * 30, shop="Тверь")
    stored.wait_for(waiting=30)


def test_full_queue_refuses_sends_of_every_sort(java, host, orders):
    host.queue("orders", {"x-max-length": 0, "x-overflow": "reject-publish"})
    client = java()
    with pytest.raises(Thrown, match="ResourceAllocationException.*full queue"):
        client.send(orders, "waited for")
    errors = client.errors()
    client.producer.send(orders, client.message("not waited for"), jms.NON_PERSISTENT, 4, 0)
    assert errors.next().kind == "ResourceAllocationException"
