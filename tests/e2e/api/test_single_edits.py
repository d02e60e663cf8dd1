"""Editing one definition: a dry run first, and no overwriting of another's edit."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.api import Api, names, path
from harness.broker import Broker

pytestmark = pytest.mark.waybill_only

RIGHTS = {"configure": "", "write": "", "read": ""}
POLICY = {"pattern": "a", "definition": {"max-length": 1}}
HOOK = {"exchange": "amq.topic", "verify": "token", "secret": "s3cret", "user": "till"}
# A target, what is put there, and a change to that.
KINDS = [
    ("users/anna", {"password": "first", "tags": []}, {"tags": ["viewer"]}),
    ("vhosts/north", {}, {"description": "North"}),
    ("permissions/%2F/till", RIGHTS, {"read": ".*"}),
    ("topic-permissions/%2F/till/amq.topic", {"write": "", "read": ""}, {"read": ".*"}),
    ("vhost-limits/%2F/max-queues", {"value": 1000}, {"value": 2000}),
    ("policies/%2F/short", POLICY, {"priority": 1}),
    ("operator-policies/%2F/short", POLICY, {"priority": 1}),
    ("retry-policies/slow", {"stages": []}, {"stages": [{"every": "1h"}]}),
    ("hooks/jira", HOOK, {"routing_key": "issues"}),
    ("systems/adr%3Ashop", {}, {"description": "Пермь"}),
    ("groups/shops", {}, {"members": ["adr:*"]}),
    ("routes/prices", {"to": ["adr:*"]}, {"description": "Цены"}),
    ("error-codes/SHOP-0042", {"text": {"en": "No such item"}}, {"retry": False}),
    ("buckets/images", {}, {"description": "Фото"}),
]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    broker = Broker(tmp_path_factory.mktemp("edits")).start()
    api = Api(broker.http_port)
    api.put("users/till", {"password": "", "tags": []})
    yield api
    broker.close()


def tag_of(api, target):
    return api.request("GET", target).headers["ETag"]


@pytest.mark.parametrize(("target", "first", "change"), KINDS, ids=[each[0] for each in KINDS])
def test_definition_is_tried_saved_and_guarded(api, target, first, change):
    def try_out(method, body=None, **options):
        versions = api.get("definitions-history")
        report = api.request(method, target, body, dry_run=True, **options).expect(200)
        assert api.get("definitions-history") == versions
        return report["changes"]

    only_new = {"If-None-Match": "*"}
    assert try_out("PUT", first, headers=only_new)[0]["action"] == "add"
    assert not api.exists(target)
    api.request("PUT", target, first, headers=only_new).expect(204 if "limits" in target else 201)
    assert api.status("PUT", target, first | change, headers=only_new) == 412
    assert try_out("PUT", first) == []

    as_read = {"If-Match": tag_of(api, target)}
    (tried,) = try_out("PUT", first | change, headers=as_read)
    assert tried["action"] == "change" and tried["before"] != tried["after"]
    api.put(target, first | change, headers=as_read)
    saved = tag_of(api, target)
    for method, body in (("PUT", first), ("DELETE", None)):
        for dry_run in (True, False):
            refusal = api.request(method, target, body, headers=as_read, dry_run=dry_run)
            assert refusal.expect(412)["error"] == "precondition_failed"

    assert {each["action"] for each in try_out("DELETE")} == {"remove"}
    api.delete(target, headers={"If-Match": saved})
    assert api.status("PUT", target, first, headers={"If-Match": saved}) == 412


def test_one_of_several_who_create_a_user_at_once_wins(api):
    def create(password):
        user = {"password": password, "tags": ["management"]}
        return api.status("PUT", "users/raced", user, headers={"If-None-Match": "*"})

    passwords = ["one", "two", "three"]
    with ThreadPoolExecutor(3) as pool:
        statuses = list(pool.map(create, passwords))
    assert sorted(statuses) == [201, 412, 412]
    assert api.as_user("raced", passwords[statuses.index(201)]).status("GET", "whoami") == 200


def test_tag_follows_neither_traffic_nor_secrets(hub, shop):
    target = path("systems", shop.address)
    before = tag_of(hub.api, target)
    hub.route("all", shop.address)
    shop.send("receipt")
    assert tag_of(hub.api, target) == before
    hub.api.add_user("anna", "first")
    before = tag_of(hub.api, "users/anna")
    hub.api.add_user("anna", "second")
    assert tag_of(hub.api, "users/anna") == before


def test_dry_run_is_never_taken_for_a_real_one(own_host):
    host = own_host
    queue = host.queue()
    queue.publish("kept")
    host.channel.queue_declare("mine", exclusive=True)
    assert host.api.status("DELETE", queue.target("contents"), dry_run=True) == 400
    assert host.api.status("DELETE", path("queues", host.name, "mine"), dry_run=True) == 400
    assert host.api.status("DELETE", queue.target(), dry_run="yes") == 400
    assert host.api.status("DELETE", queue.target(), dry_run=True) == 200
    assert names(host.api.get(path("queues", host.name))) == ["mine", "orders"]
    assert queue.payloads() == ["kept"]


def test_history_is_narrowed_to_one_definition(api):
    api.post("definitions", {"groups": [{"name": "ural"}, {"name": "volga"}]})
    api.put("groups/volga", {"description": "Волга"})
    api.put("groups/ural", {"description": "Урал"})
    versions = api.get("definitions-history", kind="groups", name="ural")
    changes = [[(c["action"], c["name"]) for c in each["changes"]] for each in versions]
    assert changes == [[("change", "ural")], [("add", "ural")]]
    assert api.status("GET", "definitions-history", kind="gropus") == 400
    assert api.status("GET", "definitions-history", name="ural") == 400
