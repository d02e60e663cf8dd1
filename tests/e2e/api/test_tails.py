"""Watching an exchange or a queue, which changes nothing for anybody else."""

import pytest
from harness.amqp import dead_letter_to
from harness.api import assert_fields, path

pytestmark = pytest.mark.waybill_only


class Tail:
    def __init__(self, api, *subject, **query):
        self._ask = lambda **more: api.get(path(*subject, "tail"), **query, **more)
        started = self._ask()
        assert started["messages"] == []
        self.next, self.missed = started["next"], 0

    def read(self):
        answer = self._ask(after=self.next)
        self.next, self.missed = answer["next"], answer["missed"]
        return answer["messages"]

    def payloads(self):
        return [message["payload"] for message in self.read()]


def test_tail_shows_what_passes_and_leaves_routing_alone(host):
    orders = host.queue()
    host.channel.queue_bind("orders", "amq.topic", "order.#")
    orders.publish("before")
    everything = Tail(host.api, "exchanges", host.name, "amq.topic")
    stock = Tail(host.api, "exchanges", host.name, "amq.topic", routing_key="stock")
    arrivals = Tail(host.api, "queues", host.name, "orders")

    assert host.api.publish(host.name, "order.new", "я" * 10_000, "amq.topic", message_id="o-1")
    assert not host.api.publish(host.name, "stock.low", "unrouted", "amq.topic")
    host.api.publish("/", "order.new", "in another virtual host", "amq.topic")
    orders.publish("direct")

    routed, unrouted = everything.read()
    assert_fields(routed, queues=["orders"], user="guest", payload="я" * 8192, payload_bytes=20_000)
    assert host.journey(routed["journey"])["id"] == "o-1"
    assert_fields(unrouted, queues=[], routing_key="stock.low")
    assert everything.read() == []
    assert stock.payloads() == ["unrouted"]
    assert arrivals.payloads()[1:] == ["direct"]
    assert orders.counts() == {"waiting": 3}


def test_queues_tail_shows_dead_letters(host):
    dead = host.queue("dead")
    orders = host.queue(arguments=dead_letter_to("dead"))
    tail = Tail(host.api, "queues", host.name, "dead")
    orders.publish("bad")
    orders.reject()
    dead.wait_for(waiting=1)
    assert tail.payloads() == ["bad"]


def test_flood_is_sampled_and_the_rest_counted(host):
    orders = host.queue()
    tail = Tail(host.api, "queues", host.name, "orders")
    orders.fill(1000)
    shown = tail.read()
    assert 0 < len(shown) <= 100 and len(shown) + tail.missed == 1000


def test_tail_shows_only_what_its_reader_may_read(host, new_user):
    host.queue("open"), host.queue("closed")
    user = new_user("management", vhost=host.name, read=r"^(open|amq\.(topic|default))$")
    keys = {"exchange": "amq.topic", "write": "", "read": "^open"}
    host.api.put(path("topic-permissions", host.name, user.user), keys)
    for subject in (("queues", host.name, "closed"), ("exchanges", host.name, "amq.direct")):
        assert user.status("GET", path(*subject, "tail")) == 401

    for exchange in ("amq.topic", "amq.default"):
        tail = Tail(user, "exchanges", host.name, exchange)
        for key in ("closed", "open"):
            host.api.publish(host.name, key, key, exchange)
        assert (tail.payloads(), tail.missed) == (["open"], 0)
    host.api.permit(user.user, host.name, read="")
    assert user.status("GET", path("exchanges", host.name, "amq.topic", "tail")) == 401


def test_tail_of_the_bus_shows_its_messages(hub, shop):
    hub.route("all", shop.address)
    tail = Tail(hub.api, "exchanges", "/", "bus")
    shop.send("receipt")
    assert tail.payloads() == ["receipt"] and shop.receive().text == "receipt"


def test_users_least_recently_read_tail_gives_way(host, new_user):
    orders = host.queue()
    user = new_user("management", vhost=host.name)
    tails = [Tail(user, "queues", host.name, "orders", routing_key="orders"[:n]) for n in range(7)]
    tails += [Tail(user, "queues", host.name, "orders", routing_key=key) for key in ("r", "d")]
    orders.publish("one")
    assert [each.payloads() for each in reversed(tails)] == [["one"]] * 8 + [[]]


def test_bad_tail_is_refused(host):
    target = host.queue().target("tail")
    assert host.api.status("GET", target, after="soon") == 400
    assert host.api.status("GET", target, routing_key="k" * 256) == 400
    assert host.api.get(target, after=2**62)["missed"] == 0
    for kind in ("queues", "exchanges"):
        assert host.api.status("GET", path(kind, host.name, "missing", "tail")) == 404
