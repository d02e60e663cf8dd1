"""A message goes from any protocol to any other, and is traced, retried and authorised alike."""

import pytest
from harness.amqp import unique
from harness.api import Api, path
from harness.broker import Broker
from harness.logins import rabbit_hash
from harness.speakers import EXCHANGE, ID, RECEIVERS, SENDERS, Letter, Refused

pytestmark = pytest.mark.waybill_only

ARRIVED = "MESSAGE_ARRIVED_AT_THE_SERVER"
LEFT = "MESSAGE_LEFT_THE_SERVER"
ACKNOWLEDGED = "MESSAGE_ACKNOWLEDGED"
FAILED = ["MESSAGE_REJECTED", "MESSAGE_RETRY_SCHEDULED", "MESSAGE_CAME_DUE"]


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    """On a broker where every queue retries once, and two users may use the keys open.…."""
    broker = Broker(tmp_path_factory.mktemp("across"))
    try:
        guest = Api(broker.start().http_port)
        guest.put("retry-policies/once", {"stages": [{"attempts": 1, "every": "1ms"}]})
        guest.put(path("policies", "/", "all"), {"pattern": "", "definition": {"retry": "once"}})
        for user in ("sender", "receiver"):
            guest.put(f"users/{user}", {"password_hash": rabbit_hash(user), "tags": "management"})
            guest.permit(user)
            keys = {"exchange": EXCHANGE, "write": r"^open\.", "read": r"^open\."}
            guest.put(path("topic-permissions", "/", user), keys)
        yield guest
    finally:
        broker.close()


@pytest.fixture
def connect_as(guest, speak):
    return lambda user, protocol: speak(protocol, guest.as_user(user, user))


def new_letter(key, body=b"text"):
    headers = {ID: unique("id"), "x-webhook-city": "Нижний Новгород", "x-webhook-count": "0417"}
    return Letter(key, body, "application/x-sample", headers)


def assert_same(arrived, sent):
    assert (arrived.key, arrived.content_type) == (sent.key, sent.content_type)
    assert arrived.body == sent.body
    assert arrived.headers["x-webhook-city"] == sent.headers["x-webhook-city"]
    assert arrived.headers["x-webhook-count"] == sent.headers["x-webhook-count"]


def story(guest, letter, state):
    events = guest.wait_for(path("journeys", letter.headers[ID]), state=state)["events"]
    return [event["text"] for event in events], events[0]["user"], events[-1].get("user")


@pytest.mark.parametrize("receiver", RECEIVERS)
@pytest.mark.parametrize("sender", SENDERS)
def test_message_arrives_whole_and_is_traced_and_retried(guest, connect_as, sender, receiver):
    key = f"open.{unique('датчик')}.температура"
    listener = connect_as("receiver", receiver)
    listener.listen(key)
    speaker = connect_as("sender", sender)

    for body in ["Привет, мир".encode(), bytes(range(256)) * 300, b""]:
        letter = new_letter(key, body)
        speaker.send(letter)
        assert_same(listener.take(), letter)
        listener.settle(done=True)
    assert story(guest, letter, "delivered") == (
        [ARRIVED, LEFT, ACKNOWLEDGED],
        "sender",
        "receiver",
    )

    letter = new_letter(key)
    speaker.send(letter)
    for done in (False, True):
        assert_same(listener.take(), letter)
        listener.settle(done)
    assert story(guest, letter, "delivered")[0] == [ARRIVED, LEFT, *FAILED, LEFT, ACKNOWLEDGED]


@pytest.mark.parametrize("receiver", [name for name in RECEIVERS if name != "amqp"])
def test_typed_headers_arrive_as_text(connect_as, receiver):
    letter = new_letter(f"open.{unique('key')}")
    letter.headers |= {"count": -417, "urgent": True}
    listener = connect_as("receiver", receiver)
    listener.listen(letter.key)
    connect_as("sender", "amqp").send(letter)
    headers = listener.take().headers
    assert (headers["count"], headers["urgent"]) == ("-417", "true")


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
