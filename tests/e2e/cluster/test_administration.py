"""An operator sees a cluster's trouble, and moves its journals."""

from concurrent.futures import ThreadPoolExecutor

from harness.api import assert_fields, names, path
from harness.command_line import CommandLine
from harness.host import Queue
from harness.trace_log import ARRIVED, DISTRIBUTED, LEFT, SCALED_DOWN, read_lines
from harness.waiting import wait_until


def problems_of(api, tile):
    (found,) = (one for one in api.get("status")["tiles"] if one["id"] == tile)
    return {one["name"]: [each["code"] for each in one["problems"]] for one in found["members"]}


def test_single_node_says_that_it_is_not_a_cluster(api, tmp_path, cleanup):
    waybill = CommandLine(api.port, tmp_path, cleanup)
    assert api.get("cluster")["clustered"] is False
    assert "not a cluster" in waybill("cluster", "status")
    assert "not a cluster" in waybill.error(1, "cluster", "rebalance")
    assert "not a cluster" in waybill.error(1, "cluster", "retire", "b")


def test_rebalance_and_retire_wait_until_done_and_are_traced(
    new_cluster, host_of, tmp_path, cleanup
):
    cluster = new_cluster(count=1, rebalance=False, config="[trace]\nlog = 'trace.log'").start()
    a, b = cluster.nodes[0], cluster.add().start()
    waybill = CommandLine(b.http_port, tmp_path, cleanup)
    host = host_of(b)
    queues = [Queue(host, name) for name in cluster.queue_on_each_journal()]
    for queue in queues:
        queue.publish("taken", message_id=f"{queue.name}-taken")
        queue.publish("kept", message_id=queue.name)
        queue.ack()
        queue.wait_for(waiting=1)
    assert [len(node["journals"]) for node in waybill.json("cluster", "status")["nodes"]] == [6, 0]

    status = waybill.json("cluster", "rebalance")
    assert [len(node["journals"]) for node in status["nodes"]] == [3, 3]
    assert [journal["messages"] for journal in status["journals"]] == [1] * 6
    handed_over = [queues[number] for number in status["nodes"][0]["journals"]]
    assert "not found" in waybill.error(5, "cluster", "retire", "nobody")

    shown = waybill("cluster", "retire", "a").splitlines()
    assert shown[1].split()[:2] == ["b", "running"]
    assert shown[2] == ""
    assert a.wait() == 0
    assert "POST /api/cluster/nodes/a/retire" in [one["action"] for one in b.api.get("audit")]
    waybill.error(1, "cluster", "retire", "b")

    def logged(node, id):
        lines = [line for line in read_lines(node.folder / "trace.log") if line["msgId"] == id]
        assert {line["brokerHost"] for line in lines} <= {node.name}
        return [(line["text"], line["address"], line.get("distributionAddress")) for line in lines]

    at_a, at_b = (f"{node.name}/127.0.0.1:{node.cluster_port}" for node in (a, b))
    for queue in queues:
        name, is_handed_over = queue.name, queue in handed_over
        assert logged(b, name) == [(ARRIVED, name, None), (DISTRIBUTED, name, at_a)]
        assert logged(a, f"{name}-taken") == [(LEFT, name, None)]
        assert logged(a, name) == [(SCALED_DOWN, name, at_b)] * is_handed_over
        events = [event["text"] for event in host.journey(name)["events"]]
        assert events == [ARRIVED, DISTRIBUTED] + [SCALED_DOWN] * is_handed_over
        assert queue.drain() == ["kept"]
    assert f"Handed over to the node {at_b}" in waybill("trace", handed_over[0].name)


def test_answers_say_what_is_missing_while_a_node_is_away(new_cluster, host_of, tmp_path, cleanup):
    # Its journals stay unserved until the lease has run out.
    cluster = new_cluster(count=2, lease="10s").start()
    main = cluster.holder(0)
    (victim,) = cluster.others(main)
    api, host = main.api, host_of(main)
    queues = cluster.queue_on_each_journal()
    away = [number for number in range(6) if cluster.holder(number) is victim]
    queue = Queue(host, queues[away[0]])
    queue.publish("body", message_id="lonely")
    assert api.get("overview")["queue_totals"]["messages"] == 1
    assert problems_of(api, "brokers") == {"a": [], "b": []}
    victim.kill()

    listed = api.request("GET", "queues")
    assert listed.headers["Waybill-Incomplete"] == ", ".join(f"journal {one}" for one in away)
    assert sorted(one["journal"] for one in listed.json if one["state"] == "down") == away
    assert sorted(names(listed.json)) == sorted(queues)
    assert_fields(api.get(queue.target()), state="down", node=victim.name, messages=1)
    assert f"node {victim.name}" in api.request("GET", "connections").headers["Waybill-Incomplete"]
    assert problems_of(api, "brokers")[victim.name] == ["node-silent"]
    # Each waits a while for the node, and all must be over before its lease is.
    with ThreadPoolExecutor(3) as pool:
        for words, asked in [
            ("no answer", pool.submit(api.request, "GET", "journeys/lonely")),
            ("no answer", pool.submit(api.request, "POST", "definitions", {}, prune=True)),
            (f"journal {away[0]}", pool.submit(api.request, "GET", queue.target("messages"))),
        ]:
            assert words in asked.result().expect(503)["reason"]

    cluster.settle()
    assert queue.payloads() == ["body"]
    assert api.get(path("nodes", victim.name))["running"] is False
    assert problems_of(api, "brokers")[victim.name] == ["node-lost"]
    assert problems_of(api, "storage")["PostgreSQL"] == []
    CommandLine(main.http_port, tmp_path, cleanup)("cluster", "retire", victim.name)
    wait_until(lambda: problems_of(api, "brokers") == {main.name: []}, "it to be forgotten")
