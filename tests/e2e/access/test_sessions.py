"""The console's cookie: what opens a session, what it is good for, and what ends it."""

import time
from dataclasses import replace

import pytest
from harness.api import path
from harness.care import wrong_clock
from harness.logins import expect_refused_login, rabbit_hash
from harness.session import CSRF, ask_for_session, open_session

pytestmark = pytest.mark.waybill_only


def test_session_lasts_from_login_to_logout(api, new_user):
    user = new_user("management")
    assert api.as_user(None).get("session") == {"user": None}
    attributes = ask_for_session(user).headers["Set-Cookie"].split("; ")[1:]
    assert set(attributes) == {"Max-Age=43200", "HttpOnly", "SameSite=Strict"}

    session, other = open_session(user), open_session(user)
    shown = session.without_header().get("session")
    assert (shown["user"], shown["tags"]) == (user.user, ["management"])
    assert shown["csrf"] == session.csrf and session.secret not in str(shown)
    among_others = replace(session, cookie=f"theme=dark; {session.cookie}; a=b")
    assert among_others.get("whoami")["name"] == user.user

    assert "Max-Age=0" in session.request("DELETE", "session").headers["Set-Cookie"]
    assert session.has_ended() and not other.has_ended()
    assert session.get("session") == {"user": None}
    session.delete("session")


def test_refusals_are_told_apart_and_ask_for_no_password(api, new_user):
    user = new_user("management")
    session = open_session(user)
    refusals = [
        (session.request("GET", "users"), "not_authorized"),
        (replace(session, cookie=session.cookie + "x").request("GET", "users"), "session_ended"),
        # A password that the browser remembers must not stand in for a session.
        (api.request("GET", "users", headers={CSRF: "stale"}), "session_ended"),
        (ask_for_session(user.as_user(user.user, "wrong")), "login_failed"),
        (ask_for_session(user.as_user("nobody", "wrong")), "login_failed"),
        (ask_for_session(new_user()), "not_authorized"),
    ]
    for answer, error in refusals:
        assert answer.expect(401)["error"] == error
        assert "WWW-Authenticate" not in answer.headers and "Set-Cookie" not in answer.headers


def test_another_sites_page_can_neither_use_a_session_nor_open_one(new_user):
    user = new_user("management")
    session, other = open_session(user), open_session(user)
    for forged in (session.without_header(), replace(session, csrf=other.csrf)):
        assert forged.status("GET", "whoami") == 401
        assert forged.status("POST", "tokens", {"name": "forged"}) == 401
        assert forged.status("DELETE", "session") == 400
    foreign = {"Origin": "http://shop.example"}
    assert session.status("POST", "tokens", {"name": "forged"}, headers=foreign) == 403
    assert ask_for_session(user, **foreign).status == 403
    assert ask_for_session(user, **{"Content-Type": "text/plain"}).status == 400
    assert session.get("tokens") == []


@pytest.mark.parametrize(
    "body", [b"{", [], {}, {"username": "guest"}, {"username": [], "password": "guest"}]
)
def test_malformed_login_is_refused(api, body):
    assert api.as_user(None).status("POST", "session", body) == 400


def test_session_and_token_do_not_stand_in_for_each_other(api, new_user, dial):
    user = new_user("management", vhost="/")
    session = open_session(user)
    assert user.with_token(session.secret).status("GET", "whoami") == 401
    expect_refused_login(dial(), user.user, session.secret)
    assert user.get("tokens") == []

    token = session.post("tokens", {"name": "script"})["token"]
    assert [each["name"] for each in session.get("tokens")] == ["script"]
    assert ask_for_session(user.as_user(user.user, token)).status == 401
    as_cookie = replace(session, cookie=session.cookie.replace(session.secret, token))
    assert as_cookie.get("session") == {"user": None}
    assert session.status("POST", "tokens", {"name": "\x01session 00"}) == 400


def test_new_password_ends_sessions_for_good_and_new_tags_do_not(own_api):
    user = own_api.add_user("anna", "first", "management")
    session = open_session(user)
    own_api.add_user("anna", "first", "monitoring")
    assert session.get("whoami")["tags"] == ["monitoring"]
    version = own_api.get("definitions-history")[0]["version"]
    own_api.add_user("anna", "second", "monitoring")
    own_api.post(path("definitions-history", version, "restore"))
    assert user.get("whoami")["name"] == "anna"
    assert session.has_ended()


def test_session_does_not_pass_to_a_new_user_of_that_name(api, new_user):
    user = new_user()
    fields = {"password_hash": rabbit_hash(user.password), "tags": "management"}
    api.put(path("users", user.user), fields)
    session = open_session(user)
    api.delete(path("users", user.user))
    api.put(path("users", user.user), fields)
    assert session.has_ended()


def test_session_outlives_a_crash_as_a_hash_and_expires(own_broker, own_api):
    user = own_api.add_user("anna", "secret", "management")
    versions = own_api.get("definitions-history")
    session, ended = open_session(user), open_session(user)
    ended.delete("session")
    own_broker.restart(kill=True)
    assert not session.has_ended() and ended.has_ended()
    assert own_api.get("definitions-history") == versions

    own_broker.stop()
    stored = [each.read_bytes() for each in own_broker.data.rglob("*") if each.is_file()]
    assert not any(session.secret.encode() in each for each in stored)
    own_broker.environment = wrong_clock("+13h")
    own_broker.start()
    assert session.has_ended()


def test_oldest_of_too_many_sessions_gives_way(new_user):
    user = new_user("management")
    first = open_session(user)
    later = [open_session(user) for _ in range(99)]
    assert not first.has_ended()
    open_session(user)
    # Of those opened in one millisecond, any may be taken for the oldest.
    ended = [each for each in [first, *later] if each.has_ended()]
    assert len(ended) == 1 and ended[0] in [first, *later[:10]]


def test_guest_has_sessions_on_loopback_only(api):
    assert ask_for_session(api, Host="broker.example").status == 401
    session = open_session(api)
    rebound = {"Host": f"broker.example:{api.port}"}
    assert session.status("GET", "whoami", headers=rebound) == 401
    assert not session.has_ended()


def test_wrong_passwords_slow_the_login_form(new_user):
    user = new_user("management")
    user.get("whoami")  # so that no hash is left to take time
    for _ in range(5):
        ask_for_session(user.as_user(user.user, "wrong")).expect(401)
    began = time.monotonic()
    user.get("whoami")
    assert time.monotonic() - began >= 0.2, "the broker's delay is at least that"
