"""Has a selector find the one message that matches in a backlog, beside another client."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..broker import Broker
from ..errors import require
from ..generator import Generator, verified
from ..workloads import BACKLOG
from .scenario import (
    NO_TIME_LIMIT,
    PROBE_TIMEOUT_S,
    MemoryPeak,
    open_channel,
    positive,
    publish_one,
    round_trips_during,
    show,
    show_under,
    worst_round_trip_s,
)

NAME = "select"
QUEUE = f"{NAME}-0"
LATER_MATCHES = 100
STALL_LIMIT_MS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=positive, default=1_000_000, help="(a million)")
    parser.add_argument("--watch", type=float, default=2, help="seconds of latency beforehand (2)")


def read_mib(broker: Broker) -> float:
    """All that the broker has read, from the page cache too."""
    return broker.proc_figure("io", "rchar") / 2**20


def add_match(broker: Broker, body: bytes) -> None:
    publish_one(broker, QUEUE, body, headers={"region": "north", "total": 1500})


def expect(deliveries: Any, body: bytes) -> int:
    """Returns its tag."""
    method, _, got = next(deliveries)
    require(got == body, f"the selector's consumer got {got!r:.40}, not {body!r}")
    return int(method.delivery_tag)


def run(generator: Generator, args: argparse.Namespace) -> None:
    broker = generator.broker
    options = f"{BACKLOG} {NO_TIME_LIMIT} --mode publish --name {NAME} --count {args.count}"
    verified(generator.run(f"{options} --uuid-header region"), "filling")
    add_match(broker, b"first")
    with (
        open_channel(broker) as other,
        open_channel(broker) as channel,
        ThreadPoolExecutor(1) as pool,
        MemoryPeak(broker) as peak,
    ):
        queue = other.queue_declare("", exclusive=True).method.queue
        before_s = worst_round_trip_s(other, queue, args.watch)
        selector = {"x-selector": "region LIKE 'nor%' AND total > 1000"}
        deliveries = channel.consume(QUEUE, arguments=selector, inactivity_timeout=PROBE_TIMEOUT_S)

        read_before, began = read_mib(broker), time.monotonic()
        finding = pool.submit(expect, deliveries, b"first")
        trips = round_trips_during(finding, other, queue)
        tag, scan_s, read_after = finding.result(), time.monotonic() - began, read_mib(broker)
        show(f"finding one message behind {args.count:,}", scan_s, "s")
        show("read for that", read_after - read_before, "MiB")
        show("other client's worst round trip, before", before_s * 1000, "ms")
        show("its round trips during the scan", len(trips))
        show_under("the worst of those", max(trips) * 1000, "ms", STALL_LIMIT_MS)

        began = time.monotonic()
        for number in range(LATER_MATCHES):
            channel.basic_nack(tag)
            tag = expect(deliveries, b"first")
            add_match(broker, b"%d" % number)
            channel.basic_ack(expect(deliveries, b"%d" % number))
        show("a requeue and a new match", (time.monotonic() - began) / LATER_MATCHES * 1000, "ms")
        show_under(f"read for {LATER_MATCHES} of each", read_mib(broker) - read_after, "MiB", 1)
        show("peak anonymous memory", peak.mib(), "MiB")
        left = other.queue_declare(QUEUE, passive=True).method.message_count
        require(left == args.count, f"{left} of the {args.count} other messages are left")
