"""An adapter under test, as a process beside a system of a hub.

shop = hub.system("shop")
adapter = new_adapter(shop, {"publication": {"url": endpoint.url}}).start().wait_for_link()
adapter.cut()
adapter.system.send("a receipt")  # the same client as at the hub
adapter.mend()
"""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.broker import HOST, Broker, accepts
from harness.bus import System
from harness.host import Json
from harness.relay import Relay
from harness.waiting import wait_until

# So that an adapter calls only what its test has set up.
NO_PROXIES = {
    spell(f"{scheme}_proxy"): ""
    for scheme in ("http", "https", "all")
    for spell in (str.lower, str.upper)
}


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _inline(name)


def _pairs(table: Json) -> list[str]:
    return [f"{_key(k)} = {_inline(v)}" for k, v in table.items() if v is not None]


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_pairs(value)) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def to_toml(settings: Json) -> str:
    """None leaves a key out."""
    sections = {k: v for k, v in settings.items() if isinstance(v, dict)}
    lines = _pairs({k: v for k, v in settings.items() if k not in sections})
    for name, section in sections.items():
        lines += [f"[{_key(name)}]", *_pairs(section)]
    return "\n".join(lines) + "\n"


def merged(base: Json, more: Json) -> Json:
    both = {k for k, v in more.items() if isinstance(v, dict) and isinstance(base.get(k), dict)}
    return base | more | {k: merged(base[k], more[k]) for k in both}


def login_of(system: System) -> Json:
    return {"user": system.api.user, "password": system.api.password}


def settings_for(system: System, hub_url: str, port: int) -> Json:
    """The least that an adapter's file must say, with retries that a test can wait for."""
    hub = {"urls": [hub_url], "retry": [{"every": "100ms"}]} | login_of(system)
    return {"system": system.address, "listen": f"{HOST}:{port}", "hub": hub}


def further(system: System, **keys: Any) -> Json:
    """An entry of `systems`."""
    return {"address": system.address} | login_of(system) | keys


class Adapter(Broker):
    """One `waybill adapter`. It starts, stops and is killed as a `Broker` does.

    `system` calls it, and `at_hub` is the same system calling the hub. `config` is the text of its
    file, which a test may replace; with None, `arguments` must name the file.
    """

    def __init__(self, folder: Path, system: System, relay: Relay, **options: Any) -> None:
        super().__init__(folder, **options)
        self.environment = NO_PROXIES | self.environment
        self.folder = folder
        self.relay = relay
        self.arguments: list[str] = []
        self.settings: Json = {}
        self.at_hub = system
        self.system = self.client(system)

    def configure(self, more: Json | str) -> None:
        """For the next start. A dict is merged into `settings`, and a text goes after them."""
        if isinstance(more, dict):
            self.settings = merged(self.settings, more)
        self.config = to_toml(self.settings) + (more if isinstance(more, str) else "")

    def client(self, system: System) -> System:
        """A hub's system, calling this adapter in its place."""
        return system.with_login(replace(system.api, port=self.http_port))

    def is_linked(self, system: System | None = None) -> bool:
        """By the adapter's own log."""
        address = re.escape((system or self.system).address)
        return re.findall(rf"the link of '{address}' is (up|down)", self.stderr)[-1:] == ["up"]

    def wait_for_link(self, system: System | None = None, up: bool = True) -> "Adapter":
        try:
            wait_until(lambda: self.is_linked(system) == up, "the link")
        except AssertionError:
            raise AssertionError(self._describe("has no link" if up else "is linked")) from None
        return self

    def cut(self) -> None:
        """Takes the network away, and waits until the adapter has noticed."""
        self.relay.cut()
        self.wait_for_link(up=False)

    def mend(self) -> None:
        self.relay.mend()
        self.wait_for_link()

    def _arguments(self) -> list[str]:
        return ["adapter", *self.arguments]

    def _is_listening(self) -> bool:
        return accepts(self.http_port)
