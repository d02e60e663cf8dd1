"""Policies and operator policies, and what they do to queues and exchanges."""

import pytest
from harness.amqp import Consumer, publish
from harness.api import assert_fields, path
from harness.waiting import wait_until

KINDS = ["policies", "operator-policies"]


def set_policy(api, vhost, definition, name="rule", kind="policies", **fields):
    policy = {"pattern": "^orders", "apply-to": "queues", "definition": definition} | fields
    api.put(path(kind, vhost, name), policy)


def kept_of_five(api, vhost, queue="orders"):
    for body in "abcde":
        api.publish(vhost, queue, body)
    return "".join(api.drain(vhost, queue))


@pytest.mark.parametrize("kind", KINDS)
def test_policy_is_created_changed_and_deleted(api, vhost, kind):
    target = path(kind, vhost, "короче")
    policy = {"pattern": "^a", "apply-to": "queues", "priority": 2, "definition": {"max-length": 1}}
    assert api.status("PUT", target, policy) == 201
    policy["definition"] = {"message-ttl": 1000}
    assert api.status("PUT", target, policy) == 204
    shown = policy | {"vhost": vhost, "name": "короче"}
    assert api.get(target) == shown
    assert api.get(path(kind, vhost)) == [shown]
    assert shown in api.get(kind)
    assert [api.status("DELETE", target) for _ in range(2)] == [204, 404]


def test_policy_applies_to_all_with_priority_0_by_default(api, vhost):
    api.put(path("policies", vhost, "rule"), {"pattern": "", "definition": {"max-length": 1}})
    assert_fields(api.get(path("policies", vhost, "rule")), priority=0, **{"apply-to": "all"})


@pytest.mark.parametrize("kind", KINDS)
def test_policy_acts_on_matching_queues_old_and_new_until_deleted(api, vhost, kind):
    old = api.add_queue(vhost, "orders")
    set_policy(api, vhost, {"max-length": 2}, kind=kind)
    api.add_queue(vhost, "orders.new")
    api.add_queue(vhost, "other")
    kept = [kept_of_five(api, vhost, name) for name in ("orders", "orders.new", "other")]
    assert kept == ["de", "de", "abcde"]
    field = "policy" if kind == "policies" else "operator_policy"
    api.wait_for(old, effective_policy_definition={"max-length": 2}, **{field: "rule"})
    api.delete(path(kind, vhost, "rule"))
    assert kept_of_five(api, vhost) == "abcde"


def test_new_limit_trims_what_is_already_queued(api, vhost):
    api.add_queue(vhost, "orders")
    for body in "abc":
        api.publish(vhost, "orders", body)
    set_policy(api, vhost, {"max-length": 1})
    assert api.drain(vhost, "orders") == ["c"]


def test_only_the_policy_of_highest_priority_acts(api, vhost):
    api.add_queue(vhost, "orders")
    set_policy(api, vhost, {"max-length": 3}, "high", priority=5)
    set_policy(api, vhost, {"max-length": 1, "overflow": "reject-publish"}, "low", priority=1)
    assert kept_of_five(api, vhost) == "cde"


@pytest.mark.parametrize(("argument", "policy", "operator"), [(2, 3, 4), (4, 2, 3), (3, 4, 2)])
def test_lowest_limit_wins(api, vhost, argument, policy, operator):
    api.add_queue(vhost, "orders", {"x-max-length": argument})
    set_policy(api, vhost, {"max-length": policy})
    set_policy(api, vhost, {"max-length": operator}, kind="operator-policies")
    assert kept_of_five(api, vhost) == "de"


def test_policy_for_exchanges_leaves_queues_alone(api, vhost):
    api.add_queue(vhost, "orders")
    set_policy(api, vhost, {"max-length": 1}, **{"apply-to": "exchanges"})
    assert kept_of_five(api, vhost) == "abcde"


def test_byte_limit_acts(api, vhost):
    api.add_queue(vhost, "orders")
    set_policy(api, vhost, {"max-length-bytes": 3})
    assert kept_of_five(api, vhost) == "cde"


def test_overflow_mode_acts(api, vhost, connect):
    api.add_queue(vhost, "orders")
    set_policy(api, vhost, {"max-length": 2, "overflow": "reject-publish"})
    channel = connect(virtual_host=vhost).channel()
    publish(channel, "orders", *"abcde")
    assert channel.queue_declare("orders", passive=True).method.message_count == 2
    assert api.drain(vhost, "orders") == ["a", "b"]


def test_ttl_and_dead_letter_route_act(api, vhost, connect):
    api.add_queue(vhost, "orders")
    api.add_queue(vhost, "dead")
    api.post(path("bindings", vhost, "e", "amq.direct", "q", "dead"), {"routing_key": "late"})
    route = {"dead-letter-exchange": "amq.direct", "dead-letter-routing-key": "late"}
    set_policy(api, vhost, {"message-ttl": 10} | route)
    api.publish(vhost, "orders", "a")
    (message,) = Consumer(connect(virtual_host=vhost).channel(), "dead").wait_for(1)
    assert message.headers["x-first-death-reason"] == "expired"


def test_expiry_deletes_an_unused_queue(api, vhost):
    queue = api.add_queue(vhost, "orders")
    set_policy(api, vhost, {"expires": 50})
    wait_until(lambda: not api.exists(queue), "the queue to expire")


def test_policy_is_not_an_argument_on_redeclaration(api, vhost, connect):
    queue = api.add_queue(vhost, "orders")
    set_policy(api, vhost, {"max-length": 1})
    connect(virtual_host=vhost).channel().queue_declare("orders", durable=True)
    assert "x-max-length" not in api.get(queue)["arguments"]


def test_alternate_exchange_acts_until_the_policy_is_deleted(api, vhost):
    exchange = path("exchanges", vhost, "orders")
    api.put(exchange, {"type": "direct"})
    api.add_queue(vhost, "rest")
    api.post(path("bindings", vhost, "e", "amq.fanout", "q", "rest"))
    set_policy(api, vhost, {"alternate-exchange": "amq.fanout"}, **{"apply-to": "exchanges"})
    assert api.get(exchange)["policy"] == "rule"
    assert api.publish(vhost, "unbound", "a", "orders")
    api.delete(path("policies", vhost, "rule"))
    assert not api.publish(vhost, "unbound", "b", "orders")
    assert api.drain(vhost, "rest") == ["a"]


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("policies", {"pattern": "("}),
        ("policies", {"apply-to": "ducks"}),
        ("policies", {"definition": {}}),
        ("policies", {"definition": {"max-ducks": 1}}),
        ("policies", {"definition": {"max-length": -1}}),
        ("policies", {"definition": {"overflow": "explode"}}),
        ("operator-policies", {"definition": {"dead-letter-exchange": "dead"}}),
    ],
    ids=str,
)
def test_bad_policy_is_refused(api, vhost, kind, change):
    policy = {"pattern": "", "apply-to": "queues", "definition": {"max-length": 1}} | change
    assert api.status("PUT", path(kind, vhost, "rule"), policy) == 400
    assert api.get(path(kind, vhost)) == []


@pytest.mark.waybill_only
@pytest.mark.parametrize("kill", [True, False], ids=["kill", "sigterm"])
def test_policies_still_act_after_a_restart(own_broker, own_api, kill):
    api = own_api
    for name in ("orders", "capped", "rest"):
        api.add_queue("/", name)
    api.put("exchanges/%2F/orders", {"type": "direct", "durable": True})
    api.post("bindings/%2F/e/amq.fanout/q/rest")
    set_policy(
        api, "/", {"max-length": 3, "alternate-exchange": "amq.fanout"}, **{"apply-to": "all"}
    )
    set_policy(api, "/", {"max-length": 1}, kind="operator-policies", pattern="^capped$")
    own_broker.restart(kill=kill)
    assert (kept_of_five(api, "/"), kept_of_five(api, "/", "capped")) == ("cde", "e")
    assert api.publish("/", "unbound", "a", "orders")
