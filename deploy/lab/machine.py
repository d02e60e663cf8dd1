"""One machine: its own network, processes, name, /etc and /var/lib, with this machine's /usr."""

import os
import shutil
import signal
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from ipaddress import IPv4Interface
from pathlib import Path

from .enclosure import PATH, children_among, run
from .errors import PATIENCE_S, LabError
from .unit import read_unit

SWITCH = "switch"
NAMESPACES = ("--net", "--mount", "--uts", "--ipc")
# MinIO would refuse to share a disk with the system, and size its buffers by all the memory.
ENVIRONMENT = {"PATH": PATH, "MINIO_CI_CD": "on"}
# The folders that it makes are those that Debian's packages would have.
BOOT = """
    read -r outer_id _ </proc/self/stat
    hostname "$1"
    mount -t proc proc /proc
    mount -t overlay overlay -o "lowerdir=$1/etc:/etc" /etc
    mount --bind "$1/disk" /var/lib
    mount --bind bin /usr/local/bin
    mount -t tmpfs tmpfs /run
    mount -t tmpfs tmpfs /dev/shm
    install -d /var/lib/haproxy
    install -d -o etcd /var/lib/etcd
    install -d -o postgres /var/lib/postgresql /run/postgresql
    echo "$outer_id"
    exec env --ignore-signal=CHLD sleep infinity
"""


@dataclass(frozen=True)
class Socket:
    """Where a machine is plugged into the switch."""

    address: IPv4Interface
    interface: str

    def plug(self, process: int) -> None:
        # It keeps its hardware address, as its neighbours remember that.
        hardware = "02:00:" + self.address.ip.packed.hex(":")
        peer = f"peer name {self.interface} address {hardware} netns {process}"
        run("ip", *f"link add {self._port} up master {SWITCH} type veth {peer}".split())
        inside = ["link set lo up", f"link set {self.interface} up"]
        inside.append(f"address add {self.address} dev {self.interface}")
        run("nsenter", f"--target={process}", "--net", "ip", "-batch", "-", stdin="\n".join(inside))

    def unplug(self) -> None:
        run("ip", "link", "delete", self._port)

    @property
    def _port(self) -> str:
        return f"port{self.address.ip.packed.hex()}"


class Machine:
    """`folder` has NAME/etc and bin. No service is restarted unless the caller does it."""

    def __init__(self, name: str, socket: Socket, units: list[str], folder: Path, logs: Path):
        self.name = name
        self.address = str(socket.address.ip)
        self.disk = folder / name / "disk"
        self.units = units
        self._socket = socket
        self._folder = folder
        self._logs = logs
        self._keeper: subprocess.Popen[str] | None = None
        self._init = 0
        self._services: dict[str, subprocess.Popen[bytes]] = {}

    @property
    def is_on(self) -> bool:
        return self._keeper is not None

    def power_on(self) -> None:
        """Starts every unit, and waits for none."""
        self.disk.mkdir(exist_ok=True)
        self.disk.chmod(0o755)
        command = ["unshare", *NAMESPACES, "--pid", "--fork", "sh", "-ec", BOOT, "boot", self.name]
        pipe = subprocess.PIPE
        keeper = subprocess.Popen(
            command, cwd=self._folder, stdout=pipe, stderr=pipe, text=True, process_group=0
        )
        assert keeper.stdout is not None
        if not (outer_id := keeper.stdout.readline()):
            raise LabError(f"cannot make the machine {self.name}: {keeper.communicate()[1]}")
        self._keeper, self._init = keeper, int(outer_id)
        self._socket.plug(self._init)
        for unit in self.units:
            self.start(unit)

    def power_off(self) -> None:
        """Its peers are told nothing. What it has written and not synced is not lost, though."""
        if keeper := self._keeper:
            self._keeper = None
            self._socket.unplug()
            os.kill(self._init, signal.SIGKILL)
            while self._services:
                self._services.popitem()[1].wait()
            keeper.communicate()

    def wipe(self) -> None:
        assert not self.is_on
        shutil.rmtree(self.disk)

    def start(self, name: str) -> None:
        unit = read_unit(self._root, name)
        if unit.state_folder:
            (self.disk / unit.state_folder).mkdir(exist_ok=True)
            os.chown(self.disk / unit.state_folder, unit.user.pw_uid, unit.user.pw_gid)
        user = [f"--reuid={unit.user.pw_uid}", f"--regid={unit.user.pw_gid}", "--init-groups"]
        with self.log(name).open("ab") as log, children_among(self._init):
            self._services[name] = subprocess.Popen(
                [*self._entrance, "setpriv", *user, *unit.command],
                env=ENVIRONMENT | unit.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def send_signal(self, name: str, how: signal.Signals) -> None:
        self._services[name].send_signal(how)

    def stop(self, name: str, how: signal.Signals = signal.SIGTERM) -> int:
        """Returns its exit status."""
        self.send_signal(name, how)
        try:
            status = self._services[name].wait(PATIENCE_S)
        except subprocess.TimeoutExpired:
            raise LabError(f"{name} on {self.name} does not stop") from None
        del self._services[name]
        return status

    def check(self) -> None:
        """Fails if a service has failed by itself."""
        for name, process in self._services.items():
            if status := process.poll():
                words = "\n".join(self.log(name).read_text(errors="replace").splitlines()[-10:])
                raise LabError(f"{name} on {self.name} has ended with {status}:\n{words}")

    def log(self, unit: str) -> Path:
        return self._logs / f"{self.name}.{unit}.log"

    def run(self, *command: str) -> str:
        return run(*self._entrance, "--pid", *command)

    @property
    def network(self) -> list[str]:
        """A command behind this has the machine's network, and nothing else of it."""
        return ["nsenter", f"--target={self._init}", "--net"]

    def processor_seconds(self) -> dict[str, float]:
        """So far, by program."""
        seconds: dict[str, float] = defaultdict(float)
        for file in self._root.glob("proc/[0-9]*/stat"):
            try:
                name, _, rest = file.read_text().partition("(")[2].rpartition(")")
            except OSError:
                continue
            seconds[name] += sum(map(int, rest.split()[11:15])) / os.sysconf("SC_CLK_TCK")
        return seconds

    def resident_mib(self, unit: str) -> float:
        pages = Path(f"/proc/{self._services[unit].pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20

    @property
    def _root(self) -> Path:
        return Path(f"/proc/{self._init}/root")

    @property
    def _entrance(self) -> list[str]:
        # Without its root, entering a mount namespace would lead out of a chroot.
        return ["nsenter", f"--target={self._init}", *NAMESPACES, "--root", "--wdns=/"]
