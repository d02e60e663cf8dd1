"""STOMP and MQTT over TLS, by themselves and in a WebSocket, and AMQP 1.0."""

import pytest
from harness.api import Api
from harness.broker import HOST
from harness.speakers import Letter, Refused
from network_tools import https_port
from websocket import WebSocketBadStatusException

pytestmark = pytest.mark.waybill_only

PROTOCOLS = {"stomp": "STOMP", "mqtt": "MQTT", "web-stomp": "Web STOMP", "web-mqtt": "Web MQTT"}
PROTOCOLS |= {"amqp1": "AMQP 1.0"}


@pytest.fixture
def certified(broker, authority):
    """Starts the broker, and returns the TLS of a client whose certificate names a user."""
    broker.config += 'client_ca = "ca.pem"\nclient_certificates = "required"\n'
    broker.config += '[http]\nallowed_origins = ["https://shop.example"]\n'
    api = Api(broker.start().http_port)
    api.add_user("till", "password")
    api.permit("till")
    return authority.client(authority.issue("till", "till"))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_messages_cross_tls(broker, authority, speak, protocol):
    api = Api(broker.start().http_port)
    client, service = speak(protocol, api, tls=authority.client()), speak("amqp", api)
    client.listen("down")
    service.listen("up")
    body = bytes(range(256)) * 1000
    client.send(Letter("up", body, "image/png", {"name": "value"}))
    service.send(Letter("down", service.take().body, "image/png", {"name": "value"}))
    assert client.take().body == body
    (secure,) = [each for each in api.get("connections") if each["ssl"]]
    assert secure["protocol"].startswith(PROTOCOLS[protocol])


def test_listeners_are_listed_and_checked(broker, authority):
    api = Api(broker.start().http_port)
    listed = {each["protocol"]: each["port"] for each in api.get("overview")["listeners"]}
    usual = {"stomp": 61613, "stomp/ssl": 61614, "mqtt": 1883, "mqtt/ssl": 8883}
    usual |= {"http/web-stomp": 15672, "https/web-mqtt": 15671}
    assert {name: listed[name] - broker.port_offset for name in usual} == usual
    for name in ("stomp", "stomps", "mqtt", "mqtt%2Ftls", "web-stomp", "web-mqtt%2Ftls"):
        api.get(f"health/checks/protocol-listener/{name}")
    assert f"wss://{HOST}:{https_port(broker)}/ws" in broker.stdout


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_client_that_names_nobody_is_its_certificates_user(broker, certified, speak, protocol):
    api = Api(broker.http_port)
    speak(protocol, api.as_user(None), tls=certified)
    assert [each["user"] for each in api.get("connections")] == ["till"]


def test_page_of_another_site_cannot_use_the_certificate(broker, certified, speak):
    api = Api(broker.http_port)

    def open_from(origin, login):
        return speak("web-stomp", login, tls=certified, origin=origin, suppress_origin=False)

    with pytest.raises(Refused):
        open_from("https://shop.example", api.as_user(None))
    open_from("https://shop.example", api.as_user("till", "password"))
    with pytest.raises(WebSocketBadStatusException, match="403"):
        open_from(f"http://{HOST}:{https_port(broker)}", api.as_user(None))
