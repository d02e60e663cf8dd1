"""The faults. Each ends with every machine running again."""

import random
import signal
import time
from collections.abc import Callable

from ..lab.cluster import Cluster
from ..lab.errors import LabError
from ..lab.machine import Machine
from .load import Load

JOURNALS = 6
# Longer than a lease.
STALEMATE_S = 4


class Faults:
    """Wherever the cluster promises it, the load must go on before the fault is mended."""

    def __init__(self, cluster: Cluster, load: Load, tell: Callable[[str], None]) -> None:
        self._cluster = cluster
        self._load = load
        self._tell = tell

    def node_killed(self, dice: random.Random) -> None:
        node = self._choose_node(dice)
        has_crashed, is_back_soon = dice.random() < 0.5, dice.random() < 0.25
        how = "is killed" if has_crashed else "loses power"
        self._tell(f"{node.name} {how}, and is {'at once ' * is_back_soon}back with an empty disk")
        if has_crashed:
            node.stop("waybill", signal.SIGKILL)
        node.power_off()
        node.wipe()
        if not is_back_soon:
            self._do_without(node)
        node.power_on()

    def node_frozen(self, dice: random.Random) -> None:
        node = self._choose_node(dice)
        is_woken_early = dice.random() < 0.5
        until = "its journals are adopted" if is_woken_early else "its clients have moved"
        self._tell(f"{node.name} is frozen until {until}")
        node.send_signal("waybill", signal.SIGSTOP)
        self._cluster.wait_for_adoption(node)
        if not is_woken_early:
            self._load.wait_for_progress()
        node.send_signal("waybill", signal.SIGCONT)

    def partition(self, dice: random.Random) -> None:
        cuts = (self._cut_node, self._cut_between_nodes, self._cut_database, self._cut_front)
        dice.choices(cuts, (6, 2, 2, 1))[0](dice)

    def primary_killed(self, _: random.Random) -> None:
        primary = self._cluster.wait_for_databases()
        self._tell(f"{primary.name}, the database's primary, loses power")
        primary.power_off()
        self._load.wait_for_progress()
        primary.power_on()

    def front_killed(self, dice: random.Random) -> None:
        front = self._cluster.active_front()
        if dice.random() < 0.5:
            self._tell(f"{front.name}, which has the floating address, loses power")
            front.power_off()
        else:
            self._tell(f"HAProxy is killed on {front.name}, which has the floating address")
            front.stop("haproxy", signal.SIGKILL)
        self._load.wait_for_progress()
        front.power_off()
        front.power_on()

    def rolling_restart(self, dice: random.Random) -> None:
        nodes = dice.sample(self._cluster.nodes, len(self._cluster.nodes))
        self._tell(f"{', '.join(node.name for node in nodes)} are restarted in turn")
        for node in nodes:
            if status := node.stop("waybill"):
                raise LabError(f"{node.name} has stopped with {status}")
            node.start("waybill")
            self._cluster.wait_for_nodes()

    def _cut_node(self, dice: random.Random) -> None:
        node = self._choose_node(dice)
        everything = list(self._cluster.machines.values())
        sides = {"everything": everything, "the database": self._cluster.databases}
        side = dice.choice(list(sides))
        self._tell(f"{node.name} is cut off from {side}")
        with self._cluster.partitioned(node, sides[side]):
            self._do_without(node)

    def _cut_between_nodes(self, dice: random.Random) -> None:
        """All keep their leases, so what must cross waits."""
        node = self._choose_node(dice)
        self._tell(f"{node.name} is cut off from the other nodes")
        with self._cluster.partitioned(node, self._cluster.nodes):
            time.sleep(STALEMATE_S)

    def _cut_database(self, dice: random.Random) -> None:
        """The nodes still reach it. A primary whose Patroni hangs never steps down."""
        role, hangs = dice.choice((("primary", False), ("primary", True), ("synchronous", False)))
        self._cluster.wait_for_databases()
        database = self._cluster.database_in_role(role)
        more = ", and its Patroni hangs" * hangs
        self._tell(f"{database.name}, the {role} database, is cut off from the other two{more}")
        if hangs:
            database.send_signal("patroni", signal.SIGSTOP)
        with self._cluster.partitioned(database, self._cluster.databases):
            self._load.wait_for_progress()
        database.send_signal("patroni", signal.SIGCONT)

    def _cut_front(self, _: random.Random) -> None:
        fronts = self._cluster.fronts
        self._tell("the front ends are cut off from each other, so both take the floating address")
        with self._cluster.partitioned(fronts[0], fronts):
            time.sleep(STALEMATE_S)
        self._cluster.active_front()

    def _choose_node(self, dice: random.Random) -> Machine:
        """One that has something to lose."""
        return self._cluster.holder(dice.randrange(JOURNALS))

    def _do_without(self, node: Machine) -> None:
        self._cluster.wait_for_adoption(node)
        self._load.wait_for_progress()


Fault = Callable[[Faults, random.Random], None]
# A failover of the database takes as long as two or three of the others.
WEIGHTS: dict[Fault, int] = {
    Faults.node_killed: 5,
    Faults.node_frozen: 4,
    Faults.partition: 4,
    Faults.primary_killed: 2,
    Faults.front_killed: 2,
    Faults.rolling_restart: 3,
}


def plan(count: int, seed: int) -> list[tuple[Fault, random.Random]]:
    """Each kind comes once before any comes again."""
    dice = random.Random(seed)
    kinds = dice.sample(list(WEIGHTS), len(WEIGHTS))
    kinds += dice.choices(list(WEIGHTS), list(WEIGHTS.values()), k=count)
    return [(kind, random.Random(f"{seed} {place}")) for place, kind in enumerate(kinds[:count])]
