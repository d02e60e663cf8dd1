"""A client of the HTTP API that Waybill and RabbitMQ share, which times its requests."""

import base64
import http.client
import json
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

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


def call(
    broker: Broker, method: str, target: str, document: Any = None, status: int | None = None
) -> Answer:
    """`target` is relative to /api/. Anything but `status`, or else a success, is an error."""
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
    as_expected = response.status == status if status else response.status < 300
    require(as_expected, f"{request} gave {response.status}: {content[:300]!r}")
    return Answer(seconds, content)


def search(broker: Broker, path: str, most: int, **query: str) -> tuple[list[Any], float]:
    """Follows Waybill's cursors to the end, or to `most` items. Returns those, and the seconds."""
    items: list[Any] = []
    seconds = 0.0
    while True:
        answer = call(broker, "GET", f"{path}?{urlencode(query)}&limit={most - len(items)}")
        page = answer.json()
        items += page[path.rpartition("/")[2]]  # the list is named as the path ends
        seconds += answer.seconds
        if page["next"] is None or len(items) >= most:
            return items, seconds
        query["after"] = page["next"]
