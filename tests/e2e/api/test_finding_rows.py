"""Narrowing lists by more than a name, and what they show for the console."""

import pytest
from harness.api import names, path
from harness.host import next_millisecond

pytestmark = pytest.mark.waybill_only


def test_bindings_are_found_by_key_or_destination_and_counted(host):
    for queue, key in (("orders", "sale.#"), ("stock", "order.paid"), ("prices", "price")):
        host.queue(queue)
        host.channel.queue_bind(queue, "amq.topic", key)
    exchange = path("exchanges", host.name, "amq.topic")
    found = host.api.get(f"{exchange}/bindings/source", name="ORDER")
    assert [each["destination"] for each in found] == ["orders", "stock"]
    assert host.api.get(exchange)["binding_count"] == 3


def test_connections_and_consumers_are_found_by_user(host, new_user):
    user = new_user(vhost=host.name)
    host.queue()
    host.channel.basic_consume("orders", print)
    host.as_user(user).channel.basic_consume("orders", print, consumer_tag="theirs")
    assert [each["user"] for each in host.api.get("connections", name=user.user)] == [user.user]
    consumers = path("consumers", host.name)
    assert [each["consumer_tag"] for each in host.api.get(consumers, name=user.user)] == ["theirs"]
    assert len(host.api.get(consumers, name="orders")) == 2


def test_systems_groups_and_codes(hub):
    hub.system("adr:shop:1", description="Пермь, Речная", groups=["ural"])
    hub.system("adr:shop:2")
    hub.apply({"groups": [{"name": "shops", "members": ["adr:shop:*"]}]})
    for text in ("пермь", "ural"):
        assert [each["address"] for each in hub.api.get("systems", name=text)] == ["adr:shop:1"]

    hub.api.add_queue("/", "orders")
    serves_bus = {each["name"]: each["serves_bus"] for each in hub.api.get("queues")}
    assert serves_bus == {"adr:shop:1": True, "adr:shop:2": True, "orders": False}

    assert names(hub.api.get("groups")) == ["shops"]
    groups = hub.api.get("groups", all=True)
    shown = [(each["name"], each["size"], each["defined"]) for each in groups]
    assert shown == [("shops", 2, True), ("ural", 1, False)]
    hub.api.put("groups/ural", groups[1])

    hub.api.put("error-codes/SHOP-0042", {"text": {"ru": "Товара нет"}})
    codes = {each["code"] for each in hub.api.get("error-codes", built_in=True)}
    assert codes > {"SHOP-0042", "ADP-1404"}


def test_audit_log_is_searched_past_its_first_thousand_entries(own_api):
    anna = own_api.add_user("anna", "secret", "administrator")
    anna.put("groups/first")
    between = next_millisecond()
    for _ in range(1010):
        own_api.put("cluster-name", {"name": "hub"})
    anna.put("groups/last")

    def actions(**query):
        return [each["action"].rpartition("/")[2] for each in own_api.get("audit", **query)]

    assert actions(user="anna") == actions(action="GROUPS/") == ["last", "first"]
    assert actions(user="anna", limit=1) == actions(user="anna", since=between) == ["last"]
    assert actions(until=between) == ["first", "anna"]
    assert own_api.status("GET", "audit", since="yesterday") == 400
    anna.put(path("users", "Касса 1"), {"password": "", "tags": []})
    assert len(actions(action="касса 1")) == 1
