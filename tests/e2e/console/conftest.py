from contextlib import ExitStack, closing

import pytest

from harness.amqp import Connection
from harness.broker import Broker
from harness.bus import PREFIX, Hub
from harness.console import Console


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


@pytest.fixture
def open_console(browser, cleanup):
    """Opens a route with the port and the login of an `Api`. Takes the options of `Console`.

    The test fails if the page throws, logs an error, breaks its policy or calls another host.
    """

    def make(login, route="/", **options):
        console = Console(browser, login.port, route, **options)
        cleanup.callback(console.close)
        if login.user:
            console.log_in(login)
        return console

    return make
