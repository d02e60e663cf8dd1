from contextlib import closing
from decimal import Decimal

import pytest
from harness.amqp import get, new_queue, publish
from harness.raw_mqtt import RawMqtt, string
from stomp_tools import bodies

pytestmark = pytest.mark.waybill_only

PROPERTIES = {
    "content_type": "text/plain",
    "content_encoding": "identity",
    "priority": 3,
    "correlation_id": "c",
    "reply_to": "/queue/answers",
    "expiration": "60000",
    "timestamp": 1700000000,
    "type": "order",
    "user_id": "guest",
    "app_id": "shop",
}


@pytest.fixture
def from_amqp(log_in, channel, queue):
    """The MESSAGE that a client of that version gets for these properties."""

    def receive(version="1.2", **properties):
        client = log_in(version)
        client.subscribe(f"/queue/{queue}", "mine", ack="client")
        publish(channel, queue, "body", **properties)
        (message,) = client.arrived()
        assert message.text == "body"
        return message

    return receive


def test_headers_become_properties(client, channel, queue):
    more = {"persistent": "true", "amqp_message_id": "m", "colour": "red", "content_length": 3}
    client.ask("SEND", b"a\0b", destination=f"/queue/{queue}", **PROPERTIES, **more)
    message = get(channel, queue)
    expected = PROPERTIES | {"delivery_mode": 2, "message_id": "m", "headers": {"colour": "red"}}
    assert vars(message.properties) == expected | {"cluster_id": None}
    assert message.body == b"a\0b"


def test_properties_become_headers(from_amqp):
    message = from_amqp(**PROPERTIES, delivery_mode=2, message_id="m", headers={"type": "other"})
    expected = PROPERTIES | {"persistent": "true", "amqp_message_id": "m", "redelivered": "false"}
    for key, value in expected.items():
        assert message[key.replace("_", "-")] == str(value)


def test_typed_headers_leave_as_text(from_amqp):
    typed = {"x-i": -7, "x-b": True, "x-d": Decimal("-0.05"), "x-t": {"a": 1}, "x-v": None}
    lines = from_amqp(headers=typed).lines
    assert [one for one in lines if one.startswith("x-")] == ["x-i:-7", "x-b:true", "x-d:-0.05"]


def test_priority_and_timestamp_that_are_no_numbers_are_kept(client, name):
    client.subscribe(f"/queue/{name}")
    client.send(f"/queue/{name}", "", priority="high", timestamp="noon")
    message = client.message()
    assert (message["priority"], message["timestamp"]) == ("high", "noon")


def test_first_of_a_repeated_header_counts(client, channel, queue):
    head = f"SEND\ndestination:/queue/{queue}\ndestination:/no\nk:first\nk:second\n\n\0"
    client.socket.sendall(head.encode())
    assert get(channel, queue).headers == {"k": "first"}


@pytest.mark.parametrize(
    ("version", "written", "meant"),
    [
        ("1.0", r" a\nb\t:c", r"a\nb\t:c"),
        ("1.1", r" a\nb\\\c:", " a\nb\\::"),
        ("1.2", r"a\r\nb\\\c ", "a\r\nb\\: "),
    ],
)
def test_escapes_are_read_by_version(log_in, channel, queue, version, written, meant):
    log_in(version).send(f"/queue/{queue}", "", k=written)
    assert get(channel, queue).headers == {"k": meant}


@pytest.mark.parametrize(("version", "value"), [("1.1", r"\r"), ("1.2", r"\t"), ("1.2", "a\\")])
def test_bad_escape_is_an_error(log_in, version, value):
    client = log_in(version)
    client.send("/topic/t", "", k=value)
    client.expect_error("frame_error", f"is no escape of STOMP {version}")


def test_connect_has_no_escapes(api, new_user, log_in):
    user = new_user(vhost="/").user
    api.add_user(user, r"a\tb:\c")
    log_in(login=user, passcode=r"a\tb:\c")


@pytest.mark.parametrize("version", ["1.0", "1.1", "1.2"])
def test_lines_may_end_in_crlf(call, channel, queue, version):
    client = call()
    text = (
        f"CONNECT\naccept-version:{version}\n\n\0\nSEND\ndestination:/queue/{queue}\nk:v\n\nb\n\0"
    )
    client.socket.sendall(text.replace("\n", "\r\n").encode())
    message = get(channel, queue)
    assert (message.headers, message.body) == ({"k": "v"}, b"b\r\n")


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("1.0", ["k:a   ERROR x:y\\"]),
        ("1.1", [r"k:a \n ERROR\nx\cy\\", r"k\n\cname:v", "k-empty:"]),
        ("1.2", [r"k:a\r\n ERROR\nx\cy\\", r"k\n\cname:v", "k-empty:"]),
    ],
)
def test_no_header_can_break_a_frame(from_amqp, version, expected):
    headers = {"k": "a\r\n\0ERROR\nx:y\\", "k\n:name": "v", "k\0": "v", "": "v", "k-empty": ""}
    message = from_amqp(version, headers=headers, correlation_id="\n\n\0")
    assert message.lines[-len(expected) :] == expected
    assert message.lines[-len(expected) - 1].startswith("correlation-id:")


@pytest.mark.parametrize("version", ["1.0", "1.2"])
def test_publisher_cannot_forge_the_brokers_headers(from_amqp, version):
    own = ["subscription", "ack", "message-id", "destination", "content-length", "redelivered"]
    own += ["user-id", "ingress-timestamp"]
    forged = {spelling: "forged" for key in own for spelling in (key, f" {key}", f"{key}\t")}
    assert "forged" not in "".join(from_amqp(version, headers=forged).lines)


def test_message_can_be_sent_on_with_the_headers_that_it_came_with(client, channel, queue):
    client.send(f"/queue/{queue}", "", subscription="0", ack="1", redelivered="true")
    assert get(channel, queue).headers is None


def test_ingress_timestamp_has_its_stomp_name(client, channel):
    queue = new_queue(channel, {"x-ingress-timestamp": True})
    client.subscribe(f"/queue/{queue}")
    client.send(f"/queue/{queue}", "", ingress_timestamp=1)
    assert int(client.message()["ingress-timestamp"]) > 1_600_000_000_000


def test_delay_and_duplicate_filter_take_text(client, name):
    client.subscribe(f"/queue/{name}")
    client.send(f"/queue/{name}", "late", x_delay=1000)
    client.send(f"/queue/{name}", "once", "once", x_deduplication_header=name)
    assert bodies([client.message(), client.message()]) == ["once", "late"]


def test_requests_and_replies_cross_to_mqtt_and_back(client, name, mqtt_port, cleanup):
    def response_topic(topic):
        return b"\x08" + string(topic)

    device = cleanup.enter_context(closing(RawMqtt(mqtt_port)))
    assert device.connect("", user="guest", password="guest") == 0
    device.subscribe(f"{name}/fw.1", options=1)
    client.subscribe(f"/topic/{name}.asks")
    device.publish(f"{name}/asks", b"version?", properties=response_topic(f"{name}/fw.1"))
    client.send(client.message()["reply-to"], "1.2", reply_to=f"/topic/{name}.asks")
    answer = device.take()
    assert (answer.payload, answer.properties) == (b"1.2", response_topic(f"{name}/asks"))
