"""A broker under strace, which shows its system calls or makes them fail."""

from pathlib import Path
from typing import Any


def strace(log: Path, *options: str) -> list[str]:
    no_leak_check = "--env=ASAN_OPTIONS=detect_leaks=0"  # it cannot run under a tracer
    return ["strace", "--daemonize", "--follow-forks", no_leak_check, f"--output={log}", *options]


def failing_syncs(log: Path, good_syncs: int) -> dict[str, Any]:
    """The options of a `Broker` whose disk fails after so many syncs."""
    failing = f"--inject=fdatasync:error=EIO:when={good_syncs + 1}+"
    return {"wrapper": strace(log, "--trace=fdatasync", failing)}
