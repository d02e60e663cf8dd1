"""Only the bus writes to a system's queue, and only that system reads it."""

import socket

import pytest
from harness import amqp
from harness.api import path
from harness.broker import HOST
from harness.bus import REQUIRED_FIELDS, envelope, texts
from harness.speakers import Refused, stomp_frame
from harness.waiting import PATIENCE_S
from pika.exceptions import ChannelClosedByBroker

pytestmark = pytest.mark.waybill_only

ENVELOPE = envelope(**REQUIRED_FIELDS)


@pytest.fixture(params=["administrator", "another system", "its own user"])
def caller(request, hub, shop, erp):
    """A user with every right that can be granted. Afterwards the queue must be as it was."""
    shop.send("genuine")
    users = {"administrator": hub.client("none", "guest", "guest"), "another system": shop}
    user = users.get(request.param, erp)
    hub.api.permit(user.api.user, "/")
    yield user
    assert texts(erp.drain()) == ["genuine"]


def refusals(connection, *attempts):
    for attempt in attempts:
        with pytest.raises(ChannelClosedByBroker, match="ACCESS_REFUSED"):
            attempt(connection.confirming_channel())


def test_amqp_cannot_publish_bind_or_delete(erp, caller, client_of):
    refusals(
        client_of("amqp", caller).channel.connection,
        lambda channel: amqp.publish(channel, erp.address, "forged", headers=ENVELOPE),
        lambda channel: channel.queue_bind(erp.address, "amq.fanout"),
        lambda channel: channel.queue_bind(erp.address, "bus"),
        lambda channel: channel.queue_bind(amqp.new_queue(channel), "bus"),
        lambda channel: channel.exchange_bind("bus", "amq.fanout"),
        lambda channel: channel.exchange_bind("amq.fanout", "bus"),
        lambda channel: channel.queue_delete(erp.address),
        lambda channel: channel.exchange_delete("bus"),
    )


def test_amqp_cannot_get_round_by_another_queue_or_exchange(hub, erp, caller, client_of):
    channel = client_of("amqp", caller).channel
    plain = amqp.new_queue(channel)
    for header in ("CC", "BCC"):
        amqp.publish(channel, plain, "forged", headers={header: [erp.address]})
    for exchange in ("", "bus"):
        dying = {"x-dead-letter-exchange": exchange, "x-dead-letter-routing-key": erp.address}
        queue = amqp.new_queue(channel, dying | {"x-max-length": 0})
        amqp.publish(channel, queue, "forged", headers=ENVELOPE)
        hub.queue(queue).wait_for()
        front = amqp.new_exchange(channel, arguments={"alternate-exchange": exchange})
        amqp.publish(channel, erp.address, "forged", exchange=front, headers=ENVELOPE)


def test_stomp_cannot_send_bind_or_reply(hub, erp, caller, client_of):
    frames = [
        ("SEND", {"destination": start + erp.address})
        for start in ("/queue/", "/amq/queue/", "/reply-queue/", "")
    ] + [
        ("SUBSCRIBE", {"id": 1, "destination": "/exchange/bus"}),
        ("SUBSCRIBE", {"id": 1, "destination": "/topic/#", "x-queue-name": erp.address}),
    ]
    for command, headers in frames:
        with pytest.raises(Refused, match="bus"):
            client_of("stomp", caller).request(command, headers)


def test_stomp_cannot_delete_it_as_a_durable_subscription(hub):
    system = hub.system("till.1")
    login = {"login": system.api.user, "passcode": system.api.password, "client-id": "till"}
    with socket.create_connection((HOST, hub.broker.stomp_port), PATIENCE_S) as client:
        client.sendall(stomp_frame("CONNECT", login))
        client.sendall(stomp_frame("UNSUBSCRIBE", {"id": 1, "durable-subscription-name": 1}))
        with client.makefile("rb") as answers:
            assert b"belongs to the bus" in answers.read()
    assert hub.api.exists(hub.queue(system).target())


def test_mqtt_publish_to_its_address_is_an_ordinary_topic(erp, caller, client_of):
    assert client_of("mqtt", caller).raw.publish(erp.address, b"forged") == 0x10


def test_others_cannot_read_purge_or_declare_it(hub, shop, erp, client_of):
    shop.send("genuine")
    hub.api.permit(shop.api.user, "/")
    for user in shop, hub.client("none", "guest", "guest"):
        refusals(
            client_of("amqp", user).channel.connection,
            lambda channel: channel.basic_get(erp.address),
            lambda channel: channel.basic_consume(erp.address, print),
            lambda channel: channel.queue_purge(erp.address),
            lambda channel: channel.queue_declare(erp.address, durable=True),
            lambda channel: channel.queue_declare(erp.address, passive=True),
        )
        for start in ("/queue/", "/amq/queue/", "/reply-queue/", ""):
            with pytest.raises(Refused, match="only its own system"):
                client_of("stomp", user).listen(erp.address, start)
        listener = client_of("mqtt", user)
        listener.raw.subscribe("#", erp.address, f"$share/all/{erp.address}", options=1)
        listener.expect_nothing()
    assert texts(erp.drain()) == ["genuine"]


def test_user_that_is_no_system_cannot_send(hub, erp, client_of):
    for protocol in ("amqp", "stomp"):
        with pytest.raises(Refused, match="ADP-1402"):
            client_of(protocol, hub.client("none", "guest", "guest")).send("forged")


def test_routes_queue_is_nobodys(hub, erp, client_of):
    hub.route("steps", erp.address, steps=[{"convert": {"from": "xml", "to": "json"}}])
    refusals(
        hub.host.connect(),
        lambda channel: channel.basic_get("route:steps"),
        lambda channel: amqp.publish(channel, "route:steps", "<a/>", headers=ENVELOPE),
    )


def test_transaction_cannot_write_to_a_name_that_has_passed_to_the_bus(hub, erp):
    plain = hub.host.queue("later")
    channel = hub.host.connect().channel()
    channel.tx_select()
    amqp.publish(channel, plain.name, "forged")
    amqp.round_trip(channel)
    hub.api.delete(plain.target())
    system = hub.system(plain.name)
    channel.tx_commit()
    assert system.drain() == []


def test_administrator_cannot_by_the_api_or_the_command_line(hub, shop, erp):
    shop.send("genuine")
    queue, plain = hub.queue(erp), hub.host.queue()
    plain.publish("forged")
    message = {"payload": "forged", "payload_encoding": "string", "properties": {}}
    message |= {"routing_key": erp.address}
    taking = {"count": 1, "ackmode": "ack_requeue_false", "encoding": "auto"}
    for method, target, body, words in [
        ("POST", path("exchanges", "/", "amq.default", "publish"), message, "only the bus"),
        ("POST", path("exchanges", "/", "bus", "publish"), message, "ADP-1402"),
        ("POST", queue.target("get"), taking, "only its own system"),
        ("POST", path("bindings", "/", "e", "amq.fanout", "q", erp.address), {}, "bus"),
        ("DELETE", queue.target(), None, "system"),
        ("DELETE", path("exchanges", "/", "bus"), None, "system"),
    ]:
        refusal = hub.api.request(method, target, body)
        assert refusal.status >= 400 and words in refusal.text, refusal.text
    moving = plain.ask_for("move", state="waiting", to=erp.address)
    assert moving.status >= 400 or hub.host.finished(moving.json)["status"] == "failed"
    assert "takes no bindings" in hub.command("tail", "bus", code=4).stderr
    assert "only its own system" in hub.command("consume", erp.address, code=4).stderr
    assert texts(erp.drain()) == ["genuine"]
