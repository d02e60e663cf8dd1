"""Passes persistent 1 KiB messages from 20 of ActiveMQ's Java producers, here and in ActiveMQ."""

import argparse
import json
import os
import subprocess
from pathlib import Path

from .. import lineup
from ..broker import Broker, install
from ..errors import require
from .scenario import positive, show

PROGRAM = Path(__file__).resolve().parents[2] / "java/Load.java"
JARS = "activemq-client geronimo-jms_1.1_spec geronimo-j2ee-management-1.1-spec hawtbuf slf4j-api"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--producers", type=positive, default=20, help="connections (20)")
    parser.add_argument("--warmup", type=positive, default=20, help="seconds, for the JVMs (20)")
    parser.add_argument("--duration", type=positive, default=10, help="measured seconds (10)")
    parser.add_argument("--peers", choices=["activemq", "none"], default="activemq")


def measure(entrant: lineup.Entrant, args: argparse.Namespace) -> dict[str, float]:
    jars = os.pathsep.join(f"/usr/share/java/{name}.jar" for name in [*JARS.split(), "slf4j-nop"])
    install(entrant)
    with Broker(entrant, args.folder) as broker:
        broker.start()
        url = f"tcp://127.0.0.1:{entrant.ports['openwire']}"
        numbers = map(str, (broker.pid, args.producers, args.warmup, args.duration))
        command = ["java", "-XX:+UseSerialGC", "-cp", jars, str(PROGRAM), url, *numbers]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    require(done.returncode == 0, f"the run on {entrant.name} did not verify")
    result: dict[str, float] = json.loads(done.stdout)
    show(f"{entrant.name}, rate", result["msgs_per_s"], "messages/s")
    show(f"{entrant.name}, the broker's CPU time", result["broker_us_per_msg"], "µs a message")
    show(f"{entrant.name}, the client's load", result["client_cores"], "cores")
    return result


def run(args: argparse.Namespace) -> None:
    ours = measure(lineup.waybill(args.build, lineup.free_offset()), args)
    for name in lineup.parse_peers(args.peers):
        theirs = measure(lineup.peer(name, args.build, lineup.free_offset()), args)
        show("ratio of rates", ours["msgs_per_s"] / theirs["msgs_per_s"], "times")
        show("ratio of CPU times", theirs["broker_us_per_msg"] / ours["broker_us_per_msg"], "times")
