"""Rejects persistent 256-byte messages into a day's wait for a retry, and follows the memory."""

import argparse

from ..broker import Broker
from ..errors import require
from ..generator import Generator, uuid_of
from ..management import call
from .queue_states import STREAM, reject_all, require_counts
from .scenario import MEMORY_LIMIT_MIB, MemoryPeak, crash_and_restart, positive, show, show_under

NAME = "retried"
QUEUE = f"{NAME}-0"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=positive, default=5_000_000, help="(5 million)")


def require_retrying(broker: Broker, count: int, when: str) -> None:
    require_counts(broker, QUEUE, when, delayed=count)
    for sequence in (0, count // 2, count - 1):
        state = call(broker, "GET", f"journeys/{uuid_of(0, sequence)}").json()["state"]
        require(state == "retrying", f"{when}, message {sequence} is {state}, not retrying")


def run(generator: Generator, args: argparse.Namespace) -> None:
    broker = generator.broker
    options = f"{STREAM} --size 256 --name {NAME} --count {args.count}"
    with MemoryPeak(broker) as peak:
        result = reject_all(generator, options, stages=[{"every": "24h"}])
        require_retrying(broker, args.count, "before the restart")
        show("published and rejected", result["msgs_per_s"], "messages/s")
        show("folder size", broker.disk_mib(), "MiB")
        show_under("peak anonymous memory", peak.mib(), "MiB", MEMORY_LIMIT_MIB)
        crash_and_restart(broker)
        require_retrying(broker, args.count, "after the restart")
        show("waiting for a retry after the restart", args.count, "messages")
        show_under("peak anonymous memory, restart included", peak.mib(), "MiB", MEMORY_LIMIT_MIB)
