"""STOMP on a bare socket. Headers go out and come back as they are on the wire, unescaped by us."""

import socket
from dataclasses import dataclass

from harness.broker import HOST
from harness.waiting import PATIENCE_S


@dataclass
class Frame:
    command: str
    lines: list[str]
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    def values(self, name: str) -> list[str]:
        return [line.partition(":")[2] for line in self.lines if line.startswith(f"{name}:")]

    def __getitem__(self, name: str) -> str:
        (value,) = self.values(name)
        return value


def encode(command: str, body: str | bytes = b"", /, **headers: object) -> bytes:
    """An underscore in a header's name stands for a hyphen. None leaves the header out."""
    lines = [f"{k.replace('_', '-')}:{v}\n" for k, v in headers.items() if v is not None]
    head = f"{command}\n{''.join(lines)}\n".encode()
    return head + (body.encode() if isinstance(body, str) else body) + b"\0"


class Stomp:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.input = connection.makefile("rb")

    @classmethod
    def call(cls, port: int) -> "Stomp":
        connection = socket.create_connection((HOST, port), PATIENCE_S)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return cls(connection)

    def close(self) -> None:
        self.input.close()
        self.socket.close()

    def write(self, command: str, body: str | bytes = b"", /, **headers: object) -> None:
        self.socket.sendall(encode(command, body, **headers))

    def greet(self, version: str | None = "1.2", **headers: object) -> None:
        usual = {"accept_version": version, "host": "/", "login": "guest", "passcode": "guest"}
        self.write("CONNECT", **usual | headers)

    def read(self, expected: str) -> Frame:
        while (command := self.input.readline()) == b"\n":
            pass
        assert command, f"the broker closed the connection before {expected}"
        lines = [line[:-1].decode() for line in iter(self.input.readline, b"\n")]
        frame = Frame(command[:-1].decode(), lines, b"")
        frame.body = self.input.read(int(next(iter(frame.values("content-length")), 0)))
        assert self.input.read(1) == b"\0", frame
        assert frame.command == expected, frame
        return frame

    def ask(self, command: str, body: str | bytes = b"", /, **headers: object) -> list[Frame]:
        """Waits for the frame's receipt, and returns the messages that came before it."""
        self.write(command, body, **headers, receipt="asked")
        messages = []
        while self.input.peek(1).startswith(b"M"):
            messages.append(self.read("MESSAGE"))
        assert self.read("RECEIPT")["receipt-id"] == "asked"
        return messages

    def send(self, destination: str, *bodies: str, **headers: object) -> None:
        for body in bodies:
            self.write("SEND", body, destination=destination, **headers)

    def subscribe(self, destination: str, id: str = "0", **headers: object) -> None:
        assert self.ask("SUBSCRIBE", destination=destination, id=id, **headers) == []

    def arrived(self) -> list[Frame]:
        """The messages that follow from all that has been sent on this connection."""
        self.write("BEGIN", transaction="probe")
        return self.ask("ABORT", transaction="probe")

    def message(self) -> Frame:
        return self.read("MESSAGE")

    def expect_error(self, title: str, part: str) -> Frame:
        """The next frame must be this ERROR, and the last."""
        error = self.read("ERROR")
        assert error["message"] == title and part in error.text, error
        assert self.input.read() == b""
        return error


def bodies(frames: list[Frame]) -> list[str]:
    return [frame.text for frame in frames]
