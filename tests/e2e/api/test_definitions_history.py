"""Versions of the definitions, and the way back."""

import pytest
from harness.api import names, path

pytestmark = pytest.mark.waybill_only

HISTORY = "definitions-history"
POLICY = {"pattern": "", "definition": {"max-length": 1}}


def latest(api):
    return api.get(HISTORY)[0]["version"]


def restore(version):
    return path(HISTORY, version, "restore")


def test_each_change_is_a_version_with_its_author(own_api):
    boss = own_api.add_user("boss", "p", "administrator")
    boss.post("definitions", {"queues": [{"name": "a"}, {"name": "b"}]})
    second, first, *_ = own_api.get(HISTORY)
    assert second["version"] == first["version"] + 1
    assert (first["user"], second["user"]) == ("guest", "boss")
    assert second["timestamp"] >= first["timestamp"] > 10**12
    assert "queue" in second["summary"]
    detail = own_api.get(path(HISTORY, second["version"]))
    assert [(each["action"], each["name"]) for each in detail.pop("changes")] == [
        ("add", "/ a"),
        ("add", "/ b"),
    ]
    assert detail == second


def test_what_changes_no_definition_is_no_version(api, vhost):
    queue = api.add_queue(vhost, "orders")
    version = latest(api)
    api.add_queue(vhost, "orders")
    api.publish(vhost, "orders", "a")
    api.delete(f"{queue}/contents")
    assert api.status("PUT", queue, {"durable": True, "arguments": {"x-max-length": 1}}) == 400
    assert latest(api) == version


def test_restore_undoes_additions_changes_and_removals(own_api):
    api = own_api
    clerk = api.add_user("clerk", "old password", "management")
    api.permit("clerk")
    api.add_queue("/", "orders", {"x-max-length": 5})
    api.post("bindings/%2F/e/amq.direct/q/orders", {"routing_key": "k"})
    api.put("policies/%2F/short", POLICY)
    version, wanted = latest(api), api.get("definitions", secrets=True)

    api.delete("queues/%2F/orders")
    api.add_user("clerk", "new password")
    api.delete("users/clerk")
    api.put("policies/%2F/short", POLICY | {"priority": 9})
    api.put("vhosts/extra")
    api.add_queue("extra", "q")
    last, changed = latest(api), api.get("definitions", secrets=True)

    plan = api.post(restore(version), dry_run=True)
    assert (latest(api), api.get("definitions", secrets=True)) == (last, changed)
    done = api.post(restore(version))
    assert (done["changes"], done["version"]) == (plan["changes"], last + 1)
    assert api.get("definitions", secrets=True) == wanted
    assert clerk.publish("/", "k", "a", "amq.direct")

    api.delete("queues/%2F/orders/contents")
    api.post(restore(last))
    assert api.get("definitions", secrets=True) == changed


def test_restore_brings_back_a_virtual_host_with_what_it_held(own_api):
    own_api.put("vhosts/shop")
    own_api.add_queue("shop", "orders")
    own_api.post("bindings/shop/e/amq.fanout/q/orders")
    own_api.put("policies/shop/short", POLICY)
    version, wanted = latest(own_api), own_api.get("definitions")
    own_api.delete("vhosts/shop")
    own_api.post(restore(version))
    assert own_api.get("definitions") == wanted


def test_restore_does_not_throw_messages_away(own_api):
    own_api.add_queue("/", "first")
    version = latest(own_api)
    own_api.add_queue("/", "second")
    own_api.publish("/", "second", "a")
    assert "second" in own_api.request("POST", restore(version)).expect(400)["reason"]
    assert own_api.drain("/", "second") == ["a"]


def test_restore_leaves_what_clients_declared(own_broker, own_api, connect):
    own_api.add_queue("/", "first")
    version = latest(own_api)
    own_api.add_queue("/", "second")
    connect(own_broker).channel().queue_declare("theirs", durable=True)
    own_api.post(restore(version))
    assert names(own_api.get("queues")) == ["first", "theirs"]


def test_the_last_100_versions_are_kept(own_api):
    for number in range(103):
        own_api.put("policies/%2F/short", POLICY | {"priority": number})
    versions = [each["version"] for each in own_api.get(HISTORY)]
    assert versions == list(range(versions[0], versions[0] - 100, -1))
    for missing in (versions[0] + 1, versions[-1] - 2):
        assert not own_api.exists(path(HISTORY, missing))
        assert own_api.status("POST", restore(missing)) == 404
