"""What every page shares: logging in, roles, languages, themes, phones and the keyboard."""

import pytest
from harness.api import path

pytestmark = pytest.mark.waybill_only

SECRET = "the price of milk"


def focused(console):
    """The label or else the text of what has the focus."""
    return console.page.evaluate(
        """() => {
          const it = document.activeElement;
          const label = it.labels?.[0]?.innerText ?? it.ariaLabel ?? it.innerText;
          return it.tagName === "MAIN" ? "MAIN" : label;
        }"""
    )


def test_login_leads_to_the_link_that_was_opened_and_logout_ends_it(shared_hub, open_console):
    anna = shared_hub.api.add_user("анна", "пароль", "monitoring")
    console = open_console(anna.as_user(None), "/alerts")
    console.see("Log in to Waybill")
    console.audit()
    console.allow(401)
    console.field("User name").fill(anna.user)
    console.field("Password").fill("wrong")
    console.button("Log in").click()
    console.see("The name or the password is wrong")
    assert console.field("User name").input_value() == anna.user

    console.log_in(anna)
    console.see("No alerts")
    assert console.page.evaluate("() => document.cookie") == ""
    console.reload()
    console.button("анна: Account and settings").click()
    console.button("Log out").click()
    console.see("Log in to Waybill")
    console.reload()
    console.see("Log in to Waybill")


def test_form_outlives_its_session(shared_hub, open_console):
    shop = shared_hub.system("adr:shop:session")
    boris = shared_hub.api.add_user("boris", "old", "administrator")
    console = open_console(boris, "/adapters")
    console.button("Enrol an adapter").click()
    console.field("System").fill(shop.address)
    console.field("Addresses of the hub").fill("https://bus.example")

    console.allow(401)
    boris = shared_hub.api.add_user("boris", "new", "administrator")
    console.poll_until("Your session has ended")
    assert console.dialog.count() == 0
    console.log_in(boris)
    console.button("Issue a token").click()
    console.see("https://bus.example/bus/enrol#")
    assert shared_hub.api.get("audit", user="boris")[0]["action"].endswith("/enrol")


def test_viewer_finds_journeys_but_has_no_bodies_and_no_controls(shared_hub, open_console):
    erp, shop = shared_hub.systems(["adr:erp:viewed", "adr:shop:viewed"])
    shared_hub.route("viewed", shop.address, when={"source": erp.address})
    erp.send(SECRET, message_id="prices-17")
    shop.fail(shop.take(), "SHOP-0042", "no such item", retry=False)
    console = open_console(shared_hub.api.add_user("vera", "looks", "viewer"))

    def assert_only_looks(*texts):
        console.main.see(*texts)
        console.locator(".loading").first().wait_for(state="detached")
        assert SECRET not in console.main.text_content()
        labels = console.page.texts("main .button")
        verbs = ("Add", "Delete", "Edit", "Enrol", "Move", "New", "Pause", "Replay", "Restart")
        assert [label for label in labels if label.startswith(verbs)] == []
        assert console.locator("main a[href^='#/queues']").count() == 0

    assert_only_looks("Needs attention", shop.address)
    console.field("Find a message").fill("prices-17")
    console.page.press("Enter")
    assert_only_looks("no such item", shop.address)
    console.go(f"/{path('systems', shop.address)}")
    assert_only_looks("No adapter has connected", "Parked: 1")

    # A page that asked for more than a viewer may have would log a 401, and so fail the test.
    for link in console.role("navigation", "Sections").role("link").all_inner_texts():
        console.role("navigation", "Sections").link(link).click()
        console.locator("nav [aria-current]").filter(has_text=link).first().wait_for()
        assert_only_looks()
        assert "No access" not in console.main.inner_text()
    for route in ("/files", "/users", f"/{path('queues', '/', shop.address)}"):
        console.go(route)
        console.see("Your role does not include this page")


def test_developer_has_traffic_and_systems_without_the_status(shared_hub, open_console):
    shop = shared_hub.system("adr:shop:developed")
    developer = shared_hub.api.add_user("denis", "builds", "management")
    shared_hub.api.permit(developer.user)
    console = open_console(developer)
    console.see("Messages in queues")
    assert console.locator(".tile").count() == 0
    console.go(f"/{path('systems', shop.address)}")
    console.see("Waiting at the hub", "Its queue")
    assert console.button("Pause").count() == 0


def test_language_and_theme_follow_the_browser_until_they_are_chosen(shared_hub, open_console):
    def looks():
        return console.page.evaluate(
            "() => [document.documentElement.lang, getComputedStyle(document.body).colorScheme]"
        )

    console = open_console(shared_hub.api, language="ru", dark=True)
    console.see("Требует внимания", "Места достаточно")
    assert looks() == ["ru", "dark"]
    console.button("guest: Учётная запись и настройки").click()
    console.audit()
    console.button("English").click()
    console.see("Needs attention", "There is enough room", "Messages in queues")
    console.button("Light").click()
    console.reload()
    console.see("Needs attention")
    assert looks() == ["en", "light"]


def test_phone_has_the_sections_behind_a_button(shared_hub, open_console):
    shared_hub.system("adr:shop:" + "long" * 30, description="Екатеринбург, " * 10)
    console = open_console(shared_hub.api, phone=True)
    console.see("Needs attention")
    console.audit()
    assert not console.link("Alerts").is_visible()
    console.button("Menu").click()
    console.link("Alerts").click()
    console.role("heading", "Alerts").wait_for()
    assert not console.link("Alerts").is_visible()
    console.go("/status/shops")
    console.row("longlong").role("link").wait_for()
    console.audit()


def test_keyboard_skips_searches_and_leaves_dialogs(shared_hub, open_console):
    console = open_console(shared_hub.api, "/adapters")
    console.reload()
    console.see("No adapter has connected yet")
    steps = [
        ("Tab", "Skip to the content"),
        ("Enter", "MAIN"),
        ("Tab", "Enrol an adapter"),
        ("Enter", "System"),
        ("/", "System"),
        ("Escape", "Enrol an adapter"),
        ("/", "Find a message"),
    ]
    for key, expected in steps:
        console.page.press(key)
        console.page.evaluate("() => new Promise(requestAnimationFrame)")
        assert focused(console) == expected, key
    console.page.press("7")
    console.page.press("Enter")
    assert console.route.startswith("/journeys?q=7")


def test_pages_say_when_the_server_is_down_and_recover(hub, open_console):
    console = open_console(hub.api.add_user("olga", "on duty", "administrator"), "/no/such/page")
    console.see("No such page")
    console.link("Go to the start").click()
    console.see("Everything is working", "No open alerts", "Messages in queues")
    console.allow(0)
    hub.broker.stop()
    console.poll_until("The server does not answer. What you see may be out of date.")
    assert console.locator(".stale .tiles").count() == 1

    console.link("Files").click()
    console.see("This could not be loaded")
    console.audit()
    hub.broker.start()
    console.poll_until("There are no buckets yet")


def test_page_has_only_the_servers_own_files_and_they_are_small(shared_hub, open_console):
    console = open_console(shared_hub.api)
    console.see("Messages in queues")
    sizes = console.page.evaluate(
        """() => Object.fromEntries(performance.getEntries()
          .filter((each) => "encodedBodySize" in each && each.initiatorType !== "fetch")
          .map((each) => [each.name.replace(location.origin, ""), each.encodedBodySize]))"""
    )
    assert "/console/console.js" in sizes and all(name.startswith("/") for name in sizes)
    assert 0 < sum(sizes.values()) < 250 * 1024
