"""Opens every page of the console in Chromium, on a broker with many shops, queues and messages."""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ..broker import Broker
from ..chromium import Tab, open_tab
from ..errors import require
from ..generator import Generator, uuid_of
from ..management import call
from ..table import figure
from . import admin
from .bus_client import SOURCE, logged_in, route, start_afresh, wait_for_none
from .queue_states import STREAM, reject_all, require_counts
from .scenario import open_channel, positive, round_trips_during, show, show_under

USABLE_LIMIT_MS = 500
SIZE_LIMIT_KIB = 250
NAME = "failing"
QUEUE = f"{NAME}-0"
PRICES = "prices"
PRICE_LISTS = 10  # less than a page, so a search goes on to the end
REGIONS = 20
STATES = ("waiting", "in-flight", "retrying", "parked", "delivered", "expired", "dropped")
DEAD_ENDS = ("No such page", "No access", "This page could not be shown")
USABLE = Path(__file__).with_name("usable.js")
LINKS = """() => [...document.querySelectorAll("nav.navigation a")].map((a) => a.hash.slice(1))"""
TRANSFERRED = """() => performance.getEntries()
  .filter(({ name, encodedBodySize }) => encodedBodySize && !name.includes("/api/"))
  .map(({ name, encodedBodySize }) => [name, encodedBodySize])"""


@dataclass(frozen=True)
class Visit:
    page: str
    ms: float
    broker_ms: float
    slowest_call: str
    targets: list[str]  # of its calls, relative to /api/


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--shops", type=positive, default=500, help="(500)")
    parser.add_argument("--queues", type=positive, default=10_000, help="(10,000)")
    parser.add_argument(
        "--count", type=positive, default=1_000_000, help="in one queue (a million)"
    )
    parser.add_argument("--repeat", type=positive, default=3, help="loads behind a median (3)")
    parser.add_argument("--only", default="", help="the pages with this text in their link (all)")


def shop(number: int) -> str:
    return f"adr:shop:{number:04}"


def park_one_in_each(broker: Broker, queues: list[str]) -> None:
    settings = {"message-ttl": 0, "dead-letter-exchange": "absent"}
    policy = {"pattern": "^queue-", "priority": 1, "definition": settings}
    call(broker, "PUT", "policies/%2F/expiring", policy)
    with open_channel(broker) as channel:
        for queue in queues:
            channel.basic_publish(admin.EXCHANGE, queue, b"order")

    def unparked() -> int:
        return len(queues) - len(call(broker, "GET", "parked?name=queue-").json())

    wait_for_none(unparked, "queues have no parked message")


def fill(generator: Generator, args: argparse.Namespace) -> None:
    """The price lists come first, so a search for them has all the rest in its way."""
    broker = generator.broker
    shops = [
        {"address": shop(number), "groups": ["shops", f"region-{number % REGIONS}"]}
        for number in range(args.shops)
    ]
    start_afresh(broker, shops, [route(PRICES, "group:shops")], **admin.definitions(args.queues))
    with logged_in(broker, SOURCE) as source:
        for number in range(PRICE_LISTS):
            source.send(PRICES, f"price list {number}".encode())
    options = f"{STREAM} --size 256 --name {NAME} --count {args.count}"
    reject_all(generator, options, stages=[])
    require_counts(broker, QUEUE, "after the rejections", parked=args.count)
    park_one_in_each(broker, admin.queue_names(args.queues))


def views_of(broker: Broker, args: argparse.Namespace) -> list[str]:
    """What the navigation has no link to."""
    price_list = call(broker, "GET", f"journeys?data_type={PRICES}&limit=1").json()["journeys"][0]
    last_parked = uuid_of(0, args.count - 1)
    return [
        "/status/shops",
        "/status/parked",
        f"/systems/{shop(0)}",
        f"/systems/{shop(0)}/edit",
        f"/routes/{PRICES}",
        f"/journeys/{price_list['id']}",
        f"/journeys/{last_parked}",
        f"/journeys?q={last_parked}",
        f"/journeys?q={PRICES}",
        f"/journeys?source={SOURCE}",
        f"/journeys?source={SOURCE}&state=parked",
        f"/journeys?recipient={shop(0)}",
        f"/journeys?data_type={PRICES}",
        *(f"/journeys?state={state}" for state in STATES),
        "/queues?sort=-messages_parked&name=-0",
        f"/queues/%2F/{QUEUE}",
        f"/queues/%2F/{QUEUE}?tab=parked",
        f"/queues/%2F/{QUEUE}?tab=parked&id={last_parked}",
        f"/exchanges/%2F/{admin.EXCHANGE}",
        f"/bindings?exchange={admin.EXCHANGE}",
        "/consumers",
        "/history/1",
    ]


def origin_of(broker: Broker) -> str:
    return f"http://127.0.0.1:{broker.entrant.ports['http']}"


def visit(tab: Tab, broker: Broker, page: str) -> Visit:
    """As by a link from elsewhere: the document is loaded anew."""
    tab.call("goto", "about:blank")
    before_s = broker.processor_s()
    tab.call("goto", f"{origin_of(broker)}/#{page}")
    seen = tab.evaluate("() => usable")
    broker_ms = (broker.processor_s() - before_s) * 1000
    require(seen["title"] not in DEAD_ENDS, f"{page} says: {seen['title']}")
    for each in seen["calls"]:
        require(each["status"] < 400, f"on {page}, {each['url']} gave {each['status']}")
    calls = {each["url"].removeprefix("api/"): each["ms"] for each in seen["calls"]}
    slowest = max(calls, key=calls.__getitem__)
    words = f"{slowest.partition('?')[0][:40]}, {figure(calls[slowest])} ms"
    return Visit(page, seen["ms"], broker_ms, words, list(calls))


def worst_stall(broker: Broker, targets: set[str], repeat: int) -> tuple[float, str]:
    """The call that keeps an AMQP client waiting longest, by its median, and those seconds."""
    with open_channel(broker) as channel, ThreadPoolExecutor(1) as pool:
        queue = channel.queue_declare("", exclusive=True).method.queue

        def stall_s(target: str) -> float:
            return max(round_trips_during(pool.submit(call, broker, "GET", target), channel, queue))

        return max(
            (statistics.median(stall_s(target) for _ in range(repeat)), target)
            for target in targets
        )


def log_in(tab: Tab) -> None:
    tab.call("fill", ".login [autocomplete=username]", "guest")
    tab.call("fill", ".login [type=password]", "guest")
    tab.ask("press", "Enter")
    tab.call("waitForSelector", "nav.navigation")
    tab.call("addInitScript", {"path": str(USABLE)})


def run(generator: Generator, args: argparse.Namespace) -> None:
    broker = generator.broker
    began = time.monotonic()
    fill(generator, args)
    show("filling the broker", time.monotonic() - began, "s")
    visits = []
    with open_tab(origin_of(broker)) as tab:
        log_in(tab)
        size = sum(dict(tab.evaluate(TRANSFERRED)).values())
        pages = [page for page in tab.evaluate(LINKS) + views_of(broker, args) if args.only in page]
        require(bool(pages), f"no page has {args.only!r} in its link")
        print("| Page | Usable after, ms | The broker's processor, ms | Slowest call |")
        print("|---|---:|---:|---|")
        for page in pages:
            loads = [visit(tab, broker, page) for _ in range(args.repeat)]
            one = sorted(loads, key=lambda load: load.ms)[len(loads) // 2]
            cells = (f"`{page}`", figure(one.ms), figure(one.broker_ms), one.slowest_call)
            print(f"| {' | '.join(cells)} |", flush=True)
            visits.append(one)
        errors = tab.ask("errors")
        require(not errors, f"the console has thrown {errors}")
    worst = max(visits, key=lambda each: each.ms)
    show(f"the median of {len(visits)} pages", statistics.median(v.ms for v in visits), "ms")
    show_under(f"the worst page, {worst.page}", worst.ms, "ms", USABLE_LIMIT_MS)
    show_under("the console, gzipped", size / 1024, "KiB", SIZE_LIMIT_KIB)
    targets = {target for each in visits for target in each.targets}
    stall_s, target = worst_stall(broker, targets, args.repeat)
    show(f"another client's worst round trip, during {target}", stall_s * 1000, "ms")
