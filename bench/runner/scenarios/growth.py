"""Runs jobs at one size and at ten times that, and prints what an item costs in the larger run."""

import argparse
import contextlib
import fnmatch
import resource
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

from ..broker import Broker
from ..errors import require
from ..table import figure, markdown
from .scenario import positive

GROWTH = 10


class Named(Protocol):
    __name__: str


Job = TypeVar("Job", bound=Named)


def add_job_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("jobs", nargs="*", default=["*"], help="names or patterns (all)")
    parser.add_argument("--count", type=positive, default=2000, help="of the smaller run (2,000)")


def chosen(jobs: Iterable[Job], args: argparse.Namespace) -> list[Job]:
    require(args.count % 100 == 0, "--count must be a multiple of 100")
    found = [job for job in jobs if any(fnmatch.fnmatch(job.__name__, each) for each in args.jobs)]
    require(bool(found), "no job has such a name")
    return found


def children_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Run:
    """One job at one size. The job prepares, works inside `timed`, and checks the outcome."""

    def __init__(self, broker: Broker, args: argparse.Namespace, name: str, count: int) -> None:
        self.broker = broker
        self.args = args
        self.name = name  # of no other run, for whatever it defines
        self.count = count
        self.seconds = 0.0
        self.processor_s = 0.0  # of the broker and the commands
        self.commands_s = 0.0

    @contextlib.contextmanager
    def timed(self) -> Iterator[None]:
        began, used, children = time.monotonic(), self.broker.processor_s(), children_s()
        yield
        self.seconds = time.monotonic() - began
        self.commands_s = children_s() - children
        self.processor_s = self.broker.processor_s() - used + self.commands_s


def show_growth(
    broker: Broker, jobs: dict[Callable[[Run], None], int], args: argparse.Namespace
) -> None:
    """Each job has a number by which its size is divided."""
    rows = []
    for job in chosen(jobs, args):
        count = args.count // jobs[job]
        runs = [
            Run(broker, args, f"{job.__name__}-{number}-{size}", size)
            # The first is for whatever is loaded on first use.
            for number, size in enumerate((1, count, count * GROWTH))
        ]
        for run in runs:
            job(run)
        _, small, large = runs
        costs_us = [each * 1e6 / large.count for each in (large.processor_s, large.commands_s)]
        growth = large.processor_s / small.processor_s / GROWTH
        figures = (large.count, large.count / large.seconds, costs_us[0], growth, costs_us[1])
        rows.append([job.__name__, *map(figure, figures)])
    head = ["items", "items a second", "processor an item, µs", "growth", "the command's part, µs"]
    if all(row[-1] == "0" for row in rows):
        head, rows = head[:-1], [row[:-1] for row in rows]
    print(markdown(["job"], head, rows))
