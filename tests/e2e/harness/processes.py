"""Processes that a test did not start itself, and so cannot wait for."""

from pathlib import Path


def state_of(pid: int) -> str | None:
    """The letter that ps shows, or None once the process has ended."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state == "Z" else state
