"""HTTP on a real socket: its limits, and clients that are slow or leave early."""

import json
import socket

import pytest
from harness.amqp import publish
from harness.api import Api
from harness.waiting import let_pass
from network_tools import GUEST, WHOAMI, ask, call, post, read_to_end

pytestmark = pytest.mark.waybill_only

PUT = b"PUT /api/queues/%2F/orders HTTP/1.1\r\n" + GUEST
CHUNKED = PUT + b"Transfer-Encoding: chunked\r\n\r\n"
MIB = 1 << 20


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"AMQP\0\0\x09\x01", 400),
        (b"GET /api/100% HTTP/1.1\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\nCookie: " + b"x" * 40_000 + b"\r\n\r\n", 431),
        (PUT + b"Content-Length: 999999999999999\r\n\r\n", 413),
        (PUT + b"Content-Length: %d\r\n\r\n" % (8 * MIB) + bytes(8 * MIB), 413),
        (CHUNKED + b"%x\r\n" % (2 * MIB) + bytes(2 * MIB), 413),
    ],
    ids=["not-http", "escape", "headers", "claimed", "sent", "chunked"],
)
def test_refusal_arrives_before_the_connection_closes(api, sent, status):
    with call(api.port) as connection:
        answered, document = ask(connection, sent)
        assert (answered, set(document)) == (status, {"error", "reason"})
        assert read_to_end(connection) == b""


@pytest.mark.parametrize("sent", [PUT, PUT + b"Content-Length: 2\r\n\r\n{"], ids=["head", "body"])
def test_unfinished_request_times_out(new_broker, sent):
    broker = new_broker(config='[http]\nrequest_timeout = "300ms"\n').start()
    with call(broker.http_port) as connection:
        assert ask(connection, sent)[0] == 408


def test_chunked_body_is_asked_for_and_read(own_api):
    with call(own_api.port) as connection:
        connection.sendall(PUT + b"Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n")
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        assert ask(connection, b'b\r\n{"durable":\r\n5\r\ntrue}\r\n0\r\n\r\n')[0] == 201
    assert own_api.get("queues/%2F/orders")["durable"] is True


def test_strangers_body_is_skipped_and_the_connection_goes_on(api):
    with call(api.port) as connection:
        request = PUT.replace(GUEST, b"") + b"Content-Length: 2\r\n\r\n{}"
        assert ask(connection, request)[0] == 401
        assert ask(connection)[0] == 200


def test_client_that_ends_its_side_first_gets_every_answer(api):
    with call(api.port) as connection:
        connection.sendall(WHOAMI * 500)
        connection.shutdown(socket.SHUT_WR)
        assert read_to_end(connection).count(b"HTTP/1.1 200 OK") == 500


def test_slow_reader_gets_the_whole_of_a_last_answer(own_broker, connect):
    queue = Api(own_broker.http_port).add_queue("/", "large")
    publish(connect(own_broker).confirming_channel(), "large", b"x" * 12 * MIB)
    options = {"count": 1, "ackmode": "ack_requeue_false", "encoding": "auto"}
    with call(own_broker.http_port) as connection:
        connection.sendall(post(f"{queue}/get", options, b"Connection: close\r\n"))
        let_pass(2.5)  # longer than a closing socket lingers
        _, _, body = read_to_end(connection).partition(b"\r\n\r\n")
    assert len(json.loads(body)[0]["payload"]) == 12 * MIB
