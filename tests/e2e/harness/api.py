"""A small client of the HTTP API."""

import base64
import http.client
import json
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, urlencode

from harness.broker import HOST
from harness.waiting import PATIENCE_S, wait_until

EVERYTHING = ".*"


def path(*segments: object) -> str:
    """Escapes and joins: path("queues", "/", "a b") is "queues/%2F/a%20b"."""
    return "/".join(quote(str(segment), safe="") for segment in segments)


def assert_fields(item: dict[str, Any], **expected: Any) -> None:
    """The item has these fields with these values, and may have others."""
    assert {key: item.get(key, "(missing)") for key in expected} == expected


def names(items: list[dict[str, Any]]) -> list[str]:
    return [item["name"] for item in items]


@dataclass(frozen=True)
class Response:
    request: str
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def json(self) -> Any:
        """None if there is no body."""
        return json.loads(self.body) if self.body else None

    def expect(self, *statuses: int) -> Any:
        """Fails unless the status is one of these, and returns the JSON."""
        assert self.status in statuses, f"{self.request} gave {self.status}: {self.text[:2000]}"
        return self.json


@dataclass(frozen=True)
class Api:
    """Targets are relative to /api/ and already escaped. Other keywords become the query.

    `request` returns whatever came back. `get`, `put`, `post` and `delete` fail unless it is a
    success, and return its JSON. Each request has its own connection, so a client outlives a
    restart of the broker.
    """

    port: int
    user: str | None = "guest"
    password: str = "guest"
    token: str | None = None
    source: str = HOST  # the loopback address to call from

    @property
    def login(self) -> dict[str, Any]:
        """The same login, as options of the `connect` fixture."""
        return {"user": self.user, "password": self.password}

    def as_user(self, user: str | None, password: str = "") -> "Api":
        """With None, a client that sends no login."""
        return replace(self, user=user, password=password, token=None)

    def with_token(self, token: str) -> "Api":
        return replace(self, user=None, token=token)

    def login_headers(self) -> dict[str, str]:
        if self.token is not None:
            return {"Authorization": f"Bearer {self.token}"}
        if self.user is None:
            return {}
        login = base64.b64encode(f"{self.user}:{self.password}".encode()).decode()
        return {"Authorization": f"Basic {login}"}

    def request(
        self,
        method: str,
        target: str,
        body: Any = None,
        /,
        *,
        headers: dict[str, str] | None = None,
        **query: Any,
    ) -> Response:
        """A body of bytes is sent as it is, and any other as JSON."""
        url = f"/api/{target}"
        if query:
            texts = {k: str(v).lower() if isinstance(v, bool) else v for k, v in query.items()}
            url += "?" + urlencode(texts, quote_via=quote)
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body, ensure_ascii=False).encode()
        headers = {"Content-Type": "application/json"} | self.login_headers() | (headers or {})
        connection = http.client.HTTPConnection(HOST, self.port, PATIENCE_S, (self.source, 0))
        try:
            connection.request(method, url, body, headers)
            answer = connection.getresponse()
            return Response(f"{method} {url}", answer.status, answer.headers, answer.read())
        finally:
            connection.close()

    def status(self, method: str, target: str, body: Any = None, /, **options: Any) -> int:
        return self.request(method, target, body, **options).status

    def get(self, target: str, /, **options: Any) -> Any:
        return self.request("GET", target, **options).expect(200)

    def put(self, target: str, body: Any = None, /, **options: Any) -> Any:
        return self.request("PUT", target, {} if body is None else body, **options).expect(201, 204)

    def post(self, target: str, body: Any = None, /, **options: Any) -> Any:
        body = {} if body is None else body
        return self.request("POST", target, body, **options).expect(200, 201, 204)

    def delete(self, target: str, /, **options: Any) -> Any:
        return self.request("DELETE", target, **options).expect(204)

    def exists(self, target: str) -> bool:
        response = self.request("GET", target)
        response.expect(200, 404)
        return response.status == 200

    def wait_for(self, target: str, /, **expected: Any) -> Any:
        """Waits for an object to exist with these fields, since RabbitMQ's statistics lag."""
        item: dict[str, Any] = {}

        def matches() -> bool:
            nonlocal item
            item = self.request("GET", target).expect(200, 404)
            return "error" not in item and all(item.get(k) == v for k, v in expected.items())

        try:
            wait_until(matches, f"{target} to have {expected}")
        except AssertionError as error:
            raise AssertionError(f"{error}; it is {item}") from None
        return item

    def wait_for_list(self, target: str, count: int) -> list[Any]:
        def listed() -> list[list[Any]]:
            items = self.get(target)
            return [items] if len(items) == count else []

        return wait_until(listed, f"{target} to list {count}")[0]

    def add_queue(self, vhost: str, name: str, arguments: dict[str, Any] | None = None) -> str:
        """Declares a durable queue, and returns its target."""
        target = path("queues", vhost, name)
        self.put(target, {"durable": True, "arguments": arguments or {}})
        return target

    def publish(
        self, vhost: str, key: str, payload: str, exchange: str = "amq.default", **properties: Any
    ) -> bool:
        """Returns whether the message was routed."""
        message = {"routing_key": key, "payload": payload, "payload_encoding": "string"}
        target = path("exchanges", vhost, exchange, "publish")
        return self.post(target, message | {"properties": properties})["routed"]

    def take(self, vhost: str, queue: str, **options: Any) -> list[Any]:
        """Gets and acknowledges up to 100 messages, unless the options say otherwise."""
        defaults = {"count": 100, "ackmode": "ack_requeue_false", "encoding": "auto"}
        return self.post(path("queues", vhost, queue, "get"), defaults | options)

    def drain(self, vhost: str, queue: str) -> list[str]:
        return [message["payload"] for message in self.take(vhost, queue)]

    def add_user(self, name: str, password: str, *tags: str) -> "Api":
        """Creates or changes a user, and returns a client that logs in as it."""
        self.put(path("users", name), {"password": password, "tags": list(tags)})
        return self.as_user(name, password)

    def permit(
        self,
        user: str,
        vhost: str = "/",
        configure: str = EVERYTHING,
        write: str = EVERYTHING,
        read: str = EVERYTHING,
    ) -> None:
        rights = {"configure": configure, "write": write, "read": read}
        self.put(path("permissions", vhost, user), rights)
