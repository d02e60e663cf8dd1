"""Times what looking for alerts does to a client, on a broker with many shops and queues."""

import argparse
import statistics
import time

from ..broker import Broker
from ..errors import require
from ..generator import Generator
from ..management import call
from .metrics import fill
from .scenario import open_channel, positive, round_trip_s, show

LOOK_INTERVAL_S = 5
KIND = "queue-growing"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--queues", type=positive, default=10_000, help="(10,000)")
    parser.add_argument("--shops", type=positive, default=500, help="systems beside them (500)")
    parser.add_argument("--repeat", type=positive, default=3, help="spans of 5 s (3)")


def show_round_trips(broker: Broker, label: str, repeat: int) -> None:
    times = []
    end = time.monotonic() + repeat * LOOK_INTERVAL_S
    with open_channel(broker) as channel:
        channel.queue_declare("probe", auto_delete=True)
        while time.monotonic() < end:
            times.append(round_trip_s(channel, "probe") * 1000)
    show(f"{label}: a round trip, 99th percentile", statistics.quantiles(times, n=100)[-1], "ms")
    show(f"{label}: a round trip, worst", max(times), "ms")


def run(generator: Generator, args: argparse.Namespace) -> None:
    broker = generator.broker
    fill(broker, args.queues, args.shops)
    show_round_trips(broker, "a look every 5 s", args.repeat)
    call(broker, "PUT", f"alert-rules/{KIND}", {"after": "1s"})
    kinds = call(broker, "GET", f"alert-kinds?name={KIND}").json()
    require(kinds[0]["after"] == 1000, "the rule is not in force")
    show_round_trips(broker, "a look every 0.1 s", args.repeat)
