"""One shop that sends, and a new system with an endpoint for each thing that is tried."""

import itertools
import ssl
from dataclasses import dataclass

import pytest
from harness.bus import Hub, System
from harness.certificates import Authority
from harness.waiting import wait_until


@dataclass
class Pusher:
    hub: Hub
    shop: System
    numbers = itertools.count()

    def define(self, url, **fields):
        """Returns the data type that goes to this endpoint. A first failure is final."""
        name = f"erp-{next(self.numbers)}"
        policy = self.hub.retry_policy(then="park")
        self.hub.system(name, retry=policy, endpoint={"url": url} | fields)
        self.hub.route(name, name, when={"data_type": name})
        return name

    def send(self, name, body="a"):
        """Returns None for a delivery, or else the error's code and the recipient's words."""
        id = self.shop.send(body, data_type=name)
        ends = ("delivered", "parked")
        wait_until(lambda: self.hub.journey(id)["state"] in ends, "the message's end")
        if self.hub.journey(id)["state"] == "delivered":
            return None
        error = self.shop.receive()
        return error["error_code"], error.logs[-1]["text"]

    def __call__(self, url, **fields):
        return self.send(self.define(url, **fields))


@pytest.fixture
def push(hub):
    return Pusher(hub, hub.system("shop"))


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
def server_tls(authority):
    """Makes a server's side of TLS, for 127.0.0.1 and the name."""

    def make(name="server"):
        certificate = authority.issue("server", name)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, certificate.with_suffix(".key"))
        return context

    return make
