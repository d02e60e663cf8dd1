"""MQTT at QoS 1, through paho."""

import contextlib
from typing import Any

from paho.mqtt import client as mqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from .checker import UNACKNOWLEDGED
from .client import HEARTBEAT_S, TURN_S, Login
from .stream import Stream


def connect(client: Any, login: Login, **options: Any) -> Any:
    """Returns its socket."""
    client.username_pw_set(login.user, login.password)
    client.connect(login.host, login.port, HEARTBEAT_S, **options)
    return client.socket()


def turn(client: Any) -> None:
    if code := client.loop(TURN_S):
        raise ConnectionError(mqtt.error_string(code))


def send(login: Login, topic: str, stream: Stream) -> None:
    """In 3.1.1, where a PUBACK is never a refusal."""
    numbers: dict[int, int] = {}  # by packet id
    client = mqtt.Client(f"{stream.name}-sender")
    client.max_inflight_messages_set(0)
    client.on_publish = lambda _client, _data, packet: stream.confirm(numbers.pop(packet))
    with contextlib.closing(connect(client, login)):
        while not stream.is_over:
            turn(client)
            for number in stream.due() if client.is_connected() else ():
                numbers[client.publish(topic, stream.body(number), 1).mid] = number


def receive(login: Login, topic: str, stream: Stream) -> None:
    """It subscribes once, so its session must outlast every fault."""

    def connected(*_: Any) -> None:
        if not stream.is_subscribed:
            client.subscribe(topic, 1)

    client = mqtt.Client(f"{stream.name}-receiver", protocol=mqtt.MQTTv5)
    client.on_connect = connected
    client.on_subscribe = lambda *_: setattr(stream, "is_subscribed", True)
    client.on_message = lambda _client, _data, message: stream.deliver(message.payload)
    properties = Properties(PacketTypes.CONNECT)
    properties.SessionExpiryInterval = 24 * 3600
    properties.ReceiveMaximum = UNACKNOWLEDGED
    with contextlib.closing(connect(client, login, clean_start=False, properties=properties)):
        while not stream.is_over:
            turn(client)
