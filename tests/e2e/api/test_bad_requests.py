"""A bad request gets a 4xx that says what is wrong, and changes nothing."""

import codecs
import http.client
import json

import pytest
from harness.api import Api, path
from harness.broker import HOST
from harness.logins import rabbit_hash
from harness.waiting import PATIENCE_S

MESSAGE = {"routing_key": "q", "payload": "x", "payload_encoding": "string", "properties": {}}
WISH = {"count": 1, "ackmode": "ack_requeue_true", "encoding": "auto"}
POLICY = {"pattern": "", "definition": {"max-length": 1}}
RIGHTS = {"configure": "", "write": "", "read": ""}
PUBLISH = "POST exchanges/{}/amq.default/publish"
MIB = 2**20

BAD_FIELDS = [
    ("PUT queues/{}/new", {"durable": "perhaps"}, "/durable"),
    ("PUT queues/{}/new", {"arguments": 7}, "/arguments"),
    ("PUT queues/{}/new", {"arguments": {"x-max-length": -1}}, "/arguments"),
    ("PUT exchanges/{}/new", {"type": "magic"}, "/type"),
    ("PUT exchanges/{}/new", {"type": "direct", "internal": []}, "/internal"),
    ("POST bindings/{}/e/amq.direct/q/q", {"routing_key": {}}, "/routing_key"),
    ("POST bindings/{}/e/amq.direct/q/q", {"routing_key": "k" * 256}, "/routing_key"),
    (PUBLISH, {"routing_key": "q", "properties": {}}, "/payload"),
    (PUBLISH, MESSAGE | {"payload_encoding": "morse"}, "/payload_encoding"),
    (PUBLISH, MESSAGE | {"payload_encoding": "base64", "payload": "!?"}, "/payload"),
    (PUBLISH, MESSAGE | {"properties": {"priority": 256}}, "/properties/priority"),
    (PUBLISH, MESSAGE | {"properties": {"message_id": "m" * 256}}, "/properties/message_id"),
    (PUBLISH, MESSAGE | {"properties": {"headers": "none"}}, "/properties/headers"),
    ("POST queues/{}/q/get", WISH | {"count": "many"}, "/count"),
    ("POST queues/{}/q/get", WISH | {"count": -1}, "/count"),
    ("POST queues/{}/q/get", WISH | {"ackmode": "keep"}, "/ackmode"),
    ("POST queues/{}/q/get", WISH | {"encoding": "morse"}, "/encoding"),
    ("PUT policies/{}/new", {"definition": {"max-length": 1}}, "/pattern"),
    ("PUT policies/{}/new", POLICY | {"pattern": "("}, "/pattern"),
    ("PUT policies/{}/new", POLICY | {"priority": "high"}, "/priority"),
    ("PUT policies/{}/new", POLICY | {"apply-to": "ducks"}, "/apply-to"),
    ("PUT policies/{}/new", POLICY | {"definition": {"expires": "x"}}, "/definition/expires"),
    ("PUT permissions/{}/guest", RIGHTS | {"write": "["}, "/write"),
    ("PUT permissions/{}/guest", {"configure": "", "write": ""}, "/read"),
    ("PUT topic-permissions/{}/guest", {"exchange": "e", "write": "", "read": "("}, "/read"),
    ("PUT vhost-limits/{}/max-queues", {"value": "many"}, "/value"),
    ("PUT users/new", {"password": "p", "tags": {"a": 1}}, "/tags"),
    ("PUT users/new", {"password_hash": "!?", "tags": ""}, "/password_hash"),
    (
        "PUT users/new",
        {"password_hash": rabbit_hash("p"), "hashing_algorithm": "rot13"},
        "/hashing_algorithm",
    ),
    ("POST users/bulk-delete", {"users": {}}, "/users"),
    ("POST tokens", {"name": "ci", "expires_in": "soon"}, "/expires_in"),
    ("PUT cluster-name", {}, "/name"),
]


@pytest.mark.waybill_only
@pytest.mark.parametrize(
    ("route", "body", "field"), BAD_FIELDS, ids=[f"{r} {f}" for r, _, f in BAD_FIELDS]
)
def test_refusal_names_the_field(api, vhost, route, body, field):
    api.add_queue(vhost, "q")
    before = api.get("definitions")
    method, target = route.format(vhost).split()
    refusal = api.request(method, target, body).expect(400)
    assert refusal["error"] == "bad_request"
    assert f"{refusal['field']}/".startswith(f"{field}/"), refusal
    assert refusal["reason"]
    assert api.get("definitions") == before
    assert api.drain(vhost, "q") == []


@pytest.mark.parametrize(
    "body",
    [
        b'{"durable": ',
        b"durable=true",
        b'{"arguments": {"a": "\xff"}}',
        pytest.param(b"[1]", marks=pytest.mark.waybill_only),
        pytest.param(b"{} {}", marks=pytest.mark.waybill_only),
    ],
)
def test_body_that_is_not_a_json_object_is_refused(api, vhost, body):
    assert api.request("PUT", path("queues", vhost, "q"), body).expect(400)["reason"]
    assert api.get(path("queues", vhost)) == []


def test_unknown_path_is_not_found(api):
    assert api.status("GET", "ducks") == 404


def test_wrong_method_is_refused_with_the_right_ones(api):
    response = api.request("DELETE", "overview")
    assert response.status == 405
    assert "GET" in response.headers["Allow"]


@pytest.mark.waybill_only
def test_byte_order_mark_and_crlf_are_accepted(api, vhost):
    body = codecs.BOM_UTF8 + '{\r\n"arguments": {"кто": "я"}\r\n}\r\n'.encode()
    api.put(path("queues", vhost, "q"), body)
    assert api.get(path("queues", vhost, "q"))["arguments"]["кто"] == "я"


@pytest.mark.waybill_only
@pytest.mark.parametrize("levels", [65, 100_000])
def test_deep_nesting_is_refused(api, vhost, levels):
    body = b'{"arguments": {"a": ' + b"[" * levels + b"]" * levels + b"}}"
    assert "64" in api.request("PUT", path("queues", vhost, "q"), body).expect(400)["reason"]


@pytest.mark.waybill_only
@pytest.mark.parametrize("name", ["q" * 256, "%zz"], ids=["long", "escape"])
def test_impossible_name_is_refused(api, vhost, name):
    assert api.request("PUT", f"queues/{vhost}/{name}", {}).expect(400)["reason"]
    assert api.get(path("queues", vhost)) == []


@pytest.mark.waybill_only
@pytest.mark.parametrize(
    ("route", "limit"),
    [("PUT queues/{}/q", MIB), ("POST definitions", 64 * MIB), (PUBLISH, 33 * MIB)],
)
def test_oversized_body_is_refused_before_it_is_sent(api, vhost, route, limit):
    method, target = route.format(vhost).split()
    assert api.status(method, target, headers={"Content-Length": str(limit + 1)}) == 413


@pytest.mark.waybill_only
def test_message_over_the_limit_is_refused(new_broker):
    api = Api(new_broker(config='[limits]\nmax_message_size = "1KiB"\n').start().http_port)
    api.add_queue("/", "q")
    method, target = PUBLISH.format("%2F").split()
    api.request(method, target, MESSAGE | {"payload": "x" * 1025}).expect(400, 413)
    api.publish("/", "q", "x" * 1024)
    assert api.drain("/", "q") == ["x" * 1024]


@pytest.mark.waybill_only
def test_change_from_a_page_of_another_site_is_refused(api, vhost):
    target = path("queues", vhost, "q")
    assert api.status("PUT", target, {}, headers={"Origin": "http://other.example"}) == 403
    assert not api.exists(target)
    assert api.status("PUT", target, {}, headers={"Origin": f"http://{HOST}:{api.port}"}) == 201


def test_connection_serves_on_after_a_refusal(api, vhost, cleanup):
    client = http.client.HTTPConnection(HOST, api.port, PATIENCE_S)
    cleanup.callback(client.close)
    client.connect()
    client.auto_open = False
    statuses = []
    for body in ("{", json.dumps({"durable": True})):
        client.request("PUT", f"/api/queues/{vhost}/q", body, api.login_headers())
        response = client.getresponse()
        response.read()
        statuses.append(response.status)
    assert statuses == [400, 201]


@pytest.mark.waybill_only
def test_comment_in_a_body_is_named(api):
    assert "no comment" in api.request("POST", "definitions", b"// ours\n{}").expect(400)["reason"]


@pytest.mark.waybill_only
@pytest.mark.parametrize("selector", [5, "colour = "])
def test_binding_with_a_bad_selector_is_refused(own_api, selector):
    own_api.add_queue("/", "q")
    body = {"arguments": {"x-selector": selector}}
    answer = own_api.request("POST", "bindings/%2F/e/amq.topic/q/q", body).expect(400)
    assert answer["field"] == "/arguments"


WRONG_VALUES = [
    ("PUT queues/{}/new", "x-message-ttl", "5", 'the text "5": it must be a whole number of'),
    ("PUT queues/{}/new", "x-max-length", -1, "-1: it must be a whole number, 0 or more"),
    ("PUT queues/{}/new", "x-single-active-consumer", None, "null: it must be true or false"),
    ("PUT queues/{}/new", "x-dead-letter-exchange", [], "a list: it must be a text"),
    ("PUT queues/{}/new", "x-queue-type", 1, "1: it must be a text"),
    ("PUT exchanges/{}/new", "alternate-exchange", True, "true: it must be a text"),
    ("POST bindings/{}/e/amq.headers/q/q", "x-match", 1, "1: it must be a text"),
    ("POST bindings/{}/e/amq.topic/q/q", "x-selector", {}, "a table: it must be a text"),
    ("PUT policies/{}/new", "overflow", 1, "1: it must be drop-head, reject-publish or"),
]


@pytest.mark.waybill_only
@pytest.mark.parametrize(("route", "name", "value", "words"), WRONG_VALUES)
def test_wrong_argument_is_explained_in_plain_words(api, vhost, route, name, value, words):
    api.add_queue(vhost, "q")
    method, target = route.format(vhost).split()
    given = {name: value}
    body = POLICY | {"definition": given} if "policies" in route else {"arguments": given}
    assert f"'{name}' cannot be {words}" in api.request(method, target, body).expect(400)["reason"]
