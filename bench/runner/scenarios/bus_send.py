"""Sends to the bus over HTTP with wrk, beside RabbitMQ's HTTP publish; then pulls, and converts."""

import argparse
import json
import time
from collections.abc import Callable

from .. import lineup, wrk
from ..broker import Broker, install
from ..errors import require
from ..generator import Generator
from ..management import HEADERS, call
from ..wrk import NEW_ID
from .admin import wait_until_ready
from .bus_client import (
    KIB,
    SINK,
    SOURCE,
    authorization,
    envelope,
    fill,
    logged_in,
    request_of,
    route,
    start_afresh,
    text_of,
    wait_until_empty,
)
from .endpoints import Nginx
from .queue_states import require_counts
from .scenario import open_channel, positive, show, show_at_least

LEAST_RATIO = 10
BATCH = 100
PARALLEL_CALLS = 64
BODY = text_of(KIB, NEW_ID)
RECEIPT_LINE = "<line><code>0123456789012</code><name>Mug and saucer</name><sum>19.90</sum></line>"
RECEIPT_LINES = 11
RECEIPT = f'<receipt number="{NEW_ID}">{RECEIPT_LINE * RECEIPT_LINES}</receipt>'.ljust(KIB)
STYLESHEET = """
<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
  <output method="text" media-type="application/json"/>
  <template match="/">{"sums": [<apply-templates select="receipt/line"/>]}</template>
  <template match="line"><if test="position() > 1">, </if>"<value-of select="sum"/>"</template>
</stylesheet>
""".strip()
CONVERSIONS: dict[str, dict[str, str]] = {
    "convert": {"from": "xml", "to": "json"},
    "xslt": {"stylesheet": STYLESHEET},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--duration", type=float, default=5, help="measured seconds a run (5)")
    parser.add_argument("--warmup", type=float, default=1, help="unmeasured seconds first (1)")
    parser.add_argument(
        "--count", type=positive, default=200_000, help="to pull, and to convert (200,000)"
    )
    parser.add_argument("--peers", choices=["rabbitmq", "none"], default="rabbitmq")


def timed_rate(
    broker: Broker, request: bytes, args: argparse.Namespace, check: Callable[[int], None]
) -> float:
    """Requests a second. `check` is given the number answered, those of the warm-up included."""
    warming = wrk.send(broker, request, seconds=args.warmup).count if args.warmup else 0
    tally = wrk.send(broker, request, seconds=args.duration)
    check(warming + tally.count)
    return tally.rate


def peer_rate(name: str, args: argparse.Namespace) -> float:
    entrant = lineup.with_http(lineup.peer(name, args.build, lineup.free_offset()))
    install(entrant)
    message = {
        "routing_key": SINK,
        "properties": {"delivery_mode": 2, "message_id": NEW_ID},
        "payload": BODY,
        "payload_encoding": "string",
    }
    path = "/api/exchanges/%2F/amq.default/publish"
    request = wrk.post(path, HEADERS, json.dumps(message).encode())
    with Broker(entrant, args.folder) as peer:
        peer.start()
        wait_until_ready(peer)
        with open_channel(peer) as channel:
            channel.queue_declare(SINK, durable=True, arguments={"x-queue-type": "classic"})

            def check(answered: int) -> None:
                # The counts in its HTTP API are seconds old.
                held = channel.queue_declare(SINK, passive=True).method.message_count
                require(held == answered, f"{name} answered {answered} times, and holds {held}")

            return timed_rate(peer, request, args, check)


def start_with_puller(broker: Broker, **more: object) -> None:
    start_afresh(broker, [{"address": SINK, "user": SINK}], [route(SINK, SINK, **more)])


def send_rate(broker: Broker, request: bytes, args: argparse.Namespace, messages: int = 1) -> float:
    """Messages a second, of which each request has that many."""

    def check(answered: int) -> None:
        require_counts(broker, SINK, "after sending", waiting=answered * messages)

    start_with_puller(broker)
    return timed_rate(broker, request, args, check) * messages


def batch_request() -> bytes:
    batch = [{"headers": {"x-gmt-message-id": NEW_ID}, "body": BODY}] * BATCH
    headers = envelope(SINK) | {"Content-Type": "application/json"}
    return request_of(headers, json.dumps(batch), "messages/batch")


def pull_rate(broker: Broker, count: int) -> float:
    start_with_puller(broker)
    fill(broker, SINK, count)
    tally = wrk.pull(broker, authorization(SINK), count, KIB)
    require(tally.duplicates == 0, f"{tally.duplicates} messages were pulled again")
    require_counts(broker, SINK, "after pulling")
    return tally.rate


def require_conversion(broker: Broker) -> None:
    """nginx does not look at what it gets, so one receipt is pulled before it takes over."""
    with logged_in(broker, SOURCE) as source, logged_in(broker, SINK) as sink:
        source.send(SINK, RECEIPT.encode(), "application/xml")
        body = sink.take()
    is_converted = body.startswith(b"{") and body.count(b'"19.90"') == RECEIPT_LINES
    require(is_converted, f"a receipt was converted to {body[:300]!r}")


def conversion_rate(broker: Broker, step: str, args: argparse.Namespace) -> float:
    start_with_puller(broker, steps=[{step: CONVERSIONS[step]}])
    require_conversion(broker)
    request = request_of(envelope(SINK, NEW_ID) | {"Content-Type": "application/xml"}, RECEIPT)
    with Nginx(args.folder) as nginx:
        nginx.start()
        call(broker, "PUT", f"systems/{SINK}", {"endpoint": nginx.endpoint(PARALLEL_CALLS)})
        began = time.monotonic()
        count = wrk.send(broker, request, count=args.count).count
        nginx.wait_for_calls(count)
        seconds = time.monotonic() - began
        wait_until_empty(broker, f"route:{SINK}")
        nginx.require_delivered(broker, count)
    return count / seconds


def run(generator: Generator, args: argparse.Namespace) -> None:
    broker = generator.broker
    broker.wipe()
    peers = {name: peer_rate(name, args) for name in lineup.parse_peers(args.peers)}
    for name, rate in peers.items():
        show(f"1 KiB to {name}", rate, "messages/s")
    for label, message_id in (("with ids", NEW_ID), ("without ids", None)):
        rate = send_rate(broker, request_of(envelope(SINK, message_id), BODY), args)
        show(f"1 KiB {label}", rate, "messages/s")
        for name, theirs in peers.items():
            show_at_least(f"1 KiB {label}, ratio to {name}", rate / theirs, "times", LEAST_RATIO)
    rate = send_rate(broker, batch_request(), args, BATCH)
    show(f"1 KiB in batches of {BATCH}", rate, "messages/s")
    rate = send_rate(broker, request_of(envelope(SINK, NEW_ID), text_of(100 * KIB, NEW_ID)), args)
    show("100 KiB with ids", rate, "messages/s")
    show("pulled and settled", pull_rate(broker, args.count), "messages/s")
    for step in CONVERSIONS:
        rate = conversion_rate(broker, step, args)
        show(f"sent as XML and pushed as JSON, by {step}", rate, "messages/s")
