"""The Telegram bot, against a stand-in for the Bot API."""

import struct
from urllib.request import urlopen

import pytest
from harness.alerts import hurry, park
from harness.api import path
from harness.broker import HOST
from harness.care import wait_for_alerts, wait_for_health
from harness.logins import rabbit_hash
from harness.telegram import TOKEN, RefusalError
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

CONSOLE = "https://bus.test/ops"
AWKWARD = "<b>очередь</b> & | 😀 " + "я" * 100


@pytest.fixture
def anna(hub, telegram):
    """An administrator. The person 102 is a viewer, and 103 a stranger."""
    password = {"password_hash": rabbit_hash("secret")}
    users = [{"name": "anna", "tags": "administrator"}, {"name": "vera", "tags": "viewer"}]
    people = [{"id": 101, "user": "anna"}, {"id": 102, "user": "vera"}]
    hub.apply(
        {
            "users": [each | password for each in users],
            "permissions": [{"user": "anna", "configure": ".*", "write": ".*", "read": ".*"}],
            "telegram_bots": [telegram.bot(*people, console_url=CONSOLE)],
        }
    )
    return telegram.person(101)


def audited(hub):
    entries = hub.api.get("audit", user="anna")
    return [(each["address"], each["action"].split(" (")[0]) for each in entries]


def test_status_leads_down_to_the_broken_part_in_both_languages(hub, anna, telegram, endpoint):
    endpoint.stop()
    shops = [{"address": f"adr:shop:{n:04}", "groups": [f"region-{n % 3}"]} for n in range(30)]
    shops[17] |= {"publication": {"url": endpoint.url}, "description": "Челябинск <3"}
    hub.apply({"systems": shops})
    hurry(hub, "publication-down")
    wait_for_alerts(hub, "publication-down", "open")

    menu = anna.say("/start")
    assert menu.button("Console")["web_app"] == {"url": CONSOLE + "/?telegram"}
    status = menu.press("Status")
    assert "🔴 Shops: 29 of 30 working" in status.text and status.id == menu.id
    tile = status.press("Shops")
    assert tile.press("» 2/4").button("adr:shop:0008")
    shop = tile.press("region-2: 1").press("🔴 adr:shop:0017 · Челябинск <3")
    assert "The publication does not answer" in shop.text and "🔴 Publication" in shop.text
    silences = shop.press("🔕")
    assert hub.alerts()[0]["silenced_until"] and "adr:shop:0017" in silences.text
    advice = silences.press("End").press("The publication does not answer: 1")
    assert "Restart the web server" in advice.text and not hub.alerts()[0]["silenced_until"]

    vera = telegram.person(102, "ru")
    assert "Магазины: в порядке 29 из 30" in vera.say("/status").text
    assert "Публикация не отвечает" in vera.say("/system челяб").press("0017").text
    assert "Диск: свободно" in vera.say("/restart").press("Узел").press("waybill@").text


def test_stranger_and_group_hear_nothing_and_a_viewer_changes_nothing(hub, anna, telegram, shop):
    stranger, group, vera = telegram.person(103), telegram.person(-5), telegram.person(102)
    question = anna.say("/system").press(shop.address).press("Restart connectors")
    yes = question.button("Yes")["callback_data"]
    telegram.requests.clear()
    for text in ("/start", "/status", "r-1"):
        stranger.send(text)
    stranger.send_press(yes)
    anna.send("/status", chat=group)
    vera.send_press(yes)
    vera.send_press("=do-restart|nodes|x|restart")
    assert "may not do this" in vera.say("/queue").text
    assert [method for method, *_ in telegram.requests if method != "getUpdates"] == [
        "answerCallbackQuery",
        "answerCallbackQuery",
        "sendMessage",
    ]
    assert all("expired" in each for each in vera.notices)
    refused = vera.say("/system").press(shop.address).press("Restart connectors").press("Yes")
    assert "needs the tag administrator" in refused.text
    link = hub.api.get("telegram-bots/duty")["link"]
    assert [each["id"] for each in link["strangers"]] == [-5, 103]

    hub.apply({"telegram_bots": [telegram.bot({"id": 102, "user": "vera"})]})
    count = len(anna.messages)
    anna.send("/status")
    vera.say("/menu")
    assert (len(anna.messages), audited(hub)) == (count, [])


def test_message_is_found_and_replayed_once_after_a_confirmation(hub, anna):
    id = "r<1>&" + "9" * 200
    park(hub, AWKWARD, id)
    assert "No message" in anna.say("/find nothing").text
    assert "No message" in anna.say("&" * 4000).text
    journey = anna.say(id)
    assert f"Parked: {id}" in journey.text and AWKWARD in journey.text
    assert "There are 1" in journey.press("Replay").text

    question = anna.say("/parked").press("1. Replay")
    assert "the dead-letter exchange does not exist" in question.text
    assert hub.api.get("parked")[0]["count"] == 1
    assert f"Replayed to {AWKWARD}: 1" in question.press("Yes").text
    anna.send_press(question.button("Yes")["callback_data"])
    wait_until(lambda: "expired" in anna.notices[-1], "the second press to be refused")
    assert [job["action"] for job in hub.api.get("jobs")].count("replay") == 1
    assert {address for address, _ in audited(hub)} == {"telegram:101"}


def test_load_of_a_queue_is_a_picture(hub, anna):
    hub.api.add_queue("/", AWKWARD)
    empty = anna.say("/queue очередь").press("<b>очередь")
    assert struct.unpack(">II", empty.fields["photo"][16:24]) == (1000, 800)
    hub.api.publish("/", AWKWARD, "x")
    loaded = empty.press("20 min")
    assert "Waiting: 1." in loaded.text and AWKWARD in loaded.text
    blank = empty.fields["photo"]
    wait_until(lambda: empty.press("1 h").fields["photo"] != blank, "the message to be drawn")
    assert loaded.press("Menu").id != loaded.id


def test_adapter_connectors_and_node_restart_after_a_confirmation(
    hub, anna, shop, new_adapter, new_endpoint
):
    publication, recipient = new_endpoint(lambda call: 204), new_endpoint()
    rare = {"url": publication.url, "health-every": "1h", "poll-every": "1h"}
    adapter = new_adapter(shop, {"publication": rare}).start()
    started = wait_for_health(hub, shop, publication__state="up")["adapter"]["started_at"]

    def checks():
        return sum(call.target.endswith("/health") for call in publication.calls)

    before = wait_until(checks, "a check")
    card = anna.say("/system shop").press(shop.address)
    assert "Restarting" in card.press("Restart connectors").press("Yes").text
    wait_until(lambda: checks() > before, "the new connector to check")
    assert "Waiting" in card.press("Restart the adapter").press("Cancel").text
    assert "Restarting" in card.press("Restart the adapter").press("Yes").text
    wait_for_health(hub, shop, adapter__started_at=lambda at: at > started + 50)
    adapter.stop()

    recipient.stop()
    slowly = hub.retry_policy({"attempts": 3, "every": "1h"})
    hub.system("adr:erp", endpoint={"url": recipient.url}, retry=slowly)
    hub.route("up", "adr:erp")
    shop.send("receipt")
    hub.api.wait_for(path("systems", "adr:erp"), state="unreachable")
    recipient.start()
    hub.command("system", "restart-connectors", "adr:erp")
    recipient.wait_for_delivered(1)

    node = anna.say("/restart").press("A node").press("waybill@")
    assert "Restarting" in node.press("Restart the node").press("Yes").text
    wait_until(lambda: hub.broker.stderr.count("is listening") == 2, "the bot to be back")
    assert "Brokers: 1 of 1" in anna.say("/status").text
    assert [action.split("/")[-1] for _, action in audited(hub)] == [
        "restart",
        "restart",
        "restart-connectors",
    ]


def test_node_that_would_not_start_again_refuses_to_restart(new_hub):
    hub = new_hub(config="")
    hub.broker.config_file.write_text("nonsense")
    name = hub.api.get("nodes")[0]["name"]
    assert "would not start again" in hub.command("node", "restart", name, code=1).stderr


def test_bot_waits_out_a_flood_limit_a_rival_and_a_wrong_token(hub, anna, telegram):
    telegram.refusals["sendMessage"] = [RefusalError(429, "Too Many Requests", retry_after=1)]
    assert "Waybill" in anna.say("/unknown").text
    first, second = (at for method, _, at in telegram.requests if method == "sendMessage")
    assert second - first >= 0.99

    def link(cause):
        return cause in hub.api.get("telegram-bots/duty")["link"]["cause"]

    wait_until(lambda: telegram.interrupt_poll() or link("409 Conflict"), "the conflict")
    assert "Shops" in anna.say("/status").text
    hub.apply({"telegram_bots": [telegram.bot(token=TOKEN + "x")]})
    wait_until(lambda: link("401 Unauthorized"), "the refusal")
    assert TOKEN not in hub.broker.stderr and len(anna.messages) == 2


def test_mini_app_login_is_checked_and_ends_with_the_listing(hub, anna, telegram):
    nobody = hub.api.as_user(None)

    def log_in(init_data):
        return nobody.request("POST", "session", {"telegram": init_data})

    genuine = telegram.person(102).init_data()
    for wrong in (
        genuine.replace("102", "101"),
        genuine + "&user=%7B%22id%22%3A101%7D",
        genuine.split("&hash")[0],
        anna.init_data(token=TOKEN + "x"),
        anna.init_data(age_s=3700),
        telegram.person(103).init_data(),
        "%",
        "",
    ):
        log_in(wrong).expect(401)
    answer = log_in(genuine)
    session = answer.expect(200)
    assert session["user"] == "vera" and "Set-Cookie" not in answer.headers
    headers = {"X-Waybill-Session": session["secret"], "X-Waybill-CSRF": session["csrf"]}
    assert nobody.status("GET", "status", headers=headers) == 200
    assert nobody.status("GET", "users", headers=headers) == 401

    def ancestors(target):
        with urlopen(f"http://{HOST}:{hub.api.port}{target}") as page:
            policy = page.headers["Content-Security-Policy"]
        return policy.split("frame-ancestors ")[1]

    assert (ancestors("/"), ancestors("/?telegram")) == ("'none'", "https://web.telegram.org")
    hub.apply({"telegram_bots": [telegram.bot({"id": 101, "user": "anna"})]})
    assert nobody.status("GET", "status", headers=headers) == 401
    assert ancestors("/?telegram") == "'none'"
    log_in(anna.init_data()).expect(401)
