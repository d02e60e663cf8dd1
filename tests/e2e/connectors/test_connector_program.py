"""A program that speaks lines of JSON."""

import base64
import json
import sys
import textwrap
from pathlib import Path

import pytest
from harness.bus import texts
from harness.processes import state_of
from harness.site import ENVELOPE
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

EXAMPLE = Path(__file__).resolve().parents[3] / "examples/program/pricing.py"
PROGRAM = {"program": {"name": "it"}}
PRELUDE = """
import json, os, sys, time
def say(**line): print(json.dumps(line), flush=True)
def hear(): return json.loads(sys.stdin.readline() or sys.exit())
def note(value): print(json.dumps(value), file=open(sys.argv[1], "a"), flush=True)
"""


@pytest.fixture
def notes(tmp_path):
    """Waits for that many values that the program has noted."""
    (file := tmp_path / "notes").touch()

    def wait_for(count):
        wait_until(lambda: file.read_text().count("\n") >= count, f"{count} notes")
        return [json.loads(line) for line in file.read_text().split("\n")[:-1]]

    return wait_for


@pytest.fixture
def run(new_site, tmp_path, notes):
    def start(script, **connectors):
        command = [
            sys.executable,
            "-S",
            "-c",
            PRELUDE + textwrap.dedent(script),
            tmp_path / "notes",
        ]
        local = {"programs": {"it": command}, "limits": {"max_message_size": "64KiB"}}
        return new_site(local, **connectors)

    return start


def test_the_example_quotes_orders(anywhere, new_site):
    site = new_site({"programs": {"it": [EXAMPLE]}}, recipient=PROGRAM, sources=[PROGRAM])
    site.hub.route("quotes", site.erp.address, when={"data_type": "quote"})
    id = site.erp.send('{"item": "milk", "quantity": 3}')
    quote = site.erp.receive()
    assert (quote.json, quote["correlation_id"]) == ({"total": "269.70"}, id)
    site.erp.send("rubbish")
    assert "cannot price this order" in site.erp.receive().error_text


def test_verdicts_settle_deliveries(run, notes):
    script = """
        while line := hear():
            note(line)
            verdict = json.loads(line.get("body", '{"result": "done"}'))
            if line["envelope"]["attempt"] == "2": verdict = {"result": "done"}
            say(type="verdict", id=line["id"], **verdict)
    """
    site = run(script, recipient=PROGRAM)
    site.erp.send(b"\xff\0", object_id="молоко")
    (line,) = notes(1)
    assert base64.b64decode(line["body_base64"]) == b"\xff\0"
    assert line["envelope"]["object-id"] == "молоко"

    site.erp.send('{"result": "refused"}')
    assert [each["envelope"]["attempt"] for each in notes(3)] == ["1", "1", "2"]
    site.erp.send('{"result": "refused", "code": "WMS-7", "message": "нет", "retry": false}')
    error = site.erp.receive()
    assert (error["error_code"], error.error_text) == ("WMS-7", "нет")
    site.erp.send('{"result": "unreachable", "message": "the scales are off"}')
    site.wait_for("failing", "recipient", "the scales are off")


def test_bad_lines_are_answered_and_stop_nothing(run, notes):
    script = """
        for text in ("debugging", "[1]", "x" * 300_000, '{"type": "verdict", "id": 9}'):
            print(text, flush=True)
            note(hear())
        for keys in ({"body_base64": "?"}, {"bdy": ""}, {"envelope": {"data-type": "unknown"}},
                     {"body": "x" * 70_000}, {"body_base64": "/wA="}):
            say(type="send", id="a", **keys)
            note(hear())
        hear()
    """
    site = run(script, sources=[ENVELOPE | PROGRAM])
    codes = [line.get("code", "")[4:] for line in notes(9)]
    assert codes == ["1412", "1412", "1413", "1412", "1412", "1412", "1404", "1413", ""]
    assert [message.body for message in site.erp.drain()] == [b"\xff\0"]


def test_a_program_that_sends_again_after_a_kill_doubles_nothing(anywhere, run, notes):
    script = """
        for number in range(400):
            say(type="send", id=number, envelope={"message-id": number}, body=str(number))
        for number in range(400):
            assert hear()["id"] == number
            if number in (0, 399): note(number)
        hear()
    """
    site = run(script, sources=[ENVELOPE | PROGRAM])
    notes(1)
    site.process.kill()
    before = len(notes(1))
    site.process.start()
    notes(before + 2)
    assert texts(site.receive(400)) == [str(number) for number in range(400)]


@pytest.mark.parametrize("way", ["sys.exit('poisoned')", "time.sleep(600)"])
def test_a_message_that_stops_the_program_is_parked(run, way):
    script = f"""
        while line := hear():
            if line["body"] == "poison": {way}
            say(type="verdict", id=line["id"], result="done")
    """
    site = run(script, recipient={"program": {"name": "it", "timeout": "2s"}})
    site.erp.send_all(["poison", "good"])
    site.queue.wait_for(parked=1)
    assert site.queue.payloads("parked") == ["poison"]


def test_a_program_that_cannot_start_is_unreachable(run):
    site = run("sys.exit('no licence')", recipient=PROGRAM, sources=[PROGRAM])
    site.wait_for("failing", cause="exited with code 1: no licence")
    site.erp.send("kept")
    site.wait_for("failing", "recipient", "no licence")
    assert "says: no licence" in site.process.stderr
    assert "parked" not in site.queue.counts()


def test_a_missing_executable_shows(new_site, tmp_path):
    site = new_site({"programs": {"it": [tmp_path / "missing"]}}, sources=[PROGRAM])
    site.wait_for("failing", cause="No such file")


@pytest.mark.parametrize("way", ["kill", "stop", "undefine"])
def test_a_program_inherits_nothing_and_ends_with_its_connector(run, notes, way):
    script = """
        descriptors = [n for n in range(1000) if os.path.exists(f"/proc/self/fd/{n}")]
        note([os.getpid(), descriptors, os.environ["WAYBILL_SYSTEM"]])
        time.sleep(600)
    """
    site = run(script, sources=[PROGRAM])
    ((pid, descriptors, system),) = notes(1)
    assert (descriptors, system) == ([0, 1, 2], site.shop.address)
    assert state_of(pid)
    {"kill": site.process.kill, "stop": site.process.stop, "undefine": site.define}[way]()
    wait_until(lambda: not state_of(pid), "the program to end")
