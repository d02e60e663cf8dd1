"""What the cluster's scenarios share: the lab of deploy/, and the generator on its machines."""

import argparse
import contextlib
import shlex
import subprocess
import time
from collections import defaultdict

from deploy.lab.cluster import ADMINISTRATOR, PORTS, Cluster
from deploy.lab.machine import Machine

from ..generator import Result, next_line, started, verified
from ..table import figure
from .scenario import show

# The rest is idle, and the same at any load.
BUSY_PROGRAMS = ("waybill", "haproxy")


class Lab(Cluster):
    """It needs `enclose`."""

    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__(args.build / "waybill", args.folder, args.folder / "cluster-logs")
        self._generator = str(args.build / "bench/load")
        self._extra = args.extra

    def loading(
        self, machine: Machine, options: str
    ) -> contextlib.AbstractContextManager[subprocess.Popen[str]]:
        """The generator calls that machine's own AMQP port: a node's, or a front end's."""
        login = ["--user", ADMINISTRATOR, f"--password={self.password}"]
        command = [*machine.network, self._generator, "--port", str(PORTS["amqp"]), *login]
        return started(command + shlex.split(f"{options} {self._extra}"))

    def load(self, machine: Machine, options: str, activity: str) -> Result:
        with self.loading(machine, options) as process:
            return verified(next_line(process), activity)

    def home_of(self, queue: str) -> Machine:
        return self.machines[self.api("GET", f"queues/%2F/{queue}")["node"]]

    def sql(self, database: Machine, query: str) -> str:
        return database.run("runuser", "-u", "postgres", "--", "psql", "-XAtc", query, "waybill")

    def other_node(self, node: Machine) -> Machine:
        return next(other for other in self.nodes if other is not node)


class Stopwatch:
    """Of the processor time that each program takes, on all machines together."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._primary = lab.database_in_role("primary")
        self._began = time.monotonic()
        self._before = self._read()

    def report(self, messages: int) -> None:
        elapsed_s = time.monotonic() - self._began
        for name, total in sorted(self._read().items()):
            spent_s = total - self._before[name]
            unit = f"cores, {figure(spent_s / messages * 1e6)} µs a message"
            show(f"processor time of {name}", spent_s / elapsed_s, unit)

    def _read(self) -> dict[str, float]:
        seconds: dict[str, float] = defaultdict(float)
        for machine in self._lab.machines.values():
            for name, spent in machine.processor_seconds().items():
                if name == "postgres":
                    seconds["the primary" if machine is self._primary else "both standbys"] += spent
                else:
                    seconds[name if name in BUSY_PROGRAMS else "the rest"] += spent
        return seconds
