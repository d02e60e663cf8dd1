"""Runs workloads on the cluster of deploy/, and on three RabbitMQ nodes with quorum queues."""

import argparse
import contextlib
import secrets
import statistics
from collections.abc import Iterator
from dataclasses import replace

from deploy.lab.enclosure import enclose

from .. import lineup, table, workloads
from ..broker import Broker, install
from ..errors import require
from ..generator import Generator, Result, verified
from ..management import call
from ..workloads import Workload
from .cluster_lab import Lab, Stopwatch
from .scenario import positive, show, show_at_least

PEER = "rabbitmq"
# The lab has a network of its own, so these are free.
PEER_OFFSETS = (0, 10, 20)
LEAST_RATIOS = {"durable-1k": 2, "queues-500-durable": 5}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("workloads", nargs="*", default=list(LEAST_RATIOS), help="durable ones")
    parser.add_argument("--peers", choices=[PEER, "none"], default=PEER)
    parser.add_argument("--duration", type=float, default=10, help="measured seconds a run (10)")
    parser.add_argument("--repeat", type=positive, default=3, help="runs of each workload (3)")


def options_of(workload: Workload, args: argparse.Namespace) -> str:
    """The queues are kept, since making 500 quorum queues takes longer than a run."""
    timing = f"--duration {args.duration} --warmup 2 --patience 60"
    return f"{workload.options} {timing} --name {workload.name} --keep"


def labelled(result: Result, broker: str, workload: Workload) -> Result:
    show(f"{workload.name} on {broker}", result["msgs_per_s"], "messages/s")
    return result | {"broker": broker, "workload": workload.name, "protocol": "amqp"}


def measure_waybill(chosen: list[Workload], args: argparse.Namespace) -> Iterator[Result]:
    """The clients are on a node that does not have the first queue, so its messages cross."""
    with Lab(args) as lab:
        for workload in chosen:
            options = options_of(workload, args)
            lab.load(lab.nodes[0], f"{options} --mode declare", "declaring")
            node = lab.other_node(lab.home_of(f"{workload.name}-0"))
            for _ in range(args.repeat):
                stopwatch = Stopwatch(lab)
                result = lab.load(node, options, workload.name)
                stopwatch.report(result["delivered"])
                yield labelled(result, lineup.WAYBILL, workload)


@contextlib.contextmanager
def rabbitmq_cluster(args: argparse.Namespace) -> Iterator[Broker]:
    """Gives the first of its nodes."""
    settings = "cluster_formation.peer_discovery_backend = classic_config\n"
    shared = ["env", "SHARED_EPMD_PORT=4369", f"RABBITMQ_ERLANG_COOKIE={secrets.token_hex(16)}"]
    with contextlib.ExitStack() as stack:
        nodes = []
        for offset in PEER_OFFSETS:
            # It would wait a minute for any that has not been started.
            name = f"peer{offset}@localhost"
            settings += f"cluster_formation.classic_config.nodes.{offset} = {name}\n"
            alone = lineup.with_http(lineup.peer(PEER, args.build, offset))
            entrant = replace(
                alone,
                name=f"{PEER}-{offset}",
                command=shared + alone.command,
                options={"amqp": "--queue-type quorum"},
                files={"extra.conf": settings},
            )
            nodes.append(stack.enter_context(Broker(entrant, args.folder)))
            nodes[-1].start()
        members = call(nodes[0], "GET", "nodes").json()
        require(len(members) == len(nodes), f"RabbitMQ's cluster has {len(members)} nodes")
        yield nodes[0]


def measure_rabbitmq(chosen: list[Workload], args: argparse.Namespace) -> Iterator[Result]:
    """The clients are on the node that leads every queue."""
    with rabbitmq_cluster(args) as node:
        generator = Generator(args.build, node, "amqp", args.extra)
        for workload in chosen:
            for _ in range(args.repeat):
                result = generator.run(f"{options_of(workload, args)} --pid 0")
                yield labelled(verified(result, f"{workload.name} on {PEER}"), PEER, workload)


def median_rate(results: list[Result], workload: Workload) -> float:
    rates = [each["msgs_per_s"] for each in results if each["workload"] == workload.name]
    return float(statistics.median(rates))


def run(args: argparse.Namespace) -> None:
    chosen = workloads.select(args.workloads)
    for each in chosen:
        is_durable = "amqp" in each.protocols and "--persistent" in each.options
        require(is_durable and not each.fresh_start, f"{each.name} is not a durable AMQP rate")
    if args.peers == PEER:
        install(lineup.peer(PEER, args.build, 0))
    enclose()
    ours = list(measure_waybill(chosen, args))
    theirs = list(measure_rabbitmq(chosen, args)) if args.peers == PEER else []
    print(f"\n{table.render(ours + theirs)}\n")
    for workload in chosen:
        if theirs and (least := LEAST_RATIOS.get(workload.name)):
            ratio = median_rate(ours, workload) / median_rate(theirs, workload)
            show_at_least(f"{workload.name}, ratio", ratio, "times", least)
