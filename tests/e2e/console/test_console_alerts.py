"""Setting alerts up, silencing them, and the console as a Mini App."""

from urllib.parse import urlencode

import pytest
from harness.alerts import hurry, park
from harness.broker import HOST
from harness.care import wait_for_alerts
from harness.forms import enter, save
from harness.telegram import TOKEN

pytestmark = pytest.mark.waybill_only

MARKUP = "<img src=x onerror=alert(1)>"


def test_administrator_sets_up_a_bot_and_silences_an_alert(hub, open_console, telegram):
    hub.api.add_user("anna", "secret", "monitoring")
    anna = telegram.person(101)
    console = open_console(hub.api, "/telegram-bots/new")
    console.button("More settings").click()
    enter(console, {"Bot API server": telegram.url, "Name": "duty", "Token": TOKEN})
    assert TOKEN not in str(save(console))
    anna.send("/start")
    console.poll_until("101")
    console.row("duty").see("Listening", "Анна")
    console.link("duty").click()
    console.button("Add a person").click()
    enter(console, {"Telegram id": "101", "With the rights of": "anna"})
    console.audit()
    save(console)

    console.go("/alerts")
    console.see("Nobody is told of alerts yet")
    console.link("New receiver").click()
    enter(console, {"Name": "phones", "Bot": "duty"})
    save(console)
    console.button("Send a test").click()
    assert "This is a test" in anna.wait_for(1)[0].text
    console.row("phones").see("Delivered")
    console.audit()

    hurry(hub, "messages-parked")
    park(hub, MARKUP)
    wait_for_alerts(hub, "messages-parked", "open")
    console.go("/alerts")
    console.row(MARKUP).button("Silence").click()
    enter(console.dialog, {"Why": "ремонт"})
    console.audit()
    console.dialog.button("Silence").click()
    console.row(MARKUP).see("Silenced until")
    console.audit()
    console.link("What to do").click()
    console.see("replay the messages", "docs/alerts.md#messages-parked")
    console.audit()
    console.link("Change: messages-parked").click()
    enter(console, {"On": False})
    save(console)
    console.go("/alerts?tab=silences")
    console.row("ремонт").button("End the silence").click()
    console.dialog.button("End the silence").click()
    console.see("Nothing is silenced")
    console.go("/alerts?state=resolved")
    console.poll_until(MARKUP)


def test_mini_app_opens_without_a_password_or_a_cookie(hub, open_console, telegram):
    hub.api.add_user("vera", "secret", "viewer")
    bot = telegram.bot({"id": 102, "user": "vera"}, console_url="https://bus.test")
    hub.apply({"telegram_bots": [bot]})
    launch = urlencode({"tgWebAppData": telegram.person(102).init_data(), "tgWebAppVersion": "8.0"})
    console = open_console(hub.api.as_user(None), phone=True)
    console.page.call("goto", f"http://{HOST}:{hub.api.port}/?telegram#{launch}")
    console.see("Everything is working")
    assert console.route == "/"
    console.reload()
    console.see("Everything is working")
    console.audit()
    console.page.call("goto", f"http://{HOST}:{hub.api.port}/")
    console.button("Log in").wait_for()
