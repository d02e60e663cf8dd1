"""The part of `bus-fan-out` that pushes to healthy endpoints, alone and beside dead ones."""

import argparse
import statistics
import time

from ..broker import Broker
from ..errors import require
from ..management import call
from ..table import Measure, range_of
from .bus_client import (
    KIB,
    SINK,
    SOURCE,
    Definition,
    fill,
    held_in,
    logged_in,
    route,
    start_afresh,
    text_of,
    wait_for_none,
)
from .endpoints import DeadEndpoints, Nginx, Stopwatch, dead_endpoints
from .scenario import positive, show, show_target

TIMED = "timed"
DEAD = "dead"
BACKLOG = 1000
PARALLEL_CALLS = 8
# With the defaults the dead would be called too seldom, in a run of seconds, to be in the way.
EAGER = {"name": "eager", "stages": [{"every": "1s", "for": "24h"}]}
DEAD_TIMEOUT = "1s"
RATE = Measure("push rate", "messages/s", more_is_better=True)
MEDIAN = Measure("median latency", "ms")
TAIL = Measure("p99 latency", "ms")

Figures = dict[Measure, float]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dead", type=positive, default=500, help="endpoints (500)")
    parser.add_argument("--count", type=positive, default=100_000, help="for a rate (100,000)")
    parser.add_argument("--timed", type=positive, default=1000, help="for a latency (1,000)")
    parser.add_argument("--repeat", type=positive, default=5, help="runs behind a median (5)")


def start_with(broker: Broker, healthy: list[Definition], dead: DeadEndpoints) -> None:
    """Returns once every dead endpoint has its backlog and has been tried."""
    routes = [route(SINK, SINK), route(TIMED, TIMED)]
    if not dead.urls:
        start_afresh(broker, healthy, routes)
        return
    common = {"groups": [DEAD], "retry": EAGER["name"]}
    systems = [
        common | {"address": address, "endpoint": {"url": url, "timeout": DEAD_TIMEOUT}}
        for address, url in dead.urls.items()
    ]
    routes.append(route(DEAD, f"group:{DEAD}"))
    start_afresh(broker, healthy + systems, routes, retry_policies=[EAGER])
    fill(broker, DEAD, BACKLOG)

    def untried() -> int:
        states = {each["address"]: each["state"] for each in call(broker, "GET", "systems").json()}
        unnoticed = [address for address in dead.refusing if states[address] != "unreachable"]
        return len(unnoticed) + dead.silent_not_called()

    wait_for_none(untried, "dead endpoints were never tried")


def require_backlogs(broker: Broker, dead: DeadEndpoints) -> None:
    held = {each["name"]: held_in(each) for each in call(broker, "GET", "queues").json()}
    for address in dead.urls:
        require(held[address] == BACKLOG, f"{address} holds {held[address]} of {BACKLOG} messages")


def latencies_ms(broker: Broker, stopwatch: Stopwatch, count: int) -> list[float]:
    """From sending a message to its arrival, one at a time."""
    times = []
    with logged_in(broker, SOURCE) as source:
        for number in range(count):
            body = text_of(KIB, str(number)).encode()
            began = time.monotonic()
            source.send(TIMED, body)
            times.append((stopwatch.arrival_of(body) - began) * 1000)
    return sorted(times)


def measure(broker: Broker, dead_count: int, args: argparse.Namespace) -> Figures:
    with Nginx(args.folder) as nginx, Stopwatch() as stopwatch, dead_endpoints(dead_count) as dead:
        nginx.start()
        healthy: list[Definition] = [
            {"address": SINK, "endpoint": nginx.endpoint(PARALLEL_CALLS)},
            {"address": TIMED, "endpoint": {"url": stopwatch.url}},
        ]
        try:
            start_with(broker, healthy, dead)
            rate = nginx.drain_rate(broker, args.count)
            times = latencies_ms(broker, stopwatch, args.timed)
            require_backlogs(broker, dead)
        finally:
            broker.stop()  # or it would go on calling ports that are no longer ours
    return {RATE: rate, MEDIAN: statistics.median(times), TAIL: times[len(times) * 99 // 100]}


def compare(what: Measure, alone: list[float], beside: list[float], dead_count: int) -> None:
    for label, runs in (("alone", alone), (f"beside {dead_count} dead endpoints", beside)):
        unit = f"{what.label} {range_of(runs)}"
        show(f"{what.key} {label}", statistics.median(runs), unit)
    median = statistics.median(beside)
    # Two medians are never equal, so "no slower" allows for how the runs alone differ.
    met = median >= min(alone) if what.more_is_better else median <= max(alone)
    ratio = median / statistics.median(alone)
    target = "no slower than the slowest run alone"
    show_target(f"{what.key}, beside them over alone", ratio, "times", target, met)


def run(broker: Broker, args: argparse.Namespace) -> None:
    runs: dict[int, list[Figures]] = {0: [], args.dead: []}
    for pair in range(args.repeat):
        # Each goes first in turn, so that a drift of the machine favours neither.
        for dead_count in sorted(runs, reverse=pair % 2 == 1):
            runs[dead_count].append(measure(broker, dead_count, args))
    for what in (RATE, MEDIAN, TAIL):
        alone, beside = ([figures[what] for figures in each] for each in runs.values())
        compare(what, alone, beside, args.dead)
