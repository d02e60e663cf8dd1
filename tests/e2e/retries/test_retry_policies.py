"""Retry policies as definitions."""

import pytest
from harness.amqp import unique
from harness.api import assert_fields, names, path
from harness.host import HOURLY, either_stop, precondition_failed

pytestmark = pytest.mark.waybill_only

PATIENT = [
    {"attempts": 10, "every": "500ms"},
    {"every": "5m", "for": "24h"},
    {"attempts": 100, "within": "1m"},
    {"every": "7d"},
]
ONCE = {"attempts": 1, "every": "1s"}
# The stages, and the one at fault.
IMPOSSIBLE = {
    "no attempts": ([{"attempts": 0, "every": "1s"}], 0),
    "negative attempts": ([ONCE, {"attempts": -1, "every": "1s"}], 1),
    "half an attempt": ([{"attempts": 1.5, "every": "1s"}], 0),
    "attempts in words": ([{"attempts": "many", "every": "1s"}], 0),
    "no pause": ([{"attempts": 1, "every": "0s"}], 0),
    "negative pause": ([{"attempts": 1, "every": "-1s"}], 0),
    "no unit": ([{"attempts": 1, "every": "5"}], 0),
    "unknown unit": ([{"attempts": 1, "every": "5 минут"}], 0),
    "no time within": ([{"attempts": 1, "within": "0s"}], 0),
    "for shorter than every": ([{"every": "5m", "for": "1m"}], 0),
    "over ten years": ([{"attempts": 1, "every": "4000d"}], 0),
    "for over ten years": ([{"every": "1d", "for": "4000d"}], 0),
    "attempts alone": ([{"attempts": 3}], 0),
    "for alone": ([{"for": "1h"}], 0),
    "within without attempts": ([{"every": "1s", "within": "1m"}], 0),
    "attempts and for": ([{"attempts": 3, "for": "1h"}], 0),
    "three at once": ([{"attempts": 3, "every": "1s", "for": "1h"}], 0),
    "empty stage": ([{}], 0),
    "unknown key": ([ONCE | {"jitter": "1s"}], 0),
    "not an object": (["1s"], 0),
}


def test_policy_is_created_changed_and_deleted(api):
    name = unique("терпеливая политика")
    target = path("retry-policies", name)
    assert api.status("PUT", target, {"stages": [ONCE]}) == 201
    assert api.status("PUT", target, {"stages": PATIENT, "then": "park"}) == 204
    assert api.get(target) == {"name": name, "stages": PATIENT, "then": "park"}
    assert name in names(api.get("retry-policies"))
    assert [api.status("DELETE", target) for _ in range(2)] == [204, 404]


@pytest.mark.parametrize(("stages", "wrong"), IMPOSSIBLE.values(), ids=IMPOSSIBLE)
def test_impossible_stage_is_refused_with_the_reason_and_its_place(api, stages, wrong):
    target = path("retry-policies", unique("retry"))
    error = api.request("PUT", target, {"stages": stages}).expect(400)
    assert error["reason"]
    assert error["field"].startswith(f"/stages/{wrong}")
    assert not api.exists(target)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"stages": [HOURLY, ONCE]}, "/stages"),
        ({"stages": [ONCE] * 33}, "/stages"),
        ({"stages": ONCE}, "/stages"),
        ({"stages": [ONCE], "then": "drop"}, "/then"),
    ],
    ids=["after an endless one", "33 stages", "not a list", "unknown then"],
)
def test_impossible_policy_leaves_the_old_one_in_force(host, body, field):
    target = path("retry-policies", host.retry_policy(*[ONCE] * 32))
    assert host.api.request("PUT", target, body).expect(400)["field"].startswith(field)
    assert host.api.get(target)["stages"] == [ONCE] * 32


def test_unknown_name_is_refused_everywhere(host):
    arguments = {"x-retry-policy": "нет такой"}
    with precondition_failed("нет такой"):
        host.queue("orders", arguments)
    for kind, body in [
        ("queues", {"arguments": arguments}),
        ("policies", {"pattern": "", "definition": {"retry": "нет такой"}}),
    ]:
        target = path(kind, host.name, "orders")
        assert "нет такой" in host.api.request("PUT", target, body).expect(400)["reason"]
        assert not host.api.exists(target)


def test_name_must_be_text(host):
    with precondition_failed("x-retry-policy"):
        host.queue("orders", {"x-retry-policy": 7})


@pytest.mark.parametrize("named_by", ["queue", "policy"])
def test_policy_in_use_cannot_be_deleted(host, named_by):
    name = host.retry_policy(ONCE)
    if named_by == "queue":
        user = host.queue("orders", {"x-retry-policy": name}).target()
    else:
        user = host.policy("^orders", {"retry": name})
    reason = host.api.request("DELETE", path("retry-policies", name)).expect(400)["reason"]
    assert user.split("/")[-1] in reason
    host.api.delete(user)
    host.api.delete(path("retry-policies", name))


@pytest.fixture
def document():
    """The queue comes before the policy that it names."""
    return {
        "queues": [{"name": "orders", "arguments": {"x-retry-policy": "patient"}}],
        "retry-policies": [{"name": "patient", "stages": PATIENT}],
    }


def test_document_brings_a_policy_and_its_queue_and_exports_them(own_api, document):
    report = own_api.post("definitions", document, report=True)
    assert {each["kind"] for each in report["changes"]} == {"queues", "retry_policies"}
    assert own_api.post("definitions", document, report=True)["changes"] == []
    for native in (True, False):
        exported = own_api.get("definitions", native=native)
        assert exported["retry_policies"] == document["retry-policies"]
        assert own_api.post("definitions", exported, report=True)["changes"] == []


def test_document_with_an_impossible_policy_changes_nothing(own_api, document):
    document["retry-policies"].append({"name": "hasty", "stages": [{"every": "0s"}]})
    error = own_api.request("POST", "definitions", document).expect(400)
    assert error["field"].startswith("/retry-policies/1/stages/0")
    assert own_api.get("retry-policies") == own_api.get("queues") == []


def test_policy_in_use_is_pruned_only_with_its_users(own_api, document):
    own_api.post("definitions", document)
    own_api.request("POST", "definitions", {"retry_policies": []}, prune=True).expect(400)
    own_api.post("definitions", {"retry_policies": [], "queues": []}, prune=True)
    assert own_api.get("retry-policies") == []


def test_change_is_a_version_that_can_be_undone(own_api):
    own_api.put("retry-policies/patient", {"stages": PATIENT})
    version = own_api.get("definitions-history")[0]["version"]
    own_api.put("retry-policies/patient", {"stages": []})
    assert_fields(own_api.get("audit")[0], action="PUT /api/retry-policies/patient")
    own_api.post(path("definitions-history", version, "restore"))
    assert own_api.get("retry-policies/patient")["stages"] == PATIENT


@either_stop
def test_policy_survives_a_restart(own_broker, own_api, document, kill):
    own_api.post("definitions", document)
    own_broker.restart(kill=kill)
    assert own_api.get("retry-policies") == document["retry-policies"]
    assert own_api.status("DELETE", "retry-policies/patient") == 400
