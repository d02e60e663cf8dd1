"""Runs workloads on one broker after another, and collects a result for each run."""

import json
import signal
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .broker import Broker, install
from .errors import BenchError
from .generator import Generator, Result, describe_faults
from .lineup import Entrant
from .management import call
from .workloads import Workload

SETTLE_S = 2  # for a broker to finish starting before its memory is read
SHOWN_WHILE_RUNNING = (
    "msgs_per_s",
    "broker_us_per_msg",
    "broker_cores",
    "generator_cores",
    "other_cores",
    "kib_per_connection",
    "ready_s",
)


@dataclass(frozen=True)
class Comparison:
    workloads: list[Workload]
    build: Path
    folder: Path
    duration_s: float
    warmup_s: float
    repeat: int
    extra: str

    def run(self, entrants: list[Entrant], output: Path) -> list[Result]:
        """Saves each result as it comes, so that an interrupted comparison keeps what it has."""
        entrants = [entrant for entrant in entrants if self._plan(entrant)]
        for entrant in entrants:
            install(entrant)
        results = []
        with output.open("w") as file:
            for entrant in entrants:
                for result in self._measure(entrant):
                    print(json.dumps(result), file=file, flush=True)
                    show_progress(result)
                    results.append(result)
        return results

    def _plan(self, entrant: Entrant) -> list[tuple[Workload, str]]:
        return [
            (workload, protocol)
            for workload in self.workloads
            if (protocol := workload.protocol_among(entrant.ports))
            for _ in range(self.repeat)
        ]

    def _measure(self, entrant: Entrant) -> Iterator[Result]:
        with Broker(entrant, self.folder) as broker:
            for workload, protocol in self._plan(entrant):
                generator = Generator(self.build, broker, protocol, self.extra)
                labels = {"broker": entrant.name, "workload": workload.name, "protocol": protocol}
                try:
                    runs = self._run_once(generator, workload)
                    results = [with_log_checked(broker, result) for result in runs]
                except BenchError as error:
                    yield labels | {"error": str(error), "ok": False}
                    return
                yield from (labels | result for result in results)
                if not all(result["ok"] for result in results):
                    broker.wipe()  # leftovers must not slow the next workload

    def _run_once(self, generator: Generator, workload: Workload) -> Iterator[Result]:
        broker = generator.broker
        if workload.fresh_start:
            broker.wipe()
            broker.start()
            time.sleep(SETTLE_S)
        broker.start()
        if workload.name == "backlog":
            yield from backlog(generator, f"{workload.options} --name backlog")
        else:
            window = f"--duration {self.duration_s} --warmup {self.warmup_s}"
            yield generator.run(f"{workload.options} {window}")


def backlog(generator: Generator, options: str) -> Iterator[Result]:
    """Fills a queue, crashes the broker, restarts it cleanly, and drains what survived."""
    broker = generator.broker
    fill = generator.run(f"{options} --mode publish")
    yield fill | {"workload": "backlog-fill", "disk_mib": broker.disk_mib()}
    if not fill["ok"]:
        return
    for name, how in (("backlog-kill", signal.SIGKILL), ("backlog-term", signal.SIGTERM)):
        broker.stop(how)
        began = time.monotonic()
        broker.start()
        result = generator.run(f"{options} --mode declare")
        yield result | {"workload": name, "ready_s": round(time.monotonic() - began, 3)}
    yield generator.run(f"{options} --mode consume") | {"workload": "backlog-drain"}


def with_log_checked(broker: Broker, result: Result) -> Result:
    """A broker that drops lines of its trace log has not paid for them."""
    if not (broker.entrant.keeps_trace_log and result["ok"]):
        return result
    log = call(broker, "GET", "trace").json()["log"]
    result = result | {"log_lines": log["lines"], "log_lines_dropped": log["dropped"]}
    if log["error"]:  # which shows before the first line is counted as dropped
        return result | {"error": f"in the trace log: {log['error']}", "ok": False}
    return result | {"ok": log["dropped"] == 0}


def show_progress(result: Result) -> None:
    words = [f"{key}={result[key]}" for key in SHOWN_WHILE_RUNNING if key in result]
    if not result["ok"]:
        words.append(f"FAILED: {describe_faults(result)}")
    print(f"{result['broker']:10} {result['workload']:19}", *words, file=sys.stderr, flush=True)
