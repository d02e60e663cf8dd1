"""Every kind of message, in every encoding, and as other protocols see it."""

import json
import zlib

import pytest
from harness import jms
from harness.host import now_ms
from harness.jms import Thrown, bodies, body_of, take

pytestmark = pytest.mark.waybill_only

TEXT = "Тверь \0 😀 한"
VALUES = {
    "Boolean": True,
    "Byte": -7,
    "Short": -300,
    "Int": 70_000,
    "Long": -(2**60),
    "Float": 1.5,
    "Double": 19.9,
    "String": "Тверь 한",  # the client misreads its own NUL and emoji in a property or a map
}
FORMATS = [
    "",
    "wireFormat.cacheEnabled=false",
    "wireFormat.tightEncodingEnabled=false",
    "wireFormat.tightEncodingEnabled=false&wireFormat.cacheEnabled=false",
    "wireFormat.sizePrefixDisabled=true",
    "wireFormat.version=9",
    "wireFormat.version=10",
]


@pytest.mark.parametrize("options", FORMATS)
def test_headers_and_properties_come_back_in_every_encoding(java, orders, options):
    client = java(options)
    sent = client.message(TEXT)
    for kind, value in VALUES.items():
        getattr(sent, f"set{kind}Property")(f"имя{kind}", value)
    sent.setJMSCorrelationID(TEXT * 40)
    sent.setJMSType("receipt")
    sent.setJMSReplyTo(jms.topic("answers.Тверь"))
    sent.setStringProperty("JMSXGroupID", "shop")
    sent.setIntProperty("JMSXGroupSeq", 3)
    client.producer.send(orders, sent, jms.PERSISTENT, 7, 3_600_000)

    got = take(client.consumer(orders))
    assert got.getText() == TEXT
    assert sorted(got.getPropertyNames()) == sorted(sent.getPropertyNames())
    for kind, value in VALUES.items():
        assert getattr(got, f"get{kind}Property")(f"имя{kind}") == value
    headers = "MessageID CorrelationID Type ReplyTo Destination Timestamp Expiration Priority"
    for getter in [f"getJMS{name}" for name in headers.split()] + ["getGroupID", "isPersistent"]:
        assert str(getattr(got, getter)()) == str(getattr(sent, getter)()), getter
    assert (got.getGroupSequence(), got.getJMSRedelivered()) == (3, False)


def test_caches_turn_over_in_both_directions(java):
    client = java("wireFormat.cacheSize=110")
    consumer = client.consumer(jms.topic("shop.*"))
    names = [f"shop.{number % 130}" for number in range(200)]
    message = client.message("")
    for name in names:
        client.producer.send(jms.topic(name), message, jms.NON_PERSISTENT, 4, 0)
    assert [take(consumer).getDestination().getPhysicalName() for _ in names] == names


@pytest.mark.parametrize("compressed", ["false", "true"])
def test_every_kind_of_body_comes_back(java, client, orders, compressed):
    sender = java(f"jms.useCompression={compressed}")
    session = sender.session
    a_map, stream = session.createMapMessage(), session.createStreamMessage()
    values = VALUES | {"Char": ord("ж"), "Bytes": b"\0\xff"}
    for kind, value in values.items():
        getattr(a_map, f"set{kind}")(kind, value)
        getattr(stream, f"write{kind}")(value)
    an_object = session.createObjectMessage(jms.new("java.util.UUID", 1, 2))
    empty = [session.createMessage(), session.createTextMessage(), session.createMapMessage()]
    plain = [TEXT * 20_000, "", bytes(range(256)) * 2000, b"odd", b""]
    for message in [a_map, stream, an_object, *empty]:
        sender.producer.send(orders, message)
    sender.send(orders, *plain)

    consumer = java("jms.trustAllPackages=true").consumer(orders)
    got_map, got_stream = take(consumer), take(consumer)
    expected = values | {"Char": "ж"}
    assert {kind: getattr(got_map, f"get{kind}")(kind) for kind in values} == expected
    assert [got_stream.readObject() for _ in values] == list(expected.values())
    assert str(take(consumer).getObject()) == "00000000-0000-0001-0000-000000000002"
    assert take(consumer).kind == "ActiveMQMessage"
    assert take(consumer).getText() is None
    assert list(take(consumer).getMapNames()) == []
    assert bodies(consumer, len(plain)) == plain


def test_amqp_client_reads_text_maps_and_objects(java, orders, stored):
    client = java("jms.useCompression=true")
    a_map = client.session.createMapMessage()
    a_map.setInt("lines", 3)
    # Not a serialized object at all, which the broker cannot notice.
    an_object = client.session.createObjectMessage()
    an_object.setContent(jms.new("org.apache.activemq.util.ByteSequence", b"\xac\xed junk"))
    client.send(orders, TEXT, shop=417, note=TEXT)
    client.producer.send(orders, a_map)
    client.producer.send(orders, an_object)

    text = stored.ack()
    assert (text.body.decode(), text.headers["shop"], text.headers["note"]) == (TEXT, 417, TEXT)
    assert json.loads(stored.ack().body) == {"lines": 3}
    assert stored.ack().body == b"\xac\xed junk"


def test_amqp_message_arrives_with_its_properties(client, orders, stored):
    headers = {"count": 5, "nested": {"list": [1, "two"]}, "raw": b"\xff"}
    stored.publish(TEXT, content_type="text/xml", message_id="m-1", headers=headers)
    stored.publish(b"\xff", content_type="text/plain", correlation_id=b"\xff")
    consumer = client.consumer(orders)
    first, second = take(consumer), take(consumer)
    assert (first.getText(), first.getJMSMessageID()) == (TEXT, "ID:m-1")
    assert str(first.getObjectProperty("nested")) == "{list=[1, two]}"
    assert (first.getIntProperty("count"), first.getObjectProperty("raw")) == (5, b"\xff")
    assert (body_of(second), second.getJMSCorrelationID()) == (b"\xff", "\ufffd")


def test_arrival_time_is_shown_where_a_policy_asks(host, client, orders):
    host.policy("orders", {"ingress-timestamp": True})
    before = now_ms()
    client.send(orders, "one")
    stamp = take(client.consumer(orders)).getLongProperty("_AMQ_INGRESS_TIMESTAMP")
    assert before - 50 <= stamp <= now_ms()


def test_bodies_over_the_limit_are_refused_and_the_connection_lives(java_at, new_broker, orders):
    broker = new_broker(config='[limits]\nmax_message_size = "200KiB"\n').start()
    client = java_at(broker.openwire_port)
    with pytest.raises(Thrown, match="larger than configured max size"):
        client.send(orders, b"x" * 300_000)
    for content, words in [(zlib.compress(bytes(10**7)), "once it is unpacked"), (b"x", "damaged")]:
        message = client.session.createObjectMessage()
        message.setContent(jms.new("org.apache.activemq.util.ByteSequence", content))
        message.setCompressed(True)
        with pytest.raises(Thrown, match=words):
            client.producer.send(orders, message)
    with pytest.raises(Thrown, match="longer than 255 bytes"):
        client.send(orders, "", **{"n" * 256: 1})
    client.send(orders, "fits")
    assert bodies(client.consumer(orders), 1) == ["fits"]


def test_system_sends_and_selects_on_the_bus(java_at, hub, shop):
    erp = hub.system("erp")
    hub.route("all", shop.address)
    sender, receiver = (java_at(hub.broker.openwire_port, **each.api.login) for each in (erp, shop))
    for data_type in ("stock", "prices"):
        sender.send(jms.queue("bus"), data_type, x_gmt_data_type=data_type, x_gmt_data_action="set")
    got = take(receiver.consumer(jms.queue(shop.address), "x_gmt_data_type = 'prices'"))
    assert (got.getText(), got.getStringProperty("x-gmt-source")) == ("prices", "erp")
    with pytest.raises(Thrown, match="ADP-1403"):
        sender.send(jms.queue("bus"), "no envelope")
