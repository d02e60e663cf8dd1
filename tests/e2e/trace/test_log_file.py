"""Where the trace log goes, and what happens when it cannot."""

import os
import signal
import stat
from threading import Thread

import pytest
from harness.amqp import depth
from harness.bulk import Publisher, deliveries
from harness.small_disk import SmallDisk
from harness.trace_log import ARRIVED, Traced, brief, parse_lines, read_lines
from harness.waiting import wait_until
from pika.spec import Basic

pytestmark = pytest.mark.waybill_only

# Their lines are more than the broker lets wait before it holds publishers.
MANY = 15_000
# Longer than a pipe takes at once, so that it blocks in the middle of one.
LONG_LINES = "MESSAGE_ID_HEADER_NAMES = " + ",".join(f"{number:0200}" for number in range(30))


@pytest.fixture
def flood(dial, connect, cleanup):
    """Returns once that many messages are confirmed and in the queue."""

    def run(traced, count):
        channel = connect(traced.broker).channel()
        before = channel.queue_declare("orders", durable=True).method.message_count
        publisher = Publisher(dial(traced.broker))
        cleanup.callback(publisher.close)
        publisher.start("orders", range(count), 20).finish()
        assert depth(channel, "orders") == before + count

    return run


@pytest.fixture
def pipe(tmp_path, cleanup):
    """A named pipe's path, and its reading end."""
    path = tmp_path / "pipe"
    os.mkfifo(path)
    reader = cleanup.enter_context(os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb"))
    os.set_blocking(reader.fileno(), True)
    return path, reader


def redirected(path, also=""):
    return ["sh", "-c", f'exec "$@" >"$0" {also}', str(path)]


def wait_until_accounted(traced, count):
    def log():
        status = traced.status()["log"]
        return status["lines"] + status["dropped"] == count and status

    return wait_until(log, f"{count} lines to be written or dropped")


def test_there_is_no_log_unless_one_is_configured(new_broker):
    traced = Traced(new_broker(), log=None).start()
    assert traced.status()["log"] is None
    traced.wait_for_health(200)


def test_every_line_is_written_by_a_stop_and_others_cannot_read_them(new_broker, flood):
    traced = Traced(new_broker())
    traced.log_file.touch(0o644)
    flood(traced.start(), MANY)
    traced.broker.stop()
    assert brief(read_lines(traced.log_file)) == [(ARRIVED, "orders")] * MANY
    assert not traced.log_file.stat().st_mode & stat.S_IRWXO


@pytest.mark.parametrize(
    ("files", "suffixes"), [(1, [""]), (3, ["", ".1", ".2"])], ids=["one", "three"]
)
def test_rotation_bounds_the_files(new_broker, flood, files, suffixes):
    traced = Traced(new_broker(), log_max_size="16KiB", log_files=files).start()
    flood(traced, 1000)
    assert wait_until_accounted(traced, 1000)["dropped"] == 0
    found = sorted(traced.log_file.parent.glob("trace.jsonl*"))
    assert [file.name for file in found] == [f"trace.jsonl{suffix}" for suffix in suffixes]
    for file in found:
        assert 0 < file.stat().st_size <= 16 * 1024
        assert not file.stat().st_mode & stat.S_IRWXO
    numbers = [line["artemisMsgId"] for file in reversed(found) for line in read_lines(file)]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))


def test_sighup_reopens_a_file_that_was_moved_away(new_broker):
    traced = Traced(new_broker()).start()
    traced.api.publish("/", "before", "")
    traced.wait_for_lines(1)
    moved = traced.log_file.rename(traced.log_file.with_suffix(".old"))
    traced.broker.send_signal(signal.SIGHUP)
    wait_until(traced.log_file.exists, "a new file")
    traced.api.publish("/", "after", "")
    assert brief(traced.lines()) == [(ARRIVED, "after")]
    assert brief(read_lines(moved)) == [(ARRIVED, "before")]


@pytest.mark.parametrize("clear", [os.unlink, lambda file: os.truncate(file, 0)])
def test_file_may_be_deleted_or_emptied(new_broker, clear):
    traced = Traced(new_broker()).start()
    traced.lines()
    clear(traced.log_file)
    traced.api.publish("/", "after", "")
    assert brief(traced.wait_for_lines(1)) == [(ARRIVED, "after")]


def test_stdout_has_nothing_but_lines(new_broker):
    traced = Traced(new_broker(), log="stdout").start()
    traced.api.publish("/", "orders", "")
    traced.broker.stop()
    assert brief(parse_lines(traced.broker.stdout.encode())) == [(ARRIVED, "orders")]
    assert "is ready" in traced.broker.stderr


def test_missing_folder_is_a_health_error_until_it_is_made(new_broker, flood):
    traced = Traced(new_broker(), log="logs/trace.jsonl").start()
    for check in ("trace", "alarms"):
        answer = traced.api.request("GET", f"health/checks/{check}").expect(503)
        assert "logs/trace.jsonl: No such file or directory" in answer["reason"]
    flood(traced, MANY)
    traced.log_file.parent.mkdir()
    traced.wait_for_health(200)
    traced.api.get("health/checks/alarms")
    status = wait_until_accounted(traced, MANY)
    assert status["error"] is None
    assert len(read_lines(traced.log_file)) == status["lines"]
    assert traced.broker.stderr.count("the trace log drops lines") == 1


def test_full_disk_costs_lines_but_no_message_and_leaves_no_half_line(
    new_broker, flood, tmp_path, cleanup
):
    disk = SmallDisk(tmp_path / "disk", 1)
    cleanup.callback(disk.close)
    broker = new_broker(wrapper=disk.wrapper)
    traced = Traced(broker, log=str(disk.mount_point / "trace.jsonl")).start()
    flood(traced, 1)
    wait_until_accounted(traced, 1)
    disk.fill()
    flood(traced, MANY)
    assert "No space left on device" in traced.wait_for_health(503)
    wait_until(lambda: traced.status()["log"]["dropped"] > MANY - 100, "the lines to be dropped")
    disk.free()
    traced.wait_for_health(200)
    flood(traced, 1)
    status = wait_until_accounted(traced, MANY + 2)
    assert len(parse_lines(disk.read("trace.jsonl"))) == status["lines"]
    assert broker.stderr.count("the trace log drops lines") == 1


def test_pipe_that_is_read_gets_every_line(new_broker, flood, pipe):
    path, reader = pipe
    traced = Traced(new_broker(), log=str(path)).start()
    content = []
    thread = Thread(target=lambda: content.append(reader.read()), daemon=True)
    thread.start()
    flood(traced, MANY)
    traced.broker.stop()
    thread.join()
    assert len(parse_lines(content[0])) == MANY


def test_consumer_that_drains_a_backlog_waits_for_a_slow_pipe(new_broker, flood, dial, pipe):
    path, reader = pipe
    traced = Traced(new_broker(), log=None).start()
    flood(traced, MANY)
    traced.broker.stop()
    # In all, these lines are more than the broker would keep in memory.
    traced = Traced(traced.broker, LONG_LINES, log=str(path)).start()
    counts = []
    thread = Thread(target=lambda: counts.append(sum(1 for _ in reader)), daemon=True)
    thread.start()
    client = dial(traced.broker).handshake()
    client.call(Basic.Consume(queue="orders", no_ack=True), Basic.ConsumeOk)
    assert len(list(deliveries(client, MANY))) == MANY
    assert wait_until_accounted(traced, MANY)["dropped"] == 0
    traced.broker.stop()
    thread.join()
    assert counts == [MANY]


def test_blocked_stdout_does_not_hold_publishers_for_good_and_recovers(new_broker, flood, pipe):
    path, reader = pipe
    traced = Traced(new_broker(wrapper=redirected(path)), LONG_LINES, log="stdout").start()
    flood(traced, 2000)
    assert "stdout has taken nothing" in traced.wait_for_health(503)
    wait_until(lambda: traced.status()["log"]["dropped"], "lines to be dropped")
    content = []
    thread = Thread(target=lambda: content.append(reader.read()), daemon=True)
    thread.start()
    traced.wait_for_health(200)
    flood(traced, 1)
    status = wait_until_accounted(traced, 2001)
    traced.broker.stop()
    thread.join()
    assert len(parse_lines(content[0])) == status["lines"]


@pytest.mark.parametrize("also", ["", "2>&1"], ids=["alone", "with_stderr"])
def test_blocked_stdout_does_not_prevent_a_stop(new_broker, flood, pipe, also):
    path, reader = pipe
    traced = Traced(new_broker(wrapper=redirected(path, also)), log="stdout").start()
    flood(traced, 1000)
    traced.broker.stop()
    assert "stopping without the last" in traced.broker.stderr + reader.read().decode()


def test_reader_that_goes_away_is_a_health_error(new_broker, flood, pipe):
    path, reader = pipe
    traced = Traced(new_broker(wrapper=redirected(path)), log="stdout").start()
    reader.close()
    flood(traced, 10)
    assert "Broken pipe" in traced.wait_for_health(503)
