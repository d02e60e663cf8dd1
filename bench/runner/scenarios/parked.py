"""Parks persistent 1 KiB messages, then finds some, lists their groups and replays them all."""

import argparse
import random
import time
from typing import Any

from ..broker import Broker
from ..errors import require
from ..generator import Generator, uuid_of, verified
from ..management import call, search
from .queue_states import STREAM, path_of, reject_all, require_counts
from .scenario import (
    MemoryPeak,
    open_channel,
    positive,
    publish_one,
    show,
    show_lookups,
    show_under,
)

NAME = "parked"
QUEUE = f"{NAME}-0"
TEXT = "the one receipt that is sought"
REPLAY_LIMIT_S = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=positive, default=1_000_000, help="(a million)")
    parser.add_argument("--lookups", type=positive, default=300, help="random ids to find (300)")


def find_one(broker: Broker, **query: str) -> tuple[Any, float]:
    """Searches to the end, as there might be a second. Returns the message and the seconds."""
    found, seconds = search(broker, f"{path_of(QUEUE)}/messages", 2, state="parked", **query)
    require(len(found) == 1, f"{len(found)} parked messages match {query}, not 1")
    return found[0], seconds


def find_by_id_s(broker: Broker, sequence: int) -> float:
    wanted = uuid_of(0, sequence)
    message, seconds = find_one(broker, id=wanted)
    require(message["id"] == wanted, f"looking for {wanted} found {message['id']}")
    return seconds


def list_groups_s(broker: Broker, count: int) -> float:
    answer = call(broker, "GET", "parked")
    groups = [(group["queue"], group["count"]) for group in answer.json()]
    require(groups == [(QUEUE, count)], f"the groups are {groups}, not one of {count}")
    return answer.seconds


def run_job_s(broker: Broker, request: dict[str, Any], count: int) -> float:
    began = time.monotonic()
    job = call(broker, "POST", f"{path_of(QUEUE)}/jobs", request | {"state": "parked"}).json()
    while job["status"] == "running":
        job = call(broker, "GET", f"jobs/{job['id']}?wait=10").json()
    took_s = time.monotonic() - began
    complete = job["status"] == "done" and job["processed"] == count
    require(complete, f"a job that had {count} messages to process ended as {job}")
    return took_s


def find_by_text_s(broker: Broker) -> float:
    """The generator's bodies hold no text, so one that does is parked behind them for a while."""
    publish_one(broker, QUEUE, TEXT.encode())
    with open_channel(broker) as channel:
        delivery, _, _ = channel.basic_get(QUEUE)
        require(delivery is not None, "the message with the text was lost")
        channel.basic_reject(delivery.delivery_tag)
    message, seconds = find_one(broker, text=TEXT)
    require(message["payload"] == TEXT, "the search by text found another message")
    run_job_s(broker, {"action": "delete", "filter": {"sequences": [message["sequence"]]}}, 1)
    return seconds


def run(generator: Generator, args: argparse.Namespace) -> None:
    broker = generator.broker
    options = f"{STREAM} --size 1024 --name {NAME} --count {args.count}"
    with MemoryPeak(broker) as peak:
        result = reject_all(generator, options, stages=[])
        require_counts(broker, QUEUE, "after the rejections", parked=args.count)
        show("parked", args.count, "messages")
        show("published and parked", result["msgs_per_s"], "messages/s")

        sequences = random.choices(range(args.count), k=args.lookups)
        show_lookups("finding one by id", [find_by_id_s(broker, each) for each in sequences])
        show("listing the groups", list_groups_s(broker, args.count) * 1000, "ms")
        show("searching all bodies for a text", find_by_text_s(broker), "s")

        replay_s = run_job_s(broker, {"action": "replay"}, args.count)
        show_under("replaying all", replay_s, "s", REPLAY_LIMIT_S)
        require_counts(broker, QUEUE, "after the replay", waiting=args.count)
        show("peak anonymous memory", peak.mib(), "MiB")
    drain = verified(generator.run(f"{options} --mode consume"), "consuming what was replayed")
    show("replayed, intact and in order", drain["delivered"], "messages")
