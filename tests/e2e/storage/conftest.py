"""A broker of the test's own, and the two ways to restart it."""

import pytest
from harness.amqp import new_queue


@pytest.fixture
def broker(new_broker):
    return new_broker().start()


@pytest.fixture
def connection(connect, broker):
    return connect(broker)


@pytest.fixture
def queue(channel):
    return new_queue(channel, durable=True)


@pytest.fixture(params=["kill", "sigterm"])
def restart(request, connect, broker):
    """Restarts the broker and returns a new confirming channel. The test runs once each way."""

    def run():
        broker.restart(kill=request.param == "kill")
        return connect(broker).confirming_channel()

    return run
