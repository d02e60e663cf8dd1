"""`./dev bench metrics` and `alerts`, at a tiny scale."""

from pathlib import Path

from bench_programs import run_bench


def test_every_figure_is_printed(tmp_path: Path) -> None:
    done = run_bench(tmp_path, "metrics", "--queues", "50", "--shops", "3", "--repeat", "1")
    assert done.returncode == 0, done.stdout + done.stderr
    for label in ("a scrape, median:", "a scrape, worst:", "round trip, during scrapes:"):
        assert label in done.stdout


def test_round_trips_are_timed_while_the_hub_looks_for_alerts(tmp_path: Path) -> None:
    done = run_bench(tmp_path, "alerts", "--queues", "50", "--shops", "3", "--repeat", "1")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "a look every 0.1 s: a round trip, worst:" in done.stdout
