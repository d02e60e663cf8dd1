"""browse, and parked with its show and export."""

import base64
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from harness.host import HOUR_MS, REJECTED, next_millisecond

pytestmark = pytest.mark.waybill_only


def payloads(messages):
    return "".join(message["payload"] for message in messages)


def test_each_flag_narrows_the_selection_and_nothing_changes(in_host, host):
    queue = host.queue()
    queue.publish("h")
    queue.get()
    queue.publish("a", message_id="m&1", headers={"shop": "04=17"})
    queue.publish("б", headers={"shop": "9"})
    between = datetime.fromtimestamp(next_millisecond() / 1000, UTC)
    queue.publish("c")
    queue.publish("d", headers={"x-delay": HOUR_MS})
    before = queue.browse()
    local = (between + timedelta(hours=5)).replace(tzinfo=None)
    for options, expected in [
        ([], "aбc"),
        (["--id", "m&1"], "a"),
        (["--header", "shop"], "aб"),
        (["--header", "shop=04=17"], "a"),
        (["--text", "б"], "б"),
        (["--sequence", f"{before[0]['sequence']},{before[2]['sequence']}"], "ac"),
        (["--limit", 2], "aб"),
        (["--state", "delayed"], "d"),
        (["--state", "in-flight"], "h"),
        (["--since", "5m"], "aбc"),
        (["--until", "5m"], ""),
        (["--since", local.isoformat("T", "milliseconds")], "c"),
        (["--until", local.isoformat(" ", "milliseconds")], "aб"),
        (["--since", between.isoformat("T", "milliseconds")], "c"),
    ]:
        found = in_host.lines("browse", "orders", "--json", *options, env={"TZ": "XXX-5"})
        assert payloads(found) == expected, options
    assert queue.browse() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--since", "yesterday"], "a time ago such as 5m"),
        (["--since", "5"], "a time ago such as 5m"),
        (["--until", "2027-02-30"], "--until takes"),
        (["--since", "1m", "--until", "2m"], "later than"),
        (["--id", ""], "--id must not be empty"),
        (["--sequence", "1,x"], "whole numbers"),
        (["--sequence", ""], "whole numbers"),
        (["--state", "lost"], "--state"),
        (["--limit", "0"], "--limit"),
    ],
)
def test_wrong_selection_is_refused_and_deletes_nothing(in_host, host, options, cause):
    queue = host.queue()
    queue.publish("a")
    assert cause in in_host.error(2, "browse", "orders", *options)
    assert cause in in_host.error(2, "drop", "orders", "--all", *options)
    assert queue.counts() == {"waiting": 1}


def test_bodies_and_headers_stay_text(in_host, host):
    queue = host.queue()
    queue.publish("a\x1b[2J\nb", message_id="\x07id", headers={"k\x1b": "\x9bv"})
    queue.publish("x" + "я" * 500, b"\xff\x00\x1b")
    rows = in_host("browse", "orders").splitlines()[1:]
    assert re.search(r"\\x07id .* a\\x1b\[2J\\x0ab$", rows[0])
    assert rows[1].endswith("1001 B  x" + "я" * 29 + "…")
    assert rows[2].endswith("(not text)")
    full = in_host("browse", "orders", "--full")
    assert re.search(r"header k\\x1b +\\xc2\\x9bv\n", full)
    assert "\na\\x1b[2J\nb\n" in full
    assert "я" * 500 in full
    assert not re.search("[\x00\x07\x1b\x9b]", full)
    assert in_host.run("browse", "orders", "--raw")[0].endswith(b"\xd1\x8f\xff\x00\x1b")


def test_short_and_empty_answers_say_what_else_there_is(in_host, host):
    queue = host.queue(retry=[])
    queue.park("a")
    assert "The queue has 1 parked; --state" in in_host.run("browse", "orders")[1]
    queue.fill(51)
    table, remark = in_host.run("browse", "orders")
    assert (len(table.splitlines()), remark) == (51, "Stopped at 50 messages; --limit shows more\n")
    assert in_host.run("browse", "orders", "--limit", 51)[1] == ""
    in_host.error(5, "browse", "ordres")


def test_parked_are_grouped_by_cause_with_the_largest_first(in_host, host):
    assert in_host("parked") == "Nothing is parked\n"
    host.queue("lost", {"x-dead-letter-exchange": "absent"}).park("a")
    host.queue(retry=[]).park("b", "c")
    assert [row.split(maxsplit=3)[1:] for row in in_host("parked").splitlines()[1:]] == [
        ["orders", "2", REJECTED],
        ["lost", "1", "the dead-letter exchange does not exist"],
    ]
    assert [group["count"] for group in in_host.json("parked", "lost")] == [1]
    assert re.search(f"{REJECTED} +1 B +c$", in_host("parked", "show", "orders"))
    for queue, expected in [("orders", "bc"), ("lost", "")]:
        found = in_host.lines("parked", "show", queue, "--cause", REJECTED, "--json")
        assert payloads(found) == expected
    in_host.error(5, "parked", "ordres")
    assert "the nearest is 'replay'" in in_host.error(2, "parked", "replya", "orders")


def test_export_has_every_page_and_whole_bodies(in_host, host, api, tmp_path):
    queue = host.queue(retry=[])
    bodies = queue.fill(2100)
    large = bytes(range(256)) * 1000
    queue.park(large)
    _, remark = in_host.run("parked", "export", "orders", "--file", "saved.jsonl")
    assert remark == "Exported 2101 parked messages\n"
    *small, last = map(json.loads, (tmp_path / "saved.jsonl").read_text().splitlines())
    assert [message["payload"] for message in small] == bodies
    assert base64.b64decode(last["payload"]) == large
    assert payloads(in_host.lines("parked", "export", "orders", "--id", "orders-7")) == "orders-7"
    assert queue.counts() == {"parked": 2101}
    assert "export of parked messages" in json.dumps(api.get("audit", limit=5))


def test_failed_export_leaves_the_old_file(in_host, tmp_path):
    (tmp_path / "saved.jsonl").write_text("old")
    in_host.error(5, "parked", "export", "absent", "--file", "saved.jsonl")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"saved.jsonl": "old"}
