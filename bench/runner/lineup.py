"""The brokers that can be measured: how each is started, and where it listens."""

import argparse
import random
import shlex
import socket
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path

from .errors import BenchError

WAYBILL = "waybill"
PROTOCOLS = ("amqp", "amqp1", "mqtt", "stomp", "openwire", "nats", "relay")
WAYBILL_PROTOCOLS = ("amqp", "amqp1", "mqtt", "stomp", "openwire")
PEER_PROTOCOLS = {
    "rabbitmq": ("amqp", "amqp1", "mqtt", "stomp"),
    "nats": ("nats",),
    "mosquitto": ("mqtt",),
    "activemq": ("stomp", "openwire"),
    "relay": ("relay",),
}
USUAL_PORTS = {
    "amqp": 5672,
    "amqp1": 5672,
    "mqtt": 1883,
    "stomp": 61613,
    "openwire": 61616,
    "nats": 4222,
    "relay": 5790,
}
HTTP_PORT = 15672
HAS_TLS = (WAYBILL, "rabbitmq")
UNMEASURED_PORTS = (4369, 5671, 8883, 15671, 61614, 61617, HTTP_PORT, 15674, 15675, 25672)
# These move every port away from all the usual ones and from Linux's ephemeral range, and keep
# 61616 a port. The end-to-end tests have the offsets below them.
OFFSETS = range(2500, 3500)
PEER_SCRIPTS = Path(__file__).resolve().parent.parent / "peers"


@dataclass(frozen=True)
class Entrant:
    name: str
    ports: dict[str, int]  # by protocol
    command: list[str]  # becomes the broker, in the foreground; {data} stands for its folder
    install: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)  # for the generator, by protocol
    files: dict[str, str] = field(default_factory=dict)  # written into its folder, by name
    keeps_trace_log: bool = False


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def free_offset() -> int:
    for offset in random.sample(OFFSETS, len(OFFSETS)):
        if all(is_free(port + offset) for port in (*USUAL_PORTS.values(), *UNMEASURED_PORTS)):
            return offset
    raise BenchError("found no free ports")


def ports_of(protocols: tuple[str, ...], offset: int) -> dict[str, int]:
    return {protocol: USUAL_PORTS[protocol] + offset for protocol in protocols}


def waybill(build: Path, offset: int) -> Entrant:
    flags = ["--dev", "--data", "{data}", "--port-offset", str(offset)]
    command = [str(build / "waybill"), "serve", *flags]
    return Entrant(WAYBILL, ports_of(WAYBILL_PROTOCOLS, offset), command)


def with_http(entrant: Entrant) -> Entrant:
    """The API's port is as far from its usual one as AMQP's is."""
    offset = entrant.ports["amqp"] - USUAL_PORTS["amqp"]
    return replace(entrant, ports=entrant.ports | {"http": HTTP_PORT + offset})


def with_trace_log(entrant: Entrant) -> Entrant:
    """The log is in Waybill's data folder, so it is on the disk that is measured."""
    return replace(
        with_http(entrant),
        command=[*entrant.command, "--config", "{data}/waybill.toml"],
        files={"waybill.toml": '[trace]\nlog = "trace.jsonl"\n'},
        keeps_trace_log=True,
    )


def with_tls(entrant: Entrant) -> Entrant:
    """It then speaks only AMQP 0-9-1."""
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -keyout -"
    both = subprocess.run(make.split(), capture_output=True, text=True, check=True).stdout
    port = entrant.ports["amqp"] - 1
    settings = {
        "waybill.toml": '[tls]\ncertificate = "tls.pem"\nkey = "tls.pem"\n',
        "extra.conf": f"listeners.ssl.1 = 127.0.0.1:{port}\nssl_options.verify = verify_none\n"
        "ssl_options.fail_if_no_peer_cert = false\n"
        "ssl_options.certfile = {data}/tls.pem\nssl_options.keyfile = {data}/tls.pem\n",
    }
    flags = ["--config", "{data}/waybill.toml"] if entrant.name == WAYBILL else []
    return replace(
        entrant,
        ports={"amqp": port},
        command=[*entrant.command, *flags],
        options={"amqp": f"{entrant.options.get('amqp', '')} --tls"},
        files=settings | {"tls.pem": both},
    )


def peer(name: str, build: Path, offset: int) -> Entrant:
    ports = ports_of(PEER_PROTOCOLS[name], offset)
    if name == "relay":
        return Entrant(name, ports, [str(build / "bench/relay"), str(ports[name]), "{data}/log"])
    script = str(PEER_SCRIPTS / name)
    options = dict.fromkeys(("amqp", "amqp1"), "--queue-type classic") if name == "rabbitmq" else {}
    return Entrant(name, ports, [script, "{data}", str(offset)], [script, "--install"], options)


def parse_peers(text: str) -> list[str]:
    names = [] if text == "none" else text.split(",")
    for name in names:
        if name not in PEER_PROTOCOLS:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(PEER_PROTOCOLS)}")
    return names


def parse_entrant(text: str) -> Entrant:
    """Reads NAME=PROTOCOL:PORT:COMMAND."""
    name, _, rest = text.partition("=")
    protocol, _, rest = rest.partition(":")
    port, _, command = rest.partition(":")
    if not (name and port.isdecimal() and 0 < int(port) < 65536 and command.strip()):
        raise argparse.ArgumentTypeError("expected NAME=PROTOCOL:PORT:'start command'")
    if protocol not in PROTOCOLS:
        raise argparse.ArgumentTypeError(f"{protocol!r} is not one of {', '.join(PROTOCOLS)}")
    return Entrant(name, {protocol: int(port)}, shlex.split(command))
