"""An AMQP 0-9-1 client on a bare socket, for frames that pika cannot send or does not show.

It does nothing unasked: no heartbeats, no replies, no checks on what it sends.
"""

import socket
import struct
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pika import spec

from harness.amqp import close_fields, method_ids, unique
from harness.broker import HOST
from harness.waiting import PATIENCE_S

PROTOCOL_HEADER = b"AMQP\x00\x00\x09\x01"
METHOD, HEADER, BODY, HEARTBEAT = 1, 2, 3, 8
FRAME_END = b"\xce"
FRAME_OVERHEAD = 8
FRAME_MAX = 131072
NO_PROPERTIES = b"\x00\x00"
CAPABILITIES = {"authentication_failure_close": True, "consumer_cancel_notify": True}


def short_string(text: bytes) -> bytes:
    return bytes([len(text)]) + text


def sized(content: bytes) -> bytes:
    """A long string, a table or an array: each is its length in four bytes, then its content."""
    return struct.pack(">I", len(content)) + content


def headers_property(fields: bytes) -> bytes:
    """Encoded properties that hold only a headers table with these encoded fields."""
    return struct.pack(">H", spec.BasicProperties.FLAG_HEADERS) + sized(fields)


def frame(kind: int, channel: int, payload: bytes) -> bytes:
    return struct.pack(">BH", kind, channel) + sized(payload) + FRAME_END


def method_frame(method: Any, channel: int = 1) -> bytes:
    return frame(METHOD, channel, struct.pack(">I", method.INDEX) + b"".join(method.encode()))


def header_frame(body_size: int, properties: bytes = NO_PROPERTIES, channel: int = 1) -> bytes:
    return frame(HEADER, channel, struct.pack(">HHQ", spec.Basic.INDEX, 0, body_size) + properties)


@dataclass
class Frame:
    kind: int
    channel: int
    payload: bytes

    def method(self) -> Any:
        assert self.kind == METHOD, self
        method = spec.methods[int.from_bytes(self.payload[:4], "big")]()
        method.decode(self.payload, 4)
        return method


@dataclass
class Content:
    properties: bytes
    pieces: list[bytes]

    @property
    def body(self) -> bytes:
        return b"".join(self.pieces)


class RawClient:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection((HOST, port), timeout=PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.frame_max = FRAME_MAX
        self._input = self.socket.makefile("rb")

    def close(self) -> None:
        """Drops the socket with no goodbye."""
        self._input.close()
        self.socket.close()

    def finish(self) -> None:
        """Ends our side of the stream, and waits for the broker to end its own."""
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)
        self.read_to_end()

    def greet(self) -> spec.Connection.Start:
        self.write(PROTOCOL_HEADER)
        return self.expect(spec.Connection.Start, channel=0)

    def log_in(
        self,
        mechanism: str = "PLAIN",
        response: bytes = b"\0guest\0guest",
        capabilities: dict[str, bool] = CAPABILITIES,
    ) -> None:
        self.greet()
        properties = {"capabilities": capabilities}
        self.send(spec.Connection.StartOk(properties, mechanism, response), channel=0)

    def tune(self, channel_max: int = 2047, frame_max: int = FRAME_MAX, heartbeat: int = 0) -> None:
        self.expect(spec.Connection.Tune, channel=0)
        self.send(spec.Connection.TuneOk(channel_max, frame_max, heartbeat), channel=0)
        self.frame_max = frame_max

    def open(self) -> None:
        """Opens the default virtual host, and channel 1."""
        self.call(spec.Connection.Open("/"), spec.Connection.OpenOk, channel=0)
        self.call(spec.Channel.Open(), spec.Channel.OpenOk)

    def handshake(self, **tuning: int) -> "RawClient":
        self.log_in()
        self.tune(**tuning)
        self.open()
        return self

    def write(self, data: bytes) -> None:
        self.socket.sendall(data)

    def send(self, method: Any, channel: int = 1) -> None:
        self.write(method_frame(method, channel))

    def call(self, method: Any, reply: type, channel: int = 1) -> Any:
        self.send(method, channel)
        return self.expect(reply, channel)

    def new_queue(self, **options: Any) -> str:
        declare = spec.Queue.Declare(queue=unique("queue"), **options)
        return self.call(declare, spec.Queue.DeclareOk).queue

    def publish(
        self, key: str, body: bytes, properties: bytes = NO_PROPERTIES, **options: Any
    ) -> None:
        frames = [method_frame(spec.Basic.Publish(routing_key=key, **options))]
        frames.append(header_frame(len(body), properties))
        step = self.frame_max - FRAME_OVERHEAD
        frames += [frame(BODY, 1, body[at : at + step]) for at in range(0, len(body), step)]
        self.write(b"".join(frames))

    def get(self, queue: str) -> Content:
        self.call(spec.Basic.Get(queue=queue, no_ack=True), spec.Basic.GetOk)
        return self.read_content()

    def read_frame(self) -> Frame:
        kind, channel, size = struct.unpack(">BHI", self._read(7))
        payload = self._read(size)
        assert self._read(1) == FRAME_END
        return Frame(kind, channel, payload)

    def read_method(self, channel: int = 1) -> Any:
        received = self._read_past_heartbeats()
        method = received.method()
        assert received.channel == channel, f"{method} came on channel {received.channel}"
        return method

    def read_content(self) -> Content:
        header = self._read_past_heartbeats()
        assert header.kind == HEADER, header
        missing = int.from_bytes(header.payload[4:12], "big")
        content = Content(header.payload[12:], [])
        while missing > 0:
            piece = self._read_past_heartbeats()
            assert piece.kind == BODY, piece
            content.pieces.append(piece.payload)
            missing -= len(piece.payload)
        assert missing == 0, "the body is longer than its header says"
        return content

    def read_to_end(self) -> bytes:
        """Waits for the broker to close the socket, and returns what it sent until then."""
        data = b""
        # A close looks like a reset when the broker left some of our bytes unread.
        with suppress(ConnectionResetError):
            while chunk := self._input.read1():
                data += chunk
        return data

    def expect(self, kind: type, channel: int = 1) -> Any:
        method = self.read_method(channel)
        assert isinstance(method, kind), f"expected {kind.NAME}, got {method}"
        return method

    def expect_confirms(self, last: int, first: int = 1) -> None:
        """Reads acks until each publish in the range has had exactly one, single or multiple."""
        waiting = set(range(first, last + 1))
        while waiting:
            ack = self.expect(spec.Basic.Ack)
            assert ack.delivery_tag in waiting, ack
            lowest = min(waiting) if ack.multiple else ack.delivery_tag
            waiting.difference_update(range(lowest, ack.delivery_tag + 1))

    def expect_channel_error(self, method: type | None, code: int, text: str) -> None:
        close = self.expect(spec.Channel.Close)
        assert close_fields(close) == (code, text, *method_ids(method))
        self.send(spec.Channel.CloseOk())

    def expect_connection_error(self, method: type | None, code: int, text: str) -> None:
        assert close_fields(self.expect_goodbye()) == (code, text, *method_ids(method))

    def expect_goodbye(self) -> spec.Connection.Close:
        """Reads connection.close, answers it, and waits for the broker to close the socket."""
        close = self.expect(spec.Connection.Close, channel=0)
        # After a framing error the broker need not wait for an answer.
        with suppress(ConnectionError):
            self.send(spec.Connection.CloseOk(), channel=0)
        self.read_to_end()
        return close

    def _read_past_heartbeats(self) -> Frame:
        while (received := self.read_frame()).kind == HEARTBEAT:
            pass
        return received

    def _read(self, size: int) -> bytes:
        data = self._input.read(size)
        if len(data) < size:
            raise ConnectionAbortedError("the broker closed the socket")
        return data
