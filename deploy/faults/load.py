"""The streams that pass through the floating address, and the definitions that they need."""

import contextlib
import logging
import random
import secrets
import subprocess
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Self

from ..lab.cluster import ADMINISTRATOR, PORTS, Cluster, request
from ..lab.errors import LabError, wait_for
from . import amqp_client, bus_client, mqtt_client, stomp_client
from .checker import Checker
from .client import Login, Session, keep_receiving, keep_sending
from .stream import Stream

SYSTEMS = ("erp", "store", "office", "shop")  # the last is behind the adapter
ADAPTER_PORT = 15680
ADAPTER_FILE = """
system = "shop"
[hub]
urls = ["http://{host}:{port}"]
user = "shop"
password = "{password}"
proxy = false
retry = [{{every = "200ms"}}]
"""
PILING_S = 0.3
FILE = "/bus/files/papers/contract"


class Load:
    """It runs during a `with` block."""

    def __init__(self, cluster: Cluster) -> None:
        self.streams: list[Stream] = []
        self._cluster = cluster
        self._password = secrets.token_hex(16)
        self._definitions: dict[str, list[Any]] = {"queues": [], "bindings": [], "routes": []}
        self._threads: list[threading.Thread] = []
        self._logs = contextlib.ExitStack()
        self._plan_brokered()
        self._plan_bus()

    def __enter__(self) -> Self:
        for library in ("pika", "stomp.py"):
            logging.getLogger(library).setLevel(logging.CRITICAL)
        self._cluster.api("POST", "definitions", self._definitions)
        with contextlib.closing(bus_client.Caller(self._login("http", "erp"))) as caller:
            caller.call("PUT", FILE, self._password.encode())
        self._adapter = self._start_adapter()
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        for stream in self.streams:
            stream.is_over = True
        self._adapter.kill()
        self._adapter.wait()
        for thread in self._threads:
            thread.join(2)
        self._logs.close()

    def note(self, event: str) -> None:
        for stream in self.streams:
            stream.note(event)

    def remark(self, words: str) -> None:
        for stream in self.streams:
            stream.remark(words)

    def pile_up(self, dice: random.Random) -> None:
        """A message that is delivered at once could be lost from storage unnoticed. So half of the
        streams meet what comes next with a backlog, and the rest with acks under way."""
        for stream in dice.sample(self.streams, len(self.streams) // 2):
            stream.pile_up(2 * PILING_S)
        time.sleep(PILING_S)

    def violations(self) -> list[str]:
        return [f"{s.name}: {found}" for s in self.streams for found in s.checker.violations]

    def wait_for_progress(self) -> None:
        """Until each stream has passed a message that is sent from now on."""
        marks = {stream: stream.count for stream in self.streams}
        self._wait_for_each("to go on", lambda stream: stream.has_passed(marks[stream]))

    def finish(self) -> None:
        """Sends no more, and takes all that is left."""
        for stream in self.streams:
            stream.is_ending = True
        try:
            self._wait_for_each("to end", lambda stream: stream.has_passed(stream.count - 1))
            self._cluster.wait_for("every queue to be empty", self._are_queues_empty)
        finally:
            self.note("finish")
        self._cluster.wait_for("the file that was stored at the start", self._has_file)

    def _wait_for_each(self, what: str, condition: Callable[[Stream], bool]) -> None:
        def holds() -> bool:
            self._cluster.check()
            if self._adapter.poll() is not None:
                raise LabError(f"the adapter has ended with {self._adapter.returncode}")
            return all(map(condition, self.streams))

        try:
            wait_for(f"the streams {what}", holds)
        except LabError as error:
            stuck = [stream.name for stream in self.streams if not condition(stream)]
            raise LabError(f"{error}\nstill waiting: {', '.join(stuck)}") from None

    def _are_queues_empty(self) -> bool:
        return not any(queue["messages"] for queue in self._cluster.api("GET", "queues"))

    def _has_file(self) -> bool:
        with contextlib.closing(bus_client.Caller(self._login("http", "erp"))) as caller:
            signed = caller.call("GET", FILE)[0].headers["Location"]
        target = signed.removeprefix(self._cluster.s3()["endpoint"])
        content = request(self._cluster.floating, PORTS["s3"], "GET", target)[1]
        return content == self._password.encode()

    def _login(self, protocol: str, system: str = "") -> Login:
        login = (system, self._password) if system else (ADMINISTRATOR, self._cluster.password)
        return Login(self._cluster.floating, PORTS[protocol], *login)

    def _add(self, name: str, sender: Session, receiver: Session, **promises: bool) -> None:
        log = self._logs.enter_context((self._cluster.logs / f"stream.{name}.log").open("w"))
        stream = Stream(name, Checker(**promises), log)
        self.streams.append(stream)
        for keep, session in ((keep_sending, sender), (keep_receiving, receiver)):
            self._threads.append(threading.Thread(target=keep, args=(stream, session), daemon=True))

    def _add_queued(self, name: str, sender: Session, receiver: Session) -> None:
        # Or a receiver that reconnects would pass what its former connection still holds.
        arguments = {"x-single-active-consumer": True}
        self._definitions["queues"].append({"name": name, "arguments": arguments})
        binding = {"source": "amq.topic", "destination": name, "routing_key": name}
        self._definitions["bindings"].append(binding)
        self._add(name, sender, receiver, flags_repeats=True)

    def _plan_brokered(self) -> None:
        """New queues take the journals in turn, so these six are on all of them."""
        amqp, stomp, mqtt = map(self._login, ("amqp", "stomp", "mqtt"))
        for name in ("amqp-1", "amqp-2", "amqp-3"):
            sender = partial(amqp_client.send, amqp, "amq.topic", name)
            self._add_queued(name, sender, partial(amqp_client.receive, amqp, name))
        for name in ("stomp-1", "stomp-2"):
            sender = partial(stomp_client.send, stomp, f"/amq/queue/{name}")
            receiver = partial(stomp_client.receive, stomp, f"/amq/queue/{name}")
            self._add_queued(name, sender, receiver)
        name = "mqtt-to-amqp"
        sender = partial(mqtt_client.send, mqtt, name)
        self._add_queued(name, sender, partial(amqp_client.receive, amqp, name))
        name = "mqtt"
        sender = partial(mqtt_client.send, mqtt, name)
        self._add(name, sender, partial(mqtt_client.receive, mqtt, name))

    def _plan_bus(self) -> None:
        self._definitions |= {
            "users": [{"name": name, "password": self._password} for name in SYSTEMS],
            "systems": [{"address": a, "user": a, "receipt-timeout": "2s"} for a in SYSTEMS],
            "buckets": [
                {"name": "papers", "writers": ["erp"], "readers": ["erp"], "s3": self._cluster.s3()}
            ],
        }
        logins = {system: self._login("http", system) for system in SYSTEMS}
        logins["shop"] = Login("127.0.0.1", ADAPTER_PORT, "shop", self._password)
        for name, source, recipient in (
            ("bus", "erp", "store"),
            ("adapter-up", "shop", "office"),
            ("adapter-down", "erp", "shop"),
        ):
            route = {"name": name, "when": {"data-type": name}, "to": [recipient]}
            self._definitions["routes"].append(route)
            sender = partial(bus_client.send, logins[source])
            receiver = partial(bus_client.receive, logins[recipient])
            self._add(name, sender, receiver, filters_resends=True)

    def _start_adapter(self) -> subprocess.Popen[bytes]:
        cluster = self._cluster
        file = cluster.folder / "adapter.toml"
        hub = self._login("http", "shop")
        file.write_text(ADAPTER_FILE.format(host=hub.host, port=hub.port, password=hub.password))
        flags = ["--data", str(cluster.folder / "adapter"), "--config", str(file)]
        with (cluster.logs / "adapter.log").open("wb") as log:
            command = [str(cluster.waybill), "adapter", *flags]
            return subprocess.Popen(command, stdout=log, stderr=log, process_group=0)
