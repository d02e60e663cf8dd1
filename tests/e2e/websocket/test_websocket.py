"""WebSocket at /ws: the handshake, who may connect, frames, and the end."""

import re
import signal
import socket
import struct

import pytest
import websocket
from harness.amqp import depth, new_queue, publish, wait_for_depth
from harness.api import Api
from harness.broker import HOST
from harness.speakers import Refused, parse_stomp, stomp_frame
from harness.strace import failing_syncs
from harness.waiting import PATIENCE_S, wait_until
from websocket import ABNF

pytestmark = pytest.mark.waybill_only

MIB = 1 << 20
CONNECT = stomp_frame("CONNECT", {"accept-version": "1.2", "login": "guest", "passcode": "guest"})
MQTT_CONNECT = b"\x10\x0c\0\4MQTT\4\2\0\0\0\0"
# With the key of RFC 6455's example.
HANDSHAKE = {
    "Host": HOST,
    "Upgrade": "WebSocket",
    "Connection": "keep-alive, Upgrade",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
    "Sec-WebSocket-Version": "13",
}


@pytest.fixture
def open_socket(request, cleanup):
    def make(broker=None, **options):
        url = broker.ws_url if broker else request.getfixturevalue("ws_url")
        client = websocket.create_connection(url, PATIENCE_S, skip_utf8_validation=True, **options)
        cleanup.callback(client.shutdown)
        return client

    return make


@pytest.fixture
def stomp(open_socket):
    return log_in(open_socket())


def log_in(client):
    client.send(CONNECT)
    assert next_frame(client)[0] == "CONNECTED"
    return client


def next_frame(client, opcode=ABNF.OPCODE_TEXT):
    """The next message, which must be exactly one STOMP frame."""
    message = client.recv_frame()
    frame, rest = parse_stomp(message.data)
    assert (message.opcode, rest.strip(b"\n")) == (opcode, b"")
    return frame


def close_code(client):
    """Expects a close frame, and then the end of the connection."""
    frame = client.recv_frame()
    assert (frame.opcode, client.sock.recv(1)) == (ABNF.OPCODE_CLOSE, b"")
    return int.from_bytes(frame.data[:2])


def raw_frame(first_byte, payload):
    return ABNF(first_byte >> 7, 0, 0, 0, first_byte & 15, 1, payload).format()


def shake_hands(port, changes, line="GET /ws HTTP/1.1", then=b"", until=b"\r\n\r\n"):
    headers = [f"{name}: {value}" for name, value in (HANDSHAKE | changes).items() if value]
    with socket.create_connection((HOST, port), PATIENCE_S) as connection:
        connection.sendall("\r\n".join([line, *headers, "\r\n"]).encode() + then)
        answer = b""
        while until not in answer and (piece := connection.recv(4096)):
            answer += piece
    return answer.decode(errors="replace")


def test_handshake_proves_the_key_and_keeps_what_came_with_it(api):
    offer = {"Sec-WebSocket-Extensions": "permessage-deflate"}
    answer = shake_hands(api.port, offer, then=raw_frame(0x81, CONNECT), until=b"CONNECTED")
    assert answer.startswith("HTTP/1.1 101 ") and "CONNECTED" in answer
    assert "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n" in answer
    assert not re.search("Sec-WebSocket-(Protocol|Extensions)|Content-Length", answer)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"Upgrade": None}, "426"),
        ({"Connection": "close"}, "426"),
        ({"Sec-WebSocket-Version": "8"}, "426.*Sec-WebSocket-Version: 13"),
        ({"Sec-WebSocket-Key": "c2hvcnQ="}, "400"),
        ({"Host": None}, "400"),
        ({"Content-Length": "5"}, "400"),
        ({"Sec-WebSocket-Protocol": "chat"}, "400"),
        ({"Sec-WebSocket-Protocol": "chat,v10.stomp, v11.stomp"}, "101.*Protocol: v11.stomp\r"),
        ({"Sec-WebSocket-Protocol": "mqttv3.1"}, "101.*Protocol: mqttv3.1\r"),
        ({"Origin": f"http://{HOST}"}, "101"),
        ({"Origin": f"http://{HOST}:8000"}, "403"),
        ({"Origin": f"http://other.example/://{HOST}"}, "403"),
        ({"Origin": "null"}, "403"),
    ],
    ids=str,
)
def test_handshake_is_checked(api, changes, expected):
    assert re.match(f"HTTP/1.1 {expected}", shake_hands(api.port, changes), re.DOTALL)


@pytest.mark.parametrize(
    ("line", "status"), [("POST /ws HTTP/1.1", 405), ("GET /ws HTTP/1.0", 400)]
)
def test_only_a_get_of_http_1_1_is_upgraded(api, line, status):
    assert shake_hands(api.port, {}, line).startswith(f"HTTP/1.1 {status} ")


@pytest.mark.parametrize("allowed", ["https://Shop.example", "*"])
def test_allowed_page_connects_but_not_as_guest(new_broker, speak, allowed):
    api = Api(new_broker(config=f'[http]\nallowed_origins = ["{allowed}"]\n').start().http_port)
    page = {"origin": "https://shop.example", "suppress_origin": False}
    till = api.add_user("till", "password")
    api.permit("till")
    speak("web-stomp", till, **page)
    for guest in (api, api.as_user(None)):
        with pytest.raises(Refused):
            speak("web-stomp", guest, **page)


@pytest.mark.parametrize("origin", ["shop.example", "https://shop.example/", "https://*.example"])
def test_origin_that_no_browser_sends_stops_the_start(new_broker, origin):
    broker = new_broker(config=f'[http]\nallowed_origins = ["{origin}"]\n')
    assert "is not an origin" in broker.fail_to_start()


@pytest.mark.parametrize("name", ["rebound.example", "127.0.0.1.example"])
def test_name_that_is_pointed_at_this_machine_does_not_admit_guest(api, speak, name):
    host = f"{name}:{api.port}"
    for guest in (api, api.as_user(None)):
        with pytest.raises(Refused):
            speak("web-stomp", guest, host=host, origin=f"http://{host}", suppress_origin=False)
    assert api.status("GET", "whoami", headers={"Host": host}) == 401
    for local in ("localhost", "[::1]:80"):
        assert api.status("GET", "whoami", headers={"Host": local}) == 200


def test_each_stomp_frame_is_one_message_and_text_if_it_can_be(stomp, channel, queue):
    text, binary = ABNF.OPCODE_TEXT, ABNF.OPCODE_BINARY
    bodies = {"привет".encode(): text, b"\0\n\n\0": text, b"\xff": binary, b"a" * MIB: text}
    publish(channel, queue, *bodies, headers={"content-length": 1, "x-content-length": 2})
    stomp.send(stomp_frame("SUBSCRIBE", {"id": 1, "destination": f"/amq/queue/{queue}"}))
    assert [next_frame(stomp, opcode)[2] for opcode in bodies.values()] == list(bodies)


def test_frames_may_straddle_messages_fragments_and_pings(stomp, channel, queue):
    headers = {"destination": f"/amq/queue/{queue}", "receipt": "я"}
    send = stomp_frame("SEND", headers, "привет".encode())
    for byte in send:
        stomp.send_binary(bytes([byte]))
    middle = send.index("я".encode()) + 1
    fragments = [
        (0x01, send[:middle]),
        (0x89, b"there?"),
        (0x00, b""),
        (0x80, send[middle:] + send),
    ]
    assert next_frame(stomp)[0] == "RECEIPT"
    stomp.sock.sendall(b"".join(raw_frame(*fragment) for fragment in fragments))
    pong = stomp.recv_frame()
    assert (pong.opcode, pong.data) == (ABNF.OPCODE_PONG, b"there?")
    assert [next_frame(stomp)[1]["receipt-id"] for _ in range(2)] == ["я", "я"]
    assert depth(channel, queue) == 3


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        (b"\x81\1a", 1002),
        (b"\xc1\x80mask", 1002),
        (raw_frame(0x80, b"a"), 1002),
        (raw_frame(0x81, b"\xff"), 1007),
        (b"\x82\xff" + struct.pack(">Q", 18 * MIB) + b"mask", 1009),
        (raw_frame(0x88, struct.pack(">H", 4001)), 4001),
    ],
    ids=["unmasked", "reserved-bit", "continues-nothing", "not-utf8", "too-large", "own-code"],
)
def test_close_frame_says_why(stomp, frame, code):
    stomp.sock.sendall(frame)
    assert close_code(stomp) == code


def test_mqtt_is_binary_only(open_socket):
    client = open_socket(subprotocols=["mqtt"])
    client.send_binary(MQTT_CONNECT)
    assert client.recv_data() == (ABNF.OPCODE_BINARY, b"\x20\2\0\0")
    client.send("text")
    assert close_code(client) == 1003


def test_protocols_own_error_comes_before_the_close(stomp):
    stomp.send("NONSENSE\n\n\0")
    assert next_frame(stomp)[0] == "ERROR"
    assert close_code(stomp) == 1000


def test_what_precedes_a_close_counts_though_the_login_takes_a_while(
    open_socket, new_user, channel, queue
):
    user = new_user(vhost="/")
    connect = stomp_frame("CONNECT", {"login": user.user, "passcode": user.password})
    send = stomp_frame("SEND", {"destination": f"/amq/queue/{queue}"})
    open_socket().sock.sendall(raw_frame(0x81, connect + send) + raw_frame(0x88, b""))
    wait_for_depth(channel, queue, 1)


def test_stopping_broker_says_that_it_is_going_away(own_broker, open_socket):
    client = log_in(open_socket(own_broker))
    own_broker.send_signal(signal.SIGTERM)
    assert next_frame(client)[0] == "ERROR"
    assert close_code(client) == 1001
    client.shutdown()
    assert own_broker.wait() == 0


def test_slow_reader_leaves_its_backlog_in_the_queue_and_then_gets_it_all(
    open_socket, channel, queue
):
    count = 200
    client = log_in(open_socket(sockopt=[(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)]))
    client.send(stomp_frame("SUBSCRIBE", {"id": 1, "destination": f"/amq/queue/{queue}"}))
    wait_until(lambda: channel.queue_declare(queue, passive=True).method.consumer_count, "it")
    bodies = [bytes([128 + number % 100]) * 100_000 for number in range(count)]
    publish(channel, queue, *bodies)
    assert depth(channel, queue) > count / 2
    assert [next_frame(client, ABNF.OPCODE_BINARY)[2] for _ in bodies] == bodies


def test_receipt_does_not_leave_before_its_sync(new_broker, open_socket, connect, tmp_path):
    good_syncs = 20
    broker = new_broker(**failing_syncs(tmp_path / "calls", good_syncs)).start()
    queue = new_queue(connect(broker).channel(), durable=True)
    client = log_in(open_socket(broker))
    headers = {"destination": f"/amq/queue/{queue}", "persistent": "true", "receipt": 1}
    with pytest.raises((websocket.WebSocketConnectionClosedException, ConnectionError)):
        for _ in range(good_syncs + 1):
            client.send(stomp_frame("SEND", headers))
            next_frame(client)
    assert broker.wait() == 1
