"""What a consumer receives is what was published: bodies, properties and field tables."""

import random
import struct

import pytest
from harness.amqp import channel_error, dead_letter_to, get, new_queue, publish, wait_for_depth
from harness.raw_amqp import FRAME_MAX, FRAME_OVERHEAD, NO_PROPERTIES, headers_property, sized
from harness.samples import EVERY_FIELD_TYPE, EVERY_PROPERTY, field
from pika.spec import Basic, Confirm

FULL_FRAME = FRAME_MAX - FRAME_OVERHEAD
NESTED_FIELDS = field(b"nested", b"F", sized(EVERY_FIELD_TYPE))


@pytest.mark.parametrize("size", [0, 1, FULL_FRAME, FULL_FRAME + 1, 16 << 20])
def test_body_arrives_unchanged(channel, queue, size):
    body = random.Random(size).randbytes(size)
    publish(channel, queue, body)
    is_unchanged = get(channel, queue, auto_ack=True).body == body
    assert is_unchanged


def test_every_property_arrives_unchanged(channel, queue):
    publish(channel, queue, "order", **EVERY_PROPERTY)
    assert vars(get(channel, queue).properties) == EVERY_PROPERTY


@pytest.mark.parametrize(
    "properties",
    [
        NO_PROPERTIES,
        headers_property(b""),
        headers_property(NESTED_FIELDS),
        # RabbitMQ sorts the outermost table by name.
        pytest.param(headers_property(EVERY_FIELD_TYPE), marks=pytest.mark.waybill_only),
    ],
    ids=["none", "empty-table", "every-field-type", "unsorted-headers"],
)
def test_properties_come_back_byte_for_byte(raw, properties):
    queue = raw.new_queue()
    raw.publish(queue, b"", properties)
    assert raw.get(queue).properties == properties


def test_fields_keep_their_types_when_the_broker_rewrites_the_headers(raw, channel):
    dead = new_queue(channel)
    queue = new_queue(channel, {"x-message-ttl": 0, **dead_letter_to(dead)})
    raw.publish(queue, b"", headers_property(field(b"BCC", b"A", sized(b"")) + NESTED_FIELDS))
    wait_for_depth(channel, dead, 1)
    assert NESTED_FIELDS in raw.get(dead).properties


@pytest.mark.parametrize("code", ["b", "B", "s", "u", "I", "i", "l"])
def test_integers_of_every_width_match_a_headers_binding(raw, channel, queue, code):
    layout = {"s": ">h", "u": ">H", "I": ">i", "i": ">I", "l": ">q"}.get(code, code)
    channel.queue_bind(queue, "amq.headers", arguments={queue: 7})
    header = field(queue.encode(), code.encode(), struct.pack(layout, 7))
    raw.call(Confirm.Select(), Confirm.SelectOk)
    raw.publish("", b"matched", headers_property(header), exchange="amq.headers")
    raw.expect_confirms(1)
    assert raw.get(queue).body == b"matched"


def test_user_id_must_be_the_publisher_s_own(channel, queue):
    text = "PRECONDITION_FAILED - user_id property set to 'boss' but authenticated user was 'guest'"
    with channel_error(channel, Basic.Publish, 406, text):
        publish(channel, queue, "forged", user_id="boss")
