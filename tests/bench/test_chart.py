"""The chart puts each verified rate on a logarithmic scale."""

from xml.etree import ElementTree

import pytest

from bench.runner.chart import render
from bench.runner.errors import BenchError

NAMESPACES = {"": "http://www.w3.org/2000/svg"}


def run(broker, workload, rate, ok=True):
    return {"broker": broker, "workload": workload, "msgs_per_s": rate, "ok": ok}


def marks(*runs):
    circles = ElementTree.fromstring(render(list(runs))).iterfind(".//circle[title]", NAMESPACES)
    return {each.findtext("title", None, NAMESPACES): int(each.get("cx")) for each in circles}


def test_equal_ratios_are_equal_distances():
    at = marks(run("a", "w", 200), run("<b>", "w", 2000), run("c", "w", 20_000))
    step = at["<b>, w: 2,000"] - at["a, w: 200"]
    assert step > 100
    assert at["c, w: 20,000"] - at["<b>, w: 2,000"] == pytest.approx(step, abs=1)


def test_failed_runs_and_latencies_are_left_out():
    at = marks(run("a", "w", 5), run("b", "w", 9, ok=False), run("a", "latency-2k", 2000))
    assert list(at) == ["a, w: 5"]


def test_results_without_a_rate_are_refused():
    with pytest.raises(BenchError, match="no rate to draw"):
        render([run("a", "latency-2k", 2000)])
