"""The site of deploy/cluster on a switch, which the caller is plugged into as a client."""

import base64
import contextlib
import hashlib
import http.client
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from ipaddress import IPv4Interface
from pathlib import Path
from typing import Any, Self, TypeVar

from ..cluster import render
from .enclosure import run
from .errors import LabError, wait_for
from .machine import SWITCH, Machine, Socket
from .unit import find_user

T = TypeVar("T")

UNITS = {
    "front": ["haproxy", "keepalived"],
    "node": ["waybill"],
    "database": ["nftables", "etcd", "patroni"],
    "store": ["minio"],
}
PORTS = {"amqp": 5672, "stomp": 61613, "mqtt": 1883, "openwire": 61616, "http": 15672, "s3": 9000}
ADMINISTRATOR = "admin"
S3_USER = "waybill"
S3_BUCKET = "waybill"


def find_minio() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("MINIO") or cache / "waybill/minio/bin/minio")


def basic_login(user: str, password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


def request(
    host: str, port: int, method: str, target: str, timeout_s: float = 2, **more: Any
) -> tuple[int, bytes]:
    """The status is 0 if there was no answer."""
    with contextlib.closing(http.client.HTTPConnection(host, port, timeout_s)) as connection:
        try:
            connection.request(method, target, **more)
            response = connection.getresponse()
            return response.status, response.read()
        except (OSError, http.client.HTTPException) as error:
            return 0, repr(error).encode()


class Cluster:
    """It needs `enclose`. Leaving the `with` block removes all but the logs."""

    def __init__(self, waybill: Path, parent: Path, logs: Path) -> None:
        self.site = render.read_site(render.HERE / "site.toml")
        self.floating = str(self.site.floating.ip)
        self.password = ""  # the administrator's
        self.logs = logs
        self._programs = {"waybill": waybill, "minio": find_minio()}
        for folder in (parent, logs):
            folder.mkdir(parents=True, exist_ok=True)
        self.folder = Path(tempfile.mkdtemp(prefix="data-", dir=parent)).resolve()
        self.waybill = self.folder / "bin/waybill"
        self.passwords = render.render(self.site, self.folder)
        self.machines = {name: self._new_machine(name) for name in self.site.machines}
        self.fronts, self.nodes, self.databases, self.stores = (
            [self.machines[name] for name in self.site.roles[role]] for role in render.ROLES
        )

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for machine in self.machines.values():
            machine.power_off()
        shutil.rmtree(self.folder)
        with contextlib.suppress(LabError):
            run("ip", "link", "delete", SWITCH)

    def wait_for(self, what: str, condition: Callable[[], T | None]) -> T:
        """Gives up at once if a service fails."""

        def checked() -> T | None:
            self.check()
            return condition()

        return wait_for(what, checked)

    def check(self) -> None:
        for machine in self.machines.values():
            machine.check()

    def api(self, method: str, target: str, document: Any = None) -> Any:
        """Through the floating address. `target` is relative to /api/."""
        headers = basic_login(ADMINISTRATOR, self.password) | {"Content-Type": "application/json"}
        body = None if document is None else json.dumps(document)
        status, answer = request(
            self.floating, PORTS["http"], method, f"/api/{target}", 60, body=body, headers=headers
        )
        if not 200 <= status < 300:
            raise LabError(f"{method} /api/{target} gave {status}: {answer[:300]!r}")
        return json.loads(answer or "null")

    def settled_view(self, asked: Machine) -> Any:
        """GET /api/cluster. None while a journal is on its way, or that node cannot tell."""
        login = basic_login(ADMINISTRATOR, self.password)
        status, answer = request(asked.address, PORTS["http"], "GET", "/api/cluster", headers=login)
        view = json.loads(answer) if status == 200 else None
        return view if view and view["settled"] else None

    def holder(self, journal: int) -> Machine:
        def found() -> Machine | None:
            view = self.settled_view(self.nodes[0])
            return self.machines[view["journals"][journal]["node"]] if view else None

        return self.wait_for("every journal to run", found)

    def is_ready(self, node: Machine) -> bool:
        return request(node.address, PORTS["http"], "GET", "/ready")[0] == 200

    def wait_for_nodes(self) -> None:
        self.wait_for("every node to be ready", lambda: all(map(self.is_ready, self.nodes)))

    def settle(self) -> None:
        """Waits until every node has its share of the journals."""

        def is_even() -> bool:
            view = self.settled_view(self.nodes[0]) or {"nodes": []}
            shares = [len(node["journals"]) for node in view["nodes"]]
            return len(shares) == len(self.nodes) and max(shares) - min(shares) <= 1

        self.wait_for_nodes()
        self.wait_for("the journals to be shared out", is_even)

    def wait_for_adoption(self, lost: Machine) -> None:
        survivor = next(node for node in self.nodes if node is not lost)

        def is_given_up() -> bool:
            view = self.settled_view(survivor) or {"nodes": []}
            return any(n["name"] == lost.name and n["state"] == "dead" for n in view["nodes"])

        self.wait_for(f"the others to adopt the journals of {lost.name}", is_given_up)

    def active_front(self) -> Machine:
        def holder() -> Machine | None:
            fronts = [front for front in self.fronts if front.is_on]
            found = [f for f in fronts if f" {self.floating}/" in f.run("ip", "-brief", "address")]
            return found[0] if len(found) == 1 else None

        return self.wait_for("one front end to have the floating address", holder)

    def database_in_role(self, role: str) -> Machine:
        """`role` is one of Patroni's checks: primary, synchronous or asynchronous."""

        def has_role(machine: Machine) -> bool:
            # Its port is closed to all but the database's machines.
            url = f"http://{machine.address}:8008/{role}"
            with contextlib.suppress(LabError):
                return bool(run(*machine.network, "curl", "-sSf", "--noproxy", "*", "-m2", url))
            return False

        found = self.wait_for(
            f"a {role} database", lambda: [m for m in self.databases if m.is_on and has_role(m)]
        )
        return found[0]

    def wait_for_databases(self) -> Machine:
        """Until one may be lost. Returns the primary."""
        self.database_in_role("synchronous")
        self.database_in_role("asynchronous")
        return self.database_in_role("primary")

    def s3(self) -> dict[str, str]:
        """As a bucket's definition has it."""
        keys = {"access_key": S3_USER, "secret_key": self.passwords["minio"]}
        return {"endpoint": f"http://{self.floating}:{PORTS['s3']}", "bucket": S3_BUCKET} | keys

    @contextlib.contextmanager
    def partitioned(self, machine: Machine, others: list[Machine]) -> Iterator[None]:
        """The switch drops all that passes between that one and those."""
        rest = "{" + ",".join(other.address for other in others if other is not machine) + "}"
        rules = f"""table bridge partition {{
            chain between {{
                type filter hook forward priority 0
                ip saddr {machine.address} ip daddr {rest} drop
                ip daddr {machine.address} ip saddr {rest} drop
            }}
        }}"""
        run("nft", "--file", "-", stdin=rules)
        try:
            yield
        finally:
            run("nft", "delete table bridge partition")

    def _new_machine(self, name: str) -> Machine:
        roles = [role for role, machines in self.site.roles.items() if name in machines]
        address = IPv4Interface((self.site.machines[name], self.site.floating.network.prefixlen))
        units = [unit for role in roles for unit in UNITS[role]]
        machine = Machine(name, Socket(address, self.site.interface), units, self.folder, self.logs)
        for unit in units:
            machine.log(unit).write_bytes(b"")
        return machine

    def _start(self) -> None:
        (self.folder / "bin").mkdir()
        (self.folder / "bin").chmod(0o755)
        for name, program in self._programs.items():
            if not program.is_file():
                raise LabError(f"{program} is missing; ./dev cluster provides it")
            shutil.copyfile(program, self.folder / "bin" / name)
            (self.folder / "bin" / name).chmod(0o755)
        network = self.site.floating.network
        run("ip", "link", "add", SWITCH, "address", "02:00:00:00:00:01", "up", "type", "bridge")
        run("ip", "address", "add", f"{network[1]}/{network.prefixlen}", "dev", SWITCH)
        for machine in self.machines.values():
            if machine not in self.nodes:
                machine.power_on()
        self.database_in_role("synchronous")
        for node in self.nodes:
            # The package does this on a real machine.
            os.chown(
                self.folder / node.name / render.PRIVATE_FOLDER, 0, find_user("waybill").pw_gid
            )
            node.power_on()
        self.wait_for_nodes()
        # Whichever node first held the main journal has made it.
        files = [node.disk / "waybill/node/admin-password" for node in self.nodes]
        self.password = next(filter(Path.exists, files)).read_text().strip()
        self.settle()
        self.wait_for("MinIO to make a bucket", self._make_bucket)
        self.wait_for_databases()

    def _make_bucket(self) -> bool:
        login = f'user = "{S3_USER}:{self.passwords["minio"]}"'
        command = ["curl", "-sS", "--noproxy", "*", "-m10", "-XPUT", "--config", "-"]
        command += ["--aws-sigv4", "aws:amz:us-east-1:s3", f"{self.s3()['endpoint']}/{S3_BUCKET}"]
        command += ["-H", f"x-amz-content-sha256: {hashlib.sha256().hexdigest()}"]
        with contextlib.suppress(LabError):
            answer = run(*command, stdin=login)
            return not answer or "BucketAlreadyOwnedByYou" in answer
        return False
