"""A broker of the test's own, the two ways to restart it, and clients for many messages."""

import pytest
from harness.amqp import depth, new_queue
from harness.bulk import Publisher, receive, subscribe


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


@pytest.fixture
def new_publisher(dial, broker, cleanup):
    def make(**options):
        publisher = Publisher(dial(broker), **options)
        cleanup.callback(publisher.close)
        return publisher

    return make


@pytest.fixture
def take_numbers(connect, dial, broker):
    """Consumes all that a queue holds now, and returns the numbers of the messages.

    `lost` of them are damaged, which the queue does not know until it comes to them.
    """

    def run(queue, lost=0):
        count = depth(connect(broker).channel(), queue) - lost
        return receive(subscribe(dial(broker).handshake(), queue), count)

    return run
