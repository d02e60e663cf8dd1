"""A temperature sensor on MQTT 5. Its readings are made up: a real one replaces `readings`."""

import json
import random
import time
import uuid
from collections.abc import Iterator

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from loghub.settings import HOST, Settings

TOPIC = "eu/r6d/cellar/srv_temperature"  # the routing key eu.r6d.cellar.srv_temperature
INTERVAL_S = 2


def readings() -> Iterator[float]:
    celsius = 12.0
    while True:
        celsius += random.uniform(-0.3, 0.3) + (12 - celsius) / 20
        yield round(celsius, 1)


def main() -> None:
    settings = Settings.from_environment()
    client = Client("cellar-thermometer", protocol=MQTTv5)
    client.username_pw_set("sensor", settings.password("sensor"))
    client.on_connect = lambda _client, _data, _flags, reason, _properties: print(
        "ready" if reason == 0 else f"refused: {reason}", flush=True
    )
    client.connect(HOST, settings.port("mqtt"))
    client.loop_start()  # a thread that sends, and reconnects when it has to
    for celsius in readings():
        properties = Properties(PacketTypes.PUBLISH)
        properties.ContentType = "application/json"
        properties.UserProperty = ("x-gmt-message-id", str(uuid.uuid4()))
        # At QoS 1 the message is persistent, and is sent again until the broker has it.
        client.publish(TOPIC, json.dumps({"celsius": celsius}), qos=1, properties=properties)
        time.sleep(INTERVAL_S)


if __name__ == "__main__":
    main()
