"""Passes persistent 256-byte messages with UUIDs through many queues, then asks where they are."""

import argparse
import random
import uuid

from ..broker import Broker
from ..errors import require
from ..generator import Generator, uuid_of, verified
from ..management import call, search
from ..workloads import DURABLE
from .scenario import (
    LOOKUP_LIMIT_MS,
    NO_TIME_LIMIT,
    MemoryPeak,
    crash_and_restart,
    positive,
    publish_one,
    show,
    show_lookups,
    show_under,
)

NAME = "shop"
# Small windows mix the queues' events. Long runs from one queue would flatter the compression.
LOAD = f"--name {NAME} --size 256 --uuid --confirm 10 --inflight 20 --patience 60 --keep {DURABLE}"
FORGOTTEN = "forgotten"  # the oldest message, and the queue in which it is left to wait
EVENTS = ["MESSAGE_ARRIVED_AT_THE_SERVER", "MESSAGE_LEFT_THE_SERVER", "MESSAGE_ACKNOWLEDGED"]
PAGE_SIZE = 50
SIZE_LIMIT_BYTES = 150


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--count", type=positive, default=30_000_000, help="a multiple of --queues (30 million)"
    )
    parser.add_argument("--queues", type=positive, default=300, help="with a producer each (300)")
    parser.add_argument(
        "--lookups", type=positive, default=100, help="of old, middle, new and unknown ids (100)"
    )


def look_up_s(broker: Broker, producer: int, sequence: int) -> float:
    wanted = uuid_of(producer, sequence)
    answer = call(broker, "GET", f"journeys/{wanted}")
    journey = answer.json()
    found = (
        journey["id"],
        [(recipient["queue"], recipient["state"]) for recipient in journey["recipients"]],
        [event["text"] for event in journey["events"]],
        journey["others"],
    )
    expected: object = (wanted, [(f"{NAME}-{producer}", "delivered")], EVENTS, [])
    require(found == expected, f"a journey is {found}, not {expected}")
    return answer.seconds


def time_lookups(broker: Broker, args: argparse.Namespace, suffix: str = "") -> None:
    each = args.count // args.queues
    tenth = max(1, each // 10)
    for age, first in (("old", 0), ("middle", (each - tenth) // 2), ("new", each - tenth)):
        seconds = [
            look_up_s(broker, random.randrange(args.queues), first + random.randrange(tenth))
            for _ in range(args.lookups)
        ]
        show_lookups(f"{age} ids{suffix}", seconds)
    unknown = [f"journeys/{uuid.uuid4()}" for _ in range(args.lookups)]
    seconds = [call(broker, "GET", target, status=404).seconds for target in unknown]
    show_lookups(f"unknown ids{suffix}", seconds)


def time_searches(broker: Broker, each: int) -> None:
    """A page of what is common is near at hand. The oldest message is behind all the others."""
    page = min(PAGE_SIZE, each)
    found, seconds = search(broker, "journeys", page, recipient=f"{NAME}-0")
    newest = [uuid_of(0, each - 1 - back) for back in range(page)]
    require([journey["id"] for journey in found] == newest, "a search missed a queue's newest")
    show("search by recipient, a page", seconds * 1000, "ms")

    found, seconds = search(broker, "journeys", page, state="delivered")
    states = [journey["state"] for journey in found]
    require(states == ["delivered"] * page, f"a search for {page} delivered found {states}")
    show("search by state, a page", seconds * 1000, "ms")

    for key, value in (("recipient", FORGOTTEN), ("state", "waiting")):
        found, seconds = search(broker, "journeys", PAGE_SIZE, **{key: value})
        ids = [journey["id"] for journey in found]
        require(ids == [FORGOTTEN], f"a search for the {key} {value} found {ids}")
        show(f"search by {key}, for the oldest message", seconds * 1000, "ms")


def run(generator: Generator, args: argparse.Namespace) -> None:
    require(args.count % args.queues == 0, "--count must be a multiple of --queues")
    broker = generator.broker
    topology = f"--queues {args.queues} --producers {args.queues} --consumers {args.queues}"
    with MemoryPeak(broker) as peak:
        publish_one(broker, FORGOTTEN, b"", message_id=FORGOTTEN)
        options = f"{LOAD} {topology} {NO_TIME_LIMIT} --count {args.count}"
        result = verified(generator.run(options), "passing messages")
        show("traced", result["delivered"], "messages")
        show("rate", result["msgs_per_s"], "messages/s")
        # A store that has reached trace.max_size holds fewer messages than its size is divided by.
        oldest, _ = search(broker, "journeys", 1, id=FORGOTTEN)
        require(bool(oldest), "the store has lost its oldest journey; is the disk too small?")
        time_lookups(broker, args)
        time_searches(broker, args.count // args.queues)

        crash_and_restart(broker)
        call(broker, "GET", "whoami")  # the first login hashes a password, which is no lookup
        first_ms = look_up_s(broker, 0, 0) * 1000
        show_under("first lookup after the restart", first_ms, "ms", LOOKUP_LIMIT_MS)
        time_lookups(broker, args, " after the restart")
        show("peak anonymous memory", peak.mib(), "MiB")
    size = broker.disk_bytes("trace")
    require(size > 0, "the data folder has no trace store")
    show("trace store", size / 2**20, "MiB")
    show_under("trace store, each message", size / args.count, "bytes", SIZE_LIMIT_BYTES)
