"""Certificates made by the openssl command, and HTTP on a bare socket."""

import http.client
import json
import socket
import ssl
import subprocess
from pathlib import Path

from harness.broker import HOST, Broker
from harness.waiting import PATIENCE_S

GUEST = b"Authorization: Basic Z3Vlc3Q6Z3Vlc3Q=\r\n"
WHOAMI = b"GET /api/whoami HTTP/1.1\r\n" + GUEST + b"\r\n"
TLS = '[tls]\ncertificate = "server.pem"\nkey = "server.key"\n'
CURVE = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256")
RSA = ("-newkey", "rsa:2048")


def openssl(*arguments: object) -> None:
    subprocess.run(["openssl", *map(str, arguments)], check=True, capture_output=True)


class Authority:
    """Writes NAME.pem and NAME.key into its folder."""

    def __init__(self, folder: Path, name: str = "ca", parent: "Authority | None" = None) -> None:
        self.folder = folder
        self.certificate = folder / f"{name}.pem"
        self.key = folder / f"{name}.key"
        self._make(name, name, *CURVE, *(parent._signing() if parent else ()))

    def issue(self, name: str, common_name: str, kind: tuple[str, ...] = CURVE) -> Path:
        leaf = ("-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName=IP:{HOST}")
        self._make(name, common_name, *kind, *leaf, *self._signing())
        return self.folder / f"{name}.pem"

    def client(self, certificate: Path | None = None) -> ssl.SSLContext:
        """A client that trusts this authority alone."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.certificate)
        if certificate:
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
        return context

    def _signing(self) -> tuple[object, ...]:
        return "-CA", self.certificate, "-CAkey", self.key

    def _make(self, name: str, common_name: str, *options: object) -> None:
        files = ("-keyout", self.folder / f"{name}.key", "-out", self.folder / f"{name}.pem")
        subject = ("-utf8", "-subj", f"/O=Tests/CN={common_name}")
        openssl("req", "-x509", "-noenc", "-days", 30, *subject, *files, *options)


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
