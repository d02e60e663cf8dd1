"""Appends each message to a file as a line of JSON. Run several, each with a file of its own."""

import json
import os
import sys
from datetime import UTC, datetime
from pathlib import Path

from loghub.settings import Settings
from loghub.worker import Message, connect, consume

QUEUES = ["logs.archive", "sensors.archive", "github.archive"]


def to_line(message: Message) -> bytes:
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    record = {"archived": now, "id": message.id, "key": message.key}
    text = message.body.decode(errors="backslashreplace")
    try:
        line = json.dumps(record | {"body": json.loads(text)}, ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError):  # not JSON, so it is kept as text
        line = json.dumps(record | {"body": text}, ensure_ascii=False)
    return line.encode(errors="backslashreplace") + b"\n"


def append(path: Path, line: bytes) -> None:
    """Returns once the line is on disk. The file is opened each time, so it can be rotated."""
    with path.open("a+b") as file:
        size = file.tell()
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            file.write(b"\n")  # a crash or a full disk cut the last line short
        file.write(line)
        file.flush()
        os.fsync(file.fileno())
    if size == 0:  # a new file's name must reach the disk too
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def main(name: str) -> None:
    settings = Settings.from_environment()
    path = settings.work / "archive" / f"{name}.jsonl"
    path.parent.mkdir(exist_ok=True)
    consume(connect(settings, "archiver"), QUEUES, lambda message: append(path, to_line(message)))


if __name__ == "__main__":
    main(sys.argv[1])
