"""Rights to the routing keys of a topic exchange."""

import pytest
from harness.amqp import channel_error, drain, publish
from harness.api import path
from pika.spec import Basic, Queue

RULE = {"exchange": "amq.topic", "write": r"^sales\.", "read": r"^prices\."}


@pytest.fixture
def user(api, vhost, new_user):
    api.add_queue(vhost, "inbox")
    user = new_user("management", vhost=vhost)
    api.put(path("topic-permissions", vhost, user.user), RULE)
    return user


@pytest.fixture
def channel(connect, vhost, user):
    return connect(virtual_host=vhost, **user.login).confirming_channel()


def refusal(right, key, vhost, user):
    where = f"in exchange 'amq.topic' in vhost '{vhost}'"
    return f"{right} access to topic '{key}' {where} refused for user '{user.user}'"


def refused(channel, method, *details):
    return channel_error(channel, method, 403, f"ACCESS_REFUSED - {refusal(*details)}")


def test_rules_are_listed_and_removed(api, vhost, user):
    target = path("topic-permissions", vhost, user.user)
    shown = RULE | {"user": user.user, "vhost": vhost}
    assert api.get(target) == [shown]
    assert api.get(path("users", user.user, "topic-permissions")) == [shown]
    assert api.get(path("vhosts", vhost, "topic-permissions")) == [shown]
    assert shown in api.get("topic-permissions")
    api.put(target, RULE | {"exchange": "events"})
    assert len(api.get(target)) == 2
    api.delete(f"{target}/events")
    assert api.get(target) == [shown]
    api.delete(target)
    assert not api.exists(target)


def test_publishing_needs_a_key_that_matches_write(api, vhost, user, channel):
    api.post(f"bindings/{vhost}/e/amq.topic/q/inbox", {"routing_key": "#"})
    publish(channel, "sales.today", "allowed", exchange="amq.topic")
    with refused(channel, Basic.Publish, "write", "prices.today", vhost, user):
        publish(channel, "prices.today", "refused", exchange="amq.topic")
    assert api.drain(vhost, "inbox") == ["allowed"]


@pytest.mark.waybill_only
@pytest.mark.parametrize("header", ["CC", "BCC"])
def test_extra_routing_keys_need_the_right_too(vhost, user, channel, header):
    with refused(channel, Basic.Publish, "write", "prices.today", vhost, user):
        publish(channel, "sales.a", "a", exchange="amq.topic", headers={header: ["prices.today"]})


def test_binding_needs_a_key_that_matches_read(vhost, user, channel):
    channel.queue_bind("inbox", "amq.topic", "prices.#")
    with refused(channel, Queue.Bind, "read", "#", vhost, user):
        channel.queue_bind("inbox", "amq.topic", "#")


def test_exchange_without_a_rule_is_open(channel):
    channel.exchange_declare("events", "topic")
    channel.queue_bind("inbox", "events", "#")
    publish(channel, "anything", "a", exchange="events")
    assert drain(channel, "inbox") == ["a"]


def test_pattern_may_name_the_user_and_the_virtual_host(api, vhost, user, connect):
    rule = RULE | {"write": r"^{vhost}\.{username}$"}
    api.put(path("topic-permissions", vhost, user.user), rule)
    channel = connect(virtual_host=vhost, **user.login).confirming_channel()
    publish(channel, f"{vhost}.{user.user}", "a", exchange="amq.topic")
    with refused(channel, Basic.Publish, "write", f"{vhost}.guest", vhost, user):
        publish(channel, f"{vhost}.guest", "a", exchange="amq.topic")


def test_rules_hold_over_http(vhost, user):
    assert user.publish(vhost, "sales.today", "a", "amq.topic") is False
    message = {"routing_key": "x", "payload": "a", "payload_encoding": "string", "properties": {}}
    answer = user.request("POST", f"exchanges/{vhost}/amq.topic/publish", message).expect(400, 401)
    assert refusal("write", "x", vhost, user) in answer["reason"]
    bindings = f"bindings/{vhost}/e/amq.topic/q/inbox"
    user.post(bindings, {"routing_key": "prices.#"})
    assert user.status("POST", bindings, {"routing_key": "#"}) == 401
