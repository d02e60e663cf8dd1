"""What a broker says to a login over AMQP, and RabbitMQ's way of hashing a password."""

import base64
import hashlib

import pytest
from pika import exceptions, spec

from harness.amqp import Connection, close_fields
from harness.raw_amqp import RawClient
from harness.waiting import wait_until

LOGIN_REFUSAL = (
    "ACCESS_REFUSED - Login was refused using authentication mechanism PLAIN. "
    "For details see the broker logfile."
)


def rabbit_hash(password: str, algorithm: str = "sha256") -> str:
    salt = b"\x90\x8d\xc6\x0a"
    digest = hashlib.new(algorithm, salt + password.encode()).digest()
    return base64.b64encode(salt + digest).decode()


def log_in(client: RawClient, user: str, password: str) -> None:
    client.log_in(response=f"\0{user}\0{password}".encode())


def expect_refused_login(client: RawClient, user: str, password: str) -> None:
    log_in(client, user, password)
    client.expect_connection_error(None, 403, LOGIN_REFUSAL)


def expect_refused_vhost(
    client: RawClient, vhost: str, user: str, password: str, detail: str = ""
) -> None:
    log_in(client, user, password)
    client.tune()
    client.send(spec.Connection.Open(vhost), channel=0)
    text = f"NOT_ALLOWED - access to vhost '{vhost}' refused for user '{user}'{detail}"
    client.expect_connection_error(spec.Connection.Open, 530, text)


def wait_for_forced_close(connection: Connection) -> str:
    """Waits for the broker to close the connection with 320, and returns its text."""
    with pytest.raises(exceptions.ConnectionClosedByBroker):
        wait_until(connection.process_data_events, "the broker to close the connection")
    code, text, *_ = close_fields(connection.last_close)
    assert code == 320, text
    return text
