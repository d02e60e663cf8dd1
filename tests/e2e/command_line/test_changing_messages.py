"""move, drop and jobs, and parked with its replay, redirect, delete and edit."""

import re
import signal
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest
from harness.amqp import new_exchange
from harness.host import HOUR_MS

pytestmark = pytest.mark.waybill_only

ROOM_FOR_TWO = {"x-max-length": 2, "x-overflow": "reject-publish"}
MOVE = ("move", "orders", "--to", "narrow")


@pytest.fixture
def parked(host):
    queue = host.queue(retry=[])
    for body in "abc":
        queue.park(body, message_id=body)
    return queue


def prepare_a_move_that_waits(host):
    """`MOVE` then stops after two of the three messages."""
    host.queue().fill(3)
    return host.queue("narrow", ROOM_FOR_TWO)


def test_selection_is_counted_and_then_moved_or_dropped(in_host, host):
    queue, spare = host.queue(), host.queue("spare")
    queue.publish("a1", "b1", "a2", "b2", "c")
    move = ("move", "orders", "--to", "spare", "--text", "a")
    assert in_host(*move, "--dry-run") == (
        "Would move 2 waiting messages from 'orders' to 'spare'; nothing was changed\n"
    )
    assert spare.counts() == {}
    assert in_host.run(*move) == (
        b"Moved 2 waiting messages from 'orders' to 'spare'\n",
        "Selected 2 of 5 waiting messages\n",
    )
    assert in_host(*move) == "Nothing to move: 'orders' has 3 waiting messages, and none matches\n"
    assert in_host.json("drop", "orders", "--text", "b", "--limit", 1)["processed"] == 1
    assert (queue.drain(), spare.drain()) == (["b2", "c"], ["a1", "a2"])


def test_deleting_without_a_filter_needs_all(in_host, parked):
    parked.publish("d")
    for command in [("drop",), ("parked", "delete")]:
        for options in [(), ("--yes",), ("--limit", 1)]:
            assert "--all" in in_host.error(2, *command, "orders", *options)
    assert parked.counts() == {"waiting": 1, "parked": 3}
    in_host("parked", "delete", "orders", "--all")
    assert parked.counts() == {"waiting": 1}
    in_host("drop", "orders", "--all")
    assert parked.counts() == {}


def test_parked_are_replayed_and_redirected(in_host, host, parked):
    spare = host.queue("spare")
    host.channel.queue_bind("spare", "amq.direct", "key")
    job = in_host.json("parked", "replay", "orders", "--id", "b", "--rate", 500)
    assert (job["status"], job["rate"]) == ("done", 500)
    in_host("parked", "redirect", "orders", "--id", "c", "--to", "spare")
    in_host("parked", "redirect", "orders", "--to-exchange", "amq.direct", "--routing-key", "key")
    parked.publish("late", headers={"x-delay": HOUR_MS})
    in_host("parked", "replay", "orders", "--state", "delayed")
    assert (parked.drain(), spare.drain()) == (["b", "late"], ["c", "a"])


def test_wrong_destination_fails_and_leaves_the_messages(in_host, host, parked):
    redirect = ("parked", "redirect", "orders")
    assert "--to QUEUE" in in_host.error(2, *redirect)
    in_host.error(2, *redirect, "--to", "orders", "--to-exchange", "amq.direct")
    assert "absent" in in_host.error(5, *redirect, "--to", "absent", "--dry-run")
    output, errors = in_host.run(*redirect, "--to-exchange", new_exchange(host.channel), code=1)
    assert output.startswith(b"Moved 0 parked messages")
    assert re.search(r"job \d+ failed: .", errors)
    assert parked.counts() == {"parked": 3}


@pytest.mark.parametrize("answer", ["\n", "no\n", "\x04", None], ids=["enter", "no", "eof", "^C"])
def test_anything_but_yes_at_a_terminal_changes_nothing(in_host, parked, answer):
    session = in_host.at_terminal("parked", "delete", "orders", "--all")
    session.expect("Delete 3 parked messages from 'orders'? [y/N] ")
    if answer:
        session.type(answer)
    else:
        session.process.send_signal(signal.SIGINT)
    session.expect("nothing was changed")
    session.finish(1)
    assert parked.counts() == {"parked": 3}


def test_yes_covers_only_as_many_as_were_counted(in_host, parked):
    session = in_host.at_terminal("parked", "delete", "orders", "--all")
    session.expect("[y/N] ")
    parked.park("d", "e")
    session.type("y\n")
    assert session.finish() == "Deleted 3 parked messages from 'orders'\n"
    assert parked.payloads("parked") == ["d", "e"]
    in_host.at_terminal("parked", "delete", "orders", "--all", "--yes").finish()
    assert parked.counts() == {}


def test_ctrl_c_leaves_the_job_running_and_says_how_to_cancel(waybill, in_host, host):
    narrow = prepare_a_move_that_waits(host)
    session = in_host.at_terminal(*MOVE, "--yes")
    session.expect("Moved 2 messages; looked at")
    session.process.send_signal(signal.SIGINT)
    job = re.search(r"job (\d+) goes on.*'waybill jobs cancel \1'", session.expect("stops it"))[1]
    session.finish(1)
    assert re.search(r"status +running", waybill("jobs", job))
    assert waybill("jobs", "cancel", job) == (
        f"Job {job} is cancelled. Moved 2 waiting messages from 'orders' to 'narrow'\n"
    )
    assert "was cancelled" in waybill.run("jobs", job, "--wait", code=1)[1]
    [row] = in_host("jobs").splitlines()[1:]
    assert row.split()[-5:] == ["orders", "move", "waiting", "2", "cancelled"]
    assert narrow.counts() == {"waiting": 2}
    waybill.error(5, "jobs", "cancel", 999_999)


def test_no_wait_prints_the_id_of_a_job_that_can_be_followed(waybill, in_host, host):
    narrow = prepare_a_move_that_waits(host)
    job = int(in_host(*MOVE, "--no-wait"))
    session = waybill.in_background("jobs", job, "--wait")
    assert "full" in session.expect("\n")
    narrow.ack()
    assert session.finish().startswith("Moved 3 waiting messages")


@pytest.mark.parametrize("kill", [True, False], ids=["kill", "sigterm"])
def test_waiting_outlasts_a_restart(own_waybill, own_broker, own_host, kill):
    narrow = prepare_a_move_that_waits(own_host)
    own_host.hang_up()
    session = own_waybill.in_background(*MOVE)
    session.expect("waits: ")
    own_broker.kill() if kill else own_broker.stop()
    session.expect("the broker does not answer")
    own_broker.start()
    narrow.ack()
    assert session.finish().startswith("Moved 3 waiting messages")


def test_edit_keeps_typed_headers_and_the_original(in_host, host, tmp_path):
    queue = host.queue(retry=[])
    headers = {"at": datetime(2027, 1, 2), "price": Decimal("19.90"), "raw": b"\xff"}
    queue.publish("bad", headers=headers)
    sent = queue.reject().headers
    queue.wait_for(parked=1)
    (tmp_path / "body").write_bytes(b"good\xff\n")
    told = in_host("parked", "edit", "orders", "--body-file", "body", "-H", "shop=a")
    advice = told.splitlines()[-1]
    message = queue.get()
    assert message.body == b"good\xff\n"
    assert message.headers == sent | {"shop": "a"}
    assert in_host(*re.sub(r"--vhost \S+", "", advice).split()[1:]).endswith("\nbad\n")


def test_edit_of_headers_keeps_the_rest(in_host, host):
    queue = host.queue(retry=[])
    queue.park("body", content_type="text/xml", headers={"stays": 1, "goes": 2, "shop": "1"})
    edit = ("parked", "edit", "orders", "-H", "shop=0417", "--remove-header")
    assert "no header 'gose'" in in_host.error(1, *edit, "gose")
    in_host(*edit, "goes")
    message = queue.get()
    assert (message.text, message.properties.content_type) == ("body", "text/xml")
    assert message.headers == {"stays": 1, "shop": "0417"}


def test_edit_needs_exactly_one_message_and_a_change(in_host, parked):
    edit = ("parked", "edit", "orders")
    assert "--sequence" in in_host.error(2, *edit, "-H", "a=1")
    in_host.error(5, *edit, "--id", "z", "-H", "a=1")
    assert "terminal" in in_host.error(2, *edit, "--id", "a")
    assert "cannot read" in in_host.error(2, *edit, "--id", "a", "--body-file", "absent")
    assert parked.counts() == {"parked": 3}


@pytest.mark.parametrize(
    ("editor", "code", "replayed"),
    [
        ("sed -i 's/b/fixed\\n/'", 0, ["fixed"]),
        ("true", 1, []),
        ("truncate --size 0", 1, []),
        ("sed -i 's/b/half/; q 1'", 1, []),
    ],
    ids=["saved", "unchanged", "emptied", "failed"],
)
def test_editor_is_opened_at_a_terminal(in_host, parked, tmp_path, editor, code, replayed):
    (drafts := tmp_path / "my drafts").mkdir()
    environment = {"VISUAL": "", "EDITOR": editor, "TMPDIR": str(drafts)}
    in_host.at_terminal("parked", "edit", "orders", "--id", "b", env=environment).finish(code)
    assert parked.drain() == replayed
    assert not list(drafts.iterdir())


def test_refused_edit_keeps_what_was_typed(in_host, host, tmp_path):
    queue = host.queue(arguments=ROOM_FOR_TWO, retry=[])
    queue.park("bad")
    queue.publish("1", "2")
    environment = {"VISUAL": "sed -i s/bad/good/", "TMPDIR": str(tmp_path)}
    session = in_host.at_terminal("parked", "edit", "orders", env=environment)
    session.expect("is full; your text is kept in ")
    draft = Path(session.expect("\n").strip())
    session.finish(1)
    assert (draft.read_text(), draft.stat().st_mode & 0o777) == ("good", 0o600)
