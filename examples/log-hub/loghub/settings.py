"""Where the hub's ports, files and passwords are. Two environment variables say it all."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

HOST = "127.0.0.1"
EXAMPLE = Path(__file__).resolve().parents[1]

Listener = Literal["amqp", "mqtt", "http", "syslog", "smtp", "page"]
PORTS: dict[Listener, int] = {
    "amqp": 5672,
    "mqtt": 1883,
    "http": 15672,
    "syslog": 5514,
    "smtp": 8025,
    "page": 8080,
}


@dataclass(frozen=True)
class Settings:
    work: Path
    port_offset: int

    @staticmethod
    def from_environment() -> "Settings":
        try:
            return Settings(Path(os.environ["HUB_WORK"]), int(os.environ["HUB_PORT_OFFSET"]))
        except KeyError as name:
            raise SystemExit(f"{name} is not set: source env.sh in the hub's work folder") from None

    def to_environment(self) -> dict[str, str]:
        return {"HUB_WORK": str(self.work), "HUB_PORT_OFFSET": str(self.port_offset)}

    def port(self, listener: Listener) -> int:
        return PORTS[listener] + self.port_offset

    def password(self, user: str) -> str:
        return (self.work / "passwords" / user).read_text().strip()
