"""Declaring, reading and deleting exchanges."""

import pytest
from harness.amqp import exchange_exists
from harness.api import assert_fields, names, path


def test_exchange_is_created_once_and_deleted_once(api, vhost, connect):
    target = path("exchanges", vhost, "цены")
    fields = {"type": "topic", "durable": True, "auto_delete": False, "internal": True}
    fields["arguments"] = {"alternate-exchange": "rest"}
    assert [api.status("PUT", target, fields) for _ in range(2)] == [201, 204]
    assert_fields(api.get(target), name="цены", vhost=vhost, **fields)
    assert (vhost, "цены") in [(each["vhost"], each["name"]) for each in api.get("exchanges")]
    connection = connect(virtual_host=vhost)
    assert exchange_exists(connection, "цены")
    assert [api.status("DELETE", target) for _ in range(2)] == [204, 404]
    assert not exchange_exists(connection, "цены")


def test_exchange_declared_over_amqp_is_listed(api, vhost, connect):
    connect(virtual_host=vhost).channel().exchange_declare("news", "fanout", auto_delete=True)
    assert "news" in names(api.get(path("exchanges", vhost)))
    shown = api.get(path("exchanges", vhost, "news"))
    assert_fields(shown, type="fanout", durable=False, auto_delete=True, arguments={})


def test_default_exchange_is_called_amq_default(api, vhost):
    assert_fields(api.get(path("exchanges", vhost, "amq.default")), name="", type="direct")


def test_different_redeclaration_is_refused(api, vhost):
    target = path("exchanges", vhost, "news")
    api.put(target, {"type": "fanout"})
    refusal = api.request("PUT", target, {"type": "topic"}).expect(400)
    assert "inequivalent arg 'type'" in refusal["reason"]
    assert api.get(target)["type"] == "fanout"


def test_unknown_type_is_refused(api, vhost):
    refusal = api.request("PUT", path("exchanges", vhost, "news"), {"type": "magic"}).expect(400)
    assert "magic" in refusal["reason"]


@pytest.mark.parametrize(("method", "name"), [("PUT", "amq.mine"), ("DELETE", "amq.direct")])
def test_reserved_names_are_protected(api, vhost, method, name):
    target = path("exchanges", vhost, name)
    existed = api.exists(target)
    api.request(method, target, {"type": "direct"} if method == "PUT" else None).expect(400, 401)
    assert api.exists(target) == existed


def test_if_unused_spares_an_exchange_with_a_binding(api, vhost):
    target = path("exchanges", vhost, "news")
    api.put(target, {"type": "fanout"})
    queue = api.add_queue(vhost, "inbox")
    api.post(path("bindings", vhost, "e", "news", "q", "inbox"))
    assert api.status("DELETE", f"{target}?if-unused=true") == 400
    api.delete(queue)
    api.delete(f"{target}?if-unused=true")


def test_missing_virtual_host_is_not_found(api):
    assert not api.exists("exchanges/nowhere")
    assert not api.exists("exchanges/nowhere/amq.direct")
