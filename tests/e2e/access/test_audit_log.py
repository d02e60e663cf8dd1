"""The record of who changed what."""

import time

import pytest
from harness.api import assert_fields, path

pytestmark = pytest.mark.waybill_only

POLICY = {"pattern": "", "definition": {"max-length": 1}}
CHANGES = [
    ("PUT", "vhosts/shop", {}),
    ("PUT", "users/clerk", {"password": "p", "tags": ""}),
    ("PUT", "permissions/shop/clerk", {"configure": "", "write": "", "read": ""}),
    ("PUT", "topic-permissions/shop/clerk", {"exchange": "e", "write": "", "read": ""}),
    ("POST", "tokens", {"name": "ci", "user": "clerk"}),
    ("PUT", "vhost-limits/shop/max-queues", {"value": 5}),
    ("PUT", "policies/shop/short", POLICY),
    ("PUT", "operator-policies/shop/short", POLICY),
    ("PUT", "exchanges/shop/e", {"type": "direct"}),
    ("PUT", "queues/%2F/q", {}),
    ("POST", "bindings/%2F/e/amq.direct/q/q", {}),
    ("POST", "definitions", {"queues": [{"name": "imported"}]}),
    ("PUT", "cluster-name", {"name": "shop"}),
    ("DELETE", "queues/%2F/q/contents", None),
    ("DELETE", "queues/%2F/q", None),
    ("DELETE", "users/clerk", None),
    ("DELETE", "vhosts/shop", None),
]


def test_every_change_is_recorded_newest_first(own_api):
    for method, target, body in CHANGES:
        own_api.request(method, target, body).expect(201, 204)
    actions = [each["action"].split(" (")[0] for each in own_api.get("audit", limit=len(CHANGES))]
    assert actions == [f"{method} /api/{target}" for method, target, _ in reversed(CHANGES)]


def test_closing_connections_is_recorded_only_if_there_were_any(own_broker, own_api, connect):
    own_api.delete("connections/username/guest")
    assert own_api.get("audit") == []
    connect(own_broker)
    own_api.delete("connections/username/guest")
    assert own_api.get("audit")[0]["action"] == "DELETE /api/connections/username/guest"


def test_handing_out_a_secret_is_recorded(own_api):
    token = own_api.post("tokens", {"name": "ci"})
    own_api.get("definitions?secrets=true")
    assert [each["action"] for each in own_api.get("audit")] == [
        "GET /api/definitions (with secrets)",
        f"POST /api/tokens ({token['id']} for guest)",
    ]


def test_entry_says_who_from_where_when_and_which_version(api, vhost, new_user):
    user = new_user("management", vhost=vhost)
    bearer = api.with_token(user.post("tokens", {"name": "ci"})["token"])
    began_ms = time.time_ns() // 10**6
    bearer.add_queue(vhost, "orders")
    (entry,) = api.get("audit", limit=1)
    version = api.get("definitions-history")[0]["version"]
    assert_fields(entry, user=user.user, address="127.0.0.1", version=version)
    assert began_ms - 1000 <= entry["timestamp"] <= time.time() * 1000 + 1000


def test_reads_dry_runs_and_refusals_are_not_recorded(api, vhost):
    before = api.get("audit", limit=1)
    api.get("queues")
    api.post(path("definitions", vhost), {"queues": [{"name": "q"}]}, dry_run=True)
    assert api.status("PUT", path("exchanges", vhost, "e"), {"type": "magic"}) == 400
    assert api.as_user(None).status("DELETE", path("vhosts", vhost)) == 401
    assert api.get("audit", limit=1) == before


def test_log_is_read_in_pages(api, vhost):
    for name in "abcde":
        api.add_queue(vhost, name)
    first = api.get("audit", limit=2)
    second = api.get("audit", limit=3, before=first[-1]["id"])
    assert [each["action"][-1] for each in first + second] == list("edcba")


@pytest.mark.parametrize("parameter", ["limit", "before"])
def test_bad_parameter_is_refused(api, parameter):
    assert parameter in api.request("GET", f"audit?{parameter}=many").expect(400)["reason"]
