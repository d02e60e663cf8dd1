"""Queues 256-byte messages, restarts after kill -9, and purges them beside another client."""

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
    MemoryPeak,
    open_channel,
    positive,
    round_trips_during,
    show,
    worst_round_trip_s,
)

NAME = "big"
QUEUE = f"{NAME}-0"
READ_BACK = 100  # the rest are only counted, as they are there to be purged


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=positive, default=20_000_000, help="(20 million)")
    parser.add_argument(
        "--watch", type=float, default=3, help="seconds of latency before and after the purge (3)"
    )


def take(channel: Any, sequence: int) -> None:
    _, _, body = channel.basic_get(QUEUE, auto_ack=True)
    # The generator starts each body with its sequence number.
    in_place = body is not None and int.from_bytes(body[:8], "little") == sequence
    require(in_place, f"message {sequence} is missing or out of order after the restart")


def restart(broker: Broker, count: int) -> int:
    """Returns how many messages it leaves in the queue."""
    broker.stop()
    began = time.monotonic()
    broker.start()
    with open_channel(broker) as channel:
        queued = channel.queue_declare(QUEUE, passive=True).method.message_count
        declared = time.monotonic()
        require(queued == count, f"{queued} of {count} confirmed messages survived the restart")
        take(channel, 0)
        show("restart until the first delivery", time.monotonic() - began, "s")
        show("restart until the first declare", declared - began, "s")
        for sequence in range(1, min(READ_BACK, count)):
            take(channel, sequence)
    return max(0, count - READ_BACK)


def purge(broker: Broker, expected: int) -> float:
    """Returns how long the purge took."""
    with open_channel(broker) as channel:
        began = time.monotonic()
        purged = channel.queue_purge(QUEUE).method.message_count
        took_s = time.monotonic() - began
        require(purged == expected, f"the purge counted {purged} messages, not {expected}")
        left = channel.queue_declare(QUEUE, passive=True).method.message_count
        require(left == 0, f"the purge left {left} messages")
    return took_s


def purge_beside_a_client(broker: Broker, expected: int, watch_s: float) -> None:
    with open_channel(broker) as channel, ThreadPoolExecutor(1) as pool:
        queue = channel.queue_declare("", exclusive=True).method.queue
        before_s = worst_round_trip_s(channel, queue, watch_s)
        purging = pool.submit(purge, broker, expected)
        worst_s = max(round_trips_during(purging, channel, queue))
        # A broker may answer first and do the work afterwards.
        worst_s = max(worst_s, worst_round_trip_s(channel, queue, watch_s))
    show("purge", purging.result(), "s")
    show("other client's worst round trip, before", before_s * 1000, "ms")
    show("other client's worst round trip, during and after", worst_s * 1000, "ms")


def run(generator: Generator, args: argparse.Namespace) -> None:
    broker = generator.broker
    options = f"{BACKLOG} {NO_TIME_LIMIT} --mode publish --name {NAME} --count {args.count}"
    with MemoryPeak(broker) as peak:
        fill = verified(generator.run(options), "filling")
        show("queued", fill["confirmed"], "messages")
        show("fill rate", fill["msgs_per_s"], "messages/s")
        show("folder size", broker.disk_mib(), "MiB")
        show("peak anonymous memory while filling", peak.mib(), "MiB")
        purge_beside_a_client(broker, restart(broker, args.count), args.watch)
        show("peak anonymous memory, restart and purge included", peak.mib(), "MiB")
        show("folder size after the purge", broker.disk_mib(), "MiB")
