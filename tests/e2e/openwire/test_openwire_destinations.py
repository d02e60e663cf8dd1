"""Selectors, browsers, subscriptions, temporary and composite destinations, groups."""

import pytest
from harness import jms
from harness.host import Queue, now_ms
from harness.jms import Thrown, bodies, take
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only


@pytest.mark.parametrize("kind", [jms.queue, jms.topic])
def test_selector_picks_its_messages(client, kind):
    consumer = client.consumer(kind("sales"), "shop LIKE 'Тв%' AND total BETWEEN 10 AND 20")
    for shop, total in [("Тула", 15), ("Тверь", 25), ("Тверь", 15)]:
        client.send(kind("sales"), f"{shop} {total}", shop=shop, total=total)
    assert bodies(consumer, 1) == ["Тверь 15"]


def test_selector_that_only_activemq_has_is_refused_with_its_position(client, orders):
    with pytest.raises(Thrown, match=r"InvalidSelectorException.*\b(position|character) \d+"):
        client.consumer(orders, "REGEX('a.*', shop)")


@pytest.mark.parametrize("prefetch", [1, 100])
def test_browser_leaves_the_messages(java, orders, stored, prefetch):
    client = java(f"jms.prefetchPolicy.all={prefetch}")
    for number in range(6):
        client.send(orders, str(number), number=number)
    browser = client.session.createBrowser(orders, "number > 1")
    assert [each.getText() for each in browser.getEnumeration()] == ["2", "3", "4", "5"]
    assert list(client.session.createBrowser(jms.queue("empty")).getEnumeration()) == []
    assert stored.counts() == {"waiting": 6}


def test_durable_subscription_keeps_messages_until_it_is_deleted(java, client):
    news = jms.topic("news")
    first = java(client_id="till")
    first.session.createDurableSubscriber(news, "all")
    with pytest.raises(Thrown, match="InvalidClientIDException"):
        java(client_id="till")
    with pytest.raises(Thrown, match="in use"):
        first.session.unsubscribe("all")
    first.close()
    client.send(news, "kept")

    session = java(client_id="till").session
    subscriber = session.createDurableSubscriber(news, "all")
    assert bodies(subscriber, 1) == ["kept"]
    subscriber.close()
    session.unsubscribe("all")
    with pytest.raises(Thrown, match="InvalidDestinationException"):
        session.unsubscribe("all")


def test_no_local_leaves_out_the_connections_own(java, client):
    news = jms.topic("news")
    consumer = client.consumer(news, None, True)
    client.send(news, "own")
    java().send(news, "other")
    assert bodies(consumer, 1) == ["other"]


@pytest.mark.parametrize("kind", [jms.queue, jms.topic])
def test_wildcards_match_one_word_or_the_rest(client, kind):
    one, rest = client.consumer(kind("a.*.c")), client.consumer(kind("b.>"))
    for name in ("a.x.y.c", "a.x.c", "b.x.y"):
        client.send(kind(name), name)
    for consumer, name in [(one, "a.x.c"), (rest, "b.x.y")]:
        assert str(take(consumer).getJMSDestination()) == str(kind(name))


def test_composite_destination_sends_to_each_and_reads_from_each(client):
    subscriber = client.consumer(jms.topic("c"))
    client.send(jms.queue("a,b,topic://c"), "all")
    both = client.consumer(jms.queue("a,b"))
    assert {str(take(both).getJMSDestination()) for _ in range(2)} == {"queue://a", "queue://b"}
    assert bodies(subscriber, 1) == ["all"]


def test_virtual_topic_gives_each_group_a_copy_to_share(java):
    client = java("jms.prefetchPolicy.all=1")
    billing = [client.consumer(jms.queue("Consumer.billing.VirtualTopic.Sales")) for _ in range(2)]
    audit = client.consumer(jms.queue("Consumer.audit.VirtualTopic.Sales"))
    client.send(jms.topic("VirtualTopic.Sales"), "a", "b")
    assert sorted(take(each).getText() for each in billing) == bodies(audit, 2) == ["a", "b"]


@pytest.mark.parametrize("create", ["createTemporaryQueue", "createTemporaryTopic"])
def test_request_is_answered_to_a_temporary_destination(java, orders, create):
    service, pooled, caller = java(), java(), java()
    temporary = getattr(caller.session, create)()
    answers = caller.consumer(temporary)
    request = caller.message("ping")
    request.setJMSReplyTo(temporary)
    caller.producer.send(orders, request)

    reply_to = take(service.consumer(orders)).getJMSReplyTo()
    assert str(reply_to) == str(temporary)
    for sender in (service, pooled, java()):
        sender.sync()
        sender.send(reply_to, "pong")
    assert bodies(answers, 3) == ["pong"] * 3

    caller.close()
    wait_until(lambda: service.connection.isDeleted(reply_to), "the advisory")


def test_deleted_temporary_queue_refuses_a_client_without_advisories(java, client):
    temporary = client.session.createTemporaryQueue()
    other = java("jms.watchTopicAdvisories=false")
    other.send(temporary, "in time")
    temporary.delete()
    with pytest.raises(Thrown, match="InvalidDestinationException"):
        other.send(temporary, "late")


def test_requests_cross_protocols_both_ways(host, client, orders, stored):
    temporary = client.session.createTemporaryQueue()
    request = client.message("ping")
    request.setJMSReplyTo(temporary)
    client.producer.send(orders, request)
    asked = stored.ack().properties
    host.publish(asked.reply_to, "pong", correlation_id=asked.message_id)
    assert take(client.consumer(temporary)).getJMSCorrelationID() == request.getJMSMessageID()

    answers = Queue(host, host.channel.queue_declare("", exclusive=True).method.queue)
    stored.publish("ping", reply_to=answers.name, correlation_id="call-1")
    asked, answer = take(client.consumer(orders)), client.message("pong")
    answer.setJMSCorrelationID(asked.getJMSCorrelationID())
    client.producer.send(asked.getJMSReplyTo(), answer)
    assert answers.ack().properties.correlation_id == "call-1"


def test_group_stays_with_one_consumer(client, orders):
    consumers = [client.consumer(orders), client.consumer(orders)]
    for group in "abab":
        client.send(orders, group, JMSXGroupID=group)
    taken = [[take(each), take(each)] for each in consumers]
    assert sorted([each.getText() for each in pair] for pair in taken) == [["a", "a"], ["b", "b"]]
    assert [each.getBooleanProperty("JMSXGroupFirstForConsumer") for each in taken[0]] == [
        True,
        False,
    ]


@pytest.mark.parametrize("options", [("exclusive=true",) * 2, ("priority=9", "priority=1")])
def test_preferred_consumer_gets_all_until_it_closes(client, orders, options):
    first, second = (client.consumer(jms.queue(f"orders?consumer.{each}")) for each in options)
    client.send(orders, "a", "b", "c")
    assert bodies(first, 3) == ["a", "b", "c"]
    first.close()
    client.send(orders, "d")
    assert bodies(second, 1) == ["d"]


def test_scheduled_message_waits(client, orders):
    before = now_ms()
    client.send(orders, "later", AMQ_SCHEDULED_DELAY=300)
    client.send(orders, "now")
    assert bodies(client.consumer(orders), 2) == ["now", "later"]
    assert now_ms() - before >= 290
    with pytest.raises(Thrown, match="AMQ_SCHEDULED_CRON"):
        client.send(orders, "hourly", AMQ_SCHEDULED_CRON="0 * * * *")


def test_last_value_queue_keeps_the_newest(host, client, orders):
    host.queue("orders", {"x-last-value-key": "article"})
    for article, price in [("milk", "1"), ("tea", "2"), ("milk", "3")]:
        client.send(orders, price, article=article)
    assert bodies(client.consumer(orders), 2) == ["2", "3"]


def test_consumer_of_a_deleted_queue_is_told_and_closed(host, client, orders, stored):
    errors, consumer = client.errors(), client.consumer(orders)
    host.api.delete(stored.target())
    assert "is deleted" in errors.next().getMessage()
    wait_until(lambda: is_closed(consumer), "it to close")


def is_closed(consumer):
    try:
        return consumer.receiveNoWait() is not None
    except Thrown as error:
        return "closed" in str(error)
