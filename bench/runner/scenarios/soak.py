"""Passes persistent, confirmed, acknowledged 256-byte messages, and follows memory and disk."""

import argparse
import subprocess
from typing import NamedTuple

from ..generator import Generator, next_line, ticks, verified
from ..workloads import DURABLE
from .scenario import NO_TIME_LIMIT, positive, show

LOAD = f"--size 256 --confirm 5000 --inflight 10000 --patience 60 {DURABLE} {NO_TIME_LIMIT}"
SAMPLE_INTERVAL_S = 0.5


class Sample(NamedTuple):
    anonymous_mib: float
    disk_mib: float


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=positive, default=216_000_000, help="(216 million)")
    parser.add_argument("--rate", type=positive, help="messages a second (full speed)")
    parser.add_argument("--every", type=float, default=10, help="seconds between lines (10)")


def follow(generator: Generator, process: subprocess.Popen[str], every_s: float) -> list[Sample]:
    samples = []
    next_line_s = 0.0
    for elapsed_s in ticks(process, SAMPLE_INTERVAL_S):
        sample = Sample(generator.broker.anonymous_mib(), generator.broker.disk_mib())
        samples.append(sample)
        if elapsed_s >= next_line_s:
            next_line_s += every_s
            memory = f"{sample.anonymous_mib:8.1f} MiB anonymous"
            print(f"{elapsed_s:7.0f} s {memory} {sample.disk_mib:9.1f} MiB on disk", flush=True)
    return samples


def run(generator: Generator, args: argparse.Namespace) -> None:
    with generator.running(f"{LOAD} --count {args.count} --rate {args.rate or 0}") as process:
        samples = follow(generator, process, args.every)
        result = verified(next_line(process), "soak")
    show("messages", result["delivered"])
    show("rate", result["msgs_per_s"], "messages/s")
    show("p99 latency", result["latency_p99_us"], "µs")
    show("peak anonymous memory", result["anon_peak_mib"], "MiB")
    quarter = max(1, len(samples) // 4)
    for name, part in (("first", samples[:quarter]), ("last", samples[-quarter:])):
        show(f"peak anonymous memory, {name} quarter", max(s.anonymous_mib for s in part), "MiB")
        show(f"peak folder size, {name} quarter", max(s.disk_mib for s in part), "MiB")
