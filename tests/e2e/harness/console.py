"""The web console, as a person uses it: by the names of things and the words on the screen.

console = open_console(hub.api, "/queues")
console.field("Filter by name").fill("orders")
console.row("orders").link("orders").click()
console.see("3 messages")
console.audit()
"""

import re
from collections.abc import Callable
from typing import Any

from harness.api import Api
from harness.broker import HOST
from harness.browser import Browser, Locator
from harness.waiting import wait_until

WIDE = {"width": 1360, "height": 900}
PHONE = {"width": 390, "height": 800}
_FAILED_REQUEST = re.compile(r"Failed to load resource: (?:.* status of (\d+))?")


class Part(Locator):
    """A part of the page. Names are whole and exact; texts need only be contained."""

    def role(self, role: str, name: str | None = None) -> Any:
        return self.get_by_role(role, **({} if name is None else {"name": name, "exact": True}))

    def button(self, name: str) -> Any:
        return self.role("button", name)

    def link(self, name: str) -> Any:
        return self.role("link", name)

    def field(self, label: str) -> Any:
        return self.get_by_label(label, exact=True).filter(visible=True)

    def row(self, text: str) -> Any:
        return self.locator("tbody tr").filter(has_text=text)

    def card(self, title: str) -> Any:
        return self.locator(f'.card:has(> header h2:text-is("{title}"))')

    def see(self, *texts: str) -> None:
        """Waits until each is visible."""
        for text in texts:
            self._showing(text).first().wait_for()

    def see_no(self, text: str) -> None:
        """Waits until it is not visible. See something else first, or this proves nothing."""
        self._showing(text).first().wait_for(state="detached")

    def _narrowed(self, steps: tuple[Any, ...]) -> "Part":
        return Part(self._ask, steps)

    def _showing(self, text: str) -> Any:
        return self.get_by_text(text).filter(visible=True)


class Console(Part):
    """A new browser profile at `route`, which is what follows the # of a link."""

    def __init__(
        self,
        browser: Browser,
        port: int,
        route: str = "/",
        *,
        language: str = "en",
        dark: bool = False,
        phone: bool = False,
    ) -> None:
        self.page = browser.open(
            f"http://{HOST}:{port}/#{route}",
            locale=language,
            colorScheme="dark" if dark else "light",
            viewport=PHONE if phone else WIDE,
            reducedMotion="reduce",
        )
        super().__init__(self.page.ask)
        self.main = self.role("main")
        self.dialog = self.role("dialog")
        self._allowed: set[int] = set()

    def log_in(self, login: Api) -> None:
        self.locator(".login [autocomplete=username]").fill(login.user)
        self.locator(".login [type=password]").fill(login.password)
        self.page.press("Enter")
        self.locator(".shell").wait_for()

    def go(self, route: str) -> None:
        """Returns once the new page is drawn, though its data may not have come."""
        self.page.evaluate(
            """(route) => new Promise((done) => {
              location.hash = route;
              requestAnimationFrame(() => setTimeout(done));
            })""",
            route,
        )

    @property
    def route(self) -> str:
        return self.page.evaluate("() => location.hash.slice(1) || '/'")

    def reload(self) -> None:
        self.page.call("reload")

    def poll(self) -> None:
        """Has the page ask the server now, as when its tab comes back into view."""
        self.page.evaluate("() => { document.dispatchEvent(new Event('visibilitychange')) }")

    def poll_until(self, condition: Callable[[], Any] | str) -> None:
        """For what the page learns by polling. A text must become visible."""

        def holds() -> Any:
            self.poll()
            self.page.call("waitForTimeout", 100)
            return self._showing(condition).count() if isinstance(condition, str) else condition()

        wait_until(holds, f"the page to show {condition!r}")

    def audit(self) -> None:
        """Fails on a serious finding of axe-core, or if the page is wider than the screen."""
        self.locator(".loading").first().wait_for(state="detached")
        assert self.page.accessibility_faults() == []
        assert self.page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")

    def allow(self, *statuses: int) -> None:
        """Chromium logs each failed request as an error. These are meant; 0 is no answer."""
        self._allowed.update(statuses)

    def close(self) -> None:
        """Fails if the page has thrown, logged an error, or called another host."""
        faults = self.page.errors + [each for each in self.page.complaints if not self._meant(each)]
        self.page.close()
        assert faults == []

    def _meant(self, complaint: str) -> bool:
        failed = _FAILED_REQUEST.match(complaint)
        return failed is not None and int(failed[1] or 0) in self._allowed
