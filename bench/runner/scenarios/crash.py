"""Kills the broker under load, round after round on one folder, and checks what it confirmed."""

import argparse
import contextlib
import random
import time
from dataclasses import dataclass

from ..errors import require
from ..generator import Generator, describe_faults, next_line, verified
from ..workloads import DURABLE
from .scenario import positive, show

SIZES = (16, 256, 1000, 5000, 70_000)
HELD_ROUNDS = 3
# With no process to read, the generator does not mind that the broker is gone.
UNTIL_CRASH = "--until-crash --pid 0"


@dataclass(frozen=True)
class Load:
    name: str
    topology: str  # the options that filling and checking share
    pace: str
    checked_after: int  # the round whose restart it waits for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rounds", type=positive, default=200, help="(200)")
    parser.add_argument("--seed", type=int, help="for message sizes and kill times (random)")
    parser.add_argument(
        "--longest", type=float, default=0.5, help="most seconds of load a round (0.5)"
    )


def loads_of(number: int, last: int, chance: random.Random) -> list[Load]:
    """Queues being consumed, queues filling up, and queues that sit out further crashes."""
    paces = {
        "flow": ("--mode both", number),
        "fill": ("--mode publish", number),
        "held": ("--mode publish --rate 500", min(number + HELD_ROUNDS, last)),
    }
    loads = []
    for kind, (pace, checked_after) in paces.items():
        name = f"{kind}{number}"
        topology = f"--name {name} --producers 4 --queues 2 --consumers 2 {DURABLE}"
        topology += f" --size {chance.choice(SIZES)} --confirm {chance.choice((1, 20, 200))}"
        loads.append(Load(name, f"{topology} --inflight 1000 --patience 30", pace, checked_after))
    return loads


def crash_under(generator: Generator, loads: list[Load], seconds: float) -> dict[Load, str]:
    """Returns how far each load had got."""
    with contextlib.ExitStack() as stack:
        processes = {
            load: stack.enter_context(
                generator.running(f"{load.topology} {load.pace} {UNTIL_CRASH}")
            )
            for load in loads
        }
        for load, process in processes.items():
            line = next_line(process)
            require("confirming" in line, f"starting {load.name}: {describe_faults(line)}")
        time.sleep(seconds)
        require(generator.broker.is_running(), f"the broker died; see {generator.broker.log}")
        generator.broker.stop()
        reports = {load: next_line(process) for load, process in processes.items()}
    return {
        load: verified(report, f"{load.name}, before the crash")["progress"]
        for load, report in reports.items()
    }


def run(generator: Generator, args: argparse.Namespace) -> None:
    seed = random.randrange(10**6) if args.seed is None else args.seed
    print(f"seed: {seed}", flush=True)
    chance = random.Random(seed)
    unchecked: dict[Load, str] = {}
    recovered = 0
    slowest_s = 0.0
    for number in range(1, args.rounds + 1):
        loads = loads_of(number, args.rounds, chance)
        unchecked |= crash_under(generator, loads, chance.uniform(0, args.longest))
        began = time.monotonic()
        generator.broker.start()
        slowest_s = max(slowest_s, time.monotonic() - began)
        for load in [load for load in unchecked if load.checked_after == number]:
            options = f"{load.topology} --mode recover --progress {unchecked.pop(load)} --linger 0"
            result = verified(generator.run(options), f"{load.name}, after crash {number}")
            recovered += result["delivered"]
        print(f"round {number}: {recovered:,} messages recovered so far", flush=True)
    show("slowest restart", slowest_s, "s")
    show("folder size", generator.broker.disk_mib(), "MiB")
