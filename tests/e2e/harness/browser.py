"""A headless Chromium, driven through Playwright. CHROMIUM names it if it is not on PATH."""

import base64
import json
import os
import re
import shutil
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from harness.broker import HOST
from harness.waiting import PATIENCE_S, POLL_INTERVAL_S

FOLDER = Path(__file__).resolve().parents[1] / "clients/browser"
STOMP_JS = FOLDER / "node_modules/@stomp/stompjs/bundles/stomp.umd.min.js"
MQTT_JS = FOLDER / "node_modules/mqtt/dist/mqtt.min.js"


class Browser:
    """It reaches 127.0.0.1, which is also localhost and every name under .test, and no more."""

    def __init__(self) -> None:
        chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        assert chromium, "Chromium is missing: run ./dev test, or set CHROMIUM"
        command = ["node", str(FOLDER / "driver.js"), chromium, str(PATIENCE_S * 1000)]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def open(self, url: str, **options: Any) -> "Page":
        """A loaded page, which shares no cookies or storage with any other.

        The options are those of Playwright's `newPage`.
        """
        return Page(self, self.ask("open", None, url, options))

    def ask(self, action: str, tab: int | None, *values: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        request = json.dumps({"action": action, "tab": tab, "values": values})
        print(request, file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        assert line, "the browser's driver has exited; ./dev test installs what it needs"
        answer = json.loads(line)
        assert "error" not in answer, answer["error"]
        return answer.get("value")

    def close(self) -> None:
        try:
            self._process.communicate(timeout=PATIENCE_S)
        finally:
            self._process.terminate()


class Locator:
    """Playwright's locator, with its methods in snake case and its options as keywords.

    page.root.get_by_role("row").filter(has_text="orders").get_by_role("link").click()
    """

    _NARROWING = re.compile("get_by_.*|locator|filter|first|last|nth")

    def __init__(self, ask: Callable[..., Any], steps: tuple[Any, ...] = ()) -> None:
        self._ask = ask
        self._steps = steps

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):
            raise AttributeError(method)

        def call(*values: Any, **options: Any) -> Any:
            named = [{_camel_case(key): each for key, each in options.items()}] if options else []
            steps = (*self._steps, (_camel_case(method), [*values, *named]))
            if self._NARROWING.fullmatch(method):
                return self._narrowed(steps)
            return self._ask("follow", steps)

        return call

    def download(self) -> bytes:
        """Clicks, and returns the file that the browser then saves."""
        return base64.b64decode(self._ask("download", (*self._steps, ("click", []))))

    def _narrowed(self, steps: tuple[Any, ...]) -> "Locator":
        return Locator(self._ask, steps)


def _camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


class Page:
    """Selectors are Playwright's. Whatever names an element waits for it to appear."""

    def __init__(self, browser: Browser, tab: int) -> None:
        self.ask = lambda action, *values: browser.ask(action, tab, *values)
        self.root = Locator(self.ask)

    def evaluate(self, function: str, *arguments: Any) -> Any:
        """Calls a JavaScript function in the page, and awaits what it returns."""
        return self.ask("evaluate", function, arguments)

    def call(self, method: str, *arguments: Any) -> None:
        """Any method of Playwright's Page, such as click or fill."""
        self.ask("call", method, arguments)

    def add_script(self, file: Path) -> None:
        self.call("addScriptTag", {"path": str(file)})

    def wait_for(self, selector: str) -> None:
        self.call("waitForSelector", selector)

    def texts(self, css_selector: str) -> list[str]:
        """Of the elements that are there now."""
        function = "(s) => [...document.querySelectorAll(s)].map((each) => each.innerText)"
        return self.evaluate(function, css_selector)

    def screenshot(self, file: Path) -> None:
        self.call("screenshot", {"path": str(file), "fullPage": True})

    @property
    def errors(self) -> list[str]:
        """The exceptions that its scripts have not caught."""
        return self.ask("errors")

    @property
    def complaints(self) -> list[str]:
        """The errors in its console, violations of its policy, and requests to other origins."""
        return self.ask("complaints")

    def press(self, key: str) -> None:
        self.ask("press", key)

    def accessibility_faults(self) -> list[str]:
        """What axe-core finds serious or critical."""
        return [
            f"{rule['id']}: {node['html'][:200]}: {node['failureSummary']}"
            for rule in self.ask("audit")
            if rule["impact"] in ("serious", "critical")
            for node in rule["nodes"]
        ]

    def close(self) -> None:
        self.call("close")


@contextmanager
def serving(folder: Path) -> Iterator[int]:
    """Serves the folder's files on 127.0.0.1, and gives the port."""
    handler = partial(SimpleHTTPRequestHandler, directory=str(folder))
    with ThreadingHTTPServer((HOST, 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(POLL_INTERVAL_S,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
