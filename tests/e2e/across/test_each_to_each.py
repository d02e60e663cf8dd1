"""A message goes from any protocol to any other, and is traced, retried and authorised alike."""

import random

import pytest
from harness.amqp import unique
from harness.api import path
from harness.broker import Broker
from harness.logins import rabbit_hash
from harness.speakers import EXCHANGE, ID, RECEIVERS, SENDERS, Letter, Refused
from harness.trace_log import Traced, read_lines
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

ARRIVED = "MESSAGE_ARRIVED_AT_THE_SERVER"
LEFT = "MESSAGE_LEFT_THE_SERVER"
ACKNOWLEDGED = "MESSAGE_ACKNOWLEDGED"
FAILED = ["MESSAGE_REJECTED", "MESSAGE_RETRY_SCHEDULED", "MESSAGE_CAME_DUE"]
ON_TCP = [name for name in RECEIVERS if not name.startswith("web-")]


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """A broker where every queue retries once, and two users may use the keys open.…."""
    broker = Broker(tmp_path_factory.mktemp("across"))
    try:
        settings = f'MESSAGE_ID_HEADER_NAMES = "{ID}"\nHEADER_NAMES_FOR_LOG = "x-webhook-city"'
        traced = Traced(broker, settings).start()
        guest = traced.api
        guest.put("retry-policies/once", {"stages": [{"attempts": 1, "every": "1ms"}]})
        guest.put(path("policies", "/", "all"), {"pattern": "", "definition": {"retry": "once"}})
        for user in ("sender", "receiver"):
            guest.put(f"users/{user}", {"password_hash": rabbit_hash(user), "tags": "management"})
            guest.permit(user)
            keys = {"exchange": EXCHANGE, "write": r"^open\.", "read": r"^open\."}
            guest.put(path("topic-permissions", "/", user), keys)
        yield traced
    finally:
        broker.close()


@pytest.fixture
def guest(traced):
    return traced.api


@pytest.fixture
def connect_as(guest, speak):
    return lambda user, protocol: speak(protocol, guest.as_user(user, user))


def new_letter(key, body=b"text"):
    headers = {ID: unique("id"), "x-webhook-city": "Нижний Новгород", "x-webhook-count": "0417"}
    return Letter(key, body, "application/x-sample", headers)


def assert_same(arrived, sent, *ends):
    assert (arrived.key, arrived.body) == (sent.key, sent.body)
    if all(getattr(end, "HAS_CONTENT_TYPE", True) for end in ends):
        assert arrived.content_type == sent.content_type
    assert arrived.headers["x-webhook-city"] == sent.headers["x-webhook-city"]
    assert arrived.headers["x-webhook-count"] == sent.headers["x-webhook-count"]


def story(guest, letter, state):
    events = guest.wait_for(path("journeys", letter.headers[ID]), state=state)["events"]
    return [event["text"] for event in events], events[0]["user"], events[-1].get("user")


def logged(traced, letter):
    """Its two lines, without the numbers and the names that no two messages share."""

    def lines():
        found = [
            line for line in read_lines(traced.log_file) if line["msgId"] == letter.headers[ID]
        ]
        return len(found) >= 2 and found

    arrival, departure = wait_until(lines, "the trace log's lines")
    assert arrival["address"] == f"{EXCHANGE}.{letter.key}"
    same = ("text", "user", "headers", "msgBodyBytesSize", "durable")
    return [[line[key] for key in same] for line in (arrival, departure)]


@pytest.mark.parametrize("receiver", RECEIVERS)
@pytest.mark.parametrize("sender", SENDERS)
def test_message_arrives_whole_and_is_traced_and_retried(
    guest, traced, connect_as, sender, receiver
):
    key = f"open.{unique('датчик')}.температура"
    listener = connect_as("receiver", receiver)
    listener.listen(key)
    speaker = connect_as("sender", sender)

    letters = [new_letter(key, body) for body in ("Мир".encode(), bytes(range(256)) * 300, b"")]
    for letter in letters:
        speaker.send(letter)
        assert_same(listener.take(), letter, speaker, listener)
        listener.settle(done=True)
    assert logged(traced, letters[0]) == [
        [ARRIVED, "sender", ["x-webhook-city=Нижний Новгород"], 6, "true"],
        [LEFT, "receiver", ["x-webhook-city=Нижний Новгород"], 6, "true"],
    ]
    assert story(guest, letter, "delivered") == (
        [ARRIVED, LEFT, ACKNOWLEDGED],
        "sender",
        "receiver",
    )

    letter = new_letter(key)
    speaker.send(letter)
    for done in (False, True):
        assert_same(listener.take(), letter, speaker, listener)
        listener.settle(done)
    assert story(guest, letter, "delivered")[0] == [ARRIVED, LEFT, *FAILED, LEFT, ACKNOWLEDGED]


@pytest.mark.parametrize("receiver", ON_TCP)
def test_bodies_that_overfill_the_socket_arrive_whole_between_small_ones(guest, speak, receiver):
    key = f"large.{unique('key')}"
    listener, speaker = speak(receiver, guest), speak("amqp", guest)
    listener.listen(key)
    sizes = [1, 32_767, 32_768, 2, 7_000_001, 3, 200_000, 2_097_153, 4]
    bodies = [random.Random(size).randbytes(size) for size in sizes]
    for body in bodies:
        speaker.send(new_letter(key, body))
    for body in bodies:
        is_whole = listener.take().body == body
        assert is_whole, len(body)
        listener.settle(done=True)


@pytest.mark.parametrize("answerer", ON_TCP)
@pytest.mark.parametrize("asker", ON_TCP)
def test_an_answer_finds_its_way_back_with_the_correlation_id(guest, speak, asker, answerer):
    letter, correlation_id = new_letter(f"asked.{unique('key')}"), unique("вопрос")
    server, client = speak(answerer, guest), speak(asker, guest)
    server.listen(letter.key)
    client.ask(letter, correlation_id)
    assert_same(server.take(), letter, client, server)
    server.answer(b"answer")
    assert client.take_answer() == (b"answer", correlation_id)


@pytest.mark.parametrize("receiver", RECEIVERS)
def test_typed_headers_keep_their_types_or_arrive_as_text(connect_as, receiver):
    letter = new_letter(f"open.{unique('key')}")
    letter.headers |= {"count": -417, "urgent": True}
    listener = connect_as("receiver", receiver)
    listener.listen(letter.key)
    connect_as("sender", "amqp").send(letter)
    headers = listener.take().headers
    keeps_types = getattr(listener, "KEEPS_TYPES", False)
    assert [headers["count"], headers["urgent"]] == (
        [-417, True] if keeps_types else ["-417", "true"]
    )


@pytest.mark.parametrize("sender", SENDERS)
def test_sending_needs_the_right_to_the_key(guest, speak, connect_as, sender):
    refused, marker = new_letter("closed.door"), new_letter("closed.door", b"marker")
    listener = speak("amqp", guest)
    listener.listen(refused.key)
    speaker = connect_as("sender", sender)
    with pytest.raises(Refused):
        speaker.send(refused)
    listener.send(marker)
    assert listener.take().body == marker.body


@pytest.mark.parametrize("receiver", RECEIVERS)
def test_listening_needs_the_right_to_the_key(connect_as, receiver):
    listener = connect_as("receiver", receiver)
    with pytest.raises(Refused):
        listener.listen("closed.door")


@pytest.mark.parametrize("protocol", RECEIVERS)
def test_wrong_password_is_refused(guest, speak, protocol):
    with pytest.raises(Refused):
        speak(protocol, guest.as_user(unique("stranger"), "guess"))
