"""What the scenarios share: an ordinary client, a memory watch, and the way they print."""

import argparse
import contextlib
import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any, Self

import pika

from ..broker import Broker
from ..errors import require
from ..table import figure

# Three hours at 20,000 messages a second must fit, and so must a broker a hundred times slower.
NO_TIME_LIMIT = "--duration 10000000"
PROBE_TIMEOUT_S = 120
MEMORY_LIMIT_MIB = 64
LOOKUP_LIMIT_MS = 20


def positive(text: str) -> int:
    if int(text) <= 0:
        raise argparse.ArgumentTypeError("must be above 0")
    return int(text)


def show(label: str, value: float, unit: str = "") -> None:
    print(f"{label}: {figure(value)} {unit}".rstrip(), flush=True)


def show_target(label: str, value: float, unit: str, target: str, met: bool) -> None:
    """A miss fails nothing, since the figure depends on the machine."""
    show(label, value, f"{unit} (target: {target}, {'met' if met else 'MISSED'})")


def show_under(label: str, value: float, unit: str, limit: float) -> None:
    show_target(label, value, unit, f"under {limit:g}", value < limit)


def show_at_least(label: str, value: float, unit: str, least: float) -> None:
    show_target(label, value, unit, f"at least {least:g}", value >= least)


def show_lookups(label: str, seconds: list[float]) -> None:
    show_under(f"{label}, median", statistics.median(seconds) * 1000, "ms", LOOKUP_LIMIT_MS)
    show_under(f"{label}, worst", max(seconds) * 1000, "ms", LOOKUP_LIMIT_MS)


@contextlib.contextmanager
def open_channel(broker: Broker) -> Iterator[Any]:
    """A pika channel without heartbeats, so that it may sit unused."""
    parameters = pika.ConnectionParameters("127.0.0.1", broker.entrant.ports["amqp"], heartbeat=0)
    with pika.BlockingConnection(parameters) as connection:
        yield connection.channel()


def publish_one(broker: Broker, queue: str, body: bytes, **properties: Any) -> None:
    """Declares a durable queue, and returns once a persistent message in it is confirmed."""
    with open_channel(broker) as channel:
        channel.queue_declare(queue, durable=True)
        channel.confirm_delivery()
        channel.basic_publish("", queue, body, pika.BasicProperties(delivery_mode=2, **properties))


def crash_and_restart(broker: Broker) -> None:
    # Acks and rejections get no confirm of their own, but are on disk before a later message is.
    publish_one(broker, "last-before-the-crash", b"")
    broker.stop()
    began = time.monotonic()
    broker.start()
    show("restart after kill -9", time.monotonic() - began, "s")


def round_trip_s(channel: Any, queue: str) -> float:
    began = time.monotonic()
    channel.basic_publish("", queue, b"probe")
    while channel.basic_get(queue, auto_ack=True)[0] is None:
        require(time.monotonic() - began < PROBE_TIMEOUT_S, "the other client's message was lost")
    return time.monotonic() - began


def worst_round_trip_s(channel: Any, queue: str, seconds: float) -> float:
    end = time.monotonic() + seconds
    worst = round_trip_s(channel, queue)
    while time.monotonic() < end:
        worst = max(worst, round_trip_s(channel, queue))
    return worst


def round_trips_during(work: Future[Any], channel: Any, queue: str) -> list[float]:
    """The seconds of each, and at least one."""
    trips = [round_trip_s(channel, queue)]
    while not work.done():
        trips.append(round_trip_s(channel, queue))
    work.result()  # work that failed must not pass for quick
    return trips


class MemoryPeak:
    """Follows a broker's anonymous memory, across restarts, during a `with` block."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._peak_mib = 0.0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def mib(self) -> float:
        return max(self._peak_mib, self._broker.anonymous_mib())

    def _watch(self) -> None:
        while not self._done.wait(0.01):
            self._peak_mib = self.mib()
