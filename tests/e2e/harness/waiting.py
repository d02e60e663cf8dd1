"""Waiting on conditions."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Only a failing test waits this long, so it is sized for a sanitizer build on a busy machine.
PATIENCE_S = 20.0
POLL_INTERVAL_S = 0.005


def wait_until(condition: Callable[[], T], what: str, timeout_s: float = PATIENCE_S) -> T:
    """Returns the first true value of `condition`, or fails with `what` in the message."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up after {timeout_s} s waiting for {what}"
        time.sleep(POLL_INTERVAL_S)
    return result


def let_pass(seconds: float) -> None:
    """For the few tests whose condition is that a deadline of the broker's has gone by."""
    time.sleep(max(seconds, 0))
