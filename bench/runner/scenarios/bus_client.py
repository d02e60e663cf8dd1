"""What the bus's scenarios share: its definitions, their messages, and a system that calls it."""

import base64
import contextlib
import http.client
import json
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from .. import wrk
from ..broker import Broker
from ..errors import BenchError, require
from ..management import Answer, call
from .queue_states import path_of

SOURCE = "source"
SINK = "sink"
PASSWORD = "bench-password"
KIB = 1024
FILL_BATCH = 1000
PATIENCE_S = 60
POLL_INTERVAL_S = 0.01

Definition = dict[str, Any]


def route(data_type: str, *recipients: str, **more: Any) -> Definition:
    return {"name": data_type, "when": {"data_type": data_type}, "to": list(recipients), **more}


def define(broker: Broker, **kinds: list[Definition]) -> None:
    call(broker, "POST", "definitions", kinds)


def start_afresh(
    broker: Broker, systems: list[Definition], routes: list[Definition], **more: Any
) -> None:
    """Starts from an empty folder, with those definitions and the system SOURCE."""
    broker.wipe()
    broker.start()
    systems = [{"address": SOURCE, "user": SOURCE}, *systems]
    users = [{"name": each["user"], "password": PASSWORD} for each in systems if "user" in each]
    define(broker, users=users, systems=systems, routes=routes, **more)
    for user in users:
        # Only a first login has its password hashed, and that is not what is measured.
        with logged_in(broker, user["name"]) as client:
            client.ask("GET", "health")


def authorization(user: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()


def envelope(data_type: str, message_id: str | None = None) -> dict[str, str]:
    headers = {"x-gmt-data-type": data_type, "x-gmt-data-action": "create"}
    return headers | ({"x-gmt-message-id": message_id} if message_id else {})


def text_of(size: int, ending: str = "") -> str:
    return ending.rjust(size, "x")


def request_of(headers: dict[str, str], body: str, path: str = "messages") -> bytes:
    """From SOURCE, for wrk."""
    headers = headers | {"Authorization": authorization(SOURCE)}
    return wrk.post(f"/bus/{path}", headers, body.encode())


class Client:
    """A system's calls, on one connection that stays open."""

    def __init__(self, connection: http.client.HTTPConnection, user: str) -> None:
        self._connection = connection
        self._login = {"Authorization": authorization(user)}

    def ask(
        self, method: str, path: str, headers: dict[str, str] | None = None, body: bytes = b""
    ) -> tuple[Answer, http.client.HTTPMessage]:
        """`path` is relative to /bus/. Anything but 200 is an error."""
        request = f"{method} /bus/{path}"
        began = time.monotonic()
        try:
            self._connection.request(method, f"/bus/{path}", body, self._login | (headers or {}))
            response = self._connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise BenchError(f"{request} failed: {error!r}") from error
        answer = Answer(time.monotonic() - began, content)
        require(response.status == 200, f"{request} gave {response.status}: {content[:300]!r}")
        return answer, response.headers

    def send(self, data_type: str, body: bytes, content_type: str = "text/plain") -> float:
        """Returns the seconds until the 200."""
        headers = envelope(data_type, str(uuid.uuid4())) | {"Content-Type": content_type}
        return self.ask("POST", "messages", headers, body)[0].seconds

    def take(self) -> bytes:
        """Settles the next message, and returns its body."""
        answer, headers = self.ask("GET", f"messages?wait={PATIENCE_S // 2}")
        self.ask("POST", f"receipts/{headers['x-gmt-receipt']}")
        return answer.body


@contextlib.contextmanager
def logged_in(broker: Broker, user: str) -> Iterator[Client]:
    connection = http.client.HTTPConnection("127.0.0.1", broker.entrant.ports["http"], PATIENCE_S)
    with contextlib.closing(connection):
        yield Client(connection, user)


def fill(broker: Broker, data_type: str, count: int, objects: int = 0, form: str = "%s") -> None:
    """Sends 1 KiB messages, which take turns among that many object ids if there are any."""

    def message(number: int) -> Definition:
        message_id = str(uuid.uuid4())
        headers = {"x-gmt-message-id": message_id}
        if objects:
            headers["x-gmt-object-id"] = f"object-{number % objects}"
        return {"headers": headers, "body": form % text_of(KIB, message_id)}

    defaults = envelope(data_type) | {"Content-Type": "application/json"}
    with logged_in(broker, SOURCE) as source:
        for first in range(0, count, FILL_BATCH):
            batch = [message(number) for number in range(first, min(first + FILL_BATCH, count))]
            source.ask("POST", "messages/batch", defaults, json.dumps(batch).encode())


def fill_queue(broker: Broker, address: str, count: int) -> None:
    """Defines a system, and leaves it that many JSON objects of the data type of that name."""
    define(broker, systems=[{"address": address}], routes=[route(address, address)])
    fill(broker, address, count, form='{"text": "%s"}')


def wait_for_none(left: Callable[[], int], what: str) -> None:
    """Gives up when the number has not fallen for a while."""
    least, deadline = left(), time.monotonic() + PATIENCE_S
    while least > 0:
        time.sleep(POLL_INTERVAL_S)
        if (now := left()) < least:
            least, deadline = now, time.monotonic() + PATIENCE_S
        require(time.monotonic() < deadline, f"{least} {what}")


def held_in(queue: Definition) -> int:
    """From a queue as the API shows it: its messages, in any state."""
    return sum(queue[key] for key in ("messages", "messages_delayed", "messages_parked"))


def wait_until_empty(broker: Broker, queue: str) -> None:
    def left() -> int:
        return held_in(call(broker, "GET", path_of(queue)).json())

    wait_for_none(left, f"messages stay in {queue}")
