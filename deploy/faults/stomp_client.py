"""STOMP 1.2, through stomp.py. Every send and every ack asks for a receipt."""

import contextlib
import queue
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import stomp

from .checker import UNACKNOWLEDGED
from .client import HEARTBEAT_S, TIMEOUT_S, TURN_S, Login
from .stream import Stream


class Line:
    """Brings what the library's thread receives to the caller's."""

    def __init__(self, login: Login) -> None:
        self._frames: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.connection = stomp.Connection12(
            [(login.host, login.port)],
            heartbeats=(HEARTBEAT_S * 500, HEARTBEAT_S * 1000),
            reconnect_attempts_max=1,
            timeout=TIMEOUT_S,
            auto_decode=False,
            vhost="/",
        )
        put = self._frames.put
        handlers = dict.fromkeys(("on_connected", "on_message", "on_receipt", "on_error"), put)
        endings = dict.fromkeys(("on_disconnected", "on_heartbeat_timeout"), lambda: put(None))
        listener = SimpleNamespace(**handlers, **endings)
        self.connection.set_listener("frames", listener)
        self.connection.connect(login.user, login.password)

    def frames(self, wait_s: float = TURN_S) -> Iterator[Any]:
        with contextlib.suppress(queue.Empty):
            frame = self._frames.get(timeout=wait_s)
            while frame and frame.cmd != "ERROR":
                yield frame
                frame = self._frames.get_nowait()
            raise ConnectionError(frame.body if frame else "it is closed")

    def close(self) -> None:
        self.connection.transport.disconnect_socket()


@contextlib.contextmanager
def logged_in(login: Login) -> Iterator[Line]:
    with contextlib.closing(Line(login)) as line:
        if next(line.frames(TIMEOUT_S), None) is None:
            raise TimeoutError("no answer to CONNECT")
        yield line


def send(login: Login, destination: str, stream: Stream) -> None:
    with logged_in(login) as line:
        while not stream.is_over:
            for number in stream.due():
                body = stream.body(number)
                line.connection.send(destination, body, persistent="true", receipt=str(number))
            for frame in line.frames():
                stream.confirm(int(frame.headers["receipt-id"]))


def receive(login: Login, destination: str, stream: Stream) -> None:
    with logged_in(login) as line:
        prefetch = {"prefetch-count": str(UNACKNOWLEDGED)}
        line.connection.subscribe(destination, "1", "client-individual", prefetch)
        stream.is_subscribed = True
        while not stream.is_over:
            for frame in line.frames():
                if frame.cmd == "RECEIPT":
                    stream.note("ack_confirmed", int(frame.headers["receipt-id"]))
                    continue
                number = stream.deliver(frame.body, frame.headers.get("redelivered") == "true")
                receipt = None if number is None else str(number)
                line.connection.ack(frame.headers["ack"], receipt=receipt)
