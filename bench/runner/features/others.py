"""The other protocols, with paho, stomp.py, Qpid Proton and Python's HTTP client."""

import contextlib
import queue
from collections.abc import Iterator
from typing import Any

import paho.mqtt.client as paho
import stomp
from proton import Message
from proton.utils import BlockingConnection

from ..broker import Broker
from ..errors import BenchError, require
from ..management import call
from ..scenarios.scenario import PROBE_TIMEOUT_S
from .amqp import BODY, QUEUE, with_queue

HOST = "127.0.0.1"


def take(heard: "queue.SimpleQueue[Any]") -> Any:
    try:
        return heard.get(timeout=PROBE_TIMEOUT_S)
    except queue.Empty:
        raise BenchError("a message or an answer did not come") from None


@contextlib.contextmanager
def mqtt_client(
    broker: Broker, way: str = "mqtt"
) -> Iterator[tuple[Any, "queue.SimpleQueue[Any]"]]:
    """The queue gets each message, and None for each subscription that is granted."""
    heard: queue.SimpleQueue[Any] = queue.SimpleQueue()
    client = paho.Client(transport="tcp" if way == "mqtt" else "websockets")
    client.ws_set_options("/ws")
    client.username_pw_set("guest", "guest")
    client.on_connect = client.on_subscribe = lambda *_: heard.put(None)
    client.on_message = lambda _client, _data, message: heard.put(message)
    client.connect(HOST, broker.entrant.ports[way])
    client.loop_start()
    try:
        take(heard)
        yield client, heard
    finally:
        client.disconnect()
        client.loop_stop()


def pass_over_mqtt(broker: Broker, count: int, way: str, topics: int) -> None:
    with mqtt_client(broker, way) as (client, heard):
        for topic in range(topics):
            client.subscribe(f"shops/{topic}/+", 1)
            take(heard)
        for first in range(0, count, 20):
            for number in range(first, first + 20):
                client.publish(f"shops/{number % topics}/{number}", BODY, 1)
            require(all(take(heard).payload == BODY for _ in range(20)), "a body has changed")


def mqtt_subscriptions(broker: Broker, count: int) -> None:
    """QoS 1, with a subscription for every 20 messages."""
    pass_over_mqtt(broker, count, "mqtt", count // 20)


def mqtt_over_websocket(broker: Broker, count: int) -> None:
    """A fifth as many, since paho masks them in Python."""
    pass_over_mqtt(broker, count // 5, "web-mqtt", 1)


def mqtt_retained(broker: Broker, count: int) -> None:
    """A twentieth as many topics: each is retained, subscribed to, and cleared."""
    topics = [f"state/{number}" for number in range(count // 20)]
    with mqtt_client(broker) as (client, heard):
        for topic in topics:
            client.publish(topic, BODY, 1, retain=True).wait_for_publish()
        for topic in topics:
            client.subscribe(topic)
            require(bool(take(heard)) != bool(take(heard)), "a retained message did not come")
        for topic in topics:
            client.publish(topic, b"", 1, retain=True).wait_for_publish()


def stomp_acks(broker: Broker, count: int) -> None:
    heard: queue.SimpleQueue[Any] = queue.SimpleQueue()
    listener = stomp.ConnectionListener()
    listener.on_message = listener.on_receipt = heard.put
    with with_queue(broker):
        client = stomp.Connection12([(HOST, broker.entrant.ports["stomp"])], vhost="/")
        client.set_listener("", listener)
        client.connect("guest", "guest", wait=True)
        for _ in range(count):
            client.send(f"/amq/queue/{QUEUE}", BODY, persistent="true")
        client.subscribe(f"/amq/queue/{QUEUE}", "1", "client-individual", {"prefetch-count": 200})
        for _ in range(count):
            client.ack(take(heard).headers["ack"])
        client.disconnect(receipt="end")
        take(heard)


def amqp1_one_by_one(broker: Broker, count: int) -> None:
    """A fifth as many, each with its outcome awaited."""
    with with_queue(broker):
        address = f"amqp://guest:guest@{HOST}:{broker.entrant.ports['amqp']}"
        connection = BlockingConnection(address, timeout=PROBE_TIMEOUT_S)
        sender = connection.create_sender(f"/queues/{QUEUE}")
        for number in range(count // 5):
            sender.send(Message(body=BODY, durable=True, properties={"number": number}))
        receiver = connection.create_receiver(f"/queues/{QUEUE}", credit=200)
        for number in range(count // 5):
            require(receiver.receive().properties["number"] == number, "the order has changed")
            receiver.accept()
        connection.close()


def http_publish_and_get(broker: Broker, count: int) -> None:
    """A twentieth as many, with a connection for each call."""
    message = {"routing_key": QUEUE, "payload": "x", "payload_encoding": "string", "properties": {}}
    wish = {"count": 1, "ackmode": "ack_requeue_false", "encoding": "auto"}
    with with_queue(broker):
        for _ in range(count // 20):
            call(broker, "POST", "exchanges/%2F/amq.default/publish", message)
            got = call(broker, "POST", f"queues/%2F/{QUEUE}/get", wish).json()
            require(len(got) == 1, "a message did not come")


def http_definitions(broker: Broker, count: int) -> None:
    """A twentieth as many queues are put, and then all are deleted."""
    targets = [f"queues/%2F/{QUEUE}-{number}" for number in range(count // 20)]
    for target in targets:
        call(broker, "PUT", target, {"durable": True})
    for target in targets:
        call(broker, "DELETE", target)


JOBS = (
    mqtt_subscriptions,
    mqtt_over_websocket,
    mqtt_retained,
    stomp_acks,
    amqp1_one_by_one,
    http_publish_and_get,
    http_definitions,
)
