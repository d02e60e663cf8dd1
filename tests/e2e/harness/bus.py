"""The service bus as its users see it: a hub, and the systems that call it over HTTP.

    erp, shop = hub.system("erp"), hub.system("shop", groups=["shops"])
    hub.route("prices", "group:shops", when={"data_type": "prices"})
    id = erp.send("19.90", data_type="prices", object_id="молоко")
    assert shop.receive().text == "19.90"

A keyword such as `object_id` is the envelope's field, here `x-gmt-object-id`. None leaves it out.
"""

import base64
import http.client
import json
import re
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote, unquote, urlsplit
from xml.etree import ElementTree

from harness.amqp import Connection
from harness.api import Api, Response, path
from harness.broker import HOST, Broker, executable
from harness.host import Host, Json, Queue
from harness.logins import rabbit_hash
from harness.waiting import PATIENCE_S, wait_until

PREFIX = "x-gmt-"
PASSWORD = "пароль"
REQUIRED_FIELDS = {"data_type": "document", "data_action": "update"}

# Values of bytes go out as they are, and any other as UTF-8.
Headers = Mapping[str, Any]


def to_bytes(value: Any) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode()


def envelope(prefix: str = PREFIX, /, **fields: Any) -> dict[str, Any]:
    """Names the fields as headers."""
    return {prefix + k.replace("_", "-"): v for k, v in fields.items() if v is not None}


def in_seconds(seconds: float) -> str:
    """A time as an envelope has it."""
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat(timespec="milliseconds")


def complaint(
    code: str, words: str | None = None, retry: bool | None = None, prefix: str = PREFIX
) -> dict[str, Any]:
    """The headers of the error convention, as a recipient sends them."""
    message = None if words is None else base64.b64encode(words.encode()).decode()
    advice = None if retry is None else str(retry).lower()
    return envelope(prefix, error_code=code, error_message=message, error_retry=advice)


def decode_value(value: str) -> str:
    """Reverses the form in which a header's value leaves the bus."""
    assert re.fullmatch(r"[ -~]*", value), f"{value!r} is not printable ASCII"
    return unquote(value, errors="strict")


class Enveloped:
    """What has `headers` and a `body`. `message["object_id"]` is a decoded field, or None."""

    headers: http.client.HTTPMessage
    body: bytes
    prefix: str

    def __getitem__(self, field: str) -> str | None:
        values = self.headers.get_all(self.prefix + field.replace("_", "-"), [])
        assert len(values) <= 1, f"{field} is given as {values}"
        return decode_value(values[0]) if values else None

    @property
    def id(self) -> str:
        return self["message_id"]

    @property
    def attempt(self) -> int:
        return int(self["attempt"])

    @property
    def error_text(self) -> str:
        return base64.b64decode(self["error_message"], validate=True).decode()

    @property
    def logs(self) -> list[dict[str, str]]:
        """The body of the error convention, in XML or JSON: each entry's attributes and `text`."""
        if "json" in self.headers["Content-Type"]:
            return json.loads(self.body)["logs"]
        root = ElementTree.fromstring(self.body)
        assert root.tag == "logs" and all(log.tag == "log" for log in root), self.body
        return [log.attrib | {"text": log.text or ""} for log in root]


@dataclass(frozen=True)
class Answer(Response, Enveloped):
    prefix: str = PREFIX

    def ok(self) -> "Answer":
        assert self.status == 200, f"{self.request} gave {self.status}: {self.text[:2000]}"
        assert self["error_code"] is None
        return self

    @property
    def is_duplicate(self) -> bool:
        return self.ok()["duplicate"] == "true"

    def refused(self, code: str, *words: str, retry: bool = False, status: int = 500) -> str:
        """Fails unless this follows the error convention, and returns the error's text."""
        assert (self.status, self["error_code"]) == (status, code), self.text[:2000]
        assert self["error_retry"] == str(retry).lower()
        assert self.logs[0]["error-code"] == code
        assert all(word in self.error_text for word in words), self.error_text
        return self.error_text


@dataclass(frozen=True)
class System:
    """Each call has its own connection, so a client outlives a restart of the hub."""

    address: str
    api: Api  # its login, and the port that it calls
    prefix: str = PREFIX

    def with_login(self, api: Api) -> "System":
        return replace(self, api=api)

    def begin(
        self, method: str, target: str, body: Any = None, headers: Headers | None = None
    ) -> http.client.HTTPConnection:
        """Sends a request and leaves the answer to `finish`. A body may be an iterator of bytes."""
        given = self.api.login_headers() | dict(headers or {})
        connection = http.client.HTTPConnection(HOST, self.api.port, PATIENCE_S)
        encoded = {name: to_bytes(value) for name, value in given.items() if value is not None}
        connection.connect()  # a reset from here on may follow an answer, and one before may not
        try:
            body = body.encode() if isinstance(body, str) else body
            connection.request(method, target, body, encoded)
        except (BrokenPipeError, ConnectionResetError):
            pass  # the refusal of a long body may come before its end
        except BaseException:
            connection.close()
            raise
        return connection

    def finish(self, connection: http.client.HTTPConnection, request: str = "the call") -> Answer:
        try:
            answer = connection.getresponse()
            return Answer(request, answer.status, answer.headers, answer.read(), self.prefix)
        finally:
            connection.close()

    def request(
        self, method: str, target: str, body: Any = None, headers: Headers | None = None
    ) -> Answer:
        """The target is a whole path, such as /bus/health, and already escaped."""
        return self.finish(self.begin(method, target, body, headers), f"{method} {target[:200]}")

    def post(self, body: Any = b"", headers: Headers | None = None, **fields: Any) -> Answer:
        """Sends one message, with a data type and an action unless those are None."""
        return self.request("POST", "/bus/messages", body, self._envelope(headers, fields))

    def send(self, body: Any = b"", headers: Headers | None = None, **fields: Any) -> str:
        """The same, but it must be accepted as new. Returns its id."""
        answer = self.post(body, headers, **fields)
        assert not answer.is_duplicate
        return answer.id

    def item(self, body: str | bytes, headers: Headers | None = None, **fields: Any) -> Json:
        """One message of a batch."""
        texts = {k: str(v) for k, v in envelope(self.prefix, **fields).items()}
        item = {"headers": texts | dict(headers or {})}
        if isinstance(body, bytes):
            return item | {"body_base64": base64.b64encode(body).decode()}
        return item | {"body": body}

    def batch(self, items: Any, headers: Headers | None = None, **defaults: Any) -> Answer:
        """Anything but bytes is sent as JSON."""
        body = items if isinstance(items, bytes) else json.dumps(items, ensure_ascii=False)
        headers = {"Content-Type": "application/json"} | self._envelope(headers, defaults)
        return self.request("POST", "/bus/messages/batch", body, headers)

    def send_all(self, bodies: list[str], **fields: Any) -> list[str]:
        """As one batch. Returns the ids."""
        answer = self.batch([self.item(body) for body in bodies], **fields).ok()
        return [message["id"] for message in answer.json["messages"]]

    def poll(self, wait_s: int = 0) -> Answer | None:
        """The next message, unsettled, or None for a 204."""
        answer = self.request("GET", f"/bus/messages?wait={wait_s}")
        return None if answer.status == 204 else self._taken(answer)

    def take(self) -> Answer:
        """Waits for a message, and leaves it unsettled."""
        return wait_until(lambda: self.poll(1), f"a message for {self.address}")

    def settle(self, taken: Answer | str, headers: Headers | None = None) -> Answer:
        receipt = taken if isinstance(taken, str) else taken["receipt"]
        return self.request("POST", f"/bus/receipts/{path(receipt)}", b"", headers)

    def fail(
        self, taken: Answer, code: str, words: str | None = None, retry: bool | None = None
    ) -> None:
        self.settle(taken, complaint(code, words, retry, self.prefix)).ok()

    def receive(self) -> Answer:
        """Waits for a message, and settles it as done."""
        taken = self.take()
        self.settle(taken).ok()
        return taken

    def drain(self) -> list[Answer]:
        """Takes and settles what can be had now."""
        messages = []
        while taken := self.poll():
            self.settle(taken).ok()
            messages.append(taken)
        return messages

    def upload(self, bucket: str, key: str, body: Any, headers: Headers | None = None) -> Answer:
        return self.request("POST", f"/bus/files/{path(bucket)}/{quote(key)}", body, headers)

    def download(self, link: str, headers: Headers | None = None) -> Answer:
        """Asks this client's own port, whatever host the link names, and follows no redirect."""
        target = urlsplit(link)._replace(scheme="", netloc="").geturl()
        return self.request("GET", target, None, headers)

    def _envelope(self, headers: Headers | None, fields: Json) -> Json:
        return envelope(self.prefix, **REQUIRED_FIELDS | fields) | dict(headers or {})

    @staticmethod
    def _taken(answer: Answer) -> Answer:
        # A message of data type `error` has an error code, so `ok` will not do.
        assert answer.status == 200, f"{answer.request} gave {answer.status}: {answer.text[:2000]}"
        return answer


def texts(messages: list[Any]) -> list[str]:
    return [message.text for message in messages]


class Hub:
    """A started broker, and its operator. `host` is the virtual host that the bus is in."""

    def __init__(self, broker: Broker, connect: Callable[..., Connection], prefix: str) -> None:
        self.broker = broker
        self.api = Api(broker.http_port)
        self.host = Host(self.api, "/", connect)
        self.prefix = prefix

    def apply(self, definitions: Json | str, *options: str) -> str:
        """A dict goes to the API. A text is YAML for `waybill apply`, whose output is returned."""
        if isinstance(definitions, str):
            return self.command("apply", "-", *options, input=definitions).stdout
        self.api.post("definitions", definitions)
        return ""

    def command(
        self, *arguments: object, code: int = 0, env: Json | None = None, **options: Any
    ) -> "subprocess.CompletedProcess[str]":
        """Runs the executable as the administrator. Other keywords are for `subprocess.run`."""
        url = {"WAYBILL_URL": f"http://guest:guest@{HOST}:{self.api.port}"}
        command = [executable(), *map(str, arguments)]
        options = {"capture_output": True, "text": True, "timeout": PATIENCE_S} | options
        result = subprocess.run(command, env=url | (env or {}), **options)
        assert result.returncode == code, result.stderr
        return result

    def client(self, address: str, user: str | None = None, password: str = PASSWORD) -> System:
        """Defines nothing. A user's name has no colon, which would end it in a Basic login."""
        login = self.api.as_user(user or address.replace(":", "-"), password)
        return System(address, login, self.prefix)

    def system(self, address: str, **fields: Any) -> System:
        """Defines a system, or replaces its definition, and a user whose password is cheap."""
        return self.systems([address], **fields)[0]

    def systems(self, addresses: list[str], **fields: Any) -> list[System]:
        clients = [self.client(address, fields.get("user")) for address in addresses]
        password = {"password_hash": rabbit_hash(PASSWORD)}
        users = [{"name": each.api.user} | password for each in clients]
        systems = [{"address": each.address, "user": each.api.user} | fields for each in clients]
        self.apply({"users": users, "systems": systems})
        return clients

    def route(self, name: str, *to: str | Json, **fields: Any) -> None:
        """Defines a route, or replaces it."""
        self.apply({"routes": [{"name": name, "to": list(to)} | fields]})

    def retry_policy(self, *stages: Json, name: str = "retry", **fields: Any) -> str:
        self.apply({"retry_policies": [{"name": name, "stages": list(stages)} | fields]})
        return name

    def queue(self, of: System | str) -> Queue:
        """A system's, or one by its name, such as route:prices."""
        return Queue(self.host, of.address if isinstance(of, System) else of)

    def pause(self, system: System) -> None:
        self.api.post(path("systems", system.address, "pause"))

    def resume(self, system: System) -> None:
        self.api.post(path("systems", system.address, "resume"))

    def alerts(self, kind: str | None = None, **query: Any) -> list[Json]:
        return [each for each in self.api.get("alerts", **query) if kind in (None, each["kind"])]

    def journey(self, id: str) -> Json:
        return self.host.journey(id)

    def wait_for_journey(self, id: str, state: str) -> Json:
        return self.api.wait_for(path("journeys", id), state=state)
