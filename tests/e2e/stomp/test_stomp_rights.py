import pytest
from harness.api import names, path

pytestmark = pytest.mark.waybill_only

NOTHING = "^$"


@pytest.fixture
def user(new_user, api, vhost):
    api.add_queue(vhost, "old")
    return new_user(vhost=vhost)


@pytest.fixture
def enter(log_in, user, vhost):
    return lambda: log_in(host=vhost, login=user.user, passcode=user.password, client_id="app")


@pytest.mark.parametrize(
    ("lacking", "command", "headers"),
    [
        ("write", "SEND", {"destination": "/queue/new"}),
        ("configure", "SEND", {"destination": "/queue/new"}),
        ("write", "SEND", {"destination": "/amq/queue/old"}),
        ("write", "SEND", {"destination": "/reply-queue/old"}),
        ("write", "SEND", {"destination": "/topic/t"}),
        ("write", "SEND", {"destination": "/topic/t", "transaction": "t"}),
        ("configure", "SEND", {"destination": "/topic/t", "reply_to": "/temp-queue/t"}),
        ("read", "SEND", {"destination": "/topic/t", "reply_to": "/temp-queue/t"}),
        ("read", "SUBSCRIBE", {"destination": "/queue/new"}),
        ("configure", "SUBSCRIBE", {"destination": "/queue/new"}),
        ("read", "SUBSCRIBE", {"destination": "/queue/old"}),
        ("read", "SUBSCRIBE", {"destination": "/amq/queue/old"}),
        ("write", "SUBSCRIBE", {"destination": "/queue/new", "x_dead_letter_exchange": "x"}),
        ("read", "SUBSCRIBE", {"destination": "/topic/t", "durable": "true"}),
        ("write", "SUBSCRIBE", {"destination": "/topic/t", "x_queue_name": "old"}),
        ("configure", "SUBSCRIBE", {"destination": "/exchange/amq.fanout"}),
        ("configure", "UNSUBSCRIBE", {"durable_subscription_name": "reader"}),
    ],
)
def test_each_path_needs_its_right(api, vhost, user, enter, lacking, command, headers):
    api.permit(user.user, vhost, **{lacking: NOTHING})
    client = enter()
    client.write("BEGIN", transaction="t")
    client.write(command, id=0, **headers)
    client.expect_error("access_refused", "refused")
    assert names(api.get(path("queues", vhost))) == ["old"]
    assert api.drain(vhost, "old") == []


def test_queue_that_exists_needs_no_right_to_configure(api, vhost, user, enter):
    api.permit(user.user, vhost, configure=NOTHING)
    client = enter()
    client.subscribe("/queue/old")
    client.send("/queue/old", "allowed")
    assert client.message().text == "allowed"


@pytest.mark.parametrize("command", ["SEND", "SUBSCRIBE"])
def test_topic_permissions_apply(api, vhost, user, enter, command):
    rights = {"exchange": "amq.topic", "write": "^mine", "read": "^mine"}
    api.put(path("topic-permissions", vhost, user.user), rights)
    client = enter()
    client.ask(command, id=0, destination="/topic/mine")
    client.write(command, id=1, destination="/topic/theirs")
    client.expect_error("access_refused", "theirs")


def test_message_cannot_name_another_user(enter):
    client = enter()
    client.send("/queue/old", "", user_id="guest")
    client.expect_error("precondition_failed", "user_id")


def test_exclusive_queue_is_its_owners(enter):
    owner, other = enter(), enter()
    owner.subscribe("/queue/mine", exclusive="true")
    other.write("SUBSCRIBE", id=0, destination="/topic/t", x_queue_name="mine")
    other.expect_error("resource_locked", "exclusive")


def test_vhost_needs_permission(call, new_user):
    user, client = new_user(), call()
    client.greet(host="localhost", login=user.user, passcode=user.password)
    client.expect_error("Bad CONNECT", "access to vhost '/' refused")


def test_withdrawn_right_ends_the_subscription(api, vhost, user, enter):
    client = enter()
    client.subscribe("/queue/old")
    api.permit(user.user, vhost, read=NOTHING)
    client.expect_error("connection_forced", "may no longer read")


def test_deleted_user_is_sent_away(api, user, enter):
    client = enter()
    client.subscribe("/topic/t")
    api.delete(path("users", user.user))
    client.expect_error("connection_forced", "is deleted")
