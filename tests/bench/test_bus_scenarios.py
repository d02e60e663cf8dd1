"""The bus's scenarios, at a tiny scale and without RabbitMQ, and the faults they must notice."""

from collections.abc import Iterator
from pathlib import Path

import pytest
from bench_programs import BUILD, run_bench

from bench.runner import lineup, wrk
from bench.runner.broker import Broker
from bench.runner.errors import BenchError
from bench.runner.scenarios import bus_client, bus_fan_out, bus_send, dead_neighbours
from bench.runner.scenarios.bus_client import SINK
from bench.runner.scenarios.endpoints import Nginx


@pytest.fixture
def nginx(tmp_path: Path) -> Iterator[Nginx]:
    with Nginx(tmp_path) as server:
        server.start()
        yield server


@pytest.fixture
def broker(tmp_path: Path) -> Iterator[Broker]:
    with Broker(lineup.with_http(lineup.waybill(BUILD, lineup.free_offset())), tmp_path) as waybill:
        bus_send.start_with_puller(waybill)
        yield waybill


@pytest.mark.parametrize(
    ("arguments", "figure"),
    [
        ("bus-send --peers none --duration 0.1 --warmup 0.05 --count 300", "by xslt:"),
        ("bus-push --count 300 --objects 20 --duration 1", "64 with object ids, ratio to wrk:"),
        (
            "bus-fan-out --shops 5 --lists 3 --dead 4 --count 300 --timed 10 --repeat 1",
            "in the data folder: 1 times (target: once, met)",
        ),
        ("files --size 9", "MinIO, peak anonymous memory:"),
        ("bus-storm --count 2000", "one trace entry: 1,999"),
        ("backup --count 5000 --rate 500 --rounds 1", "whole and in order: 5,000"),
    ],
    ids=["send", "push", "fan-out", "files", "storm", "backup"],
)
def test_waybill_passes_a_small_scenario(tmp_path: Path, arguments: str, figure: str) -> None:
    done = run_bench(tmp_path, *arguments.split())
    assert done.returncode == 0, done.stdout + done.stderr
    assert figure in done.stdout


def test_wrk_counts_exactly_what_the_server_got(nginx: Nginx) -> None:
    request = wrk.post("/", {}, wrk.NEW_ID.encode())
    assert wrk.send(nginx, request, count=250).count == nginx.calls() == 250
    assert wrk.send(nginx, request, seconds=0.1).count == nginx.calls() - 250


def test_an_answer_other_than_200_gives_no_figure(nginx: Nginx) -> None:
    with pytest.raises(BenchError, match="an answer was 404"):
        wrk.send(nginx, wrk.post("/absent", {}, b""), count=10)


def test_a_pulled_body_of_the_wrong_size_gives_no_figure(broker: Broker) -> None:
    bus_client.fill(broker, SINK, 1)
    with pytest.raises(BenchError, match="1024 bytes, not 1000"):
        wrk.pull(broker, bus_client.authorization(SINK), count=1, size=1000)


def test_a_route_that_does_not_convert_gives_no_figure(broker: Broker) -> None:
    with pytest.raises(BenchError, match="converted to b'<receipt"):
        bus_send.require_conversion(broker)


def test_a_call_that_is_no_message_gives_no_figure(broker: Broker, nginx: Nginx) -> None:
    wrk.send(nginx, wrk.post("/", {}, b""), count=1)
    with pytest.raises(BenchError, match=r"differ from the messages by \+1"):
        nginx.require_delivered(broker, total=0)


def test_price_lists_are_counted_on_disk(tmp_path: Path) -> None:
    (tmp_path / "segment").write_bytes(b"".join(map(bus_fan_out.price_list, (0, 1, 1))))
    assert bus_fan_out.most_copies(tmp_path, lists=2) == 2
    with pytest.raises(BenchError, match="1 of 3 price lists are not"):
        bus_fan_out.most_copies(tmp_path, lists=3)


def test_slower_means_a_lower_rate_or_a_higher_latency(capsys: pytest.CaptureFixture[str]) -> None:
    dead_neighbours.compare(dead_neighbours.RATE, [9, 10, 11], [5], dead_count=2)
    assert capsys.readouterr().out.endswith("MISSED)\n")
    dead_neighbours.compare(dead_neighbours.MEDIAN, [9, 10, 11], [5], dead_count=2)
    assert capsys.readouterr().out.endswith("met)\n")
