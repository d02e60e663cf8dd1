"""Passes messages through a front end at a steady rate, and follows what the cluster uses."""

import argparse
import subprocess
from typing import NamedTuple

from deploy.lab.enclosure import enclose
from deploy.lab.machine import Machine

from ..generator import next_line, ticks, verified
from ..workloads import DURABLE
from .cluster_lab import Lab, Stopwatch
from .scenario import positive, show

QUEUES = 6  # one on each journal
LOAD = f"--queues {QUEUES} --producers {QUEUES} --consumers {QUEUES} --confirm 1000 --uuid"
SAMPLES = 40
# A partition that is dropped meanwhile has no size.
SIZES = """
    SELECT pg_database_size('waybill'), pg_current_wal_lsn() - '0/0',
           coalesce(sum(pg_total_relation_size(to_regclass('waybill.' || part))), 0)
    FROM waybill.files WHERE name LIKE 'trace/%'"""


class Sample(NamedTuple):
    database: int
    log: int  # written so far
    journeys: int

    @property
    def rest_mib(self) -> float:
        return (self.database - self.journeys) / 2**20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rate", type=positive, default=20_000, help="messages a second (20,000)")
    parser.add_argument("--size", type=positive, default=1024, help="of a body (1,024)")
    parser.add_argument("--duration", type=float, default=300, help="seconds (300)")


def take_sample(lab: Lab, primary: Machine) -> Sample:
    return Sample(*map(int, lab.sql(primary, SIZES).split("|")))


def follow(lab: Lab, process: subprocess.Popen[str], every_s: float) -> list[Sample]:
    primary = lab.database_in_role("primary")
    samples: list[Sample] = []
    for elapsed_s in ticks(process, every_s):
        samples.append(sample := take_sample(lab, primary))
        sizes = f"{sample.journeys / 2**20:8.1f} MiB of journeys {sample.rest_mib:8.1f} MiB besides"
        print(f"{elapsed_s:7.0f} s {sizes}", flush=True)
    return [*samples, take_sample(lab, primary)]


def run(args: argparse.Namespace) -> None:
    enclose()
    with Lab(args) as lab:
        options = f"{LOAD} {DURABLE} --size {args.size} --rate {args.rate} --patience 60"
        stopwatch = Stopwatch(lab)
        with lab.loading(lab.fronts[0], f"{options} --duration {args.duration}") as process:
            samples = follow(lab, process, args.duration / SAMPLES)
            result = verified(next_line(process), "the steady load")
        stopwatch.report(result["delivered"])
        show("largest node's memory", max(n.resident_mib("waybill") for n in lab.nodes), "MiB")
    count = result["delivered"]
    show("messages", count)
    show("rate", result["msgs_per_s"], "messages/s")
    show("median time to a confirm", result["confirm_p50_us"] / 1000, "ms")
    show("p99 time to a confirm", result["confirm_p99_us"] / 1000, "ms")
    show("write-ahead log", (samples[-1].log - samples[0].log) / count, "bytes a message")
    show("journeys", (samples[-1].journeys - samples[0].journeys) / count, "bytes a message")
    half = len(samples) // 2
    for name, part in (("first", samples[:half]), ("second", samples[half:])):
        show(f"peak size without journeys, {name} half", max(s.rest_mib for s in part), "MiB")
