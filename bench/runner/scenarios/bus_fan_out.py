"""Sends 100 KiB price lists to 500 shops, then pushes to one endpoint beside 500 dead ones."""

import argparse
import random
import re
import statistics
from collections import Counter
from pathlib import Path

from ..broker import Broker
from ..errors import require
from ..generator import Generator
from . import dead_neighbours
from .bus_client import KIB, SOURCE, logged_in, route, start_afresh
from .queue_states import require_counts
from .scenario import positive, show, show_target, show_under

LIST_BYTES = 100 * KIB
LIMIT_MS = 20
PRICES = "prices"
READER = "shop-0"
TITLE = re.compile(rb"price list (\d+);")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--shops", type=positive, default=500, help="(500)")
    parser.add_argument("--lists", type=positive, default=500, help="one after the other (500)")
    dead_neighbours.add_arguments(parser)


def price_list(number: int) -> bytes:
    """It cannot be compressed, and has a title by which it is found on disk."""
    title = f"price list {number};".encode()
    return title + random.Random(number).randbytes(LIST_BYTES - len(title))


def written_bytes(broker: Broker) -> int:
    """By its write calls. The folder's size would not do: segments are made whole, and reused."""
    return broker.proc_figure("io", "wchar")


def most_copies(folder: Path, lists: int) -> int:
    """Of any one list. Each must be there."""
    copies: Counter[int] = Counter()
    for path in folder.rglob("*"):
        if path.is_file():
            copies.update(int(number) for number in TITLE.findall(path.read_bytes()))
    missing = sum(number not in copies for number in range(lists))
    require(missing == 0, f"{missing} of {lists} price lists are not in the data folder")
    return max(copies.values())


def send_lists(broker: Broker, shops: int, lists: int) -> tuple[list[float], float]:
    """Returns the seconds until each 200, and the KiB written for a list."""
    addresses = [f"shop-{number}" for number in range(shops)]
    systems = [{"address": address, "groups": ["shops"]} for address in addresses]
    systems[0]["user"] = READER
    start_afresh(broker, systems, [route(PRICES, "group:shops")])
    before = written_bytes(broker)
    with logged_in(broker, SOURCE) as source:
        seconds = [source.send(PRICES, price_list(number)) for number in range(lists)]
    written = written_bytes(broker) - before
    for address in addresses:
        require_counts(broker, address, "after the price lists", waiting=lists)
    with logged_in(broker, READER) as shop:
        for number in range(lists):
            require(shop.take() == price_list(number), f"price list {number} came changed")
    return seconds, written / lists / KIB


def run(generator: Generator, args: argparse.Namespace) -> None:
    broker = generator.broker
    seconds, written_kib = send_lists(broker, args.shops, args.lists)
    label = f"a price list to {args.shops} shops"
    show_under(f"{label}, median", statistics.median(seconds) * 1000, "ms", LIMIT_MS)
    show_under(f"{label}, worst", max(seconds) * 1000, "ms", LIMIT_MS)
    broker.stop()
    copies = most_copies(broker.data, args.lists)
    show_target("a list is in the data folder", copies, "times", "once", copies == 1)
    show(f"written for {label}", written_kib, "KiB")
    show("written for a price list to one shop", send_lists(broker, 1, args.lists)[1], "KiB")
    dead_neighbours.run(broker, args)
