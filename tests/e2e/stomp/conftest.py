import pytest
from harness.amqp import unique
from stomp_tools import Stomp


@pytest.fixture
def call(request, cleanup):
    """Opens raw clients, with nothing sent yet, to `broker` or to the shared one."""

    def make(broker=None):
        client = Stomp.call(broker.stomp_port if broker else request.getfixturevalue("stomp_port"))
        cleanup.callback(client.close)
        return client

    return make


@pytest.fixture
def log_in(call):
    def make(version="1.2", broker=None, **headers):
        client = call(broker)
        client.greet(version, **headers)
        client.connected = client.read("CONNECTED")
        return client

    return make


@pytest.fixture
def client(log_in):
    return log_in()


@pytest.fixture
def name():
    return unique("stomp")
