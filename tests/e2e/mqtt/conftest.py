"""Clients of a virtual host of the test's own, since topics and client ids are a host's."""

import pytest
from harness.raw_mqtt import RawMqtt, session_expiry


@pytest.fixture
def dial_mqtt(request, cleanup):
    """Opens raw clients, with nothing sent yet, to `broker` or to the shared one."""

    def make(broker=None, version=5):
        port = broker.mqtt_port if broker else request.getfixturevalue("mqtt_port")
        client = RawMqtt(port, version)
        cleanup.callback(client.close)
        return client

    return make


@pytest.fixture
def mqtt(request, dial_mqtt):
    """Connects raw clients. `lasting` asks for the session to be resumed, and kept."""

    def make(client_id="", *, broker=None, version=5, lasting=False, user=None, **options):
        if not broker:
            name, password = (user.user, user.password) if user else ("guest", "guest")
            options |= {"user": f"{request.getfixturevalue('vhost')}:{name}", "password": password}
        if lasting:
            properties = session_expiry(3600) + options.get("properties", b"")
            options |= {"clean": False, "properties": properties}
        client = dial_mqtt(broker, version)
        assert client.connect(client_id, **options) == 0
        return client

    return make
