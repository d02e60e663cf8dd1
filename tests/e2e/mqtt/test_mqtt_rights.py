"""Logins, and what a user may do."""

import pytest
from harness.api import path
from harness.raw_mqtt import Message

pytestmark = pytest.mark.waybill_only

NOT_AUTHORIZED = 0x87


@pytest.fixture
def user(vhost, new_user):
    return new_user(vhost=vhost, configure="^$", write=r"^amq\.topic$", read=r"^amq\.topic$")


@pytest.fixture
def restrict(api, vhost, user):
    def put(write=".*", read=".*"):
        rule = {"exchange": "amq.topic", "write": write, "read": read}
        api.put(path("topic-permissions", vhost, user.user), rule)

    return put


@pytest.fixture
def login(vhost, user):
    return {"user": f"{vhost}:{user.user}", "password": user.password}


@pytest.mark.parametrize(("version", "wrong", "forbidden"), [(4, 4, 5), (5, 0x86, NOT_AUTHORIZED)])
def test_refused_logins(dial_mqtt, user, login, version, wrong, forbidden):
    for options, code in [
        (login | {"password": "wrong"}, wrong),
        (login | {"password": None}, wrong),
        (login | {"user": user.user}, forbidden),
        (login | {"user": f"missing:{user.user}"}, forbidden),
    ]:
        client = dial_mqtt(version=version)
        assert client.connect("c", **options) == code
        client.expect_end()


def test_only_dev_lets_a_client_in_with_no_login(dial_mqtt, new_broker):
    assert dial_mqtt().connect("") == 0
    assert dial_mqtt(new_broker(dev=False).start()).connect("") == NOT_AUTHORIZED


def test_topic_permissions(mqtt, dial_mqtt, user, login, restrict):
    restrict(write=r"^out\.", read=r"^in\.(?!secret)")
    for topic in ("in/open", "in/secret"):
        mqtt().publish(topic, b"x", retain=True)
    client = mqtt(user=user)
    assert [client.publish(topic, b"x", retain=True) for topic in ("out/a", "in/open")] == [
        0x10,
        NOT_AUTHORIZED,
    ]
    assert client.subscribe("#", "$share/g/out/a", "in/+") == [NOT_AUTHORIZED, NOT_AUTHORIZED, 0]
    assert client.take().topic == "in/open"
    client.publish("in/a", qos=0)
    client.expect_end(NOT_AUTHORIZED)
    assert mqtt(user=user, version=4).subscribe("#") == [0x80]
    assert dial_mqtt().connect("", will=Message("in/a"), **login) == NOT_AUTHORIZED


@pytest.mark.parametrize("clean", [False, True])
def test_a_session_belongs_to_its_user(mqtt, dial_mqtt, login, clean):
    owner = mqtt("c", lasting=True)
    owner.subscribe("a", options=1)
    assert dial_mqtt().connect("c", clean=clean, **login) == NOT_AUTHORIZED
    owner.disconnect()
    mqtt().publish("a", b"private")
    assert dial_mqtt().connect("c", clean=clean, **login) == NOT_AUTHORIZED
    assert mqtt("c", lasting=True).take().payload == b"private"


def test_withdrawn_rights_act_at_once(mqtt, user, restrict):
    witness, publisher = mqtt(), mqtt()
    witness.subscribe("will")
    absent = mqtt("absent", user=user, lasting=True)
    absent.subscribe("lost", "kept", options=1)
    absent.disconnect()
    publisher.publish("lost")
    present = mqtt(user=user, will=Message("will"))
    present.subscribe("$share/g/lost")
    restrict(write="^$", read="^kept$")
    present.expect_end(NOT_AUTHORIZED)
    witness.ping()
    assert [publisher.publish("lost"), publisher.publish("kept")] == [0x10, 0]
    assert mqtt("absent", user=user, lasting=True).take().topic == "kept"


def test_sessions_go_with_their_user(mqtt, api, vhost, user):
    absent, present = mqtt("absent", user=user, lasting=True), mqtt("c", user=user, lasting=True)
    for client in (absent, present):
        client.subscribe("a")
    absent.disconnect()
    api.delete(path("users", user.user))
    present.expect_end(0x98)
    assert api.get(path("queues", vhost)) == []
