"""A real file system of a chosen size, which needs no privileges and leaves no mount behind."""

import errno
import subprocess
from pathlib import Path

import pytest

MIB = 1 << 20


class SmallDisk:
    """A tmpfs in a namespace of its own. It outlives brokers, since an idle process holds it."""

    def __init__(self, mount_point: Path, size_mib: int) -> None:
        mount_point.mkdir()
        script = f'mount -t tmpfs -o size={size_mib}m tmpfs "$0" && echo mounted && exec cat'
        self._holder = subprocess.Popen(
            ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, mount_point],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        is_mounted = self._holder.stdout.readline() == b"mounted\n"
        assert is_mounted, "user namespaces must be allowed, and Linux refuses them in a chroot"
        pid = self._holder.pid
        # A command sees the disk at `mount_point` behind this wrapper, and the test at `_outside`.
        self.wrapper = ["nsenter", f"--target={pid}", "--user", "--mount", "--preserve-credentials"]
        self.mount_point = mount_point
        self._outside = Path(f"/proc/{pid}/root{mount_point}")

    def fill(self) -> None:
        """Takes every free byte, as another program might."""
        with (self._outside / "filler").open("ab", 0) as filler, pytest.raises(OSError) as caught:
            while True:
                filler.write(bytes(MIB))
        assert caught.value.errno == errno.ENOSPC

    def has(self, name: str) -> bool:
        return (self._outside / name).exists()

    def read(self, name: str) -> bytes:
        return (self._outside / name).read_bytes()

    def free(self) -> None:
        (self._outside / "filler").unlink()

    def close(self) -> None:
        self._holder.communicate()
