"""The broker under test, as a process."""

import os
import random
import re
import signal
import socket
import subprocess
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from harness.waiting import PATIENCE_S, wait_until

HOST = "127.0.0.1"
AMQP_PORT = 5672
HTTP_PORT = 15672
STOMP_PORT = 61613
MQTT_PORT = 1883
OPENWIRE_PORT = 61616
TLS_PORTS = (5671, 61614, 8883, 61617, 15671)
DEFAULT_PORTS = (AMQP_PORT, STOMP_PORT, MQTT_PORT, OPENWIRE_PORT, HTTP_PORT, *TLS_PORTS)
# No two of these give a port in common, and none gives one past 65535 or in Linux's ephemeral
# range (32768 to 60999), where a client's end of any connection could take it. The benchmark has
# the offsets above them.
OFFSETS = range(100, 2500, 5)
# Whoever has bound this port plus an offset has that offset, even while its broker is down.
CLAIM_PORT = 20000
KNOWN_LEAKS = {"LSAN_OPTIONS": f"suppressions={Path(__file__).with_name('leaks.txt')}"}
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")


def executable() -> Path:
    default = Path(__file__).resolve().parents[3] / "build/release/waybill"
    path = Path(os.environ.get("WAYBILL", default)).resolve()
    assert path.is_file(), f"{path} is missing: run ./dev build, or set WAYBILL"
    return path


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError:
            return False
    return True


def claim_port_offset(owner: object) -> int:
    """An offset whose ports are all free, and that no test run is given while `owner` lives."""
    for offset in random.sample(OFFSETS, len(OFFSETS)):
        claim = socket.socket()
        with suppress(OSError):
            claim.bind((HOST, CLAIM_PORT + offset))
            if all(is_free(port + offset) for port in DEFAULT_PORTS):
                weakref.finalize(owner, claim.close)
                return offset
        claim.close()
    raise AssertionError("no port offset is free")


class Broker:
    """One `waybill serve`, with its data, configuration and output under `folder`.

    The public attributes are read at each start, so a test may change them between runs. `wrapper`
    goes in front of the command, and must become the broker rather than start it as a child.
    """

    def __init__(
        self,
        folder: Path,
        *,
        config: str | bytes | None = None,
        dev: bool = True,
        port_offset: int | None = None,
        data: Path | None = None,
        environment: dict[str, str] | None = None,
        wrapper: Sequence[str] = (),
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.config = config
        self.config_file = folder / "waybill.toml"
        self.data = data or folder / "data"
        self.dev = dev
        self.environment = environment or {}
        self.wrapper = wrapper
        self.port_offset = claim_port_offset(self) if port_offset is None else port_offset
        self.amqp_port = AMQP_PORT + self.port_offset
        self.http_port = HTTP_PORT + self.port_offset
        self.stomp_port = STOMP_PORT + self.port_offset
        self.mqtt_port = MQTT_PORT + self.port_offset
        self.openwire_port = OPENWIRE_PORT + self.port_offset
        self.ws_url = f"ws://{HOST}:{self.http_port}/ws"
        self._stdout_file = folder / "stdout.log"
        self._stderr_file = folder / "stderr.log"
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int:
        assert self._process, "the broker is not running"
        return self._process.pid

    @property
    def stdout(self) -> str:
        """What the latest run has printed so far."""
        return self._stdout_file.read_text(errors="replace")

    @property
    def stderr(self) -> str:
        """What the latest run has logged so far."""
        return self._stderr_file.read_text(errors="replace")

    def start(self) -> Self:
        process = self._launch()

        def is_ready() -> bool:
            assert process.poll() is None, self._describe(f"exited with {process.returncode}")
            return self._is_listening()

        wait_until(is_ready, "the broker to listen")
        return self

    def fail_to_start(self) -> str:
        """Runs a broker that must refuse to start, and returns its error message."""
        self._launch()
        code = self.wait()
        assert code > 0, self._describe(f"should have refused to start, but exited with {code}")
        return self.stderr

    def wait_for_log(self, words: str) -> None:
        wait_until(lambda: words in self.stderr, f"'{words}' in {self._stderr_file}")

    def send_signal(self, number: signal.Signals) -> None:
        assert self._process, "the broker is not running"
        self._process.send_signal(number)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        self.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED)
        try:
            yield
        finally:
            self.send_signal(signal.SIGCONT)

    def wait(self) -> int:
        """Waits for the process to end and returns its exit code. Fails on a sanitizer report."""
        assert self._process, "the broker is not running"
        process, self._process = self._process, None
        try:
            code = process.wait(PATIENCE_S)
        except subprocess.TimeoutExpired:
            raise AssertionError(self._describe("did not exit")) from None
        finally:
            process.kill()
            process.wait()
        assert not SANITIZER_REPORT.search(self.stderr), self._describe("tripped a sanitizer")
        return code

    def stop(self) -> None:
        self.send_signal(signal.SIGTERM)
        code = self.wait()
        assert code == 0, self._describe(f"exited with {code}")

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)
        code = self.wait()
        assert code == -signal.SIGKILL, self._describe(f"had already exited with {code}")

    def restart(self, *, kill: bool = False) -> None:
        if kill:
            self.kill()
        else:
            self.stop()
        self.start()

    def close(self) -> None:
        """Stops the broker unless the test did. Fails if it crashed."""
        if self._process:
            self.stop()

    def check(self) -> "subprocess.CompletedProcess[str]":
        """Runs `waybill check` on the broker's data folder."""
        command = [*self.wrapper, str(executable()), "check", "--data", str(self.data)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
        assert not SANITIZER_REPORT.search(result.stderr), result.stderr
        return result

    def anonymous_memory_bytes(self) -> int:
        return self._memory_bytes("RssAnon")

    def peak_resident_bytes(self) -> int:
        return self._memory_bytes("VmHWM")

    def has_loaded(self, library: str) -> bool:
        return library in Path(f"/proc/{self.pid}/maps").read_text()

    def _memory_bytes(self, field: str) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        match = re.search(rf"{field}:\s+(\d+) kB", status)
        assert match, self._describe("has exited")
        return int(match[1]) * 1024

    def _arguments(self) -> list[str]:
        return ["serve", "--port-offset", str(self.port_offset), *(["--dev"] if self.dev else [])]

    def _is_listening(self) -> bool:
        return accepts(self.amqp_port) and accepts(self.http_port)

    def _launch(self) -> "subprocess.Popen[bytes]":
        assert not self._process, "the broker is already running"
        command = [*self.wrapper, str(executable()), *self._arguments(), "--data", str(self.data)]
        if self.config is not None:
            text = self.config.encode() if isinstance(self.config, str) else self.config
            self.config_file.write_bytes(text)
            command += ["--config", str(self.config_file)]
        with self._stdout_file.open("wb") as stdout, self._stderr_file.open("wb") as stderr:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                env=os.environ | KNOWN_LEAKS | self.environment,
            )
        return self._process

    def _describe(self, problem: str) -> str:
        return f"the broker {problem}; the end of {self._stderr_file}:\n{self.stderr[-8000:]}"
