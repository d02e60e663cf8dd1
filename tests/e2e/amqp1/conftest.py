"""Proton's clients, by default in the test's own virtual host on the shared broker."""

import pytest
from harness.amqp1 import Client


@pytest.fixture
def dial_1(request, cleanup):
    """Opens clients to `broker`, or to the shared one. Takes the options of `Client`."""

    def make(broker=None, **options):
        port = broker.amqp_port if broker else request.getfixturevalue("amqp_port")
        made = Client(port, **options)
        cleanup.callback(made.drop)
        return made

    return make


@pytest.fixture
def new_client(dial_1, host):
    return lambda **options: dial_1(hostname=f"vhost:{host.name}", **options)


@pytest.fixture
def client(new_client):
    return new_client()


@pytest.fixture
def orders(host):
    return host.queue("orders")


@pytest.fixture
def sender(client, orders):
    return client.sender("orders")


@pytest.fixture
def receiver(client, orders):
    return client.receiver("orders")
