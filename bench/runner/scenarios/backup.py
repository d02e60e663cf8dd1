"""Backs 5 million messages up under load, restores them, and times both beside `cp`."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pika

from ..broker import Broker
from ..errors import require
from ..generator import Generator, next_line, verified
from ..workloads import BACKLOG, DURABLE
from .scenario import NO_TIME_LIMIT, MemoryPeak, open_channel, positive, show, show_at_least

STORED_BYTES = 400  # for each message, with its index entry and its journey
COPIES = 4  # the broker's folder, the backup, what is timed, and some to spare
LEAST_SHARE = 0.5
LOAD = f"--name load --size 256 --confirm 200 --inflight 2000 {DURABLE}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=positive, default=5_000_000, help="(5 million)")
    parser.add_argument(
        "--rate", type=positive, default=20_000, help="messages a second of other load (20,000)"
    )
    parser.add_argument("--rounds", type=positive, default=3, help="of each timing (3)")


def timed(*commands: list[str | Path]) -> list[float]:
    """The seconds until each has ended, with nothing left to write from before."""
    os.sync()
    began = time.monotonic()
    ends = []
    for command in commands:
        result = subprocess.run(command, capture_output=True, text=True)
        require(result.returncode == 0, f"{command[0]} failed: {result.stderr}")
        ends.append(time.monotonic() - began)
    return ends


def copy_s(file: Path) -> list[float]:
    """`cp` alone, and until its copy is on disk too, as a backup and a restore are."""
    copy = file.with_name("copy")
    ends = timed(["cp", "--reflink=never", file, copy], ["sync", copy])
    copy.unlink()
    return ends


def worst_confirm_s(broker: Broker, goes_on: Callable[[], bool]) -> float:
    worst = 0.0
    with open_channel(broker) as channel:
        channel.queue_declare("probe", durable=True)
        channel.confirm_delivery()
        while goes_on():
            began = time.monotonic()
            channel.basic_publish("", "probe", b"", pika.BasicProperties(delivery_mode=2))
            worst = max(worst, time.monotonic() - began)
            time.sleep(0.005)
    return worst


def compare(label: str, seconds: list[float], copies: list[list[float]]) -> None:
    own = statistics.median(seconds)
    cached, synced = (statistics.median(ends) for ends in zip(*copies, strict=True))
    show(label, own, "s")
    show("  cp", cached, "s")
    show("  cp and sync", synced, "s")
    show_at_least("  speed beside cp", cached / own, "times", LEAST_SHARE)
    show_at_least("  speed beside cp and sync", synced / own, "times", LEAST_SHARE)


def back_up(generator: Generator, args: argparse.Namespace, file: Path) -> None:
    broker = generator.broker
    url = f"http://guest:guest@127.0.0.1:{broker.entrant.ports['http']}"
    command: list[str | Path] = [generator.build / "waybill", "backup", file, "--url", url]
    seconds, copies = [], []
    worst_s = {"backups": 0.0, "copies": 0.0}
    load = f"{LOAD} --rate {args.rate} --until-crash --pid 0"
    with generator.running(load) as process, ThreadPoolExecutor(1) as pool:

        def beside_a_publisher(what: str, work: Callable[[], list[float]]) -> list[float]:
            working = pool.submit(work)
            worst_s[what] = max(worst_s[what], worst_confirm_s(broker, lambda: not working.done()))
            return working.result()

        require("confirming" in next_line(process), "the other load did not start")
        with MemoryPeak(broker) as peak:
            for _ in range(args.rounds):
                file.unlink(missing_ok=True)
                seconds += beside_a_publisher("backups", lambda: timed(command))
                copies.append(beside_a_publisher("copies", lambda: copy_s(file)))
        broker.stop()
        verified(next_line(process), "the other load")
    show("size", file.stat().st_size / 2**20, "MiB")
    compare("backup under load", seconds, copies)
    for what, worst in worst_s.items():
        show(f"worst confirm during the {what}", worst * 1000, "ms")
    show("peak anonymous memory", peak.mib(), "MiB")


def restore(generator: Generator, args: argparse.Namespace, file: Path) -> None:
    broker = generator.broker
    seconds, copies = [], []
    for _ in range(args.rounds):
        broker.wipe()
        copies.append(copy_s(file))
        seconds += timed([generator.build / "waybill", "restore", file, "--data", broker.data])
    compare("restore", seconds, copies)


def run(generator: Generator, args: argparse.Namespace) -> None:
    broker = generator.broker
    broker.require_disk(COPIES * STORED_BYTES * args.count)
    backlog = f"{BACKLOG} {NO_TIME_LIMIT} --name kept --count {args.count}"
    verified(generator.run(f"{backlog} --mode publish"), "filling")
    with tempfile.TemporaryDirectory(dir=broker.data.parent) as folder:
        file = Path(folder) / "backup"
        back_up(generator, args, file)
        restore(generator, args, file)
    broker.start()
    drained = verified(generator.run(f"{backlog} --mode consume"), "after the restore")
    require(drained["delivered"] == args.count, f"only {drained['delivered']} messages came back")
    show("restored whole and in order", drained["delivered"], "messages")
