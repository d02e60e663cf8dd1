"""Checks every message of several protocols through random faults of the lab's cluster."""

import argparse
import os
import random
import sys
import time
from collections import Counter
from pathlib import Path

from ..lab.cluster import Cluster
from ..lab.enclosure import enclose
from ..lab.errors import LabError
from .faults import Faults, plan
from .load import Load
from .stream import time_of_day

ROOT = Path(__file__).resolve().parents[2]
# In between, a fault may meet journals that are still moving after the one before.
FAULTS_BETWEEN_CALMS = 10
MOST_SHOWN = 20


def run_faults(cluster: Cluster, load: Load, count: int, seed: int) -> None:
    """Stops at the first violation."""

    def tell(words: str) -> None:
        """Just before it happens."""
        load.pile_up(dice)
        print(f"{time_of_day()} {number:3} {words}", flush=True)
        load.remark(f"FAULT {number}: {words}")

    faults = Faults(cluster, load, tell)
    load.wait_for_progress()
    for number, (fault, dice) in enumerate(plan(count, seed), 1):
        load.note("fault_began")
        fault(faults, dice)
        cluster.wait_for_nodes()
        load.wait_for_progress()
        if number % FAULTS_BETWEEN_CALMS == 0 or number == count:
            cluster.settle()
            load.wait_for_progress()
            load.note("fault_ended")
            load.wait_for_progress()
        if load.violations():
            return
    load.finish()


def report(load: Load) -> None:
    print(f"\n{'stream':14}{'confirmed':>10}{'resent':>8}{'repeats':>9}")
    for stream in load.streams:
        messages = stream.checker.messages
        confirmed = sum(message.is_confirmed for message in messages)
        resent = sum(message.sends > 1 for message in messages)
        print(f"{stream.name:14}{confirmed:10}{resent:8}{stream.checker.repeats:9}")
    print(*load.violations()[:MOST_SHOWN], sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev faults", description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=100, help="of faults (100)")
    parser.add_argument("seed", nargs="?", type=int, help="chooses the faults (at random)")
    parser.add_argument(
        "--folder", type=Path, default=ROOT / "build/faults", help="for the disks and the logs"
    )
    args = parser.parse_args()
    if args.count < 1:
        parser.error("the count must be above 0")
    enclose()
    seed = random.randrange(10**6) if args.seed is None else args.seed
    logs = args.folder / f"logs-{seed}"
    print(f"{args.count} faults with the seed {seed}. The logs are in {logs}", flush=True)
    waybill = Path(os.environ.get("WAYBILL", ROOT / "build/release/waybill"))
    began = time.monotonic()
    with Cluster(waybill, args.folder, logs) as cluster, Load(cluster) as load:
        try:
            run_faults(cluster, load, args.count, seed)
        finally:
            report(load)
        if violations := load.violations():
            raise LabError(f"{len(violations)} violations")
    kinds = Counter(fault.__name__.replace("_", " ") for fault, _ in plan(args.count, seed))
    print(", ".join(f"{kind}: {count}" for kind, count in sorted(kinds.items())))
    print(f"verified in {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(f"faults: {error}")
