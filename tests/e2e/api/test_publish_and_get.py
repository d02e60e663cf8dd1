"""Messages in and out over HTTP."""

import base64

import pytest
from harness.amqp import depth, get, publish
from harness.api import assert_fields, path

BINARY = bytes(range(256))
PROPERTIES = {
    "content_type": "application/json",
    "content_encoding": "identity",
    "delivery_mode": 2,
    "priority": 3,
    "correlation_id": "c-1",
    "reply_to": "answers",
    "expiration": "600000",
    "message_id": "m-1",
    "timestamp": 1_700_000_000,
    "type": "order",
    "user_id": "guest",
    "app_id": "касса",
    "headers": {"text": "да", "number": 7, "flag": True, "list": [1, "a"], "table": {"k": "v"}},
}


@pytest.fixture(autouse=True)
def orders(api, vhost):
    return api.add_queue(vhost, "orders")


@pytest.fixture
def channel(connect, vhost):
    return connect(virtual_host=vhost).confirming_channel()


def test_publish_says_whether_it_was_routed(api, vhost):
    assert api.publish(vhost, "orders", "a") is True
    assert api.publish(vhost, "nowhere", "a") is False


def test_published_properties_reach_an_amqp_client(api, vhost, channel):
    api.publish(vhost, "orders", "заказ", **PROPERTIES)
    message = get(channel, "orders")
    assert message.text == "заказ"
    assert_fields(vars(message.properties), **PROPERTIES)


def test_get_shows_what_an_amqp_client_published(api, vhost, channel):
    channel.queue_bind("orders", "amq.direct", "new")
    publish(channel, "new", "заказ", "next", exchange="amq.direct", **PROPERTIES)
    (message,) = api.take(vhost, "orders", count=1)
    assert_fields(message, exchange="amq.direct", routing_key="new", properties=PROPERTIES)
    assert_fields(message, payload="заказ", payload_bytes=10, payload_encoding="string")
    assert_fields(message, redelivered=False, message_count=1)


def test_binary_travels_as_base64_both_ways(api, vhost, channel):
    encoded = base64.b64encode(BINARY).decode()
    message = {"routing_key": "orders", "payload": encoded, "payload_encoding": "base64"}
    api.post(path("exchanges", vhost, "amq.default", "publish"), message | {"properties": {}})
    assert get(channel, "orders", auto_ack=True).body == BINARY
    publish(channel, "orders", BINARY)
    (shown,) = api.take(vhost, "orders")
    assert shown["payload_encoding"] == "base64"
    assert base64.b64decode(shown["payload"]) == BINARY


def test_base64_can_be_asked_for(api, vhost):
    api.publish(vhost, "orders", "text")
    (message,) = api.take(vhost, "orders", encoding="base64")
    assert_fields(message, payload="dGV4dA==", payload_encoding="base64")


def test_truncate_cuts_only_what_is_shown(api, vhost):
    api.publish(vhost, "orders", "0123456789")
    (message,) = api.take(vhost, "orders", truncate=4, ackmode="ack_requeue_true")
    assert_fields(message, payload="0123", payload_bytes=10)
    assert api.drain(vhost, "orders") == ["0123456789"]


def test_message_larger_than_other_requests_passes(api, vhost):
    body = "0123456789abcdef" * 2**17
    api.publish(vhost, "orders", body)
    assert api.drain(vhost, "orders") == [body]


@pytest.mark.parametrize(
    ("ackmode", "left"),
    [
        ("ack_requeue_true", [("a", True), ("b", True), ("c", False)]),
        ("reject_requeue_true", [("a", True), ("b", True), ("c", False)]),
        ("ack_requeue_false", [("c", False)]),
        ("reject_requeue_false", [("c", False)]),
    ],
)
def test_ackmode_decides_what_is_left(api, vhost, channel, ackmode, left):
    publish(channel, "orders", *"abc")
    taken = api.take(vhost, "orders", count=2, ackmode=ackmode)
    assert [each["payload"] for each in taken] == ["a", "b"]
    assert [(each["payload"], each["redelivered"]) for each in api.take(vhost, "orders")] == left


def test_rejected_message_is_dead_lettered(api, vhost, channel):
    api.add_queue(
        vhost, "new", {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "orders"}
    )
    api.publish(vhost, "new", "a")
    api.take(vhost, "new", ackmode="reject_requeue_false")
    assert get(channel, "orders").headers["x-first-death-reason"] == "rejected"


def test_empty_queue_gives_an_empty_list(api, vhost):
    assert api.take(vhost, "orders") == []


def test_missing_exchange_or_queue_is_not_found(api, vhost):
    message = {"routing_key": "", "payload": "", "payload_encoding": "string", "properties": {}}
    assert api.status("POST", path("exchanges", vhost, "missing", "publish"), message) == 404
    wish = {"count": 1, "ackmode": "ack_requeue_true", "encoding": "auto"}
    assert api.status("POST", path("queues", vhost, "missing", "get"), wish) == 404


@pytest.mark.waybill_only
class TestHold:
    @pytest.fixture
    def receipt(self, api, vhost, channel):
        """For a and b, with c left in the queue."""
        publish(channel, "orders", *"abc")
        first, second = api.take(vhost, "orders", count=2, ackmode="hold")
        assert first["receipt"] == second["receipt"]
        return path("receipts", first["receipt"])

    def test_held_messages_are_unacknowledged(self, api, orders, channel, receipt):
        assert_fields(api.get(orders), messages_ready=1, messages_unacknowledged=2)
        assert depth(channel, "orders") == 1

    def test_receipt_acknowledges_once(self, api, orders, receipt):
        assert [api.status("DELETE", receipt) for _ in range(2)] == [204, 404]
        assert_fields(api.get(orders), messages=1, messages_unacknowledged=0)

    def test_receipt_gives_messages_back_in_order(self, api, vhost, receipt):
        api.delete(receipt, requeue=True)
        assert api.drain(vhost, "orders") == ["a", "b", "c"]

    def test_receipt_is_of_no_use_to_another_user(self, api, vhost, orders, new_user, receipt):
        new_user("management", vhost=vhost).request("DELETE", receipt).expect(401, 404)
        assert api.get(orders)["messages_unacknowledged"] == 2

    def test_receipt_of_a_deleted_queue_leaves_its_successor_alone(
        self, api, vhost, orders, receipt
    ):
        api.delete(orders)
        api.add_queue(vhost, "orders")
        api.publish(vhost, "orders", "new")
        api.request("DELETE", receipt, requeue=True).expect(204, 404)
        assert api.drain(vhost, "orders") == ["new"]
