"""`waybill backup` and `waybill restore`, for a single node."""

import shutil
from contextlib import closing

import pytest
from harness import bulk
from harness.api import Api
from harness.backups import Download, forge, restore
from harness.broker import Broker
from harness.command_line import CommandLine
from harness.files import MIB, Bucket
from harness.host import Queue
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only


def state_of(folder):
    """All that a change inside it would show in."""
    return {each: (each.stat().st_mtime_ns, each.stat().st_size) for each in folder.rglob("*")} | {
        folder: folder.stat().st_mtime_ns
    }


def go_back_to(file, hub):
    hub.host.hang_up()
    hub.broker.stop()
    assert "is now in" in restore(file, "--data", hub.broker.data, "--replace")
    assert hub.broker.check().returncode == 0
    hub.broker.start()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A backup with one message."""
    folder = tmp_path_factory.mktemp("small")
    with closing(Broker(folder)) as broker:
        api = Api(broker.start().http_port)
        api.add_queue("/", "orders")
        api.publish("/", "orders", "kept", delivery_mode=2)
        return Download(api).save(folder / "small.backup")


def test_messages_definitions_journeys_and_files_come_back(hub, tmp_path):
    queue = hub.host.queue(retry=[])
    queue.park("parked")
    queue.publish("consumed", message_id="order-0")
    queue.ack()
    queue.publish("first", "second", message_id="order-1")
    queue.publish("later", headers={"x-delay": 3_600_000})
    bucket = Bucket(hub)
    large = bytes(range(256)) * 3000
    links = {bucket.put("прайс.xml", large): large, bucket.put("empty", ""): b""}
    counts, definitions = queue.counts(), hub.api.get("definitions", secrets=True)

    file = tmp_path / "ночь 1.backup"
    assert "Backed up" in hub.command("backup", file).stdout
    assert file.stat().st_mode & 0o777 == 0o600
    assert "is intact: a single node" in restore(file, "--check")
    queue.publish("too late", message_id="order-2")
    bucket.put("прайс.xml", "changed")
    hub.host.queue("newer")
    go_back_to(file, hub)

    assert hub.api.get("definitions", secrets=True) == definitions
    assert (queue.counts(), queue.payloads("parked")) == (counts, ["parked"])
    states = [hub.journey(id)["state"] for id in ("order-0", "order-1")]
    assert states == ["delivered", "waiting"]
    assert not hub.api.exists("journeys/order-2")
    assert queue.drain() == ["first", "second"]
    assert {link: bucket.read(link) for link in links} == links
    assert "GET /api/backup" in hub.command("list", "audit").stdout
    [aside] = hub.broker.data.glob("replaced-*")
    assert (aside / "catalog.db").exists()


def test_what_is_consumed_and_deleted_meanwhile_is_in_it_all_the_same(hub, dial, tmp_path):
    queue, journal = hub.host.queue(), hub.broker.data / "journal"
    bucket = Bucket(hub)
    replaced, deleted = bucket.put("replaced", "old"), bucket.put("deleted", "here")
    with closing(bulk.Publisher(dial(hub.broker))) as publisher:
        publisher.start("orders", range(60), MIB).finish()
        first_segments = sorted(journal.glob("*.segment"))[:3]
        download = Download(hub.api)

        hub.api.delete(queue.target("contents"))
        bucket.put("replaced", "new")
        bucket.delete("deleted").ok()
        batches = iter(range(100, 10_000, 20))

        def are_reused():
            start = next(batches)
            publisher.start("orders", range(start, start + 20), MIB).finish()
            hub.api.delete(queue.target("contents"))
            return not any(segment.exists() for segment in first_segments)

        wait_until(are_reused, "the first segments to go")
    file = download.save(tmp_path / "backup")
    wait_until(lambda: not bucket.on_disk("limbo"), "the kept contents to be deleted")
    go_back_to(file, hub)

    assert queue.counts() == {"waiting": 60}
    consumer = bulk.subscribe(dial(hub.broker).handshake(), "orders")
    assert bulk.receive(consumer, 60) == list(range(60))
    assert (bucket.read(replaced), bucket.read(deleted)) == (b"old", b"here")


def test_under_load_it_has_all_that_was_confirmed_and_journeys_agree(hub, dial, tmp_path):
    queue = hub.host.queue()
    named = lambda number: bulk.encoded(delivery_mode=2, message_id=f"m-{number}")  # noqa: E731
    with closing(bulk.Publisher(dial(hub.broker))) as publisher:
        publisher.start("orders", range(10**8), 200, named)
        wait_until(lambda: publisher.confirmed > 3000, "some confirms")
        confirmed = publisher.confirmed
        hub.command("backup", tmp_path / "backup")
    go_back_to(tmp_path / "backup", hub)

    count = queue.counts()["waiting"]
    assert count >= confirmed
    assert [hub.journey(f"m-{n}")["state"] for n in (0, count - 1)] == ["waiting"] * 2
    assert not hub.api.exists(f"journeys/m-{count}")
    consumer = bulk.subscribe(dial(hub.broker).handshake(), "orders")
    assert bulk.receive(consumer, count) == list(range(count))


def test_a_backup_that_breaks_off_leaves_no_file(hub, dial, tmp_path, cleanup):
    hub.host.queue()
    with closing(bulk.Publisher(dial(hub.broker))) as publisher:
        publisher.start("orders", range(40), MIB).finish()
    (folder := tmp_path / "out").mkdir()
    (folder / "backup").write_text("yesterday's")
    command_line = CommandLine(hub.api.port, folder, cleanup)
    with closing(Download(hub.api)), closing(Download(hub.api)):
        assert "two backups" in command_line.error(1, "backup", "backup")
    wait_until(lambda: hub.broker.stderr.count("has broken off") == 2, "both to be given up")

    cut_off = command_line.start("backup", "-")
    cut_off.stdout.read(100)
    hub.host.hang_up()
    hub.broker.kill()
    rest, errors = cut_off.communicate()
    assert (cut_off.returncode, len(rest) < 40 * MIB) == (3, True)
    assert b"broke off" in errors
    assert "cannot reach" in command_line.error(3, "backup", "backup")
    assert {each.name: each.read_text() for each in folder.iterdir()} == {"backup": "yesterday's"}


def test_adapters_lose_and_double_nothing_when_the_hub_goes_back(hub, new_adapter, tmp_path):
    erp, system = hub.system("erp"), hub.system("shop")
    hub.route("down", "shop", when={"source": "erp"})
    hub.route("up", "erp", when={"source": "shop"})
    adapter = new_adapter(system)
    shop = adapter.client(system)
    erp.send("before")
    hub.command("backup", tmp_path / "backup")
    adapter.start().wait_for_link()
    assert shop.receive().text == "before"
    shop.send("lost with the hub")
    hub.queue(erp).wait_for(waiting=1)
    # This goes down behind the answer to that, so the adapter will not send that again.
    forgotten = hub.journey(erp.send("forgotten"))["sequence"]
    hub.queue(system).wait_for()
    adapter.cut()
    # Its report of this names a message that the hub will not have.
    assert shop.receive().text == "forgotten"
    shop.send("waited at the adapter")

    sequences = [forgotten]
    for _ in range(2):
        go_back_to(tmp_path / "backup", hub)
        after = erp.send("after")
        sequences.append(hub.journey(after)["sequence"])
    assert sequences[1] > forgotten + 2**36
    adapter.mend()
    assert erp.receive().text == "waited at the adapter"
    hub.queue(system).wait_for()
    assert hub.journey(after)["state"] == "in-flight"
    assert [taken.text for taken in shop.drain()] == ["after"]


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at:][1:]


CATALOG = (0, 0, b"catalog", b"\0" * 12)
SPOILT = {
    "empty": (lambda whole: b"", "is cut short"),
    "a byte short": (lambda whole: whole[:-1], "is cut short"),
    "half": (lambda whole: whole[: len(whole) // 2], "is cut short"),
    "longer": (lambda whole: whole + b"\n", "is damaged"),
    "header": (lambda whole: flipped(whole, 30), "fail their checksum"),
    "name": (lambda whole: flipped(whole, 76), "fail their checksum"),
    "middle": (lambda whole: flipped(whole, len(whole) // 2), "fail their checksum"),
    "end": (lambda whole: flipped(whole, len(whole) - 1), "fail their checksum"),
    "no backup": (lambda whole: b"<html>" * 100, "is not a Waybill backup"),
    "newer": (lambda whole: forge([CATALOG], (2, 1)), "a backup of format 2"),
    "newer data": (lambda whole: forge([CATALOG], (1, 2)), "has format 2"),
    "no catalog": (lambda whole: forge([]), "has no definitions"),
    "path": (lambda whole: forge([CATALOG, (1, 0, b"../../../out", b"x")]), "has no place"),
    "dots": (lambda whole: forge([CATALOG, (3, 0, b"..out", b"x")]), "has no place"),
    "journal": (lambda whole: forge([CATALOG, (1, 7, b"manifest", b"x")]), "has no place"),
}


@pytest.mark.parametrize("fault", SPOILT)
def test_a_spoilt_backup_is_refused_before_anything_is_touched(small, tmp_path, fault):
    spoil, cause = SPOILT[fault]
    (file := tmp_path / "backup").write_bytes(spoil(small.read_bytes()))
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "catalog.db").write_text("precious")
    before = state_of(tmp_path)
    assert cause in restore(file, "--data", tmp_path / "old", "--replace", code=1)
    assert cause in restore(file, "--data", tmp_path / "new", code=1)
    assert cause in restore(file, "--check", code=1)
    assert state_of(tmp_path) == before


def test_a_folder_is_overwritten_neither_in_use_nor_unasked(small, own_broker, own_host):
    data = own_broker.data
    own_host.queue("own").publish("own")
    assert "is in use" in restore(small, "--data", data, "--replace", code=1)
    own_host.hang_up()
    own_broker.stop()
    before = state_of(data)
    assert "give --replace" in restore(small, "--data", data, code=1)
    assert state_of(data) == before

    # As if a restore had been killed while it moved its files into place.
    (data / "restoring" / "0" / "journal").mkdir(parents=True)
    shutil.rmtree(data / "journal")
    assert "has not finished" in own_broker.fail_to_start()
    restore(small, "--data", data, "--replace")
    own_broker.start()
    assert Queue(own_host, "orders").drain() == ["kept"]
