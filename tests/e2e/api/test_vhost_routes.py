"""Virtual hosts and their limits."""

import pytest
from harness.amqp import channel_error, unique
from harness.api import assert_fields, names, path
from harness.logins import expect_refused_vhost, wait_for_forced_close
from harness.waiting import wait_until
from pika.spec import Queue


def test_virtual_host_is_created_changed_and_deleted(api):
    name = unique("склад/№1 ")
    target = path("vhosts", name)
    assert api.status("PUT", target, {"description": "first"}) == 201
    assert api.status("PUT", target, {"description": "second", "tags": "a,b"}) == 204
    assert_fields(api.get(target), name=name, description="second", tags=["a", "b"])
    assert {"/", name} <= set(names(api.get("vhosts")))
    assert api.status("DELETE", target) == 204
    assert api.status("DELETE", target) == 404
    assert api.request("GET", target).expect(404)["error"] == "Object Not Found"


def test_virtual_host_needs_no_body(api):
    target = path("vhosts", unique("vhost"))
    assert api.status("PUT", target) == 201
    api.delete(target)


def test_new_virtual_host_has_the_standard_exchanges(api, vhost):
    standard = {"", "amq.direct", "amq.fanout", "amq.headers", "amq.match", "amq.topic"}
    assert standard <= set(names(api.get(path("exchanges", vhost))))


def test_creator_gets_full_rights(api, new_user, cleanup):
    admin, name = new_user("administrator"), unique("vhost")
    admin.put(path("vhosts", name))
    cleanup.callback(api.delete, path("vhosts", name))
    assert admin.get(path("vhosts", name, "permissions")) == [
        {"user": admin.user, "vhost": name, "configure": ".*", "write": ".*", "read": ".*"}
    ]


def test_virtual_host_counts_its_messages(api, vhost):
    api.add_queue(vhost, "orders")
    api.publish(vhost, "orders", "a")
    api.wait_for(path("vhosts", vhost), messages=1, messages_ready=1, messages_unacknowledged=0)


def test_deletion_takes_everything_in_it_and_closes_its_connections(api, vhost, new_user, connect):
    user = new_user(vhost=vhost)
    api.add_queue(vhost, "orders")
    api.put(path("policies", vhost, "short"), {"pattern": "", "definition": {"max-length": 1}})
    api.put(path("vhost-limits", vhost, "max-queues"), {"value": 5})
    connection = connect(virtual_host=vhost)
    api.delete(path("vhosts", vhost))
    wait_for_forced_close(connection)
    api.put(path("vhosts", vhost))
    for kind in ("queues", "policies", "vhost-limits"):
        assert api.get(path(kind, vhost)) == []
    assert api.get(path("users", user.user, "permissions")) == []


def test_limits_are_set_listed_and_removed(api, vhost):
    for name, value in [("max-queues", 7), ("max-connections", 3)]:
        assert api.status("PUT", path("vhost-limits", vhost, name), {"value": value}) == 204
    both = {"vhost": vhost, "value": {"max-queues": 7, "max-connections": 3}}
    assert api.get(path("vhost-limits", vhost)) == [both]
    assert both in api.get("vhost-limits")
    api.delete(path("vhost-limits", vhost, "max-queues"))
    assert api.get(path("vhost-limits", vhost))[0]["value"] == {"max-connections": 3}


def test_queue_limit_refuses_one_more_until_it_is_lifted(api, vhost, connect):
    api.put(path("vhost-limits", vhost, "max-queues"), {"value": 1})
    channel = connect(virtual_host=vhost).channel()
    channel.queue_declare("first", durable=True)
    channel.queue_declare("first", durable=True)
    text = f"cannot declare queue 'second': queue limit in vhost '{vhost}' (1) is reached"
    with channel_error(channel, Queue.Declare, 406, f"PRECONDITION_FAILED - {text}"):
        channel.queue_declare("second", durable=True)
    refusal = api.request("PUT", path("queues", vhost, "second"), {"durable": True}).expect(400)
    assert text in refusal["reason"]
    api.put(path("vhost-limits", vhost, "max-queues"), {"value": -1})
    api.add_queue(vhost, "second")


def test_connection_limit_refuses_one_more_until_one_leaves(api, vhost, connect, dial):
    api.put(path("vhost-limits", vhost, "max-connections"), {"value": 1})
    first = connect(virtual_host=vhost)
    listing = path("vhosts", vhost, "connections")
    api.wait_for_list(listing, 1)
    expect_refused_vhost(dial(), vhost, "guest", "guest", ": connection limit (1) is reached")
    first.close()
    wait_until(lambda: not api.get(listing), "the connection to go")
    assert connect(virtual_host=vhost).is_open


@pytest.mark.parametrize(("name", "value"), [("max-ducks", 1), ("max-queues", "many")])
def test_bad_limit_is_refused(api, vhost, name, value):
    assert api.status("PUT", path("vhost-limits", vhost, name), {"value": value}) == 400
    assert api.get(path("vhost-limits", vhost)) == []
