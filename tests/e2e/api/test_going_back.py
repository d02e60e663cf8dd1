"""Restoring a version when much has happened since, also outside the API."""

import pytest

pytestmark = pytest.mark.waybill_only


def newest(api):
    return api.get("definitions-history")[0]["version"]


def restore(api, version):
    return api.post(f"definitions-history/{version}/restore")


def keys_bound_to(api, queue):
    return [each["routing_key"] for each in api.get(f"{queue}/bindings") if each["source"]]


def test_what_a_restart_does_not_keep_makes_no_version(own_api):
    own_api.put("queues/%2F/brief", {"durable": False})
    own_api.post("bindings/%2F/e/amq.topic/q/brief", {"routing_key": "#"})
    own_api.delete("queues/%2F/brief")
    assert own_api.get("definitions-history") == []
    assert len(own_api.get("audit")) == 3


def test_queue_that_was_declared_anew_gets_its_old_arguments_and_keeps_its_bindings(
    own_broker, own_api, connect
):
    queue = own_api.add_queue("/", "orders", {"x-max-length": 1})
    version = newest(own_api)
    own_api.delete(queue)
    own_api.add_queue("/", "orders", {"x-max-length": 2})
    connect(own_broker).channel().queue_bind("orders", "amq.topic", "by.a.client")
    later = newest(own_api)
    restore(own_api, version)
    assert own_api.get(queue)["arguments"] == {"x-max-length": 1}
    assert keys_bound_to(own_api, queue) == ["by.a.client"]
    restore(own_api, later)
    assert own_api.get(queue)["arguments"] == {"x-max-length": 2}


def test_queue_with_messages_is_not_replaced(own_api):
    queue = own_api.add_queue("/", "orders", {"x-max-length": 1})
    version = newest(own_api)
    own_api.delete(queue)
    own_api.add_queue("/", "orders")
    own_api.publish("/", "orders", "kept")
    assert own_api.status("POST", f"definitions-history/{version}/restore", {}) == 400
    assert own_api.drain("/", "orders") == ["kept"]


def test_auto_delete_exchange_comes_back_with_its_last_binding(own_api):
    own_api.put("exchanges/%2F/brief", {"type": "direct", "auto_delete": True})
    queue = own_api.add_queue("/", "orders")
    own_api.post("bindings/%2F/e/brief/q/orders", {"routing_key": "k"})
    version = newest(own_api)
    own_api.delete(queue)
    assert not own_api.exists("exchanges/%2F/brief")
    restore(own_api, version)
    assert keys_bound_to(own_api, queue) == ["k"]


def test_virtual_host_comes_back_without_its_clients_queues(own_broker, own_api, connect):
    own_api.put("vhosts/shop", {})
    own_api.put("exchanges/shop/prices", {"type": "fanout"})
    channel = connect(own_broker, virtual_host="shop").channel()
    channel.queue_bind(channel.queue_declare("", exclusive=True).method.queue, "prices")
    version = newest(own_api)
    own_api.delete("vhosts/shop")
    restore(own_api, version)
    assert own_api.exists("exchanges/shop/prices")
    assert own_api.get("queues/shop") == []


def test_binding_that_its_exchange_no_longer_takes_is_left_out_and_named(
    own_broker, own_api, connect
):
    queue = own_api.add_queue("/", "orders")
    version = newest(own_api)
    channel = connect(own_broker).channel()
    channel.exchange_declare("h", "direct", durable=True)
    channel.queue_bind("orders", "h", "k", {"x-match": "bogus"})
    (binding,) = own_api.get("bindings/%2F/e/h/q/orders")
    own_api.delete(f"bindings/%2F/e/h/q/orders/{binding['properties_key']}")
    channel.exchange_delete("h")
    channel.exchange_declare("h", "headers", durable=True)
    (left_out,) = restore(own_api, version)["ignored"]
    assert "x-match" in left_out
    assert keys_bound_to(own_api, queue) == []
