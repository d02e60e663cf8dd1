"""The URL, logins, HTTPS and exit codes."""

import socket
from urllib.parse import quote

import pytest
from harness.amqp import unique
from harness.api import Api
from harness.broker import HOST
from harness.certificates import self_signed

pytestmark = pytest.mark.waybill_only


@pytest.fixture
def refusing_port():
    """Ours, and not listening."""
    with socket.socket() as held:
        held.bind((HOST, 0))
        yield held.getsockname()[1]


def test_status_shows_totals_and_listeners(own_waybill, own_api, own_broker):
    own_api.add_queue("/", "orders")
    own_api.publish("/", "orders", "one")
    lines = [" ".join(line.split()) for line in own_waybill("status").splitlines()]
    assert {"Alarms none", "Queues 1", "Messages 1 ready, 0 unacknowledged"} <= set(lines)
    assert f"Listener amqp on {HOST} port {own_broker.amqp_port}" in lines
    status = own_waybill.json("status")
    assert (status["object_totals"]["queues"], status["alarm"]) == (1, None)


def test_password_in_the_url_works_encoded_or_not(waybill, api, new_user):
    password = "p@ss/w:rd#?100% пароль"
    user = api.add_user(new_user().user, password, "monitoring").user
    for written in [password, quote(password, safe="")]:
        waybill("status", "--url", f"http://{user}:{written}@{waybill.address}")


@pytest.mark.parametrize("url", ["guest:guest@{}", "http://guest:guest@{}/api/\r\n"])
def test_url_may_lack_the_scheme_or_end_in_api(waybill, url):
    assert "Queues" in waybill("status", env={"WAYBILL_URL": url.format(waybill.address)})


def test_url_may_stand_before_the_command(waybill, refusing_port):
    url = waybill.environment["WAYBILL_URL"]
    waybill("--url", url, "status", env={"WAYBILL_URL": f"http://{HOST}:{refusing_port}"})


def test_loopback_ignores_the_proxy(waybill, refusing_port):
    proxy = f"http://{HOST}:{refusing_port}"
    waybill("status", env={"http_proxy": proxy, "no_proxy": "", "NO_PROXY": ""})


def test_token_logs_in_until_it_is_deleted(waybill, new_user):
    user, name = new_user("management").user, unique("token")
    token = waybill("declare", "token", name, "--user", user, "--expires-in", "30d").strip()
    [listed] = waybill.json("list", "tokens", env={"WAYBILL_TOKEN": token})
    assert (listed["user"], listed["name"]) == (user, name)
    assert listed["expires_at"] - listed["created_at"] == 30 * 86_400_000
    waybill("delete", "token", listed["id"])
    assert token not in waybill.error(4, "status", env={"WAYBILL_TOKEN": token})


def test_missing_login_says_how_to_give_one(waybill):
    assert "WAYBILL_TOKEN" in waybill.error(4, "status", "--url", waybill.address)


@pytest.mark.parametrize(
    ("tags", "command", "route", "needed", "reason"),
    [
        ([], ["status"], "overview", "management", "Not management user"),
        ([], ["list", "users"], "users", "administrator", "Not management user"),
        (["management"], ["alerts"], "alerts", "monitoring", "Not monitoring user"),
        (["monitoring"], ["list", "users"], "users", "administrator", "Not administrator user"),
    ],
)
def test_refusal_names_the_tag_that_is_needed(
    waybill, new_user, tags, command, route, needed, reason
):
    user = new_user(*tags)
    url = f"http://{user.user}:{user.password}@{waybill.address}"
    assert f"needs the tag '{needed}'" in waybill.error(4, *command, "--url", url)
    answer = user.request("GET", route).expect(401)
    assert (answer["reason"], answer["needed_tag"]) == (reason, needed)


def test_no_failure_prints_the_password(waybill, new_user, refusing_port):
    login = f"{new_user().user}:hunter2"
    for code, *arguments in [
        (4, "status", "--url", f"http://{login}@{waybill.address}"),
        (3, "status", "--url", f"http://{login}@{HOST}:{refusing_port}"),
        (2, "status", "--url", f"ftp://{login}@{waybill.address}"),
        (2, "status", f"--uri=http://{login}@{waybill.address}"),
        (2, f"http://{login}@{waybill.address}", "status"),
        (2, "declare", "user", "bob", "hunter2"),
        (2, "declare", "user", "bob", "--password", "hunter2"),
    ]:
        message = waybill.error(code, *arguments)
        assert message.startswith("waybill: ")
        assert "hunter2" not in message


def test_missing_right_exits_with_4(waybill, new_user):
    user = new_user("management")
    url = f"http://{user.user}:{user.password}@{waybill.address}"
    waybill.error(4, "list", "users", "--url", url)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["statsu"], "the nearest is 'status'"),
        (["declare", "qeueu", "q"], "the nearest is 'queue'"),
        (["list", "things"], "queues"),
        (["list", "users", "--vhost", "/"], "--vhost does not apply to users"),
        (["delete", "queue", ""], "must not be empty"),
        (["tail", "amq.default"], "cannot be tailed"),
        (["consume", "q", "--count", "-1"], "whole number from 1"),
        (["declare", "queue", "q", "--arg", "x-max-length"], "KEY=VALUE"),
        (["publish", "q", "b", "-p", "contenttype=x"], "the nearest is 'content_type'"),
        (["publish", "q", "--file", "missing"], "cannot read missing"),
    ],
)
def test_misuse_exits_with_2_and_says_why(waybill, arguments, cause):
    assert cause in waybill.error(2, *arguments)


def test_https_checks_both_certificates(waybill, new_broker, tmp_path):
    for name in ["server", "client"]:
        self_signed(tmp_path, name, name)
    config = """[tls]
        certificate = "../server.pem"
        key = "../server.key"
        client_ca = "../client.pem"
        client_certificates = "required"
    """
    broker = new_broker(config=config).start()
    status = ["status", "--url", f"https://guest:guest@{HOST}:{15671 + broker.port_offset}"]
    trust, identity = ["--ca", "server.pem"], ["--cert", "client.pem", "--key", "client.key"]
    assert "Queues" in waybill(*status, *trust, *identity)
    assert "certificate" in waybill.error(3, *status, *identity)
    waybill.error(3, *status, *trust)
    assert "missing.pem" in waybill.error(2, *status, "--ca", "missing.pem")


def test_reset_password_needs_a_stopped_broker_and_gives_a_new_login(own_waybill, own_broker):
    reset = ["reset-password", "--data", own_broker.data, "--user", "rescuer"]
    own_waybill.error(1, *reset)
    own_broker.stop()
    output = own_waybill(*reset)
    password = (own_broker.data / "admin-password").read_text().strip()
    assert password not in output
    own_broker.start()
    assert "administrator" in Api(own_broker.http_port, "rescuer", password).get("whoami")["tags"]
