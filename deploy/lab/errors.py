"""The one way in which the lab gives up, and waiting that ends in it."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Only a failure waits this long, so it is sized for a busy machine.
PATIENCE_S = 90
POLL_INTERVAL_S = 0.1


class LabError(Exception):
    """The text is for the user."""


def wait_for(what: str, condition: Callable[[], T | None]) -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise LabError(f"gave up after {PATIENCE_S} s waiting for {what}")
        time.sleep(POLL_INTERVAL_S)
    return result
