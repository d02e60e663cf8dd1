"""API tokens, which stand in for a user's password."""

import pytest
from harness.amqp import round_trip
from harness.api import assert_fields, path
from harness.logins import expect_refused_login, wait_for_forced_close
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

DAY_MS = 86_400_000


@pytest.fixture
def user(new_user, vhost):
    return new_user("management", vhost=vhost)


@pytest.fixture
def token(user):
    return user.request("POST", "tokens", {"name": "ci"}).expect(201)


def test_token_is_shown_once(user, token):
    assert_fields(token, user=user.user, name="ci", expires_at=None)
    assert len(token.pop("token")) >= 32
    assert user.get("tokens") == [token]


def test_token_has_the_rights_of_its_user_and_no_more(api, vhost, user, token):
    bearer = api.with_token(token["token"])
    assert bearer.get("whoami")["name"] == user.user
    bearer.add_queue(vhost, "orders")
    assert bearer.status("GET", "users") == 401
    api.delete(path("permissions", vhost, user.user))
    assert bearer.status("GET", path("queues", vhost)) == 401


def test_token_is_an_amqp_password_under_any_name(api, vhost, user, token, connect):
    connect(user="guest", password=token["token"], virtual_host=vhost)
    assert [each["user"] for each in api.get(path("vhosts", vhost, "connections"))] == [user.user]


def test_token_cannot_issue_tokens(api, token):
    assert api.with_token(token["token"]).status("POST", "tokens", {"name": "heir"}) == 401


def test_altered_token_is_refused(api, token):
    text = token["token"]
    for wrong in (text[:-1], text + "A", text[:-2] + ("AA" if text[-2] != "A" else "BB")):
        assert api.with_token(wrong).status("GET", "whoami") == 401


def test_revocation_closes_only_the_tokens_connections(api, vhost, user, token, connect, dial):
    by_token = connect(user="any", password=token["token"], virtual_host=vhost)
    by_password = connect(virtual_host=vhost, **user.login).channel()
    assert [user.status("DELETE", path("tokens", token["id"])) for _ in range(2)] == [204, 404]
    wait_for_forced_close(by_token)
    round_trip(by_password)
    assert api.with_token(token["token"]).status("GET", "whoami") == 401
    expect_refused_login(dial(), user.user, token["token"])


def test_token_expires(api, user):
    month = user.post("tokens", {"name": "month", "expires_in": "30d"})
    assert month["expires_at"] - month["created_at"] == 30 * DAY_MS
    brief = api.with_token(user.post("tokens", {"name": "brief", "expires_in": "50ms"})["token"])
    wait_until(lambda: brief.status("GET", "whoami") == 401, "the token to expire")
    assert api.with_token(month["token"]).get("whoami")["name"] == user.user


def test_token_does_not_outlive_its_user(api, user, token):
    api.delete(path("users", user.user))
    api.add_user(user.user, "p", "management")
    assert api.with_token(token["token"]).status("GET", "whoami") == 401


def test_others_neither_see_nor_make_nor_revoke_a_users_tokens(user, token, new_user):
    other = new_user("monitoring", "policymaker")
    assert other.get("tokens") == []
    assert other.status("POST", "tokens", {"name": "ci", "user": user.user}) == 401
    other.request("DELETE", path("tokens", token["id"])).expect(401, 404)
    assert [each["id"] for each in user.get("tokens")] == [token["id"]]


def test_administrator_manages_everyones_tokens(api, user):
    made = api.post("tokens", {"name": "issued", "user": user.user})
    assert api.with_token(made["token"]).get("whoami")["name"] == user.user
    assert made["id"] in [each["id"] for each in api.get("tokens")]
    api.delete(path("tokens", made["id"]))
    assert user.get("tokens") == []
    refusal = api.request("POST", "tokens", {"name": "x", "user": "nobody"}).expect(400)
    assert refusal["field"] == "/user"
