"""A headless Chromium, behind the driver of the end-to-end tests."""

import contextlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .errors import BenchError, require

DRIVER = Path(__file__).resolve().parents[2] / "tests/e2e/clients/browser/driver.js"
PATIENCE_MS = 60_000
SCREEN = {"width": 1360, "height": 900}


class Tab:
    def __init__(self, driver: "subprocess.Popen[str]", url: str) -> None:
        self._driver = driver
        self._number = None
        self._number = self.ask("open", url, {"viewport": SCREEN, "locale": "en"})

    def ask(self, action: str, *values: Any) -> Any:
        assert self._driver.stdin and self._driver.stdout
        request = {"action": action, "tab": self._number, "values": values}
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(request), file=self._driver.stdin, flush=True)
        line = self._driver.stdout.readline()
        require(bool(line), "Chromium's driver has ended")
        answer = json.loads(line)
        require("error" not in answer, f"Chromium: {answer.get('error')}")
        return answer.get("value")

    def call(self, method: str, *arguments: Any) -> None:
        """Any method of Playwright's Page."""
        self.ask("call", method, arguments)

    def evaluate(self, function: str) -> Any:
        return self.ask("evaluate", function, [])


@contextlib.contextmanager
def open_tab(url: str) -> Iterator[Tab]:
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if chromium is None:
        raise BenchError("Chromium is missing; CHROMIUM can name it")
    command = ["node", str(DRIVER), chromium, str(PATIENCE_MS)]
    pipe = subprocess.PIPE
    # The driver closes the browser when its input ends.
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8") as driver:
        yield Tab(driver, url)
