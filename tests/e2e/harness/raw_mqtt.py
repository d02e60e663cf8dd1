"""An MQTT client that sends just the packets that a test tells it to."""

import socket
import struct
from dataclasses import dataclass

from harness.broker import HOST
from harness.waiting import PATIENCE_S

CONNECT, CONNACK, PUBLISH, PUBACK, PUBREC, PUBREL, PUBCOMP = range(1, 8)
SUBSCRIBE, SUBACK, UNSUBSCRIBE, UNSUBACK, PINGREQ, PINGRESP, DISCONNECT, AUTH = range(8, 16)
# Subscription options, besides the QoS.
NO_LOCAL, RETAIN_AS_PUBLISHED, RETAINED_IF_NEW, NO_RETAINED = 4, 8, 16, 32


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def take_varint(data: bytes) -> tuple[int, bytes]:
    if data[0] < 128:
        return data[0], data[1:]
    high, rest = take_varint(data[1:])
    return high << 7 | data[0] & 127, rest


def string(text: str | bytes) -> bytes:
    data = text.encode() if isinstance(text, str) else text
    return struct.pack("!H", len(data)) + data


def packet(kind: int, body: bytes = b"", flags: int | None = None) -> bytes:
    if flags is None:
        flags = 2 if kind in (PUBREL, SUBSCRIBE, UNSUBSCRIBE) else 0
    return bytes([kind << 4 | flags]) + varint(len(body)) + body


def message_expiry(seconds: int) -> bytes:
    return struct.pack("!BI", 2, seconds)


def subscription_id(number: int) -> bytes:
    return b"\x0b" + varint(number)


def session_expiry(seconds: int) -> bytes:
    return struct.pack("!BI", 17, seconds)


def will_delay(seconds: int) -> bytes:
    return struct.pack("!BI", 24, seconds)


def receive_maximum(count: int) -> bytes:
    return struct.pack("!BH", 33, count)


def topic_alias(number: int) -> bytes:
    return struct.pack("!BH", 35, number)


def user_property(name: str, value: str) -> bytes:
    return b"\x26" + string(name) + string(value)


def maximum_packet_size(size: int) -> bytes:
    return struct.pack("!BI", 39, size)


@dataclass(frozen=True)
class Message:
    topic: str
    payload: bytes = b""
    qos: int = 0
    retain: bool = False
    properties: bytes = b""
    id: int = 0
    dup: bool = False


class RawMqtt:
    def __init__(self, port: int, version: int = 5) -> None:
        self.version = version
        self.socket = socket.create_connection((HOST, port), PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.session_present = False
        self._input = self.socket.makefile("rb")

    def close(self) -> None:
        self._input.close()
        self.socket.close()

    def send(self, data: bytes) -> None:
        self.socket.sendall(data)

    def read(self) -> tuple[int, int, bytes]:
        """The next packet's type, flags and body."""
        head = self._input.read(2)
        assert len(head) == 2, "the broker closed the connection"
        while head[-1] >= 128:
            head += self._input.read(1)
        return head[0] >> 4, head[0] & 15, self._input.read(take_varint(head[1:])[0])

    def expect(self, kind: int) -> bytes:
        got, _, body = self.read()
        assert got == kind, f"got a packet of type {got}, with {body[:80]!r}"
        return body

    def expect_end(self, code: int | None = None) -> None:
        """The broker closes the connection, in MQTT 5 after a DISCONNECT with this code."""
        if code is not None and self.version == 5:
            assert self.expect(DISCONNECT) == bytes([code])
        assert self._input.read(1) == b""

    def properties(self, encoded: bytes) -> bytes:
        return varint(len(encoded)) + encoded if self.version == 5 else b""

    def connect(
        self,
        client_id: str,
        *,
        clean: bool = True,
        keep_alive: int = 0,
        properties: bytes = b"",
        will: Message | None = None,
        user: str | None = None,
        password: str | None = None,
    ) -> int:
        """Returns CONNACK's code."""
        flags, payload = clean << 1, string(client_id)
        if will:
            flags |= 4 | will.qos << 3 | will.retain << 5
            payload += self.properties(will.properties) + string(will.topic) + string(will.payload)
        for flag, text in ((128, user), (64, password)):
            if text is not None:
                flags, payload = flags | flag, payload + string(text)
        head = string("MQIsdp" if self.version == 3 else "MQTT")
        head += struct.pack("!BBH", self.version, flags, keep_alive)
        self.send(packet(CONNECT, head + self.properties(properties) + payload))
        answer = self.expect(CONNACK)
        self.session_present = bool(answer[0])
        return answer[1]

    def disconnect(self, body: bytes = b"") -> None:
        self.send(packet(DISCONNECT, body))
        self.expect_end()

    def ping(self) -> None:
        """Fails if anything else comes first, which shows that nothing was waiting."""
        self.send(packet(PINGREQ))
        self.expect(PINGRESP)

    def subscribe(self, *filters: str, options: int = 0, properties: bytes = b"") -> list[int]:
        items = b"".join(string(text) + bytes([options]) for text in filters)
        self.send(packet(SUBSCRIBE, b"\0\1" + self.properties(properties) + items))
        return list(self.expect(SUBACK)[-len(filters) :])

    def unsubscribe(self, text: str) -> bytes:
        self.send(packet(UNSUBSCRIBE, b"\0\1" + self.properties(b"") + string(text)))
        return self.expect(UNSUBACK)[3:]

    def encode(self, message: Message) -> bytes:
        body = string(message.topic) + (struct.pack("!H", message.id or 1) if message.qos else b"")
        body += self.properties(message.properties) + message.payload
        return packet(PUBLISH, body, message.dup << 3 | message.qos << 1 | message.retain)

    def publish(self, topic: str, payload: bytes = b"", qos: int = 1, **fields) -> int:
        """Goes through the whole exchange, and returns the first answer's code."""
        self.send(self.encode(Message(topic, payload, qos, **fields)))
        if qos == 0:
            return 0
        answer = self.expect(PUBACK if qos == 1 else PUBREC)
        if qos == 2 and len(answer) == 2:
            self.send(packet(PUBREL, answer))
            self.expect(PUBCOMP)
        return answer[2] if len(answer) > 2 else 0

    def answer(self, kind: int, packet_id: int, code: int | None = None) -> None:
        self.send(packet(kind, struct.pack("!H", packet_id) + bytes([code] if code else [])))

    def expect_answer(self, kind: int, packet_id: int) -> None:
        assert self.expect(kind) == struct.pack("!H", packet_id)

    def receive(self) -> Message:
        """The next message, which is left unanswered."""
        kind, flags, body = self.read()
        assert kind == PUBLISH, f"got a packet of type {kind}, with {body[:80]!r}"
        end = 2 + int.from_bytes(body[:2])
        topic, rest, qos, packet_id, size = body[2:end].decode(), body[end:], flags >> 1 & 3, 0, 0
        if qos:
            packet_id, rest = int.from_bytes(rest[:2]), rest[2:]
        if self.version == 5:
            size, rest = take_varint(rest)
        return Message(topic, rest[size:], qos, flags & 1 == 1, rest[:size], packet_id, flags > 7)

    def take(self) -> Message:
        """The next message, whose exchange is gone through."""
        message = self.receive()
        if message.qos:
            self.answer(PUBACK if message.qos == 1 else PUBREC, message.id)
        if message.qos == 2:
            self.expect_answer(PUBREL, message.id)
            self.answer(PUBCOMP, message.id)
        return message
