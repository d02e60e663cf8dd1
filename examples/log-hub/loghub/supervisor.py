"""Starts programs, starts them again when they end, and stops them. In production, systemd does."""

import os
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

START_TIMEOUT_S = 60
STOP_TIMEOUT_S = 15
RESTART_INTERVAL_S = 1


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
