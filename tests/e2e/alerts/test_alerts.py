"""Alerts come from the status, are told once and in groups, and can be silenced."""

import itertools
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from harness import mail
from harness.alerts import add_receiver, hurry, park, told
from harness.api import path
from harness.care import wait_for_alerts
from harness.certificates import CURVE, Authority
from harness.telegram import TOKEN, RefusalError
from harness.waiting import wait_until

pytestmark = [pytest.mark.waybill_only, pytest.mark.filterwarnings("ignore:::aiosmtpd")]

PARKED = "messages-parked"
MARKUP = "<b>&amp; /status @all\r\nBcc: x"


def problems(hub, tile):
    (found,) = hub.api.get("status", tiles=tile)["tiles"]
    return {each["code"]: each["count"] for each in found["problems"]}


def test_every_kind_is_on_and_has_its_section_in_the_manual(api):
    manual = (Path(__file__).parents[3] / "docs/alerts.md").read_text()
    kinds = api.get("alert-kinds")
    sections = re.findall(r"^### ([a-z-]+)$", manual, re.MULTILINE)
    assert sorted(f"docs/alerts.md#{each}" for each in sections) == sorted(k["help"] for k in kinds)
    assert all(each["enabled"] and each["advice"]["ru"] for each in kinds)


def test_300_shops_are_one_message_to_each_receiver(hub, new_endpoint, telegram, cleanup):
    publications, hook = new_endpoint(lambda call: 204), new_endpoint()
    smtp = cleanup.enter_context(closing(mail.Server()))
    anna = telegram.person(101)
    hub.api.add_user("anna", "secret", "monitoring")
    hub.api.add_user("boris", "secret", "management")
    boris = telegram.person(102)
    people = [{"id": 101, "user": "anna", "language": "ru"}, {"id": 102, "user": "boris"}]
    hub.apply({"telegram_bots": [telegram.bot(*people)]})
    letters = {"url": smtp.url, "starttls": False, "from": "bus@a.example", "to": "duty@a.example"}
    ways = {"webhook": {"url": hook.url}, "mail": letters, "telegram": {"bot": "duty"}}
    for way, settings in ways.items():
        add_receiver(hub, way, wait="1s", **{way: settings})
    hurry(hub, "publication-down", after="500ms")

    publications.stop()
    down = {"publication": {"url": publications.url}, "description": MARKUP}
    addresses = [f"adr:shop:{number:04}" for number in range(300)]
    hub.apply({"systems": [{"address": each} | down for each in addresses]})
    assert told(hook, 1) == [{"fired": [("publication-down", each) for each in addresses]}]
    assert problems(hub, "shops") == {"publication-down": 300}
    (message,) = anna.wait_for(1)
    assert "Публикация не отвечает (300)" in message.text and "и ещё 288" in message.text
    assert "adr:shop:0000 · <b>&amp; /status @all" in message.text
    (letter,) = wait_until(lambda: smtp.letters, "a letter")
    assert letter["Subject"].endswith("The publication does not answer (300)")
    assert "docs/alerts.md#publication-down" in letter.get_content() and "Bcc" not in letter
    assert "Перезапустите веб-сервер" in message.press("(300)").text

    hub.apply({"systems": [{"address": each} for each in addresses]})
    assert told(hook, 2)[1] == {"resolved": [("publication-down", each) for each in addresses]}
    assert "Устранено" in anna.wait_for(3)[2].text
    assert anna.messages[2].fields["disable_notification"]
    wait_until(lambda: len(smtp.letters) == 2, "the second letter")
    assert (len(hook.calls), len(anna.messages), boris.messages) == (2, 3, [])


def test_alert_is_told_once_across_a_kill_and_then_resolved(hub, endpoint):
    add_receiver(hub, webhook={"url": endpoint.url})
    hurry(hub, PARKED)
    park(hub, "orders")
    assert told(endpoint, 1) == [{"fired": [(PARKED, "orders")]}]
    wait_for_delivery(hub)
    hub.api.add_queue("/", "so that all is on disk")
    hub.broker.restart(kill=True)
    park(hub, "prices")
    assert told(endpoint, 2)[1] == {"fired": [(PARKED, "prices")]}
    hub.queue("orders").run("delete", state="parked")
    assert told(endpoint, 3)[2] == {"resolved": [(PARKED, "orders")]}
    assert [each["state"] for each in hub.alerts()] == ["open", "resolved"]


def wait_for_delivery(hub, name="duty", state="ok"):
    def delivery():
        found = hub.api.get(path("alert-receivers", name))["delivery"]
        return found if found[0]["state"] == state else None

    return wait_until(delivery, f"the receiver to be {state}")


def test_offline_shop_does_not_flap_nor_resolve_what_it_hides(hub, shop, new_adapter, endpoint):
    hurry(hub, "publication-down")
    hurry(hub, "adapter-offline", calm="1h")
    endpoint.stop()
    adapter = new_adapter(shop, {"publication": {"url": endpoint.url}}).start()
    wait_for_alerts(hub, "publication-down", "open")
    adapter.cut()
    wait_for_alerts(hub, "adapter-offline", "open")
    adapter.mend()
    wait_until(lambda: problems(hub, "shops") == {"publication-down": 1}, "the link")
    adapter.stop()
    hurry(hub, PARKED)
    park(hub, "proof of a later look")
    wait_for_alerts(hub, PARKED, "open")
    assert [each["state"] for each in hub.alerts()] == ["open"] * 3
    hub.apply({"alert_rules": [{"kind": "adapter-offline", "enabled": False}]})
    wait_for_alerts(hub, "adapter-offline", "resolved")


def test_growing_queue_is_an_alert_and_a_problem_until_it_shrinks(hub):
    hurry(hub, "queue-growing", after="1s")
    hub.api.add_queue("/", "stock")
    channel = hub.host.connect().confirming_channel()

    def feed():
        for _ in range(10):
            channel.basic_publish("", "stock", b"")
        return hub.alerts("queue-growing")

    (alert,) = wait_until(feed, "the alert")
    assert (alert["subject"], problems(hub, "brokers")) == ("stock", {"queue-growing": 1})
    hub.api.delete(path("queues", "/", "stock", "contents"))
    wait_for_alerts(hub, "queue-growing", "resolved")
    assert problems(hub, "brokers") == {}


def test_backlog_alert_outlives_the_trend_that_a_restart_forgets(hub, shop, new_adapter):
    hurry(hub, "backlog", PARKED)
    erp = hub.system("adr:erp")
    hub.route("down", shop.address)
    adapter = new_adapter(shop, {"health": {"backlog-age": "1s"}}).start()
    erp.send("prices")
    wait_for_alerts(hub, "backlog", "open")
    adapter.configure({"health": {"backlog-age": "1h"}})
    adapter.restart()
    wait_until(lambda: problems(hub, "shops") == {}, "the tile to be well")
    park(hub, "proof of a later look")
    wait_for_alerts(hub, PARKED, "open")
    wait_for_alerts(hub, "backlog", "open")
    adapter.client(shop).receive()
    wait_for_alerts(hub, "backlog", "resolved")


def test_certificate_disk_and_storm_show_as_alerts_and_on_tiles(new_hub, tmp_path):
    authority = Authority(tmp_path)
    certificate = authority.issue("hub", "hub", (*CURVE, "-days", "3"))
    free = shutil.disk_usage(tmp_path).free
    hub = new_hub(
        config=f'[tls]\ncertificate = "{certificate}"\nkey = "{certificate.with_suffix(".key")}"\n'
        f'[storage]\ndisk_reserve = "{free * 2 // 3}B"\n'
    )
    hurry(hub, "disk-filling")
    shop, erp = hub.system("adr:shop:1"), hub.system("adr:erp")
    hub.route("up", erp.address)
    for _ in range(110):
        shop.post("receipt", message_id="r-1")
    for kind, tile in [
        ("certificate-expiring", "brokers"),
        ("disk-filling", "storage"),
        ("duplicate-storm", "shops"),
    ]:
        wait_for_alerts(hub, kind, "open")
        assert problems(hub, tile) == {kind: 1}


def test_silenced_alert_is_told_only_when_its_silence_ends(hub, endpoint):
    add_receiver(hub, webhook={"url": endpoint.url})
    hurry(hub, PARKED)
    said = hub.command("alerts", "silence", "--subject", "ord*", "--comment", "ремонт").stdout
    hub.broker.restart(kill=True)
    assert "ремонт" in hub.command("alerts", "silences").stdout
    park(hub, "orders")
    park(hub, "prices")
    assert told(endpoint, 1) == [{"fired": [(PARKED, "prices")]}]
    silenced = {each["subject"]: bool(each["silenced_until"]) for each in hub.alerts()}
    assert silenced == {"orders": True, "prices": False}
    hub.api.post("silences", {"kind": PARKED, "for": "300ms"})
    hub.command("alerts", "unsilence", said.split()[-1])
    assert told(endpoint, 2)[1] == {"fired": [(PARKED, "orders")]}
    assert hub.api.get("silences") == []
    refusal = hub.command("alerts", "silence", "--kind", "mesages-parked", code=1)
    assert "the nearest is 'messages-parked'" in refusal.stderr


def test_dead_receivers_hold_up_no_other_and_catch_up(hub, new_endpoint, telegram):
    hung, failing, well = new_endpoint(), new_endpoint(lambda call: 500), new_endpoint()
    hung.hold()
    blocker, group = telegram.person(101), telegram.person(-100200)
    blocker.has_blocked = True
    hub.apply({"telegram_bots": [telegram.bot()]})
    hurry(hub, PARKED, "receiver-failing")
    parked = {"kinds": [PARKED]}
    add_receiver(hub, "hung", webhook={"url": hung.url}, **parked)
    add_receiver(hub, "failing", webhook={"url": failing.url}, **parked)
    add_receiver(hub, "blocked", telegram={"bot": "duty", "chats": [101]}, **parked)
    add_receiver(hub, "well", webhook={"url": well.url}, severity="critical")
    park(hub, "orders")
    assert told(well, 1) == [{"fired": [(PARKED, "orders")]}]
    assert "blocked by the user" in wait_for_delivery(hub, "blocked", "failing")[0]["cause"]
    assert "blocked by the user" in hub.command("alerts", "test", "blocked", code=1).stderr
    alerts = wait_for_alerts(hub, "receiver-failing", "open", "open")
    assert {each["subject"] for each in alerts} == {"failing", "blocked, 101"}

    failing.answer = lambda call: 200
    assert hub.command("alerts", "test", "failing").stdout == "Sent\n"
    assert told(failing, 2) == [{"fired": [(PARKED, "orders")]}]
    hub.api.delete(path("alert-receivers", "blocked"))
    wait_for_alerts(hub, "receiver-failing", "resolved", "resolved")

    flood = RefusalError(429, "Too Many Requests: retry after 2", retry_after=2)
    telegram.requests.clear()
    telegram.refusals["sendMessage"] = [flood]
    add_receiver(hub, "group", telegram={"bot": "duty", "chats": [group.id]})
    assert "orders" in group.wait_for(1)[0].text
    times = [at for method, _, at in telegram.requests if method == "sendMessage"]
    assert [later - at >= 1.99 for at, later in itertools.pairwise(times)] == [True]
    assert (len(hung.calls), len(well.calls)) == (1, 1)
    hung.release()


def test_definitions_keep_their_secrets_and_refuse_mistakes(hub, telegram, endpoint):
    hub.api.add_user("anna", "secret", "monitoring")
    bot = telegram.bot({"id": 101, "user": "anna"})
    hook = {"url": endpoint.url, "auth": {"bearer": "тайна"}}
    receivers = [{"name": "hook", "webhook": hook}, {"name": "chat", "telegram": {"bot": "duty"}}]
    hub.apply({"telegram_bots": [bot], "alert_receivers": receivers})
    exported = hub.api.get("definitions")
    for shown in (exported, hub.api.get("telegram-bots"), hub.api.get("alert-receivers")):
        assert TOKEN not in str(shown) and "тайна" not in str(shown)
    assert hub.api.post("definitions", exported, report=True)["changes"] == []

    def refusal(target, body=None):
        return hub.api.request("PUT" if body else "DELETE", target, body).expect(400)["reason"]

    moved = bot | {"token": "(hidden)", "api_url": telegram.url + "/other"}
    assert "only for the same URL" in refusal("telegram-bots/duty", moved)
    assert "BotFather" in refusal("telegram-bots/duty", bot | {"token": "1:a/../b"})
    assert "twice" in refusal("telegram-bots/duty", bot | {"users": bot["users"] * 2})
    assert "duty" in refusal("users/anna") and "chat" in refusal("telegram-bots/duty")
    assert "second way" in refusal("alert-receivers/x", receivers[0] | receivers[1])
    assert "nearest is 'backlog'" in refusal("alert-rules/baklog", {"after": "1m"})
    assert "no times" in refusal("alert-rules/duplicate-storm", {"after": "1m"})
