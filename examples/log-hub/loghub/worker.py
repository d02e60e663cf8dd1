"""The two loops that the workers share: take messages from queues, or answer requests."""

import json
import logging
import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pika
from pika.adapters.blocking_connection import BlockingChannel

from loghub.settings import HOST, Settings

ID_HEADER = "x-gmt-message-id"  # for senders that cannot set AMQP's message_id
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Message:
    id: str
    key: str
    headers: dict[str, str]
    body: bytes
    reply_to: str
    correlation_id: str


@dataclass(frozen=True)
class Reply:
    body: bytes
    content_type: str
    status: str = "ok"

    @staticmethod
    def json(fields: dict[str, object], status: str = "ok") -> "Reply":
        return Reply(json.dumps(fields).encode(), "application/json", status)


class BadRequest(Exception):
    """The request's own fault. Its text goes back to the caller."""


def connect(settings: Settings, user: str) -> BlockingChannel:
    login = pika.PlainCredentials(user, settings.password(user))
    parameters = pika.ConnectionParameters(HOST, settings.port("amqp"), credentials=login)
    return pika.BlockingConnection(parameters).channel()


def consume(
    channel: BlockingChannel, queues: Sequence[str], handle: Callable[[Message], None]
) -> None:
    """Calls `handle` for each message until SIGTERM, and acknowledges only once it has returned.

    If it raises, the message is rejected, and the queue's retry policy brings it back later. If the
    process dies, the broker gives the message to another worker.
    """
    running = True

    def stop(*_: object) -> None:
        nonlocal running
        running = False

    def on_message(_: BlockingChannel, delivery: Any, properties: Any, body: bytes) -> None:
        message = _message(delivery, properties, body)
        try:
            handle(message)
        except Exception:
            log.exception("could not handle the message %r", message.id)
            channel.basic_reject(delivery.delivery_tag, requeue=False)
        else:
            channel.basic_ack(delivery.delivery_tag)

    signal.signal(signal.SIGTERM, stop)
    # One message at a time from each queue, so that the next goes to whichever worker is free.
    channel.basic_qos(prefetch_count=1)
    for queue in queues:
        channel.basic_consume(queue, on_message)
    print("ready", flush=True)
    while running and channel.consumer_tags:
        channel.connection.process_data_events(time_limit=0.1)
    channel.connection.close()


def serve(channel: BlockingChannel, queue: str, answer: Callable[[Message], Reply]) -> None:
    """Sends each request's caller what `answer` returns, or an error if it raises."""

    def handle(request: Message) -> None:
        # Otherwise a caller could have us write to a queue that it has no right to.
        if not request.reply_to.startswith("amq.gen-"):
            log.warning("dropped %r, whose reply_to is not an anonymous queue", request.id)
            return
        try:
            reply = answer(request)
        except BadRequest as error:
            reply = Reply.json({"error": str(error)[:1000]}, "error")
        except Exception:
            log.exception("could not answer the request %r", request.id)
            reply = Reply.json({"error": "the worker failed; its log says why"}, "error")
        properties = pika.BasicProperties(
            type=reply.status,
            content_type=reply.content_type,
            correlation_id=request.correlation_id,
        )
        channel.basic_publish("", request.reply_to, reply.body, properties)

    channel.confirm_delivery()  # so the broker has the reply before the request is acknowledged
    consume(channel, [queue], handle)


def _message(delivery: Any, properties: Any, body: bytes) -> Message:
    headers = {_text(name): _text(value) for name, value in (properties.headers or {}).items()}
    return Message(
        id=_text(properties.message_id or headers.get(ID_HEADER)),
        key=_text(delivery.routing_key),
        headers=headers,
        body=body,
        reply_to=_text(properties.reply_to),
        correlation_id=_text(properties.correlation_id),
    )


def _text(value: object) -> str:
    """pika gives bytes for a text that is not UTF-8, and None for a missing property."""
    if isinstance(value, bytes):
        return value.decode(errors="ignore")
    return "" if value is None else str(value)
