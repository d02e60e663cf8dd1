"""A broker with a trace log and a settings file, and what it has logged."""

import json
from pathlib import Path
from typing import Any

from harness.amqp import unique
from harness.api import Api
from harness.broker import Broker
from harness.waiting import wait_until

ARRIVED = "MESSAGE_ARRIVED_AT_THE_SERVER"
LEFT = "MESSAGE_LEFT_THE_SERVER"
DISTRIBUTED = "MESSAGE_LEFT_THE_SERVER_DURING_DISTRIBUTION"
SCALED_DOWN = "MESSAGE_SCALED_DOWN"
EXPIRED = "MESSAGE_ARRIVED_AT_THE_EXPIRED_QUEUE"
DEAD_LETTERED = "MESSAGE_ARRIVED_AT_THE_DEAD_LETTER_QUEUE"
DELETED_OR_MOVED = "MESSAGE_DELETED_OR_MOVED"

Line = dict[str, Any]


def parse_lines(content: bytes) -> list[Line]:
    """Splits wherever any reader might. A line that is still being written is left out."""
    return [json.loads(line) for line in content[: content.rfind(b"\n") + 1].decode().splitlines()]


def read_lines(file: Path) -> list[Line]:
    return parse_lines(file.read_bytes()) if file.exists() else []


def brief(lines: list[Line]) -> list[tuple[str, str]]:
    return [(line["text"], line["address"]) for line in lines]


class Traced:
    """Configures `broker`, which is not started yet. Keywords are further keys of [trace]."""

    def __init__(self, broker: Broker, settings: str | bytes = "{}", **keys: Any) -> None:
        keys = {"log": "trace.jsonl", "settings": "trace.conf", "reload_check_period_ms": 20} | keys
        given = {key: value for key, value in keys.items() if value is not None}
        broker.config = "[trace]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in given.items())
        self.broker = broker
        self.api = Api(broker.http_port)
        self.log_file = broker.config_file.parent / (keys["log"] or "")
        self.settings_file = broker.config_file.parent / keys["settings"]
        self.save(settings)

    def start(self) -> "Traced":
        self.broker.start()
        return self

    def save(self, settings: str | bytes) -> None:
        self.settings_file.write_bytes(settings.encode() if isinstance(settings, str) else settings)

    def status(self) -> dict[str, Any]:
        return self.api.get("trace")

    def wait_for_setting(self, key: str, value: Any) -> None:
        wait_until(lambda: self.status()["settings"][key] == value, f"{key} to be {value}")

    def wait_for_health(self, status: int) -> str:
        """Returns the reason."""

        def answer() -> Any:
            response = self.api.request("GET", "health/checks/trace")
            return response.status == status and response.json

        return wait_until(answer, f"the trace's health to be {status}").get("reason", "")

    def wait_for_lines(self, count: int) -> list[Line]:
        wait_until(lambda: len(read_lines(self.log_file)) >= count, f"{count} lines in the log")
        return read_lines(self.log_file)

    def lines(self) -> list[Line]:
        """All lines of what has happened so far, which those of a last message mark the end of."""
        marker = unique("marker")
        self.api.publish("/", "marker", "", message_id=marker)
        wait_until(lambda: marker.encode() in self.log_file.read_bytes(), "the marker's line")
        return [line for line in read_lines(self.log_file) if line["address"] != "marker"]
