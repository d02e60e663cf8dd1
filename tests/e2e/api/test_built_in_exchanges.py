"""Definitions that name a built-in exchange of a virtual host that they also make."""

import pytest

pytestmark = pytest.mark.waybill_only


def definitions(exchange_type, match):
    binding = {"source": "amq.headers", "destination": "q", "arguments": {"x-match": match}}
    return {
        "vhosts": [{"name": "new"}],
        "exchanges": [{"vhost": "new", "name": "amq.headers", "type": exchange_type}],
        "queues": [{"vhost": "new", "name": "q"}],
        "bindings": [{"vhost": "new"} | binding],
    }


def test_wrong_type_does_not_let_a_bad_binding_through(own_api):
    refusal = own_api.request("POST", "definitions", definitions("direct", "some")).expect(400)
    assert refusal["field"] == "/exchanges/0/type"
    assert not own_api.exists("vhosts/new")


def test_right_type_is_accepted(own_api):
    own_api.post("definitions", definitions("headers", "any"))
    assert own_api.exists("queues/new/q")
