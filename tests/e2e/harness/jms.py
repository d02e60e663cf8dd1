"""ActiveMQ's Java client and Spring, driven from Python.

One JVM serves a process's tests. An `Object` stands for one of its objects, with its methods.
Texts, bytes, numbers and truth values are copied, and what Java throws is raised as `Thrown`.
"""

import atexit
import base64
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from harness.broker import HOST
from harness.waiting import PATIENCE_S

PUPPET = Path(__file__).parents[1] / "clients/java/Puppet.java"
ACTIVEMQ = "activemq-client geronimo-jms_1.1_spec geronimo-j2ee-management-1.1-spec hawtbuf"
SPRING = "jms core beans context aop transaction messaging"
JARS = [
    *ACTIVEMQ.split(),
    *(f"spring3-{name}" for name in SPRING.split()),
    *("commons-logging", "slf4j-api", "slf4j-nop"),
]
PATIENCE_MS = int(PATIENCE_S * 1000)
TRANSACTED, AUTO, CLIENT, DUPS_OK, INDIVIDUAL = range(5)
NON_PERSISTENT, PERSISTENT = 1, 2


class Object:
    def __init__(self, number: str, kind: str) -> None:
        self._number = number
        self.kind = kind.rpartition(".")[2]

    def __getattr__(self, method: str) -> Any:
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(call, self, method)

    def __iter__(self) -> Iterator[Any]:
        """Of an Enumeration."""
        while self.hasMoreElements():
            yield self.nextElement()

    def __str__(self) -> str:
        return str(self.toString())


class Thrown(Exception):
    """Its text is the class and the message, as in `javax.jms.JMSException: why`."""


@cache
def _jvm() -> "subprocess.Popen[str]":
    jars = os.pathsep.join(f"/usr/share/java/{name}.jar" for name in JARS)
    command = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", jars, str(PUPPET)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(process.kill)
    return process


def _write(value: Any) -> str:
    match value:
        case None:
            return "n"
        case bool():
            return f"b{str(value).lower()}"
        case int():
            return f"i{value}"
        case float():
            return f"d{value}"
        case bytes():
            return f"x{base64.b64encode(value).decode()}"
        case str():
            return f"s{_write(value.encode())[1:]}"
    return f"o{value._number}"


def _read(word: str) -> Any:
    readers: dict[str, Any] = {
        "n": lambda _: None,
        "b": lambda text: text == "true",
        "i": int,
        "d": float,
        "x": base64.b64decode,
        "s": lambda text: base64.b64decode(text).decode(),
        "o": lambda text: Object(*text.split(":")),
    }
    return readers[word[0]](word[1:])


def call(target: Object | str, method: str, *arguments: Any) -> Any:
    """A text as the target names a class."""
    process = _jvm()
    assert process.stdin and process.stdout
    try:
        print(*map(_write, (target, method, *arguments)), file=process.stdin, flush=True)
        answer = process.stdout.readline().strip()
    except BaseException:  # a test's timeout: the next test must not get this answer
        process.kill()
        _jvm.cache_clear()
        raise
    assert answer, "the JVM has ended"
    if answer.startswith("!"):
        raise Thrown(str(_read(answer[1:])))
    return _read(answer)


def new(name: str, *arguments: Any) -> Any:
    return call(name, "new", *arguments)


def queue(name: str) -> Any:
    return new("org.apache.activemq.command.ActiveMQQueue", name)


def topic(name: str) -> Any:
    return new("org.apache.activemq.command.ActiveMQTopic", name)


def body_of(message: Any) -> Any:
    """The text or the bytes, and None for no message."""
    if message is None:
        return None
    is_text = message.kind == "ActiveMQTextMessage"
    return message.getText() if is_text else call("Puppet", "bodyOf", message)


class Listener:
    """`java` implements that interface, and keeps the first argument of each call."""

    def __init__(self, interface: str = "javax.jms.MessageListener", fails: bool = False) -> None:
        self._heard = new("java.util.concurrent.LinkedBlockingQueue")
        self.java = call("Puppet", "listener", interface, self._heard, fails)

    def next(self) -> Any:
        unit = call("java.util.concurrent.TimeUnit", "valueOf", "MILLISECONDS")
        heard = self._heard.poll(PATIENCE_MS, unit)
        assert heard is not None, "the listener was not called"
        return heard


def factory(port: int, options: str = "", scheme: str = "tcp", failover: bool = False) -> Any:
    address = f"{scheme}://{HOST}:{port}"
    if failover:
        address = f"failover:({address})?maxReconnectDelay=50&timeout={PATIENCE_MS}"
        options = f"&{options}" if options else ""
    elif options:
        options = f"?{options}"
    return new("org.apache.activemq.ActiveMQConnectionFactory", address + options)


class Client:
    """A started connection with one session. Other keywords are those of `factory`."""

    def __init__(
        self,
        port: int,
        options: str = "",
        *,
        mode: int = AUTO,
        user: str | None = None,
        password: str | None = None,
        client_id: str | None = None,
        **transport: Any,
    ) -> None:
        self.connection = factory(port, options, **transport).createConnection(user, password)
        try:
            if client_id:
                self.connection.setClientID(client_id)
            self.connection.start()
            self.session = self.connection.createSession(mode == TRANSACTED, mode)
            self.producer = self.session.createProducer(None)
        except Thrown:
            self.close()
            raise

    def message(self, body: str | bytes, **properties: Any) -> Any:
        if isinstance(body, str):
            message = self.session.createTextMessage(body)
        else:
            message = self.session.createBytesMessage()
            message.writeBytes(body)
        for name, value in properties.items():
            message.setObjectProperty(name, value)
        return message

    def send(self, destination: Any, *bodies: str | bytes, **properties: Any) -> None:
        for body in bodies:
            self.producer.send(destination, self.message(body, **properties))

    def consumer(self, destination: Any, *more: Any) -> Any:
        return self.session.createConsumer(destination, *more)

    def errors(self) -> Listener:
        listener = Listener("javax.jms.ExceptionListener")
        self.connection.setExceptionListener(listener.java)
        return listener

    def sync(self) -> None:
        """Returns once the broker has handled all that was sent before."""
        self.session.createProducer(None).close()

    def close(self) -> None:
        with suppress(Thrown):
            self.connection.close()


def take(consumer: Any) -> Any:
    message = consumer.receive(PATIENCE_MS)
    assert message is not None, "no message came"
    return message


def bodies(consumer: Any, count: int) -> list[Any]:
    return [body_of(take(consumer)) for _ in range(count)]
