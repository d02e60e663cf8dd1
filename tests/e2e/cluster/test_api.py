"""The HTTP API of any node speaks for the whole cluster."""

from contextlib import closing

import pytest
from harness import amqp
from harness.amqp import Consumer, unique
from harness.api import assert_fields, names, path
from harness.cluster import Cluster
from harness.host import REJECTED, Queue, all_pages
from harness.session import open_session
from harness.trace_log import ARRIVED, DEAD_LETTERED, DISTRIBUTED, LEFT
from harness.waiting import wait_until
from pika import exceptions


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres):
    """Nothing here harms it, so the tests share one."""
    with closing(Cluster(tmp_path_factory.mktemp("api"), postgres.new_database().url)) as shared:
        yield shared.start()


@pytest.fixture
def host(cluster, host_of):
    """Through a node that does not have the API itself."""
    return host_of(cluster.others(cluster.holder(0))[0])


@pytest.fixture
def spread(cluster, host, cleanup):
    """Makes a queue on each journal."""

    def make(arguments=None):
        queues = [Queue(host, name) for name in cluster.queue_on_each_journal(arguments)]
        for queue in queues:
            cleanup.callback(host.api.request, "DELETE", queue.target())
        return queues

    return make


def test_every_call_about_a_queue_reaches_its_journal(host, spread):
    api = host.api
    queues = spread({"x-retry-policy": host.retry_policy()})
    for queue, other in zip(queues, queues[1:] + queues[:1], strict=True):
        mark = api.get(queue.target("tail"))["next"]
        assert all(api.publish("/", queue.name, body, delivery_mode=2) for body in "abcd")
        assert queue.counts() == {"waiting": 4}
        assert queue.payloads() == list("abcd")
        tailed = api.get(queue.target("tail"), after=mark)["messages"]
        assert [message["payload"] for message in tailed] == list("abcd")

        (held,) = api.take("/", queue.name, count=1, ackmode="hold")
        assert queue.counts() == {"waiting": 3, "in_flight": 1}
        api.delete(path("receipts", held["receipt"]))
        assert api.status("DELETE", path("receipts", held["receipt"])) == 404

        api.take("/", queue.name, count=1, ackmode="reject_requeue_false")
        parked = queue.only("parked")
        assert api.get("parked", name=queue.name) == [
            {"vhost": "/", "queue": queue.name, "cause": REJECTED, "count": 1}
        ]
        queue.edit(parked["sequence"], payload="B").expect(200)

        assert "not empty" in api.request("DELETE", queue.target(), **{"if-empty": True}).text
        assert queue.run("move", to=other.name, limit=1) == 1
        other.wait_for(waiting=1)
        assert len(other.drain()) == 1
        api.delete(queue.target("contents"))
        assert queue.counts() == {}

    assert [job["queue"] for job in api.get("jobs")[:6]] == [one.name for one in queues[::-1]]
    actions = [entry["action"] for entry in api.get("audit")]
    assert all(f"DELETE /api/{queue.target('contents')}" in actions for queue in queues)
    assert not api.publish("/", "nowhere", "")
    assert api.get("aliveness-test/%2F") == {"status": "ok"}


def test_rights_and_conditions_hold_at_a_queues_journal(cluster, host, spread, connect):
    api, queue = host.api, spread()[3]
    user = api.add_user(unique("user"), "password", "management")
    api.permit(user.user, read="^other$")
    # The user is there already on every node.
    for node in cluster.nodes:
        connect(node, **user.login).close()
    assert user.status("GET", queue.target("messages")) == 401
    assert api.status("GET", queue.target("messages"), limit=0) == 400
    assert api.status("GET", path("jobs", 999903)) == api.status("GET", path("jobs", 77)) == 404

    unused = {"if-unused": True}
    consumer = Consumer(host.channel, queue.name)
    assert "in use" in api.request("DELETE", queue.target(), **unused).expect(400)["reason"]
    consumer.cancel()
    api.wait_for(queue.target(), consumers=0)
    assert api.status("DELETE", queue.target(), dry_run=True, **unused) == 200
    assert api.status("DELETE", queue.target(), headers={"If-Match": '"0"'}, **unused) == 412
    api.delete(queue.target(), **unused)
    assert not api.exists(queue.target())

    full = spread()[4]
    full.publish("kept")
    refusal = api.request("POST", "definitions/%2F", {"queues": []}, prune=True).expect(400)
    assert full.name in refusal["reason"]


def test_lists_and_totals_cover_all_nodes(cluster, host, spread, connect):
    api, queues = host.api, spread({"x-single-active-consumer": True})
    exchange = path("exchanges", "/", name := host.fan_out(queues[1]))
    before = api.get("overview")
    mark = api.get(f"{exchange}/tail")["next"]
    user = api.add_user(unique("user"), "password")
    api.permit(user.user)
    channels = [connect(node, **user.login).confirming_channel() for node in cluster.nodes]
    for node, channel in zip(cluster.nodes, channels, strict=True):
        amqp.publish(channel, "", node.name, exchange=name)
        Consumer(channel, queues[0].name, consumer_tag=node.name)
    for count, queue in enumerate(queues[2:], 4):
        queue.fill(count)

    assert_fields(api.get(exchange)["message_stats"], publish_in=3, publish_out=3)
    assert api.get("exchanges", name=name)[0]["message_stats"]["publish_in"] == 3
    tailed = api.get(f"{exchange}/tail", after=mark)["messages"]
    assert sorted(message["payload"] for message in tailed) == ["a", "b", "c"]
    after = api.get("overview")
    assert after["queue_totals"]["messages"] - before["queue_totals"]["messages"] == 25
    assert after["message_stats"]["publish"] - before["message_stats"].get("publish", 0) == 25
    assert api.get("vhosts/%2F")["message_stats"]["publish"] == after["message_stats"]["publish"]
    assert after["object_totals"]["consumers"] - before["object_totals"]["consumers"] == 3
    assert {listener["node"] for listener in after["listeners"]} == {"a", "b", "c"}
    assert [(node["name"], node["os_pid"]) for node in api.get("nodes")] == [
        (node.name, str(node.pid)) for node in cluster.nodes
    ]

    listed = api.get("queues")
    assert names(listed) == sorted(names(listed))
    fullest = {"sort": "messages", "sort_reverse": True, "page_size": 2, "columns": "name,journal"}
    page = api.get("queues", page=2, **fullest)
    assert page["items"] == [{"name": queues[at].name, "journal": at} for at in (3, 2)]
    assert_fields(page, total_count=len(listed), filtered_count=len(listed), item_count=2)
    assert api.status("GET", "queues", page=99) == 400

    for consumers in (api.get("consumers"), api.get(queues[0].target())["consumer_details"]):
        assert sorted(
            (one["consumer_tag"], one["channel_details"]["node"], one["active"])
            for one in consumers
        ) == [("a", "a", True), ("b", "b", False), ("c", "c", False)]

    connections = api.get(path("connections", "username", user.user))
    assert [connection["node"] for connection in connections] == ["a", "b", "c"]
    for connection, channel in zip(connections, channels, strict=True):
        target = path("connections", connection["name"])
        (listed_channel,) = api.get(f"{target}/channels")
        assert api.get(path("channels", listed_channel["name"]))["consumer_count"] == 1
        api.delete(target, headers={"X-Reason": "enough"})
        with pytest.raises(exceptions.ConnectionClosedByBroker, match="enough"):
            wait_until(channel.connection.process_data_events, "the connection to be closed")
    assert api.status("GET", "connections/none/channels") == 404


def test_any_node_tells_a_whole_journey(cluster, host, spread, host_of):
    queues = spread()
    dead = queues[1]
    first = next(
        queue
        for queue in spread(amqp.dead_letter_to(dead.name))
        if cluster.home_of(queue.name) is not cluster.home_of(dead.name)
    )
    sender = host_of(cluster.others(cluster.home_of(first.name))[0])
    sender.publish("", "body", exchange=host.fan_out(first, queues[2]), message_id=unique("id"))
    id = first.reject().properties.message_id
    dead.wait_for(waiting=1)
    queues[2].ack()
    queues[2].wait_for()

    for node in cluster.nodes:
        journey = node.api.get(path("journeys", id))
        assert_fields(journey, state="waiting", source="guest", others=[])
        assert {one["queue"]: one["state"] for one in journey["recipients"]} == {
            first.name: "dropped",
            dead.name: "waiting",
            queues[2].name: "delivered",
        }
        events = [(event["text"], event.get("queue")) for event in journey["events"]]
        assert [event for event in events if event[1] != queues[2].name] == [
            (ARRIVED, None),
            (DISTRIBUTED, first.name),
            (LEFT, first.name),
            ("MESSAGE_REJECTED", first.name),
            (DEAD_LETTERED, first.name),
            (DISTRIBUTED, dead.name),
        ]
    assert host.journey(dead.only()["journey"])["id"] == id

    sender.publish("nowhere", "", message_id=(lost := unique("id")))
    assert wait_until(lambda: host.journeys(id=lost), "its journey")[0]["state"] == "dropped"

    group, everywhere = unique("group"), host.fan_out(*queues)
    for number in range(20):
        to = {"exchange": everywhere} if number % 3 == 0 else {}
        sender.publish(queues[number % 6].name, "", correlation_id=group, **to)
    found = all_pages(host.api, "journeys", "journeys", correlation_id=group, limit=3)
    assert sorted(len(one["recipients"]) for one in found) == [1] * 13 + [6] * 7
    assert len({one["sequence"] for one in found}) == 20
    assert host.api.status("GET", "journeys", after="7") == 400


def test_search_by_state_finds_a_copy_in_whichever_journal_it_is(cluster, host, spread, host_of):
    dead = spread()[5]
    parks = spread({"x-retry-policy": host.retry_policy()})[2]
    passes_on = spread(amqp.dead_letter_to(dead.name))[1]
    user = host.api.add_user(unique("user"), "password")
    host.api.permit(user.user)
    sender = host.as_user(user)

    def found(state):
        return [one["id"] for one in host.journeys(source=user.user, state=state)]

    sender.publish(parks.name, "", message_id="parked")
    sender.publish(passes_on.name, "", message_id="passed on")
    assert sorted(found("waiting")) == ["parked", "passed on"]
    parks.reject()
    passes_on.reject()
    parks.wait_for(parked=1)
    dead.wait_for(waiting=1)
    assert (found("parked"), found("waiting"), found("in-flight")) == (
        ["parked"],
        ["passed on"],
        [],
    )
    held = dead.get()
    assert (found("waiting"), found("in-flight")) == ([], ["passed on"])
    host.channel.basic_ack(held.tag)
    dead.wait_for()
    assert found("in-flight") == []


def test_what_the_console_asks_covers_every_journal(cluster, host, spread):
    queues = spread({"x-retry-policy": host.retry_policy()})
    session = open_session(host.api)
    assert session.get("session")["clustered"] is True
    exchange = path("exchanges", "/", host.fan_out(*queues))
    routes = session.request("POST", f"{exchange}/routes", {}).expect(200)
    assert routes["queues"] == sorted(queue.name for queue in queues)

    default = "exchanges/%2F/amq.default/tail"
    mark = session.get(default)["next"]
    for queue in queues:
        queue.park(queue.name)
    tailed = session.get(default, after=mark)["messages"]
    assert sorted(one["queues"] for one in tailed) == [[name] for name in routes["queues"]]

    viewer = open_session(host.api.add_user(unique("viewer"), "password", "viewer"))
    (tile,) = (one for one in viewer.get("status")["tiles"] if one["id"] == "parked")
    assert sorted(names(tile["members"])) == routes["queues"]
    assert [(one["name"], one["figures"]["parked"]) for one in tile["groups"]] == [(REJECTED, 6)]
    assert [group["queue"] for group in viewer.get("parked")] == routes["queues"]
    assert viewer.get("journeys", recipient=queues[4].name)["journeys"][0]["state"] == "parked"
    assert viewer.status("GET", queues[4].target("messages")) == 401

    exported = session.get(queues[4].target("messages"), state="parked", export=True)
    assert [message["payload"] for message in exported["messages"]] == [queues[4].name]
    assert "export of parked messages" in session.get("audit")[0]["action"]
    assert queues[4].run("replay") == 1
    assert session.get("status", members=0)["tiles"][4]["figures"]["parked"] == 5
    session.delete("session")
    assert session.has_ended()
