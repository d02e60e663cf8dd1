"""Taking a user or a right away reaches connections that are already open."""

import pytest
from harness.amqp import Consumer, channel_error, get, publish, round_trip, wait_for_depth
from harness.api import path
from harness.logins import wait_for_forced_close
from harness.waiting import wait_until
from pika.spec import Basic

pytestmark = pytest.mark.waybill_only


@pytest.fixture
def user(api, vhost, new_user):
    api.add_queue(vhost, "orders")
    return new_user("management", vhost=vhost)


@pytest.fixture
def channel(connect, vhost, user):
    return connect(virtual_host=vhost, **user.login).confirming_channel()


def test_deleted_user_is_thrown_out_and_its_deliveries_return(api, vhost, user, channel, connect):
    bystander = connect(virtual_host=vhost).channel()
    publish(channel, "orders", "a")
    get(channel, "orders")
    user.get("whoami")
    api.delete(path("users", user.user))
    assert user.status("GET", "whoami") == 401
    wait_for_forced_close(channel.connection)
    wait_for_depth(bystander, "orders", 1)


def test_losing_a_virtual_host_closes_only_connections_to_it(api, vhost, user, channel, connect):
    api.permit(user.user, "/")
    elsewhere = connect(**user.login).channel()
    api.delete(path("permissions", vhost, user.user))
    wait_for_forced_close(channel.connection)
    round_trip(elsewhere)


def test_losing_write_stops_the_next_publish(api, vhost, user, channel):
    publish(channel, "orders", "before")
    api.permit(user.user, vhost, write="")
    text = (
        f"write access to exchange 'amq.default' in vhost '{vhost}' refused for user '{user.user}'"
    )
    with channel_error(channel, Basic.Publish, 403, f"ACCESS_REFUSED - {text}"):
        publish(channel, "orders", "after")
    assert api.drain(vhost, "orders") == ["before"]


def test_new_topic_rule_stops_the_next_publish(api, vhost, user, channel):
    publish(channel, "k", "before", exchange="amq.topic")
    rule = {"exchange": "amq.topic", "write": "^other$", "read": ""}
    api.put(path("topic-permissions", vhost, user.user), rule)
    where = f"in exchange 'amq.topic' in vhost '{vhost}'"
    text = f"ACCESS_REFUSED - write access to topic 'k' {where} refused for user '{user.user}'"
    with channel_error(channel, Basic.Publish, 403, text):
        publish(channel, "k", "after", exchange="amq.topic")


def test_losing_read_cancels_only_the_consumers_it_covered(api, vhost, user, channel):
    api.add_queue(vhost, "prices")
    cancelled = []
    channel.add_on_cancel_callback(lambda frame: cancelled.append(frame.method.consumer_tag))
    lost, kept = Consumer(channel, "orders"), Consumer(channel, "prices")
    api.permit(user.user, vhost, read="^prices$")
    api.publish(vhost, "orders", "private")
    api.publish(vhost, "prices", "public")
    kept.wait_for(1)
    wait_until(lambda: kept.poll() and cancelled, "the cancel notice")
    assert (cancelled, lost.messages) == ([lost.tag], [])
    assert api.drain(vhost, "orders") == ["private"]


def test_new_right_needs_no_new_connection(api, vhost, user, connect):
    api.permit(user.user, vhost, write="")
    channel = connect(virtual_host=vhost, **user.login).confirming_channel()
    api.permit(user.user, vhost)
    publish(channel, "orders", "a")
    assert api.drain(vhost, "orders") == ["a"]


def test_new_password_leaves_connections_open(api, user, channel):
    api.add_user(user.user, "another", "management")
    round_trip(channel)


def test_losing_a_tag_stops_the_next_request(api, user):
    user.get("overview")
    api.put(path("users", user.user), {"tags": ""})
    assert user.status("GET", "overview") == 401


def test_import_that_prunes_a_user_throws_it_out(own_broker, own_api, connect):
    clerk = own_api.add_user("clerk", "p")
    own_api.permit("clerk")
    connection = connect(own_broker, **clerk.login)
    users = [each for each in own_api.get("definitions")["users"] if each["name"] != "clerk"]
    own_api.post("definitions", {"users": users}, prune=True)
    wait_for_forced_close(connection)
