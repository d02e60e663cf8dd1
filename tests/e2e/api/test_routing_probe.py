"""Asking where a message would go."""

import pytest
from harness.api import path

pytestmark = pytest.mark.waybill_only


def probe(host, exchange, **message):
    answer = host.api.post(path("exchanges", host.name, exchange, "routes"), message)
    steps = [(s["via"], s["source"], s["routing_key"], s["destination"]) for s in answer["steps"]]
    assert answer["routed"] == bool(answer["queues"])
    return answer["queues"], steps


def test_probe_names_each_binding_on_the_way_and_publishes_nothing(host):
    orders, rest = host.queue("orders"), host.queue("rest")
    channel = host.channel
    channel.exchange_declare("unrouted", "fanout")
    channel.exchange_declare("events", "topic", arguments={"alternate-exchange": "unrouted"})
    channel.exchange_declare("inner", "direct")
    channel.queue_bind("rest", "unrouted", "")
    for key in ("order.#", "*.new", "stock.*"):
        channel.queue_bind("orders", "events", key)
    channel.exchange_bind("inner", "events", "order.*")
    channel.exchange_bind("events", "inner", "order.new")  # a cycle

    assert probe(host, "events", routing_key="order.new") == (
        ["orders"],
        [
            ("binding", "events", "*.new", "orders"),
            ("binding", "events", "order.#", "orders"),
            ("binding", "events", "order.*", "inner"),
            ("binding", "inner", "order.new", "events"),
        ],
    )
    assert probe(host, "events", routing_key="price") == (
        ["rest"],
        [("alternate", "events", "", "unrouted"), ("binding", "unrouted", "", "rest")],
    )
    assert probe(host, "inner", routing_key="price") == ([], [])
    assert probe(host, "amq.default", routing_key="rest")[1] == [("default", "", "rest", "rest")]
    assert orders.counts() == rest.counts() == {} and host.journeys() == []


def test_probe_matches_headers(host):
    host.queue("north")
    host.channel.queue_bind("north", "amq.headers", "", {"region": "north", "shop": 17})
    assert probe(host, "amq.headers", headers={"region": "north", "shop": 17})[0] == ["north"]
    assert probe(host, "amq.headers", headers={"region": "north"}) == ([], [])


@pytest.mark.parametrize(
    ("message", "field"),
    [
        ({"routing_key": "k" * 256}, "/routing_key"),
        ({"headers": "a=b"}, "/headers"),
        ({"headers": {"CC": 5}}, "/headers"),
        ({"routingkey": "a"}, "/routingkey"),
    ],
)
def test_bad_probe_is_refused_at_its_field(api, message, field):
    assert (
        api.request("POST", "exchanges/%2F/amq.topic/routes", message).expect(400)["field"] == field
    )


def test_probe_of_the_bus_points_to_route_tests(hub, shop):
    answer = hub.api.request("POST", "exchanges/%2F/bus/routes", {})
    assert "route-tests" in answer.expect(400)["reason"]
    assert hub.api.status("POST", "exchanges/%2F/missing/routes", {}) == 404
