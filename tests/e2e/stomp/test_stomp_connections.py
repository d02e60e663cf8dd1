import signal
import socket

import pytest
from harness.amqp import depth, queue_exists
from harness.api import Api, assert_fields, path
from harness.certificates import Authority
from harness.waiting import let_pass, wait_until
from network.network_tools import TLS, secure
from stomp_tools import Stomp

pytestmark = pytest.mark.waybill_only


@pytest.mark.parametrize(
    ("offered", "agreed"), [(None, "1.0"), ("1.0,1.1,2.0", "1.1"), ("1.2, 1.0", "1.2")]
)
def test_highest_common_version_is_agreed(log_in, offered, agreed):
    assert log_in(offered).connected["version"] == agreed


@pytest.mark.parametrize(
    ("headers", "complaint"),
    [
        ({"accept_version": "2.0"}, "Supported versions are 1.0,1.1,1.2"),
        ({"login": "nobody"}, "Access refused for user 'nobody'"),
        ({"passcode": None}, "Access refused for user 'guest'"),
        ({"host": "elsewhere.example"}, "vhost elsewhere.example not found"),
        ({"heart_beat": "10"}, "header 'heart-beat' is '10'"),
    ],
)
def test_bad_connect_is_refused(call, headers, complaint):
    client = call()
    client.greet(**headers)
    assert client.expect_error("Bad CONNECT", complaint)["version"] == "1.0,1.1,1.2"


def test_nothing_may_come_before_connect(call, connection, name):
    client = call()
    client.send(f"/queue/{name}", "early")
    client.expect_error("Bad CONNECT", "You must log in")
    assert not queue_exists(connection, name)


@pytest.mark.parametrize(
    "host", [None, "LocalHost", "127.0.0.1", "::1", socket.gethostname(), "OWN.example.org"]
)
def test_host_that_names_this_machine_is_the_default_vhost(log_in, channel, name, host):
    host = host and host.replace("OWN", socket.gethostname().split(".")[0])
    log_in(host=host).ask("SEND", destination=f"/queue/{name}")
    assert depth(channel, name) == 1


def test_host_names_a_vhost(log_in, api, vhost):
    log_in(host=vhost).ask("SEND", "here", destination="/queue/q")
    assert api.drain(vhost, "q") == ["here"]


def test_configured_names_and_handshake_timeout(new_broker, log_in, call):
    config = '[stomp]\nhost_names = ["broker"]\nhandshake_timeout = "1s"\n'
    broker = new_broker(config=config).start()
    client = log_in(broker=broker, host="broker")
    assert call(broker).input.read() == b""
    assert client.arrived() == []


def test_client_that_names_nobody_is_the_guest_only_in_development(new_broker, log_in, call):
    log_in(login=None, passcode=None)
    client = call(new_broker(dev=False).start())
    client.greet(login=None, passcode=None)
    client.expect_error("Bad CONNECT", "Access refused")


def test_client_certificate_logs_in_as_its_common_name(new_broker, cleanup):
    broker = new_broker(config=TLS + 'client_certificates = "optional"\nclient_ca = "ca.pem"\n')
    authority = Authority(broker.config_file.parent)
    authority.issue("server", "server")
    api = Api(broker.start().http_port)
    api.add_user("shop", "unused password")
    api.permit("shop")
    context = authority.client(authority.issue("client", "shop"))

    def greet(login):
        bare = Stomp.call(broker.stomp_port + 1)
        client = Stomp(secure(bare.socket, context))
        cleanup.callback(client.close)
        client.greet(login=login, passcode=None)
        return client

    greet(None).read("CONNECTED")
    assert_fields(api.get("connections")[0], user="shop", auth_mechanism="EXTERNAL")
    greet("shop").read("CONNECTED")
    greet("guest").expect_error("Bad CONNECT", "Access refused for user 'guest'")


def test_broker_beats_when_it_has_nothing_to_say(log_in):
    client = log_in(heart_beat="0,1")
    assert client.connected["heart-beat"] == "100,0"
    assert client.input.read(3) == b"\n\n\n"


def test_client_lives_while_it_beats_and_not_after(log_in):
    client = log_in(heart_beat="600,0")
    for _ in range(20):
        let_pass(0.1)
        client.socket.sendall(b"\n")
    assert client.arrived() == []
    client.expect_error("not_allowed", "missed heart-beats")


def test_connection_is_listed_and_can_be_closed(log_in, api, vhost):
    client = log_in("1.1", host=vhost)
    client.subscribe("/queue/a", "first", ack="client", prefetch_count=7)
    client.subscribe("/queue/b", "second")
    (listed,) = api.get(path("vhosts", vhost, "connections"))
    assert_fields(listed, protocol="STOMP 1.1", channels=2)
    consumers = api.get(path("consumers", vhost))
    assert {one["consumer_tag"]: one["prefetch_count"] for one in consumers} == {
        "first": 7,
        "second": 0,
    }
    api.delete(path("connections", listed["name"]))
    client.expect_error("connection_forced", "")


def test_disconnect_is_answered_once_its_messages_are_back(client, channel, name):
    client.subscribe(f"/queue/{name}", ack="client")
    client.send(f"/queue/{name}", "held")
    client.message()
    assert client.ask("DISCONNECT") == []
    assert depth(channel, name) == 1
    assert client.input.read() == b""


def test_stopping_broker_says_why(own_broker, log_in):
    client = log_in(broker=own_broker)
    own_broker.send_signal(signal.SIGTERM)
    client.expect_error("connection_forced", "shutdown")
    client.close()
    assert own_broker.wait() == 0


def test_private_queue_goes_with_a_client_that_vanishes(log_in, api, vhost):
    client = log_in(host=vhost)
    client.subscribe("/topic/news")
    assert len(api.get(path("queues", vhost))) == 1
    client.close()
    wait_until(lambda: api.get(path("queues", vhost)) == [], "the queue to go")
