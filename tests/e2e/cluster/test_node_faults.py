"""Nodes that die, freeze, restart or lose their database."""

import json
import sys
from contextlib import closing

import pytest
from harness.amqp import PERSISTENT, drain, publish, wait_for_depth
from harness.broker import HOST, accepts
from harness.raw_mqtt import RawMqtt, session_expiry
from harness.site import ENVELOPE
from harness.waiting import let_pass, wait_until
from pika.exceptions import AMQPConnectionError

pytestmark = [pytest.mark.waybill_only, pytest.mark.timeout(180)]

# It notes its node, and whether it was alone.
PROGRAM = """
import fcntl, os, sys
notes = open(sys.argv[1], "a")
try:
    fcntl.flock(notes, fcntl.LOCK_EX | fcntl.LOCK_NB)
    print(os.getppid(), file=notes, flush=True)
except BlockingIOError:
    print("a second one", file=notes, flush=True)
sys.stdin.read()
"""


def fill(channel, queues, *bodies, **properties):
    for queue in queues:
        publish(channel, queue, *bodies, **{"delivery_mode": PERSISTENT} | properties)


def contents(channel, queues):
    """Each must hold the same."""
    first, *rest = [drain(channel, queue) for queue in queues]
    assert rest == [first] * len(rest)
    return first


def mqtt_session(node, client_id):
    client = RawMqtt(node.mqtt_port)
    login = {"user": "guest", "password": "guest"}
    assert client.connect(client_id, clean=False, properties=session_expiry(3600), **login) == 0
    return closing(client)


def test_all_that_the_main_node_had_outlives_it_and_its_disk(
    new_cluster, connect, hub_at, tmp_path
):
    (notes := tmp_path / "notes").touch()
    command = json.dumps([sys.executable, "-S", "-c", PROGRAM, str(notes)])
    cluster = new_cluster(config=f"[programs]\nit = {command}\n").start()
    victim = cluster.holder(0)
    near, far = cluster.others(victim)
    queues = cluster.queue_on_each_journal()
    channel = connect(near).confirming_channel()
    fill(channel, queues, "before")
    source = ENVELOPE | {"program": {"name": "it"}}
    hub_at(far).apply({"systems": [{"address": "scales", "sources": [source]}]})
    first = wait_until(notes.read_text, "the connector to run").split()
    assert first == [str(victim.pid)]
    with mqtt_session(near, "till") as till:
        assert till.subscribe("orders/#", options=1) == [1]
        till.disconnect()
    with mqtt_session(far, "office") as office:
        assert office.publish("orders/1", b"milk") == 0
        office.publish("prices/milk", b"19.90", retain=True)
        victim.kill()
        victim.wipe()
        office.expect_end()

    assert near.readiness().status == 200
    fill(channel, queues, "meanwhile")
    cluster.settle()
    with mqtt_session(far, "till") as till:
        assert till.session_present
        assert till.take().payload == b"milk"
        till.subscribe("prices/#")
        assert till.take().payload == b"19.90"
    both = [*first, str(cluster.holder(0).pid)]
    wait_until(lambda: notes.read_text().split() == both, "the connector to move")

    victim.start()
    cluster.settle()
    fill(channel, queues, "after")
    assert contents(connect(victim).channel(), queues) == ["before", "meanwhile", "after"]
    assert notes.read_text().split() == both


def test_a_node_that_wakes_after_its_lease_drops_its_clients_and_joins_anew(cluster, connect):
    sleeper = cluster.holder(0)
    queues = cluster.queue_on_each_journal()
    stale = connect(sleeper).confirming_channel()
    channel = connect(cluster.others(sleeper)[0]).confirming_channel()
    fill(stale, queues, "before")
    with sleeper.frozen():
        fill(channel, queues, "meanwhile")
        status = cluster.settle()
        assert {node["name"]: node["state"] for node in status["nodes"]}[sleeper.name] == "dead"
    sleeper.wait_for_log("taken this node for dead")
    cluster.settle()
    with pytest.raises(AMQPConnectionError):
        fill(stale, queues, "never")
    fresh = connect(sleeper).confirming_channel()
    fill(fresh, queues, "after")
    assert contents(fresh, queues) == ["before", "meanwhile", "after"]


def test_restarts_lose_nothing_not_even_transient_messages(cluster, connect):
    queues = cluster.queue_on_each_journal()
    for node in cluster.nodes:
        channel = connect(cluster.others(node)[0]).confirming_channel()
        fill(connect(node).confirming_channel(), queues, f"before {node.name}", delivery_mode=1)
        node.stop()
        fill(channel, queues, f"without {node.name}", delivery_mode=1)
        node.start()
    assert not any("has run out" in node.stderr for node in cluster.nodes)
    cluster.settle(even=False)
    cluster.stop()
    for node in cluster.nodes:
        node.wipe()
    cluster.nodes[0].start()
    expected = [f"{when} {name}" for name in "abc" for when in ("before", "without")]
    assert contents(connect(cluster.nodes[0]).channel(), queues) == expected


def test_without_the_database_nothing_is_confirmed_and_nobody_is_taken_for_dead(
    new_cluster, postgres, connect
):
    cluster = new_cluster().start()
    queues = cluster.queue_on_each_journal()
    holders = [journal["node"] for journal in cluster.status()["journals"]]
    connection = connect(cluster.nodes[0])
    channel = connection.channel()
    confirms, selected = [], []
    channel._impl.confirm_delivery(confirms.append, selected.append)

    def hear():
        connection.process_data_events(0.01)
        return [frame.method for frame in confirms]

    wait_until(lambda: hear() or selected, "confirm mode")
    with postgres.stopped():
        fill(channel, queues, "held")
        latecomer = cluster.add().launch()
        for node in cluster.nodes[:3]:
            assert "lease" in node.wait_for_ready(False).readiness().json["reason"]
            assert "the database" in str(node.api.get("cluster")["database"])
        latecomer.wait_for_log("waiting for the database")
        assert not accepts(latecomer.amqp_port)
        latecomer.stop()
        let_pass(1)
        assert not hear()

    wait_until(lambda: any(one.delivery_tag == len(queues) for one in hear()), "the confirms")
    assert {one.NAME for one in hear()} == {"Basic.Ack"}
    assert [journal["node"] for journal in cluster.settle()["journals"]] == holders
    assert not any("for dead" in node.stderr for node in cluster.nodes)
    reader = connect(cluster.nodes[1]).channel()
    for queue in queues:
        wait_for_depth(reader, queue, 1)
    assert contents(reader, queues) == ["held"]


def test_a_node_that_is_cut_off_from_the_database_is_replaced_and_comes_back(
    new_cluster, database, new_relay, connect
):
    relay = new_relay(database.port)
    cluster = new_cluster(count=2, journals=2)
    lonely, other = cluster.nodes
    direct = f"{HOST}:{database.port}"
    assert direct in database.url
    lonely.settings["database"] = database.url.replace(direct, f"{HOST}:{relay.port}")
    queues = cluster.start().queue_on_each_journal()
    channel = connect(other).confirming_channel()
    relay.silence()
    fill(channel, queues, "meanwhile")
    assert lonely.readiness().status == 503
    relay.mend()
    lonely.wait_for_log("taken this node for dead")
    cluster.settle()
    assert contents(connect(lonely).channel(), queues) == ["meanwhile"]


def test_a_journal_that_fails_is_reported_and_tried_again(new_cluster, connect):
    cluster = new_cluster(count=2, journals=2)
    healthy, broken = cluster.nodes
    broken.settings["rebalance"] = False
    healthy.start()
    queues = cluster.queue_on_each_journal()
    channel = connect(healthy).confirming_channel()
    fill(channel, queues, "before")
    # Each run has a folder of its own there.
    scratch = broken.start().data / "scratch"
    scratch.rename(broken.data / "elsewhere")
    scratch.touch()

    healthy.api.request("POST", "cluster/rebalance").expect(202)
    wait_until(lambda: cluster.status()["journals"][1]["state"] == "failing", "the trouble")
    assert str(scratch) in str(cluster.status()["journals"][1])
    fill(channel, queues, "after")
    assert [one["node"] for one in cluster.settle(even=False)["journals"]] == [healthy.name] * 2
    assert contents(channel, queues) == ["before", "after"]
