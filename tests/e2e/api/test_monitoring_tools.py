"""The Nagios checks for RabbitMQ, unchanged."""

import subprocess

import pytest

pytestmark = pytest.mark.waybill_only


@pytest.mark.parametrize(
    "check", ["aliveness", "connections", "objects", "overview", "queue --queue orders"]
)
def test_check_reports_ok(own_broker, own_api, check):
    own_api.add_queue("/", "orders")
    address = ["-H", "127.0.0.1", "--port", str(own_broker.http_port), "--noproxy"]
    command = [*f"check_rabbitmq_{check}".split(), *address]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, " OK" in done.stdout) == (0, True), done.stdout
