"""A shop and an ERP that each get all that the other sends, and what lies between them."""

import shutil
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness.broker import HOST, accepts
from harness.certificates import Authority
from harness.waiting import wait_until
from network.network_tools import TLS, https_port


@pytest.fixture
def shop(hub):
    return hub.system("adr:shop:0417")


@pytest.fixture
def erp(hub, shop):
    system = hub.system("adr:erp:main")
    hub.route("up", system.address, when={"source": shop.address})
    hub.route("down", shop.address, when={"source": system.address})
    return system


@pytest.fixture
def trade(erp):
    """Passes a message each way between the ERP and a client of the shop's adapter."""

    def run(till):
        till.send("a receipt")
        erp.send("a price")
        assert (erp.receive().text, till.receive().text) == ("a receipt", "a price")

    return run


@pytest.fixture
def authority(hub):
    return Authority(hub.broker.config_file.parent)


@pytest.fixture
def secure_url(hub, authority):
    """Gives the hub a certificate of `authority`."""
    authority.issue("server", "hub")
    hub.broker.config = TLS
    hub.broker.restart()
    return f"https://{HOST}:{https_port(hub.broker)}"


@dataclass
class Proxy:
    port: int
    log_file: Path

    def url(self, login: str = "shop:secret") -> str:
        return f"http://{login}@{HOST}:{self.port}"

    @property
    def tunnels(self) -> int:
        return self.log_file.read_text().count("Established connection to host")


@pytest.fixture
def proxy(tmp_path, cleanup):
    """Debian's tinyproxy."""
    with socket.create_server((HOST, 0)) as probe:
        made = Proxy(probe.getsockname()[1], tmp_path / "proxy.log")
    config = tmp_path / "tinyproxy.conf"
    config.write_text(
        f"Port {made.port}\nListen {HOST}\nBasicAuth shop secret\n"
        f'LogFile "{made.log_file}"\nLogLevel Connect\nTimeout 60\n'
    )
    assert shutil.which("tinyproxy"), "tinyproxy is missing: see tests/e2e/packages.txt"
    process = cleanup.enter_context(subprocess.Popen(["tinyproxy", "-d", "-c", config]))
    cleanup.callback(process.kill)
    wait_until(lambda: accepts(made.port), "the proxy to listen")
    return made
