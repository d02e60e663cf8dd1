"""Backups of a cluster, and its schedules."""

from contextlib import closing

from harness import bulk
from harness.amqp import dead_letter_to
from harness.backups import Download, restore, run_schedule
from harness.files import MIB, Bucket
from harness.host import Queue
from harness.waiting import wait_until


def test_one_snapshot_of_all_journals_comes_back_as_a_cluster_and_as_a_single_node(
    new_cluster, hub_at, dial, postgres, database, new_hub, tmp_path
):
    cluster = new_cluster(count=2, journals=3).start()
    node = cluster.nodes[0]
    hub = hub_at(node)
    bucket = Bucket(hub_at(cluster.holder(0)))
    link = "/" + bucket.put("key", "local").split("/", 3)[3]
    ballast, last, _ = cluster.queue_on_each_journal()
    # Each message goes on at once, as a dead letter, to a queue in another journal.
    first = cluster.queue_on_each_journal({"x-message-ttl": 0} | dead_letter_to(last))[2]
    policy = {"x-retry-policy": hub.host.retry_policy()}
    mixed = Queue(hub.host, cluster.queue_on_each_journal(policy | {"x-max-priority": 5})[1])
    mixed.park("parked")
    mixed.publish("low", message_id="low")
    mixed.publish("high", priority=5)
    mixed.publish("later", headers={"x-delay": 3_600_000})
    hub.host.channel.queue_declare("fleeting")
    counts = mixed.counts()
    with closing(bulk.Publisher(dial(node))) as publisher:
        publisher.start(ballast, range(40), MIB).finish()
    with closing(bulk.Publisher(dial(node))) as publisher:
        publisher.start(first, range(10**8), 200)
        wait_until(lambda: publisher.confirmed > 2000, "some confirms")
        confirmed = publisher.confirmed
        download = Download(node.api)

    # What is freed meanwhile is dropped only afterwards.
    retired = "SELECT count(*) FROM waybill.files WHERE name IS NULL"
    node.api.delete(Queue(hub.host, ballast).target("contents"))
    wait_until(lambda: int(database.rows(retired)[0][0]) >= 2, "segments to be freed")
    file = download.save(tmp_path / "backup")
    wait_until(lambda: int(database.rows(retired)[0][0]) == 0, "their parts to be dropped")
    assert "is not empty" in restore(file, "--cluster", database.url, "--dev", code=1)
    hub.host.hang_up()
    cluster.stop()

    def check(hub):
        Queue(hub.host, first).wait_for()
        assert Queue(hub.host, ballast).counts() == {"waiting": 40}
        queue = Queue(hub.host, mixed.name)
        assert (queue.counts(), queue.payloads("parked")) == (counts, ["parked"])
        assert hub.journey("low")["state"] == "waiting"
        assert queue.drain() == ["high", "low"]
        assert hub.client("adr:shop:0417").request("GET", link).ok().body == b"local"
        # It follows all that was in the first queue, or on its way from there.
        hub.host.publish(first, bulk.body_of(10**8 - 1, 200))
        consumer = bulk.subscribe(dial(hub.broker).handshake(), last)
        numbers = list(iter(lambda: bulk.receive(consumer, 1)[0], 10**8 - 1))
        assert numbers == list(range(len(numbers)))
        assert len(numbers) >= confirmed
        hub.host.hang_up()
        return len(numbers)

    url = postgres.new_database().url
    again = new_cluster(url, count=1, journals=3)
    assert "3 journals" in restore(file, "--cluster", url, "--dev", "--data", again.nodes[0].data)
    in_cluster = check(hub_at(again.start().nodes[0]))

    restore(file, "--data", tmp_path / "single")
    single = new_hub(data=tmp_path / "single")
    assert not single.api.exists("queues/%2F/fleeting")
    assert check(single) == in_cluster


def test_a_schedule_runs_on_one_node_and_its_result_outlives_that(new_cluster, tmp_path):
    cluster = new_cluster(count=2, journals=2, lease="1s").start()
    assert "one node's disk" in run_schedule(cluster.api, "backup")["error"]
    assert list(run_schedule(cluster.api, "vacuum")["figures"]) == ["dead_rows"]
    assert run_schedule(cluster.api, "expire-journeys")["figures"]["bytes_kept"] > 0
    cluster.stop()

    for node in cluster.nodes:
        node.more = f'backups.folder = "{tmp_path}/shared"'
    cluster.start()
    cluster.api.put("schedules/backup", {"every": "1s", "keep": 100})
    first = cluster.holder(0)
    [second] = cluster.others(first)
    first.wait_for_log("schedule 'backup' has run")
    assert "schedule 'backup'" not in second.stderr
    first.stop()
    second.wait_for_log("schedule 'backup' has run")
    assert second.api.get("schedules/vacuum")["state"]["succeeded_at"]
    assert "a cluster of 2" in restore(min((tmp_path / "shared").glob("*.backup")), "--check")
