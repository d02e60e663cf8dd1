"""Times many features with ordinary client libraries, at two sizes, here and in RabbitMQ."""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from .. import lineup
from ..broker import Broker, install
from ..features import amqp, others
from ..table import figure, markdown
from .growth import GROWTH, add_job_arguments, chosen

Job = Callable[[Broker, int], None]
WEB_MQTT_PORTS = {lineup.WAYBILL: lineup.HTTP_PORT, "rabbitmq": 15675}


@dataclass(frozen=True)
class Cost:
    """Of the larger run."""

    seconds: float
    processor_s: float
    growth: float  # of the processor's time for one operation, from the smaller run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser)
    parser.add_argument("--peers", choices=["rabbitmq", "none"], default="rabbitmq")


def time_job(job: Job, broker: Broker, count: int) -> tuple[float, float]:
    began, used = time.monotonic(), broker.processor_s()
    job(broker, count)
    return time.monotonic() - began, broker.processor_s() - used


def measure(entrant: lineup.Entrant, jobs: list[Job], args: argparse.Namespace) -> list[Cost]:
    entrant = lineup.with_http(entrant)
    web_mqtt = entrant.ports["http"] - lineup.HTTP_PORT + WEB_MQTT_PORTS[entrant.name]
    install(entrant)
    costs = []
    with Broker(replace(entrant, ports=entrant.ports | {"web-mqtt": web_mqtt}), args.folder) as one:
        one.start()
        for job in jobs:
            job(one, 100)  # for whatever is loaded on first use
            _, small_s = time_job(job, one, args.count)
            seconds, large_s = time_job(job, one, args.count * GROWTH)
            costs.append(Cost(seconds, large_s, large_s / small_s / GROWTH))
    return costs


def run(args: argparse.Namespace) -> None:
    jobs: list[Job] = chosen((*amqp.JOBS, *others.JOBS), args)
    ours = measure(lineup.waybill(args.build, lineup.free_offset()), jobs, args)
    head = ["seconds", "broker's processor, ms", "growth"]
    rows = [
        [job.__name__, *map(figure, (cost.seconds, cost.processor_s * 1000, cost.growth))]
        for job, cost in zip(jobs, ours, strict=True)
    ]
    for name in lineup.parse_peers(args.peers):
        theirs = measure(lineup.peer(name, args.build, lineup.free_offset()), jobs, args)
        head += [f"{name}'s time", f"{name}'s processor"]
        for row, our, their in zip(rows, ours, theirs, strict=True):
            ratios = (their.seconds / our.seconds, their.processor_s / our.processor_s)
            row += [f"{figure(ratio)}×" for ratio in ratios]
    print(markdown(["job"], head, rows))
