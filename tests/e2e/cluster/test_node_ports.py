"""Clients of every kind through every node, and the port that nodes have for each other."""

import http.client
import os
import signal
import socket
import ssl
from contextlib import closing, suppress
from dataclasses import replace

import pytest
from harness.amqp import get, publish
from harness.broker import HOST
from harness.certificates import self_signed
from harness.speakers import ID, RECEIVERS, SENDERS, Letter
from harness.waiting import PATIENCE_S, wait_until

pytestmark = [pytest.mark.waybill_only, pytest.mark.timeout(180)]


def make_certificate(folder, name, subject):
    """One file, with the key."""
    file, key = self_signed(folder, name, subject)
    file.write_text(key.read_text() + file.read_text())
    return file


def last_words(connection):
    """All that comes until the other side ends the connection."""
    heard = b""
    with connection, suppress(ConnectionError):
        while piece := connection.recv(1 << 16):
            heard += piece
    return heard


def test_every_protocol_and_an_adapter_work_through_every_node(cluster, speak, hub_at, new_adapter):
    for number, node in enumerate(cluster.nodes):
        key = f"through.{node.name}"
        receivers = [speak(protocol, node.api) for protocol in RECEIVERS]
        for receiver in receivers:
            receiver.listen(key)
        for protocol in SENDERS.keys() - {"webhook"}:
            body = f"{protocol} to {node.name}".encode()
            sender = speak(protocol, cluster.nodes[number - 1].api)
            sender.send(Letter(key, body, "text/plain", {ID: body.decode()}))
            for receiver in receivers:
                assert receiver.take().body == body
                receiver.settle(True)

        hub = hub_at(node)
        erp, shop = hub.system(f"erp:{node.name}"), hub.system(f"shop:{node.name}")
        hub.route(f"up-{node.name}", erp.address, when={"source": shop.address})
        adapter = new_adapter(shop).start().wait_for_link()
        # More than a relay holds, in each direction.
        large = os.urandom(6 << 20)
        adapter.system.send(large)
        assert erp.receive().body == large


def test_a_relayed_client_keeps_its_address_and_its_certificate(new_cluster, speak, tmp_path):
    server = make_certificate(tmp_path, "server", "first")
    till = make_certificate(tmp_path, "till", "till")
    tls = f'certificate = "{server}"\nclient_ca = "{till}"\nclient_certificates = "optional"\n'
    cluster = new_cluster(count=2, journals=2, config=f"[tls]\n{tls}").start()
    cluster.api.add_user("till", "unused")
    cluster.api.permit("till")
    context = ssl.create_default_context(cafile=server)
    context.load_cert_chain(till)
    for node in cluster.nodes:
        speak("mqtt", node.api.as_user(None), tls=context)
        speak("stomp", node.api.as_user(None), tls=context)
        stranger = replace(node.api, password="wrong", source="127.0.0.7")
        assert stranger.status("GET", "whoami") == 401
    listed = cluster.api.wait_for_list("connections", 4)
    assert {(one["user"], one["ssl"]) for one in listed} == {("till", True)}
    ports = {usual + node.port_offset for usual in (8883, 61614) for node in cluster.nodes}
    assert {one["port"] for one in listed} == ports
    assert cluster.holder(0).stderr.count("login refused from 127.0.0.7") == 2

    relaying = cluster.others(cluster.holder(0))[0]
    # A client that has ended its side still gets its answer.
    connection = socket.create_connection((HOST, relaying.http_port), PATIENCE_S)
    login = relaying.api.login_headers()["Authorization"]
    connection.sendall(f"GET /api/whoami HTTP/1.1\r\nAuthorization: {login}\r\n\r\n".encode())
    connection.shutdown(socket.SHUT_WR)
    assert b'"guest"' in last_words(connection)

    renewed = ssl.create_default_context(cafile=make_certificate(tmp_path, "server", "second"))
    relaying.send_signal(signal.SIGHUP)
    relaying.wait_for_log("reloaded the TLS certificate")
    https = http.client.HTTPSConnection(HOST, relaying.http_port - 1, context=renewed)
    with closing(https):
        https.request("HEAD", "/ready")
        assert https.getresponse().status == 200


def test_the_cluster_port_is_encrypted_and_takes_no_stranger(
    new_cluster, new_relay, connect, tmp_path
):
    cluster = new_cluster(count=2, journals=2)
    home, front = cluster.nodes
    tap = new_relay(home.cluster_port)
    tap.heard = bytearray()
    home.settings["public_port"] = tap.port
    home.start()
    queue = next(q for q in cluster.start().queue_on_each_journal() if cluster.home_of(q) is home)

    def knock():
        return socket.create_connection((HOST, home.cluster_port), PATIENCE_S)

    silent = knock()
    for words in (b"GET /api/overview HTTP/1.1\r\n\r\n", b"\1" + b"\xff" * 100_000):
        with suppress(ConnectionError):
            (stranger := knock()).sendall(words)
        assert len(last_words(stranger)) < 10  # an alert at most
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with pytest.raises(ssl.SSLError, match="CERTIFICATE_REQUIRED"):
        last_words(context.wrap_socket(knock()))
    context.load_cert_chain(make_certificate(tmp_path, "forged", "waybill"))
    with pytest.raises(ssl.SSLError, match="ALERT"):
        last_words(context.wrap_socket(knock()))
    wait_until(lambda: "certificate not trusted" in home.stderr, "the refusal to be logged")
    assert last_words(silent) == b""

    channel = connect(front).confirming_channel()
    before = len(tap.heard)
    publish(channel, queue, "confidential" * 1000)
    assert get(channel, queue).text == "confidential" * 1000
    assert len(tap.heard) - before > 24_000
    assert b"confidential" not in tap.heard


def test_a_connection_is_not_ended_by_the_end_of_the_one_before(cluster):
    relay = cluster.others(cluster.holder(0))[0]
    without_id = b"\x10\x0e\x00\x06MQIsdp\x03\x02\x00\x0a\x00\x00"
    for _ in range(500):
        with socket.create_connection((HOST, relay.mqtt_port), PATIENCE_S) as connection:
            connection.sendall(without_id)
            assert connection.recv(4) == b"\x20\x02\x00\x02"
