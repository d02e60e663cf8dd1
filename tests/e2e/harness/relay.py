"""The network between an adapter and its hub: a TCP relay on loopback that a test can break."""

import socket
import threading
from contextlib import suppress

from harness.broker import HOST


class Relay:
    """It keeps its port until it is closed, so nothing else is ever called in its place.

    `up` and `down` count the bytes that it has passed towards the hub and from it. If `heard` is
    set, they are added to that too. If `garbles` is, its first bytes become its second on the way.
    """

    def __init__(self, target_port: int) -> None:
        self.target_port = target_port
        self.up = 0
        self.down = 0
        self.connections = 0  # that have reached the target
        self.heard: bytearray | None = None
        self.garbles: tuple[bytes, bytes] | None = None
        self._is_cut = False
        self._limits: dict[str, int] = {}
        self._flows = {"up": threading.Event(), "down": threading.Event()}
        self._sockets: set[socket.socket] = set()
        self._lock = threading.Lock()
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self.url = f"http://{HOST}:{self.port}"
        self.mend()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def cut(self) -> None:
        """Breaks the connections, with whatever a silence has held, and new ones until `mend`."""
        with self._lock:
            self._is_cut = True
            for each in self._sockets:
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)
        self._let_flow()

    def silence(self, *directions: str) -> None:
        """Holds what goes "up" or "down", by default both, and tells neither end."""
        for direction in directions or self._flows:
            self._flows[direction].clear()

    def silence_after(self, direction: str, count: int) -> None:
        """Lets at least so many more bytes pass, and returns at once."""
        self._limits[direction] = getattr(self, direction) + count

    def is_silent(self, direction: str) -> bool:
        return not self._flows[direction].is_set()

    def mend(self) -> None:
        self._is_cut = False
        self._let_flow()

    def close(self) -> None:
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()

    def _let_flow(self) -> None:
        for flow in self._flows.values():
            flow.set()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[near], daemon=True).start()

    def _serve(self, near: socket.socket) -> None:
        with near, socket.socket() as far:
            with self._lock:
                if self._is_cut or far.connect_ex((HOST, self.target_port)) != 0:
                    return
                self._sockets |= {near, far}
                self.connections += 1
            back = threading.Thread(target=self._pass, args=[far, near, "down"], daemon=True)
            back.start()
            self._pass(near, far, "up")
            back.join()
            with self._lock:
                self._sockets -= {near, far}

    def _pass(self, source: socket.socket, sink: socket.socket, direction: str) -> None:
        flow = self._flows[direction]
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                flow.wait()
                with self._lock:
                    setattr(self, direction, getattr(self, direction) + len(data))
                    if self.heard is not None:
                        self.heard += data
                    if getattr(self, direction) >= self._limits.get(direction, float("inf")):
                        del self._limits[direction]
                        flow.clear()
                sink.sendall(data.replace(*self.garbles) if self.garbles else data)
        flow.wait()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
