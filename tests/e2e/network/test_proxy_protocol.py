"""The PROXY protocol. The trusted proxy calls from another loopback address than other clients."""

import socket
import struct

import pytest
from harness.api import Api
from harness.raw_amqp import PROTOCOL_HEADER
from network_tools import WHOAMI, amqps_port, ask, call, move_to, read_to_end, secure

pytestmark = pytest.mark.waybill_only

PROXY = "127.0.0.2"
TRUST = 'proxy_from = ["127.0.0.2/31"]\n'
TEXT = b"PROXY TCP4 192.0.2.1 192.0.2.2 12345 5672\r\n"
SIGNATURE = b"\r\n\r\n\0\r\nQUIT\n"


def binary(family, client, extras=b""):
    address = socket.inet_pton(family, client)
    rest = address * 2 + struct.pack(">HH", 12345, 5672) + extras
    transport = 0x11 if family == socket.AF_INET else 0x21
    return SIGNATURE + struct.pack(">BBH", 0x21, transport, len(rest)) + rest


@pytest.fixture
def api(broker, authority):
    """Starts the broker with a user `shop`, since guest may not log in from afar."""
    broker.config += f"[amqp]\n{TRUST}[http]\n{TRUST}"
    api = Api(broker.start().http_port)
    api.add_user("shop", "secret", "management")
    api.permit("shop")
    return api


def peer_of(api, client):
    client.log_in(response=b"\0shop\0secret")
    client.tune()
    client.open()
    (listed,) = api.get("connections")
    return listed["peer_host"], listed["peer_port"]


@pytest.mark.parametrize("tls", [False, True], ids=["plain", "tls"])
@pytest.mark.parametrize(
    ("header", "host"),
    [
        (TEXT, "192.0.2.1"),
        (binary(socket.AF_INET, "192.0.2.1", b"\x04\x07\xd0" + bytes(2000)), "192.0.2.1"),
        (binary(socket.AF_INET6, "2001:db8::1"), "2001:db8::1"),
        (binary(socket.AF_INET6, "::ffff:192.0.2.1"), "192.0.2.1"),
    ],
    ids=["text", "binary-with-extras", "ipv6", "mapped"],
)
def test_connection_is_listed_with_the_clients_address(
    broker, authority, api, dial, header, host, tls
):
    connection = call(amqps_port(broker) if tls else broker.amqp_port, PROXY)
    for start in range(0, len(header), 7):
        connection.sendall(header[start : start + 7])
    if tls:
        connection = secure(connection, authority.client())
    assert peer_of(api, move_to(dial(broker), connection)) == (host, 12345)


def test_proxy_that_speaks_for_itself_keeps_its_address(broker, api, dial):
    connection = call(broker.amqp_port, PROXY)
    connection.sendall(SIGNATURE + b"\x20\0\0\0")
    assert peer_of(api, move_to(dial(broker), connection)) == connection.getsockname()


def test_http_login_is_judged_by_the_clients_address(broker, api):
    with call(broker.http_port, PROXY) as connection:
        assert ask(connection, TEXT + WHOAMI)[0] == 401
    with call(broker.http_port, PROXY) as connection:
        assert ask(connection, TEXT.replace(b"192.0.2.1", b"127.0.0.9") + WHOAMI)[0] == 200


def test_header_from_another_address_is_not_believed(broker, api):
    with call(broker.http_port) as connection:
        assert ask(connection, TEXT + WHOAMI)[0] == 400
    with call(broker.amqp_port) as connection:
        connection.sendall(TEXT + PROTOCOL_HEADER)
        assert read_to_end(connection) == PROTOCOL_HEADER


@pytest.mark.parametrize(
    "start",
    [b"", b"PROXY TCP4 nonsense\r\n", b"PROXY " + b"x" * 200, SIGNATURE + b"\x21\x11\0\0"],
    ids=["missing", "nonsense", "long", "short"],
)
def test_bad_header_closes_the_connection(broker, api, start):
    with call(broker.amqp_port, PROXY) as connection:
        connection.sendall(start + PROTOCOL_HEADER)
        assert read_to_end(connection) == b""
    assert f"closing the connection from {PROXY}" in broker.stderr


def test_unfinished_header_times_out(broker):
    broker.config = f'[amqp]\nhandshake_timeout = "300ms"\n{TRUST}'
    with call(broker.start().amqp_port, PROXY) as connection:
        connection.sendall(TEXT[:-1])
        assert read_to_end(connection) == b""
