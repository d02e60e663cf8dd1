"""What the adapter's scenarios share: its process, and batches for it."""

import contextlib
import random
import re
import signal
import socket
from collections.abc import Iterable, Iterator

from .. import lineup
from ..broker import Broker
from ..errors import BenchError, require
from ..management import Answer, call
from .bus_client import (
    PASSWORD,
    PATIENCE_S,
    SINK,
    SOURCE,
    Client,
    authorization,
    envelope,
    route,
    start_afresh,
    wait_for_none,
)
from .queue_states import path_of

# Between the ports of the end-to-end tests and those of the peers.
PORTS = range(23000, 25600)
QUICK_RETRY = 'retry = [{every = "100ms"}]'
FILE = """
system = "{system}"
listen = "127.0.0.1:{port}"
[hub]
urls = ["http://127.0.0.1:{hub_port}"]
user = "{system}"
password = "{password}"
{more}
"""
SUMMARY = re.compile(r"\((\d+) messages for it, (\d+) for the hub\)")
PIPELINE = 500
SETTLERS = 100  # a receipt waits for a sync, and so does all behind it on its connection
LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
RECEIPT = re.compile(rb"x-gmt-receipt: (\S+)")
UP, DOWN = SINK, SOURCE  # data types, each named after its recipient


def free_ports() -> Iterator[int]:
    yield from filter(lineup.is_free, random.sample(PORTS, len(PORTS)))
    raise BenchError("found no free ports")


def start_hub(hub: Broker) -> None:
    """SOURCE is the shop, which has an adapter, and SINK the central system."""
    start_afresh(hub, [{"address": SINK, "user": SINK}], [route(UP, SINK), route(DOWN, SOURCE)])


class Adapter(Broker):
    """`more` goes at the end of its file, which is in the section [hub]."""

    def __init__(
        self,
        hub: Broker,
        hub_port: int,
        more: str = QUICK_RETRY,
        system: str = SOURCE,
        port: int = 0,
    ) -> None:
        self.system = system
        self._more = more
        flags = ["--data", "{data}", "--config", "{data}/adapter.toml"]
        command = [hub.entrant.command[0], "adapter", *flags]
        ports = {"http": port or next(free_ports())}
        super().__init__(lineup.Entrant(system, ports, command), hub.data.parent / "adapters")
        self.dial(hub_port)

    def dial(self, hub_port: int) -> None:
        """From its next start on."""
        port = self.entrant.ports["http"]
        self.entrant.files["adapter.toml"] = FILE.format(
            system=self.system, port=port, hub_port=hub_port, password=PASSWORD, more=self._more
        )

    def memory_mib(self, field: str = "VmRSS") -> float:
        """VmHWM is the peak since its start."""
        return self.proc_figure("status", field) / 1024

    def stop_cleanly(self) -> None:
        require(self.is_running(), f"an adapter has ended; its output is in {self.log}")
        self.stop(signal.SIGTERM)

    def start_and_count(self) -> tuple[int, int]:
        """What waits in its folder, for its system and for the hub."""
        earlier = len(SUMMARY.findall(self.log.read_text()))
        self.start()
        wait_for_none(
            lambda: earlier + 1 - len(SUMMARY.findall(self.log.read_text())), "summary is missing"
        )
        down, up = SUMMARY.findall(self.log.read_text())[-1]
        return int(down), int(up)


def send_batch(client: Client, data_type: str, items: Iterable[bytes], **more: str) -> Answer:
    """A keyword is a header, with _ for -."""
    headers = envelope(data_type) | {key.replace("_", "-"): value for key, value in more.items()}
    return client.ask("POST", "messages/batch", headers, b"[" + b",".join(items) + b"]")[0]


def shown(hub: Broker, queue: str, field: str = "messages") -> int:
    return int(call(hub, "GET", path_of(queue)).json()[field])


def wait_for_link(hub: Broker, is_up: bool = True) -> None:
    """A link is the one consumer of its system's queue."""
    what = "link is missing" if is_up else "link stays up"
    wait_for_none(lambda: abs(shown(hub, SOURCE, "consumers") - is_up), what)


def wait_for_arrivals(hub: Broker, count: int) -> None:
    wait_for_none(lambda: count - shown(hub, SINK), "messages never reached the hub")


class Pipeline:
    """SOURCE's calls, many at a time on one connection, which answers them in order."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        headers = f"Host: 127.0.0.1\r\nAuthorization: {authorization(SOURCE)}"
        self._rest = f" HTTP/1.1\r\n{headers}\r\n\r\n".encode()
        self._unanswered = 0
        self._bytes = b""

    def ask(self, calls: list[bytes]) -> None:
        self._connection.sendall(b"".join(each + self._rest for each in calls))
        self._unanswered += len(calls)

    def answers(self) -> Iterator[tuple[bytes, bytes]]:
        """The head and the body of each 200 that is still to come. A 204 is left out."""
        at = 0
        while self._unanswered:
            start = self._bytes.find(b"\r\n\r\n", at) + 4
            head = self._bytes[at:start]
            end = start + (int(found[1]) if (found := LENGTH.search(head)) else 0)
            if start < 4 or end > len(self._bytes):
                more = self._connection.recv(2**16)
                require(bool(more), "the adapter has hung up")
                self._bytes, at = self._bytes[at:] + more, 0
                continue
            self._unanswered -= 1
            at = end
            if head.startswith(b"HTTP/1.1 200"):
                yield head, self._bytes[start:end]
            elif not head.startswith(b"HTTP/1.1 204"):
                raise BenchError(f"the adapter answered {head!r}")
        self._bytes = self._bytes[at:]


def pull_all(adapter: Adapter) -> Iterator[str]:
    """Takes and settles all that waits for SOURCE, and gives the bodies in order."""
    address = ("127.0.0.1", adapter.entrant.ports["http"])
    with contextlib.ExitStack() as stack:
        taker, *settlers = (
            Pipeline(stack.enter_context(socket.create_connection(address, PATIENCE_S)))
            for _ in range(1 + SETTLERS)
        )
        while True:
            taker.ask([b"GET /bus/messages"] * PIPELINE)
            taken = list(taker.answers())
            calls = [b"POST /bus/receipts/" + RECEIPT.findall(head)[0] for head, _ in taken]
            for number, settler in enumerate(settlers):
                list(settler.answers())
                settler.ask(calls[number::SETTLERS])
            if not taken:
                return
            yield from (body.decode() for _, body in taken)
