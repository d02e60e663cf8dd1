"""ActiveMQ's Java client, in a virtual host of each test's own on the shared broker."""

from functools import partial

import pytest
from harness import jms


@pytest.fixture
def java(java_at, openwire_port, host):
    """Opens clients. Takes the options of `jms.Client`."""
    return partial(java_at, openwire_port, user=f"{host.name}:guest", password="guest")


@pytest.fixture
def client(java):
    return java()


@pytest.fixture
def orders():
    return jms.queue("orders")


@pytest.fixture
def stored(host):
    """The queue of `orders`, as an AMQP client and an operator see it."""
    return host.queue("orders")
