"""The journal's files as docs/durability.md describes them, so that tests can aim their damage."""

import hashlib
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.checksum import xxh3

FILE_HEADER_SIZE = 40
RECORD_HEADER_SIZE = 16
PUBLISH, PAGE, CHECKPOINT = 5, 9, 10


@dataclass
class Record:
    file: Path
    offset: int
    kind: int
    payload: bytes

    @property
    def place(self) -> str:
        """As the broker names it."""
        return f"{self.file}, offset {self.offset}"

    def damage(self) -> None:
        flip_bit(self.file, self.offset + RECORD_HEADER_SIZE + len(self.payload) // 2)


def segments(data: Path) -> list[Path]:
    return sorted(data.glob("journal/*.segment"))


def records(data: Path, kind: int) -> Iterator[Record]:
    """In order. No segment may have been recycled."""
    for file in segments(data):
        content = file.read_bytes()
        offset = FILE_HEADER_SIZE
        while size := int.from_bytes(content[offset : offset + 4], "little"):
            start = offset + RECORD_HEADER_SIZE
            if content[start - 1] == kind:
                yield Record(file, offset, kind, content[start : offset + size])
            offset += size


def flip_bit(file: Path, offset: int) -> None:
    content = bytearray(file.read_bytes())
    content[offset] ^= 0x10
    file.write_bytes(content)


def set_format(file: Path, version: int) -> None:
    """Leaves a valid header, as a later release would write it."""
    content = bytearray(file.read_bytes())
    struct.pack_into("<I", content, 8, version)
    checked = FILE_HEADER_SIZE - 8
    struct.pack_into("<Q", content, checked, xxh3(bytes(content[:checked])))
    file.write_bytes(content)


def fingerprint(data: Path) -> dict[str, str]:
    return {f.name: hashlib.sha256(f.read_bytes()).hexdigest() for f in data.glob("journal/*")}
