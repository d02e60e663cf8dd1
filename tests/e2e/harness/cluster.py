"""A cluster under test: real nodes on a real PostgreSQL.

cluster = new_cluster(config="[trace]\\nlog = 'trace.log'\\n").start()
a, b, c = cluster.nodes  # each is a `Broker`, with an `api`
victim = cluster.holder(0)
victim.kill()
victim.wipe()
cluster.settle()
"""

import http.client
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self

from harness.adapter import to_toml
from harness.amqp import unique
from harness.api import Api, Response, path
from harness.broker import HOST, Broker
from harness.host import Json
from harness.waiting import PATIENCE_S, let_pass, wait_until

CLUSTER_PORT = 25672
# Several of these in a row may pass before all is well: a lease, a grace period, a rebalance.
SETTLE_PATIENCE_S = 2 * PATIENCE_S


class Node(Broker):
    """`settings` is its [cluster] table and `more` the rest of its file, both read at each start.

    `start` returns once it is ready for clients.
    """

    def __init__(self, folder: Path, name: str, settings: Json, more: str, **options: Any) -> None:
        super().__init__(folder, **options)
        self.folder = folder
        self.name = name
        self.settings = {"node": name} | settings
        self.more = more
        self.api = Api(self.http_port)
        self.cluster_port = CLUSTER_PORT + self.port_offset
        self._is_frozen = False

    @property
    def is_up(self) -> bool:
        return self._process is not None and self._process.poll() is None and not self._is_frozen

    def readiness(self) -> Response:
        with closing(http.client.HTTPConnection(HOST, self.http_port, PATIENCE_S)) as connection:
            connection.request("GET", "/ready")
            answer = connection.getresponse()
            return Response("GET /ready", answer.status, answer.headers, answer.read())

    def is_ready(self) -> bool:
        try:
            return self.readiness().status == 200
        except ConnectionError:
            return False

    def launch(self) -> Self:
        """Starts it, and waits for nothing."""
        self._launch()
        return self

    def wait_for_ready(self, is_ready: bool = True) -> Self:
        def is_so() -> bool:
            assert self.is_up, self._describe("has exited")
            let_pass(0.02)
            return self.is_ready() == is_ready

        try:
            wait_until(is_so, "readiness", SETTLE_PATIENCE_S)
        except AssertionError:
            raise AssertionError(
                self._describe("is not ready" if is_ready else "is ready")
            ) from None
        return self

    def start(self) -> Self:
        return self.launch().wait_for_ready()

    def wipe(self) -> None:
        """As if the machine had been replaced."""
        assert not self._process, "the node is running"
        shutil.rmtree(self.data)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        self._is_frozen = True
        try:
            with super().frozen():
                yield
        finally:
            self._is_frozen = False

    def _launch(self) -> "subprocess.Popen[bytes]":
        self.config = f"{self.more}\n{to_toml({'cluster': self.settings})}"
        return super()._launch()


class Cluster:
    """Nodes named a, b, c and so on. `config` is more of each one's file.

    Other keywords are keys of [cluster], which has `single_database = true` unless they say not.
    """

    def __init__(
        self, folder: Path, url: str, count: int = 3, config: str = "", **settings: Any
    ) -> None:
        self._folder = folder
        self._config = config
        self._settings = {"database": url, "single_database": True} | settings
        self.nodes: list[Node] = []
        for _ in range(count):
            self.add()

    def add(self, name: str | None = None, **options: Any) -> Node:
        """One more node, not yet started. Other keywords are the options of `Broker`."""
        own = chr(ord("a") + len(self.nodes))
        node = Node(self._folder / own, name or own, self._settings, self._config, **options)
        self.nodes.append(node)
        return node

    @property
    def living(self) -> list[Node]:
        return [node for node in self.nodes if node.is_up]

    @property
    def api(self) -> Api:
        """Through some node that is up."""
        return self.living[0].api

    def start(self) -> Self:
        """Starts those that are not up, and waits until they have their shares."""
        for node in [node.launch() for node in self.nodes if not node.is_up]:
            node.wait_for_ready()
        self.settle()
        return self

    def status(self) -> Json:
        return self.api.get("cluster")

    def settle(self, *, even: bool = True) -> Json:
        """Waits until every journal runs on a node that is up, and all those are ready."""
        status: Json = {}

        def is_settled() -> bool:
            nonlocal status
            let_pass(0.05)
            try:
                status = self.api.request("GET", "cluster").json
            except (ConnectionError, http.client.HTTPException):
                return False
            running = [node for node in status.get("nodes", []) if node["state"] == "running"]
            shares = [len(node["journals"]) for node in running]
            return (
                status.get("settled", False)
                and {node["name"] for node in running} == {node.name for node in self.living}
                and (not even or max(shares) - min(shares) <= 1)
                and all(node.is_ready() for node in self.living)
            )

        try:
            wait_until(is_settled, "the cluster to settle", SETTLE_PATIENCE_S)
        except AssertionError as error:
            logs = "".join(f"\n--- {node.name}\n{node.stderr[-3000:]}" for node in self.living)
            raise AssertionError(f"{error}; it is {status}{logs}") from None
        return status

    def node(self, name: str) -> Node:
        return next(node for node in self.nodes if node.name == name)

    def holder(self, journal: int) -> Node:
        return self.node(self.status()["journals"][journal]["node"])

    def home_of(self, queue: str, vhost: str = "/") -> Node:
        return self.node(self.api.get(path("queues", vhost, queue))["node"])

    def others(self, node: Node) -> list[Node]:
        return [other for other in self.living if other is not node]

    def queue_on_each_journal(self, arguments: Json | None = None) -> list[str]:
        """New durable queues, in the order of their journals."""
        count = len(self.status()["journals"])
        queues: dict[int, str] = {}

        def has_all() -> bool:
            queue = self.api.get(self.api.add_queue("/", unique("queue"), arguments))
            queues.setdefault(queue["journal"], queue["name"])
            return len(queues) == count

        wait_until(has_all, "a queue on each journal")
        return [queues[journal] for journal in range(count)]

    def stop(self) -> None:
        """All at once. Fails if one has crashed."""
        with ExitStack() as stack:
            for node in self.nodes:
                if node._process:
                    node.send_signal(signal.SIGTERM)
                    stack.callback(_expect_clean_exit, node)

    close = stop


def _expect_clean_exit(node: Node) -> None:
    code = node.wait()
    assert code == 0, node._describe(f"exited with {code}")
