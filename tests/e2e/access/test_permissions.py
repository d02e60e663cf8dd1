"""Configure, write and read rights, which hold alike over AMQP and HTTP."""

import pytest
from harness.amqp import channel_error, publish
from harness.api import path
from harness.logins import expect_refused_vhost
from pika.spec import Basic, Exchange, Queue

MESSAGE = {"routing_key": "q", "payload": "a", "payload_encoding": "string", "properties": {}}
WISH = {"count": 1, "ackmode": "ack_requeue_false", "encoding": "auto"}
DEAD_LETTERS = {"x-dead-letter-exchange": "x"}
ALTERNATE = {"alternate-exchange": "x"}

# Each action over AMQP and over HTTP, in a virtual host with queue q and exchanges x and y.
ACTIONS = {
    "declare-queue": (
        Queue.Declare,
        lambda channel: channel.queue_declare("new", durable=True, arguments=DEAD_LETTERS),
        ("PUT", "queues/{}/new", {"durable": True, "arguments": DEAD_LETTERS}),
    ),
    "delete-queue": (
        Queue.Delete,
        lambda channel: channel.queue_delete("q"),
        ("DELETE", "queues/{}/q", None),
    ),
    "purge": (
        Queue.Purge,
        lambda channel: channel.queue_purge("q"),
        ("DELETE", "queues/{}/q/contents", None),
    ),
    "declare-exchange": (
        Exchange.Declare,
        lambda channel: channel.exchange_declare("new", arguments=ALTERNATE),
        ("PUT", "exchanges/{}/new", {"type": "direct", "arguments": ALTERNATE}),
    ),
    "delete-exchange": (
        Exchange.Delete,
        lambda channel: channel.exchange_delete("x"),
        ("DELETE", "exchanges/{}/x", None),
    ),
    "bind-queue": (
        Queue.Bind,
        lambda channel: channel.queue_bind("q", "x", "new"),
        ("POST", "bindings/{}/e/x/q/q", {"routing_key": "new"}),
    ),
    "unbind-queue": (
        Queue.Unbind,
        lambda channel: channel.queue_unbind("q", "x", "k"),
        ("DELETE", "bindings/{}/e/x/q/q/k", None),
    ),
    "bind-exchange": (
        Exchange.Bind,
        lambda channel: channel.exchange_bind("y", "x", "new"),
        ("POST", "bindings/{}/e/x/e/y", {"routing_key": "new"}),
    ),
    "unbind-exchange": (
        Exchange.Unbind,
        lambda channel: channel.exchange_unbind("y", "x", "k"),
        ("DELETE", "bindings/{}/e/x/e/y/k", None),
    ),
    "publish": (
        Basic.Publish,
        lambda channel: publish(channel, "k", "a", exchange="x"),
        ("POST", "exchanges/{}/x/publish", MESSAGE),
    ),
    "publish-default": (
        Basic.Publish,
        lambda channel: publish(channel, "q", "a"),
        ("POST", "exchanges/{}/amq.default/publish", MESSAGE),
    ),
    "get": (Basic.Get, lambda channel: channel.basic_get("q"), ("POST", "queues/{}/q/get", WISH)),
    "consume": (Basic.Consume, lambda channel: channel.basic_consume("q", print), None),
}
NEEDS = {
    "declare-queue": ["configure queue new", "read queue new", "write exchange x"],
    "delete-queue": ["configure queue q"],
    "purge": ["read queue q"],
    "declare-exchange": ["configure exchange new", "read exchange new", "write exchange x"],
    "delete-exchange": ["configure exchange x"],
    "bind-queue": ["write queue q", "read exchange x"],
    "unbind-queue": ["write queue q", "read exchange x"],
    "bind-exchange": ["write exchange y", "read exchange x"],
    "unbind-exchange": ["write exchange y", "read exchange x"],
    "publish": ["write exchange x"],
    "publish-default": ["write exchange amq.default"],
    "get": ["read queue q"],
    "consume": ["read queue q"],
}


@pytest.fixture
def user(api, vhost, new_user):
    api.add_queue(vhost, "q")
    for name in "xy":
        api.put(path("exchanges", vhost, name), {"type": "direct"})
    for destination in ("q/q", "e/y"):
        api.post(f"bindings/{vhost}/e/x/{destination}", {"routing_key": "k"})
    return new_user("management")


def permit_only(api, user, vhost, needs):
    rights = dict.fromkeys(["configure", "write", "read"], "")
    rights |= {right: f"^{name}$" for right, _, name in map(str.split, needs)}
    api.permit(user.user, vhost, **rights)


def refusal_text(need, vhost, user):
    right, kind, name = need.split()
    return f"{right} access to {kind} '{name}' in vhost '{vhost}' refused for user '{user.user}'"


@pytest.mark.parametrize("action", ACTIONS)
def test_amqp_action_needs_exactly_its_rights(api, vhost, user, connect, action):
    method, act, _ = ACTIONS[action]
    for lacking in NEEDS[action]:
        permit_only(api, user, vhost, set(NEEDS[action]) - {lacking})
        channel = connect(virtual_host=vhost, **user.login).channel()
        text = f"ACCESS_REFUSED - {refusal_text(lacking, vhost, user)}"
        with channel_error(channel, method, 403, text):
            act(channel)
    permit_only(api, user, vhost, NEEDS[action])
    channel = connect(virtual_host=vhost, **user.login).channel()
    act(channel)
    channel.basic_qos(prefetch_count=1)


@pytest.mark.parametrize("action", [name for name, ways in ACTIONS.items() if ways[2]])
def test_http_action_needs_exactly_its_rights(api, vhost, user, action):
    method, template, body = ACTIONS[action][2]
    for lacking in NEEDS[action]:
        permit_only(api, user, vhost, set(NEEDS[action]) - {lacking})
        # RabbitMQ says 400 for a refused publish, and 401 for the rest.
        statuses = (400, 401) if action.startswith("publish") else (401,)
        refusal = user.request(method, template.format(vhost), body).expect(*statuses)
        assert "refused" in refusal["reason"]
    permit_only(api, user, vhost, NEEDS[action])
    user.request(method, template.format(vhost), body).expect(200, 201, 204)


@pytest.mark.waybill_only
def test_http_refusal_names_the_missing_right(api, vhost, user):
    api.permit(user.user, vhost, read="")
    refusal = user.request("DELETE", path("queues", vhost, "q", "contents")).expect(401)
    assert refusal_text("read queue q", vhost, user) in refusal["reason"]


def test_permission_is_set_listed_and_removed(api, vhost, new_user):
    name = new_user().user
    target = path("permissions", vhost, name)
    rights = {"configure": "^a", "write": "^b", "read": ""}
    assert [api.status("PUT", target, rights) for _ in range(2)] == [201, 204]
    shown = rights | {"user": name, "vhost": vhost}
    assert api.get(target) == shown
    assert api.get(path("users", name, "permissions")) == [shown]
    assert shown in api.get("permissions")
    assert shown in api.get(path("vhosts", vhost, "permissions"))
    assert [api.status("DELETE", target) for _ in range(2)] == [204, 404]


def test_permission_needs_its_user_and_virtual_host(api, vhost):
    rights = {"configure": "", "write": "", "read": ""}
    for target in (path("permissions", vhost, "nobody"), "permissions/nowhere/guest"):
        assert api.status("PUT", target, rights) == 400


@pytest.mark.parametrize("tags", [[], ["administrator"]], ids=["plain", "administrator"])
def test_virtual_host_is_closed_without_a_permission(vhost, new_user, dial, tags):
    expect_refused_vhost(dial(), vhost, **new_user(*tags).login)


def test_pattern_matches_anywhere_in_the_name(vhost, new_user, connect):
    user = new_user(vhost=vhost, configure="заказ")
    channel = connect(virtual_host=vhost, **user.login).channel()
    channel.queue_declare("новые-заказы", durable=True)
    text = f"ACCESS_REFUSED - {refusal_text('configure queue цены', vhost, user)}"
    with channel_error(channel, Queue.Declare, 403, text):
        channel.queue_declare("цены", durable=True)


def test_server_named_queue_is_checked_by_its_generated_name(vhost, new_user, connect):
    user = new_user(vhost=vhost, configure=r"^amq\.gen")
    channel = connect(virtual_host=vhost, **user.login).channel()
    assert channel.queue_declare("", exclusive=True).method.queue.startswith("amq.gen")
