from contextlib import ExitStack, closing

import pytest
from harness.amqp import Connection
from harness.broker import Broker
from harness.bus import PREFIX, Hub


@pytest.fixture(scope="module")
def shared_hub(tmp_path_factory):
    """One hub for all the tests of a module. They keep apart by their names."""
    with ExitStack() as stack:
        broker = stack.enter_context(closing(Broker(tmp_path_factory.mktemp("hub")))).start()

        def connect(**options):
            connection = Connection(broker.amqp_port, **options)
            stack.callback(connection.discard)
            return connection

        yield Hub(broker, connect, PREFIX)
