"""The bridge to another broker. That is the shared one, so these run against RabbitMQ too."""

from contextlib import closing
from decimal import Decimal
from urllib.parse import quote

import pytest
from harness import amqp
from harness.adapter import to_toml
from harness.broker import HOST
from harness.bus import texts
from harness.certificates import Authority
from harness.relay import Relay
from harness.site import ENVELOPE
from harness.waiting import wait_until
from network.network_tools import amqps_port

HEADERS = {"число": 7, "цена": Decimal("19.90"), "вложено": {"да": True, "список": [1, "2"]}}
PROPERTIES = {"content_type": "text/csv", "correlation_id": "c", "reply_to": "r", "app_id": "a"}
PROPERTIES |= {"type": "t", "timestamp": 1_800_000_000, "priority": 7}


@pytest.fixture
def relay(amqp_port, cleanup):
    return cleanup.enter_context(closing(Relay(amqp_port)))


@pytest.fixture
def url(relay, host):
    return f"amqp://guest:guest@{HOST}:{relay.port}/{quote(host.name)}"


@pytest.fixture
def consume(new_site, url):
    def make(local=None, **keys):
        source = ENVELOPE | {"amqp": {"url": url, "queue": "orders"} | keys}
        return new_site(local, sources=[source])

    return make


@pytest.fixture
def publish(new_site, url):
    return lambda **keys: new_site(recipient={"amqp": {"url": url, "routing-key": "orders"} | keys})


def left_after_a_stop(site, queue):
    """What is unacknowledged goes back to its queue when the consumer stops."""
    site.process.stop()
    wait_until(lambda: consumers(queue) == 0, "the consumer to go")
    return amqp.drain(queue.host.channel, queue.name)


def consumers(queue):
    return queue.host.channel.queue_declare(queue.name, passive=True).method.consumer_count


def test_message_crosses_both_ways_with_all_that_it_has(new_site, host, url, anywhere):
    orders, back = host.queue("orders"), host.queue("back")
    source = ENVELOPE | {"amqp": {"url": url, "queue": "orders"}}
    site = new_site(sources=[source], recipient={"amqp": {"url": url, "routing-key": "back"}})
    body = bytes(range(256)) * 2000
    headers = HEADERS | {"X-GMT-Data-Action": "create"}
    orders.publish(body, headers=headers, message_id="m", user_id="guest", **PROPERTIES)
    channel = site.hub.host.as_user(site.erp.api).channel
    inside = amqp.get(channel, site.erp.address)
    headers = {k: v for k, v in inside.headers.items() if k != "x-gmt-source"}
    amqp.publish(channel, "", inside.body, exchange="bus", headers=headers, **PROPERTIES)
    for message, source in [(inside, site.shop), (back.ack(), site.erp)]:
        assert message.body == body
        assert {name: getattr(message.properties, name) for name in PROPERTIES} == PROPERTIES
        assert (message.properties.message_id, message.properties.delivery_mode) == ("m", 2)
        envelope = {"data-type": "document", "data-action": "create", "source": source.address}
        envelope |= {"original-routing-key": "orders", "original-user-id": "guest"}
        expected = HEADERS | {f"x-gmt-{name}": value for name, value in envelope.items()}
        assert {name: message.headers[name] for name in expected} == expected


def test_message_from_another_bus_gets_a_new_source(consume, host):
    headers = {"x-gmt-source": "adr:far", "x-gmt-destination": "adr:bridge", "x-gmt-route": "r"}
    host.queue().publish("a", headers=headers)
    site = consume()
    message = site.erp.receive()
    assert (message["source"], message["original_source"]) == (site.shop.address, "adr:far")


def test_refused_message_is_parked_and_a_huge_one_stays(consume, host):
    orders = host.queue()
    orders.publish("no route", headers={"x-gmt-data-type": "other"})
    orders.publish("x" * 300_000, "fine")
    site = consume({"limits": {"max_message_size": "64KiB"}})
    assert site.erp.receive().text == "fine"
    assert site.hub.queue("amq.bus.refused").only("parked")["payload"] == "no route"
    site.wait_for("failing", cause="left unacknowledged")
    assert left_after_a_stop(site, orders) == ["x" * 300_000]


def test_message_with_a_malformed_header_stays(consume, host, relay):
    orders = host.queue()
    orders.publish("broken", headers={"outer": {"inner": True}})
    orders.publish("fine")
    relay.garbles = (b"innert", b"inner?")  # a type that AMQP does not have
    site = consume()
    assert site.erp.receive().text == "fine"
    site.wait_for("failing", cause="left unacknowledged")
    assert left_after_a_stop(site, orders) == ["broken"]


def test_equal_messages_without_ids_all_pass(consume, host):
    orders = host.queue()
    orders.publish(*["same"] * 120)
    orders.publish("1", "2", message_id="reused")
    assert texts(consume(trust_ids=False).receive(122))[-3:] == ["same", "1", "2"]


def test_large_messages_flow_past_the_bound_on_memory(consume, host):
    host.queue().publish(*[f"{number}" * 3_000_000 for number in range(5)])
    assert [each.text[0] for each in consume().receive(5)] == list("01234")


def test_kill_before_the_acknowledgements_arrive_loses_and_doubles_nothing(consume, host, relay):
    orders = host.queue()
    site = consume(prefetch=10)
    site.wait_for("ok")
    relay.silence("up")
    bodies = orders.fill(50)
    site.hub.queue(site.erp).wait_for(waiting=10)
    site.process.kill()
    relay.cut()
    wait_until(lambda: amqp.depth(host.channel, "orders") == 50, "the broker to take them back")
    relay.mend()
    site.process.start()
    assert texts(site.receive(50)) == bodies
    assert left_after_a_stop(site, orders) == []


def test_consumer_comes_back_after_a_cancel_and_after_silence(consume, host, relay):
    host.queue()
    site = consume(heartbeat="1s")
    site.wait_for("ok")
    host.channel.queue_delete("orders")
    site.wait_for("failing", cause="'orders'")
    host.queue().publish("a")
    assert site.erp.receive().text == "a"
    connections = relay.connections
    relay.silence("down")
    wait_until(lambda: relay.connections > connections, "a new connection")
    relay.mend()
    host.publish("orders", "b")
    assert site.erp.receive().text == "b"


def test_heartbeats_keep_an_idle_connection(consume, host, relay):
    host.queue()
    consume(heartbeat="1s").wait_for("ok")
    sent = relay.up
    wait_until(lambda: relay.up >= sent + 7 * 8, "seven heartbeats")
    assert relay.connections == 1


def test_return_and_nack_are_refusals_of_their_own_messages(publish, host):
    good = host.queue("good")
    host.queue("full", {"x-max-length": 0, "x-overflow": "reject-publish"})
    site = publish(**{"routing-key": "{object-id}"})
    keys = ["good", "nowhere", "good", "full"]
    site.erp.batch([site.erp.item(f"{n}", object_id=key) for n, key in enumerate(keys)]).ok()
    site.queue.wait_for(parked=2)
    words = " ".join(each.logs[-1]["text"] for each in site.receive(2))
    assert "no queue for 'nowhere'" in words and "basic.nack" in words
    assert amqp.drain(host.channel, good.name) == ["0", "2"]


def test_unconfirmed_publishes_survive_a_kill(publish, host, relay):
    orders, site = host.queue(), publish()
    site.hub.wait_for_journey(site.erp.send("first"), "delivered")
    relay.silence("up")
    bodies = [str(number) for number in range(20)]
    site.erp.send_all(bodies)
    site.queue.wait_for(in_flight=20)
    site.process.kill()
    relay.cut()
    relay.mend()
    site.process.start()
    site.queue.wait_for()
    assert set(amqp.drain(host.channel, orders.name)) == {"first", *bodies}


def test_missing_exchange_and_wrong_login_keep_the_messages(publish, host, url):
    orders, site = host.queue(), publish(exchange="later")
    id = site.erp.send("a")
    site.wait_for("failing", "recipient", "404")
    site.define(recipient={"amqp": {"url": url.replace(":guest@", ":wrong@")}})
    site.wait_for("failing", "recipient", "403")
    site.define(recipient={"amqp": {"url": url, "routing-key": "orders"}})
    site.hub.wait_for_journey(id, "delivered")
    assert orders.ack().properties.message_id == id


@pytest.mark.waybill_only
def test_message_that_closes_the_channel_is_found_among_the_others(new_site, new_broker, host_of):
    far = new_broker(config='[limits]\nmax_message_size = "1KiB"\n').start()
    orders = host_of(far).queue()
    keys = {"url": f"amqp://{HOST}:{far.amqp_port}", "routing-key": "orders"}
    site = new_site(recipient={"amqp": keys})
    site.erp.send_all(["a", "x" * 2000, "b"])
    site.queue.wait_for(parked=1)
    assert "406" in site.erp.receive().logs[-1]["text"]
    assert set(orders.drain()) == {"a", "b"}


@pytest.mark.waybill_only
def test_blocked_broker_is_unreachable_until_it_unblocks(new_site, new_broker, host_of):
    far = new_broker(config="[limits]\nbacklog = 5\n").start()
    orders = host_of(far).queue()
    channel = orders.host.connect().channel()
    channel.basic_qos(prefetch_count=1)
    stuck = amqp.Consumer(channel, "orders")
    keys = {"url": f"amqp://{HOST}:{far.amqp_port}", "routing-key": "orders", "timeout": "3s"}
    site = new_site(recipient={"amqp": keys})
    bodies = [f"{number:01000}" for number in range(600)]
    site.erp.send_all(bodies)
    site.wait_for("failing", "recipient", "blocks publishers")
    stuck.channel.close()
    site.queue.wait_for()
    assert set(orders.drain()) == set(bodies)


@pytest.mark.waybill_only
def test_tls_is_verified(new_site, new_broker, host_of):
    far = new_broker()
    authority = Authority(far.config_file.parent)
    certificate = authority.issue("server", "far")
    far.config = to_toml(
        {"tls": {"certificate": certificate, "key": certificate.with_suffix(".key")}}
    )
    host_of(far.start()).queue().publish("a")
    keys = {"url": f"amqps://{HOST}:{amqps_port(far)}", "queue": "orders"}
    site = new_site(sources=[ENVELOPE | {"amqp": keys}])
    site.wait_for("failing", cause="TLS handshake failed")
    trust = {"tls": {"ca": authority.certificate.read_text()}}
    site.define(sources=[ENVELOPE | {"amqp": keys | trust}])
    assert site.erp.receive().text == "a"
