"""Paho, and Mosquitto's commands."""

import queue
import subprocess

import pytest
from harness.broker import HOST
from harness.waiting import PATIENCE_S
from paho.mqtt import client as paho
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

pytestmark = pytest.mark.waybill_only


@pytest.mark.parametrize("version", [paho.MQTTv31, paho.MQTTv311, paho.MQTTv5])
def test_paho(mqtt_port, vhost, cleanup, version):
    events = queue.Queue()
    client = paho.Client("paho", protocol=version)
    client.username_pw_set(f"{vhost}:guest", "guest")
    client.on_subscribe = lambda *_: events.put("subscribed")
    client.on_message = lambda _client, _data, message: events.put(message)
    client.connect(HOST, mqtt_port)
    client.loop_start()
    cleanup.callback(client.loop_stop)
    cleanup.callback(client.disconnect)
    client.subscribe("sensors/+", 2)
    assert events.get(timeout=PATIENCE_S) == "subscribed"
    properties = Properties(PacketTypes.PUBLISH)
    properties.UserProperty = ("unit", "°C")
    for qos in range(3):
        for number in range(50):
            client.publish("sensors/t", number, qos, False, properties if version == 5 else None)
        messages = [events.get(timeout=PATIENCE_S) for _ in range(50)]
        assert [(int(m.payload), m.qos) for m in messages] == [(n, qos) for n in range(50)]
    if version == paho.MQTTv5:
        assert messages[0].properties.UserProperty == [("unit", "°C")]


@pytest.mark.parametrize("version", ["mqttv31", "mqttv311", "mqttv5"])
def test_mosquittos_commands(mqtt_port, vhost, version):
    def run(program, *arguments):
        login = ["-h", HOST, "-p", str(mqtt_port), "-u", f"{vhost}:guest", "-P", "guest"]
        command = [program, *login, "-V", version, "-q", "2", *arguments]
        return subprocess.check_output(command, text=True, timeout=PATIENCE_S)

    session = ["-c", "-i", "reader", "-t", "rooms/#"]
    run("mosquitto_sub", *session, "-E")
    run("mosquitto_pub", "-t", "rooms/1", "-m", "21.5", "-r")
    assert run("mosquitto_sub", *session, "-v", "-C", "1") == "rooms/1 21.5\n"
    assert run("mosquitto_sub", "-t", "+/1", "-F", "%r %p", "-C", "1") == "1 21.5\n"
