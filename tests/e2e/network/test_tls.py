"""AMQP and HTTP over TLS, client certificates, and renewal without a restart."""

import os
import random
import signal
import ssl
from contextlib import suppress

import pika
import pytest
from harness.amqp import PERSISTENT, Connection, Consumer, depth, get, new_queue, publish
from harness.api import Api
from harness.broker import HOST, accepts
from harness.certificates import RSA, Authority, openssl
from harness.waiting import wait_until
from network_tools import (
    GUEST,
    TLS,
    WHOAMI,
    amqps_port,
    ask,
    call,
    https_port,
    move_to,
    post,
    read_to_end,
    secure,
)
from pika.credentials import ExternalCredentials
from pika.exceptions import AMQPConnectionError
from pika.spec import Basic, Confirm

pytestmark = pytest.mark.waybill_only

MIB = 1 << 20
VERSIONS = [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]


@pytest.fixture
def https(broker, authority, cleanup):
    def make(context=None):
        connection = secure(call(https_port(broker)), context or authority.client())
        return cleanup.enter_context(connection)

    return make


@pytest.fixture
def amqps(broker, authority, cleanup):
    def make():
        options = pika.SSLOptions(authority.client(), HOST)
        connection = Connection(amqps_port(broker), ssl_options=options)
        cleanup.callback(connection.discard)
        return connection

    return make


@pytest.fixture
def raw_amqps(broker, authority, dial):
    def make():
        connection = secure(call(amqps_port(broker)), authority.client())
        return move_to(dial(broker), connection).handshake()

    return make


def served_name(connection):
    with connection:
        return dict(part[0] for part in connection.getpeercert()["subject"])["commonName"]


def verify_clients(broker, mode):
    broker.config += f'client_ca = "ca.pem"\nclient_certificates = "{mode}"\n'
    broker.start()


def log_in_by_certificate(broker, context):
    options = pika.SSLOptions(context, HOST)
    return pika.BlockingConnection(
        pika.ConnectionParameters(
            HOST, amqps_port(broker), credentials=ExternalCredentials(), ssl_options=options
        )
    )


@pytest.mark.parametrize("version", VERSIONS, ids=lambda version: version.name)
def test_https_serves_several_requests_and_says_goodbye(broker, authority, https, version):
    broker.start()
    context = authority.client()
    context.maximum_version = version
    connection = https(context)
    assert ask(connection)[1]["name"] == "guest"
    connection.sendall(WHOAMI * 300 + b"GET /api/whoami HTTP/1.0\r\n" + GUEST + b"\r\n")
    assert read_to_end(connection).count(b"HTTP/1.1 200 OK") == 301


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
def test_old_versions_are_refused(broker, authority, https):
    broker.start()
    context = authority.client()
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1_1
    with pytest.raises(ssl.SSLError, match="ALERT_PROTOCOL_VERSION"):
        https(context)


def test_chain_and_key_may_share_one_file(broker, authority, https):
    middle = Authority(authority.folder, "middle", parent=authority)
    leaf = middle.issue("leaf", "chained", RSA)
    parts = (leaf, middle.certificate, leaf.with_suffix(".key"))
    (authority.folder / "all.pem").write_text("".join(part.read_text() for part in parts))
    broker.config = '[tls]\ncertificate = "all.pem"\n'
    broker.start()
    assert served_name(https()) == "chained"


def test_large_message_crosses_whole(broker, amqps):
    broker.start()
    channel = amqps().confirming_channel()
    queue = new_queue(channel, durable=True)
    body = random.Random(1).randbytes(12 * MIB)
    publish(channel, queue, body, delivery_mode=PERSISTENT)
    assert get(channel, queue).body == body
    (listed,) = Api(broker.http_port).get("connections")
    assert listed["ssl"] is True


def test_large_bodies_cross_https_whole(broker, https):
    api = Api(broker.start().http_port)
    queue = api.add_queue("/", "large")
    payload = random.Random(1).randbytes(4 * MIB).hex()
    message = {"routing_key": "large", "payload": payload, "payload_encoding": "string"}
    connection = https()
    request = post("exchanges/%2F//publish", message | {"properties": {}})
    assert ask(connection, request) == (200, {"routed": True})
    request = post(f"{queue}/get", {"count": 1, "ackmode": "ack_requeue_false", "encoding": "auto"})
    assert ask(connection, request)[1][0]["payload"] == payload


def test_confirmed_messages_survive_a_kill(broker, raw_amqps, connect):
    broker.start()
    client = raw_amqps()
    queue = client.new_queue(durable=True)
    client.call(Confirm.Select(), Confirm.SelectOk)
    properties = b"".join(pika.BasicProperties(delivery_mode=PERSISTENT).encode())
    for _ in range(2000):
        client.publish(queue, b"x" * 1000, properties)
    client.expect_confirms(2000)
    broker.restart(kill=True)
    assert depth(connect(broker).channel(), queue) == 2000


def test_consumer_that_does_not_read_is_held_and_then_gets_everything(broker, raw_amqps, connect):
    channel = connect(broker.start()).confirming_channel()
    queue = new_queue(channel)
    client = raw_amqps()
    client.call(Basic.Consume(queue=queue, no_ack=True), Basic.ConsumeOk)
    bodies = [bytes([number]) * 200_000 for number in range(200)]
    publish(channel, queue, *bodies)
    assert depth(channel, queue) > 0
    for body in bodies:
        client.expect(Basic.Deliver)
        assert client.read_content().body == body


def test_stopping_broker_says_goodbye_over_tls(broker, amqps):
    broker.start()
    connection = amqps()
    with call(amqps_port(broker)):
        broker.stop()
    with pytest.raises(pika.exceptions.ConnectionClosedByBroker, match="320"):
        connection.sleep(5)


def test_plain_text_on_a_tls_port_is_closed_and_logged(broker, https):
    with call(https_port(broker.start())) as connection:
        connection.sendall(WHOAMI)
        assert b"HTTP" not in read_to_end(connection)
    assert "TLS handshake failed" in broker.stderr
    assert ask(https())[0] == 200


def test_damaged_record_ends_only_its_connection(broker, https):
    broker.start()
    damaged, other = https(), https()
    os.write(damaged.fileno(), b"\x17\x03\x03\x00\x20" + bytes(32))
    with pytest.raises(ssl.SSLError, match="BAD_RECORD_MAC|bad record mac"):
        damaged.recv(1)
    assert ask(other)[0] == 200


@pytest.mark.parametrize("port", [amqps_port, https_port])
def test_unfinished_handshake_times_out(broker, authority, port):
    broker.config += '[amqp]\nhandshake_timeout = "100ms"\n[http]\nrequest_timeout = "100ms"\n'
    with call(port(broker.start())) as connection, suppress(ConnectionResetError):
        connection.sendall(b"\x16\x03\x01")
        assert read_to_end(connection) == b""


def test_plain_listeners_can_be_turned_off(broker, https, amqps):
    broker.config += "[amqp]\nport = false\n[http]\nport = false\n"
    plain_ports = broker.amqp_port, broker.http_port
    broker.amqp_port, broker.http_port = amqps_port(broker), https_port(broker)
    broker.start()
    amqps()
    assert ask(https())[0] == 200
    assert not any(map(accepts, plain_ports))


def test_tls_ports_stay_shut_without_a_certificate(new_broker):
    broker = new_broker().start()
    assert not accepts(amqps_port(broker))
    assert not accepts(https_port(broker))


@pytest.mark.parametrize("mode", ["optional", "required"])
def test_client_certificate_logs_in_as_its_common_name(broker, authority, mode):
    verify_clients(broker, mode)
    api = Api(broker.http_port)
    api.add_user("склад", "unused password")
    api.permit("склад")
    with log_in_by_certificate(broker, authority.client(authority.issue("client", "склад"))):
        assert [listed["user"] for listed in api.get("connections")] == ["склад"]
    with pytest.raises(AMQPConnectionError):
        log_in_by_certificate(broker, authority.client(authority.issue("client", "nobody")))


def test_optional_certificate_may_be_left_out_but_then_is_no_login(broker, authority, amqps):
    verify_clients(broker, "optional")
    amqps()
    with pytest.raises(AMQPConnectionError):
        log_in_by_certificate(broker, authority.client())


def test_required_certificate_may_not_be_left_out(broker, authority, https):
    verify_clients(broker, "required")
    with pytest.raises(ssl.SSLError, match="certificate required"):
        ask(https())
    assert ask(https(authority.client(authority.issue("client", "shop"))))[0] == 200


@pytest.mark.parametrize("mode", ["optional", "required"])
def test_certificate_of_another_authority_is_refused(broker, authority, https, mode):
    verify_clients(broker, mode)
    foreign = Authority(authority.folder, "other").issue("client", "guest")
    with pytest.raises(ssl.SSLError, match="unknown ca"):
        ask(https(authority.client(foreign)))


def test_renewed_files_are_noticed_and_open_connections_stay(broker, authority, https, amqps):
    broker.start()
    channel = amqps().confirming_channel()
    queue = new_queue(channel)
    consumer = Consumer(channel, queue)
    assert served_name(https()) == "first"
    authority.issue("server", "second", RSA)
    wait_until(lambda: "reloaded the TLS certificate" in broker.stderr, "the reload")
    assert served_name(https()) == "second"
    publish(channel, queue, "still here")
    assert consumer.wait_for(1)[0].text == "still here"


def test_sighup_reloads_even_unchanged_files(broker, https):
    broker.start().send_signal(signal.SIGHUP)
    wait_until(lambda: "reloaded the TLS certificate" in broker.stderr, "the reload")
    assert served_name(https()) == "first"


def test_broken_renewal_keeps_the_old_certificate_until_it_is_mended(broker, authority, https):
    broker.start()
    renewed = authority.issue("renewed", "second")
    renewed.replace(authority.folder / "server.pem")
    broker.send_signal(signal.SIGHUP)
    wait_until(lambda: "does not match" in broker.stderr, "the complaint")
    assert served_name(https()) == "first"
    renewed.with_suffix(".key").replace(authority.folder / "server.key")
    wait_until(lambda: "reloaded the TLS certificate" in broker.stderr, "the reload")
    assert served_name(https()) == "second"


def test_sighup_without_tls_is_harmless(new_broker, connect):
    broker = new_broker().start()
    broker.send_signal(signal.SIGHUP)
    wait_until(lambda: "SIGHUP" in broker.stderr, "the signal to be logged")
    connect(broker)


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        (TLS.replace("server.pem", "absent.pem"), "absent.pem: No such file"),
        (TLS.replace("server.key", "absent.key"), "absent.key: No such file"),
        (TLS.replace("server.key", "."), "it is not a file"),
        (TLS.replace("server.pem", "server.key"), "server.key holds no usable certificate"),
        (TLS.replace("server.key", "server.pem"), "server.pem holds no private key"),
        (TLS.replace("server.key", "ca.key"), "ca.key does not match"),
        (TLS.replace("server.key", "locked.key"), "locked.key is encrypted"),
        (TLS + 'client_certificates = "required"\n', "needs tls.client_ca"),
        (TLS + 'client_certificates = "optional"\nclient_ca = "ca.key"\n', "ca.key holds no"),
        ('[tls]\nkey = "server.key"\n', "needs tls.certificate"),
        (
            "".join(
                f"[{name}]\nport = false\n"
                for name in ("amqp", "stomp", "mqtt", "openwire", "http")
            ),
            "every listener is turned off",
        ),
        ("[http]\nport = true\n", "or false"),
        ('[http]\nbind = "0.0.0.0"\n', "loopback only"),
        ('[http]\nproxy_from = ["10.0.0.0/33"]\n', "'10.0.0.0/33' is not"),
    ],
    ids=lambda text: "" if "\n" in text else text,
)
def test_mistake_stops_the_start_before_the_data_is_touched(broker, authority, config, complaint):
    files = ("-in", authority.folder / "server.key", "-out", authority.folder / "locked.key")
    openssl("pkey", *files, "-aes256", "-passout", "pass:secret")
    broker.config = config
    assert complaint in broker.fail_to_start()
    assert not broker.data.exists()
