"""Backups as files, and schedules as the API has them."""

import http.client
import struct
import subprocess
from pathlib import Path

from harness.api import Api, path
from harness.broker import HOST, executable
from harness.checksum import xxh3
from harness.host import Json
from harness.waiting import PATIENCE_S, wait_until

HEADER_SIZE = 56


def restore(file: Path, *options: object, code: int = 0) -> str:
    """Returns all that it printed."""
    command = [executable(), "restore", file, *map(str, options)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert result.returncode == code, result.stderr
    return result.stdout + result.stderr


class Download:
    """A backup whose snapshot has been taken, and whose client does not read it yet."""

    def __init__(self, api: Api) -> None:
        self.connection = http.client.HTTPConnection(HOST, api.port, PATIENCE_S)
        self.connection.request("GET", "/api/backup", headers=api.login_headers())
        self.answer = self.connection.getresponse()
        assert self.answer.status == 200, self.answer.read()

    def save(self, file: Path) -> Path:
        file.write_bytes(self.answer.read())
        self.close()
        return file

    def close(self) -> None:
        self.answer.close()
        self.connection.close()


def run_schedule(api: Api, name: str) -> Json:
    """Returns that run."""
    api.request("POST", path("schedules", name, "run")).expect(202)

    def finished() -> Json | None:
        state = api.get(path("schedules", name))["state"]
        return None if state["running_since"] else state["last"]

    return wait_until(finished, f"{name} to end")


def forge(entries: list[tuple[int, int, bytes, bytes]], formats: tuple[int, int] = (1, 1)) -> bytes:
    """An archive with true checksums, as docs/backups.md has it. Each entry is an area, a
    journal, a name and less than one block of content."""
    blocks = []
    for area, journal, name, content in entries:
        blocks += [struct.pack("<BBQ54s", area, journal, len(content), name), content]
    size = HEADER_SIZE + 8 + sum(len(block) + 8 for block in blocks)
    blocks.insert(0, b"WAYBILL BACKUP\r\n" + struct.pack("<IIQqQQ", *formats, size, 0, 0, 0))
    archive, check = b"", 0
    for block in blocks:
        check = (xxh3(block) + check * 0x9E3779B97F4A7C15) % 2**64
        archive += block + struct.pack("<Q", check)
    return archive
