"""Cuts the power of a node whose queue has a long backlog, and times the next confirm."""

import argparse
import contextlib
import time
from collections.abc import Iterator
from typing import Any

import pika

from deploy.lab.cluster import ADMINISTRATOR, PORTS
from deploy.lab.enclosure import enclose
from deploy.lab.errors import PATIENCE_S
from deploy.lab.machine import Machine

from ..errors import require
from ..workloads import BACKLOG
from .big_backlog import NAME, QUEUE, READ_BACK, take
from .cluster_lab import Lab
from .scenario import NO_TIME_LIMIT, positive, show, show_under

LIMIT_S = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=positive, default=5_000_000, help="waiting (5 million)")
    parser.add_argument("--rounds", type=positive, default=5, help="deaths of a node (5)")


@contextlib.contextmanager
def confirming_channel(lab: Lab, node: Machine) -> Iterator[Any]:
    login = pika.PlainCredentials(ADMINISTRATOR, lab.password)
    parameters = pika.ConnectionParameters(
        node.address, PORTS["amqp"], credentials=login, blocked_connection_timeout=PATIENCE_S
    )
    with pika.BlockingConnection(parameters) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        yield channel


def pause_s(lab: Lab, victim: Machine, survivor: Machine) -> float:
    """From its death to the confirm of a message that is published just after."""
    with confirming_channel(lab, survivor) as channel:
        began = time.monotonic()
        victim.power_off()
        channel.basic_publish("", QUEUE, b"probe", pika.BasicProperties(delivery_mode=2))
        return time.monotonic() - began


def lose_node(lab: Lab) -> float:
    home = lab.home_of(QUEUE)
    seconds = pause_s(lab, home, lab.other_node(home))
    home.wipe()
    home.power_on()
    lab.settle()
    return seconds


def run(args: argparse.Namespace) -> None:
    enclose()
    with Lab(args) as lab:
        options = f"{BACKLOG} {NO_TIME_LIMIT} --mode publish --name {NAME} --count {args.count}"
        fill = lab.load(lab.nodes[0], options, "filling")
        show("queued", fill["confirmed"], "messages")
        show("fill rate", fill["msgs_per_s"], "messages/s")
        for _ in range(args.rounds):
            show_under("from the node's death to a confirm", lose_node(lab), "s", LIMIT_S)
        size = int(lab.sql(lab.wait_for_databases(), "SELECT pg_database_size('waybill')"))
        show("database's size", size / 2**20, "MiB")
        show("largest node's memory", max(n.resident_mib("waybill") for n in lab.nodes), "MiB")
        primary_s = pause_s(lab, lab.wait_for_databases(), lab.nodes[0])
        show("from the primary's death to a confirm", primary_s, "s")
        with confirming_channel(lab, lab.nodes[0]) as channel:
            queued = channel.queue_declare(QUEUE, passive=True).method.message_count
            expected = args.count + args.rounds + 1
            require(queued == expected, f"{queued} messages are there, and {expected} confirmed")
            for sequence in range(min(READ_BACK, args.count)):
                take(channel, sequence)
