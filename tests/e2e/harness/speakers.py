"""One small client for each way in or out, all alike: they send to amq.topic and listen on it.

Each takes an `Api`, for the login and for where the broker is. A send returns once the broker has
confirmed it, and a refusal raises `Refused`.
"""

import base64
import select
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import paho.mqtt.client as paho
import websocket
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from pika.exceptions import ChannelClosedByBroker, ProbableAuthenticationError
from proton import Delivery

from harness import amqp1, jms
from harness.amqp import PERSISTENT, Connection, Consumer, publish
from harness.api import Api, path
from harness.broker import AMQP_PORT, HOST, HTTP_PORT, MQTT_PORT, OPENWIRE_PORT, STOMP_PORT
from harness.hooks import SECRET, add_hook, deliver
from harness.waiting import PATIENCE_S, wait_until

EXCHANGE = "amq.topic"
# The one id that every protocol can carry, and by which a journey is found.
ID = "x-gmt-message-id"


class Refused(Exception):
    pass


@dataclass
class Letter:
    key: str
    body: bytes
    content_type: str | None
    headers: dict[str, Any]


def port_of(api: Api, usual: int) -> int:
    return api.port - HTTP_PORT + usual


class Amqp:
    KEEPS_TYPES = True

    def __init__(self, api: Api) -> None:
        try:
            self.channel = Connection(port_of(api, AMQP_PORT), **api.login).confirming_channel()
        except ProbableAuthenticationError as error:
            raise Refused from error

    def send(self, letter: Letter, **properties: Any) -> None:
        properties |= {"content_type": letter.content_type, "headers": letter.headers}
        try:
            properties |= {"delivery_mode": PERSISTENT}
            publish(self.channel, letter.key, letter.body, exchange=EXCHANGE, **properties)
        except ChannelClosedByBroker as error:
            raise Refused from error

    def listen(self, key: str) -> None:
        queue = self.channel.queue_declare("", exclusive=True).method.queue
        try:
            self.channel.queue_bind(queue, EXCHANGE, key)
        except ChannelClosedByBroker as error:
            raise Refused from error
        self._consumer = Consumer(self.channel, queue)

    def take(self) -> Letter:
        self._consumer.wait_for(1)
        self._last = message = self._consumer.messages.pop(0)
        key, content_type = message.method.routing_key, message.properties.content_type
        return Letter(key, message.body, content_type, message.headers)

    def settle(self, done: bool) -> None:
        if done:
            self.channel.basic_ack(self._last.tag)
        else:
            self.channel.basic_reject(self._last.tag, requeue=False)

    def ask(self, letter: Letter, correlation_id: str) -> None:
        queue = self.channel.queue_declare("", exclusive=True).method.queue
        self._answers = Consumer(self.channel, queue, auto_ack=True)
        self.send(letter, reply_to=queue, correlation_id=correlation_id)

    def answer(self, body: bytes) -> None:
        asked = self._last.properties
        topic = self._last.headers.get("x-reply-to-topic")
        to = {"exchange": EXCHANGE if topic else "", "correlation_id": asked.correlation_id}
        publish(self.channel, topic or asked.reply_to, body, **to)

    def take_answer(self) -> tuple[bytes, str]:
        (message,) = self._answers.wait_for(1)
        return message.body, message.properties.correlation_id

    def close(self) -> None:
        self.channel.connection.discard()


@contextmanager
def refusals_of_proton() -> Iterator[None]:
    try:
        yield
    except amqp1.Failed as error:
        raise Refused(str(error)) from error


class Amqp1:
    """A user of None names nobody."""

    KEEPS_TYPES = True

    def __init__(self, api: Api, tls: ssl.SSLContext | None = None) -> None:
        port = port_of(api, AMQP_PORT - 1 if tls else AMQP_PORT)
        mechanism = "PLAIN" if api.user else "EXTERNAL ANONYMOUS"
        with refusals_of_proton():
            self.client = amqp1.Client(port, **api.login, mechanism=mechanism, tls=tls)
        self._relay = self.client.sender(None)

    def send(self, letter: Letter, **fields: Any) -> None:
        fields |= {"content_type": letter.content_type, "properties": letter.headers}
        with refusals_of_proton():
            self._relay.send(amqp1.message(letter.body, address=f"topic://{letter.key}", **fields))

    def listen(self, key: str) -> None:
        with refusals_of_proton():
            self._receiver = self.client.receiver(key, "topic", credit=100)

    def take(self) -> Letter:
        self._last = self._receiver.take()
        message = self._last.message
        key = message.annotations["x-routing-key"]
        return Letter(key, self._bytes_of(message), message.content_type, message.properties)

    def settle(self, done: bool) -> None:
        self._last.settle(Delivery.ACCEPTED if done else Delivery.REJECTED)

    def ask(self, letter: Letter, correlation_id: str) -> None:
        self._answers = self.client.receiver(None, dynamic=True)
        address = self._answers.link.remote_source.address
        self.send(letter, reply_to=address, correlation_id=correlation_id)

    def answer(self, body: bytes) -> None:
        asked = self._last.message
        kind = {"x-opt-jms-dest": asked.annotations.get("x-opt-jms-reply-to")}
        to = {"address": asked.reply_to, "annotations": kind}
        self._relay.send(amqp1.message(body, correlation_id=asked.correlation_id, **to))

    def take_answer(self) -> tuple[bytes, str]:
        message = self._answers.take().message
        return self._bytes_of(message), message.correlation_id

    def close(self) -> None:
        self.client.drop()

    @staticmethod
    def _bytes_of(message: Any) -> bytes:
        return message.body.encode() if isinstance(message.body, str) else message.body or b""


def stomp_frame(command: str, headers: dict[str, Any], body: bytes = b"") -> bytes:
    """For headers that need no escapes."""
    lines = [command, *(f"{name}:{value}" for name, value in headers.items())]
    return "\n".join([*lines, f"content-length:{len(body)}\n\n"]).encode() + body + b"\0"


def parse_stomp(data: bytes) -> tuple[tuple[str, dict[str, str], bytes], bytes] | None:
    """The first frame's command, headers and body, and what follows it. None if it is not whole."""
    head, gap, rest = data.lstrip(b"\n").partition(b"\n\n")
    if not gap:
        return None
    command, *lines = head.decode().split("\n")
    headers = dict(line.split(":", 1) for line in reversed(lines))
    end = rest.find(b"\0", int(headers.get("content-length", 0)))
    return ((command, headers, rest[:end]), rest[end + 1 :]) if end >= 0 else None


class Stomp:
    """A user of None names nobody. The options are those of the WebSocket client."""

    def __init__(
        self,
        api: Api,
        over_websocket: bool = False,
        tls: ssl.SSLContext | None = None,
        **options: Any,
    ) -> None:
        if over_websocket:
            port = api.port - 1 if tls else api.port
        else:
            port = port_of(api, STOMP_PORT + 1 if tls else STOMP_PORT)
        self._socket = socket.create_connection((HOST, port), PATIENCE_S)
        if tls:
            self._socket = tls.wrap_socket(self._socket, server_hostname=HOST)
        self._write, self._read = self._socket.sendall, partial(self._socket.recv, 1 << 20)
        self._input = b""
        try:
            if over_websocket:
                options = {"subprotocols": ["v12.stomp"], "suppress_origin": True} | options
                url = f"ws://{HOST}:{port}/ws"
                carrier = websocket.create_connection(url, socket=self._socket, **options)
                self._write, self._read = carrier.send_binary, lambda: carrier.recv_data()[1]
            login = {"login": api.user, "passcode": api.password} if api.user else {}
            self._write(stomp_frame("CONNECT", {"accept-version": "1.2", "host": "/"} | login))
            self._expect("CONNECTED")
        except Exception:
            self.close()
            raise

    def send(self, letter: Letter) -> None:
        headers = {"destination": f"/topic/{letter.key}", "content-type": letter.content_type}
        self._ask("SEND", headers | {"persistent": "true"} | letter.headers, letter.body)

    def listen(self, key: str) -> None:
        self._ask(
            "SUBSCRIBE", {"id": 1, "destination": f"/topic/{key}", "ack": "client-individual"}
        )

    def take(self) -> Letter:
        headers, body = self._expect("MESSAGE")
        self._last = headers
        key = headers["destination"].removeprefix("/topic/")
        return Letter(key, body, headers.get("content-type"), headers)

    def settle(self, done: bool) -> None:
        command, more = ("ACK", {}) if done else ("NACK", {"requeue": "false"})
        self._write(stomp_frame(command, {"id": self._last["ack"]} | more))

    def ask(self, letter: Letter, correlation_id: str) -> None:
        asking = {"reply-to": "/temp-queue/answers", "correlation-id": correlation_id}
        self.send(replace(letter, headers=letter.headers | asking))

    def answer(self, body: bytes) -> None:
        to = {"destination": self._last["reply-to"], "correlation-id": self._last["correlation-id"]}
        self._ask("SEND", to, body)

    def take_answer(self) -> tuple[bytes, str]:
        headers, body = self._expect("MESSAGE")
        return body, headers["correlation-id"]

    def close(self) -> None:
        self._socket.close()

    def _ask(self, command: str, headers: dict[str, Any], body: bytes = b"") -> None:
        self._write(stomp_frame(command, headers | {"receipt": 1}, body))
        self._expect("RECEIPT")

    def _expect(self, expected: str) -> tuple[dict[str, str], bytes]:
        while not (parsed := parse_stomp(self._input)):
            piece = self._read()
            assert piece, "the broker closed the connection"
            self._input += piece
        (command, headers, body), self._input = parsed
        if command == "ERROR":
            raise Refused(headers, body)
        assert command == expected
        return headers, body


def swap_separators(name: str) -> str:
    """An MQTT topic's routing key, or the reverse."""
    return name.translate(str.maketrans("./", "/."))


class Mqtt:
    """MQTT 5, at QoS 1. A user of None names nobody."""

    def __init__(
        self, api: Api, over_websocket: bool = False, tls: ssl.SSLContext | None = None
    ) -> None:
        transport = "websockets" if over_websocket else "tcp"
        self._client = client = paho.Client(protocol=paho.MQTTv5, transport=transport)
        self._codes: list[int] = []
        self._messages: list[paho.MQTTMessage] = []
        client.ws_set_options("/ws")
        client.on_connect = lambda _c, _d, _f, code, _p: self._codes.append(code.value)
        client.on_subscribe = lambda _c, _d, _m, codes, _p: self._codes.append(codes[0].value)
        client.on_message = lambda _c, _d, message: self._messages.append(message)
        # paho reports a PUBACK's reason to nobody, and acknowledges each message by itself.
        client._handle_pubackcomp = self._note_puback
        client._send_puback = lambda _mid: paho.MQTT_ERR_SUCCESS
        if api.user:
            client.username_pw_set(api.user, api.password)
        if tls:
            client.tls_set_context(tls)
        if over_websocket:
            client.connect(HOST, api.port - 1 if tls else api.port)
        else:
            client.connect(HOST, port_of(api, 8883 if tls else MQTT_PORT))
        self._await_code()

    def send(self, letter: Letter, properties: Properties | None = None) -> None:
        properties = properties or Properties(PacketTypes.PUBLISH)
        properties.ContentType = letter.content_type
        properties.UserProperty = list(letter.headers.items())
        self._client.publish(swap_separators(letter.key), letter.body, 1, properties=properties)
        self._await_code()

    def listen(self, key: str) -> None:
        self._client.subscribe(swap_separators(key), 1)
        self._await_code()

    def take(self) -> Letter:
        self._last = message = self._next(self._messages)
        headers = dict(message.properties.UserProperty)
        key = swap_separators(message.topic)
        return Letter(
            key, message.payload, getattr(message.properties, "ContentType", None), headers
        )

    def settle(self, done: bool) -> None:
        reason = b"\0" if done else b"\x80"
        self._client.socket().send(b"\x40\3" + self._last.mid.to_bytes(2) + reason)

    def ask(self, letter: Letter, correlation_id: str) -> None:
        self.listen(f"{letter.key}.answers")
        properties = Properties(PacketTypes.PUBLISH)
        properties.ResponseTopic = swap_separators(f"{letter.key}.answers")
        properties.CorrelationData = correlation_id.encode()
        self.send(letter, properties)

    def answer(self, body: bytes) -> None:
        properties = Properties(PacketTypes.PUBLISH)
        properties.CorrelationData = self._last.properties.CorrelationData
        self._client.publish(self._last.properties.ResponseTopic, body, 1, properties=properties)
        self._await_code()

    def take_answer(self) -> tuple[bytes, str]:
        message = self._next(self._messages)
        return message.payload, message.properties.CorrelationData.decode()

    def close(self) -> None:
        self._client.disconnect()

    def _note_puback(self, _command: str) -> int:
        packet = self._client._in_packet["packet"]
        self._codes.append(packet[2] if len(packet) > 2 else 0)
        return paho.MQTT_ERR_SUCCESS

    def _await_code(self) -> None:
        if (code := self._next(self._codes)) >= 0x80:
            raise Refused(hex(code))

    def _next(self, arrivals: list[Any]) -> Any:
        def has_arrived() -> bool:
            while not arrivals and self._client.loop(0) == 0 and self._is_readable():
                pass
            if not arrivals and not self._client.socket():
                raise Refused("the broker closed the connection")
            return bool(arrivals)

        wait_until(has_arrived, "an MQTT packet")
        return arrivals.pop(0)

    def _is_readable(self) -> bool:
        return bool(select.select([self._client.socket()], [], [], 0)[0])


@contextmanager
def refusals_of_java() -> Iterator[None]:
    try:
        yield
    except jms.Thrown as error:
        raise Refused(str(error)) from error


class OpenWire:
    """ActiveMQ's Java client. JMS has no content type, so a letter's is None when it is taken."""

    KEEPS_TYPES = True
    HAS_CONTENT_TYPE = False

    def __init__(self, api: Api) -> None:
        with refusals_of_java():
            self._client = jms.Client(
                port_of(api, OPENWIRE_PORT),
                "jms.redeliveryPolicy.maximumRedeliveries=0",
                mode=jms.CLIENT,
                **api.login,
            )

    def send(self, letter: Letter) -> None:
        with refusals_of_java():
            self._client.send(jms.topic(letter.key), letter.body, **letter.headers)

    def listen(self, key: str) -> None:
        with refusals_of_java():
            self._consumer = self._client.consumer(jms.topic(key))

    def take(self) -> Letter:
        self._last = message = jms.take(self._consumer)
        headers = {name: message.getObjectProperty(name) for name in message.getPropertyNames()}
        key = message.getJMSDestination().getPhysicalName()
        return Letter(key, self._bytes_of(message), None, headers)

    def settle(self, done: bool) -> None:
        if done:
            self._last.acknowledge()
        else:
            self._client.session.recover()

    def ask(self, letter: Letter, correlation_id: str) -> None:
        temporary = self._client.session.createTemporaryQueue()
        self._answers = self._client.consumer(temporary)
        message = self._client.message(letter.body, **letter.headers)
        message.setJMSReplyTo(temporary)
        message.setJMSCorrelationID(correlation_id)
        self._client.producer.send(jms.topic(letter.key), message)

    def answer(self, body: bytes) -> None:
        message = self._client.message(body)
        message.setJMSCorrelationID(self._last.getJMSCorrelationID())
        self._client.producer.send(self._last.getJMSReplyTo(), message)

    def take_answer(self) -> tuple[bytes, str]:
        message = jms.take(self._answers)
        return self._bytes_of(message), message.getJMSCorrelationID()

    def close(self) -> None:
        self._client.close()

    @staticmethod
    def _bytes_of(message: Any) -> bytes:
        body = jms.body_of(message)
        return body.encode() if isinstance(body, str) else body


class Http:
    """The API's publish. It only sends."""

    def __init__(self, api: Api) -> None:
        self._api = api

    def send(self, letter: Letter) -> None:
        properties = {"content_type": letter.content_type, "headers": letter.headers}
        message = {
            "routing_key": letter.key,
            "payload": base64.b64encode(letter.body).decode(),
            "payload_encoding": "base64",
            "properties": properties | {"delivery_mode": PERSISTENT},
        }
        response = self._api.request("POST", path("exchanges", "/", EXCHANGE, "publish"), message)
        if response.status == 401:
            raise Refused(response.text)
        assert response.expect(200)["routed"]

    def close(self) -> None:
        pass


class Webhook:
    """A hook of the user's, with a token. It only sends, and only headers named x-webhook-…."""

    def __init__(self, api: Api) -> None:
        self._guest = Api(api.port)
        self._hook = add_hook(self._guest, "token", user=api.user)

    def send(self, letter: Letter) -> None:
        headers = {"Content-Type": letter.content_type, "Authorization": f"Bearer {SECRET}"}
        headers |= {"X-Webhook-Event": letter.key, "X-Webhook-Id": letter.headers[ID]}
        response = deliver(self._guest.port, self._hook, letter.body, headers | letter.headers)
        if response.status == 500 and "refused" in response.text:
            raise Refused(response.text)
        response.expect(200)

    def close(self) -> None:
        self._guest.delete(path("hooks", self._hook))


RECEIVERS = {
    "amqp": Amqp,
    "amqp1": Amqp1,
    "stomp": Stomp,
    "mqtt": Mqtt,
    "openwire": OpenWire,
    "web-stomp": partial(Stomp, over_websocket=True),
    "web-mqtt": partial(Mqtt, over_websocket=True),
}
SENDERS = RECEIVERS | {"http": Http, "webhook": Webhook}
