"""Safe defaults: no built-in password, and guest only under --dev on loopback."""

import stat

import pytest
from harness.amqp import new_queue
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

REFUSAL = (
    "ACCESS_REFUSED - Login was refused using authentication mechanism PLAIN. "
    "For details see the broker logfile."
)


def password_file(broker):
    return broker.data / "admin-password"


def admin(broker):
    return {"user": "admin", "password": password_file(broker).read_text().strip()}


def expect_refusal(client, user, password):
    client.log_in(response=f"\0{user}\0{password}".encode())
    client.expect_connection_error(None, 403, REFUSAL)


def test_well_known_logins_are_refused_without_dev(new_broker, dial):
    broker = new_broker(dev=False).start()
    for user, password in [("guest", "guest"), ("admin", "admin"), ("admin", "")]:
        expect_refusal(dial(broker), user, password)


def test_first_start_puts_the_admin_password_in_a_private_file_and_says_where(new_broker, connect):
    broker = new_broker(dev=False).start()
    assert stat.S_IMODE(password_file(broker).stat().st_mode) == 0o600
    wait_until(lambda: str(password_file(broker)) in broker.stdout, "the summary to name the file")
    new_queue(connect(broker, **admin(broker)).channel())
    assert admin(broker)["password"] not in broker.stdout + broker.stderr


def test_each_data_folder_gets_its_own_password(new_broker):
    first, second = (admin(new_broker(dev=False).start())["password"] for _ in range(2))
    assert first != second
    assert len(first) >= 16


@pytest.mark.parametrize("kill", [True, False], ids=["kill", "sigterm"])
def test_admin_password_keeps_working_after_a_restart(new_broker, connect, kill):
    broker = new_broker(dev=False).start()
    login = admin(broker)
    broker.restart(kill=kill)
    assert admin(broker) == login
    new_queue(connect(broker, **login).channel())


def test_right_password_does_not_open_the_way_for_a_wrong_one(new_broker, connect, dial):
    broker = new_broker(dev=False).start()
    connect(broker, **admin(broker))
    expect_refusal(dial(broker), "admin", admin(broker)["password"][:-1])


def test_admin_may_use_every_virtual_host(new_broker, connect):
    broker = new_broker(dev=False, config='virtual_hosts = ["shop"]\n').start()
    new_queue(connect(broker, virtual_host="shop", **admin(broker)).channel())


def test_guest_does_not_outlive_a_dev_run(new_broker, connect, dial):
    broker = new_broker(dev=True).start()
    connect(broker).close()
    broker.dev = False
    broker.restart()
    expect_refusal(dial(broker), "guest", "guest")
    connect(broker, **admin(broker))


def test_dev_refuses_a_listener_off_loopback(new_broker):
    broker = new_broker(dev=True, config='[amqp]\nbind = "0.0.0.0"\n')
    assert "loopback" in broker.fail_to_start()
    assert "AMQP 0-9-1" not in broker.stdout
