"""A broker under strace, which shows its system calls or makes them fail."""

from pathlib import Path
from typing import Any


def strace(log: Path, *options: str) -> list[str]:
    return ["strace", "--daemonize", "--follow-forks", f"--output={log}", *options]


def failing_syncs(log: Path, good_syncs: int) -> dict[str, Any]:
    """The options of a `Broker` whose disk fails after so many syncs."""
    failing = f"--inject=fdatasync:error=EIO:when={good_syncs + 1}+"
    return {
        "wrapper": strace(log, "--trace=fdatasync", failing),
        # The leak check cannot run under a tracer.
        "environment": {"ASAN_OPTIONS": "detect_leaks=0"},
    }
