"""What a sender and its receiver share: which message is due, the checker, and a log of it all."""

import hashlib
import threading
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any, TextIO

from .checker import UNCONFIRMED, UNDELIVERED, Checker

INTERVAL_S = 0.04
# So that a slow receiver, which takes one at a time, has soon caught up.
WINDOWS_AHEAD = UNDELIVERED // UNCONFIRMED
LARGE_EVERY = 101


def time_of_day() -> str:
    """As the services' logs have it."""
    return datetime.now().strftime("%H:%M:%S.%f")[:-3]


class Stream:
    """Any thread."""

    def __init__(self, name: str, checker: Checker, log: TextIO) -> None:
        self.name = name
        self.checker = checker
        self.is_subscribed = False
        self.is_ending = False  # no new message is sent
        self.is_over = False
        self._log = log
        self._lock = threading.RLock()
        self._unconfirmed: set[int] = set()
        self._next = 0  # for the sender's present connection
        self._due_at = 0.0
        self._piling_until = 0.0

    def body(self, number: int) -> bytes:
        """Text, of many sizes. Now and then one takes several frames and rows."""
        head = f"{self.name} {number} "
        size = 100_000 if number % LARGE_EVERY == LARGE_EVERY - 1 else number * 37 % 1000
        return (head + hashlib.shake_128(head.encode()).hexdigest(size)).encode()

    def note(self, event: str, *details: Any) -> None:
        """Logs it, and tells the checker's method of that name."""
        with self._lock:
            self.remark(event, *details)
            known = len(self.checker.violations)
            getattr(self.checker, event)(*details)
            for violation in self.checker.violations[known:]:
                self.remark("VIOLATION", violation)

    def remark(self, *words: Any) -> None:
        with self._lock:
            print(time_of_day(), *words, file=self._log)

    def pile_up(self, seconds: float) -> None:
        """For that long the sender hurries, and the receiver stands still."""
        self._piling_until = time.monotonic() + seconds

    def start_again(self) -> None:
        """On a new connection, the sender begins with what is unconfirmed."""
        with self._lock:
            self._next = min(self._unconfirmed, default=self.count)

    def due(self, window: int = UNCONFIRMED) -> Iterator[int]:
        """What to send now."""
        while (number := self._take(window)) is not None:
            yield number

    def confirm(self, number: int) -> None:
        with self._lock:
            self._unconfirmed.discard(number)
            self.note("confirmed", number)

    def deliver(self, body: bytes, is_flagged: bool = False) -> int | None:
        """Returns its number, if it is a message that was sent."""
        time.sleep(max(0, self._piling_until - time.monotonic()))
        word = [*body.split(b" ", 2), b""][1]
        if word.isdigit() and int(word) < self.count and body == self.body(int(word)):
            self.note("delivered", int(word), is_flagged)
            return int(word)
        self.note("invented", repr(body[:60]))
        return None

    @property
    def count(self) -> int:
        return len(self.checker.messages)

    def has_passed(self, number: int) -> bool:
        """Whether that one is confirmed, with all before it, and has come."""
        with self._lock:
            return min(self._unconfirmed, default=self.count) > number <= self.checker.newest

    def _take(self, window: int) -> int | None:
        with self._lock:
            while self._next < self.count and self._next not in self._unconfirmed:
                self._next += 1
            number = self._next
            if number == self.count:
                now = time.monotonic()
                is_full = number - min(self._unconfirmed, default=number) >= window
                is_ahead = number - self.checker.newest > WINDOWS_AHEAD * window
                is_early = self._piling_until < now < self._due_at
                if is_full or is_ahead or is_early or self.is_ending:
                    return None
                self._due_at = now + INTERVAL_S
            self._next += 1
            self._unconfirmed.add(number)
            self.note("sent", number)
            return number
