"""Retained messages."""

import pytest
from harness.api import path
from harness.raw_mqtt import (
    NO_RETAINED,
    PUBACK,
    RETAIN_AS_PUBLISHED,
    RETAINED_IF_NEW,
    Message,
    message_expiry,
    receive_maximum,
    subscription_id,
)
from harness.waiting import let_pass

pytestmark = pytest.mark.waybill_only


def retain_many(client, count, payload=b"old"):
    messages = (Message(f"t/{n:06}", payload, retain=True) for n in range(count))
    client.send(b"".join(map(client.encode, messages)))
    client.publish("sync", b"", retain=True)


def test_a_wildcard_subscription_gets_the_last_of_each_topic(mqtt):
    publisher, subscriber = mqtt(), mqtt()
    for topic, payload in [("a/1", b"x"), ("a/1", b"y"), ("a/2", b"x"), ("a/2", b""), ("b", b"x")]:
        publisher.publish(topic, payload, retain=True)
    publisher.publish("a/1", b"not retained")
    publisher.publish("a/3", b"z", qos=0, retain=True)
    publisher.ping()
    subscriber.subscribe("a/+", options=2, properties=subscription_id(9))
    assert subscriber.take() == Message("a/1", b"y", 1, True, subscription_id(9), 1)
    assert subscriber.take() == Message("a/3", b"z", 0, True, subscription_id(9))
    subscriber.ping()


def test_options(mqtt):
    publisher, subscriber = mqtt(), mqtt()
    publisher.publish("a", b"x", retain=True)
    subscriber.subscribe("+", options=NO_RETAINED)
    subscriber.subscribe("$share/g/#")
    subscriber.unsubscribe("$share/g/#")
    subscriber.subscribe("a", options=RETAINED_IF_NEW)
    assert subscriber.take().retain
    subscriber.subscribe("a", options=RETAINED_IF_NEW)
    publisher.publish("a", b"y", retain=True)
    assert subscriber.take() == Message("a", b"y")
    subscriber.subscribe("a", options=NO_RETAINED | RETAIN_AS_PUBLISHED)
    publisher.publish("a", b"z", retain=True)
    assert subscriber.take() == Message("a", b"z", retain=True)


def test_many_come_before_any_newer_message(mqtt):
    publisher, subscriber = mqtt(), mqtt(properties=receive_maximum(1))
    retain_many(publisher, 10_000)
    publisher.publish("t", b"holds the others up", retain=True)
    subscriber.subscribe("t/#", options=1)
    publisher.publish("t/009998", b"new")
    publisher.publish("t/009999", b"new", retain=True)
    payloads = [subscriber.take().payload for _ in range(10_002)]
    assert payloads[1:] == [b"old"] * 9_999 + [b"new"] * 2


def test_they_expire(mqtt):
    client = mqtt()
    client.publish("short", b"x", retain=True, properties=message_expiry(1))
    client.publish("long", b"x", retain=True, properties=message_expiry(1000))
    let_pass(1.05)
    client.subscribe("#")
    assert 900 < int.from_bytes(client.take().properties[1:]) < 1000
    client.ping()


def test_they_go_with_their_virtual_host_as_sessions_do(mqtt, api, vhost):
    client = mqtt("c", lasting=True, will=Message("will", b"x", retain=True))
    client.subscribe("b")
    client.publish("a", b"x", retain=True)
    api.delete(path("vhosts", vhost))
    client.expect_end(0x98)
    api.put(path("vhosts", vhost))
    client = mqtt("c", lasting=True)
    assert not client.session_present
    client.subscribe("#")
    client.ping()


def test_they_and_their_unfinished_sending_survive_a_crash(mqtt, own_broker):
    retain_many(mqtt(broker=own_broker), 6000, b"x" * 500)
    client = mqtt("c", broker=own_broker, lasting=True, properties=receive_maximum(1))
    mqtt(broker=own_broker).publish("t", b"holds the others up", retain=True)
    client.subscribe("#", options=1)
    client.receive()
    own_broker.restart(kill=True)
    newcomer = mqtt(broker=own_broker)
    newcomer.publish("t/000000", b"", retain=True)
    newcomer.subscribe("t/+")
    expected = [f"t/{n:06}" for n in range(1, 6000)]
    assert [newcomer.take().topic for _ in expected] == expected
    client = mqtt("c", broker=own_broker, lasting=True)
    while client.take().topic != expected[-1]:
        pass


def test_their_number_has_a_limit(mqtt, new_broker):
    client = mqtt(broker=new_broker(config="[mqtt]\nmax_retained = 1").start())
    steps = [("a", b"1"), ("b", b"1"), ("a", b"2"), ("a", b""), ("b", b"1")]
    refused = [client.publish(*step, retain=True) == 0x97 for step in steps]
    assert refused == [False, True, False, False, False]


def test_a_retained_message_follows_the_backlog_that_is_older(mqtt):
    away = mqtt("away", lasting=True)
    away.subscribe("state", options=1)
    away.disconnect()
    publisher = mqtt()
    for payload in (b"0", b"1", b"2"):
        publisher.publish("state", payload, retain=True)
    publisher.publish("state", b"new", qos=0, retain=True)
    publisher.ping()
    back = mqtt("away", lasting=True, properties=receive_maximum(1))
    first = back.receive()
    back.subscribe("state", options=1)
    back.answer(PUBACK, first.id)
    assert [back.take().payload for _ in range(3)] == [b"1", b"2", b"new"]
