"""Importing and exporting definitions."""

import codecs
import json
from pathlib import Path

import pytest
from harness.amqp import unique
from harness.api import Api, assert_fields, names, path
from harness.logins import rabbit_hash

RABBIT_EXPORT = Path(__file__).with_name("rabbit_export.json")
KINDS = {"vhosts", "users", "permissions", "topic_permissions", "parameters"}
KINDS |= {"exchanges", "queues", "bindings", "policies"}

waybill_only = pytest.mark.waybill_only


def topology(vhost):
    common = {"vhost": vhost, "durable": True, "auto_delete": False, "arguments": {}}
    binding = {"source": "events", "destination": "orders", "destination_type": "queue"}
    return {
        "exchanges": [common | {"name": "events", "type": "topic", "internal": False}],
        "queues": [common | {"name": "orders"}],
        "bindings": [binding | {"vhost": vhost, "routing_key": "order.#", "arguments": {}}],
    }


def summary(report):
    return sorted((each["action"], each["kind"], each["name"]) for each in report["changes"])


def test_imported_topology_routes(api, vhost):
    assert [api.status("POST", "definitions", topology(vhost)) for _ in range(2)] == [204, 204]
    assert api.publish(vhost, "order.paid", "a", "events")
    assert api.drain(vhost, "orders") == ["a"]


def test_export_has_rabbitmqs_shape(api, vhost):
    api.post("definitions", topology(vhost))
    export = api.get("definitions")
    assert set(export) >= KINDS | {"rabbit_version"}
    assert vhost in names(export["vhosts"])
    ours = {k: [each for each in export[k] if each["vhost"] == vhost] for k in topology(vhost)}
    assert ours["exchanges"] == topology(vhost)["exchanges"]
    assert ours["bindings"] == topology(vhost)["bindings"]
    (queue,) = ours["queues"]
    assert_fields(queue, name="orders", durable=True, auto_delete=False)


def test_export_leaves_out_exclusive_queues_and_their_bindings(api, vhost, connect):
    channel = connect(virtual_host=vhost).channel()
    channel.queue_declare("mine", exclusive=True)
    channel.queue_bind("mine", "amq.fanout")
    assert_fields(api.get(path("definitions", vhost)), queues=[], bindings=[], exchanges=[])


def test_one_virtual_host_is_copied_to_another(api, vhost, cleanup):
    api.post("definitions", topology(vhost))
    export = api.get(path("definitions", vhost))
    assert "users" not in export
    assert "vhost" not in export["queues"][0]
    copy = unique("vhost")
    api.put(path("vhosts", copy))
    cleanup.callback(api.delete, path("vhosts", copy))
    api.post(path("definitions", copy), export)
    assert api.publish(copy, "order.paid", "a", "events")
    assert (api.drain(copy, "orders"), api.drain(vhost, "orders")) == (["a"], [])


def test_rabbitmq_export_imports_and_works(api, connect, cleanup):
    cleanup.callback(api.request, "DELETE", "users/till")
    cleanup.callback(api.request, "DELETE", path("vhosts", "магазин"))
    api.post("definitions", RABBIT_EXPORT.read_bytes())
    till = api.as_user("till", "secret")
    assert connect(virtual_host="магазин", **till.login).is_open
    for body in "abc":
        assert till.publish("магазин", "order.paid", body, "events")
    assert till.drain("магазин", "orders") == ["b", "c"]
    assert till.get(path("queues", "магазин", "receipts"))["type"] == "quorum"
    assert api.get(path("vhost-limits", "магазин"))[0]["value"] == {"max-queues": 50}
    assert names(api.get(path("operator-policies", "магазин"))) == ["cap"]
    assert api.get("users/till/topic-permissions")[0]["write"] == "^order\\."


@waybill_only
@pytest.mark.parametrize("native", [False, True], ids=["rabbitmq", "native"])
def test_export_with_secrets_rebuilds_a_broker(own_api, new_broker, native):
    own_api.post("definitions", RABBIT_EXPORT.read_bytes())
    own_api.add_user("clerk", "пароль", "management")
    export = own_api.get("definitions", secrets=True, native=native)
    assert ("parameters" in export, "rabbit_version" in export) == (not native, not native)
    assert ("vhost_limits" in export, "operator_policies" in export) == (native, native)
    second = Api(new_broker().start().http_port)
    second.post("definitions", export)
    assert second.get("definitions", secrets=True, native=native) == export
    assert second.as_user("clerk", "пароль").get("whoami")["name"] == "clerk"


@waybill_only
def test_default_export_changes_nothing_and_keeps_passwords(own_api):
    own_api.post("definitions", RABBIT_EXPORT.read_bytes())
    export = own_api.get("definitions")
    assert own_api.post("definitions", export, report=True, prune=True)["changes"] == []
    assert own_api.as_user("till", "secret").get("whoami")["name"] == "till"


@waybill_only
def test_short_form_gets_the_defaults(own_api):
    document = {
        "exchanges": [{"name": "events"}],
        "queues": [{"name": 417}],
        "bindings": [{"source": "events", "destination": 417}],
        "operator-policies": [{"name": "cap", "pattern": "", "definition": {"max-length": 9}}],
    }
    own_api.post("definitions", document)
    assert_fields(own_api.get("exchanges/%2F/events"), type="direct", durable=True)
    assert_fields(own_api.get("queues/%2F/417"), durable=True, operator_policy="cap")
    assert own_api.publish("/", "", "a", "events")


@waybill_only
def test_byte_order_mark_crlf_and_cyrillic_work(api, vhost):
    text = json.dumps({"queues": [{"name": "заказы"}]}, ensure_ascii=False, indent=1)
    api.post(path("definitions", vhost), codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode())
    assert names(api.get(path("queues", vhost))) == ["заказы"]


@waybill_only
def test_second_import_changes_nothing_and_makes_no_version(api, vhost, cleanup):
    user = unique("user")
    cleanup.callback(api.request, "DELETE", path("users", user))
    document = topology(vhost) | {"users": [{"name": user, "password": "p", "tags": []}]}
    first = api.post("definitions", document, report=True)
    assert [each["action"] for each in first["changes"]] == ["add"] * 4
    assert api.post("definitions", document, report=True)["changes"] == []
    assert api.get("definitions-history")[0]["version"] == first["version"]


@waybill_only
def test_dry_run_reports_what_the_real_run_does(api, vhost):
    policy = {"vhost": vhost, "name": "short", "pattern": "", "definition": {"max-length": 1}}
    api.post("definitions", {"policies": [policy]})
    document = topology(vhost) | {"policies": [policy | {"priority": 3}]}
    before = api.get("definitions"), api.get("definitions-history")
    plan = api.post("definitions", document, dry_run=True)
    assert (api.get("definitions"), api.get("definitions-history")) == before
    assert ("add", "queues", f"{vhost} orders") in summary(plan)
    (change,) = [each for each in plan["changes"] if each["action"] == "change"]
    assert (change["before"]["priority"], change["after"]["priority"]) == (0, 3)
    assert api.post("definitions", document, report=True)["changes"] == plan["changes"]


@waybill_only
def test_unclear_dry_run_is_not_taken_for_a_real_one(api, vhost):
    refusal = api.request("POST", "definitions", topology(vhost), dry_run=1).expect(400)
    assert "dry_run" in refusal["reason"]
    assert api.get(path("queues", vhost)) == []


@waybill_only
def test_what_has_no_meaning_here_is_reported_as_ignored(api, vhost):
    shovel = {"vhost": vhost, "component": "shovel", "name": "mover", "value": {}}
    report = api.post("definitions", {"parameters": [shovel]}, report=True)
    assert report["changes"] == []
    assert "shovel" in " ".join(report["ignored"])


@waybill_only
@pytest.mark.parametrize(
    ("kind", "item", "field"),
    [
        ("queues", {"name": "q", "arguments": {"x-max-length": "x"}}, "/queues/1/arguments"),
        ("queues", {"name": "q", "vhost": "nowhere"}, "/queues/1/vhost"),
        ("queues", {"durable": True}, "/queues/1/name"),
        ("queues", {"name": "amq.mine"}, "/queues/1"),
        ("queues", {"name": "old", "arguments": {"x-max-length": 2}}, "/queues/1"),
        ("queues", {"name": "orders", "arguments": {"x-max-length": 2}}, "/queues/1"),
        ("exchanges", {"name": "e", "type": "magic"}, "/exchanges/1/type"),
        ("bindings", {"source": "missing", "destination": "orders"}, "/bindings/1/source"),
        ("bindings", {"source": "events", "destination": "missing"}, "/bindings/1/destination"),
        (
            "policies",
            {"name": "p", "pattern": "(", "definition": {"expires": 9}},
            "/policies/0/pattern",
        ),
        (
            "permissions",
            {"user": "no", "configure": "", "write": "", "read": ""},
            "/permissions/0/user",
        ),
    ],
)
def test_one_bad_item_is_pointed_at_and_nothing_changes(api, vhost, kind, item, field):
    api.add_queue(vhost, "old", {"x-max-length": 1})
    document = topology(vhost) | {"vhosts": [{"name": unique("vhost")}]}
    document.setdefault(kind, []).append({"vhost": vhost} | item)
    before = api.get("definitions"), api.get("definitions-history")
    for dry_run in (True, False):
        refusal = api.request("POST", "definitions", document, dry_run=dry_run).expect(400)
        assert f"{refusal['field']}/".startswith(f"{field}/"), refusal
    assert (api.get("definitions"), api.get("definitions-history")) == before


@waybill_only
def test_import_past_the_queue_limit_changes_nothing(api, vhost):
    api.put(path("vhost-limits", vhost, "max-queues"), {"value": 1})
    document = {"queues": [{"name": "a"}, {"name": "b"}]}
    assert (
        "limit" in api.request("POST", path("definitions", vhost), document).expect(400)["reason"]
    )
    assert api.get(path("queues", vhost)) == []


@waybill_only
@pytest.mark.parametrize(
    ("document", "field", "nearest"),
    [
        ({"qeues": []}, "/qeues", "queues"),
        ({"queues": [{"name": "q", "durabel": True}]}, "/queues/0/durabel", "durable"),
    ],
)
def test_unknown_key_is_refused_with_the_nearest_valid_one(api, document, field, nearest):
    refusal = api.request("POST", "definitions", document).expect(400)
    assert refusal["field"] == field
    assert nearest in refusal["reason"]


@waybill_only
class TestPrune:
    def test_nothing_is_removed_without_it(self, api, vhost):
        api.add_queue(vhost, "old")
        api.post(path("definitions", vhost), {"queues": [{"name": "new"}]})
        assert names(api.get(path("queues", vhost))) == ["new", "old"]

    def test_only_kinds_with_a_key_are_pruned(self, own_api):
        own_api.post("definitions", topology("/"))
        own_api.add_queue("/", "old")
        document = {"queues": [{"name": "orders"}]}
        report = own_api.post("definitions", document, prune=True, report=True)
        assert summary(report) == [("remove", "queues", "/ old")]
        assert names(own_api.get("queues")) == ["orders"]
        assert own_api.publish("/", "order.paid", "a", "events")

    def test_other_virtual_hosts_are_left_alone(self, own_api):
        own_api.put("vhosts/shop")
        own_api.add_queue("shop", "gone")
        own_api.add_queue("/", "kept")
        own_api.post("definitions/shop", {"queues": [], "exchanges": []}, prune=True)
        assert names(own_api.get("queues")) == ["kept"]
        assert own_api.exists("exchanges/shop/amq.direct")

    @pytest.mark.parametrize("document", [{"queues": []}, {"vhosts": [{"name": "/"}]}], ids=str)
    def test_messages_are_never_pruned(self, own_api, document):
        own_api.put("vhosts/shop")
        own_api.add_queue("shop", "empty")
        own_api.add_queue("shop", "orders")
        own_api.publish("shop", "orders", "a")
        refusal = own_api.request("POST", "definitions", document, prune=True).expect(400)
        assert "message" in refusal["reason"]
        assert names(own_api.get("queues")) == ["empty", "orders"]

    def test_caller_is_never_pruned(self, own_api):
        boss = own_api.add_user("boss", "p", "administrator")
        other = {"name": "other", "password_hash": rabbit_hash("p"), "tags": ["administrator"]}
        refusal = boss.request("POST", "definitions", {"users": [other]}, prune=True).expect(400)
        assert "boss" in refusal["reason"]
        assert not boss.exists("users/other")
