"""What a crash or a stop leaves of sessions."""

import subprocess
from dataclasses import replace

import pytest
from harness.api import names
from harness.broker import executable
from harness.raw_mqtt import PUBCOMP, PUBREC, PUBREL, Message, subscription_id, will_delay

pytestmark = pytest.mark.waybill_only


@pytest.fixture
def client(mqtt, own_broker):
    return lambda *arguments, **options: mqtt(*arguments, broker=own_broker, **options)


def test_subscriptions_and_confirmed_messages_survive(client, own_broker, own_api):
    subscriber = client("c", lasting=True)
    subscriber.subscribe("a/*", "dropped", options=1, properties=subscription_id(7))
    subscriber.subscribe("$share/g/s", options=1)
    subscriber.unsubscribe("dropped")
    subscriber.disconnect()
    client("passing").subscribe("x", "$share/passing/x")
    client().publish("a/*", b"before")
    own_broker.restart(kill=True)
    publisher = client()
    assert [publisher.publish(topic) for topic in ("dropped", "a/b", "s")] == [0x10, 0x10, 0]
    assert names(own_api.get("queues")) == ["mqtt-shared-g/s", "mqtt-subscription-c"]
    subscriber = client("c", lasting=True)
    assert subscriber.session_present
    got = {(m.topic, m.payload, m.properties) for m in (subscriber.take(), subscriber.take())}
    assert got == {("a/*", b"before", subscription_id(7)), ("s", b"", b"")}


def test_qos_2_is_exactly_once_with_a_crash_at_every_step(client, own_broker):
    def crash():
        own_broker.restart(kill=True)
        return client("publisher", lasting=True), client("subscriber", lasting=True)

    publisher, subscriber = client("publisher", lasting=True), client("subscriber", lasting=True)
    subscriber.subscribe("a", options=2)
    publisher.publish("a", b"uses the first id", 2)
    subscriber.take()
    message = Message("a", b"once", 2, id=77)
    publisher.send(publisher.encode(message))
    publisher.expect_answer(PUBREC, 77)
    delivery = subscriber.receive()

    publisher, subscriber = crash()
    publisher.send(publisher.encode(replace(message, dup=True)))
    publisher.expect_answer(PUBREC, 77)
    publisher.answer(PUBREL, 77)
    publisher.expect_answer(PUBCOMP, 77)
    assert subscriber.receive() == replace(delivery, dup=True)
    subscriber.answer(PUBREC, delivery.id)
    subscriber.expect_answer(PUBREL, delivery.id)

    publisher, subscriber = crash()
    subscriber.expect_answer(PUBREL, delivery.id)
    subscriber.answer(PUBCOMP, delivery.id)
    subscriber.ping()
    publisher.publish("a", b"new under the same id", 2, id=77)
    assert subscriber.take().payload == b"new under the same id"


@pytest.mark.parametrize("kill", [False, True])
def test_the_wills_of_open_connections_are_published_afterwards(client, own_broker, kill):
    witness = client("witness", lasting=True)
    witness.subscribe("#", options=1)
    witness.disconnect()
    client("polite", will=Message("polite", qos=1)).disconnect()
    client("patient", lasting=True, will=Message("patient", qos=1, properties=will_delay(3600)))
    open_one = client("open", will=Message("open", qos=1))
    own_broker.restart(kill=kill)
    open_one.expect_end(None if kill else 0x8B)
    witness = client("witness", lasting=True)
    assert witness.take().topic == "open"
    witness.ping()
    own_broker.restart()
    client("witness", lasting=True).ping()


def test_an_offline_command_loses_nothing(client, own_broker):
    subscriber, publisher = client("c", lasting=True), client()
    subscriber.subscribe("a", options=1)
    publisher.publish("a", b"1", retain=True)
    subscriber.take()
    publisher.publish("a", b"2")
    unanswered = subscriber.receive()
    own_broker.stop()
    command = [executable(), "reset-password", "--data", own_broker.data]
    subprocess.run(command, check=True, capture_output=True)
    own_broker.start()
    subscriber = client("c", lasting=True)
    assert subscriber.take() == replace(unanswered, dup=True)
    subscriber.subscribe("a")
    assert subscriber.take().payload == b"1"


def test_a_will_that_is_due_is_published_however_soon_its_client_is_back(client, own_broker):
    watcher = client("watcher", lasting=True)
    watcher.subscribe("status", options=1)
    watcher.disconnect()
    sensor = client("sensor", will=Message("status", b"offline", qos=1, retain=True))
    others = (Message(f"other/{number}", b"x" * 200, retain=True) for number in range(100_000))
    sensor.send(b"".join(map(sensor.encode, others)))  # they take a moment to read after a start
    sensor.publish("other/last", b"x", retain=True)
    own_broker.restart(kill=True)
    client("sensor").publish("status", b"online", retain=True)
    watcher = client("watcher", lasting=True)
    assert [watcher.take().payload for _ in range(2)] == [b"offline", b"online"]
