"""Measures Waybill beside other brokers in one run, and checks every message while it does."""

import argparse
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

from pika.exceptions import AMQPError

from deploy.lab.errors import LabError

from . import chart, lineup, table, workloads
from .broker import Broker
from .comparison import Comparison
from .errors import BenchError, require
from .generator import Generator, Result
from .scenarios import (
    adapter_chaos,
    adapter_drain,
    adapter_fleet,
    adapter_storm,
    admin,
    alerts,
    backup,
    big_backlog,
    bus_fan_out,
    bus_push,
    bus_send,
    bus_storm,
    cluster_failover,
    cluster_rates,
    cluster_steady,
    commands,
    connectors,
    console,
    crash,
    duplicates,
    features,
    files,
    idle_queues,
    java_client,
    journeys,
    metrics,
    parked,
    retries,
    selector,
    soak,
    sparse,
)
from .scenarios.scenario import positive

ROOT = Path(__file__).resolve().parents[2]
BROKER_SYNTAX = "NAME=PROTOCOL:PORT:COMMAND"
# These need Waybill's HTTP API.
API_SCENARIOS = {
    "journeys": journeys,
    "duplicates": duplicates,
    "retries": retries,
    "parked": parked,
    "bus-send": bus_send,
    "bus-push": bus_push,
    "bus-fan-out": bus_fan_out,
    "bus-storm": bus_storm,
    "adapter-chaos": adapter_chaos,
    "adapter-drain": adapter_drain,
    "adapter-fleet": adapter_fleet,
    "adapter-storm": adapter_storm,
    "files": files,
    "backup": backup,
    "metrics": metrics,
    "alerts": alerts,
    "console": console,
    "commands": commands,
}
SCENARIOS = {
    "soak": soak,
    "big-backlog": big_backlog,
    "selector": selector,
    "idle-queues": idle_queues,
    "sparse": sparse,
    "crash": crash,
    **API_SCENARIOS,
}
# These start their brokers themselves.
OWN_SCENARIOS = {
    "admin": admin,
    "features": features,
    "connectors": connectors,
    "java-client": java_client,
    "cluster-rates": cluster_rates,
    "cluster-failover": cluster_failover,
    "cluster-steady": cluster_steady,
}


def new_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=name, description=description)
    parser.add_argument(
        "--build",
        type=Path,
        default=ROOT / "build/release",
        help="the folder that holds waybill, and the programs in bench/",
    )
    parser.add_argument(
        "--folder",
        type=Path,
        default=ROOT / "build/bench",
        help="for results, logs and the brokers' data, so on the disk to be measured",
    )
    parser.add_argument("--extra", default="", help="generator options that override all others")
    return parser


def comparison_parser() -> argparse.ArgumentParser:
    parser = new_parser("./dev bench", __doc__)
    scenarios = ", ".join([*SCENARIOS, *OWN_SCENARIOS, "transform"])
    parser.epilog = f"Scenarios, each with its own --help: {scenarios}."
    parser.add_argument("workloads", nargs="*", default=["*"], help="names or patterns (all)")
    parser.add_argument(
        "--peers",
        type=lineup.parse_peers,
        default=list(lineup.PEER_PROTOCOLS),
        help=f"some of {','.join(lineup.PEER_PROTOCOLS)} (all), or none",
    )
    parser.add_argument(
        "--broker",
        type=lineup.parse_entrant,
        action="append",
        default=[],
        metavar=BROKER_SYNTAX,
        help="another broker, or a replacement for the one of that name; {data} is its folder",
    )
    parser.add_argument("--duration", type=float, default=5, help="measured seconds a run (5)")
    parser.add_argument("--warmup", type=float, default=1, help="unmeasured seconds first (1)")
    parser.add_argument("--repeat", type=positive, default=1, help="runs of each workload (1)")
    parser.add_argument("--trace-log", action="store_true", help="turn Waybill's JSON log on")
    parser.add_argument("--tls", action="store_true", help="over AMQP with TLS, beside rabbitmq")
    parser.add_argument("--list", action="store_true", help="only list the workloads")
    parser.add_argument("--table", type=Path, metavar="FILE", help="only print saved results")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="only print them as SVG")
    return parser


def compare(args: argparse.Namespace) -> None:
    offset = lineup.free_offset()
    peers = [lineup.peer(name, args.build, offset) for name in args.peers]
    entrants = {each.name: each for each in [lineup.waybill(args.build, offset), *peers]}
    entrants |= {each.name: each for each in args.broker}
    if args.tls:
        require(not args.trace_log, "--tls and --trace-log do not go together")
        entrants = {
            name: lineup.with_tls(each) for name, each in entrants.items() if name in lineup.HAS_TLS
        }
    spoken = entrants[lineup.WAYBILL].ports
    chosen = [each for each in workloads.select(args.workloads) if each.protocol_among(spoken)]
    require(bool(chosen), f"those workloads do not run on {', '.join(spoken)}")
    if args.trace_log:
        require("amqp" in spoken, "--trace-log needs a Waybill that speaks amqp")
        entrants[lineup.WAYBILL] = lineup.with_trace_log(entrants[lineup.WAYBILL])

    args.folder.mkdir(parents=True, exist_ok=True)
    output = args.folder / time.strftime("%Y%m%d-%H%M%S.jsonl")
    comparison = Comparison(
        chosen, args.build, args.folder, args.duration, args.warmup, args.repeat, args.extra
    )
    results = comparison.run(list(entrants.values()), output)
    print(f"Saved in {output}\n", file=sys.stderr)
    print(table.render(results))
    require(all(result["ok"] for result in results), "not every run verified")


def run_scenario(name: str, arguments: list[str]) -> None:
    scenario = SCENARIOS[name]
    parser = new_parser(f"./dev bench {name}", scenario.__doc__)
    parser.add_argument(
        "--broker",
        type=lineup.parse_entrant,
        metavar=BROKER_SYNTAX,
        help="an AMQP broker to run in place of Waybill; {data} is its folder",
    )
    scenario.add_arguments(parser)
    args = parser.parse_args(arguments)
    entrant = args.broker or lineup.waybill(args.build, lineup.free_offset())
    require("amqp" in entrant.ports, "the scenarios need a broker that speaks amqp")
    if name in API_SCENARIOS:
        entrant = lineup.with_http(entrant)
    with Broker(entrant, args.folder) as broker:
        broker.start()
        scenario.run(Generator(args.build, broker, "amqp", args.extra), args)
    print("verified")


def run_own_scenario(name: str, arguments: list[str]) -> None:
    scenario = OWN_SCENARIOS[name]
    parser = new_parser(f"./dev bench {name}", scenario.__doc__)
    scenario.add_arguments(parser)
    scenario.run(parser.parse_args(arguments))
    print("verified")


def run_transform(arguments: list[str]) -> None:
    parser = new_parser("./dev bench transform", "Times each step of a route beside libxml2.")
    program = parser.parse_args(arguments).build / "bench/steps"
    require(subprocess.run([program], check=False).returncode == 0, "a step failed")


def saved(path: Path) -> list[Result]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def dispatch(arguments: list[str]) -> None:
    if arguments and arguments[0] in SCENARIOS:
        run_scenario(arguments[0], arguments[1:])
        return
    if arguments and arguments[0] in OWN_SCENARIOS:
        run_own_scenario(arguments[0], arguments[1:])
        return
    if arguments[:1] == ["transform"]:
        run_transform(arguments[1:])
        return
    args = comparison_parser().parse_intermixed_args(arguments)
    if args.list:
        for workload in workloads.select(args.workloads):
            print(f"{workload.name:19} {'/'.join(workload.protocols):21} {workload.options}")
    elif args.table:
        print(table.render(saved(args.table)))
    elif args.chart:
        print(chart.render(saved(args.chart)), end="")
    else:
        compare(args)


def main() -> int:
    # Brokers are stopped on the way out, so a signal must unwind the stack.
    for how in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(how, lambda number, _: sys.exit(128 + number))
    try:
        dispatch(sys.argv[1:])
    except (BenchError, LabError, FileNotFoundError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    except AMQPError as error:
        print(f"bench: the broker failed a client: {error!r}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
