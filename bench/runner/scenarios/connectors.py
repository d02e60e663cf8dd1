"""Passes 1 KiB items through each kind of source and recipient, at two sizes."""

import argparse
import contextlib
import json
import re
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import lineup
from ..broker import Broker
from ..errors import require
from ..generator import Generator, verified
from ..management import call
from .bus_client import (
    KIB,
    SINK,
    Definition,
    define,
    envelope,
    fill_queue,
    route,
    start_afresh,
    text_of,
    wait_for_none,
    wait_until_empty,
)
from .counterparts import Postgres, Reply, http_service, mail_server
from .growth import Run, add_job_arguments, show_growth
from .queue_states import STREAM, path_of, require_counts

PROGRAM = json.dumps([sys.executable, "-I", str(Path(__file__).with_name("connector_program.py"))])
CONFIGURATION = f"""
connectors.folders = ["{{data}}"]
programs.give = {PROGRAM[:-1]}, "give"]
programs.take = {PROGRAM[:-1]}, "take"]
"""
SOAP = '<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/"><Body>{}</Body></Envelope>'
TEXT = text_of(KIB)
POSTGRES = Postgres()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser)


def receive(run: Run, **source: Definition) -> None:
    """The items have distinct ids, so the duplicate filter lets the count prove that all came."""
    system = {"address": run.name, "sources": [source | {"data-type": SINK, "data-action": "add"}]}

    def left() -> int:
        return run.count - int(call(run.broker, "GET", path_of(SINK)).json()["messages"])

    with run.timed():
        define(run.broker, systems=[system])
        wait_for_none(left, f"items of {run.name} never came")
    call(run.broker, "DELETE", f"systems/{run.name}")
    require_counts(run.broker, SINK, f"after {run.name}", waiting=run.count)
    call(run.broker, "DELETE", f"{path_of(SINK)}/contents")


def deliver(run: Run, arrived: Callable[[], int], **connector: Definition) -> None:
    """`arrived` counts the distinct messages that the other side has."""
    fill_queue(run.broker, run.name, run.count)
    with run.timed():
        define(run.broker, systems=[{"address": run.name, **connector}])
        wait_until_empty(run.broker, run.name)
    require(arrived() == run.count, f"{run.name} delivered {arrived()} messages")
    define(run.broker, systems=[{"address": run.name}])


@contextlib.contextmanager
def folder_of(run: Run) -> Iterator[Path]:
    folder = run.broker.data / run.name
    folder.mkdir()
    yield folder
    shutil.rmtree(folder, ignore_errors=True)  # a source may still be deleting its last files


def folder_source(run: Run) -> None:
    with folder_of(run) as folder:
        for number in range(run.count):
            (folder / f"{number}.txt").write_text(TEXT)
        receive(run, folder={"path": str(folder), "settle": "10ms"})


def folder_recipient(run: Run) -> None:
    with folder_of(run) as folder:
        recipient = {"folder": {"path": str(folder)}}
        deliver(run, lambda: len(list(folder.iterdir())), recipient=recipient)


def program_source(run: Run) -> None:
    receive(run, program={"name": "give"})


def program_recipient(run: Run) -> None:
    taken = run.broker.data / run.name
    recipient = {"program": {"name": "take"}}
    deliver(run, lambda: len(set(taken.read_text().split())), recipient=recipient)


def postgresql_source(run: Run) -> None:
    POSTGRES.run(
        f'CREATE TABLE "{run.name}" (id bigserial PRIMARY KEY, body text);'
        f"INSERT INTO \"{run.name}\" (body) SELECT '{TEXT}' FROM generate_series(1, {run.count})"
    )
    receive(run, postgresql=POSTGRES.settings | {"table": run.name})


def postgresql_recipient(run: Run) -> None:
    table = f'"{run.name}"'
    POSTGRES.run(f"CREATE TABLE {table} (id text PRIMARY KEY, body text)")
    insert = {"statement": f"INSERT INTO {table} VALUES ($1, $2)"}
    settings = POSTGRES.settings | insert | {"parameters": ["message-id", "body/text"]}
    count = f"SELECT count(body) FROM {table}"
    deliver(run, lambda: int(POSTGRES.run(count)), recipient={"postgresql": settings})


@contextlib.contextmanager
def other_broker(run: Run) -> Iterator[tuple[Broker, str]]:
    """Gives it and its address."""
    entrant = lineup.with_http(lineup.waybill(run.args.build, lineup.free_offset()))
    with Broker(replace(entrant, name="other-waybill"), run.args.folder) as other:
        other.start()
        yield other, f"amqp://127.0.0.1:{entrant.ports['amqp']}"


def amqp_source(run: Run) -> None:
    with other_broker(run) as (other, url):
        options = f"{STREAM} --mode publish --name bridged --size {KIB} --count {run.count}"
        verified(Generator(run.args.build, other, "amqp", "").run(options), "filling")
        receive(run, amqp={"url": url, "queue": "bridged-0"})


def amqp_recipient(run: Run) -> None:
    with other_broker(run) as (other, url):
        define(other, queues=[{"name": "bridged"}])
        deliver(
            run,
            lambda: int(call(other, "GET", path_of("bridged")).json()["messages"]),
            recipient={"amqp": {"url": url, "routing-key": "bridged"}},
        )


def mail_recipient(run: Run) -> None:
    letters: set[bytes] = set()
    with mail_server(letters) as url:
        mail = {"url": url, "starttls": False, "from": "bus@shop.example", "to": "a@shop.example"}
        deliver(run, lambda: len(letters), recipient={"mail": mail})


def deliver_by_http(run: Run, connector: Callable[[str], Definition]) -> None:
    bodies: set[bytes] = set()

    def answer(_target: str, body: bytes) -> Reply:
        bodies.add(body)
        return "", {}

    with http_service(answer) as url:
        deliver(run, lambda: len(bodies - {b""}), **connector(url))


def publication_recipient(run: Run) -> None:
    deliver_by_http(run, lambda url: {"publication": {"url": url, "poll": False}})


def soap_recipient(run: Run) -> None:
    soap = {"request": "<Put>{body}</Put>"}
    deliver_by_http(run, lambda url: {"recipient": {"soap": soap | {"url": url}}})


def odata_recipient(run: Run) -> None:
    odata = {"entity": "Catalog_Goods"}
    deliver_by_http(run, lambda url: {"recipient": {"odata": odata | {"url": url}}})


def publication_source(run: Run) -> None:
    left = list(range(run.count))

    def answer(target: str, _body: bytes) -> Reply:
        if "receipts" in target:
            left.pop()
        if "messages" not in target:
            return "", {}
        number = str(len(left))
        return (TEXT, envelope(SINK, number) | {"x-gmt-receipt": number}) if left else None

    with http_service(answer) as url:
        receive(run, publication={"url": url})


def soap_source(run: Run) -> None:
    items = "".join(f'<Item id="{number}">{TEXT}</Item>' for number in range(run.count))
    reply = SOAP.format(f'<Items xmlns="urn:bench">{items}</Items>'), {"Content-Type": "text/xml"}
    with http_service(lambda _target, _body: reply) as url:
        receive(run, soap={"url": url, "request": "<Get/>", "items": "Items/Item", "id": "@id"})


def receive_by_odata(run: Run, **settings: str) -> None:
    keys = [str(uuid.UUID(int=number)) for number in range(run.count)]

    def row(number: int) -> Definition:
        return {"Ref_Key": keys[number], "DataVersion": "1", "Number": number, "Text": TEXT}

    def rows_for(target: str) -> list[Any]:
        if "SelectChanges" in target:
            return [row(each) | {"odata.type": "Catalog_Goods"} for each in range(run.count)]
        if named := re.findall(r"Ref_Key eq guid'(.{36})", target):
            return [row(uuid.UUID(key).int) for key in named]
        asked = dict(re.findall(r"(top=|skip=|Number ge )(\d+)", target))
        first = int(asked.get("skip=", asked.get("Number ge ", 0)))
        page = range(first, min(first + int(asked.get("top=", 0)), run.count))
        return [row(each) | ({"Text": ""} if "$select" in target else {}) for each in page]

    with http_service(lambda target, _: (json.dumps({"value": rows_for(target)}), {})) as url:
        receive(run, odata=settings | {"url": url})


def odata_plan_source(run: Run) -> None:
    receive_by_odata(run, plan="Bus", node=str(uuid.uuid4()))


def odata_versions_source(run: Run) -> None:
    receive_by_odata(run, entity="Catalog_Goods")


def odata_field_source(run: Run) -> None:
    receive_by_odata(run, entity="Catalog_Goods", by="Number")


# Those that make a call or a sync for each item have a tenth as many.
JOBS: dict[Callable[[Run], None], int] = {
    folder_source: 1,
    program_source: 1,
    postgresql_source: 1,
    amqp_source: 1,
    publication_source: 10,
    soap_source: 1,
    odata_plan_source: 1,
    odata_versions_source: 1,
    odata_field_source: 1,
    folder_recipient: 10,
    program_recipient: 10,
    postgresql_recipient: 10,
    amqp_recipient: 1,
    publication_recipient: 10,
    soap_recipient: 10,
    odata_recipient: 10,
    mail_recipient: 10,
}


def run(args: argparse.Namespace) -> None:
    entrant = lineup.with_http(lineup.waybill(args.build, lineup.free_offset()))
    command = [*entrant.command, "--config", "{data}/waybill.toml"]
    entrant = replace(entrant, command=command, files={"waybill.toml": CONFIGURATION})
    with contextlib.closing(POSTGRES), Broker(entrant, args.folder) as broker:
        start_afresh(broker, [{"address": SINK}], [route(SINK, SINK)])
        show_growth(broker, JOBS, args)
