"""The named workloads: which protocols can run each, and the generator's options for it."""

import fnmatch
from collections.abc import Iterable
from dataclasses import dataclass

from .errors import require

QUEUEING = ("amqp", "nats", "relay")
BROKERED = ("amqp", "nats")
AMQP1 = ("amqp1",)
MQTT = ("mqtt",)
STOMP = ("stomp",)

DURABLE = "--persistent --ack each --prefetch 1000"
DURABLE_1K = f"--size 1024 --confirm 1000 --inflight 2000 {DURABLE}"
FANOUT_500 = "--size 256 --exchange fanout --queues 500 --consumers 500 --inflight 100"
TOPIC_1000 = "--size 256 --exchange topic --bindings 1000 --queues 10 --producers 10 --inflight 500"
QUEUES_500 = "--size 256 --queues 500 --producers 500 --consumers 500 --inflight 20"
SYNC = f"--size 1024 --confirm 1 {DURABLE}"
LATENCY = f"--size 256 --confirm 1000 {DURABLE}"
BACKLOG = f"--size 256 --confirm 5000 --patience 60 {DURABLE}"


@dataclass(frozen=True)
class Workload:
    name: str
    protocols: tuple[str, ...]  # in order of preference
    options: str
    fresh_start: bool = False  # memory is only comparable from one

    def protocol_among(self, spoken: Iterable[str]) -> str | None:
        return next((protocol for protocol in self.protocols if protocol in spoken), None)


WORKLOADS = (
    Workload("transient-16", QUEUEING, "--size 16 --inflight 20000"),
    Workload("transient-1k", QUEUEING, "--size 1024 --inflight 2000"),
    Workload("durable-1k", QUEUEING, DURABLE_1K),
    Workload("durable-1k-ids", BROKERED, f"{DURABLE_1K} --message-id"),
    Workload("sync-1", QUEUEING, SYNC),
    Workload("sync-100", QUEUEING, f"{SYNC} --producers 100 --inflight 100"),
    Workload("topic-1000", BROKERED, TOPIC_1000),
    Workload("fanout-500", QUEUEING, FANOUT_500),
    Workload("fanout-500-durable", QUEUEING, f"{FANOUT_500} --confirm 100 {DURABLE}"),
    Workload("queues-500-durable", QUEUEING, f"{QUEUES_500} --confirm 10 {DURABLE}"),
    Workload("large-1m", QUEUEING, "--size 1048576 --inflight 8"),
    Workload("large-1m-durable", QUEUEING, f"--size 1048576 --inflight 16 --confirm 8 {DURABLE}"),
    Workload("latency-2k", QUEUEING, f"{LATENCY} --rate 2000"),
    Workload("latency-20k", QUEUEING, f"{LATENCY} --rate 20000"),
    Workload("amqp1-transient", AMQP1, "--size 256 --inflight 2000"),
    Workload("amqp1-durable", AMQP1, DURABLE_1K),
    Workload("mqtt-qos0", MQTT, "--size 16 --inflight 20000"),
    Workload("mqtt-qos1", MQTT, "--size 256 --confirm 1000 --inflight 1000"),
    Workload("mqtt-qos1-kept", MQTT, "--size 256 --confirm 1000 --inflight 1000 --persistent"),
    Workload("mqtt-fanout-500", MQTT, FANOUT_500),
    Workload("stomp-transient", STOMP, "--size 256 --inflight 2000"),
    Workload("stomp-durable", STOMP, DURABLE_1K),
    Workload("openwire-20", ("openwire",), f"{SYNC} --producers 20 --inflight 100"),
    Workload("idle-5000", BROKERED + MQTT + STOMP, "--idle 5000", fresh_start=True),
    Workload("idle-5000-mqtt", MQTT, "--idle 5000", fresh_start=True),
    Workload("idle-5000-amqp1", AMQP1, "--idle 5000", fresh_start=True),
    Workload("backlog", BROKERED, f"{BACKLOG} --count 2000000", fresh_start=True),
)


def select(patterns: list[str]) -> list[Workload]:
    names = [workload.name for workload in WORKLOADS]
    chosen = set()
    for pattern in patterns:
        matches = fnmatch.filter(names, pattern)
        require(bool(matches), f"no workload matches {pattern}; --list shows them")
        chosen |= set(matches)
    return [workload for workload in WORKLOADS if workload.name in chosen]
