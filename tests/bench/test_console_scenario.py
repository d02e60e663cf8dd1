"""`./dev bench console`, at a tiny scale."""

from pathlib import Path

import pytest
from bench_programs import BUILD, run_bench

from bench.runner import lineup
from bench.runner.broker import Broker
from bench.runner.chromium import open_tab
from bench.runner.errors import BenchError
from bench.runner.scenarios import console

TINY = "console --shops 3 --queues 5 --count 100 --repeat 1 --only parked"


def test_waybill_passes_and_every_figure_is_printed(tmp_path: Path) -> None:
    done = run_bench(tmp_path, *TINY.split())
    assert done.returncode == 0, done.stdout + done.stderr
    for label in ("| `/parked` |", "the worst page", "gzipped:", "worst round trip"):
        assert label in done.stdout


def test_a_page_that_has_failed_or_is_not_there_gives_no_figure(tmp_path: Path) -> None:
    with Broker(lineup.with_http(lineup.waybill(BUILD, lineup.free_offset())), tmp_path) as broker:
        broker.start()
        with open_tab(console.origin_of(broker)) as tab:
            console.log_in(tab)
            for page, words in (("/nowhere", "No such page"), ("/queues/%2F/absent", "gave 404")):
                with pytest.raises(BenchError, match=words):
                    console.visit(tab, broker, page)
