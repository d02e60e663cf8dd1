"""Starts programs, starts them again when they end, and stops them. In production, systemd does."""

import contextlib
import fcntl
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

START_TIMEOUT_S = 60
STOP_TIMEOUT_S = 15
RESTART_INTERVAL_S = 1
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class Program:
    name: str
    command: list[str]
    ready_text: str = "ready\n"  # what it prints once it is of use
    environment: dict[str, str] = field(default_factory=dict)


class Supervisor:
    """Each program runs in `work`, with its output in logs/NAME.log and its id in pids/NAME."""

    def __init__(self, work: Path) -> None:
        self._work = work
        self._running: list[tuple[Program, subprocess.Popen[bytes]]] = []
        (work / "logs").mkdir(exist_ok=True)
        (work / "pids").mkdir(exist_ok=True)

    def start(self, *programs: Program) -> None:
        """Returns once all of them are ready, or exits with the output of one that is not."""
        for program in programs:
            self._log(program).write_bytes(b"")
            self._running.append((program, self._launch(program)))
        deadline = time.monotonic() + START_TIMEOUT_S
        for program, process in self._running[-len(programs) :]:
            while program.ready_text not in self._output(program):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise SystemExit(f"{program.name} did not start:\n{self._output(program)}")
                time.sleep(0.02)

    def watch(self) -> None:
        """Runs until it is interrupted."""
        while True:
            time.sleep(RESTART_INTERVAL_S)
            for place, (program, process) in enumerate(self._running):
                if process.poll() is not None:
                    self._running[place] = (program, self._launch(program))
                    print(f"Restarted {program.name}: see {self._log(program)}", flush=True)

    def stop(self) -> None:
        """The last to start is the first to stop, so the broker outlives its clients."""
        for program, process in reversed(self._running):
            process.terminate()
            try:
                process.wait(STOP_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            (self._work / "pids" / program.name).unlink(missing_ok=True)

    def _launch(self, program: Program) -> "subprocess.Popen[bytes]":
        with self._log(program).open("ab") as log:
            process = subprocess.Popen(
                # It ends with us even if we are killed, and Ctrl-C reaches only us.
                ["setpriv", "--pdeathsig", "TERM", *program.command],
                start_new_session=True,
                cwd=self._work,
                env=os.environ | program.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        (self._work / "pids" / program.name).write_text(f"{process.pid}\n")
        return process

    def _log(self, program: Program) -> Path:
        return self._work / "logs" / f"{program.name}.log"

    def _output(self, program: Program) -> str:
        return self._log(program).read_text(errors="replace")


@contextlib.contextmanager
def supervising(work: Path, what: str) -> Iterator[Supervisor]:
    """Locks the folder. A stop signal ends the block quietly, and any end stops the programs."""
    os.umask(0o077)  # the folder holds passwords and logs
    work.mkdir(parents=True, exist_ok=True)
    with (work / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SystemExit(f"{what} is already running in {work}") from None
        supervisor = Supervisor(work)
        for number in STOP_SIGNALS:
            signal.signal(number, _interrupt)
        try:
            yield supervisor
        except KeyboardInterrupt:
            pass
        finally:
            _ignore_stop_signals()
            supervisor.stop()


def _ignore_stop_signals() -> None:
    """So that a Ctrl-C cannot cut the stopping short."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _interrupt(*_: object) -> None:
    _ignore_stop_signals()
    raise KeyboardInterrupt
