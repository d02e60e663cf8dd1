"""Requests that would cost far more than their size are refused."""

import pytest
from harness.api import path

pytestmark = pytest.mark.waybill_only


def test_history_of_many_queues_needs_a_page(api, vhost):
    api.post(path("definitions", vhost), {"queues": [{"name": f"q{n}"} for n in range(60)]})
    day = f"{path('queues', vhost)}?lengths_age=86400&lengths_incr=60"
    assert "page" in api.request("GET", day).expect(400)["reason"]
    assert api.status("GET", f"{day}&page=1&page_size=2") == 200


def test_policy_has_a_limited_number_of_settings(api, vhost):
    policy = {"pattern": "", "definition": {f"ha-{n}": 1 for n in range(65)}}
    refusal = api.request("PUT", path("policies", vhost, "p"), policy).expect(400)
    assert refusal["field"] == "/definition"


def test_hash_that_would_take_hours_to_check_is_refused(api):
    salt, digest = "c2FsdHNhbHRzYWx0c2FsdA", "A" * 43
    for cost, status in (("m=7168,t=5", 201), ("m=4000000,t=5", 400), ("m=7168,t=4000000", 400)):
        user = {"password_hash": f"$argon2id$v=19${cost},p=1${salt}${digest}"}
        assert api.status("PUT", "users/costly", user) == status
    api.delete("users/costly")


def test_properties_must_fit_a_frame(api, vhost):
    message = {"routing_key": "q", "payload": "", "properties": {"headers": {"k": "v" * 140_000}}}
    target = path("exchanges", vhost, "amq.default", "publish")
    assert api.request("POST", target, message).expect(400)["field"] == "/properties"


def test_section_with_no_list_prunes_nothing(api, vhost):
    queue = api.add_queue(vhost, "orders")
    target = f"{path('definitions', vhost)}?prune=true"
    assert api.request("POST", target, {"queues": None}).expect(400)["field"] == "/queues"
    assert api.exists(queue)
