"""An adapter's health and alerts, as the hub shows them."""

import json
import shutil

import pytest
from harness.amqp import unique
from harness.api import path
from harness.care import wait_for_alerts, wait_for_health, wrong_clock
from harness.endpoint import Reply

pytestmark = pytest.mark.waybill_only


def publication_at(endpoint):
    endpoint.answer = lambda call: 200 if call.target == "/health" else 204
    url = endpoint.url.removesuffix("/messages")
    return {"url": url, "poll-every": "50ms", "health-every": "50ms"}


def assert_told_apart(hub, shop, endpoint):
    wait_for_health(hub, shop, state="ok", publication__state="up", system__state="up")
    noisy = Reply(500, "the base is locked\x1b[2J" + "!" * 5000)
    endpoint.answer = lambda call: noisy if call.target == "/health" else 204
    health = wait_for_health(hub, shop, publication__state="up", system__state="down")
    assert health["state"] == "failed" and "the base is locked" in health["reason"]
    assert len(health["system"]["cause"]) <= 500 and "\x1b" not in health["reason"]
    endpoint.stop()
    health = wait_for_health(hub, shop, publication__state="down", system__state="unknown")
    assert health["reason"].startswith("the publication is down")
    publication_at(endpoint)
    endpoint.start()
    wait_for_health(hub, shop, state="ok", reason="")


def test_link_adapter_publication_and_system_are_told_apart(hub, shop, new_adapter, endpoint):
    adapter = new_adapter(shop, {"publication": publication_at(endpoint)}).start()
    assert_told_apart(hub, shop, endpoint)
    adapter.cut()
    health = wait_for_health(hub, shop, state="failed", link__state="down")
    assert health["reason"].startswith("the link is down")
    assert health["adapter"]["state"] == "unknown"
    assert (health["system"]["state"], health["system"]["last_state"]) == ("unknown", "up")
    adapter.mend()
    wait_for_health(hub, shop, state="ok")
    adapter.stop()
    wait_for_health(hub, shop, adapter__state="down", reason="the adapter has been stopped")


def test_publication_that_the_hub_calls_is_shown_too(hub, erp, endpoint):
    shop = hub.system("adr:shop", publication=publication_at(endpoint))
    assert_told_apart(hub, shop, endpoint)
    (health,) = hub.api.get("adapters")
    assert (health["link"]["state"], health["adapter"]["state"]) == ("none", "none")


@pytest.mark.parametrize("kill", [True, False])
def test_offline_adapter_is_remembered_across_a_restart(hub, erp, shop, new_adapter, kill):
    adapter = new_adapter(shop).start()
    erp.send("prices")
    before = wait_for_health(hub, shop, backlog={"to_hub": 0, "to_system": 1, "at_hub": 0})
    assert before["adapter"]["version"] == hub.command("--version").stdout.strip()
    assert 0 < before["disk"]["free"] <= before["disk"]["total"]
    adapter.cut()
    wait_for_health(hub, shop, link__state="down")
    erp.send("more prices")
    hub.broker.restart(kill=kill)

    after = hub.api.get(path("adapters", shop.address))
    assert (after["state"], after["link"]["state"]) == ("failed", "down")
    assert after["backlog"] == {"to_hub": 0, "to_system": 1, "at_hub": 1}
    assert after["adapter"]["version"] == before["adapter"]["version"]
    assert after["last_seen"] >= before["last_seen"]
    hub.command("adapters", "forget", shop.address)
    hub.broker.restart(kill=True)
    assert hub.api.get("adapters") == []


def test_adapter_that_stays_offline_raises_an_alert(hub, shop, new_adapter):
    gone = new_adapter(shop).start().wait_for_link()
    assert hub.api.get(path("systems", shop.address))["state"] == "adapter"
    gone.cut()
    hub.api.wait_for(path("systems", shop.address), state="unreachable")
    assert "the link is down" in hub.command("systems", "--name", "shop").stdout
    hub.apply({"alert_rules": [{"kind": "adapter-offline", "after": "200ms", "calm": "0s"}]})
    (alert,) = wait_for_alerts(hub, "adapter-offline", "open")
    assert alert["subject"] == shop.address
    gone.mend()
    wait_for_alerts(hub, "adapter-offline", "resolved")


@pytest.mark.parametrize(("hours", "words"), [(2, "2 h ahead"), (-72, "3 days behind")])
def test_wrong_clock_is_a_warning(hub, shop, new_adapter, hours, words):
    new_adapter(shop, environment=wrong_clock(f"{hours * 3600:+}")).start()
    health = wait_for_health(hub, shop, state="warning")
    assert words in health["reason"]
    assert round(health["clock_skew_ms"] / 3_600_000) == hours
    assert abs(health["adapter"]["started_at"] - health["last_seen"]) < 600_000


def test_disk_near_its_reserve_is_a_warning_and_past_it_a_failure(hub, shop, new_adapter, tmp_path):
    free_mib = shutil.disk_usage(tmp_path).free >> 20
    adapter = new_adapter(shop, {"storage": {"disk-reserve": f"{free_mib * 3 // 4}MiB"}}).start()
    assert "disk is filling" in wait_for_health(hub, shop, state="warning")["reason"]
    adapter.configure({"storage": {"disk-reserve": f"{free_mib * 2}MiB"}})
    adapter.restart()
    assert (
        "disk is full" in wait_for_health(hub, shop, disk__state="full", link__state="up")["reason"]
    )


def test_backlog_that_does_not_move_is_a_warning(hub, erp, shop, new_adapter):
    adapter = new_adapter(shop, {"health": {"backlog-age": "1s"}}).start()
    erp.send("prices")
    wait_for_health(hub, shop, reason="the backlog for the system is old (1 waiting)")
    adapter.system.receive()
    wait_for_health(hub, shop, state="ok")


def test_backlog_that_grows_although_it_moves_is_a_warning(hub, erp, shop, new_adapter):
    adapter = new_adapter(shop, {"health": {"backlog-age": "4s"}}).start()

    def falls_behind(trend):
        erp.send_all([unique("prices") for _ in range(5)])
        adapter.system.receive()
        return trend == "growing"

    health = wait_for_health(hub, shop, backlog_trend__to_system=falls_behind)
    assert health["state"] == "warning"


def test_alert_reaches_the_hub_once_through_restarts_of_both(hub, shop, new_adapter):
    adapter = new_adapter(shop).start().wait_for_link()
    adapter.cut()
    for _ in range(110):
        adapter.system.post("the same", message_id="loop").ok()
    adapter.mend()
    (alert,) = wait_for_alerts(hub, "duplicate-storm", "open")
    assert (alert["subject"], alert["from_adapter"]) == (shop.address, True)
    hub.broker.restart()
    adapter.restart()
    adapter.wait_for_link()
    hub.api.request("POST", path("adapters", shop.address, "unblock")).expect(400)  # a round trip
    assert [(each["id"], each["state"]) for each in hub.alerts()] == [(alert["id"], "open")]

    adapter.stop()
    for target in ("routes/up", "routes/down", path("systems", shop.address)):
        hub.api.delete(target)
    wait_for_alerts(hub, "duplicate-storm", "resolved")


def test_alert_that_began_and_ended_offline_is_told_once(hub, shop, new_adapter, endpoint):
    source = {"publication": publication_at(endpoint), "name": "till", "alert-after": "1ms"}
    adapter = new_adapter(shop, {"sources": [source]}).start().wait_for_link()
    adapter.cut()
    endpoint.stop()
    adapter.wait_for_log("alert 1 raised")
    endpoint.start()
    adapter.wait_for_log("alert 1 resolved")
    adapter.restart()
    adapter.mend()
    (alert,) = wait_for_alerts(hub, "source-failing", "resolved")
    assert alert["subject"] == f"{shop.address} till"
    assert alert["resolved_at"] <= wait_for_health(hub, shop)["link"]["since"]

    hub.broker.restart()
    endpoint.stop()
    wait_for_alerts(hub, "source-failing", "open", "resolved")
    hub.system("another")  # the hub reviews its own connectors' alerts
    (till,) = wait_for_health(hub, shop, publication__state="down")["connectors"]
    assert (till["name"], till["state"]) == ("till", "failing")
    wait_for_alerts(hub, "source-failing", "open", "resolved")
    endpoint.start()
    wait_for_alerts(hub, "source-failing", "resolved", "resolved")


def test_two_adapters_of_one_system_show_as_rivals(hub, shop, new_adapter):
    adapter = new_adapter(shop).start().wait_for_link()
    for _ in range(3):
        adapter.restart(kill=True)
        adapter.wait_for_link().cut()
        adapter.mend()
    assert hub.alerts() == []
    rival = new_adapter(shop).start()
    health = wait_for_health(hub, shop, reason=lambda words: "displacing each other" in words)
    assert health["state"] == "failed"
    wait_for_alerts(hub, "rival-adapters", "open")
    rival.stop()
    wait_for_alerts(hub, "rival-adapters", "resolved")
    wait_for_health(hub, shop, state="ok")


def test_command_line_lists_and_shows(hub, erp, shop, new_adapter):
    new_adapter(shop).start()
    wait_for_health(hub, shop, disk__total=bool)
    heading, row = (line.split() for line in hub.command("adapters").stdout.splitlines())
    assert [word.lower() for word in heading[:3]] == ["address", "state", "link"]
    assert row[:6] == [shop.address, "ok", "up", "up", "none", "unknown"]
    assert json.loads(hub.command("adapters", "--state", "failed", "--json").stdout) == []
    shown = [
        line.split() for line in hub.command("adapters", "show", shop.address).stdout.splitlines()
    ]
    assert ["link.state", "up"] in shown
    assert "connected" in hub.command("adapters", "forget", shop.address, code=1).stderr
    hub.command("adapters", "show", erp.address, code=5)
