"""What AMQP and STOMP clients of a system do besides sending and consuming."""

from queue import SimpleQueue

import pika
import pytest
import stomp
from harness import amqp
from harness.broker import HOST
from harness.bus import REQUIRED_FIELDS, envelope, texts
from harness.host import precondition_failed
from harness.waiting import PATIENCE_S

pytestmark = pytest.mark.waybill_only

ENVELOPE = envelope(**REQUIRED_FIELDS)


def test_amqp_declares_what_it_uses_in_any_way(erp, client_of):
    channel = client_of("amqp", erp).channel
    channel.exchange_declare("bus", passive=True)
    channel.exchange_declare("bus", "topic", durable=True)
    channel.queue_declare(erp.address, passive=True)
    channel.queue_declare(erp.address, auto_delete=True, arguments={"x-message-ttl": 0})
    erp.send("kept")
    assert amqp.depth(channel, erp.address) == 1


def test_amqp_properties_stand_in_for_fields(shop, erp, client_of):
    properties = {"message_id": "m", "correlation_id": "c", "priority": 7, "content_type": "a/b"}
    headers = ENVELOPE | envelope(version=3, object_id=12)
    channel = client_of("amqp", shop).channel
    amqp.publish(channel, "ignored", "x", exchange="bus", headers=headers, **properties)
    got = erp.receive()
    assert (got.id, got["correlation_id"], got["priority"], got["version"]) == ("m", "c", "7", "3")
    assert got.headers["Content-Type"] == "a/b"


def test_amqp_transaction_takes_effect_at_its_commit(hub, shop, erp, client_of):
    channel = client_of("amqp", shop).channel.connection.channel()
    channel.tx_select()
    amqp.publish(channel, "", "undone", exchange="bus", headers=ENVELOPE)
    channel.tx_rollback()
    amqp.publish(channel, "", "done", exchange="bus", headers=ENVELOPE, message_id="m")
    amqp.round_trip(channel)
    assert erp.drain() == []
    channel.tx_commit()
    assert texts(erp.drain()) == ["done"]
    assert hub.journey("m")["source"] == shop.address


def test_amqp_mandatory_message_is_routed_or_refused(shop, erp, client_of):
    channel = client_of("amqp", shop).channel
    channel.basic_publish("bus", "", "taken", pika.BasicProperties(headers=ENVELOPE), True)
    lost = pika.BasicProperties(headers=ENVELOPE | envelope(destination="nobody"))
    with precondition_failed("ADP-1407"):
        channel.basic_publish("bus", "", "lost", lost, mandatory=True)
    assert texts(erp.drain()) == ["taken"]


def test_amqp_get_keeps_the_order_and_the_pause(hub, shop, erp, client_of):
    channel = client_of("amqp", erp).channel
    for body in "12":
        shop.send(body, object_id="a")
    first = amqp.get(channel, erp.address)
    assert amqp.try_get(channel, erp.address) is None
    hub.pause(erp)
    channel.basic_ack(first.tag)
    assert amqp.try_get(channel, erp.address) is None
    hub.resume(erp)
    assert amqp.drain(channel, erp.address) == ["2"]


def test_publish_after_one_to_the_bus_is_an_ordinary_one(hub, shop, erp, client_of):
    hub.api.permit(shop.api.user, "/")
    full = hub.host.queue("full", {"x-max-length": 0, "x-overflow": "reject-publish"})
    free = hub.host.queue("free")
    exchange = hub.host.fan_out(full, free)
    sender = client_of("amqp", shop)
    sender.send("on the bus")
    with pytest.raises(pika.exceptions.NackError):
        amqp.publish(sender.channel, "", "plain", exchange=exchange)
    assert free.drain() == ["plain"]


@pytest.mark.parametrize("start", ["/queue/", "/amq/queue/", ""])
def test_stomp_names_its_queue_in_any_way(shop, erp, client_of, start):
    reader = client_of("stomp", erp)
    reader.listen(start=start)
    shop.send("hello")
    assert reader.take().text == "hello"


def test_stomp_transaction_takes_effect_at_its_commit(shop, erp, client_of):
    sender = client_of("stomp", shop)
    sender.request("BEGIN", {"transaction": "t"})
    sender.send("done", {"transaction": "t"})
    assert erp.drain() == []
    sender.request("COMMIT", {"transaction": "t"})
    assert texts(erp.drain()) == ["done"]


@pytest.mark.parametrize("version", [stomp.Connection10, stomp.Connection11, stomp.Connection12])
def test_stomp_py_carries_colons_both_ways(hub, erp, cleanup, version):
    frames = SimpleQueue()
    listener = stomp.ConnectionListener()
    listener.on_message = listener.on_error = frames.put
    client = version([(HOST, hub.broker.stomp_port)])
    client.set_listener("", listener)
    client.connect(erp.api.user, erp.api.password, wait=True)
    cleanup.callback(client.transport.disconnect_socket)
    client.subscribe(f"/queue/{erp.address}", id="1", headers={"x-max-priority": "3"})
    fields = envelope(source=erp.address, timestamp="2027-01-02T09:30:47+05:00")
    client.send("/exchange/bus", "hello", headers=ENVELOPE | fields)
    frame = frames.get(timeout=PATIENCE_S)
    assert frame.body == "hello" and fields.items() <= frame.headers.items()
