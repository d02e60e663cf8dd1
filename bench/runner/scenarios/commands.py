"""Times the command line on messages and on definitions, at two sizes."""

import argparse
import contextlib
import subprocess
import threading
from collections.abc import Callable, Iterator

from ..errors import require
from ..generator import Generator
from ..management import call
from .bus_client import KIB, define, fill_queue, start_afresh, text_of, wait_for_none
from .growth import Run, add_job_arguments, show_growth
from .queue_states import STREAM, reject_all, require_counts
from .scenario import open_channel, publish_one

LONGEST_S = 600  # a tail that has missed a message never ends


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser)


@contextlib.contextmanager
def started(run: Run, *words: str, given: str = "") -> Iterator[None]:
    """The command has ended when the block has. What it printed is then in the file `output`."""
    url = f"http://guest:guest@127.0.0.1:{run.broker.entrant.ports['http']}"
    source, output = run.broker.data / "input", run.broker.data / "output"
    source.write_text(given)
    with source.open() as stdin, output.open("w") as stdout, run.timed():
        command = [run.args.build / "waybill", *words, "--url", url]
        with subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=stdout) as process:
            watchdog = threading.Timer(LONGEST_S, process.kill)
            watchdog.start()
            try:
                yield
                process.wait()
            finally:
                watchdog.cancel()
                process.kill()
    require(process.returncode == 0, f"waybill {words[0]} failed: {output.read_text()[-300:]}")


def waybill(run: Run, *words: str, given: str = "") -> None:
    with started(run, *words, given=given):
        pass


def require_printed(run: Run, mark: str) -> None:
    lines = (run.broker.data / "output").read_text().splitlines()
    found = len({line for line in lines if mark in line})
    require(found == run.count, f"{run.name} printed {found} distinct lines with {mark!r}")


def publish_lines(run: Run) -> None:
    define(run.broker, queues=[{"name": run.name}])
    lines = "".join(text_of(KIB, f"{number}\n") for number in range(run.count))
    waybill(run, "publish", run.name, "--lines", given=lines)
    require_counts(run.broker, run.name, "after publish", waiting=run.count)


def publish_large(run: Run) -> None:
    """An item is a KiB of one message."""
    define(run.broker, queues=[{"name": run.name}])
    body = text_of(run.count * KIB)
    waybill(run, "publish", run.name, given=body)
    with open_channel(run.broker) as channel:
        require(channel.basic_get(run.name, True)[2] == body.encode(), "the large body changed")


def consume_large(run: Run) -> None:
    body = text_of(run.count * KIB)
    publish_one(run.broker, run.name, body.encode())
    waybill(run, "consume", run.name, "--raw")
    require((run.broker.data / "output").read_text() == body, "the large body changed")


def consume(run: Run, *options: str) -> None:
    move(run)  # since only its system may read a queue of the bus
    waybill(run, "consume", f"{run.name}-moved", *options)
    require_printed(run, "xxx")
    require_counts(run.broker, f"{run.name}-moved", "after consume")


def consume_json(run: Run) -> None:
    consume(run, "--json")


def tail(run: Run) -> None:
    define(run.broker, exchanges=[{"name": run.name, "type": "fanout"}])
    bindings = f"exchanges/%2F/{run.name}/bindings/source"
    with open_channel(run.broker) as channel, started(run, "tail", run.name, f"-n{run.count}"):
        wait_for_none(lambda: 1 - len(call(run.broker, "GET", bindings).json()), "tail is unbound")
        for number in range(run.count):
            channel.basic_publish(run.name, "", text_of(KIB, str(number)))
    require_printed(run, "xxx")


def browse(run: Run, *options: str) -> None:
    fill_queue(run.broker, run.name, run.count)
    waybill(run, "browse", run.name, f"--limit={run.count}", *options)
    require_printed(run, "xxx")


def browse_json(run: Run) -> None:
    browse(run, "--json")


def journeys(run: Run) -> None:
    fill_queue(run.broker, run.name, run.count)
    waybill(run, "journeys", "--data-type", run.name, f"--limit={run.count}", "--json")
    require_printed(run, run.name)


def move(run: Run) -> None:
    fill_queue(run.broker, run.name, run.count)
    define(run.broker, queues=[{"name": f"{run.name}-moved"}])
    waybill(run, "move", run.name, "--to", f"{run.name}-moved")
    require_counts(run.broker, f"{run.name}-moved", "after move", waiting=run.count)


def drop_by_text(run: Run) -> None:
    fill_queue(run.broker, run.name, run.count)
    waybill(run, "drop", run.name, "--text", "-")
    require_counts(run.broker, run.name, "after drop")


def parked_export(run: Run) -> None:
    generator = Generator(run.args.build, run.broker, "amqp", run.args.extra)
    reject_all(generator, f"{STREAM} --name {run.name} --size {KIB} --count {run.count}", [])
    waybill(run, "parked", "export", f"{run.name}-0")
    require_printed(run, "payload")


def queues_file(run: Run) -> str:
    names = [f"item-{number}" for number in range(run.count)]
    queues = "".join(f"  - name: {name}\n    arguments: {{x-max-length: 9}}\n" for name in names)
    bindings = "".join(f"  - {{source: amq.topic, destination: {name}}}\n" for name in names)
    return f"queues:\n{queues}bindings:\n{bindings}"


def systems_file(run: Run) -> str:
    names = [f"item-{number}" for number in range(run.count)]
    systems = "".join(f"  - address: {name}\n" for name in names)
    routes = "".join(f"  - {{name: {n}, when: {{data-type: {n}}}, to: [{n}]}}\n" for n in names)
    return f"systems:\n{systems}routes:\n{routes}"


def apply(run: Run, text: str) -> None:
    """To an empty broker."""
    run.broker.wipe()
    run.broker.start()
    call(run.broker, "GET", "overview")  # only a first login has its password hashed
    waybill(run, "apply", "-", given=text)


def apply_queues(run: Run) -> None:
    apply(run, queues_file(run))
    require_printed(run, "+ queues")


def apply_unchanged(run: Run) -> None:
    apply_queues(run)
    waybill(run, "apply", "-", given=queues_file(run))
    require("item-" not in (run.broker.data / "output").read_text(), "a second apply made changes")


def apply_prune(run: Run) -> None:
    apply_queues(run)
    waybill(run, "apply", "-", "--prune", given="queues: []")
    require_printed(run, "- queues")


def export(run: Run) -> None:
    apply_queues(run)
    waybill(run, "export")
    require_printed(run, "name: item-")


def list_queues(run: Run) -> None:
    apply_queues(run)
    waybill(run, "list", "queues", "--sort", "messages")
    require_printed(run, "item-")


def list_bindings(run: Run) -> None:
    apply_queues(run)
    waybill(run, "list", "bindings")
    require_printed(run, "amq.topic")


def apply_systems(run: Run) -> None:
    """An item is a system with a route."""
    apply(run, systems_file(run))
    require_printed(run, "+ systems")


def systems(run: Run) -> None:
    apply_systems(run)
    waybill(run, "systems")
    require_printed(run, "item-")


def routes(run: Run) -> None:
    apply_systems(run)
    waybill(run, "routes")
    require_printed(run, "item-")


# A tail keeps 10,000 messages, and a message has at most 16 MiB. Those from `apply_queues` on empty
# the broker, so they come last.
JOBS: dict[Callable[[Run], None], int] = {
    publish_lines: 10,
    publish_large: 2,
    consume_large: 2,
    consume: 1,
    consume_json: 1,
    tail: 4,
    browse: 1,
    browse_json: 1,
    journeys: 4,
    move: 1,
    drop_by_text: 1,
    parked_export: 1,
    apply_queues: 4,
    apply_unchanged: 4,
    apply_prune: 4,
    export: 4,
    list_queues: 4,
    list_bindings: 4,
    apply_systems: 4,
    systems: 4,
    routes: 4,
}


def run(generator: Generator, args: argparse.Namespace) -> None:
    start_afresh(generator.broker, [], [])
    show_growth(generator.broker, JOBS, args)
