"""The demo shows what it promises, and leaves nothing running."""

import json
import os
import re
import signal
import socket

import pytest
from demo import START_PATIENCE_S, Demo
from harness.api import path
from harness.broker import accepts
from harness.processes import state_of
from harness.waiting import wait_until

pytestmark = [pytest.mark.waybill_only, pytest.mark.timeout(3 * START_PATIENCE_S)]

OFFLINE, REFUSING = "adr:shop:0423", "adr:shop:0409"
DAIRY = "prices/Молочные продукты.json"


@pytest.fixture
def demo(tmp_path, cleanup):
    """Not yet started."""
    demo = Demo(tmp_path)
    cleanup.callback(demo.stop)
    return demo


def test_its_commands_find_both_faults_and_mend_them(demo):
    _, prices, receipt, adapters, adapter, parked, message, *mending = demo.start().commands

    trace = demo.run(prices)
    assert re.search(rf"{OFFLINE}.*waiting", trace), trace
    assert re.search(rf"{REFUSING}.*SHOP-0042", trace), trace
    trace = demo.run(receipt)
    assert all(word in trace for word in ("adr:shop:0417", "adapter", "adr:erp", "adr:wms")), trace

    rows = [line.split() for line in demo.run(adapters).splitlines()[1:]]
    assert len(rows) == 14
    assert [row[:3] for row in rows if row[1] == "failed"] == [[OFFLINE, "failed", "down"]]
    assert re.search(r"link.state +down", demo.run(adapter))

    _, *groups = demo.run(parked).splitlines()
    assert len(groups) == 1 and re.search(rf"{REFUSING} +\d+ +SHOP-0042", groups[0]), groups
    assert "Не найден товар 0010577" in demo.run(message)

    for shop in ("shop-0417", "shop-0405"):  # one is pushed to, and one pulls
        site = demo.data / shop
        assert json.loads((site / DAIRY).read_text())[0]["sku"] == "0010231"
        wait_until((site / "stock.json").exists, "the warehouse's stock")
        image = wait_until(lambda: next(site.glob("images/*.png"), None), "an image")  # noqa: B023
        assert image.read_bytes().startswith(b"\x89PNG")

    mended = [demo.data / shop / DAIRY for shop in ("shop-0409", "shop-0423")]
    assert not any(file.exists() for file in mended)
    demo.run("\n".join(mending))
    wait_until(lambda: all(file.exists() for file in mended), "the prices in both shops")
    wait_until(
        lambda: demo.api.get("journeys", source=OFFLINE, state="delivered")["journeys"],
        "what was sold offline",
    )
    assert demo.api.get(path("adapters", OFFLINE))["link"]["state"] == "up"

    pids = demo.pids()
    assert demo.stop() == 0
    assert len(pids) == 14 and not any(map(state_of, pids.values()))
    assert "Traceback" not in demo.output


def test_it_stops_after_a_death_and_starts_again_on_the_same_data(demo):
    first = demo.start().commands
    pids = demo.pids()
    os.kill(pids["hub"], signal.SIGKILL)
    assert demo.stop(signal.SIGTERM) == 0
    assert not any(map(state_of, pids.values()))

    assert demo.start().commands[1] != first[1]
    assert "SHOP-0042" in demo.run(first[1])
    pids = demo.pids()
    demo.process.kill()
    wait_until(lambda: not any(map(state_of, pids.values())), "its programs to end with it")


@pytest.mark.parametrize("port", [15680, 18080], ids=["adapter", "publication"])
def test_a_port_in_use_is_reported_and_nothing_is_left_running(demo, port):
    with socket.create_server(("127.0.4.17", port + demo.port_offset)):
        assert demo.launch().wait() == 1
    assert f"127.0.4.17:{port + demo.port_offset}" in demo.output
    assert "Traceback" not in demo.output
    assert not accepts(demo.api.port) and demo.pids() == {}
