"""declare, delete, purge and list."""

import re

import pytest
from harness.amqp import Consumer, unique
from harness.api import assert_fields, names, path
from harness.logins import wait_for_forced_close

pytestmark = pytest.mark.waybill_only


@pytest.mark.parametrize("name", ["заказы 100%/a?b#c+d", ".."])
def test_queue_is_declared_purged_and_deleted(in_vhost, api, vhost, name):
    target = path("queues", vhost, name)
    arguments = ["x-max-length=5", "shop=0417", 'id="7"', "on=true", "ratio=0.3", "list=[1]"]
    in_vhost("declare", "queue", *(f"--arg={pair}" for pair in arguments), name)
    typed = {"x-max-length": 5, "shop": "0417", "id": "7", "on": True, "ratio": 0.3, "list": [1]}
    assert api.get(target)["durable"]
    assert_fields(api.get(target)["arguments"], **typed)
    assert "inequivalent" in in_vhost.error(1, "declare", "queue", name)
    api.publish(vhost, name, "one")
    in_vhost.error(1, "delete", "queue", name, "--if-empty", "--if-unused")
    in_vhost("purge", name)
    in_vhost("delete", "queue", name, "--if-empty")
    assert name in in_vhost.error(5, "delete", "queue", name)
    in_vhost.error(5, "purge", name)


def test_only_the_named_binding_is_deleted(in_vhost, api, vhost):
    in_vhost("declare", "exchange", "events", "--type", "topic", "--internal")
    assert_fields(api.get(path("exchanges", vhost, "events")), type="topic", internal=True)
    in_vhost("declare", "queue", "q")
    bindings = [
        ["q", "a/б.#"],
        ["q", "a/б.#", "--arg", "n=1"],
        ["q"],
        ["amq.topic", "--to-exchange"],
    ]
    for binding in bindings:
        in_vhost("declare", "binding", "events", *binding)
    in_vhost.error(1, "delete", "exchange", "events", "--if-unused")
    for left, binding in reversed(list(enumerate(bindings))):
        in_vhost("delete", "binding", "events", *binding)
        in_vhost.error(5, "delete", "binding", "events", *binding)
        assert len(api.get(path("exchanges", vhost, "events", "bindings", "source"))) == left
    in_vhost("delete", "exchange", "events", "--if-unused")
    assert not api.exists(path("exchanges", vhost, "events"))


@pytest.mark.parametrize(
    ("kind", "plural"), [("policy", "policies"), ("operator-policy", "operator-policies")]
)
def test_policy_is_declared_listed_and_deleted(in_vhost, kind, plural):
    settings = ["--set", "max-length=9", "--apply-to", "queues", "--priority", "010"]
    in_vhost("declare", kind, "short", "^q", *settings)
    [policy] = in_vhost.json("list", plural)
    assert_fields(policy, pattern="^q", priority=10, definition={"max-length": 9})
    assert policy["apply-to"] == "queues"
    in_vhost("delete", kind, "short")
    assert in_vhost.json("list", plural) == []


def test_vhost_and_its_limit(waybill, api):
    name = unique("shop")
    waybill("declare", "vhost", name, "--description", "Магазин")
    assert api.get(path("vhosts", name))["description"] == "Магазин"
    waybill("declare", "vhost-limit", "max-queues", 7, "--vhost", name)
    assert waybill("list", "vhost-limits", "--vhost", name).split()[-2:] == [name, "7"]
    waybill("delete", "vhost-limit", "max-queues", "--vhost", name)
    assert waybill.json("list", "vhost-limits", "--vhost", name) == []
    waybill("delete", "vhost", name)
    assert not api.exists(path("vhosts", name))


def test_password_and_tags_of_a_user_change_separately(waybill, api):
    name = unique("user")
    assert "empty" in waybill.error(2, "declare", "user", name)
    waybill("declare", "user", name, "--tags", "monitoring", input=b"first\n")
    waybill("declare", "user", name, input=" второй \r\n".encode())
    assert api.as_user(name, " второй ").get("whoami")["tags"] == ["monitoring"]
    waybill("declare", "user", name, "--tags", "management", "--keep-password")
    assert api.as_user(name, " второй ").get("whoami")["tags"] == ["management"]
    waybill("delete", "user", name)
    assert not api.exists(path("users", name))


@pytest.mark.parametrize(("again", "code"), [("hunter2\n", 0), ("hunter3\n", 2)])
def test_terminal_asks_twice_and_does_not_echo(waybill, api, new_user, again, code):
    name = new_user("management").user
    session = waybill.at_terminal("declare", "user", name)
    screen = ""
    for prompt, typed in [("Password: ", "hunter2\n"), ("Again: ", again)]:
        screen += session.expect(prompt)
        session.type(typed)
    session.finish(code)
    assert "hunter" not in screen
    assert api.as_user(name, "hunter2").status("GET", "whoami") == (401 if code else 200)


def test_permission_gives_only_what_is_named(in_vhost, new_user):
    user = new_user().user
    in_vhost("declare", "permission", user, "--read", "^orders$")
    [rights] = in_vhost.json("list", "permissions", "--name", user)
    assert_fields(rights, configure="", write="", read="^orders$")
    in_vhost("delete", "permission", user)
    assert in_vhost.json("list", "permissions", "--name", user) == []


def test_clients_are_listed_and_closed_with_a_reason(waybill, in_vhost, api, vhost, connect):
    api.add_queue(vhost, "orders")
    connection = connect(virtual_host=vhost)
    consumer = Consumer(connection.channel(), "orders")
    assert re.search(f"{vhost} +orders +{consumer.tag}", in_vhost("list", "consumers"))
    assert re.search(r"guest +1 ", in_vhost("list", "channels"))
    [name] = names(in_vhost.json("list", "connections"))
    waybill("delete", "connection", name, "--reason", "maintenance")
    assert "maintenance" in wait_for_forced_close(connection)


def test_table_is_aligned_by_width_on_screen_and_escapes_controls(in_vhost, api, vhost):
    for name in ["orders", "заказы-12", "注文", "a\x1b\n\x9b"]:
        api.add_queue(vhost, name)
    table = in_vhost("list", "queues", "--columns", "name,messages", "--sort", "name")
    assert table.splitlines() == [
        "name               messages",
        r"a\x1b\x0a\xc2\x9b         0",
        "orders                    0",
        "заказы-12                 0",
        "注文                      0",
    ]


def test_list_filters_and_sorts_numbers_as_numbers(in_vhost, api, vhost):
    for name, length in [("shop-a", 10), ("shop-b", 9), ("shop-c", 100), ("erp", 500)]:
        api.add_queue(vhost, name, {"x-max-length": length})
    shops = ["list", "queues", "--name", "shop", "--sort", "arguments.x-max-length"]
    assert names(in_vhost.json(*shops)) == ["shop-b", "shop-a", "shop-c"]
    top = in_vhost.json(*shops, "--reverse", "--limit", 1, "--columns", "name")
    assert top == [{"name": "shop-c"}]
    assert "the nearest is 'messages'" in in_vhost.error(2, "list", "queues", "--sort", "mesages")


def test_queues_show_their_delayed_and_parked_messages(in_host, host):
    queue = host.queue(retry=[])
    queue.park("a", "b")
    queue.publish("c", headers={"x-delay": 3_600_000})
    row = dict(zip(*map(str.split, in_host("list", "queues").splitlines()), strict=False))
    assert_fields(row, messages_ready="0", messages_delayed="1", messages_parked="2")


def test_other_kinds_are_listed(waybill, api, vhost, new_user):
    user = new_user("monitoring", "policymaker", vhost=vhost).user
    topic = {"exchange": "amq.topic", "write": "^a", "read": "^b"}
    api.put(path("topic-permissions", vhost, user), topic)
    api.add_queue(vhost, "q")
    for kind, row in [
        ("users", f"{user} +monitoring,policymaker"),
        ("vhosts", f"{vhost} +0"),
        ("exchanges", f"{vhost} +amq.topic +topic +true"),
        ("bindings", f"{vhost} +queue +q +q"),
        ("topic-permissions", rf"{vhost} +{user} +amq.topic +\^a +\^b"),
        ("audit", rf" *\d+ +\d+-\d\d-\d\d [\d:]+ +guest +\S+ +PUT /api/queues/{vhost}/q"),
    ]:
        assert re.search(f"^{row}$", waybill("list", kind), re.MULTILINE), kind
