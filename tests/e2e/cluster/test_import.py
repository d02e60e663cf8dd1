"""`waybill cluster import`, and files in a cluster."""

import subprocess

import pytest
from harness.broker import executable
from harness.files import Bucket, Objects
from harness.host import Queue
from harness.waiting import PATIENCE_S

from bench.runner.minio import Minio


@pytest.fixture
def objects(tmp_path):
    with Minio(tmp_path / "minio", "shared") as server:
        yield Objects(server, "cluster/")


def run_import(broker, database, *options, code=0):
    command = [executable(), "cluster", "import", "--data", broker.data, "--cluster", database.url]
    result = subprocess.run(
        [*command, *options], capture_output=True, text=True, timeout=PATIENCE_S
    )
    assert result.returncode == code, result.stderr
    return result.stdout + result.stderr


def link_at(node, link):
    return f"http://127.0.0.1:{node.http_port}/{link.split('/', 3)[3]}"


def test_a_single_node_moves_into_a_cluster_with_all_that_it_had(
    hub, objects, database, new_cluster, hub_at
):
    queue = hub.host.queue(retry=[])
    queue.park("parked")
    queue.publish("first", "second", message_id="order-1")
    bucket = Bucket(hub, s3=objects.place())
    link = bucket.put("прайс.xml", "1")
    bucket.put("прайс.xml", "2")
    [first_notice] = bucket.notices()
    gone = bucket.put("gone", "1")
    hub.host.hang_up()
    hub.broker.kill()

    assert "Imported" in run_import(hub.broker, database, "--dev")
    assert "is not empty" in run_import(hub.broker, database, "--dev", code=1)
    # As if it had been cut short.
    database.run("UPDATE waybill.cluster SET is_importing = true")
    cluster = new_cluster(count=1, journals=6, lease="1s")
    [node] = cluster.nodes
    assert "has not finished" in node.fail_to_start()
    run_import(hub.broker, database, "--dev")

    cluster.start()
    moved = hub_at(node)
    assert moved.host.journey("order-1")["state"] == "waiting"
    assert node.api.drain("/", "orders") == ["first", "second"]
    assert Queue(moved.host, "orders").payloads("parked") == ["parked"]

    bucket = Bucket(moved, s3=objects.place())
    assert bucket.read(link_at(node, link)) == b"2"
    bucket.rename("прайс.xml", "цены.xml").ok()
    bucket.delete("gone").ok()
    new = bucket.put("new", "1")
    node.kill()
    node.wipe()

    cluster.start()
    assert bucket.keys() == ["new", "цены.xml"]
    assert (bucket.read(link_at(node, link)), bucket.read(new)) == (b"2", b"1")
    assert not bucket.has(link_at(node, gone))
    bucket.put("цены.xml", "3")
    notice = bucket.shop.receive()
    while notice.json["version"] != 3:  # what was settled just before a kill may come again
        notice = bucket.shop.receive()
    assert notice.id != first_notice.id

    # Only --dev allows files on a node's own disk.
    moved.apply(
        {"buckets": [{"name": "local", "writers": ["adr:erp:*"], "readers": ["adr:erp:*"]}]}
    )
    local = bucket.erp.upload("local", "key", "here").ok().json["link"]
    node.restart()
    assert bucket.erp.download(local).ok().body == b"here"
    node.dev = False
    node.restart()
    admin = node.api.as_user("admin", (hub.broker.data / "admin-password").read_text().strip())
    refusal = admin.request("POST", "definitions", {"buckets": [{"name": "other"}]})
    assert "needs an s3 section" in refusal.text
    node.stop()
    assert "is not empty" in run_import(hub.broker, database, "--dev", code=1)


def test_what_cannot_be_imported_is_refused_with_the_cause(hub, database, new_broker):
    Bucket(hub)
    assert "is in use" in run_import(hub.broker, database, "--dev", code=1)
    hub.broker.stop()
    assert "bucket 'images' keeps its files" in run_import(hub.broker, database, "--dev", code=1)
    assert "not a Waybill data folder" in run_import(new_broker(), database, "--dev", code=1)
    plain = new_broker().start()
    plain.stop()
    assert "no synchronous standby" in run_import(plain, database, code=1)
    assert database.rows("SELECT 1 FROM pg_namespace WHERE nspname = 'waybill'") == []
