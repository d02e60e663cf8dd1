"""Bad input gets MQTT's own error, and closes only its connection."""

import pytest
from harness.raw_mqtt import (
    AUTH,
    CONNACK,
    CONNECT,
    DISCONNECT,
    PINGREQ,
    PUBACK,
    PUBLISH,
    PUBREL,
    SUBSCRIBE,
    UNSUBSCRIBE,
    message_expiry,
    packet,
    session_expiry,
    string,
    subscription_id,
    topic_alias,
    varint,
)

pytestmark = pytest.mark.waybill_only

MALFORMED, PROTOCOL_ERROR = 0x81, 0x82


def publish(topic, properties=b"", flags=0, packet_id=b""):
    return packet(PUBLISH, string(topic) + packet_id + varint(len(properties)) + properties, flags)


def subscribe(text, options=0, properties=b"\0"):
    return packet(SUBSCRIBE, b"\0\1" + properties + string(text) + bytes([options]))


AFTER_CONNECT = {
    "endless length": (b"\x30\xff\xff\xff\xff", MALFORMED),
    "too large": (b"\x30\xff\xff\xff\x7f", 0x95),
    "qos 3": (publish("a", flags=6, packet_id=b"\0\1"), MALFORMED),
    "dup at qos 0": (publish("a", flags=8), MALFORMED),
    "packet id 0": (publish("a", flags=2, packet_id=b"\0\0"), MALFORMED),
    "cut topic": (packet(PUBLISH, b"\0\7a"), MALFORMED),
    "cut properties": (packet(PUBLISH, string("a") + b"\x09"), MALFORMED),
    "surrogate": (publish(b"\xed\xa0\x80"), MALFORMED),
    "empty topic": (publish(""), PROTOCOL_ERROR),
    "wildcard topic": (publish("a/+"), PROTOCOL_ERROR),
    "deep topic": (publish("/" * 201), PROTOCOL_ERROR),
    "reserved topic": (publish("$SYS/a"), 0x87),
    "unknown property": (publish("a", b"\x7f\0"), MALFORMED),
    "misplaced property": (publish("a", subscription_id(1)), MALFORMED),
    "repeated property": (publish("a", message_expiry(1) * 2), PROTOCOL_ERROR),
    "wildcard response topic": (publish("a", b"\x08" + string("#")), PROTOCOL_ERROR),
    "alias 0": (publish("a", topic_alias(0)), 0x94),
    "alias 11": (publish("a", topic_alias(11)), 0x94),
    "unset alias": (publish("", topic_alias(1)), PROTOCOL_ERROR),
    "short puback": (packet(PUBACK, b"\1"), MALFORMED),
    "pubrel flags": (packet(PUBREL, b"\0\1", 0), MALFORMED),
    "no filter": (packet(UNSUBSCRIBE, b"\0\1\0"), MALFORMED),
    "empty filter": (subscribe(""), MALFORMED),
    "early #": (subscribe("#/a"), MALFORMED),
    "+ in a level": (subscribe("a+"), MALFORMED),
    "share of nothing": (subscribe("$share/g"), MALFORMED),
    "no-local share": (subscribe("$share/g/a", 4), PROTOCOL_ERROR),
    "reserved option": (subscribe("a", 64), MALFORMED),
    "subscription id 0": (subscribe("a", 0, b"\2" + subscription_id(0)), PROTOCOL_ERROR),
    "ping with a body": (packet(PINGREQ, b"x"), MALFORMED),
    "late expiry": (packet(DISCONNECT, b"\0\5" + session_expiry(1)), PROTOCOL_ERROR),
    "auth": (packet(AUTH), PROTOCOL_ERROR),
    "a server's packet": (packet(CONNACK, b"\0\0"), None),
}


def test_after_connect(mqtt):
    bystander = mqtt()
    bystander.subscribe("#")
    for name, (data, code) in AFTER_CONNECT.items():
        print(name)
        client = mqtt()
        client.send(data + publish("after"))
        client.expect_end(code)
    bystander.ping()


@pytest.mark.parametrize(
    "data",
    [
        b"GET / HTTP/1.1\r\n",
        publish("a"),
        b"\x10\xff\xff\x7f",
        packet(CONNECT, string("AMQP") + b"\4\2\0\0" + string("c")),
        packet(CONNECT, string("MQTT") + b"\4\3\0\0" + string("c")),
        packet(CONNECT, string("MQTT") + b"\4\x22\0\0" + string("c")),
        packet(CONNECT, string("MQTT") + b"\4\2\0\0" + string("c") + b"more"),
    ],
    ids=range(7),
)
def test_in_place_of_connect(dial_mqtt, data):
    client = dial_mqtt()
    client.send(data)
    client.expect_end()


def test_refused_versions_and_ids(dial_mqtt):
    assert dial_mqtt(version=6).connect("c") == 1
    assert dial_mqtt(version=4).connect("", clean=False) == 2
    assert dial_mqtt().connect("c" * 238) == 0x85


def test_the_longest_id_topic_and_filter_work(mqtt):
    client, topic = mqtt("c" * 237, lasting=True), "t" * 65_000
    assert client.subscribe(topic, f"$share/g/{topic}") == [0, 0]
    mqtt().publish(topic, b"x" * 1_000_000)
    assert [client.take().topic, client.take().topic] == [topic, topic]


def test_configured_limits(mqtt, dial_mqtt, new_broker):
    config = '[mqtt]\nmax_subscriptions = 2\nhandshake_timeout = "1s"'
    broker = new_broker(config=config).start()
    assert mqtt(broker=broker).subscribe("a", "$share/g/b", "c", "a") == [0, 0, 0x97, 0]
    dial_mqtt(broker).expect_end()
