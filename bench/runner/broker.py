"""A broker process that the runner owns, with its data folder."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Self

from .errors import BenchError, require
from .lineup import Entrant, is_free

START_TIMEOUT_S = 300
STOP_TIMEOUT_S = 120


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def install(entrant: Entrant) -> None:
    if entrant.install:
        status = subprocess.call(entrant.install)
        require(status == 0, f"cannot install {entrant.name}; --peers can leave it out")


class Broker:
    """Leaving the `with` block kills the broker and deletes its data."""

    def __init__(self, entrant: Entrant, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.entrant = entrant
        self.data = Path(tempfile.mkdtemp(prefix="data-", dir=folder)).resolve()
        self.log = folder / f"{entrant.name}.log"
        self.log.write_bytes(b"")
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.data)

    @property
    def pid(self) -> int:
        """0 while it is stopped."""
        process = self._process
        return process.pid if process else 0

    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        """Returns when all its ports accept connections. Does nothing if it is running."""
        if self.is_running():
            return
        self.stop()
        name = self.entrant.name
        ports = self.entrant.ports.values()
        for port in ports:
            require(is_free(port), f"port {port}, which {name} needs, is in use")
        for file, text in self.entrant.files.items():
            (self.data / file).write_text(text.replace("{data}", str(self.data)))
        command = [word.replace("{data}", str(self.data)) for word in self.entrant.command]
        with self.log.open("ab") as log:
            try:
                self._process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
                )
            except OSError as error:
                raise BenchError(f"cannot start {name}: {error}") from error
        deadline = time.monotonic() + START_TIMEOUT_S
        while not all(accepts(port) for port in ports):
            waiting = self.is_running() and time.monotonic() < deadline
            require(waiting, f"{name} did not start; its output is in {self.log}")
            time.sleep(0.002)

    def stop(self, how: signal.Signals = signal.SIGKILL) -> None:
        """Signals the broker, waits for it, and kills whatever it leaves in its process group."""
        process = self._process
        if process is None:
            return
        try:
            process.send_signal(how)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(STOP_TIMEOUT_S)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            self._process = None

    def wipe(self) -> None:
        """Stops the broker and empties its folder."""
        self.stop()
        shutil.rmtree(self.data)
        self.data.mkdir(mode=0o700)

    def require_disk(self, size: int) -> None:
        require(shutil.disk_usage(self.data).free > size, f"it needs {size >> 20} MiB of disk")

    def disk_bytes(self, subfolder: str = "") -> int:
        blocks = 0
        for folder, _, names in os.walk(self.data / subfolder):
            for name in names:
                with contextlib.suppress(FileNotFoundError):
                    blocks += Path(folder, name).lstat().st_blocks
        return blocks * 512

    def disk_mib(self) -> float:
        return round(self.disk_bytes() / 2**20, 1)

    def processor_s(self) -> float:
        """Of all its threads. This is the clock that clock_getcpuclockid() names on Linux."""
        return time.clock_gettime(~self.pid << 3 | 2)

    def proc_figure(self, file: str, field: str) -> int:
        """From its `status`, in KiB, or from its `io`, in bytes."""
        lines = Path(f"/proc/{self.pid}/{file}").read_text().splitlines()
        return int(dict(line.split(":", 1) for line in lines)[field].split()[0])

    def anonymous_mib(self) -> float:
        """0 while it is stopped, or has ended and is not yet waited for."""
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, KeyError):
            return round(self.proc_figure("status", "RssAnon") / 1024, 1)
        return 0
