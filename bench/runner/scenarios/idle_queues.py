"""Declares durable queues and leaves them idle, then checks that all of them survive kill -9."""

import argparse
import time

from ..generator import Generator, verified
from .scenario import open_channel, positive, show

NAME = "idle"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=positive, default=100_000, help="queues (100,000)")
    parser.add_argument(
        "--settle", type=float, default=3, help="seconds to wait before reading memory (3)"
    )


def run(generator: Generator, args: argparse.Namespace) -> None:
    broker = generator.broker
    time.sleep(args.settle)
    empty_mib = broker.anonymous_mib()
    began = time.monotonic()
    options = f"--mode declare --persistent --name {NAME} --queues {args.count}"
    verified(generator.run(options), "declaring")
    show("queues", args.count)
    show("declaring", time.monotonic() - began, "s")
    time.sleep(args.settle)
    full_mib = broker.anonymous_mib()
    show("anonymous memory with no queues", empty_mib, "MiB")
    show("anonymous memory with the queues", full_mib, "MiB")
    show("each queue", (full_mib - empty_mib) * 1024 / args.count, "KiB")
    show("folder size", broker.disk_mib(), "MiB")

    broker.stop()
    began = time.monotonic()
    broker.start()
    show("restart after kill -9", time.monotonic() - began, "s")
    with open_channel(broker) as channel:
        for queue in range(args.count):
            channel.queue_declare(f"{NAME}-{queue}", passive=True)  # raises if it is gone
    show("anonymous memory after the restart", broker.anonymous_mib(), "MiB")
