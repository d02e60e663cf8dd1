"""Users, their passwords and their tags."""

import pytest
from harness.amqp import channel_error, get, publish, unique
from harness.api import assert_fields, names, path
from harness.logins import expect_refused_login, rabbit_hash
from pika.spec import Basic


@pytest.fixture
def name(api, cleanup):
    """The name of a user who does not exist yet, and is deleted afterwards."""
    name = unique("кассир")
    cleanup.callback(api.request, "DELETE", path("users", name))
    return name


def test_user_is_created_changed_and_deleted(api, name):
    target = path("users", name)
    assert api.status("PUT", target, {"password": "p", "tags": "monitoring,custom"}) == 201
    assert_fields(api.get(target), name=name, tags=["monitoring", "custom"])
    assert api.status("PUT", target, {"password": "p", "tags": ["management"]}) == 204
    assert api.get(target)["tags"] == ["management"]
    assert name in names(api.get("users"))
    assert [api.status("DELETE", target) for _ in range(2)] == [204, 404]


def test_password_works_on_both_protocols_until_it_is_changed(api, name, connect, dial):
    old = api.add_user(name, "па:роль", "management")
    api.permit(name)
    assert old.get("whoami")["name"] == name
    assert connect(**old.login).is_open
    new = api.add_user(name, "another", "management")
    assert old.status("GET", "whoami") == 401
    expect_refused_login(dial(), name, old.password)
    assert connect(**new.login).is_open


@pytest.mark.waybill_only
def test_change_of_tags_alone_keeps_the_password(api, new_user):
    user = new_user()
    assert user.status("GET", "whoami") == 401
    api.put(path("users", user.user), {"tags": "management"})
    assert user.get("whoami")["tags"] == ["management"]


@pytest.mark.parametrize("algorithm", ["sha256", "sha512", "md5"])
@pytest.mark.parametrize("way", ["put", "import"])
def test_rabbitmq_hash_logs_in(api, name, connect, dial, algorithm, way):
    user = {"password_hash": rabbit_hash("пароль", algorithm), "tags": ["management"]}
    user["hashing_algorithm"] = f"rabbit_password_hashing_{algorithm}"
    if way == "put":
        api.put(path("users", name), user)
    else:
        api.post("definitions", {"users": [user | {"name": name}]})
    api.permit(name)
    assert connect(user=name, password="пароль").is_open
    assert api.as_user(name, "пароль").get("whoami")["name"] == name
    expect_refused_login(dial(), name, "парол")
    expect_refused_login(dial(), name, user["password_hash"])


def test_user_without_a_password_cannot_log_in_with_an_empty_one(api, name, dial):
    api.put(path("users", name), {"password_hash": "", "tags": "management"})
    assert api.as_user(name, "").status("GET", "whoami") == 401
    expect_refused_login(dial(), name, "anything")


@pytest.mark.waybill_only
def test_new_password_is_hashed_with_argon2id_and_the_hash_is_not_shown(api, new_user):
    user = new_user()
    (stored,) = [u for u in api.get("definitions", secrets=True)["users"] if u["name"] == user.user]
    assert stored["hashing_algorithm"] == "argon2id"
    assert "password_hash" not in api.get(path("users", user.user))
    assert not any("password_hash" in each for each in api.get("users"))


def test_users_without_permissions_are_listed(api, vhost, new_user):
    idle, busy = new_user(), new_user(vhost=vhost)
    listed = names(api.get("users/without-permissions"))
    assert (idle.user in listed, busy.user in listed) == (True, False)


def test_bulk_delete_removes_only_those_named(api, new_user):
    users = [new_user().user for _ in range(3)]
    assert api.status("POST", "users/bulk-delete", {"users": users[:2]}) == 204
    assert [api.exists(path("users", each)) for each in users] == [False, False, True]


def test_new_user_of_an_old_name_inherits_no_rights(api, vhost, name):
    api.add_user(name, "p")
    api.permit(name, vhost)
    topic = {"exchange": "amq.topic", "write": "", "read": ""}
    api.put(path("topic-permissions", vhost, name), topic)
    api.delete(path("users", name))
    api.add_user(name, "p")
    assert api.get(path("users", name, "permissions")) == []
    assert api.get(path("users", name, "topic-permissions")) == []


def test_only_an_impersonator_publishes_under_another_name(api, vhost, new_user, connect):
    api.add_queue(vhost, "orders")
    user = new_user(vhost=vhost)
    channel = connect(virtual_host=vhost, **user.login).channel()
    text = f"user_id property set to 'boss' but authenticated user was '{user.user}'"
    with channel_error(channel, Basic.Publish, 406, f"PRECONDITION_FAILED - {text}"):
        publish(channel, "orders", "a", user_id="boss")
    channel = connect(virtual_host=vhost, **new_user("impersonator", vhost=vhost).login).channel()
    publish(channel, "orders", "b", user_id="boss")
    assert get(channel, "orders").text == "b"


def test_http_publish_checks_the_user_id_too(api, vhost, new_user):
    api.add_queue(vhost, "orders")
    message = {"routing_key": "orders", "payload": "a", "payload_encoding": "string"}
    message["properties"] = {"user_id": "boss"}
    target = path("exchanges", vhost, "amq.default", "publish")
    refusal = new_user("management", vhost=vhost).request("POST", target, message).expect(400)
    assert "user_id" in refusal["reason"]
    assert api.drain(vhost, "orders") == []


def test_missing_login_is_asked_for(api):
    response = api.as_user(None).request("GET", "overview")
    assert response.status == 401
    assert response.headers["WWW-Authenticate"].startswith("Basic")


@pytest.mark.waybill_only
@pytest.mark.parametrize("header", ["Basic", "Basic !?", "Basic Z3Vlc3Q=", "Bearer ", "Digest x"])
def test_malformed_login_is_refused(api, header):
    assert api.as_user(None).status("GET", "whoami", headers={"Authorization": header}) == 401


def test_unknown_user_and_wrong_password_get_the_same_answer(api, new_user):
    callers = [api.as_user(new_user("management").user, "wrong"), api.as_user(unique("no"), "x")]
    first, second = (each.request("GET", "whoami").expect(401) for each in callers)
    assert first == second
