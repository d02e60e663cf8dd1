"""What the scenarios share: an ordinary client, a memory watch, and the way they print."""

import argparse
import contextlib
import threading
import time
from collections.abc import Iterator
from typing import Any, Self

import pika

from ..broker import Broker
from ..errors import require
from ..table import figure

# Three hours at 20,000 messages a second must fit, and so must a broker a hundred times slower.
NO_TIME_LIMIT = "--duration 10000000"
PROBE_TIMEOUT_S = 120


def positive(text: str) -> int:
    if int(text) <= 0:
        raise argparse.ArgumentTypeError("must be above 0")
    return int(text)


def show(label: str, value: float, unit: str = "") -> None:
    print(f"{label}: {figure(value)} {unit}".rstrip(), flush=True)


@contextlib.contextmanager
def open_channel(broker: Broker) -> Iterator[Any]:
    """A pika channel without heartbeats, so that it may sit unused."""
    parameters = pika.ConnectionParameters("127.0.0.1", broker.entrant.ports["amqp"], heartbeat=0)
    with pika.BlockingConnection(parameters) as connection:
        yield connection.channel()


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
