"""`waybill reset-password`, for an administrator who is locked out."""

import stat
import subprocess

import pytest
from harness.api import Api
from harness.broker import SANITIZER_REPORT, executable
from harness.waiting import PATIENCE_S

pytestmark = pytest.mark.waybill_only


@pytest.fixture
def broker(new_broker):
    return new_broker(dev=False).start()


def reset(data, *options):
    command = [str(executable()), "reset-password", "--data", str(data), *options]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert not SANITIZER_REPORT.search(result.stderr), result.stderr
    return result


def from_file(broker, user="admin"):
    return Api(broker.http_port, user, (broker.data / "admin-password").read_text().strip())


def test_new_password_replaces_the_lost_one_and_the_data_stays(broker):
    old, file = from_file(broker), broker.data / "admin-password"
    old.add_queue("/", "orders")
    old.publish("/", "orders", "a", delivery_mode=2)
    broker.kill()
    file.chmod(0o644)
    result = reset(broker.data)
    assert result.returncode == 0, result.stderr
    new = from_file(broker)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert str(file) in result.stdout
    assert new.password not in result.stdout + result.stderr
    broker.start()
    assert old.status("GET", "whoami") == 401
    assert new.drain("/", "orders") == ["a"]
    assert "reset-password" in new.get("audit")[0]["action"]


@pytest.mark.parametrize("user", ["clerk", "newcomer"])
def test_named_user_becomes_an_administrator(broker, user):
    admin = from_file(broker)
    admin.add_user("clerk", "p")
    broker.stop()
    assert reset(broker.data, "--user", user).returncode == 0
    broker.start()
    assert "administrator" in from_file(broker, user).get("whoami")["tags"]
    assert admin.get("whoami")["name"] == "admin"


def test_folder_in_use_is_refused_and_left_alone(broker):
    before = from_file(broker)
    result = reset(broker.data)
    assert result.returncode == 1
    assert "in use" in result.stderr
    assert from_file(broker) == before
    assert before.get("whoami")["name"] == "admin"


def test_missing_folder_is_refused_and_not_made(tmp_path):
    result = reset(tmp_path / "mistyped")
    assert result.returncode == 1
    assert "mistyped" in result.stderr
    assert not (tmp_path / "mistyped").exists()
