"""Alerts that fire soon, and receivers that wait little."""

from typing import Any

from harness.bus import Hub
from harness.endpoint import Endpoint
from harness.host import Json


def hurry(hub: Hub, *kinds: str, after: str = "100ms", calm: str = "0s") -> None:
    hub.apply({"alert_rules": [{"kind": kind, "after": after, "calm": calm} for kind in kinds]})


def add_receiver(hub: Hub, name: str = "duty", **fields: Any) -> None:
    hub.apply({"alert_receivers": [{"name": name, "wait": "100ms"} | fields]})


def told(endpoint: Endpoint, count: int) -> list[Json]:
    """Waits for that many messages of a webhook, and gives each as its kinds and subjects."""
    return [
        {key: [(each["kind"], each["subject"]) for each in call.json[key]] for key in keys}
        for call in endpoint.wait_for_delivered(count)
        if (keys := [key for key in ("fired", "resolved") if call.json[key]])
    ]


def park(hub: Hub, queue: str, id: str = "m-1") -> None:
    """In a plain queue, which it declares."""
    hub.api.add_queue("/", queue, {"x-dead-letter-exchange": "missing"})
    hub.api.publish("/", queue, "x", message_id=id, delivery_mode=2)
    hub.api.take("/", queue, ackmode="reject_requeue_false")
    hub.queue(queue).wait_for(parked=1)
