"""What each tag shows of other people's virtual hosts and connections."""

import pytest
from harness.amqp import Consumer, round_trip
from harness.api import names, path
from harness.logins import wait_for_forced_close

POLICY = {"pattern": "", "apply-to": "queues", "definition": {"max-length": 9}}
LISTS = ["queues", "exchanges", "bindings", "consumers", "connections", "channels", "policies"]
LISTS += ["operator-policies", "vhost-limits"]


@pytest.fixture
def theirs(api, vhost, connect):
    """Guest's channel, in a virtual host that has one of everything."""
    api.add_queue(vhost, "orders")
    for kind in ("policies", "operator-policies"):
        api.put(path(kind, vhost, "short"), POLICY)
    api.put(path("vhost-limits", vhost, "max-queues"), {"value": 9})
    channel = connect(virtual_host=vhost).channel()
    Consumer(channel, "orders")
    for target in (f"vhosts/{vhost}/connections", f"vhosts/{vhost}/channels", f"consumers/{vhost}"):
        api.wait_for_list(target, 1)
    return channel


def lists_that_show(caller, vhost):
    return [kind for kind in LISTS if vhost in str(caller.get(kind))]


def test_management_sees_nothing_of_a_virtual_host_it_has_no_rights_in(
    api, vhost, theirs, new_user
):
    assert lists_that_show(api, vhost) == LISTS
    stranger = new_user("management")
    assert lists_that_show(stranger, vhost) == []
    assert stranger.get("vhosts") == []


@pytest.mark.waybill_only
def test_overview_counts_only_what_the_caller_may_see(api, vhost, theirs, new_user):
    api.add_queue(vhost, "waiting")
    api.publish(vhost, "waiting", "a")
    overview = new_user("management").get("overview")
    assert set(overview["object_totals"].values()) == {0}
    assert overview["queue_totals"]["messages"] == 0


def test_management_sees_and_closes_only_its_own_connections(api, vhost, theirs, new_user, connect):
    (other,) = names(api.get(path("vhosts", vhost, "connections")))
    user = new_user("management", vhost=vhost)
    own = connect(virtual_host=vhost, **user.login)
    (shown,) = user.wait_for_list("connections", 1)
    assert shown["user"] == user.user
    assert user.get("channels") == []
    assert names(user.get(path("vhosts", vhost, "connections"))) == [shown["name"]]
    for method, target in [
        ("GET", path("connections", other)),
        ("GET", path("connections", other, "channels")),
        ("GET", path("channels", f"{other} (1)")),
        ("DELETE", path("connections", other)),
    ]:
        assert user.status(method, target) == 401, target
    round_trip(theirs)
    user.delete(path("connections", shown["name"]))
    wait_for_forced_close(own)


@pytest.mark.waybill_only
@pytest.mark.parametrize("tag", ["management", "monitoring"])
def test_only_an_administrator_closes_another_users_connections(vhost, theirs, new_user, tag):
    assert new_user(tag, vhost=vhost).status("DELETE", "connections/username/guest") == 401
    round_trip(theirs)


def test_monitoring_sees_every_connection_and_closes_none(api, vhost, theirs, new_user):
    (other,) = names(api.get(path("vhosts", vhost, "connections")))
    watcher = new_user("monitoring")
    assert {"connections", "channels"} <= set(lists_that_show(watcher, vhost))
    assert vhost in names(watcher.get("vhosts"))
    assert watcher.get(path("connections", other))["user"] == "guest"
    assert watcher.status("DELETE", path("connections", other)) == 401
    round_trip(theirs)


@pytest.mark.parametrize("tag", ["monitoring", "administrator"])
def test_no_tag_reaches_messages_without_a_permission(api, vhost, new_user, tag):
    queue = api.add_queue(vhost, "orders")
    api.publish(vhost, "orders", "a")
    caller = new_user(tag)
    wish = {"count": 1, "ackmode": "ack_requeue_false", "encoding": "auto"}
    assert caller.status("POST", f"{queue}/get", wish) == 401
    assert caller.status("DELETE", f"{queue}/contents") == 401
    assert caller.status("DELETE", queue) == 401
    assert api.drain(vhost, "orders") == ["a"]
