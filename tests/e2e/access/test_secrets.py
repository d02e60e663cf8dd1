"""No password, hash or token shows where it was not asked for."""

import pytest
from harness.api import Api, path
from harness.logins import expect_refused_login, rabbit_hash

pytestmark = pytest.mark.waybill_only

PASSWORD = "sesame-7f3a9c"
HASH = rabbit_hash("another")


@pytest.fixture
def broker(new_broker):
    return new_broker(config='[log]\nlevel = "debug"\n').start()


@pytest.fixture
def api(broker):
    return Api(broker.http_port)


def test_secrets_stay_out_of_reports_history_audit_export_and_log(broker, api, connect, dial):
    users = [
        {"name": "clerk", "password": PASSWORD, "tags": ["management"]},
        {"name": "till", "password_hash": HASH},
    ]
    seen = [api.post("definitions", {"users": users}, dry_run=True)]
    seen.append(api.post("definitions", {"users": users}, report=True))
    version = seen[-1]["version"]
    api.permit("clerk")
    token = api.as_user("clerk", PASSWORD).post("tokens", {"name": "ci"})["token"]
    connect(broker, user="clerk", password=PASSWORD)
    connect(broker, user="clerk", password=token)
    expect_refused_login(dial(broker), "till", PASSWORD)
    seen.append(api.as_user("till", PASSWORD).request("GET", "whoami").expect(401))
    seen.append(api.with_token(token + "x").request("GET", "whoami").expect(401))
    stored = {each["name"]: each for each in api.get("definitions", secrets=True)["users"]}
    assert stored["till"]["password_hash"] == HASH
    seen += map(api.get, ["definitions", "users", "users/till", "tokens", "connections"])
    api.add_user("till", PASSWORD)
    seen.append(api.post(path("definitions-history", version, "restore")))
    history = api.get("definitions-history")
    seen += [api.get(path("definitions-history", each["version"])) for each in history]
    seen += [history, api.get("audit")]
    broker.stop()
    seen += [broker.stdout, broker.stderr]
    secrets = [PASSWORD, HASH, token, stored["clerk"]["password_hash"], "$argon2id$"]
    assert [(secret, each) for secret in secrets for each in seen if secret in str(each)] == []


def test_data_folder_holds_no_password_or_token(broker, api):
    api.add_user("clerk", PASSWORD)
    token = api.post("tokens", {"name": "ci", "user": "clerk"})["token"]
    broker.stop()
    stored = b"".join(each.read_bytes() for each in broker.data.rglob("*") if each.is_file())
    assert b"clerk" in stored
    assert PASSWORD.encode() not in stored
    assert token.encode() not in stored


def test_error_does_not_repeat_a_secret(broker, api):
    bodies = [
        f'{{"password": "{PASSWORD}'.encode(),
        f'{{"password": "{PASSWORD}\n"}}'.encode(),
        f'{{"password": "{PASSWORD}" "tags": ""}}'.encode(),
        {"password": [PASSWORD]},
        {"password_hash": f"!{PASSWORD}"},
        {"password_hash": PASSWORD, "hashing_algorithm": "argon2id"},
        {"password": PASSWORD, "tags": 7.5},
    ]
    for body in bodies:
        if isinstance(body, bytes):
            document = b'{"users": [' + body + b"]}"
        else:
            document = {"users": [body | {"name": "clerk"}]}
        assert PASSWORD not in str(api.request("PUT", "users/clerk", body).expect(400))
        assert PASSWORD not in str(api.request("POST", "definitions", document).expect(400))
    assert PASSWORD not in broker.stderr
