"""Publishing and subscribing."""

import pytest
from harness.amqp import bound_queue, get
from harness.api import path
from harness.raw_mqtt import (
    NO_LOCAL,
    PUBACK,
    PUBCOMP,
    PUBREC,
    PUBREL,
    Message,
    maximum_packet_size,
    message_expiry,
    receive_maximum,
    string,
    subscription_id,
    topic_alias,
    user_property,
)
from pika import BasicProperties

pytestmark = pytest.mark.waybill_only


@pytest.fixture
def amqp(connect, vhost):
    return connect(virtual_host=vhost).confirming_channel()


@pytest.mark.parametrize("version", [3, 4, 5])
def test_a_delivery_has_the_lower_qos(mqtt, version):
    publisher = mqtt("publisher", version=version)
    for granted in range(3):
        subscriber = mqtt("subscriber", version=version)
        assert subscriber.subscribe("a", options=granted) == [granted]
        for sent in range(3):
            publisher.publish("a", b"x", sent)
            assert subscriber.take().qos == min(sent, granted)


def test_a_dot_in_a_topic_is_no_separator(mqtt, amqp):
    queue = bound_queue(amqp, "amq.topic", "fw.*")
    subscriber = mqtt()
    subscriber.subscribe("fw/+")
    mqtt().publish("fw/1.2")
    assert subscriber.take().topic == "fw/1.2"
    assert get(amqp, queue).method.routing_key == "fw.1/2"


@pytest.mark.parametrize(
    ("text", "matched", "missed"),
    [
        ("a/*", "a/*", "a/b"),
        ("#", "a/$b", "$a/b"),
        ("+/b", "/b", "$a/b"),
        ("$a/#", "$a", "a"),
        ("a/+", "a/", "a"),
        ("é/" * 190 + "+", "é/" * 190 + "x", "é/" * 189 + "e/x"),
    ],
    ids=range(6),
)
def test_filters(mqtt, text, matched, missed):
    subscriber, publisher = mqtt(), mqtt()
    subscriber.subscribe(text)
    assert publisher.publish(missed) == 0x10  # no matching subscribers
    assert publisher.publish(matched) == 0
    assert subscriber.take().topic == matched


@pytest.mark.parametrize("others", [0, 20])
def test_overlapping_subscriptions_give_one_copy(mqtt, others):
    subscriber = mqtt()
    subscriber.subscribe("a/b/c", *(f"a/{n}/#" for n in range(others)))
    for number, (text, qos) in enumerate([("a/#", 0), ("+/b", 2), ("a/b", 1), ("a/b/#", 0)], 1):
        subscriber.subscribe(text, options=qos, properties=subscription_id(number))
    mqtt().publish("a/b", qos=2)
    message = subscriber.take()
    assert (message.qos, sorted(message.properties[1::2])) == (2, [1, 2, 3, 4])
    subscriber.ping()


def test_no_local_leaves_out_only_its_own(mqtt):
    client = mqtt()
    client.subscribe("a", options=NO_LOCAL)
    client.publish("a", b"own")
    mqtt().publish("a", b"other")
    assert client.take().payload == b"other"


def test_unsubscribing(mqtt):
    client = mqtt()
    client.subscribe("a", "b")
    assert [client.unsubscribe("a"), client.unsubscribe("a")] == [b"\x00", b"\x11"]
    publisher = mqtt()
    assert [publisher.publish("a"), publisher.publish("b")] == [0x10, 0]
    assert client.take().topic == "b"


def test_properties_arrive_as_they_were_sent(mqtt):
    properties = b"".join(
        [
            user_property("z", "1"),
            b"\x09" + string(b"\xff\x00"),
            user_property("CC", "not a list of keys"),
            b"\x03" + string("t" * 300),
            user_property("n" * 300, ""),
            b"\x01\x01",
            b"\x08" + string("r.1/" * 100),
            user_property("z", "2"),
        ]
    )
    subscriber = mqtt()
    subscriber.subscribe("a")
    mqtt().publish("a", properties=properties)
    assert subscriber.take().properties == properties


def test_an_amqp_service_answers_a_request(mqtt, amqp):
    queue = bound_queue(amqp, "amq.topic", "ask")
    client = mqtt()
    client.subscribe("answers/v1.0", options=1)
    asked = message_expiry(60) + b"\x08" + string("answers/v1.0") + b"\x09" + string("c-1")
    client.publish("ask", properties=asked + user_property("k", "v"))
    request = get(amqp, queue).properties
    assert (request.reply_to, request.expiration) == ("answers/v1.0", "60000")
    assert request.headers == {"k": "v", "x-reply-to-topic": "answers.v1/0"}
    answer = BasicProperties(correlation_id=request.correlation_id, headers={"n": 7})
    amqp.basic_publish("amq.topic", request.headers["x-reply-to-topic"], b"yes", answer)
    properties = b"\x09" + string("c-1") + user_property("n", "7")
    assert client.take() == Message("answers/v1.0", b"yes", 1, False, properties, 1)


def test_a_key_that_is_no_topic_is_not_sent(mqtt, amqp):
    client = mqtt()
    client.subscribe("a/#")
    for key in ["a.+", "a.#", "a.\0"]:
        amqp.basic_publish("amq.topic", key, b"")
    amqp.basic_publish("amq.topic", "b", b"", BasicProperties(headers={"CC": ["a.copy"]}))
    assert client.take().topic == "a/copy"


def test_topic_aliases(mqtt):
    subscriber, publisher = mqtt(), mqtt()
    subscriber.subscribe("#")
    for topic, alias in [("a", 1), ("b", 10), ("", 1), ("c", 1), ("", 1), ("", 10)]:
        publisher.publish(topic, properties=topic_alias(alias))
    assert [subscriber.take() for _ in range(6)] == [Message(topic) for topic in "abaccb"]


def test_receive_maximum_counts_until_pubcomp(mqtt):
    subscriber, publisher = mqtt(properties=receive_maximum(2)), mqtt()
    subscriber.subscribe("a", options=2)
    for payload, qos in [(b"1", 2), (b"2", 1), (b"3", 1), (b"4", 1)]:
        publisher.publish("a", payload, qos)
    first, second = subscriber.receive(), subscriber.receive()
    subscriber.answer(PUBREC, first.id)
    subscriber.expect_answer(PUBREL, first.id)
    subscriber.ping()
    subscriber.answer(PUBCOMP, first.id)
    assert subscriber.receive().payload == b"3"
    subscriber.ping()
    subscriber.answer(PUBACK, second.id)
    assert subscriber.receive().payload == b"4"


def test_packet_ids_go_round_past_one_in_use(mqtt):
    subscriber, publisher = mqtt(), mqtt()
    subscriber.subscribe("a", options=1)
    publisher.publish("a")
    kept = subscriber.receive().id
    publisher.send(publisher.encode(Message("a", qos=1)) * 66_000)
    assert {0, kept}.isdisjoint(subscriber.take().id for _ in range(66_000))


def test_a_message_too_large_for_its_subscriber_is_dead_lettered(mqtt, api, vhost):
    api.add_queue(vhost, "dead")
    definition = {"dead-letter-exchange": "", "dead-letter-routing-key": "dead"}
    api.put(path("policies", vhost, "p"), {"pattern": "^mqtt-", "definition": definition})
    subscriber, publisher = mqtt(properties=maximum_packet_size(100)), mqtt()
    subscriber.subscribe("a")
    publisher.publish("a", b"x" * 95)
    publisher.publish("a", b"y" * 94)
    assert len(subscriber.encode(subscriber.take())) == 100
    assert api.drain(vhost, "dead") == ["x" * 95]


def test_a_refusal_is_retried_by_the_queues_policy(mqtt, api, vhost, cleanup):
    api.put(path("retry-policies", vhost), {"stages": [{"attempts": 1, "every": "1ms"}]})
    cleanup.callback(api.delete, path("retry-policies", vhost))
    api.put(path("policies", vhost, "p"), {"pattern": "^mqtt-", "definition": {"retry": vhost}})
    cleanup.callback(api.delete, path("policies", vhost, "p"))
    subscriber = mqtt()
    subscriber.subscribe("a", options=1)
    mqtt().publish("a", b"x")
    subscriber.answer(PUBACK, subscriber.receive().id, 0x80)
    assert subscriber.take().properties == user_property("x-delivery-count", "1")


def test_what_a_full_queue_refuses_is_not_confirmed(mqtt, amqp):
    amqp.queue_declare("full", arguments={"x-max-length": 0, "x-overflow": "reject-publish"})
    amqp.queue_bind("full", "amq.topic", "a")
    assert mqtt().publish("a") == 0x97
    old = mqtt(version=4)
    old.send(old.encode(Message("a", qos=1)))
    old.expect_end()


def test_a_delay(mqtt):
    subscriber, publisher = mqtt(), mqtt()
    subscriber.subscribe("a")
    publisher.publish("a", b"never", properties=user_property("x-delay", "3600000"))
    publisher.publish("a", b"soon", properties=user_property("x-delay", "5"))
    assert publisher.publish("a", properties=user_property("x-delay", "a while")) == 0x83
    assert subscriber.take().payload == b"soon"


def test_a_shared_subscription_gives_each_message_to_one_member(mqtt, api, vhost):
    first, second, publisher = mqtt(), mqtt(), mqtt()
    for member in (first, second):
        assert member.subscribe("$share/g/a/+", options=2) == [1]
    for payload in (b"1", b"2"):
        publisher.publish("a/b", payload)
    assert (first.receive().payload, second.take().payload) == (b"1", b"2")
    first.disconnect()
    assert second.take().payload == b"1"
    assert api.exists(path("queues", vhost, "mqtt-shared-g/a/+"))
    second.unsubscribe("$share/g/a/+")
    assert api.get(path("queues", vhost)) == []


def test_what_one_queue_refuses_no_other_takes(mqtt, amqp):
    amqp.queue_declare("full", arguments={"x-max-length": 0, "x-overflow": "reject-publish"})
    amqp.queue_bind("full", "amq.topic", "a")
    subscriber = mqtt()
    subscriber.subscribe("a", options=2)
    assert mqtt().publish("a", b"refused", qos=2, retain=True) == 0x97
    subscriber.subscribe("a", options=2)
    subscriber.ping()


def test_a_message_too_large_for_its_client_is_not_dead_lettered_round_and_round(mqtt, api, vhost):
    policy = {"pattern": "^mqtt-", "definition": {"dead-letter-exchange": "amq.topic"}}
    api.put(path("policies", vhost, "back"), policy)
    mqtt("small", properties=maximum_packet_size(64)).subscribe("a", options=1)
    mqtt().publish("a", b"x" * 200)
    api.wait_for(path("queues", vhost, "mqtt-subscription-small"), messages=0, messages_parked=1)


def test_a_message_that_times_out_comes_again_under_its_id(mqtt, api, vhost, cleanup):
    api.put(retry := path("retry-policies", vhost), {"stages": [{"every": "1ms"}]})
    cleanup.callback(api.request, "DELETE", retry)
    policy = {"pattern": "^mqtt-", "definition": {"consumer-timeout": 100, "retry": vhost}}
    api.put(target := path("policies", vhost, "brief"), policy)
    cleanup.callback(api.request, "DELETE", target)
    slow = mqtt("slow", lasting=True)
    slow.subscribe("a", options=2)
    mqtt().publish("a", b"once", qos=2)
    first = slow.receive()
    slow.expect_end(0x80)
    again = mqtt("slow", lasting=True).receive()
    assert (again.id, again.dup) == (first.id, True)


def test_a_session_may_have_only_so_many_deep_filters(mqtt):
    filters = [str(number) + "/a" * 16 for number in range(101)]
    assert mqtt().subscribe(*filters, "shallow") == [0] * 100 + [0x97, 0]
