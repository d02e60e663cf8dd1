"""Hooks as definitions: one at a time, in a document, and in the history."""

import json

import pytest
from harness.api import names, path
from harness.hooks import SECRET, add_hook, deliver

pytestmark = pytest.mark.waybill_only

HOOK = {"exchange": "amq.topic", "verify": "token", "user": "guest"}


def is_admitted(api, hook, token):
    return deliver(api.port, hook, b"", {"X-Webhook-Token": token}).status != 401


def test_secret_shows_only_in_an_export_that_asks_for_it(own_api):
    document = {"hooks": [HOOK | {"name": "feed", "secret": SECRET}]}
    report = own_api.post("definitions", document, report=True)
    assert report["changes"][0]["after"]["secret"] == "(new)"
    assert (
        own_api.get("hooks")
        == [own_api.get("hooks/feed")]
        == [HOOK | {"name": "feed", "vhost": "/"}]
    )
    for target in ("definitions", path("definitions-history", report["version"]), "audit"):
        assert SECRET not in json.dumps(own_api.get(target))
    assert own_api.get("definitions", secrets=True)["hooks"][0]["secret"] == SECRET


def test_secret_is_kept_unless_given_and_a_rollback_restores_it(own_api):
    hook = add_hook(own_api, "token")
    version = own_api.get("definitions-history")[0]["version"]
    assert own_api.post("definitions", own_api.get("definitions"), report=True)["changes"] == []
    own_api.put(path("hooks", hook), HOOK | {"routing_key": "other"})
    assert is_admitted(own_api, hook, SECRET)
    own_api.put(path("hooks", hook), HOOK | {"secret": "new"})
    assert is_admitted(own_api, hook, "new") and not is_admitted(own_api, hook, SECRET)
    own_api.post(path("definitions-history", version, "restore"))
    assert is_admitted(own_api, hook, SECRET)
    own_api.post("definitions", {"hooks": []}, prune=True)
    assert not is_admitted(own_api, hook, SECRET)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("verify", "gitlab"),
        ("exchange", None),
        ("user", None),
        ("user", "nobody"),
        ("vhost", "nowhere"),
        ("routing_key", "k" * 256),
        ("secret", "s" * 1025),
    ],
    ids=lambda value: str(value)[:12],
)
def test_wrong_field_is_named(api, field, value):
    assert (
        api.request("PUT", "hooks/wrong", HOOK | {field: value}).expect(400)["field"] == f"/{field}"
    )


def test_hook_goes_with_its_user_or_its_virtual_host(api, vhost, new_user):
    user = new_user().user
    hooks = {add_hook(api, "token", user=user), add_hook(api, "token", vhost=vhost)}
    assert hooks <= set(names(api.get("hooks")))
    api.delete(path("users", user))
    api.delete(path("vhosts", vhost))
    assert not hooks & set(names(api.get("hooks")))
