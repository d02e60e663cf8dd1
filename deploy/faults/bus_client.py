"""The bus over HTTP, at the cluster or at an adapter."""

import contextlib
import http.client
import time

from ..lab.cluster import basic_login
from .client import TIMEOUT_S, TURN_S, Login
from .stream import Stream


class Caller(http.client.HTTPConnection):
    def __init__(self, login: Login) -> None:
        super().__init__(login.host, login.port, TIMEOUT_S)
        self._login = basic_login(login.user, login.password)

    def call(
        self, method: str, target: str, body: bytes = b"", headers: dict[str, str] | None = None
    ) -> tuple[http.client.HTTPResponse, bytes]:
        self.request(method, target, body, self._login | (headers or {}))
        response = self.getresponse()
        content = response.read()
        if response.status >= 400:
            raise ConnectionError(f"{method} {target} gave {response.status}: {content[:300]!r}")
        return response, content


def send(login: Login, stream: Stream) -> None:
    """The bus keeps the order of one object's messages, and drops a resend by its id."""
    envelope = dict.fromkeys(("x-gmt-data-type", "x-gmt-object-id"), stream.name)
    envelope["x-gmt-data-action"] = "update"
    with contextlib.closing(Caller(login)) as caller:
        while not stream.is_over:
            for number in stream.due(window=1):
                headers = envelope | {"x-gmt-message-id": f"{stream.name}-{number}"}
                caller.call("POST", "/bus/messages", stream.body(number), headers)
                stream.confirm(number)
            time.sleep(TURN_S)


def receive(login: Login, stream: Stream) -> None:
    stream.is_subscribed = True
    with contextlib.closing(Caller(login)) as caller:
        while not stream.is_over:
            response, body = caller.call("GET", "/bus/messages?wait=1")
            if response.status == 200:
                number = stream.deliver(body)
                caller.call("POST", f"/bus/receipts/{response.headers['x-gmt-receipt']}")
                if number is not None:
                    stream.note("ack_confirmed", number)
