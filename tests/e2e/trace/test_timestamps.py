"""The headers that tell a consumer when its message arrived and when it left."""

import time

import pytest
from harness.amqp import PERSISTENT, Consumer, dead_letter_to, get, publish, round_trip
from harness.trace_log import Traced
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

INGRESS = "_AMQ_INGRESS_TIMESTAMP"


def now_ms():
    return int(time.time() * 1000)


def stamping(mode):
    return f"TIMESTAMP_HEADERS_MODE = {mode}\nFROM_SERVER_TIMESTAMP_HEADER_NAME = sent-at\n"


@pytest.fixture
def traced(new_broker, request):
    return Traced(new_broker(), stamping(getattr(request, "param", "ON_FOR_ALL")), log=None).start()


@pytest.fixture
def channel(connect, traced):
    channel = connect(traced.broker).confirming_channel()
    channel.queue_declare("orders", durable=True, arguments=dead_letter_to("plain"))
    channel.queue_declare("plain", durable=True)
    return channel


def show_ingress(traced):
    definition = {"ingress-timestamp": True}
    traced.api.put("policies/%2F/ingress", {"pattern": "^orders$", "definition": definition})


def next_millisecond():
    start = now_ms()
    wait_until(lambda: now_ms() > start, "the clock to move")
    return now_ms()


@pytest.mark.parametrize(
    ("traced", "stamps_bare", "stamps_marked"),
    [("OFF", False, False), ("ON_FOR_ALL", True, True), ("ON_IF_EXIST", False, True)],
    indirect=["traced"],
)
def test_mode_chooses_which_deliveries_say_when_they_left(channel, stamps_bare, stamps_marked):
    publish(channel, "orders", "bare")
    publish(channel, "orders", "marked", headers={"sent-at": "old", "till": 7})
    before = next_millisecond()
    bare = get(channel, "orders")
    (marked,) = Consumer(channel, "orders").wait_for(1)
    times = range(before, now_ms() + 1)
    assert bare.headers["sent-at"] in times if stamps_bare else bare.headers is None
    assert marked.headers.pop("sent-at") in (times if stamps_marked else ["old"])
    assert (marked.headers, marked.text) == ({"till": 7}, "marked")


def test_redelivery_is_stamped_anew_and_the_stored_message_never(traced, channel):
    publish(channel, "orders", "body")
    first = get(channel, "orders")
    channel.basic_reject(first.tag)
    next_millisecond()
    second = get(channel, "orders")
    assert second.headers["sent-at"] > first.headers["sent-at"]
    channel.basic_reject(second.tag)
    traced.save(stamping("OFF"))
    traced.wait_for_setting("TIMESTAMP_HEADERS_MODE", "OFF")
    assert get(channel, "orders").headers is None


def test_policy_shows_the_arrival_time_even_after_a_restart(traced, channel, connect):
    before = now_ms()
    for queue in ("orders", "plain"):
        publish(channel, queue, "body", delivery_mode=PERSISTENT)
    after = now_ms()
    show_ingress(traced)
    traced.broker.restart()
    channel = connect(traced.broker).channel()
    assert before <= get(channel, "orders").headers[INGRESS] <= after
    assert INGRESS not in get(channel, "plain").headers


def test_drained_queue_holds_zero_bytes(traced, channel):
    show_ingress(traced)
    publish(channel, "orders", "acknowledged", "requeued", "dead", delivery_mode=PERSISTENT)
    first, second, third = (get(channel, "orders") for _ in range(3))
    assert set(first.headers) == {"sent-at", INGRESS}
    channel.basic_ack(first.tag)
    channel.basic_reject(second.tag)
    channel.basic_reject(third.tag, requeue=False)
    traced.api.wait_for("queues/%2F/orders", message_bytes_ready=len("requeued"))
    traced.api.wait_for("queues/%2F/plain", message_bytes_ready=len("dead"))
    for queue in ("orders", "plain"):
        channel.basic_ack(get(channel, queue).tag)
        round_trip(channel)
        traced.api.wait_for(f"queues/%2F/{queue}", messages=0, message_bytes_ready=0)
