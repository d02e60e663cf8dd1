"""What the trace log says."""

import json
import socket
import time
import uuid

import pytest
from harness.amqp import (
    PERSISTENT,
    Consumer,
    dead_letter_to,
    get,
    publish,
    round_trip,
    wait_for_depth,
)
from harness.raw_amqp import sized
from harness.samples import field
from harness.trace_log import (
    ARRIVED,
    DEAD_LETTERED,
    DELETED_OR_MOVED,
    EXPIRED,
    LEFT,
    Traced,
    brief,
)

pytestmark = pytest.mark.waybill_only

SETTINGS = """
MESSAGE_ID_HEADER_NAMES = "order-id, ticket"
HEADER_NAMES_FOR_LOG = "till, note"
"""
REPLY_TO = "amq.rabbitmq.reply-to"


@pytest.fixture
def start(new_broker, connect):
    """Returns a traced broker, and a channel to it, with the queues `orders` and `dead`."""

    def make(settings=SETTINGS, arguments=None, **keys):
        traced = Traced(new_broker(), settings, **keys).start()
        channel = connect(traced.broker).confirming_channel()
        channel.queue_declare("orders", durable=True, arguments=arguments)
        channel.queue_declare("dead", durable=True)
        return traced, channel

    return make


def test_arrival_and_departure_have_exactly_the_known_keys(start):
    traced, channel = start()
    channel.queue_bind("orders", "amq.topic", "#")
    before = int(time.time() * 1000)
    headers = {"ticket": "t-1", "till": 7}
    publish(channel, "paid.eu", "12345", exchange="amq.topic", headers=headers, delivery_mode=2)
    channel.basic_ack(get(channel, "orders").tag)
    round_trip(channel)
    arrived, left = traced.lines()
    assert list(arrived.items()) == [
        ("text", ARRIVED),
        ("brokerHost", socket.gethostname().split(".")[0]),
        ("brokerId", str(uuid.UUID(arrived["brokerId"]))),
        ("msgIdHeaderNames", ["order-id", "ticket"]),
        ("headers", ["till=7"]),
        ("address", "amq.topic.paid.eu"),
        ("user", "guest"),
        ("msgId", "t-1"),
        ("artemisMsgId", arrived["artemisMsgId"]),
        ("msgBodyBytesSize", 5),
        ("durable", "true"),
        ("timestamp", arrived["timestamp"]),
    ]
    assert left == arrived | {"text": LEFT, "address": "orders", "timestamp": left["timestamp"]}
    assert before <= arrived["timestamp"] <= left["timestamp"] <= time.time() * 1000


def test_broker_id_lasts_and_sequence_numbers_grow_across_a_restart(start):
    traced, channel = start()
    publish(channel, "orders", "first")
    traced.broker.restart()
    traced.api.publish("/", "orders", "second")
    first, second = traced.lines()
    assert first["brokerId"] == second["brokerId"]
    assert first["artemisMsgId"] < second["artemisMsgId"]


def test_id_is_the_first_named_header_then_the_message_id_then_undefined(start):
    traced, channel = start()
    publish(channel, "orders", "", headers={"ticket": "b", "order-id": "a"}, message_id="c")
    publish(channel, "orders", "", headers={"ticket": 42}, message_id="c")
    publish(channel, "orders", "", headers={"order-id": None}, message_id="c")
    publish(channel, "orders", "", correlation_id="d", headers={"x-gmt-message-id": "e"})
    assert [line["msgId"] for line in traced.lines()] == ["a", "42", "c", "UNDEFINED"]


def test_absent_header_is_left_out_and_null_is_printed(start):
    traced, channel = start()
    publish(channel, "orders", "", headers={"note": None, "till": "Тверь", "other": 1})
    publish(channel, "orders", "", headers={"note": ""})
    publish(channel, "orders", "")
    expected = [["till=Тверь", "note=null"], ["note="], []]
    assert [line["headers"] for line in traced.lines()] == expected


@pytest.mark.parametrize(
    ("settings", "header"), [("{}", "durable"), ("DURABLE_HEADER_NAME = kept", "kept")]
)
def test_durable_comes_from_its_header_or_else_the_flag(start, settings, header):
    traced, channel = start(settings)
    publish(channel, "orders", "", headers={header: True})
    publish(channel, "orders", "", headers={header: "false"}, delivery_mode=PERSISTENT)
    publish(channel, "orders", "", headers={"other": "true"})
    publish(channel, "orders", "", delivery_mode=PERSISTENT)
    assert [line["durable"] for line in traced.lines()] == ["true", "false", "false", "true"]


def test_header_of_any_bytes_gives_one_line_of_json(start, dial):
    traced, channel = start()
    value = bytes(range(256)) + '\u2028\u0085"}\n{"text":"forged"}'.encode()
    headers = field(b"till", b"S", sized(value)) + field(b"note", b"x", sized(b"\xff" * 100_000))
    dial(traced.broker).handshake().publish("orders", b"", b"\x20\x00" + sized(headers))
    wait_for_depth(channel, "orders", 1)
    (line,) = traced.lines()
    till = "till=" + value.decode(errors="replace")
    assert line["headers"] == [till, "note=" + "\ufffd" * 1024 + "…"]


@pytest.mark.parametrize(
    ("arguments", "address"), [({}, "UNDEFINED_EXPIRY_ADDRESS"), (dead_letter_to("dead"), "dead")]
)
def test_expiry_names_where_the_message_goes(start, arguments, address):
    traced, channel = start(arguments=arguments)
    publish(channel, "orders", "late", expiration="1", message_id="m-1")
    arrived, expired = traced.wait_for_lines(2)
    del arrived["user"]
    changed = {"text": EXPIRED, "address": address, "timestamp": expired["timestamp"]}
    assert expired == arrived | changed


def test_dead_letter_keeps_its_sequence_number(start):
    traced, channel = start(arguments=dead_letter_to("dead"))
    publish(channel, "orders", "bad", delivery_mode=PERSISTENT)
    channel.basic_reject(get(channel, "orders").tag, requeue=False)
    get(channel, "dead")
    lines = traced.lines()
    assert brief(lines)[1:] == [(LEFT, "orders"), (DEAD_LETTERED, "dead"), (LEFT, "dead")]
    assert len({line["artemisMsgId"] for line in lines}) == 1
    assert "user" not in lines[2]


@pytest.mark.parametrize("remove", ["queue_purge", "queue_delete"])
def test_each_message_that_an_operator_removes_has_a_line(start, remove):
    traced, channel = start()
    for name in "abc":
        publish(channel, "orders", name, message_id=name, delivery_mode=PERSISTENT)
    getattr(channel, remove)("orders")
    removed = traced.wait_for_lines(6)[3:]
    assert brief(removed) == [(DELETED_OR_MOVED, "orders")] * 3
    assert [line["msgId"] for line in removed] == ["a", "b", "c"]
    assert "user" not in removed[0]


@pytest.mark.parametrize(
    ("white", "black", "logged"),
    [
        ("", "", ["a", "a.b", "a.b.c", "b c"]),
        ("a.#", "", ["a", "a.b", "a.b.c"]),
        ("", "a.*, b c", ["a", "a.b.c"]),
        ("#", "#.c", ["a", "a.b", "b c"]),
        ("notif.#", "", ["notif.x"]),
    ],
)
def test_lists_filter_the_log_but_not_the_store(start, white, black, logged):
    white += ", marker" if white else ""
    traced, channel = start(f'WHITE_LIST_ADDRESSES: "{white}", BLACK_LIST_ADDRESSES: "{black}"')
    for address in ("a", "a.b", "a.b.c", "b c", "notif.x", "activemq.management"):
        publish(channel, address, "", message_id=address.replace(" ", "-"))
    traced.api.get("aliveness-test/%2F")
    assert [line["address"] for line in traced.lines()] == logged
    assert traced.api.get("journeys/a.b.c")["id"] == "a.b.c"


@pytest.mark.parametrize(("white", "count"), [("", 0), (f"#, {REPLY_TO}.#", 2)])
def test_reply_address_is_never_logged_in_full(start, white, count):
    traced, channel = start(f'WHITE_LIST_ADDRESSES: "{white}"')
    replies = Consumer(channel, REPLY_TO, auto_ack=True)
    publish(channel, "orders", "request", reply_to=REPLY_TO)
    address = get(channel, "orders").properties.reply_to
    publish(channel, address, "reply")
    publish(channel, address, "astray", exchange="amq.direct")
    replies.wait_for(1)
    lines = traced.lines()
    assert [line["address"] for line in lines].count(REPLY_TO) == count
    assert address.removeprefix(REPLY_TO) not in json.dumps(lines)


@pytest.mark.parametrize("own_events", [False, True])
def test_own_events_are_logged_on_request(start, own_events):
    traced, channel = start(log_own_events=own_events)
    publish(channel, "nowhere", "")
    publish(channel, "orders", "good", "poor", headers={"ticket": "t-1", "till": 7})
    channel.basic_reject(get(channel, "orders").tag, requeue=True)
    channel.basic_ack(get(channel, "orders").tag)
    channel.basic_reject(get(channel, "orders").tag, requeue=False)
    round_trip(channel)
    lines = traced.lines()
    whole = [ARRIVED, "MESSAGE_UNROUTABLE", ARRIVED, ARRIVED, LEFT, "MESSAGE_REQUEUED"]
    whole += [LEFT, "MESSAGE_ACKNOWLEDGED", LEFT, "MESSAGE_REJECTED", "MESSAGE_DISCARDED"]
    expected = [text for text in whole if own_events or text in (ARRIVED, LEFT)]
    assert [line["text"] for line in lines] == expected
    for line in lines[expected.index(LEFT) :]:
        assert (line["msgId"], line["headers"], line["msgBodyBytesSize"]) == ("t-1", ["till=7"], 4)


def test_retry_and_parking_are_logged(start):
    traced, channel = start(log_own_events=True)
    traced.api.put("retry-policies/once", {"stages": [{"attempts": 1, "every": "10ms"}]})
    channel.queue_declare("work", arguments={"x-retry-policy": "once"})
    publish(channel, "work", "bad")
    for _ in range(2):
        channel.basic_reject(get(channel, "work").tag)
    traced.api.wait_for("queues/%2F/work", messages_parked=1)
    lines = traced.lines()
    (retry,) = [line for line in lines if line["text"] == "MESSAGE_RETRY_SCHEDULED"]
    assert (retry["attempt"], retry["cause"]) == (1, "rejected by a consumer")
    assert retry["dueAt"] == retry["timestamp"] + 10
    assert brief(lines)[-1] == (DEAD_LETTERED, "work")
    assert len({line["artemisMsgId"] for line in lines}) == 1


def test_duplicates_are_merged_with_a_count(start):
    traced, channel = start(log_own_events=True)
    publish(channel, "orders", *["same"] * 201, headers={"_AMQ_DUPL_ID": "once"})
    traced.broker.stop()
    arrived, *copies = traced.wait_for_lines(2)
    assert set(brief(copies)) == {("MESSAGE_DUPLICATE", "orders")}
    assert {line["artemisMsgId"] for line in copies} == {arrived["artemisMsgId"]}
    assert sum(line["count"] for line in copies) == 200 > len(copies)
