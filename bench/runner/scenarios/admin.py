"""Measures the HTTP API beside RabbitMQ's, then what polling and mass logins cost Waybill."""

import argparse
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .. import lineup
from ..broker import START_TIMEOUT_S, Broker, install
from ..errors import BenchError, require
from ..generator import Generator, verified
from ..management import call
from ..table import figure, markdown, range_of
from ..workloads import DURABLE_1K
from . import login_storm
from .scenario import positive, show

PAGE_SIZE = 100
PAGE = f"queues?page=1&page_size={PAGE_SIZE}"
EXCHANGE = "orders"
POLL_INTERVAL_S = 1
STATISTICS_TIMEOUT_S = 600

Timings = dict[str, float]  # milliseconds, by what was timed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--queues", type=positive, default=10_000, help="(10,000)")
    parser.add_argument("--clients", type=positive, default=500, help="that log in at once (500)")
    parser.add_argument("--repeat", type=positive, default=5, help="runs behind a median (5)")
    parser.add_argument("--duration", type=float, default=5, help="seconds a durable-1k run (5)")
    parser.add_argument("--warmup", type=float, default=1, help="unmeasured seconds first (1)")
    parser.add_argument("--peers", choices=["rabbitmq", "none"], default="rabbitmq")


def queue_names(count: int) -> list[str]:
    return [f"queue-{number:07}" for number in range(count)]


def definitions(count: int) -> dict[str, Any]:
    common = {"vhost": "/", "durable": True, "auto_delete": False, "arguments": {}}
    binding = {"vhost": "/", "source": EXCHANGE, "destination_type": "queue", "arguments": {}}
    names = queue_names(count)
    return {
        "exchanges": [common | {"name": EXCHANGE, "type": "direct", "internal": False}],
        "queues": [common | {"name": name} for name in names],
        "bindings": [binding | {"destination": name, "routing_key": name} for name in names],
    }


def wait_until_ready(broker: Broker) -> None:
    """RabbitMQ listens before it has finished starting, which is not the import's time."""
    deadline = time.monotonic() + START_TIMEOUT_S
    while True:
        try:
            call(broker, "GET", "health/checks/is-in-service")
            call(broker, "GET", "overview")
            return
        except BenchError:
            if time.monotonic() > deadline or not broker.is_running():
                raise
            time.sleep(0.1)


def wait_for_statistics(broker: Broker, count: int) -> None:
    """RabbitMQ's rows lack their counts for a while, and would be too cheap to list."""
    deadline = time.monotonic() + STATISTICS_TIMEOUT_S
    while True:
        rows = call(broker, "GET", "queues?columns=name,messages").json()
        require([row["name"] for row in rows] == queue_names(count), "the import lost queues")
        if all("messages" in row for row in rows):
            return
        require(time.monotonic() < deadline, "some queues never showed a message count")
        time.sleep(1)


def median_ms(broker: Broker, target: str, rows: int, repeat: int) -> float:
    times = []
    for _ in range(repeat):
        answer = call(broker, "GET", target)
        listed = answer.json()
        found = len(listed["items"] if isinstance(listed, dict) else listed)
        require(found == rows, f"{broker.entrant.name} listed {found} of {rows} for {target}")
        times.append(answer.seconds * 1000)
    return statistics.median(times)


def time_api(broker: Broker, count: int, repeat: int) -> Timings:
    wait_until_ready(broker)
    import_s = call(broker, "POST", "definitions", definitions(count)).seconds
    bindings = call(broker, "GET", f"exchanges/%2F/{EXCHANGE}/bindings/source").json()
    require(len(bindings) == count, f"the import made {len(bindings)} of {count} bindings")
    wait_for_statistics(broker, count)
    rows = min(count, PAGE_SIZE)
    by_messages = f"{PAGE}&sort=messages&sort_reverse=true"
    return {
        f"importing {count:,} queues with bindings": import_s * 1000,
        "a page by name": median_ms(broker, f"{PAGE}&sort=name", rows, repeat),
        "a page by messages": median_ms(broker, by_messages, rows, repeat),
        "the whole list": median_ms(broker, "queues", count, repeat),
    }


def print_timings(ours: Timings, peers: dict[str, Timings]) -> None:
    rows = []
    for label, our_ms in ours.items():
        theirs = [timings[label] for timings in peers.values()]
        cells = [f"{figure(ms)} (**{figure(ms / our_ms)}×**)" for ms in theirs]
        rows.append([label, figure(our_ms), *cells])
    print(markdown(["ms"], [lineup.WAYBILL, *peers], rows), end="\n\n", flush=True)


def poll(broker: Broker, done: threading.Event) -> None:
    while True:
        spent_s = sum(call(broker, "GET", target).seconds for target in ("overview", PAGE))
        if done.wait(POLL_INTERVAL_S - spent_s):
            return


def durable_rate(generator: Generator, options: str, polled: bool) -> float:
    done = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        polling = pool.submit(poll, generator.broker, done) if polled else None
        try:
            result = verified(generator.run(options), "durable-1k")
        finally:
            done.set()
    if polling:
        polling.result()
    return float(result["msgs_per_s"])


def measure_polling(generator: Generator, args: argparse.Namespace) -> None:
    options = f"{DURABLE_1K} --duration {args.duration} --warmup {args.warmup}"
    rates: dict[bool, list[float]] = {False: [], True: []}
    for pair in range(args.repeat):
        # Each goes first in turn, so that a drift of the machine favours neither.
        for polled in (False, True) if pair % 2 == 0 else (True, False):
            rates[polled].append(durable_rate(generator, options, polled))
    medians = {polled: statistics.median(runs) for polled, runs in rates.items()}
    for polled, runs in rates.items():
        unit = f"messages/s {range_of(runs)}"
        show(f"durable-1k {'with' if polled else 'without'} polling", medians[polled], unit)
    require(medians[False] > 0, "durable-1k delivered nothing in the time measured")
    show("cost of polling", 100 * (1 - medians[True] / medians[False]), "%")


def run(args: argparse.Namespace) -> None:
    offset = lineup.free_offset()
    peers = {}
    for name in lineup.parse_peers(args.peers):
        entrant = lineup.with_http(lineup.peer(name, args.build, offset))
        install(entrant)
        with Broker(entrant, args.folder) as broker:
            broker.start()
            peers[name] = time_api(broker, args.queues, args.repeat)
    with Broker(lineup.with_http(lineup.waybill(args.build, offset)), args.folder) as broker:
        broker.start()
        print_timings(time_api(broker, args.queues, args.repeat), peers)
        measure_polling(Generator(args.build, broker, "amqp", args.extra), args)
        login_storm.run(broker, args.clients, args.warmup)
