"""A message keeps its bytes from AMQP 1.0 to AMQP 1.0, and reads naturally elsewhere."""

import json
import uuid

import proton
import pytest
from harness.amqp1 import message
from harness.host import now_ms
from proton import Data, Described, symbol, ulong

pytestmark = pytest.mark.waybill_only

ID = uuid.UUID("12345678-1234-5678-1234-567812345678")
EVERY_TYPE = {
    "none": None,
    "flag": True,
    "ubyte": proton.ubyte(200),
    "byte": proton.byte(-5),
    "ushort": proton.ushort(60_000),
    "short": proton.short(-300),
    "uint": proton.uint(4_000_000_000),
    "int": proton.int32(-7),
    "ulong": ulong(2**64 - 1),
    "long": 2**40,
    "float": proton.float32(1.5),
    "double": 2.25,
    "time": proton.timestamp(1_700_000_000_123),
    "uuid": ID,
    "binary": b"\0\xff",
    "text": "Тверь",
    "symbol": symbol("name"),
}
HEADER, PROPERTIES, APPLICATION, DATA, SEQUENCE, VALUE, FOOTER = 0x70, *range(0x73, 0x79)


def section(code, value):
    data = Data()
    data.put_object(Described(ulong(code), value))
    return data.encode()


BODIES = {
    "none": b"",
    "data": section(DATA, b"\0\1\2"),
    "wide-data": b"\0\x53\x75\xb0\0\0\0\2hi",
    "two-data": section(DATA, b"one") + section(DATA, b"two"),
    "string": section(VALUE, "привет"),
    "empty-string": section(VALUE, ""),
    "null": section(VALUE, None),
    "number": section(VALUE, proton.ushort(7)),
    "map": section(VALUE, EVERY_TYPE | {1: [2, {3: 4}]}),
    "array": section(VALUE, proton.Array(proton.UNDESCRIBED, Data.INT, 1, 2)),
    "described": section(VALUE, Described(symbol("com.example:point"), [1, 2])),
    "two-sequences": section(SEQUENCE, [1, "a"]) + section(SEQUENCE, [None]),
    "footer": section(DATA, b"signed") + section(FOOTER, {symbol("x-sum"): b"\1"}),
}


def test_bare_message_arrives_byte_for_byte(sender, receiver):
    for id in (ID, ulong(7), b"\xff\0", "ID:1", "long" * 100):
        fields = [id, b"guest", "anywhere", "subject", "reply", id, symbol("a/b"), symbol("gzip")]
        fields += [
            proton.timestamp(4 * 10**12),
            proton.timestamp(123),
            "group",
            proton.uint(0),
            "r",
        ]
        head = section(PROPERTIES, fields) + section(APPLICATION, EVERY_TYPE | {"n" * 300: 1})
        for name, body in BODIES.items():
            sender.send(bytearray(head + body))
            got = receiver.take()
            got.settle()
            assert got.encoded.endswith(head + body), (id, name)


def test_header_and_annotations_arrive(sender, receiver):
    notes = {"x-opt-jms-msg-type": proton.byte(5), "x-opt-own": [1, 2]}
    sender.send(message("text", priority=9, ttl=3600, annotations=notes), message(durable=False))
    first, second = receiver.take().message, receiver.take().message
    assert (first.durable, first.priority, first.annotations) == (True, 9, notes)
    assert 3500 < first.ttl <= 3600
    assert (second.durable, second.ttl, second.body) == (False, 0, None)


def test_properties_read_naturally_on_0_9_1(sender, orders):
    fields = {"id": ID, "correlation_id": 42, "subject": "order", "reply_to": "/queues/answers"}
    fields |= {"creation_time": 1_700_000_000.5, "priority": 7, "group_id": "shop"}
    kept = {name: EVERY_TYPE[name] for name in ("flag", "ubyte", "int", "long", "text", "none")}
    spelled = {name: EVERY_TYPE[name] for name in ("uuid", "ulong", "uint", "time")}
    sender.send(message("привет", properties=kept | spelled, **fields))
    got = orders.get()
    properties = got.properties
    assert (got.text, properties.content_type) == ("привет", "text/plain")
    assert (properties.message_id, properties.correlation_id) == (str(ID), "42")
    assert (properties.type, properties.reply_to, properties.priority) == ("order", "answers", 7)
    assert (properties.timestamp, properties.delivery_mode) == (1_700_000_000, 2)
    spelled |= {"uuid": str(ID), "ulong": str(2**64 - 1), "JMSXGroupID": "shop"}
    assert got.headers == kept | spelled


def test_bodies_read_naturally_on_0_9_1(sender, orders):
    sender.send({"lines": [1, 2.5], "shop": "Тверь"}, [True, None], 417, b"\xff")
    sender.send(bytearray(BODIES["two-data"]))
    bodies = [orders.get().body for _ in range(5)]
    assert json.loads(bodies[0]) == {"lines": [1, 2.5], "shop": "Тверь"}
    assert (json.loads(bodies[1]), bodies[2:]) == ([True, None], [b"417", b"\xff", b"onetwo"])


def test_message_from_0_9_1_reads_naturally(receiver, orders):
    headers = {"count": 3, "city": "Тверь", "x-route": ["a", "b"], "nested": {"a": 1}}
    fields = {"message_id": "m", "correlation_id": "c", "type": "order", "reply_to": "answers"}
    orders.publish("{}", content_type="application/json", headers=headers, timestamp=17, **fields)
    orders.publish(b"\xff\0")
    text, binary = receiver.take().message, receiver.take().message
    assert (text.body, text.content_type, text.durable) == ("{}", "application/json", True)
    assert (text.id, text.correlation_id, text.subject) == ("m", "c", "order")
    assert (text.address, text.reply_to, text.creation_time) == ("orders", "answers", 17)
    assert text.properties == {"count": 3, "city": "Тверь"}
    kinds = {"x-opt-jms-msg-type": 5, "x-opt-jms-dest": 0, "x-opt-jms-reply-to": 0}
    assert text.annotations == kinds | {"x-route": ["a", "b"]}
    assert (binary.body, binary.inferred) == (b"\xff\0", True)
    assert binary.annotations["x-opt-jms-msg-type"] == 3


def test_java_object_is_passed_on_as_bytes(sender, receiver, orders):
    java, stream = "application/x-java-serialized-object", b"\xac\xed\0\5 not an object"
    sender.send(message(stream, content_type=java))
    assert orders.ack().body == stream
    orders.publish(stream, content_type=java)
    got = receiver.take().message
    assert (got.body, got.content_type, got.annotations["x-opt-jms-msg-type"]) == (stream, java, 1)


def test_what_the_broker_adds_leaves_the_other_types_alone(client, host):
    host.queue("stamped", {"x-ingress-timestamp": True})
    client.sender("stamped").send(message("x", id=ID, properties=EVERY_TYPE))
    got = client.receiver("stamped").take().message
    (added,) = got.properties.keys() - EVERY_TYPE.keys()
    assert abs(got.properties.pop(added) - now_ms()) < 60_000
    assert [(v, type(v)) for v in got.properties.values()] == [
        (v, type(v)) for v in EVERY_TYPE.values()
    ]
    assert got.id == ID


def test_body_that_an_operator_has_edited_replaces_the_original(client, host):
    queue = host.queue("work", retry=[])
    client.sender("work").send(message({"total": -1}, id=ID))
    receiver = client.receiver("work")
    receiver.take().settle(proton.Delivery.REJECTED)
    parked = queue.only("parked")
    queue.edit(parked["sequence"], payload='{"total":1}', payload_encoding="string").expect(200)
    got = receiver.take().message
    assert (got.body, got.id) == ('{"total":1}', ID)


def test_message_expires(sender, receiver, orders):
    sender.send(message("brief", ttl=0.001), message("past", expiry_time=1), "kept")
    orders.wait_for(waiting=1)
    assert receiver.bodies() == ["kept"]
