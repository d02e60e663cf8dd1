"""Finding a message in the console: "I sent the prices five minutes ago, where are they?"."""

import csv
import io
from urllib.parse import quote

import pytest
from harness.api import path
from harness.host import next_millisecond

pytestmark = pytest.mark.waybill_only

MARKUP = "<img/src=x/onerror=alert(1)>"


@pytest.fixture
def hub(shared_hub):
    return shared_hub


def search(console, text):
    box = console.role("search").get_by_role("searchbox")
    box.fill(text)
    box.press("Enter")


def stations(console):
    titles = console.page.texts(".station-title")
    states = [text.strip() for text in console.page.texts(".station-state")]
    return list(zip(titles, states, strict=True))


def see_only(console, ids):
    def shown():
        return console.page.texts("tbody .lead a")

    console.poll_until(lambda: shown() == ids)


def test_a_manager_follows_prices_through_both_adapters(hub, new_adapter, open_console):
    office = new_adapter(hub.system("adr:office")).start().wait_for_link()
    shop = hub.system("adr:shop:0417", groups=["shops"], description="Челябинск")
    shop = new_adapter(shop).start().wait_for_link()
    hub.route("prices", "adr:shop:0417", when={"data_type": "prices"})
    shop.cut()
    id = office.system.send("secret 19.90", data_type="prices", object_id="молоко")
    hub.wait_for_journey(id, "waiting")

    console = open_console(hub.api.add_user("manager", "a password", "viewer"), "/parked")
    console.page.press("/")
    console.locator(":focus").fill(id)
    console.page.press("Enter")
    console.poll_until("The shop has been offline since")
    console.see("It is waiting at the hub for adr:shop:0417 (Челябинск).", "prices · молоко")
    assert stations(console) == [
        ("Sender", "Sent"),
        ("Sender’s adapter", "Accepted"),
        ("Hub", "Waiting"),
        ("Recipient’s adapter", "Not reached"),
        ("Recipient", "Not reached"),
    ]
    console.audit()

    shop.mend()
    console.poll_until("It has been at the adapter of adr:shop:0417")
    assert shop.system.receive().id == id
    console.poll_until("It was delivered to adr:shop:0417")
    states = [state for _, state in stations(console)]
    assert states == ["Sent", "Accepted", "Accepted", "Stored", "Delivered"]
    times = console.page.evaluate(
        "() => [...document.querySelectorAll('.station time')].map((t) => Date.parse(t.dateTime))"
    )
    events = [event["timestamp"] for event in hub.journey(id)["events"]]
    assert times == [events[0], events[0], events[1], events[-2], events[-1]]

    console.link("All events").click()
    console.see("Accepted by the sender’s adapter", "Delivered by the adapter")
    assert "secret" not in console.main.inner_text()

    on_a_phone = open_console(hub.api, console.route, language="ru", phone=True, dark=True)
    on_a_phone.see("Сообщение доставлено", "Доставлено адаптером")
    on_a_phone.audit()


def test_of_500_recipients_the_three_without_it_are_listed(hub, open_console):
    shops = hub.systems([f"adr:shop:5{number:03}" for number in range(500)], groups=["chain"])
    hub.route("stock", "group:chain", when={"data_type": "stock"})
    late = [shops[7], shops[250], shops[499]]
    hub.pause(late[1])
    id = hub.system("adr:warehouse").send("a list", data_type="stock")
    for shop in shops:
        if shop not in late:
            shop.receive()

    console = open_console(hub.api, f"/journeys?q={id}")
    console.role("heading", "497 delivered, 3 waiting").wait_for()
    see_only(console, [shop.address for shop in late])
    console.row(late[1].address).see("An operator has paused deliveries")
    console.row(late[0].address).see("The recipient has not taken it yet")
    assert stations(console)[-1] == ("500 recipients", "Delivered: 497\xa0of\xa0500")
    console.audit()

    console.field("Find a recipient").fill("5123")
    see_only(console, ["adr:shop:5123"])
    console.link("adr:shop:5123").click()
    console.see("It was delivered to adr:shop:5123")
    console.reload()
    console.see("It was delivered to adr:shop:5123")

    console.link("All recipients").click()
    for shop in late[::2]:
        shop.receive()
    console.poll_until("499 delivered, 1 waiting")
    console.see(f"It is waiting at the hub for {late[1].address}.")


def test_filters_narrow_a_search_and_stay_in_its_link(hub, open_console):
    first, second = hub.systems(["adr:till:1", "adr:till:2"])
    books = hub.system("adr:books", retry=hub.retry_policy())
    hub.system("adr:archive")
    hub.route("receipts", books.address, when={"data_type": "receipt"})
    hub.route("returns", "adr:archive", when={"data_type": "return"})
    first.send(message_id="r-1", data_type="receipt", object_id="cheque 77")
    books.receive()
    second.send(message_id="r-2", data_type="receipt")
    books.fail(books.take(), "ERP-0042", "no such item", retry=False)
    between = next_millisecond()
    first.send(message_id="r-3", data_type="return", object_id="cheque 77")

    console = open_console(hub.api, "/journeys")

    def apply(label, value, ids):
        field = console.field(label)
        if label == "State":
            field.select_option(label=value)
        else:
            field.fill(value)
        console.main.button("Search").click()
        see_only(console, ids)

    apply("Sender", first.address, ["r-3", "r-1"])
    apply("Data type", "receipt", ["r-1"])
    console.reload()
    see_only(console, ["r-1"])
    assert console.field("Sender").input_value() == first.address
    console.audit()
    console.button("Clear").click()
    apply("Recipient", books.address, ["r-2", "r-1"])
    apply("State", "Parked", ["r-2"])
    apply("State", "Expired", [])
    console.see("No messages fit")
    console.go(f"/journeys?source={first.address}&since={between}")
    see_only(console, ["r-3"])
    assert console.field("From").input_value() != ""
    console.go(f"/journeys?source={first.address}&until={between}")
    see_only(console, ["r-1"])

    search(console, "cheque 77")
    see_only(console, ["r-3", "r-1"])
    search(console, "till:2")
    see_only(console, ["r-2"])
    search(console, "nothing like it")
    console.see("Nothing was found for “nothing like it”")
    search(console, "r-2")
    console.see("could not be delivered to adr:books", "no such item")
    console.link("Open the parked message").click()
    see_only(console, ["r-2"])
    assert console.route.startswith("/" + path("queues", "/", books.address))
    console.page.call("goBack")
    console.see("could not be delivered to adr:books")

    console.allow(404)
    console.go("/journeys/never-sent")
    console.see("No message has this id")


def test_a_search_for_parked_finds_one_that_also_waits_elsewhere(hub, open_console):
    head, offline = hub.systems(["adr:head", "adr:offline"])
    picky = hub.system("adr:picky", retry=hub.retry_policy())
    hub.route("menus", picky.address, offline.address, when={"data_type": "menu"})
    head.send(message_id="menu-1", data_type="menu")
    picky.fail(picky.take(), "ERP-0042", "no such item", retry=False)
    console = open_console(hub.api, f"/journeys?source={head.address}&state=parked")
    console.row("menu-1").see("1 parked, 1 waiting")


def test_markup_and_formulas_stay_text_on_the_page_and_in_the_export(hub, open_console):
    queue = hub.host.queue(MARKUP)
    formulas = ["=1+1", "+SUM(A1)", "-2+3", "@cmd"]
    queue.fill(25)
    for id in [*formulas, MARKUP]:
        queue.publish("", message_id=id, headers={"x-gmt-object-id": 'a;=B1,"c"'})

    console = open_console(hub.api, f"/journeys?recipient={quote(MARKUP)}")
    saved = console.button("Export CSV").download().decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(saved)))
    assert len(rows) == 30 > console.locator("tbody tr").count()
    expected = [MARKUP, *(f"'{each}" for each in reversed(formulas))]
    assert [row["Message"] for row in rows[:5]] == expected
    assert (rows[0]["State"], rows[0]["Object"]) == ("Waiting", 'a;\'=B1,"c"')

    console.link("Next page").click()
    see_only(console, [f"{MARKUP}-{number}" for number in range(9, -1, -1)])
    search(console, MARKUP)
    console.see(f"It is waiting at the hub for {MARKUP}.")
    assert console.page.texts("h1") == [MARKUP]
    assert console.main.locator("img").count() == 0
