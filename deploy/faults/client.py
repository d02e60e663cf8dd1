"""What the clients of all protocols share."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from .stream import Stream

TURN_S = 0.02
HEARTBEAT_S = 2
TIMEOUT_S = 5
RECONNECT_S = 0.1


@dataclass(frozen=True)
class Login:
    host: str
    port: int
    user: str
    password: str


# Runs one connection, until it fails or the stream is over.
Session = Callable[[Stream], None]


def keep_sending(stream: Stream, session: Session) -> None:
    while not (stream.is_subscribed or stream.is_over):
        time.sleep(TURN_S)
    while not stream.is_over:
        stream.start_again()
        run_once(stream, session, "sender")


def keep_receiving(stream: Stream, session: Session) -> None:
    while not stream.is_over:
        run_once(stream, session, "receiver")
        stream.note("reconnected")


def run_once(stream: Stream, session: Session, who: str) -> None:
    try:
        session(stream)
    except Exception as error:  # each library has many, and a client that never works is noticed
        stream.remark(f"the {who} has lost its connection: {error!r}")
        time.sleep(RECONNECT_S)
