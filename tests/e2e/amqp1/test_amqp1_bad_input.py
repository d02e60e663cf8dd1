"""What is wrong with a frame ends its connection, and what is wrong with a message only that."""

import socket

import pytest
from harness.amqp1 import Failed
from harness.broker import HOST
from harness.waiting import PATIENCE_S
from proton import Data, Described, symbol, uint, ulong

pytestmark = pytest.mark.waybill_only

OPEN, BEGIN, ATTACH, FLOW, TRANSFER, DISPOSITION, DETACH = range(0x10, 0x17)
SASL_HEADER = b"AMQP\3\1\0\0"


def frame(code, *fields, channel=0, kind=0, payload=b""):
    data = Data()
    data.put_object(Described(ulong(code), list(fields)))
    body = data.encode() + payload
    return (len(body) + 8).to_bytes(4) + bytes([2, kind]) + channel.to_bytes(2) + body


def nested(depth):
    return [nested(depth - 1)] if depth else []


BEGINNING = [None, uint(0), uint(9), uint(9)]
# The sender has handle 0, and the receiver 1.
BAD_FRAMES = {
    "larger than the 131072": b"\x7f\0\0\0\2\0\0\0",
    "wrong size, data offset or type": b"\0\0\0\x08\1\0\0\0",
    "does not start with a performative": frame(0x42),
    "field 1 of the detach frame": frame(DETACH, "0"),
    "nested more than 32": frame(FLOW, nested(40)),
    "over 1024 values": frame(FLOW, [None] * 2000),
    "only one": frame(OPEN, "again"),
    "a second one": frame(BEGIN, *BEGINNING),
    "channel_max": frame(BEGIN, *BEGINNING, channel=3000),
    "no session has begun on channel 5": frame(DETACH, uint(0), channel=5),
    "no link is attached with handle 9": frame(DETACH, uint(9)),
    "handle 0 is in use": frame(ATTACH, "name", uint(0), False),
    "handle 1, which receives": frame(TRANSFER, uint(1), uint(0), b"tag"),
    "no delivery-id": frame(TRANSFER, uint(0), None, b"tag"),
    "sequencing error": b"".join(frame(TRANSFER, uint(0), uint(id), b"t") for id in (0, 5)),
    "illegal delivery range": frame(DISPOSITION, True, uint(5), uint(1)),
}


@pytest.mark.parametrize("cause", BAD_FRAMES)
def test_bad_frame_closes_the_connection_with_its_cause(client, sender, receiver, cause):
    client.flush()
    client.socket.sendall(BAD_FRAMES[cause])
    with pytest.raises(Failed, match=cause):
        client.wait(lambda: False)


def test_bad_message_is_rejected_and_the_link_goes_on(sender, receiver):
    data = b"\0\x53\x75\xa0\1x"
    for encoded in (
        b"plain text",
        data[:-1],
        data + b"\0\x53\x70\x45",
        data + b"\0\x53\x77\x40",
        b"\0\x53\x74\xc1\2\1\x40",
        b"\0\x53\x77\xf0\0\0\0\5\xff\xff\xff\xff\x40",
    ):
        with pytest.raises(Failed, match=r"decode-error.* at byte \d"):
            sender.send(bytearray(encoded))
    with pytest.raises(Failed, match="nested more than 32"):
        sender.send(nested(40))
    sender.send(bytearray(data))
    assert receiver.bodies() == [b"x"]


def test_message_over_the_limit_is_refused(new_broker, dial_1):
    client = dial_1(new_broker(config='limits.max_message_size = "4KiB"').start())
    with pytest.raises(Failed, match="larger than configured max size 4096"):
        client.sender("orders").send(b"x" * 4097)
    (sender := client.sender("orders")).start(b"x" * 400_000)
    with pytest.raises(Failed, match="message-size-exceeded"):
        sender.wait(lambda: False)
    client.sender("orders").send(b"x" * 4096)
    assert len(client.receiver("orders").bodies()) == 1


def test_error_fits_the_smallest_frame(new_client):
    with pytest.raises(Failed, match="not a valid"):
        new_client(max_frame_size=512).sender("/queues/%" + "я" * 120)


@pytest.mark.parametrize(
    "mechanism, response, code",
    [("PLAIN", None, 0), ("PLAIN", b"guest", 1), ("CRAM-MD5", b"", 1), ("EXTERNAL", b"", 1)],
)
def test_sasl_has_an_outcome_for_every_start(amqp_port, mechanism, response, code):
    with socket.create_connection((HOST, amqp_port), PATIENCE_S) as raw:
        raw.sendall(SASL_HEADER[:5])
        raw.sendall(SASL_HEADER[5:] + frame(0x41, symbol(mechanism), response, kind=1))
        if response is None:
            raw.sendall(frame(0x43, b"\0guest\0guest", kind=1))
        answer = raw.makefile("rb")
        assert answer.read(8) == SASL_HEADER
        for _ in range(3 if response is None else 2):
            last = answer.read(int.from_bytes(answer.read(4)) - 4)
        assert (last[4:7], last[-1]) == (b"\0\x53\x44", code)
