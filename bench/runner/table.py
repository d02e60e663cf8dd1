"""Turns a comparison's results into a Markdown table of figures and ratios."""

import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .generator import Result, describe_faults
from .lineup import WAYBILL

DISTURBING_CORES = 0.5


@dataclass(frozen=True)
class Measure:
    key: str
    label: str
    more_is_better: bool = False


RATE = Measure("msgs_per_s", "messages/s", more_is_better=True)
TIME = Measure("seconds", "seconds")
PEAK = Measure("anon_peak_mib", "peak anonymous MiB")
RESTART = Measure("ready_s", "seconds to restart")

# By the start of a workload's name. The others are judged by their rate.
MEASURES = {
    "latency": (Measure("latency_p99_us", "p99 µs"),),
    "idle": (
        Measure("kib_per_connection", "KiB a connection"),
        Measure("anon_before_mib", "anonymous MiB at rest"),
    ),
    "backlog-fill": (RATE, TIME, PEAK),
    "backlog-kill": (RESTART,),
    "backlog-term": (RESTART,),
    "backlog-drain": (RATE, TIME, PEAK),
}


def measures_of(workload: str) -> tuple[Measure, ...]:
    return next((each for start, each in MEASURES.items() if workload.startswith(start)), (RATE,))


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def range_of(values: list[float]) -> str:
    return f"[{figure(min(values))} to {figure(max(values))}]"


def markdown(labels: list[str], columns: list[str], body: Iterable[list[str]]) -> str:
    """The labels head the columns of words, which come before those of figures."""
    rule = ["---"] * len(labels) + ["---:"] * len(columns)
    return "\n".join(f"| {' | '.join(row)} |" for row in (labels + columns, rule, *body))


def values_of(runs: list[Result], measure: Measure) -> list[float]:
    """Nothing unless every run verified: a figure from a broker that lost messages is no figure."""
    if not all(run["ok"] for run in runs):
        return []
    return [run[measure.key] for run in runs if measure.key in run]


def cell(runs: list[Result], measure: Measure, ours: list[float]) -> str:
    if not all(run["ok"] for run in runs):
        return "**failed**"
    values = values_of(runs, measure)
    if not values:
        return ""
    median = statistics.median(values)
    text = figure(median)
    if len(values) > 1:
        text += f" {range_of(values)}"
    our_median = statistics.median(ours) if ours else 0
    if our_median > 0 and median > 0:
        ratio = our_median / median if measure.more_is_better else median / our_median
        text += f" (**{figure(ratio)}×**)"
    return text


def rows(results: list[Result], brokers: list[str]) -> Iterator[list[str]]:
    for workload in dict.fromkeys(result["workload"] for result in results):
        runs: dict[str, list[Result]] = {broker: [] for broker in brokers}
        for result in results:
            if result["workload"] == workload:
                runs[result["broker"]].append(result)
        for measure in measures_of(workload):
            ours = values_of(runs.get(WAYBILL, []), measure)
            cells = [cell(runs[name], measure, [] if name == WAYBILL else ours) for name in brokers]
            yield [workload, measure.label, *cells]


def remarks(results: list[Result]) -> Iterator[str]:
    if any("log_lines" in result for result in results):
        yield f"- {WAYBILL} ran with its JSON trace log on"
    for result in results:
        run = f"{result['broker']}, {result['workload']}"
        if not result["ok"]:
            yield f"- **{run} did not verify**: {describe_faults(result)}"
        if result.get("blocked"):
            yield f"- {run}: publishers were blocked {result['blocked']} times"
        if result.get("other_cores", 0) > DISTURBING_CORES:
            yield f"- {run}: other work took {result['other_cores']} cores"


def render(results: list[Result]) -> str:
    brokers = list(dict.fromkeys(result["broker"] for result in results))
    paragraphs = [
        markdown(["workload", "measure"], brokers, rows(results, brokers)),
        "A ratio says how many times better Waybill did: above 1, it is ahead.",
        "\n".join(remarks(results)),
    ]
    return "\n\n".join(filter(None, paragraphs))
