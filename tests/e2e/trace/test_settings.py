"""The trace settings file, and the configuration around it."""

import os
import subprocess

import pytest
from harness.broker import executable
from harness.trace_log import Traced
from harness.waiting import PATIENCE_S

pytestmark = pytest.mark.waybill_only

KEY = "HEADER_NAMES_FOR_LOG"


def logging(header):
    return f'messagePlugin {{\n  {KEY} = "{header}"\n}}\n'


@pytest.fixture
def traced(new_broker):
    return Traced(new_broker(), logging("a")).start()


def logged_headers(traced):
    traced.api.publish("/", "orders", "", headers={"a": 1, "b": 2})
    return traced.lines()[-1]["headers"]


def test_defaults(api):
    assert api.get("trace")["settings"] == {
        "MESSAGE_ID_HEADER_NAMES": [],
        "HEADER_NAMES_FOR_LOG": [],
        "WHITE_LIST_ADDRESSES": [],
        "BLACK_LIST_ADDRESSES": [],
        "DURABLE_HEADER_NAME": "durable",
        "TIMESTAMP_HEADERS_MODE": "OFF",
        "FROM_SERVER_TIMESTAMP_HEADER_NAME": "",
        "BROKER_LATENCY_METRIC_MODE": "OFF",
        "BROKER_LATENCY_METRIC_COORDINATES": [],
    }


def save_by_rename(file, text):
    draft = file.with_suffix(".new")
    draft.write_text(text)
    draft.rename(file)


def save_with_the_same_size_and_time(file, text):
    before = file.stat()
    with file.open("r+") as opened:
        opened.write(text)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("save", [save_by_rename, save_with_the_same_size_and_time])
def test_saved_change_applies_without_a_restart(traced, save):
    assert logged_headers(traced) == ["a=1"]
    save(traced.settings_file, logging("b"))
    traced.wait_for_setting(KEY, ["b"])
    assert logged_headers(traced) == ["b=2"]


def test_new_id_header_names_apply_to_journeys(traced):
    traced.save("MESSAGE_ID_HEADER_NAMES = ticket")
    traced.wait_for_setting("MESSAGE_ID_HEADER_NAMES", ["ticket"])
    traced.api.publish("/", "orders", "", headers={"ticket": "t-1"})
    assert traced.api.get("journeys/t-1")["id"] == "t-1"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (logging('b"'), "trace.conf:2: expected a comma or a new line"),
        ("", "trace.conf:1: the file is empty"),
        (None, "trace.conf: No such file or directory"),
    ],
    ids=["broken", "empty", "missing"],
)
def test_bad_file_leaves_the_old_settings_in_force_until_it_is_mended(traced, content, complaint):
    if content is None:
        traced.settings_file.unlink()
    else:
        save_by_rename(traced.settings_file, content)
    assert complaint in traced.wait_for_health(503)
    assert complaint in traced.status()["settings_error"]
    assert logged_headers(traced) == ["a=1"]
    assert traced.broker.stderr.count(complaint) == 1
    traced.api.get("health/checks/alarms")

    traced.save(logging("a"))
    traced.wait_for_health(200)
    assert traced.status()["settings_error"] is None


def test_broken_or_missing_file_refuses_the_start(new_broker):
    traced = Traced(new_broker(), "\nTIMESTAMP_HEADERS_MODE = ON_FOR_ALL")
    assert "trace.conf:2: TIMESTAMP_HEADERS_MODE is on, so" in traced.broker.fail_to_start()
    traced.settings_file.unlink()
    assert "trace.conf: No such file or directory" in traced.broker.fail_to_start()


def test_unknown_key_is_a_warning(new_broker):
    traced = Traced(new_broker(), "HEADER_NAME_FOR_LOGS = a").start()
    assert "trace.conf:1: unknown key 'HEADER_NAME_FOR_LOGS'" in traced.broker.stderr
    assert f"the nearest valid one is '{KEY}'" in traced.broker.stderr


@pytest.mark.parametrize(
    "line",
    [
        'trace.log = ""',
        'trace.log_own_events = "yes"',
        "trace.log_files = 0",
        "trace.reload_check_period_ms = 0",
        'trace.keep = "0s"',
        "duplicates.capacity = 999",
        'duplicates.window = "366d"',
        "limits.consumer_timeout = 30",
    ],
)
def test_bad_configuration_refuses_the_start(new_broker, line):
    assert f":1: bad value for {line.split()[0]}" in new_broker(config=line).fail_to_start()


def test_offline_commands_leave_the_trace_as_it_is(traced):
    def files():
        return {file: file.read_bytes() for file in (traced.broker.data / "trace").iterdir()}

    traced.api.add_queue("/", "orders")
    sent = {"message_id": "m-1", "delivery_mode": 2, "headers": {"_AMQ_DUPL_ID": "once"}}
    traced.api.publish("/", "orders", "body", **sent)
    journey = traced.api.get("journeys/m-1")
    traced.broker.kill()
    before = files()
    assert traced.broker.check().returncode == 0
    assert files() == before

    command = [executable(), "reset-password", "--data", traced.broker.data]
    subprocess.run(command, check=True, capture_output=True, timeout=PATIENCE_S)
    assert traced.start().api.get("journeys/m-1") == journey
    traced.api.publish("/", "orders", "body", **sent)
    assert traced.api.drain("/", "orders") == ["body"]
