"""Sends a million messages each way while the link is cut and delayed and both ends are killed."""

import argparse
import hashlib
import random
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from ..broker import Broker
from ..errors import BenchError, require
from ..generator import Generator
from ..management import call
from .adapters import (
    DOWN,
    QUICK_RETRY,
    UP,
    Adapter,
    pull_all,
    send_batch,
    shown,
    start_hub,
    wait_for_link,
)
from .bus_client import PATIENCE_S, SINK, SOURCE, logged_in, wait_for_none, wait_until_empty
from .long_line import LongLine
from .queue_states import path_of
from .scenario import positive, show

# Too small to hide a repeat of the link's: a thousand ids, for a second.
FORGETFUL = '[duplicates]\ncapacity = 1000\nwindow = "1s"\n'
BATCH = 500
LANES = 3
ROUND_TRIPS_S = (0, 0, 0.02, 0.1, 0.2)
FAULTS = ("cut", "answers lost", "adapter killed", "hub killed", "both killed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=positive, default=1_000_000, help="each way (a million)")
    parser.add_argument("--faults", type=positive, default=60, help="(60)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="(random)")


def body_of(number: int) -> str:
    return f"{number} {hashlib.sha512(b'%d' % number).hexdigest()}"


def lane_of(number: int) -> int:
    return number // BATCH % LANES


@dataclass
class Stream:
    """The messages of one direction, numbered from 0.

    A batch that gets no answer is never sent again, so every repeat is the link's.
    """

    data_type: str
    allowed: int = 0  # how many it may have had confirmed by now
    confirmed: list[range] = field(default_factory=list)
    unanswered: list[range] = field(default_factory=list)

    def count(self) -> int:
        return sum(map(len, self.confirmed))

    def send(self, server: Broker, user: str, total: int, is_over: threading.Event) -> None:
        form = b'{"headers":{"x-gmt-message-id":"%d"},"body":"%b"}'
        first = done = 0
        while done < total and not is_over.is_set():
            if done >= self.allowed or not server.is_running():
                time.sleep(0.002)
                continue
            numbers = range(first, first + min(BATCH, total - done))
            first += BATCH
            items = [form % (number, body_of(number).encode()) for number in numbers]
            try:
                with logged_in(server, user) as client:
                    priority = str(lane_of(numbers.start))
                    send_batch(client, self.data_type, items, x_gmt_priority=priority)
                self.confirmed.append(numbers)
                done += len(numbers)
            except BenchError as error:
                if error.__cause__ is None:  # a refusal, rather than a lost connection
                    raise
                if not isinstance(error.__cause__, ConnectionRefusedError):
                    self.unanswered.append(numbers)
                time.sleep(0.005)

    def check(self, bodies: Iterable[str]) -> int:
        """Returns how many there are, with those of batches that were stored but not answered."""
        found: set[int] = set()
        last = [-1] * LANES
        for body in bodies:
            number = int(body.partition(" ")[0])
            require(body == body_of(number), f"message {number} came changed")
            require(number not in found, f"message {number} came twice")
            lane = lane_of(number)
            require(number > last[lane], f"message {number} came after {last[lane]}")
            found.add(number)
            last[lane] = number
        count = len(found)
        for batch in self.confirmed + [each for each in self.unanswered if found & set(each)]:
            require(found.issuperset(batch), f"messages of {batch} are lost")
            found.difference_update(batch)
        require(not found, f"{len(found)} messages came that were never sent")
        return count


def bodies_in(broker: Broker, queue: str) -> Iterator[str]:
    """In the order in which they would be delivered."""
    after = ""
    while True:
        page = call(broker, "GET", f"{path_of(queue)}/messages?limit=1000{after}").json()
        yield from (message["payload"] for message in page["messages"])
        if page["next"] is None:
            return
        after = f"&after={page['next']}"


def inflict(fault: str, hub: Broker, adapter: Adapter, line: LongLine) -> None:
    ends: dict[str, list[Broker]] = {
        "adapter killed": [adapter],
        "hub killed": [hub],
        "both killed": [hub, adapter],
    }
    for end in (hub, adapter):
        require(end.is_running(), f"{end.entrant.name} has crashed; its output is in {end.log}")
    for end in ends.get(fault, []):
        end.stop()
    line.cut()
    for end in ends.get(fault, []):
        end.start()


def wait_until_sent(streams: list[Stream], count: int) -> None:
    wait_for_none(lambda: count - sum(map(Stream.count, streams)), "messages are not sent")


def stir(
    hub: Broker, adapter: Adapter, line: LongLine, streams: list[Stream], args: argparse.Namespace
) -> None:
    """Each fault comes at a random point of its own share of the messages."""
    chance = random.Random(args.seed)
    faults: Counter[str] = Counter()
    caught = 0
    for share in range(args.faults):
        fault = chance.choice(FAULTS)
        line.round_trip_s = chance.choice(ROUND_TRIPS_S)
        wait_for_link(hub)
        time.sleep(2 * line.round_trip_s)  # for the welcome, and each end's `go`
        if fault == "answers lost":
            chance.choice([line.up, line.down]).is_silent = True
        for stream in streams:
            stream.allowed = args.count * (share + 1) // args.faults
        moment = int(2 * (args.count * (share + chance.random()) // args.faults))
        wait_until_sent(streams, moment)
        time.sleep(chance.uniform(0, line.round_trip_s))
        caught += shown(hub, SOURCE, "messages_unacknowledged") > 0
        inflict(fault, hub, adapter, line)
        faults[fault] += 1
    for fault in FAULTS:
        show(fault, faults[fault], "times")
    show("faults that caught messages of the hub's unanswered", caught)
    line.round_trip_s = 0


def send_through_chaos(
    hub: Broker, adapter: Adapter, line: LongLine, args: argparse.Namespace
) -> list[Stream]:
    streams = [Stream(UP), Stream(DOWN)]
    is_over = threading.Event()
    with ThreadPoolExecutor() as pool:
        senders = [
            pool.submit(streams[0].send, adapter, SOURCE, args.count, is_over),
            pool.submit(streams[1].send, hub, SINK, args.count, is_over),
        ]
        try:
            stir(hub, adapter, line, streams, args)
            for sender in senders:
                sender.result(PATIENCE_S)
        finally:
            is_over.set()
            for sender in senders:
                sender.result()
    return streams


def wait_until_all_has_crossed(hub: Broker, adapter: Adapter) -> None:
    wait_until_empty(hub, SOURCE)

    def left_for_the_hub() -> int:
        adapter.stop_cleanly()
        left = adapter.start_and_count()[1]
        time.sleep(0.5 if left else 0)
        return left

    wait_for_none(left_for_the_hub, "messages stay at the adapter")


def run(generator: Generator, args: argparse.Namespace) -> None:
    print(f"seed: {args.seed}", flush=True)
    hub = generator.broker
    plain = hub.entrant
    command = [*plain.command, "--config", "{data}/hub.toml"]
    hub.entrant = replace(plain, command=command, files={"hub.toml": FORGETFUL})
    start_hub(hub)
    with (
        LongLine(plain.ports["http"]) as line,
        Adapter(hub, line.port, f"{QUICK_RETRY}\n{FORGETFUL}") as adapter,
    ):
        adapter.start()
        began = time.monotonic()
        up, down = send_through_chaos(hub, adapter, line, args)
        wait_until_all_has_crossed(hub, adapter)
        show("until all had crossed", time.monotonic() - began, "s")
        show("at the hub, once each and in order", up.check(bodies_in(hub, SINK)))
        show("at the adapter, once each and in order", down.check(pull_all(adapter)))
    show(
        "batches that got no answer, and came whole or not at all",
        len(up.unanswered + down.unanswered),
    )
