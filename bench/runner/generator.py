"""Runs the load generator against a broker, and reads its report."""

import contextlib
import json
import shlex
import subprocess
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .broker import Broker
from .errors import require

Result = dict[str, Any]

FAULTS = (
    "lost",
    "duplicate",
    "out_of_order",
    "corrupt",
    "misrouted",
    "refused",
    "unconfirmed",
    "stray_confirms",
    "unsent",
    "left_in_queues",
    "log_lines_dropped",
    "error",
)


def scramble(value: int) -> int:
    value = (value + 0x9E3779B97F4A7C15) % 2**64
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


def uuid_of(producer: int, sequence: int) -> str:
    """What `--uuid` puts on that message; see generator/uuid.hpp."""
    high = scramble(producer << 48 | sequence)
    return str(uuid.UUID(int=high << 64 | scramble(high)))


def describe_faults(result: Result) -> str:
    found = [f"{fault} {result[fault]}" for fault in FAULTS if result.get(fault)]
    return ", ".join(found) or "nothing was sent"


def verified(result: Result, activity: str) -> Result:
    require(result["ok"], f"{activity}: {describe_faults(result)}")
    return result


def next_line(process: subprocess.Popen[str]) -> Result:
    """Waits for the generator's next line of output."""
    assert process.stdout is not None
    line = process.stdout.readline()
    if not line:
        return {"ok": False, "error": f"the generator ended with status {process.wait()}"}
    result: Result = json.loads(line)
    return result


def ticks(process: subprocess.Popen[str], every_s: float) -> Iterator[float]:
    """The seconds so far: at once, and then at that interval until the process ends."""
    began = time.monotonic()
    while True:
        yield time.monotonic() - began
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(every_s)
            return


@contextlib.contextmanager
def started(command: list[str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@dataclass(frozen=True)
class Generator:
    build: Path
    broker: Broker
    protocol: str
    extra: str = ""  # options that override those of every run

    def running(self, options: str) -> contextlib.AbstractContextManager[subprocess.Popen[str]]:
        entrant = self.broker.entrant
        command = [str(self.build / "bench/load"), "--protocol", self.protocol]
        command += ["--port", str(entrant.ports[self.protocol]), "--pid", str(self.broker.pid)]
        command += shlex.split(f"{entrant.options.get(self.protocol, '')} {options} {self.extra}")
        return started(command)

    def run(self, options: str) -> Result:
        with self.running(options) as process:
            return next_line(process)
