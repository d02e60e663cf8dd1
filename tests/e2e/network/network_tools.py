"""HTTP and TLS on a bare socket."""

import http.client
import json
import socket
import ssl

from harness.broker import HOST, Broker
from harness.waiting import PATIENCE_S

GUEST = b"Authorization: Basic Z3Vlc3Q6Z3Vlc3Q=\r\n"
WHOAMI = b"GET /api/whoami HTTP/1.1\r\n" + GUEST + b"\r\n"
TLS = '[tls]\ncertificate = "server.pem"\nkey = "server.key"\n'


def amqps_port(broker: Broker) -> int:
    return 5671 + broker.port_offset


def https_port(broker: Broker) -> int:
    return 15671 + broker.port_offset


def call(port: int, source: str = HOST) -> socket.socket:
    connection = socket.create_connection((HOST, port), PATIENCE_S, (source, 0))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def secure(connection: socket.socket, context: ssl.SSLContext) -> ssl.SSLSocket:
    return context.wrap_socket(connection, server_hostname=HOST, suppress_ragged_eofs=False)


def read_to_end(connection: socket.socket) -> bytes:
    return b"".join(iter(lambda: connection.recv(1 << 20), b""))


def ask(connection: socket.socket, request: bytes = WHOAMI) -> tuple[int, dict]:
    """Sends the bytes, and returns the status and the JSON of the one answer."""
    connection.sendall(request)
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.loads(response.read() or "{}")


def post(target: str, document: object, more: bytes = b"") -> bytes:
    body = json.dumps(document).encode()
    head = f"POST /api/{target} HTTP/1.1\r\nContent-Length: {len(body)}\r\n".encode()
    return head + GUEST + more + b"\r\n" + body


def move_to(client, connection: socket.socket):
    """Puts a raw AMQP client that has sent nothing yet on another socket."""
    client.close()
    client.socket = connection
    client._input = connection.makefile("rb")
    return client
