"""Sessions across connections, and their queues as others see them."""

from dataclasses import replace

import pytest
from harness.api import assert_fields, names, path
from harness.raw_mqtt import (
    PUBCOMP,
    PUBREC,
    PUBREL,
    Message,
    message_expiry,
    session_expiry,
    will_delay,
)
from harness.waiting import let_pass, wait_until
from pika.exceptions import ChannelClosedByBroker

pytestmark = pytest.mark.waybill_only

QUEUE = "mqtt-subscription-c"
TAKEN_OVER = 0x8E


@pytest.fixture
def target(vhost):
    return path("queues", vhost, QUEUE)


@pytest.mark.parametrize("version", [4, 5])
def test_an_absent_client_is_kept_all_but_qos_0(mqtt, version):
    client, publisher = mqtt("c", lasting=True, version=version), mqtt()
    assert not client.session_present
    client.subscribe("a", options=2)
    client.disconnect()
    for qos in range(3):
        publisher.publish("a", qos=qos)
    client = mqtt("c", lasting=True, version=version)
    assert client.session_present
    assert [client.receive().qos, client.receive().qos] == [1, 2]
    client.ping()


def test_unfinished_exchanges_go_on_under_their_ids(mqtt):
    client, publisher = mqtt("c", lasting=True), mqtt()
    client.subscribe("a", options=2)
    for qos in (1, 2, 1, 2):
        publisher.publish("a", qos=qos)
    client.take()
    released, *unanswered = [client.receive() for _ in range(3)]
    client.answer(PUBREC, released.id)
    client.expect_answer(PUBREL, released.id)
    client = mqtt("c", lasting=True)
    client.expect_answer(PUBREL, released.id)
    assert [client.receive(), client.receive()] == [replace(m, dup=True) for m in unanswered]


def test_the_id_of_a_purged_message_is_released(mqtt, api, target):
    client = mqtt("c", lasting=True)
    client.subscribe("a", options=2)
    mqtt().publish("a", qos=2)
    sent = client.receive()
    client.disconnect()
    api.delete(f"{target}/contents")
    client = mqtt("c", lasting=True)
    client.expect_answer(PUBREL, sent.id)
    client.answer(PUBCOMP, sent.id)
    client.ping()


@pytest.mark.parametrize("old_lasts", [False, True])
@pytest.mark.parametrize("new_lasts", [False, True])
def test_a_takeover_leaves_the_new_connection_alone(mqtt, old_lasts, new_lasts):
    old = mqtt("c", lasting=old_lasts)
    old.subscribe("old")
    new = mqtt("c", lasting=new_lasts)
    assert new.session_present == (old_lasts and new_lasts)
    new.subscribe("new")
    old.expect_end(TAKEN_OVER)
    old.close()
    publisher = mqtt()
    publisher.publish("new")
    publisher.publish("old")
    assert new.take().topic == "new"
    if new.session_present:
        assert new.take().topic == "old"
    new.ping()


def test_sessions_and_messages_expire(mqtt, api, vhost, target):
    brief = mqtt("brief", properties=session_expiry(1))
    client, publisher = mqtt("c", lasting=True), mqtt()
    for each in (brief, client):
        each.subscribe("a", options=1)
    publisher.publish("a", b"sent", properties=message_expiry(1))
    for each in (brief, client):
        each.receive()
        each.disconnect()
    publisher.publish("a", b"short", properties=message_expiry(1))
    publisher.publish("a", b"long", properties=message_expiry(1000))
    wait_until(lambda: names(api.get(path("queues", vhost))) == [QUEUE], "the session to expire")
    api.wait_for(target, messages=2)
    assert not mqtt("brief", lasting=True).session_present
    client = mqtt("c", lasting=True)
    assert client.take().payload == b"sent"
    assert 900 < int.from_bytes(client.take().properties[1:]) < 1000


def test_a_disconnect_can_end_the_session(mqtt, api, target):
    client = mqtt("c", lasting=True)
    client.subscribe("a")
    client.disconnect(b"\x00\x05" + session_expiry(0))
    assert not api.exists(target)


def test_a_session_shows_in_the_api_but_not_in_definitions(mqtt, api, vhost, target):
    mqtt("c", lasting=True, keep_alive=30).subscribe("a/+", options=1)
    assert_fields(api.get(target), durable=True, consumers=1)
    binding = api.get(f"{target}/bindings")[-1]
    assert_fields(binding, routing_key="a.*", arguments={"x-filter": "a.+", "x-qos": 1})
    (connection,) = api.get(path("vhosts", vhost, "connections"))
    assert_fields(connection, protocol="MQTT 5.0", client_properties={"client_id": "c"})
    assert_fields(api.get(path("definitions", vhost)), queues=[], bindings=[])


@pytest.mark.parametrize("connected", [False, True])
def test_deleting_its_queue_ends_a_session(mqtt, api, target, connected):
    client = mqtt("c", lasting=True)
    client.subscribe("a", options=1)
    mqtt().publish("a")
    client.receive()
    if not connected:
        client.disconnect()
    api.delete(target)
    client.expect_end(0x98 if connected else None)
    assert not mqtt("c", lasting=True).session_present


def test_deleting_a_shared_queue_sends_its_members_away(mqtt, api, vhost):
    client = mqtt("c", lasting=True)
    client.subscribe("$share/g/a")
    api.delete(path("queues", vhost, "mqtt-shared-g/a"))
    client.expect_end(0x98)
    client = mqtt("c", lasting=True)
    client.subscribe("$share/g/a")
    mqtt().publish("a")
    assert client.take().topic == "a"


def test_no_amqp_client_can_touch_a_sessions_queue(mqtt, connect, vhost):
    client = mqtt("c")
    client.subscribe("a")
    connection = connect(virtual_host=vhost)
    for attempt in [
        lambda channel: channel.basic_get(QUEUE),
        lambda channel: channel.basic_consume(QUEUE, print),
        lambda channel: channel.queue_bind(QUEUE, "amq.fanout"),
        lambda channel: channel.queue_purge(QUEUE),
        lambda channel: channel.queue_delete(QUEUE),
        lambda channel: channel.queue_declare("mqtt-subscription-later"),
    ]:
        with pytest.raises(ChannelClosedByBroker, match="MQTT session"):
            attempt(connection.channel())
    mqtt().publish("a")
    assert client.take().topic == "a"


def test_nothing_is_routed_to_a_session_by_its_queues_name(mqtt, api, vhost):
    mqtt("c").subscribe("#")
    assert not api.publish(vhost, QUEUE, "x")


@pytest.fixture
def witness(mqtt):
    client = mqtt()
    client.subscribe("gone/#", options=1)
    return client


def test_a_will_is_published_unless_the_client_says_goodbye(mqtt, witness):
    mqtt(will=Message("gone/politely")).disconnect()
    mqtt(will=Message("gone/asking")).disconnect(b"\x04")
    assert witness.take().topic == "gone/asking"
    mqtt(version=4, will=Message("gone/abruptly", b"bye", qos=1, retain=True)).close()
    assert witness.take() == Message("gone/abruptly", b"bye", qos=1, id=1)
    witness.subscribe("gone/abruptly")
    assert witness.take().retain


def test_a_silent_client_is_closed_and_a_pinging_one_is_not(mqtt, witness):
    pinging = mqtt(keep_alive=1)
    silent = mqtt(keep_alive=1, will=Message("gone/silent"))
    for _ in range(8):
        let_pass(0.25)
        pinging.ping()
    silent.expect_end(0x8D)
    assert witness.take().topic == "gone/silent"


def test_a_delayed_will_waits_for_its_client_but_not_beyond_its_session(mqtt, witness):
    def leave(name, delay, expiry):
        will = Message(f"gone/{name}", properties=will_delay(delay))
        mqtt(name, properties=session_expiry(expiry), will=will).disconnect(b"\x04")

    leave("back", 1, 3600)
    mqtt("back", lasting=True)
    leave("waits", 3600, 3600)
    leave("ended", 3600, 0)
    leave("delayed", 1, 3600)
    leave("expired", 3600, 1)
    topics = {witness.take().topic for _ in range(3)}
    assert topics == {"gone/ended", "gone/delayed", "gone/expired"}
    witness.ping()
