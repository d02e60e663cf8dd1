"""Connections, channels and consumers, as the API shows and closes them."""

import pytest
from harness.amqp import Consumer, publish, round_trip
from harness.api import assert_fields, names, path
from harness.logins import wait_for_forced_close


@pytest.fixture
def user(new_user, vhost):
    return new_user(vhost=vhost)


@pytest.fixture
def client(connect, user, vhost):
    properties = {"connection_name": "касса-7"}
    return connect(virtual_host=vhost, heartbeat=30, client_properties=properties, **user.login)


@pytest.fixture
def name(api, vhost, client):
    return api.wait_for_list(path("vhosts", vhost, "connections"), 1)[0]["name"]


def test_connection_is_described(api, amqp_port, vhost, user, client, name):
    client.channel()
    shown = api.wait_for(path("connections", name), channels=1, state="running")
    assert name == f"127.0.0.1:{shown['peer_port']} -> 127.0.0.1:{amqp_port}"
    assert_fields(shown, user=user.user, vhost=vhost, protocol="AMQP 0-9-1", auth_mechanism="PLAIN")
    assert_fields(shown, peer_host="127.0.0.1", port=amqp_port, ssl=False, type="network")
    assert_fields(shown, timeout=30, frame_max=131072, user_provided_name="касса-7")
    assert shown["client_properties"]["connection_name"] == "касса-7"
    assert min(shown["recv_oct"], shown["send_oct"], shown["connected_at"]) > 0
    assert name in names(api.get("connections"))


def test_channel_is_described(api, vhost, user, client, name):
    channel = client.confirming_channel()
    channel.basic_qos(prefetch_count=2)
    channel.queue_declare("orders", durable=True)
    publish(channel, "orders", "a", "b", "c")
    Consumer(channel, "orders").wait_for(2)
    channel_name = f"{name} (1)"
    shown = api.wait_for(path("channels", channel_name), messages_unacknowledged=2)
    assert_fields(shown, number=1, user=user.user, vhost=vhost, consumer_count=1)
    assert_fields(shown, confirm=True, transactional=False, prefetch_count=2)
    assert shown["connection_details"]["name"] == name
    assert names(api.get(path("connections", name, "channels"))) == [channel_name]
    assert names(api.get(path("vhosts", vhost, "channels"))) == [channel_name]
    assert channel_name in names(api.get("channels"))
    channel.close()
    api.wait_for_list(path("vhosts", vhost, "channels"), 0)


def test_consumer_is_described(api, vhost, client, name):
    channel = client.channel()
    channel.basic_qos(prefetch_count=5)
    queue = api.add_queue(vhost, "orders")
    consumer = Consumer(channel, "orders", consumer_tag="till", arguments={"x-priority": 3})
    api.wait_for(path("channels", f"{name} (1)"), consumer_count=1)
    (shown,) = api.wait_for_list(path("consumers", vhost), 1)
    assert_fields(shown, consumer_tag="till", queue={"name": "orders", "vhost": vhost})
    assert_fields(shown, ack_required=True, exclusive=False, active=True, prefetch_count=5)
    assert shown["arguments"] == {"x-priority": 3}
    assert_fields(shown["channel_details"], connection_name=name, number=1)
    assert shown["queue"] in [each["queue"] for each in api.get("consumers")]
    assert api.wait_for(queue, consumers=1)["consumer_details"][0]["consumer_tag"] == "till"
    consumer.cancel()
    api.wait_for_list(path("consumers", vhost), 0)


def test_connection_is_closed_with_the_given_reason(api, vhost, client, name):
    api.delete(path("connections", name), headers={"X-Reason": "moving house"})
    assert wait_for_forced_close(client) == "CONNECTION_FORCED - moving house"
    api.wait_for_list(path("vhosts", vhost, "connections"), 0)


def test_connections_of_one_user_are_listed_and_closed(api, vhost, user, client, connect):
    second = connect(virtual_host=vhost, **user.login)
    bystander = connect(virtual_host=vhost).channel()
    target = path("connections", "username", user.user)
    assert [each["user"] for each in api.wait_for_list(target, 2)] == [user.user] * 2
    api.delete(target)
    wait_for_forced_close(client)
    wait_for_forced_close(second)
    round_trip(bystander)


@pytest.mark.parametrize("target", ["connections/none", "channels/none"])
def test_missing_connection_or_channel_is_not_found(api, target):
    assert not api.exists(target)
