"""Scheduled backups, expiry and vacuum on a single node."""

from contextlib import closing

import pytest
from harness import bulk
from harness.backups import restore, run_schedule
from harness.endpoint import Reply
from harness.files import MIB, Bucket, Objects
from harness.host import now_ms
from harness.waiting import wait_until

from bench.runner.minio import Minio

pytestmark = pytest.mark.waybill_only


def problems(hub):
    [storage] = [tile for tile in hub.api.get("status")["tiles"] if tile["id"] == "storage"]
    found = storage["members"][0]["problems"]
    return [(each["code"], each["schedule"]) for each in found if "schedule" in each]


def test_backups_are_off_until_asked_for_and_then_kept_by_count(hub):
    listed = {each["name"]: each for each in hub.api.get("schedules")}
    assert list(listed) == ["backup", "expire-journeys", "expire-files", "vacuum"]
    assert [each["enabled"] for each in listed.values()] == [False, True, True, True]
    assert listed["backup"]["state"]["next_at"] is None
    assert 0 < listed["vacuum"]["state"]["next_at"] - now_ms() <= 24 * 3_600_000
    assert "off" in hub.command("schedules").stdout.splitlines()[1]

    (folder := hub.broker.data / "backups").mkdir()
    strangers = {"backup-00000000-20200101T000000Z.backup", "notes.txt"}
    for name in strangers:
        (folder / name).touch()
    hub.apply("schedules:\n  - {name: backup, every: 1s, at: 03:30, keep: 2}")

    def has_deleted():
        last = hub.api.get("schedules/backup")["state"]["last"]
        return last and last["figures"]["backups_deleted"]

    wait_until(has_deleted, "the third backup")
    hub.api.delete("schedules/backup")
    wait_until(lambda: not hub.api.get("schedules/backup")["state"]["running_since"], "its end")
    hub.broker.restart()
    state = hub.api.get("schedules/backup")["state"]
    own = sorted(each for each in folder.iterdir() if each.name not in strangers)
    assert (len(own), len(list(folder.iterdir())), state["next_at"]) == (2, 4, None)
    assert state["last"]["figures"]["file"] == str(own[-1])
    assert own[-1].stat().st_mode & 0o777 == 0o600
    restore(own[-1], "--check")


def test_a_failed_backup_is_a_problem_until_one_succeeds(new_hub, tmp_path):
    hub = new_hub(config=f'backups.folder = "{tmp_path}/share/waybill"')
    hub.api.put("schedules/nightly", {"every": "300d"})
    assert "share/waybill" in hub.command("schedules", "run", "nightly", code=1).stderr
    assert problems(hub) == [("backup-failed", "nightly")]
    state = hub.api.get("schedules/nightly")["state"]
    assert state["next_at"] - state["last"]["finished_at"] <= 15 * 60_000

    (tmp_path / "share").mkdir()
    assert "share/waybill/nightly-" in hub.command("schedules", "run", "nightly").stdout
    assert problems(hub) == []
    assert "no schedule 'weekly'" in hub.command("schedules", "run", "weekly", code=5).stderr


@pytest.mark.parametrize(
    ("name", "fields", "field"),
    [
        ("..", {}, "/name"),
        ("a%2Fb", {}, "/name"),
        ("backup", {"every": "0s"}, "/every"),
        ("backup", {"every": "nightly"}, "/every"),
        ("backup", {"at": "24:00"}, "/at"),
        ("backup", {"keep": 0}, "/keep"),
        ("backup", {"folder": "/etc"}, "/folder"),
        ("backup", {"s3": {"bucket": "b", "access_key": "k"}}, "/s3/endpoint"),
        ("vacuum", {"keep": 3}, "/keep"),
    ],
)
def test_a_schedule_that_will_not_do_is_refused(api, name, fields, field):
    assert api.request("PUT", f"schedules/{name}", fields).expect(400)["field"] == field


def test_backups_go_to_s3_in_parts_and_a_failure_leaves_nothing(hub, dial, new_endpoint, tmp_path):
    hub.host.queue()
    with closing(bulk.Publisher(dial(hub.broker))) as publisher:
        publisher.start("orders", range(20), MIB).finish()
    with Minio(tmp_path / "minio", "shared") as minio:
        objects = Objects(minio, "hub/")
        hub.api.put("schedules/backup", {"every": "300d", "keep": 2, "s3": objects.place()})
        assert hub.api.get("schedules/backup")["s3"]["secret_key"] == "(hidden)"
        first = run_schedule(hub.api, "backup")["figures"]["file"].removeprefix("s3://shared/hub/")
        assert objects.client.head_object(Bucket="shared", Key=f"hub/{first}")["ETag"][-3:] == '-2"'
        (tmp_path / "fetched").write_bytes(objects.get(first))
        restore(tmp_path / "fetched", "--check")

        old = [f"{first.rsplit('-', 1)[0]}-2020010{day}T000000Z.backup" for day in (1, 2)]
        for key in [*old, "notes.txt"]:
            objects.put(key, b"old")
        objects.delete(first)
        proxy = new_endpoint(
            lambda call: Reply(403) if "partNumber=2" in call.target else objects.forward(call)
        )
        place = objects.place(endpoint=f"http://127.0.0.1:{proxy.port}")
        hub.api.put("schedules/backup", {"every": "300d", "keep": 2, "s3": place})
        assert "403" in run_schedule(hub.api, "backup")["error"]
        assert objects.keys() == [*old, "notes.txt"]
        aborted = proxy.calls[-1]
        assert (aborted.method, "uploadId=" in aborted.target) == ("DELETE", True)

        hub.api.put("schedules/backup", {"every": "300d", "keep": 2, "s3": objects.place()})
        figures = run_schedule(hub.api, "backup")["figures"]
        assert objects.keys() == [old[1], figures["file"].rsplit("/", 1)[1], "notes.txt"]


def test_expiry_says_what_has_gone(new_hub):
    hub = new_hub(config='trace.keep = "1s"')
    bucket = Bucket(hub, keep="1s")
    link = bucket.put("short-lived", "1")
    hub.host.queue().publish("one", message_id="short-lived")
    for name, figure in ("expire-files", "files_deleted"), ("expire-journeys", "bytes_freed"):
        wait_until(lambda: run_schedule(hub.api, name)["figures"][figure], name)  # noqa: B023
    assert not bucket.has(link)
    assert run_schedule(hub.api, "expire-files")["figures"] == {"files_deleted": 0}


def test_a_vacuum_shrinks_the_catalog(hub):
    channel, names = hub.host.channel, [f"wide-{number}" for number in range(40)]
    for name in names:
        channel.queue_declare(name, durable=True, arguments={"note": "x" * 100_000})
    hub.host.hang_up()
    hub.broker.restart()
    for name in names[1:]:
        hub.host.channel.queue_delete(name)
    catalog = hub.broker.data / "catalog.db"
    before = catalog.stat().st_size
    assert run_schedule(hub.api, "vacuum")["figures"]["bytes_freed"] > 3 * MIB
    assert catalog.stat().st_size < before - 3 * MIB
    hub.host.hang_up()
    hub.broker.kill()
    assert hub.broker.check().returncode == 0
