"""Passes data through one queue while another keeps a few messages, which must not pin the disk."""

import argparse
import random
import time

import pika

from ..broker import Broker
from ..errors import require
from ..generator import Generator, verified
from ..workloads import DURABLE
from .scenario import open_channel, positive, show

KEPT_QUEUE = "kept"
SIZE = 4096
PASSING = f"--name passing --keep --size {SIZE} --confirm 1000 --inflight 2000 --linger 0 {DURABLE}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mib", type=positive, default=8192, help="MiB that pass (8192)")
    parser.add_argument("--every", type=positive, default=20, help="MiB a kept message (20)")
    parser.add_argument(
        "--settle", type=float, default=15, help="seconds for the broker to free space (15)"
    )


def kept_body(number: int) -> bytes:
    return random.Random(number).randbytes(SIZE)


def verify_kept(broker: Broker, count: int) -> None:
    with open_channel(broker) as channel:
        for number in range(count):
            _, _, body = channel.basic_get(KEPT_QUEUE, auto_ack=True)
            require(body is not None, f"only {number} of {count} kept messages are there")
            require(body == kept_body(number), f"kept message {number} is damaged or out of order")
        extra, _, _ = channel.basic_get(KEPT_QUEUE, auto_ack=True)
        require(extra is None, "more messages came back than were kept")


def run(generator: Generator, args: argparse.Namespace) -> None:
    broker = generator.broker
    steps = -(-args.mib // args.every)
    options = f"{PASSING} --count {args.every * 2**20 // SIZE}"
    persistent = pika.BasicProperties(delivery_mode=2)
    peak_mib = 0.0
    with open_channel(broker) as channel:
        channel.queue_declare(KEPT_QUEUE, durable=True)
        channel.confirm_delivery()
        for step in range(steps):
            channel.basic_publish("", KEPT_QUEUE, kept_body(step), persistent, mandatory=True)
            verified(generator.run(options), f"passing data, step {step + 1}")
            peak_mib = max(peak_mib, broker.disk_mib())
    show("passed", steps * args.every, "MiB")
    show("kept", steps, "messages")
    show("peak folder size", peak_mib, "MiB")
    show("folder size at the end", broker.disk_mib(), "MiB")
    time.sleep(args.settle)
    show(f"folder size {args.settle:g} s later", broker.disk_mib(), "MiB")

    # The kept messages must come from the disk, not from a cache.
    broker.stop()
    broker.start()
    verify_kept(broker, steps)
