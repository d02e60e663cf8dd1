"""Fixtures of the end-to-end tests.

WAYBILL names the executable (build/release/waybill by default). WAYBILL_TEST_AMQP_PORT points the
tests at a broker that already runs on 127.0.0.1 with guest/guest, and has its HTTP API 10,000 ports
higher. That is how the expectations are checked against RabbitMQ 4.2, where everything selected by
`-m "not waybill_only"` must pass.
"""

import itertools
import os
from contextlib import ExitStack, closing
from functools import partial

import pytest

pytest.register_assert_rewrite("harness")

from harness import jms  # noqa: E402
from harness.adapter import Adapter, settings_for  # noqa: E402
from harness.amqp import Connection, new_queue, unique  # noqa: E402
from harness.api import Api, path  # noqa: E402
from harness.broker import (  # noqa: E402
    AMQP_PORT,
    HOST,
    HTTP_PORT,
    MQTT_PORT,
    OPENWIRE_PORT,
    STOMP_PORT,
    Broker,
)
from harness.browser import Browser  # noqa: E402
from harness.bus import PREFIX, Hub  # noqa: E402
from harness.console import Console  # noqa: E402
from harness.endpoint import Endpoint  # noqa: E402
from harness.host import Host  # noqa: E402
from harness.raw_amqp import RawClient  # noqa: E402
from harness.relay import Relay  # noqa: E402
from harness.speakers import SENDERS  # noqa: E402
from harness.telegram import Telegram  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--shared-only", action="store_true", help="leave out what starts a broker")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--shared-only", False):
        items[:] = [item for item in items if "new_broker" not in item.fixturenames]


@pytest.fixture(scope="session")
def amqp_port(tmp_path_factory):
    """The port of the broker that most tests share. They keep apart by using unique names."""
    if port := os.environ.get("WAYBILL_TEST_AMQP_PORT"):
        yield int(port)
        return
    broker = Broker(tmp_path_factory.mktemp("shared-broker"))
    try:
        yield broker.start().amqp_port
    finally:
        broker.close()


@pytest.fixture(scope="session")
def stomp_port(amqp_port):
    return amqp_port - AMQP_PORT + STOMP_PORT


@pytest.fixture(scope="session")
def mqtt_port(amqp_port):
    return amqp_port - AMQP_PORT + MQTT_PORT


@pytest.fixture(scope="session")
def openwire_port(amqp_port):
    return amqp_port - AMQP_PORT + OPENWIRE_PORT


@pytest.fixture(scope="session")
def ws_url(api):
    return f"ws://{HOST}:{api.port}/ws"


@pytest.fixture(scope="session")
def api(amqp_port):
    """The shared broker's HTTP API, as guest. For another broker, use `Api(broker.http_port)`."""
    return Api(amqp_port - AMQP_PORT + HTTP_PORT)


@pytest.fixture
def cleanup():
    """Closes a test's clients and brokers, newest first."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def new_broker(tmp_path, cleanup):
    """Makes brokers of the test's own, not yet started. Takes the options of `Broker`."""
    numbers = itertools.count(1)

    def make(**options):
        broker = Broker(tmp_path / f"broker-{next(numbers)}", **options)
        cleanup.callback(broker.close)
        return broker

    return make


@pytest.fixture
def connect(request, cleanup):
    """Opens pika connections to `broker`, or to the shared one."""

    def make(broker=None, **options):
        port = broker.amqp_port if broker else request.getfixturevalue("amqp_port")
        connection = Connection(port, **options)
        cleanup.callback(connection.discard)
        return connection

    return make


@pytest.fixture
def dial(request, cleanup):
    """Opens raw clients, with nothing sent yet, to `broker` or to the shared one."""

    def make(broker=None):
        client = RawClient(broker.amqp_port if broker else request.getfixturevalue("amqp_port"))
        cleanup.callback(client.close)
        return client

    return make


@pytest.fixture
def connection(connect):
    return connect()


@pytest.fixture
def channel(connection):
    """In confirm mode, so a message is in its queues when the publish returns."""
    return connection.confirming_channel()


@pytest.fixture
def queue(channel):
    return new_queue(channel)


@pytest.fixture
def raw(dial):
    """A raw client that is logged in, with channel 1 open."""
    return dial().handshake()


@pytest.fixture
def vhost(api, cleanup):
    """A new virtual host on the shared broker, in which guest may do everything."""
    name = unique("vhost")
    api.put(path("vhosts", name))
    cleanup.callback(api.request, "DELETE", path("vhosts", name))
    return name


@pytest.fixture
def new_user(api, cleanup):
    """Makes users on the shared broker, and returns an `Api` that logs in as each.

    With `vhost`, the user gets rights there: all but those narrowed by configure, write and read.
    """

    def make(*tags, vhost=None, **rights):
        user = api.add_user(unique("user"), unique("password"), *tags)
        cleanup.callback(api.request, "DELETE", path("users", user.user))
        if vhost:
            api.permit(user.user, vhost, **rights)
        return user

    return make


@pytest.fixture
def own_broker(new_broker):
    """A started broker of the test's own."""
    return new_broker().start()


@pytest.fixture
def own_api(own_broker):
    return Api(own_broker.http_port)


@pytest.fixture
def host(api, connect, cleanup):
    """A new virtual host on the shared broker, as a `Host`."""
    made = Host(api, unique("vhost"), connect)
    api.put(path("vhosts", made.name))

    @cleanup.callback
    def remove():
        api.request("DELETE", path("vhosts", made.name))
        for name in made.retry_policies:
            api.request("DELETE", path("retry-policies", name))

    return made


@pytest.fixture
def host_of(connect):
    """Gives the default virtual host of a started broker."""
    return lambda broker: Host(Api(broker.http_port), "/", partial(connect, broker))


@pytest.fixture
def own_host(own_broker, host_of):
    return host_of(own_broker)


@pytest.fixture
def restart_own(own_broker, own_host):
    """Restarts `own_broker`, once all that was done through `own_host` is on disk."""

    def run(kill):
        own_host.hang_up()
        own_broker.restart(kill=kill)

    return run


@pytest.fixture(scope="session")
def browser():
    browser = Browser()
    yield browser
    browser.close()


@pytest.fixture
def open_page(browser, cleanup):
    """Loads a URL in the Chromium that all tests share, and returns the `Page`."""

    def make(url):
        page = browser.open(url)
        cleanup.callback(page.close)
        return page

    return make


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


@pytest.fixture
def speak(cleanup):
    """Opens a client of harness/speakers.py, by its name there, with the login of an `Api`."""

    def make(protocol, login, **options):
        return cleanup.enter_context(closing(SENDERS[protocol](login, **options)))

    return make


@pytest.fixture
def java_at(cleanup):
    """Opens ActiveMQ's Java client on a port. Takes the options of `jms.Client`."""
    return lambda *args, **options: cleanup.enter_context(closing(jms.Client(*args, **options)))


@pytest.fixture
def new_hub(new_broker, connect):
    """Starts brokers of the test's own, each as a `Hub`. Takes the options of `Broker`.

    `prefix` tells the clients of one that `config` sets.
    """

    def make(prefix=PREFIX, **options):
        broker = new_broker(**options).start()
        return Hub(broker, partial(connect, broker), prefix)

    return make


@pytest.fixture
def hub(new_hub):
    return new_hub()


@pytest.fixture
def shop(hub):
    """As it calls the hub."""
    return hub.system("adr:shop:0417", groups=["shops"])


@pytest.fixture
def new_endpoint(cleanup):
    """Starts HTTP services for the bus to call. Takes the options of `Endpoint`."""
    return lambda *args, **options: cleanup.enter_context(
        closing(Endpoint(*args, **options).start())
    )


@pytest.fixture
def endpoint(new_endpoint):
    """Answers 200 until it is told otherwise."""
    return new_endpoint()


@pytest.fixture
def telegram(cleanup):
    """A stand-in for the Bot API. The test fails if it gets a malformed request."""
    return cleanup.enter_context(closing(Telegram()))


@pytest.fixture
def new_relay(cleanup):
    """Starts a `Relay` to a port of the test's own."""
    return lambda port: cleanup.enter_context(closing(Relay(port)))


@pytest.fixture
def new_adapter(tmp_path, cleanup, new_relay):
    """Makes adapters, not yet started, each for a system of a hub and with a relay to that.

    `settings` is merged into its file, or with a text is added to the end. Other keywords are the
    options of `Broker`.
    """
    numbers = itertools.count(1)

    def make(system, settings=None, **options):
        relay = new_relay(system.api.port)
        adapter = Adapter(tmp_path / f"adapter-{next(numbers)}", system, relay, **options)
        adapter.configure(settings_for(system, relay.url, adapter.http_port))
        adapter.configure(settings or {})
        cleanup.callback(adapter.close)
        return adapter

    return make
