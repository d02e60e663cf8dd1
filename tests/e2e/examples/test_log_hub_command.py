"""Starting and stopping the log hub."""

import re
import socket
import subprocess

from harness.broker import HOST, accepts
from harness.processes import state_of
from harness.waiting import wait_until
from log_hub import EXAMPLE, MARKS, PAGE_PORT

pytestmark = MARKS


def test_all_that_it_suggests_works(hub):
    suggested = hub.output.partition("env.sh")[2].splitlines()[1:]
    commands = [line.strip() for line in suggested if line.startswith("  ")]
    assert len(commands) == 8
    sent = hub.shell(commands[0]).stdout.strip()
    hub.journey(sent, state="delivered")
    result = hub.shell("\n".join(commands[1:]).replace(" ID ", f" {sent} "))
    assert result.returncode == 0, result.stderr


def test_it_listens_only_on_loopback(hub):
    listing = subprocess.check_output(["ss", "-Hltunp"], text=True)
    ours = re.compile("|".join(f"pid={pid}," for pid in hub.pids().values()))
    addresses = [line.split()[4] for line in listing.splitlines() if ours.search(line)]
    assert {address.rpartition(":")[0] for address in addresses} == {HOST}


def test_a_second_hub_leaves_the_work_folder_alone(hub):
    before = hub.pids()
    command = [EXAMPLE / "run", "--port-offset", hub.port_offset, "--work", hub.work]
    assert "already running" in hub.refusal("env", "WAYBILL=unused", *command)
    assert hub.pids() == before


def test_ctrl_c_stops_everything_and_the_next_start_carries_on(hub, own_hub):
    first = own_hub.start().pids()
    sent = own_hub.run("hub", "push")
    password = own_hub.password("client")
    assert password != hub.password("client")
    assert own_hub.work.stat().st_mode & 0o077 == 0

    assert own_hub.stop() == 0
    assert [name for name, pid in first.items() if state_of(pid)] == []
    assert "Traceback" not in "".join(log.read_text() for log in own_hub.work.glob("logs/*"))

    second = own_hub.start().pids()
    assert own_hub.password("client") == password
    own_hub.journey(sent, state="delivered")
    own_hub.process.kill()
    wait_until(lambda: not any(map(state_of, second.values())), "its programs to end with it")


def test_a_port_in_use_is_reported_and_nothing_is_left_running(own_hub):
    with socket.create_server((HOST, PAGE_PORT + own_hub.port_offset)):
        assert own_hub.launch().process.wait() == 1
    assert re.search("page did not start.*Address already in use", own_hub.output, re.DOTALL)
    assert not accepts(own_hub.amqp_port)
