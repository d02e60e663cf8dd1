"""From a tile down to the broken part, with many shops; a system's page; alerts."""

import pytest
from harness.api import path
from harness.care import wrong_clock
from harness.endpoint import Reply

pytestmark = pytest.mark.waybill_only

MARKUP = "<img src=x onerror=alert(1)>"


def tile(console, name):
    return console.locator(".tile").filter(has_text=name)


def broken_part(console):
    return console.page.texts(".part[data-state=failed] h3")


def test_red_tile_leads_to_the_broken_part_among_500_shops(
    hub, new_adapter, endpoint, open_console
):
    others = [{"address": f"adr:shop:{n:04}", "groups": [f"region-{n % 20}"]} for n in range(499)]
    hub.apply({"systems": others, "groups": [{"name": "ural", "description": "Урал"}]})
    shop = hub.system("adr:shop:0900", groups=["ural"], description=MARKUP)
    url = endpoint.url.removesuffix("/messages")
    endpoint.answer = lambda call: Reply(500, "locked") if call.target == "/health" else 204
    publication = {"url": url, "poll-every": "200ms", "health-every": "200ms"}
    adapter = new_adapter(shop, {"publication": publication}).start()

    console = open_console(hub.api)
    console.poll_until("The system is down")
    tile(console, "Shops").see("Failing", "499 of 500", "The system is down: 1")
    tile(console, "Storage").see("Working", "There is enough room")
    console.card("Needs attention").see(shop.address, MARKUP)
    console.audit()

    tile(console, "Shops").click()
    console.see("1–50 of 500", "Show all: 21")
    assert shop.address in console.locator("tbody tr").first().inner_text()
    console.role("navigation", "Groups").role("link").first().click()
    console.see_no("adr:shop:0000")
    assert console.route == "/status/shops?group=ural"
    console.audit()
    exported = console.button("Export CSV").download().decode("utf-8-sig").splitlines()
    assert exported[1].startswith(f'"{shop.address}","Failing","System"') and len(exported) == 2

    console.link(shop.address).click()
    console.see("The system is down", "locked")
    assert broken_part(console) == [" System"]
    console.audit()
    endpoint.stop()
    console.poll_until(lambda: broken_part(console) == [" Publication"])
    adapter.cut()
    console.poll_until(lambda: broken_part(console) == [" Link"])
    console.see("Offline since")
    adapter.mend()
    adapter.stop()
    console.poll_until(lambda: broken_part(console) == [" Adapter"])


def test_yellow_tile_says_what_is_about_to_fail(hub, shop, new_adapter, open_console):
    new_adapter(shop, environment=wrong_clock("+150m")).start()
    console = open_console(hub.api)
    console.poll_until("The clock is off")
    tile(console, "Shops").see("About to fail", "1 of 1")
    console.card("Needs attention").see("2 h", "ahead")
    console.audit()
    tile(console, "Storage").click()
    console.see("Disk in use")
    console.audit()
    console.go("/status/brokers")
    console.see("Open files", hub.api.get("nodes")[0]["name"])


def test_parked_message_shows_as_tile_and_alert_and_its_system_can_be_paused(
    hub, shop, open_console
):
    hub.route("all", shop.address)
    shop.send("19.90", message_id="prices-1")
    shop.fail(shop.take(), "SHOP-0042", retry=False)
    console = open_console(hub.api)
    console.card("Open alerts").see("Messages are parked", shop.address)
    tile(console, "Parked messages").click()
    console.role("navigation", "Causes").see("SHOP-0042", "1 message")
    console.link(shop.address).click()
    console.see("prices-1")

    target = path("systems", shop.address)
    console.go(f"/{target}")
    console.button("Pause").click()
    console.see("An operator has paused deliveries")
    assert hub.api.get(target)["paused"]
    console.button("Resume").click()
    console.see_no("An operator has paused deliveries")
    assert not hub.api.get(target)["paused"]
    console.link("Messages to it").click()
    console.see("prices-1")

    console.link("Alerts").click()
    console.row(shop.address).see("Open", hub.alerts()[0]["text"])
    console.audit()
    console.main.role("group", "State").button("Resolved").click()
    console.see("No alerts")
    hub.queue(shop).run("delete", state="parked")
    console.poll_until(shop.address)

    console.allow(404)
    console.go("/systems/nobody")
    console.see("Not found")
