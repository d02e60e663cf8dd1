"""Webhooks, as their senders post them."""

import hmac
import http.client
from typing import Any

from harness.amqp import unique
from harness.api import Api, Response, path
from harness.broker import HOST
from harness.waiting import PATIENCE_S

# The one in GitHub's and Atlassian's examples.
SECRET = "It's a Secret to Everybody"


def signature(body: bytes, secret: str = SECRET) -> str:
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


def add_hook(api: Api, verify: str, **fields: Any) -> str:
    """By default it publishes to amq.topic, as the caller."""
    name = unique("hook")
    defaults = {"exchange": "amq.topic", "verify": verify, "secret": SECRET, "user": api.user}
    api.put(path("hooks", name), defaults | fields)
    return name


def deliver(port: int, hook: str, body: Any, headers: dict[str, str], method="POST") -> Response:
    """A body that is not bytes is sent in chunks."""
    connection = http.client.HTTPConnection(HOST, port, PATIENCE_S)
    try:
        encoded = {name: value.encode() for name, value in headers.items()}
        connection.request(method, f"/bus/hooks/{hook}", body, encoded)
        answer = connection.getresponse()
        return Response(f"{method} {hook}", answer.status, answer.headers, answer.read())
    finally:
        connection.close()
