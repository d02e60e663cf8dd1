"""Declaring, reading, purging and deleting queues."""

import pytest
from harness.amqp import Consumer, depth, publish, queue_exists
from harness.api import assert_fields, path


@pytest.fixture
def channel(connect, vhost):
    return connect(virtual_host=vhost).confirming_channel()


@pytest.mark.parametrize("name", ["orders", "заказы", "a/b c+d%20?#"])
def test_queue_is_created_once_and_deleted_once(api, vhost, channel, name):
    target = path("queues", vhost, name)
    fields = {"durable": True, "auto_delete": False, "arguments": {"x-max-length": 10}}
    assert [api.status("PUT", target, fields) for _ in range(2)] == [201, 204]
    shown = api.get(target)
    assert_fields(shown, name=name, vhost=vhost, durable=True, auto_delete=False, exclusive=False)
    assert_fields(shown, type="classic", node=api.get("overview")["node"])
    assert shown["arguments"]["x-max-length"] == 10
    assert (vhost, name) in [(each["vhost"], each["name"]) for each in api.get("queues")]
    assert queue_exists(channel.connection, name)
    assert [api.status("DELETE", target) for _ in range(2)] == [204, 404]
    assert not queue_exists(channel.connection, name)


def test_queue_from_the_api_can_be_redeclared_over_amqp(api, vhost, channel):
    arguments = {"x-message-ttl": 60_000, "x-dead-letter-exchange": "dead"}
    api.add_queue(vhost, "orders", arguments)
    assert channel.queue_declare("orders", durable=True, arguments=arguments).method.queue


def test_quorum_queue_shows_its_type(api, vhost):
    assert api.get(api.add_queue(vhost, "orders", {"x-queue-type": "quorum"}))["type"] == "quorum"


def test_queue_counts_messages_bytes_and_consumers(api, vhost, channel):
    target = api.add_queue(vhost, "orders")
    channel.basic_qos(prefetch_count=1)
    publish(channel, "orders", "12345", "12345", "12345")
    Consumer(channel, "orders").wait_for(1)
    counts = {"messages": 3, "messages_ready": 2, "messages_unacknowledged": 1, "consumers": 1}
    api.wait_for(target, state="running", **counts)
    assert api.get(target)["message_bytes_ready"] == 10
    assert_fields(api.get(path("queues", vhost))[0], **counts)


def test_exclusive_queue_is_shown_as_such(api, vhost, channel):
    channel.queue_declare("mine", exclusive=True)
    assert api.get(path("queues", vhost, "mine"))["exclusive"] is True


def test_different_redeclaration_is_refused(api, vhost):
    target = api.add_queue(vhost, "orders", {"x-max-length": 1})
    changed = {"durable": True, "arguments": {"x-max-length": 2}}
    refusal = api.request("PUT", target, changed).expect(400)
    assert refusal["error"] == "bad_request"
    assert "inequivalent arg 'x-max-length'" in refusal["reason"]


def test_purge_empties_the_queue_and_keeps_it(api, vhost, channel):
    target = api.add_queue(vhost, "orders")
    publish(channel, "orders", "a", "b")
    api.delete(f"{target}/contents")
    assert depth(channel, "orders") == 0
    assert api.status("DELETE", path("queues", vhost, "missing", "contents")) == 404


def test_if_empty_spares_a_queue_with_messages(api, vhost, channel):
    target = api.add_queue(vhost, "orders")
    publish(channel, "orders", "a")
    assert api.status("DELETE", f"{target}?if-empty=true") == 400
    assert api.drain(vhost, "orders") == ["a"]
    api.delete(f"{target}?if-empty=true")


def test_if_unused_spares_a_queue_with_a_consumer(api, vhost, channel):
    target = api.add_queue(vhost, "orders")
    consumer = Consumer(channel, "orders")
    assert api.status("DELETE", f"{target}?if-unused=true") == 400
    consumer.cancel()
    api.delete(f"{target}?if-unused=true")


def test_missing_virtual_host_is_not_found(api):
    assert not api.exists("queues/nowhere")
    assert not api.exists("queues/nowhere/orders")
