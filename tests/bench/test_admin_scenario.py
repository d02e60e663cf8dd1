"""`./dev bench admin`, at a tiny scale and without RabbitMQ."""

from pathlib import Path

import pytest
from bench_programs import BUILD, run_bench

from bench.runner import lineup
from bench.runner.broker import Broker
from bench.runner.errors import BenchError
from bench.runner.scenarios import admin, login_storm

TINY = "admin --peers none --queues 150 --clients 4 --repeat 1 --duration 0.3 --warmup 0"


def test_waybill_passes_and_every_figure_is_printed(tmp_path: Path) -> None:
    done = run_bench(tmp_path, *TINY.split())
    assert done.returncode == 0, done.stdout + done.stderr
    for label in (
        "| importing 150 queues with bindings |",
        "| a page by name |",
        "| a page by messages |",
        "| the whole list |",
        "cost of polling:",
        "until 4 clients are logged in:",
        "worst round trip, meanwhile:",
    ):
        assert label in done.stdout


def test_ratio_is_the_peers_time_over_waybills(capsys: pytest.CaptureFixture[str]) -> None:
    admin.print_timings({"a page": 2}, {"rabbitmq": {"a page": 50}})
    assert "| a page | 2 | 50 (**25×**) |" in capsys.readouterr().out


def test_a_refused_login_or_a_short_list_gives_no_figure(tmp_path: Path) -> None:
    offset = lineup.free_offset()
    with Broker(lineup.with_http(lineup.waybill(BUILD, offset)), tmp_path) as broker:
        broker.start()
        with pytest.raises(BenchError, match="ACCESS_REFUSED"):
            login_storm.storm(broker.entrant.ports["amqp"], clients=1)
        with pytest.raises(BenchError, match="listed 0 of 3"):
            admin.median_ms(broker, "queues", rows=3, repeat=1)
