"""What the API has answered for is still there after the broker stops, however it stops."""

from pathlib import Path

import pytest
from harness.api import names, path
from harness.logins import expect_refused_login

pytestmark = [
    pytest.mark.waybill_only,
    pytest.mark.parametrize("kill", [True, False], ids=["kill", "sigterm"]),
]

RABBIT_EXPORT = Path(__file__).with_name("rabbit_export.json")
KEPT = ["definitions?secrets=true", "definitions-history", "audit", "tokens", "cluster-name"]


def state(api):
    kept = {target: api.get(target) for target in KEPT}
    # Looking at the secrets is itself recorded.
    kept["audit"] = [each for each in kept["audit"] if not each["action"].startswith("GET")]
    return kept


def test_additions_survive(own_broker, own_api, connect, kill):
    own_api.post("definitions", RABBIT_EXPORT.read_bytes())
    own_api.put("cluster-name", {"name": "склад"})
    clerk = own_api.add_user("clerk", "пароль", "monitoring")
    own_api.permit("clerk")
    token = clerk.post("tokens", {"name": "ci", "expires_in": "30d"})["token"]
    own_api.add_queue("/", "orders")
    own_api.publish("/", "orders", "a", delivery_mode=2)
    before = state(own_api)
    own_broker.restart(kill=kill)
    assert state(own_api) == before
    assert connect(own_broker, **clerk.login).is_open
    assert connect(own_broker, user="till", password="secret", virtual_host="магазин").is_open
    assert own_api.with_token(token).drain("/", "orders") == ["a"]


def test_removals_survive(own_broker, own_api, dial, kill):
    own_api.post("definitions", RABBIT_EXPORT.read_bytes())
    own_api.add_user("clerk", "p", "management")
    token = own_api.post("tokens", {"name": "ci", "user": "clerk"})
    own_api.add_queue("/", "orders")
    own_api.publish("/", "orders", "purged", delivery_mode=2)
    own_api.delete("queues/%2F/orders/contents")
    own_api.publish("/", "orders", "taken", delivery_mode=2)
    own_api.drain("/", "orders")
    own_api.delete(f"tokens/{token['id']}")
    own_api.delete("users/till")
    own_api.delete(path("vhosts", "магазин"))
    before = state(own_api)
    own_broker.restart(kill=kill)
    assert state(own_api) == before
    assert own_api.with_token(token["token"]).status("GET", "whoami") == 401
    expect_refused_login(dial(own_broker), "till", "secret")
    assert own_api.drain("/", "orders") == []


def test_large_import_survives_whole(own_broker, own_api, kill):
    queues = [{"name": f"queue-{number:04}"} for number in range(2000)]
    bindings = [{"source": "amq.fanout", "destination": each["name"]} for each in queues]
    own_api.post("definitions", {"queues": queues, "bindings": bindings})
    own_broker.restart(kill=kill)
    assert names(own_api.get("queues", columns="name")) == names(queues)
    assert len(own_api.get("exchanges/%2F/amq.fanout/bindings/source")) == len(bindings)


def test_history_still_leads_back(own_broker, own_api, kill):
    own_api.add_queue("/", "orders")
    version = own_api.get("definitions-history")[0]["version"]
    own_api.delete("queues/%2F/orders")
    own_broker.restart(kill=kill)
    assert own_api.post(f"definitions-history/{version}/restore")["version"] == version + 2
    assert own_api.exists("queues/%2F/orders")


def test_held_message_comes_back(own_broker, own_api, kill):
    own_api.add_queue("/", "orders")
    own_api.publish("/", "orders", "a", delivery_mode=2)
    (held,) = own_api.take("/", "orders", ackmode="hold")
    own_broker.restart(kill=kill)
    assert own_api.status("DELETE", f"receipts/{held['receipt']}") == 404
    assert own_api.drain("/", "orders") == ["a"]
