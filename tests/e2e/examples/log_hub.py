"""examples/log-hub, started by its own command and used as its README says."""

import email
import email.policy
import json
import os
import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.message import EmailMessage
from pathlib import Path
from typing import Any

import pytest
from harness.api import Api, path
from harness.broker import AMQP_PORT, HTTP_PORT, claim_port_offset, executable
from harness.processes import state_of
from harness.waiting import PATIENCE_S, wait_until

EXAMPLE = Path(__file__).resolve().parents[3] / "examples/log-hub"
SYSLOG_PORT = 5514
PAGE_PORT = 8080
# The first run on a machine installs packages.
INSTALL_PATIENCE_S = 600
MARKS = [pytest.mark.waybill_only, pytest.mark.timeout(INSTALL_PATIENCE_S)]


class Hub:
    def __init__(self, folder: Path) -> None:
        self.work = folder / "the hub's work"
        self.port_offset = claim_port_offset(self)
        self.amqp_port = AMQP_PORT + self.port_offset
        self._output_file = folder / "output.log"

    @property
    def output(self) -> str:
        return self._output_file.read_text()

    @property
    def page_url(self) -> str:
        return re.search(r"http://\S+", self.output)[0]

    @property
    def api(self) -> Api:
        password = (self.work / "broker/admin-password").read_text().strip()
        return Api(HTTP_PORT + self.port_offset, "admin", password)

    def launch(self) -> "Hub":
        command = [EXAMPLE / "run", "--port-offset", str(self.port_offset), "--work", self.work]
        with self._output_file.open("wb") as output:
            self.process = subprocess.Popen(
                command,
                env=os.environ | {"WAYBILL": str(executable())},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,
            )
        return self

    def start(self) -> "Hub":
        def is_ready() -> bool:
            assert self.process.poll() is None, self.output
            return "Ctrl-C stops everything" in self.output

        self.launch()
        wait_until(is_ready, "the hub to start", INSTALL_PATIENCE_S)
        return self

    def stop(self) -> int:
        """As Ctrl-C does, which signals the whole process group."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
        try:
            return self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()

    def shell(self, script: str, *arguments: object) -> "subprocess.CompletedProcess[str]":
        """Runs in a shell that has sourced env.sh, as the user's second terminal has."""
        command = ["bash", "-ec", f"source env.sh; {script}", "bash", *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.work, capture_output=True, text=True, timeout=PATIENCE_S
        )

    def run(self, *command: object) -> str:
        result = self.shell('"$@"', *command)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def refusal(self, *command: object) -> str:
        result = self.shell('"$@"', *command)
        assert result.returncode == 1, result.stdout + result.stderr
        return result.stderr.strip()

    def password(self, user: str) -> str:
        return (self.work / "passwords" / user).read_text().strip()

    def pid(self, program: str) -> int:
        return int((self.work / "pids" / program).read_text())

    def pids(self) -> dict[str, int]:
        return {file.name: self.pid(file.name) for file in (self.work / "pids").iterdir()}

    @contextmanager
    def frozen(self, program: str) -> Iterator[int]:
        pid = self.pid(program)
        os.kill(pid, signal.SIGSTOP)
        try:
            wait_until(lambda: state_of(pid) == "T", f"{program} to stand still")
            yield pid
        finally:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)

    def queue(self, name: str, **expected: Any) -> Any:
        return self.api.wait_for(path("queues", "/", name), **expected)

    def journey(self, message_id: str, **expected: Any) -> Any:
        return self.api.wait_for(path("journeys", message_id), **expected)

    def archive(self, worker: str = "*") -> list[dict[str, Any]]:
        files = (self.work / "archive").glob(f"{worker}.jsonl")
        # What follows the last line break is still being written.
        return [json.loads(line) for file in files for line in file.read_bytes().split(b"\n")[:-1]]

    def archived(self, **expected: Any) -> dict[str, Any]:
        def find() -> dict[str, Any] | None:
            return next((line for line in self.archive() if expected.items() <= line.items()), None)

        return wait_until(find, f"the archive to have {expected}")

    def mail(self, message_id: str) -> EmailMessage:
        def find() -> EmailMessage | None:
            for file in (self.work / "mail/new").iterdir():
                mail = email.message_from_bytes(file.read_bytes(), policy=email.policy.default)
                if f"Id: {message_id}" in mail.get_content():
                    return mail
            return None

        return wait_until(find, f"a mail about {message_id}")
