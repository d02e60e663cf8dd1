"""A system's client on each broker protocol, all alike. A refusal raises `Refused`."""

from dataclasses import dataclass
from typing import Any

from harness import amqp1, speakers
from harness.amqp import Consumer, publish, round_trip
from harness.broker import MQTT_PORT
from harness.bus import REQUIRED_FIELDS, System, envelope
from harness.raw_mqtt import PUBACK, Message, RawMqtt, take_varint, user_property
from harness.speakers import Refused, port_of
from harness.waiting import wait_until
from pika.exceptions import ChannelClosedByBroker, NackError
from proton import Delivery as Outcome


@dataclass
class Delivery:
    text: str
    headers: dict[str, Any]
    prefix: str
    tag: Any

    def __getitem__(self, field: str) -> str | None:
        return self.headers.get(self.prefix + field.replace("_", "-"))


def headers_of(system: System, headers: dict[str, Any] | None, fields: dict[str, Any]) -> dict:
    named = envelope(system.prefix, **REQUIRED_FIELDS | fields) | (headers or {})
    return {name: str(value) for name, value in named.items()}


class Amqp(speakers.Amqp):
    def __init__(self, system: System) -> None:
        super().__init__(system.api)
        self.system = system

    def send(self, body: str, headers: dict | None = None, **fields: Any) -> None:
        try:
            named = headers_of(self.system, headers, fields)
            publish(self.channel, "", body, exchange="bus", headers=named)
        except ChannelClosedByBroker as error:
            raise Refused(error.reply_text) from error
        except NackError as error:
            raise Refused("nack") from error

    def listen(self, address: str | None = None) -> None:
        try:
            self._consumer = Consumer(self.channel, address or self.system.address)
        except ChannelClosedByBroker as error:
            raise Refused(error.reply_text) from error

    def take(self) -> Delivery:
        self._consumer.wait_for(1)
        message = self._consumer.messages.pop(0)
        return Delivery(message.text, message.headers, self.system.prefix, message.tag)

    def settle(self, delivery: Delivery, done: bool = True) -> None:
        if done:
            self.channel.basic_ack(delivery.tag)
        else:
            self.channel.basic_nack(delivery.tag)

    def expect_nothing(self) -> None:
        round_trip(self.channel)
        assert self._consumer.poll() == []

    def expect_end(self) -> None:
        wait_until(self._has_ended, "the consumer to be cancelled")

    def _has_ended(self) -> bool:
        assert self._consumer.poll() == []
        return not self.channel.consumer_tags


class Amqp1(speakers.Amqp1):
    def __init__(self, system: System) -> None:
        super().__init__(system.api)
        self.system = system

    def send(self, body: str, headers: dict | None = None, **fields: Any) -> None:
        named = headers_of(self.system, headers, fields)
        with speakers.refusals_of_proton():
            self._relay.send(amqp1.message(body, address="bus", properties=named))

    def listen(self, address: str | None = None) -> None:
        with speakers.refusals_of_proton():
            self._receiver = self.client.receiver(address or self.system.address, credit=100)

    def take(self) -> Delivery:
        got = self._receiver.take()
        return Delivery(got.body, got.message.properties, self.system.prefix, got)

    def settle(self, delivery: Delivery, done: bool = True) -> None:
        delivery.tag.settle(Outcome.ACCEPTED if done else Outcome.REJECTED)

    def expect_nothing(self) -> None:
        assert self._receiver.drain() == []
        self._receiver.link.flow(100)
        self.client.flush()

    def expect_end(self) -> None:
        try:
            self.take()
        except amqp1.Failed:
            return
        raise AssertionError("it got a message")


class Stomp(speakers.Stomp):
    def __init__(self, system: System) -> None:
        super().__init__(system.api)
        self.system = system

    def send(self, body: str, headers: dict | None = None, **fields: Any) -> None:
        named = headers_of(self.system, headers, fields)
        self.request("SEND", {"destination": "/exchange/bus"} | named, body)

    def request(self, command: str, headers: dict[str, Any], body: str = "") -> None:
        escaped = {name: str(value).replace(":", r"\c") for name, value in headers.items()}
        try:
            self._ask(command, escaped, body.encode())
        except Refused as error:
            raise Refused(error.args[1].decode()) from error

    def listen(self, address: str | None = None, start: str = "/queue/") -> None:
        destination = start + (address or self.system.address)
        frame = {"id": 1, "destination": destination, "ack": "client-individual"}
        self.request("SUBSCRIBE", frame)

    def take(self) -> Delivery:
        headers, body = self._expect("MESSAGE")
        plain = {name: value.replace(r"\c", ":") for name, value in headers.items()}
        return Delivery(body.decode(), plain, self.system.prefix, headers["ack"])

    def settle(self, delivery: Delivery, done: bool = True) -> None:
        self._write(speakers.stomp_frame("ACK" if done else "NACK", {"id": delivery.tag}))

    def expect_nothing(self) -> None:
        self._ask("BEGIN", {"transaction": "probe"})
        self._ask("ABORT", {"transaction": "probe"})

    def expect_end(self) -> None:
        try:
            self.take()
        except Refused:
            return
        raise AssertionError("it got a message")


def read_properties(encoded: bytes) -> dict[str | int, str]:
    """User properties by their names, and other texts by their tags."""

    def text() -> str:
        nonlocal encoded
        end = 2 + int.from_bytes(encoded[:2])
        value, encoded = encoded[2:end], encoded[end:]
        return value.decode()

    found: dict[str | int, str] = {}
    while encoded:
        tag, encoded = encoded[0], encoded[1:]
        name = text() if tag == 0x26 else tag
        found[name] = text()
    return found


def reason_in(ending: bytes) -> str | None:
    """What follows the code of a PUBACK or a DISCONNECT."""
    return read_properties(take_varint(ending)[1])[0x1F] if ending else None


class Mqtt:
    def __init__(self, system: System, version: int = 5, client_id: str = "", **options: Any):
        self.system = system
        self.raw = RawMqtt(port_of(system.api, MQTT_PORT), version)
        if code := self.raw.connect(client_id, **system.api.login | options):
            self.close()
            raise Refused(hex(code))

    def send(self, body: str, headers: dict | None = None, topic: str = "bus", **fields: Any):
        named = headers_of(self.system, headers, fields)
        properties = b"".join(user_property(*each) for each in named.items())
        self.raw.send(self.raw.encode(Message(topic, body.encode(), 1, properties=properties)))
        if answer := self.raw.expect(PUBACK)[2:]:
            raise Refused(f"{answer[0]:#x} {reason_in(answer[1:])}")

    def listen(self, address: str | None = None) -> None:
        (code,) = self.raw.subscribe(address or self.system.address, options=1)
        if code >= 0x80:
            raise Refused(hex(code))

    def take(self) -> Delivery:
        message = self.raw.receive()
        headers = read_properties(message.properties) | {"topic": message.topic}
        return Delivery(message.payload.decode(), headers, self.system.prefix, message.id)

    def settle(self, delivery: Delivery, done: bool = True) -> None:
        self.raw.answer(PUBACK, delivery.tag, None if done else 0x80)

    def expect_nothing(self) -> None:
        self.raw.ping()

    def expect_end(self) -> None:
        self.raw.expect_end(0x98)

    def close(self) -> None:
        self.raw.close()


SPEAKERS = {"amqp": Amqp, "amqp1": Amqp1, "stomp": Stomp, "mqtt": Mqtt}
