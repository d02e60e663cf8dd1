"""The checks that load balancers and monitoring call: 200 when well, 503 when not."""

import pytest
from harness.api import Api, path
from harness.waiting import wait_until


@pytest.mark.parametrize(
    "check",
    [
        "alarms",
        "local-alarms",
        "virtual-hosts",
        "ready-to-serve-clients",
        "is-in-service",
        "node-is-quorum-critical",
        "protocol-listener/amqp",
        "protocol-listener/http",
        "certificate-expiration/1/months",
    ],
)
def test_healthy_broker_passes(api, check):
    assert api.get(f"health/checks/{check}")["status"] == "ok"


def test_port_check_knows_the_listeners(api, amqp_port):
    assert api.get(f"health/checks/port-listener/{amqp_port}")["status"] == "ok"


@pytest.mark.parametrize("check", ["port-listener/1", "protocol-listener/gopher"])
def test_missing_listener_fails(api, check):
    answer = api.request("GET", f"health/checks/{check}").expect(503)
    assert answer["status"] == "failed"
    assert answer["reason"]


@pytest.mark.parametrize("check", ["port-listener/many", "certificate-expiration/1/fortnights"])
def test_bad_parameter_is_refused(api, check):
    assert api.status("GET", f"health/checks/{check}") == 400


def test_aliveness_test_passes_and_needs_the_virtual_host(api, vhost):
    assert api.get(path("aliveness-test", vhost)) == {"status": "ok"}
    assert not api.exists("aliveness-test/nowhere")


@pytest.mark.waybill_only
def test_alarm_checks_fail_while_the_disk_is_short(new_broker):
    api = Api(new_broker(config='[storage]\ndisk_reserve = "1000TiB"\n').start().http_port)
    wait_until(lambda: api.status("GET", "health/checks/alarms") == 503, "the alarm")
    assert api.request("GET", "health/checks/local-alarms").expect(503)["status"] == "failed"
    assert api.get("nodes")[0]["disk_free_alarm"] is True
