"""Bytes that are not AMQP, or not in its order, close the connection that sent them only."""

import random
import struct

import pytest
from harness.amqp import close_fields, drain, publish, unique
from harness.raw_amqp import (
    BODY,
    HEADER,
    HEARTBEAT,
    METHOD,
    PROTOCOL_HEADER,
    frame,
    header_frame,
    headers_property,
    method_frame,
    short_string,
    sized,
)
from harness.samples import EVERY_FIELD_TYPE, field
from pika.spec import Basic, Channel, Connection, Queue, Tx

NESTING_LIMIT = 64
FOUR_GIB = b"\xff\xff\xff\xff"
PUBLISH = method_frame(Basic.Publish(routing_key="nowhere"))
SELECT = method_frame(Tx.Select())

NOT_A_METHOD = "UNEXPECTED_FRAME - expected method frame, got non method frame instead"
NOT_A_HEADER = (
    "UNEXPECTED_FRAME - expected content header for class 60, got non content header frame instead"
)
NOT_A_BODY = "UNEXPECTED_FRAME - expected content body, got non content body frame instead"


@pytest.fixture(autouse=True)
def bystander(channel, queue):
    """Another client, connected throughout, that must not notice."""
    yield
    publish(channel, queue, "still served")
    assert drain(channel, queue) == ["still served"]


def declare_frame(encoded_arguments, name="q"):
    fields = struct.pack(">IH", Queue.Declare.INDEX, 0) + short_string(name.encode()) + b"\x00"
    return frame(METHOD, 1, fields + encoded_arguments)


def cases(names, **table):
    return pytest.mark.parametrize(names, table.values(), ids=table)


@cases("header", http=b"GET / HTTP/1.1\r\n\r\n", noise=b"\x00" * 8, amqp_0_10=b"AMQP\1\1\0\x0a")
def test_foreign_protocol_is_answered_with_an_amqp_header(dial, header):
    client = dial()
    client.write(header)
    # RabbitMQ names AMQP 1.0 here. Either version tells the client that it came to the wrong door.
    assert client.read_to_end() in (PROTOCOL_HEADER, b"AMQP\3\1\0\0")


def test_unknown_revision_is_answered_with_the_supported_one(dial):
    client = dial()
    client.write(b"AMQP\0\0\x09\x02")
    assert client.read_to_end() == PROTOCOL_HEADER


@cases(
    ("data", "text"),
    wrong_end=(
        SELECT[:-1] + b"\x00",
        "type 1, all octets = <<0,90,0,10>>: {invalid_frame_end_marker,0}",
    ),
    over_frame_max=(
        struct.pack(">BHI", METHOD, 1, 200_000),
        "type 1, all octets = <<>>: {frame_too_large,200000,131064}",
    ),
    claims_four_gib=(
        struct.pack(">BH", BODY, 1) + FOUR_GIB,
        "type 3, all octets = <<>>: {frame_too_large,4294967295,131064}",
    ),
    unknown_type=(frame(9, 1, b"\1\2"), "type 9, all octets = <<1,2>>: unknown_frame"),
    short_method=(frame(METHOD, 1, b"\0\x3c"), "type 1, all octets = <<0,60>>: unknown_frame"),
    short_header=(
        PUBLISH + frame(HEADER, 1, b"\0\x3c"),
        "type 2, all octets = <<0,60>>: unknown_frame",
    ),
)
def test_malformed_frame_is_a_frame_error(raw, data, text):
    raw.write(data)
    raw.expect_connection_error(None, 501, f"FRAME_ERROR - {text}")


@cases(
    ("data", "method", "octets"),
    name_cut_short=(
        frame(METHOD, 1, struct.pack(">IH", Queue.Declare.INDEX, 0) + b"\x09q"),
        Queue.Declare,
        "0,0,9,113",
    ),
    table_claims_four_gib=(declare_frame(FOUR_GIB), Queue.Declare, "0,0,1,113,0,255,255,255,255"),
    extra_byte=(frame(METHOD, 1, struct.pack(">IB", Tx.Select.INDEX, 1)), Tx.Select, "1"),
)
def test_method_whose_fields_do_not_fill_its_frame_is_a_frame_error(raw, data, method, octets):
    raw.write(data)
    raw.expect_connection_error(method, 501, f"FRAME_ERROR - cannot decode <<{octets}>>")


@cases(
    ("data", "method", "text"),
    header_first=(header_frame(1), None, NOT_A_METHOD),
    body_first=(frame(BODY, 1, b"x"), None, NOT_A_METHOD),
    method_for_header=(PUBLISH + SELECT, Basic.Publish, NOT_A_HEADER),
    body_for_header=(PUBLISH + frame(BODY, 1, b"x"), Basic.Publish, NOT_A_HEADER),
    method_for_body=(PUBLISH + header_frame(5) + SELECT, Basic.Publish, NOT_A_BODY),
    header_for_body=(PUBLISH + header_frame(5) * 2, Basic.Publish, NOT_A_BODY),
    header_of_another_class=(
        PUBLISH + frame(HEADER, 1, struct.pack(">HHQH", 50, 0, 0, 0)),
        Basic.Publish,
        "UNEXPECTED_FRAME - expected content header for class 60, got one for class 50 instead",
    ),
    heartbeat_on_a_channel=(
        frame(HEARTBEAT, 1, b""),
        None,
        "UNEXPECTED_FRAME - type 8, all octets = <<>>",
    ),
    body_on_channel_zero=(
        frame(BODY, 0, b"\1"),
        None,
        "UNEXPECTED_FRAME - type 3, all octets = <<1>>",
    ),
)
def test_frame_out_of_order_is_unexpected(raw, data, method, text):
    raw.write(data)
    raw.expect_connection_error(method, 505, text)


@pytest.mark.parametrize("method", [Basic.QosOk, Connection.Open])
def test_method_that_a_channel_does_not_take_is_an_invalid_command(raw, method):
    raw.send(method())
    raw.expect_connection_error(method, 503, "COMMAND_INVALID - unimplemented method")


@pytest.mark.parametrize("method", [Tx.Select, Channel.Open, Connection.Open])
def test_method_that_channel_zero_does_not_take_is_a_channel_error(raw, method):
    raw.send(method(), channel=0)
    text = "CHANNEL_ERROR - unexpected method in connection state running"
    raw.expect_connection_error(method, 504, text)


@cases("data", open_channel=method_frame(Channel.Open()), open=method_frame(Connection.Open(), 0))
def test_login_cannot_be_skipped(dial, data):
    client = dial()
    client.greet()
    client.write(data)
    answer = client.read_to_end()
    assert answer == b"" or answer[7:11] == struct.pack(">I", Connection.Close.INDEX)


def test_channel_cannot_open_before_the_connection(dial):
    client = dial()
    client.log_in()
    client.tune()
    client.send(Channel.Open())
    text = "UNEXPECTED_FRAME - type 1, all octets = <<0,20,0,10,0>>"
    client.expect_connection_error(None, 505, text)


def test_message_cut_off_by_a_dropped_socket_is_not_delivered(raw, queue):
    raw.send(Basic.Publish(routing_key=queue))
    raw.write(header_frame(10) + frame(BODY, 1, b"half"))
    raw.close()


# On what follows RabbitMQ drops the socket, reports an internal error or waits for ever, so there
# is no text to match. Waybill answers with one of the protocol's errors for a peer at fault.


@pytest.mark.waybill_only
@cases(
    "data",
    unknown_method=frame(METHOD, 1, struct.pack(">HH", 60, 999)),
    unknown_class=frame(METHOD, 1, struct.pack(">HH", 999, 10)),
)
def test_unknown_method_closes_the_connection(raw, data):
    raw.write(data)
    assert raw.expect_goodbye().reply_code in (501, 503, 540)


@pytest.mark.waybill_only
@cases(
    "data",
    string_in_arguments=declare_frame(sized(field(b"k", b"S", FOUR_GIB))),
    array_in_arguments=declare_frame(sized(field(b"k", b"A", FOUR_GIB))),
    unknown_field_type=declare_frame(sized(field(b"k", b"?", b""))),
    content_type=PUBLISH + header_frame(0, b"\x80\x00\x09a"),
    headers_table=PUBLISH + header_frame(0, b"\x20\x00" + FOUR_GIB),
    string_in_headers=PUBLISH + header_frame(0, headers_property(field(b"k", b"S", FOUR_GIB))),
)
def test_field_that_claims_more_than_is_there_closes_the_connection(raw, data):
    raw.write(data)
    assert raw.expect_goodbye().reply_code in (501, 502)


@pytest.mark.waybill_only
def test_body_longer_than_its_header_says_closes_the_connection(raw):
    raw.write(PUBLISH + header_frame(1) + frame(BODY, 1, b"xx"))
    assert raw.expect_goodbye().reply_code in (501, 505)


def nested(code, levels):
    """The entries of a table that is `levels` deep, counting itself."""
    name = short_string(b"k") if code == b"F" else b""
    value = code + sized(b"")
    for _ in range(levels - 2):
        value = code + sized(name + value)
    return short_string(b"k") + value


@cases("code", tables=b"F", arrays=b"A")
def test_nesting_up_to_the_limit_is_accepted(raw, code):
    fields, name = nested(code, NESTING_LIMIT), unique("queue")
    raw.write(declare_frame(sized(fields), name))
    raw.expect(Queue.DeclareOk)
    raw.publish(name, b"", headers_property(fields))
    assert raw.get(name).properties == headers_property(fields)


@pytest.mark.waybill_only
@pytest.mark.parametrize("levels", [NESTING_LIMIT + 1, 15_000])
@cases("code", tables=b"F", arrays=b"A")
@cases(
    "carrier",
    arguments=lambda fields: declare_frame(sized(fields)),
    headers=lambda fields: PUBLISH + header_frame(0, headers_property(fields)),
)
def test_nesting_past_the_limit_is_a_syntax_error(raw, carrier, code, levels):
    raw.write(carrier(nested(code, levels)))
    reply_code, text, _, _ = close_fields(raw.expect_goodbye())
    assert (reply_code, text.split(" - ")[0]) == (502, "SYNTAX_ERROR")


@pytest.mark.waybill_only
def test_randomly_damaged_conversations_hurt_nobody_else(dial):
    name = unique("queue")
    conversation = (
        declare_frame(sized(EVERY_FIELD_TYPE), name)
        + method_frame(Basic.Consume(queue=name))
        + method_frame(Basic.Publish(routing_key=name))
        + header_frame(4, headers_property(EVERY_FIELD_TYPE))
        + frame(BODY, 1, b"body")
        + method_frame(Basic.Nack(1))
    )
    for seed in range(200):
        chance, damaged = random.Random(seed), bytearray(conversation)
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        client = dial().handshake()
        client.write(damaged)
        client.finish()
