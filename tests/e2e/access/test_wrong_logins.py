"""Repeated wrong logins are slowed, and never lock the real user out."""

import time
from dataclasses import replace

import pytest
from harness.api import path
from harness.logins import expect_refused_login, rabbit_hash

pytestmark = pytest.mark.waybill_only

FREE_ATTEMPTS = 5
# A SHA-256 check takes microseconds, so a wait this long can only be the broker's delay.
NOTICEABLE_S = 0.2


@pytest.fixture
def user(api, new_user):
    user = new_user()
    fields = {"password_hash": rabbit_hash(user.password), "tags": "management"}
    api.put(path("users", user.user), fields)
    api.permit(user.user)
    return user


def seconds(action):
    began = time.monotonic()
    action()
    return time.monotonic() - began


def test_right_password_waits_too_and_then_gets_in(user):
    guesser = user.as_user(user.user, "wrong")
    for _ in range(FREE_ATTEMPTS):
        guesser.request("GET", "whoami").expect(401)
    assert replace(user, source="127.0.0.2").get("whoami")["name"] == user.user
    assert seconds(lambda: guesser.request("GET", "whoami").expect(401)) >= NOTICEABLE_S
    assert seconds(lambda: user.get("whoami")) >= NOTICEABLE_S


def test_wrong_logins_over_http_slow_amqp_as_well(user, connect):
    for _ in range(FREE_ATTEMPTS):
        user.as_user(user.user, "wrong").request("GET", "whoami").expect(401)
    assert seconds(lambda: connect(**user.login)) >= NOTICEABLE_S


def test_wrong_logins_over_amqp_are_counted(user, dial):
    for _ in range(FREE_ATTEMPTS):
        expect_refused_login(dial(), user.user, "wrong")
    assert seconds(lambda: user.get("whoami")) >= NOTICEABLE_S
