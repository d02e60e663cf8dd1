"""What the world outside sends: a syslog line, a GitHub webhook, a request to a worker."""

import hmac
import json
import re
import socket
import uuid
from contextlib import closing
from datetime import UTC, datetime
from http.client import HTTPConnection

import pika

from loghub.settings import HOST, Settings
from loghub.worker import connect

LEVELS = ["emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"]
TIMEOUT_S = 30  # as long as a request's TTL


class Refused(Exception):
    """The other side said no, or nothing."""


def send_log(settings: Settings, host: str, service: str, level: str, text: str) -> str:
    """Sends syslog-ng a line in the format of RFC 5424, and returns the message's id."""
    if not all(re.fullmatch("[!-~]+", name) for name in (host, service)):
        raise Refused("syslog takes only ASCII, with no spaces, for a host and a service")
    message_id = str(uuid.uuid4())
    priority = 8 + LEVELS.index(level)  # 8 is the facility "user"
    now = datetime.now(UTC).isoformat()
    line = f'<{priority}>1 {now} {host} {service} - - [hub@32473 id="{message_id}"] {text}'
    with socket.create_connection((HOST, settings.port("syslog")), TIMEOUT_S) as connection:
        connection.sendall(line.replace("\n", " ").encode(errors="replace") + b"\n")
    return message_id


def send_push(settings: Settings, body: bytes) -> str:
    """Posts a push event, signed as GitHub signs it, and returns the message's id."""
    message_id = str(uuid.uuid4())
    signature = hmac.new(settings.password("webhook").encode(), body, "sha256").hexdigest()
    headers = {
        "Content-Type": "application/json",
        "X-GitHub-Event": "push",
        "X-GitHub-Delivery": message_id,
        "X-Hub-Signature-256": f"sha256={signature}",
    }
    with closing(HTTPConnection(HOST, settings.port("http"), TIMEOUT_S)) as connection:
        connection.request("POST", "/bus/hooks/github", body, headers)
        response = connection.getresponse()
        if response.status != 200:
            raise Refused(f"{response.status}: {response.read().decode(errors='replace')}")
    return message_id


def call(settings: Settings, exchange: str, service: str, body: bytes, **headers: str) -> bytes:
    """Sends a request, and waits for its reply on an anonymous queue."""
    channel = connect(settings, "client")
    with channel.connection:
        replies = channel.queue_declare("", exclusive=True).method.queue
        request_id = str(uuid.uuid4())
        properties = pika.BasicProperties(
            message_id=request_id, correlation_id=request_id, reply_to=replies, headers=headers
        )
        channel.basic_publish(exchange, f"eu.r6d.laptop.{service}", body, properties)
        # The queue is this request's alone. One that is shared needs correlation_id compared.
        incoming = channel.consume(replies, auto_ack=True, inactivity_timeout=TIMEOUT_S)
        delivery, properties, reply = next(incoming)
    if delivery is None:
        raise Refused(f"no reply in {TIMEOUT_S} s; try: waybill trace {request_id}")
    if properties.type == "error":
        raise Refused(json.loads(reply)["error"])
    return bytes(reply)
