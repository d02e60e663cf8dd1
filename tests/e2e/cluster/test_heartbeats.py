"""A client whose answer waits for the database still hears that its node is alive."""

import socket
from contextlib import closing

import pytest
from harness.broker import HOST
from harness.raw_amqp import HEARTBEAT
from harness.raw_mqtt import PINGRESP, SUBACK, SUBSCRIBE, RawMqtt, packet, string
from harness.waiting import PATIENCE_S
from pika import spec

pytestmark = pytest.mark.waybill_only

STOMP_CONNECT = b"CONNECT\naccept-version:1.2\nlogin:guest\npasscode:guest\nheart-beat:0,100\n\n\0"
STOMP_SEND = b"SEND\ndestination:/amq/queue/orders\npersistent:true\nreceipt:1\n\n\0"


def read_stomp_frame(line: socket.socket) -> bytes:
    return b"".join(iter(lambda: line.recv(1) or b"\0", b"\0")).lstrip()


def test_heartbeats_pass_an_answer_that_is_held(new_cluster, postgres, dial, cleanup):
    node = new_cluster(count=1, journals=1, lease="5m").start().nodes[0]
    node.api.add_queue("/", "orders")
    stomp = cleanup.enter_context(socket.create_connection((HOST, node.stomp_port), PATIENCE_S))
    stomp.sendall(STOMP_CONNECT)
    assert read_stomp_frame(stomp).startswith(b"CONNECTED")
    amqp = dial(node).handshake(heartbeat=2)
    amqp.call(spec.Tx.Select(), spec.Tx.SelectOk)
    mqtt = cleanup.enter_context(closing(RawMqtt(node.mqtt_port, 4)))
    assert mqtt.connect("till", clean=False, keep_alive=2, user="guest", password="guest") == 0

    with postgres.stopped():
        stomp.sendall(STOMP_SEND)
        amqp.publish("orders", b"", b"".join(spec.BasicProperties(delivery_mode=2).encode()))
        amqp.send(spec.Tx.Commit())
        mqtt.send(packet(SUBSCRIBE, b"\0\1" + string("prices") + b"\1"))
        assert [stomp.recv(1) for _ in range(10)] == [b"\n"] * 10
        mqtt.expect(PINGRESP)
        mqtt.publish("alive", qos=0)
        assert [amqp.read_frame().kind for _ in range(2)] == [HEARTBEAT] * 2
        mqtt.publish("alive", qos=0)

    assert read_stomp_frame(stomp).startswith(b"RECEIPT")
    amqp.expect(spec.Tx.CommitOk)
    while (kind := mqtt.read()[0]) == PINGRESP:
        mqtt.publish("alive", qos=0)
    assert kind == SUBACK
