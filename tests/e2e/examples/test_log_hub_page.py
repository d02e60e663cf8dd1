"""The log hub's live page, in Chromium."""

import pytest
from harness.amqp import publish
from harness.waiting import wait_until
from log_hub import MARKS

pytestmark = MARKS


@pytest.fixture
def page(hub, open_page):
    page = open_page(hub.page_url)
    page.wait_for("#status[data-state=live]")
    return page


def anonymous_queues(hub):
    return [each for each in hub.api.get("queues") if each["name"].startswith("stomp-")]


def test_all_three_sources_show_and_the_workers_still_get_them(hub, page):
    line = hub.run("hub", "log", "machineB.r6d.eu", "mail", "Queue: полна", "--level", "err")
    page.wait_for("li[data-level=err]")
    push = hub.run("hub", "push")
    page.wait_for("li[data-level=github]")
    page.wait_for("#sensors:has-text('°C')")

    assert page.texts("li .text") == [
        "camille pushed to r6d/zones: Point the MX record at machineB",
        "Queue: полна",
    ]
    assert page.texts("li .key") == ["com.github.srv_git", "eu.r6d.machineB.srv_mail"]
    assert page.texts("li .id") == [push, line]
    assert hub.archived(id=line) and hub.archived(id=push)
    loaded = page.evaluate("() => performance.getEntriesByType('resource').map((e) => e.name)")
    assert loaded and all(url.startswith(hub.page_url.split("#")[0]) for url in loaded)
    assert page.errors == []


def test_text_stays_text(page, admin_channel):
    markup = "<img src=x onerror=\"document.title='ran'\"><b>bold</b>"
    publish(admin_channel, markup, markup, exchange="logs", message_id=markup)
    page.wait_for("li")
    assert page.texts("li .text, li .id") == [markup, markup]
    assert page.texts("li img, li b") == []


@pytest.mark.parametrize(
    ("binding", "shown"),
    [("eu.r6d.#", "eu.r6d.a.srv_dns"), ("#.srv_mail", "org.example.mx.srv_mail")],
)
def test_the_binding_key_picks_what_shows(page, admin_channel, binding, shown):
    page.call("click", f"button[value='{binding}']")
    page.wait_for(f"#status:text-is('Live on {binding}')")
    last = "eu.r6d.last.srv_mail"
    for key in ("eu.r6d.a.srv_dns", "org.example.mx.srv_mail", "org.example.a.srv_dns", last):
        publish(admin_channel, key, "a line", exchange="logs")
    page.wait_for(f"li .key:text-is('{last}')")
    assert page.texts("li .key") == [last, shown]


def test_the_anonymous_queues_go_with_the_page(hub, page):
    assert {queue["policy"] for queue in anonymous_queues(hub)} == {"anonymous"}
    page.call("goto", "about:blank")
    wait_until(lambda: not anonymous_queues(hub), "the queues to go")


def test_a_wrong_password_is_shown(hub, open_page):
    page = open_page(hub.page_url + "0")
    page.wait_for("#status[data-state=down]:has-text('refused')")
