"""The table's ratios point the right way, and come only from runs that verified."""

from bench.runner.generator import Result
from bench.runner.table import render


def result(broker: str, workload: str, **figures: float) -> Result:
    return {"broker": broker, "workload": workload, "ok": "lost" not in figures} | figures


def test_a_ratio_above_one_means_waybill_is_ahead() -> None:
    lines = render(
        [
            result("waybill", "sync-1", msgs_per_s=6000),
            result("waybill", "latency-2k", latency_p99_us=200),
            result("peer", "sync-1", msgs_per_s=2000),
            result("peer", "latency-2k", latency_p99_us=800),
            result("relay", "sync-1", msgs_per_s=12000),
        ]
    ).splitlines()
    assert lines[0] == "| workload | measure | waybill | peer | relay |"
    assert lines[2] == "| sync-1 | messages/s | 6,000 | 2,000 (**3×**) | 12,000 (**0.5×**) |"
    assert lines[3] == "| latency-2k | p99 µs | 200 | 800 (**4×**) |  |"


def test_repeated_runs_show_their_median_and_range() -> None:
    runs = [result("waybill", "sync-1", msgs_per_s=rate) for rate in (900, 100, 200)]
    text = render([*runs, result("peer", "sync-1", msgs_per_s=100)])
    assert "| 200 [100 to 900] | 100 (**2×**) |" in text


def test_one_failed_run_withholds_the_figure_and_its_ratios() -> None:
    text = render(
        [
            result("waybill", "sync-1", msgs_per_s=900),
            result("waybill", "sync-1", msgs_per_s=900, lost=2),
            result("peer", "sync-1", msgs_per_s=100),
        ]
    )
    assert "| sync-1 | messages/s | **failed** | 100 |" in text
    assert "**waybill, sync-1 did not verify**: lost 2" in text
