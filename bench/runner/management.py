"""A client of the HTTP API that Waybill and RabbitMQ share, which times its requests."""

import base64
import http.client
import json
import time
from dataclasses import dataclass
from typing import Any

from .broker import Broker
from .errors import BenchError, require

LOGIN = base64.b64encode(b"guest:guest").decode()
HEADERS = {"Authorization": f"Basic {LOGIN}", "Content-Type": "application/json"}
TIMEOUT_S = 3600


@dataclass(frozen=True)
class Answer:
    seconds: float  # from connecting to the last byte; neither side's JSON is worked on meanwhile
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


def call(broker: Broker, method: str, target: str, document: Any = None) -> Answer:
    """`target` is relative to /api/. Anything but a success is an error."""
    body = None if document is None else json.dumps(document).encode()
    request = f"{broker.entrant.name}: {method} /api/{target}"
    connection = http.client.HTTPConnection("127.0.0.1", broker.entrant.ports["http"], TIMEOUT_S)
    began = time.monotonic()
    try:
        connection.request(method, f"/api/{target}", body, HEADERS)
        response = connection.getresponse()
        content = response.read()
    except (OSError, http.client.HTTPException) as error:
        raise BenchError(f"{request} failed: {error!r}") from error
    finally:
        connection.close()
    seconds = time.monotonic() - began
    require(response.status < 300, f"{request} gave {response.status}: {content[:300]!r}")
    return Answer(seconds, content)
