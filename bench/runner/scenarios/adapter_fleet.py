"""Runs 500 adapters on one hub: sends all a 100 KiB price list, and restarts the hub."""

import argparse
import contextlib
import signal
import statistics
import time
from collections.abc import Callable
from typing import Any

from ..broker import Broker
from ..errors import require
from ..generator import Generator
from ..management import call
from .adapters import Adapter, free_ports
from .bus_client import PASSWORD, SOURCE, held_in, logged_in, route, start_afresh, wait_for_none
from .bus_fan_out import PRICES, price_list
from .scenario import MemoryPeak, positive, show, show_under

LIST_LIMIT_S = 5
RETURN_LIMIT_S = 30
FOLDER_BYTES = 40 * 2**20  # two segments, and room for the rest
LOOK_INTERVAL_S = 0.05


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--shops", type=positive, default=500, help="(500)")
    parser.add_argument(
        "--away", type=float, default=12, help="seconds that the hub is down the second time (12)"
    )


def wait_for_all(hub: Broker, shops: int, holds: Callable[[Any], bool], what: str) -> None:
    """For something to hold of every shop's queue."""

    def left() -> int:
        queues = call(hub, "GET", "queues").json()
        count: int = shops - sum(holds(each) for each in queues if each["name"].startswith("shop-"))
        time.sleep(LOOK_INTERVAL_S if count else 0)
        return count

    wait_for_none(left, what)


def wait_for_links(hub: Broker, shops: int) -> None:
    wait_for_all(hub, shops, lambda queue: bool(queue["consumers"]), "adapters have no link")


def send_list(hub: Broker, shops: int, number: int) -> float:
    """A message leaves the hub's queue only when its adapter has it on disk."""
    with logged_in(hub, SOURCE) as source:
        source.ask("GET", "health")  # its password is hashed
        began = time.monotonic()
        source.send(PRICES, price_list(number))
    wait_for_all(hub, shops, lambda queue: held_in(queue) == 0, "shops lack the price list")
    return time.monotonic() - began


def restart(hub: Broker, shops: int, how: signal.Signals, away_s: float) -> float:
    hub.stop(how)
    time.sleep(away_s)
    began = time.monotonic()
    hub.start()
    wait_for_links(hub, shops)
    return time.monotonic() - began


def require_lists(adapter: Adapter, lists: int) -> None:
    """That they outlive a kill."""
    require(adapter.is_running(), f"an adapter has ended; its output is in {adapter.log}")
    adapter.stop()
    held = adapter.start_and_count()[0]
    require(held == lists, f"{adapter.system} holds {held} price lists, not {lists}")
    with logged_in(adapter, adapter.system) as shop:
        for number in range(lists):
            require(shop.take() == price_list(number), f"{adapter.system} has a changed list")
    adapter.wipe()


def run(generator: Generator, args: argparse.Namespace) -> None:
    hub, shops = generator.broker, args.shops
    hub.require_disk(shops * FOLDER_BYTES)
    names = [f"shop-{number}" for number in range(shops)]
    systems = [{"address": name, "user": name, "groups": ["shops"]} for name in names]
    start_afresh(hub, [], [])
    users = [{"name": name, "password": PASSWORD} for name in names]
    document = {"users": users, "systems": systems, "routes": [route(PRICES, "group:shops")]}
    call(hub, "POST", "definitions", document)
    alone_mib = hub.anonymous_mib()

    with contextlib.ExitStack() as stack, MemoryPeak(hub) as peak:
        fleet = [
            stack.enter_context(Adapter(hub, hub.entrant.ports["http"], "", name, port))
            for name, port in zip(names, free_ports(), strict=False)
        ]
        for adapter in fleet:
            adapter.start()
        wait_for_links(hub, shops)
        show("the hub's anonymous memory with no adapter", alone_mib, "MiB")
        show(f"with {shops} linked", hub.anonymous_mib(), "MiB")
        label = f"a price list on the disks of {shops} adapters"
        show_under(label, send_list(hub, shops, 0), "s", LIST_LIMIT_S)
        show("the hub's anonymous memory after it", hub.anonymous_mib(), "MiB")
        back_s = restart(hub, shops, signal.SIGTERM, 0)
        show_under("all back after a restart of the hub", back_s, "s", RETURN_LIMIT_S)
        back_s = restart(hub, shops, signal.SIGKILL, args.away)
        show_under(f"all back after kill -9 and {args.away:g} s away", back_s, "s", RETURN_LIMIT_S)
        show_under("another price list", send_list(hub, shops, 1), "s", LIST_LIMIT_S)
        show("the hub's peak anonymous memory", peak.mib(), "MiB")
        show("an adapter's RSS, median", statistics.median(a.memory_mib() for a in fleet), "MiB")
        show("an adapter's folder, median", statistics.median(a.disk_mib() for a in fleet), "MiB")
        hub.stop()
        for adapter in fleet:
            require_lists(adapter, lists=2)
