"""An AMQP 1.0 client: Qpid Proton's Python engine on a socket, with calls that wait."""

import select
import socket
import ssl
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import proton
from proton import Delivery, Described, Endpoint, Link, Message, Terminus, symbol, ulong

from harness.amqp import unique
from harness.broker import HOST
from harness.waiting import PATIENCE_S

SELECTOR = ulong(0x468C_0000_0004)
NO_LOCAL = ulong(0x468C_0000_0003)
DECLARE, DISCHARGE, DECLARED, TRANSACTIONAL = map(ulong, range(0x31, 0x35))


class Failed(Exception):
    """The broker has ended a connection or a link, or rejected a message."""

    def __init__(self, condition: proton.Condition | None) -> None:
        self.condition = condition
        super().__init__(f"{condition.name}: {condition.description}" if condition else "no error")


def symbols(names: Iterable[str]) -> proton.Array:
    return proton.Array(proton.UNDESCRIBED, proton.Data.SYMBOL, *map(symbol, names))


def message(body: Any = None, **fields: Any) -> Message:
    """Durable, and with bytes in a data section, unless the fields say otherwise."""
    made = Message(body=body, **{"durable": True, "inferred": isinstance(body, bytes)} | fields)
    if made.annotations:
        made.annotations = {symbol(name): value for name, value in made.annotations.items()}
    return made


class Client:
    """With no user it logs in by `mechanism`, and with None for that it skips SASL."""

    def __init__(
        self,
        port: int,
        user: str | None = "guest",
        password: str = "guest",
        *,
        mechanism: str | None = "PLAIN",
        hostname: str = HOST,
        container: str | None = None,
        capabilities: Iterable[str] = (),
        tls: ssl.SSLContext | None = None,
        window_frames: int | None = None,
        **transport: Any,
    ) -> None:
        self.socket = socket.create_connection((HOST, port), PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=HOST)
        self.connection, self.transport = proton.Connection(), proton.Transport()
        self.connection.container = container or unique("container")
        self.connection.hostname = hostname
        if capabilities:
            self.connection.desired_capabilities = symbols(capabilities)
        if user:
            self.connection.user, self.connection.password = user, password
        if mechanism:
            self.transport.sasl().allow_insecure_mechs = True
            self.transport.sasl().allowed_mechs(mechanism)
        for name, value in transport.items():
            setattr(self.transport, name, value)
        self.transport.bind(self.connection)
        self.connection.open()
        self.session = self.connection.session()
        if window_frames:
            self.session.incoming_capacity = window_frames * self.transport.max_frame_size
        self.session.open()
        self._coordinator: Sender | None = None
        try:
            self.wait(lambda: self.session.state & Endpoint.REMOTE_ACTIVE)
        except Exception:
            self.drop()
            raise

    def flush(self) -> None:
        while (size := self.transport.pending()) > 0:
            self.socket.sendall(self.transport.peek(size))
            self.transport.pop(size)

    def pump(self, timeout_s: float) -> None:
        self.transport.tick(time.monotonic())
        self.flush()
        if self.transport.capacity() < 0:
            return
        is_buffered = isinstance(self.socket, ssl.SSLSocket) and self.socket.pending()
        if is_buffered or select.select([self.socket], [], [], timeout_s)[0]:
            if data := self.socket.recv(self.transport.capacity()):
                self.transport.push(data)
            else:
                self.transport.close_tail()

    def wait(self, condition: Callable[[], Any], link: Link | None = None) -> Any:
        """Raises `Failed` if the connection, or that link, ends first."""
        deadline = time.monotonic() + PATIENCE_S
        while not (result := condition()):
            if link is not None and link.state & Endpoint.REMOTE_CLOSED:
                raise Failed(link.remote_condition)
            if self.transport.capacity() < 0:
                raise Failed(self.connection.remote_condition or self.transport.condition)
            assert time.monotonic() < deadline, "the broker did not answer"
            self.pump(0.05)
        return result

    def close(self) -> None:
        """Waits for the broker's own close."""
        self.connection.close()
        self.wait(lambda: self.connection.state & Endpoint.REMOTE_CLOSED)
        self.drop()

    def drop(self) -> None:
        self.socket.close()

    def sender(self, address: str | None, *capabilities: str, **options: Any) -> "Sender":
        """The options are `name`, `presettled` and the attributes of a terminus."""
        link = self.session.sender(options.pop("name", unique("sender")))
        return Sender(self, self._attach(link, link.target, address, capabilities, options))

    def receiver(
        self,
        address: str | None,
        *capabilities: str,
        credit: int = 0,
        selector: str | None = None,
        filters: dict[str, Any] | None = None,
        priority: int | None = None,
        max_message_size: int = 0,
        **options: Any,
    ) -> "Receiver":
        link = self.session.receiver(options.pop("name", unique("receiver")))
        link.max_message_size = max_message_size
        if selector:
            filters = {"jms-selector": Described(SELECTOR, selector)}
        if filters:
            link.source.filter.put_dict({symbol(name): value for name, value in filters.items()})
        if priority is not None:
            link.properties = {symbol("priority"): priority}
        link.flow(credit)
        return Receiver(self, self._attach(link, link.source, address, capabilities, options))

    def begin(self) -> "Transaction":
        self._coordinator = self._coordinator or self.sender(None, type=Terminus.COORDINATOR)
        return Transaction(self._coordinator)

    def _attach(
        self,
        link: Link,
        terminus: Terminus,
        address: str | None,
        capabilities: tuple[str, ...],
        options: dict[str, Any],
    ) -> Link:
        terminus.address = address
        if capabilities:
            terminus.capabilities.put_object(symbols(capabilities))
        if options.pop("presettled", False):
            link.snd_settle_mode = Link.SND_SETTLED
        for name, value in options.items():
            setattr(terminus, name, value)
        link.open()
        self.wait(lambda: not link.state & Endpoint.REMOTE_UNINIT)
        theirs = link.remote_target if link.is_sender else link.remote_source
        if theirs.type == Terminus.UNSPECIFIED:
            try:
                self.wait(lambda: False, link)
            finally:
                link.close()
        return link


@dataclass
class Attached:
    client: Client
    link: Link

    def wait(self, condition: Callable[[], Any]) -> Any:
        return self.client.wait(condition, self.link)

    def close(self) -> None:
        """Raises the error that the broker's answer has."""
        self.link.close()
        self.client.wait(lambda: self.link.state & Endpoint.REMOTE_CLOSED)
        if self.link.remote_condition:
            raise Failed(self.link.remote_condition)

    def detach(self) -> None:
        """A durable subscription stays. Proton has no state for the answer, so another follows."""
        self.link.detach()
        self.client.flush()
        self.client.sender(None).close()


class Sender(Attached):
    def start(self, content: Any, transaction: "Transaction | None" = None) -> Delivery:
        """Takes a message, a body for one, or a bytearray that is encoded already."""
        if not isinstance(content, Message | bytearray):
            content = message(content)
        self.wait(lambda: self.link.credit > 0)
        delivery = self.link.delivery(self.link.delivery_tag())
        if transaction:
            delivery.local.data = [transaction.id]
            delivery.update(TRANSACTIONAL)
        self.link.stream(content.encode() if isinstance(content, Message) else bytes(content))
        self.link.advance()
        if self.link.snd_settle_mode == Link.SND_SETTLED:
            delivery.settle()
        return delivery

    def send(self, *contents: Any, transaction: "Transaction | None" = None) -> Delivery:
        """Waits until all are settled, and returns the last. A rejection raises `Failed`."""
        deliveries = [self.start(content, transaction) for content in contents]
        for delivery in deliveries:
            self.wait(lambda: delivery.settled)  # noqa: B023
            if delivery.remote_state == Delivery.REJECTED:
                raise Failed(delivery.remote.condition)
        return deliveries[-1]


@dataclass
class Received:
    receiver: "Receiver"
    delivery: Delivery
    encoded: bytes
    message: Message

    @property
    def body(self) -> Any:
        return self.message.body

    def settle(self, state: Any = Delivery.ACCEPTED, **modified: bool) -> None:
        for name, value in modified.items():
            setattr(self.delivery.local, name, value)
        if state:
            self.delivery.update(state)
        self.delivery.settle()
        self.receiver.client.flush()


class Receiver(Attached):
    def take(self) -> Received:
        """Gives one credit if there is none, and leaves the message unsettled."""
        if self.link.credit == 0:
            self.link.flow(1)
        encoded = b""

        def is_whole() -> bool:
            nonlocal encoded
            if delivery := self.link.current:
                encoded += self.link.recv(delivery.pending) or b""
            return bool(delivery) and not delivery.partial

        self.wait(is_whole)
        delivery, decoded = self.link.current, Message()
        self.link.advance()
        decoded.decode(encoded)
        return Received(self, delivery, encoded, decoded)

    def drain(self, credit: int = 1000) -> list[Received]:
        """All that there is for it now, unsettled."""
        self.link.drain(credit)
        taken = []
        while self.wait(lambda: self.link.queued or not self.link.credit) and self.link.queued:
            taken.append(self.take())
        self.link.drain_mode = False
        return taken

    def bodies(self) -> list[Any]:
        """Of all that there is for it now, which it accepts."""
        taken = self.drain()
        for each in taken:
            each.settle()
        return [each.body for each in taken]


class Transaction:
    def __init__(self, coordinator: Sender, global_id: bytes | None = None) -> None:
        self._coordinator = coordinator
        declared = coordinator.send(Message(body=Described(DECLARE, [global_id])))
        assert declared.remote_state == DECLARED
        (self.id,) = declared.remote.data

    def accept(self, received: Received, settled: bool = True) -> None:
        received.delivery.local.data = [self.id, Described(ulong(Delivery.ACCEPTED), [])]
        received.delivery.update(TRANSACTIONAL)
        if settled:
            received.delivery.settle()
        received.receiver.client.flush()

    def commit(self) -> None:
        self._coordinator.send(Message(body=Described(DISCHARGE, [self.id, False])))

    def roll_back(self) -> None:
        self._coordinator.send(Message(body=Described(DISCHARGE, [self.id, True])))
