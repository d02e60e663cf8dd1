"""Times /metrics on a broker with many queues, and what a scrape does to another client."""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from ..broker import Broker
from ..errors import require
from ..generator import Generator
from ..management import call
from . import admin
from .scenario import open_channel, positive, round_trips_during, show, show_under

LIMIT_MS = 100
PAUSE_S = 0.1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--queues", type=positive, default=10_000, help="(10,000)")
    parser.add_argument("--shops", type=positive, default=500, help="systems beside them (500)")
    parser.add_argument("--repeat", type=positive, default=30, help="scrapes (30)")


def fill(broker: Broker, queues: int, shops: int) -> None:
    systems = [{"address": f"adr:shop:{number:04}"} for number in range(shops)]
    call(broker, "POST", "definitions", admin.definitions(queues) | {"systems": systems})
    with open_channel(broker) as channel:
        for name in admin.queue_names(queues):
            channel.basic_publish("", name, b"waiting")
        channel.queue_declare("probe", auto_delete=True)


def scrape_ms(broker: Broker, series: int, repeat: int) -> list[float]:
    times = []
    for _ in range(repeat):
        time.sleep(PAUSE_S)
        times.append(call(broker, "GET", f"metrics?queues={series}").seconds * 1000)
    return times


def show_delays(broker: Broker, series: int, repeat: int) -> None:
    with open_channel(broker) as channel, ThreadPoolExecutor(1) as pool:
        for label, work in (
            ("without scrapes", lambda: time.sleep(PAUSE_S * repeat)),
            ("during scrapes", lambda: scrape_ms(broker, series, repeat)),
        ):
            running = pool.submit(work)
            worst_s = max(round_trips_during(running, channel, "probe"))
            running.result()
            show(f"another client's worst round trip, {label}", worst_s * 1000, "ms")


def run(generator: Generator, args: argparse.Namespace) -> None:
    broker = generator.broker
    series = args.queues + args.shops
    fill(broker, args.queues, args.shops)
    text = call(broker, "GET", f"metrics?queues={series}").body
    listed = text.count(b"\nwaybill_queue_messages_ready{")
    require(listed == series, f"it listed {listed} of {series} queues")
    require(b"\nwaybill_messages_ready %d\n" % args.queues in text, "it miscounted messages")
    show("size", len(text) / 2**20, "MiB")
    times = scrape_ms(broker, series, args.repeat)
    show_under("a scrape, median", statistics.median(times), "ms", LIMIT_MS)
    show_under("a scrape, worst", max(times), "ms", LIMIT_MS)
    show_delays(broker, series, args.repeat)
