"""Making, finding and removing bindings."""

from urllib.parse import urljoin, urlsplit

import pytest
from harness.api import assert_fields, path


@pytest.fixture(autouse=True)
def topology(api, vhost):
    api.put(path("exchanges", vhost, "events"), {"type": "topic"})
    api.add_queue(vhost, "inbox")


@pytest.fixture
def to_inbox(vhost):
    return path("bindings", vhost, "e", "events", "q", "inbox")


def test_binding_routes_and_shows_in_every_list(api, vhost, to_inbox):
    assert api.status("POST", to_inbox, {"routing_key": "order.*"}) == 201
    (binding,) = api.get(to_inbox)
    assert_fields(binding, vhost=vhost, source="events", routing_key="order.*", arguments={})
    assert_fields(binding, destination="inbox", destination_type="queue")
    for target in (
        "bindings",
        path("bindings", vhost),
        path("queues", vhost, "inbox", "bindings"),
        path("exchanges", vhost, "events", "bindings", "source"),
    ):
        assert binding in api.get(target), target
    assert api.publish(vhost, "order.paid", "a", "events")
    assert api.drain(vhost, "inbox") == ["a"]


def test_every_queue_shows_its_binding_to_the_default_exchange(api, vhost):
    (binding,) = api.get(path("queues", vhost, "inbox", "bindings"))
    assert_fields(binding, source="", routing_key="inbox", properties_key="inbox")
    assert api.get(path("bindings", vhost)) == [binding]


@pytest.mark.parametrize(
    ("key", "properties_key"), [("", "~"), ("a.b", "a.b"), ("a.#", "a.%23"), ("a/b", "a%2Fb")]
)
def test_properties_key_is_the_escaped_routing_key(api, to_inbox, key, properties_key):
    api.post(to_inbox, {"routing_key": key})
    assert api.get(to_inbox)[0]["properties_key"] == properties_key
    target = f"{to_inbox}/{path(properties_key)}"
    assert api.get(target)["routing_key"] == key
    api.delete(target)
    assert api.get(to_inbox) == []
    assert not api.exists(target)


def test_bindings_that_differ_in_arguments_are_removed_separately(api, to_inbox):
    for number in (1, 2, 2):
        api.post(to_inbox, {"routing_key": "k", "arguments": {"n": number}})
    first, second = api.get(to_inbox)
    api.delete(f"{to_inbox}/{path(first['properties_key'])}")
    assert api.get(to_inbox) == [second]


def test_location_leads_to_the_new_binding(api, to_inbox):
    created = api.request("POST", to_inbox, {"routing_key": "order.#", "arguments": {"n": 1}})
    location = urlsplit(urljoin(f"/api/{to_inbox}", created.headers["Location"])).path
    assert api.get(location.removeprefix("/api/"))["routing_key"] == "order.#"


def test_exchange_is_bound_to_an_exchange(api, vhost, to_inbox):
    api.post(to_inbox, {"routing_key": "#"})
    between = path("bindings", vhost, "e", "amq.direct", "e", "events")
    assert api.status("POST", between, {"routing_key": "k"}) == 201
    binding = api.get(f"{between}/k")
    assert_fields(binding, source="amq.direct", destination="events", destination_type="exchange")
    assert api.get(between) == [binding]
    assert api.get(path("exchanges", vhost, "events", "bindings", "destination")) == [binding]
    assert api.publish(vhost, "k", "a", "amq.direct")
    api.delete(f"{between}/k")
    assert not api.publish(vhost, "k", "b", "amq.direct")


@pytest.mark.parametrize(("source", "queue"), [("missing", "inbox"), ("events", "missing")])
def test_missing_end_is_not_found(api, vhost, source, queue):
    assert api.status("POST", path("bindings", vhost, "e", source, "q", queue), {}) == 404
