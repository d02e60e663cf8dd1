"""Queues in the console: the list, one queue's page, and looking at its messages."""

import pytest
from harness.amqp import Consumer
from harness.api import assert_fields, path

pytestmark = pytest.mark.waybill_only

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def host(shared_hub):
    return shared_hub.host


def see_only(console, names):
    console.poll_until(lambda: console.page.texts("tbody .lead a") == names)


def test_ten_thousand_queues_are_paged_sorted_and_filtered_by_the_server(hub, open_console):
    names = [f"q-{number:05}" for number in range(10_000)]
    hub.apply({"queues": [{"name": name, "durable": False} for name in names]})
    for _ in range(3):
        hub.api.publish("/", "q-07777", "one of three")

    console = open_console(hub.api, "/queues")
    see_only(console, names[:50])
    console.button("Next page").click()
    see_only(console, names[50:100])
    console.see("51–100 of 10,000")
    console.button("Waiting").click()
    console.poll_until(lambda: console.page.texts("tbody .lead a")[0] == "q-07777")
    console.field("Filter by name").fill("q-0777")
    console.poll_until(lambda: console.locator("tbody tr").count() == 10)
    console.reload()
    console.row("q-07777").link("3").wait_for()
    assert console.page.texts("tbody .lead a")[0] == "q-07777"
    console.audit()
    largest = console.page.evaluate(
        """() => Math.max(...performance.getEntriesByType("resource")
          .filter((each) => each.name.includes("api/queues"))
          .map((each) => each.decodedBodySize))"""
    )
    assert 0 < largest < 20_000

    console.row("q-07777").link("3").click()
    console.see("one of three")


def test_a_queue_is_declared_bound_purged_and_deleted(host, open_console):
    name = f"заказы/{MARKUP}"
    target = path("queues", "/", name)
    host.queue("taken")
    console = open_console(host.api, "/queues")
    console.allow(400, 404, 412)
    console.button("New queue").click()
    dialog = console.dialog
    dialog.field("Name").fill("taken")
    dialog.field("Most messages").fill("100")
    dialog.field("A message’s lifetime, s").fill("3600")
    dialog.button("Create").click()
    dialog.locator(".field-error").see("There is a queue with this name already")
    console.audit()
    dialog.field("Name").fill(name)
    dialog.button("Create").click()
    console.card("Settings").see("x-max-length", "3600000")
    arguments = {"x-max-length": 100, "x-message-ttl": 3_600_000}
    assert_fields(host.api.get(target), durable=True, arguments=arguments)
    assert console.page.texts("h1") == [name]

    console.button("New binding").click()
    dialog.field("From the exchange").fill("amq.topic")
    dialog.field("Routing key").fill("order.#")
    dialog.button("Bind").click()
    console.card("Bindings").see("order.#")
    channel = host.connect().channel()
    channel.basic_qos(prefetch_count=1)
    reader = Consumer(channel, name, consumer_tag="the till")
    for number in range(4):
        assert host.api.publish("/", "order.new", f"order {number}", exchange="amq.topic")
    reader.wait_for(1)
    console.poll_until("the till")
    console.link("Waiting 3").wait_for()
    assert console.locator(".chart canvas").count() == 2
    console.audit()
    console.link("In flight 1").click()
    console.see("order 0")
    assert console.main.button("Delete").count() == 0

    console.button("More actions").click()
    console.button("Purge").click()
    assert dialog.locator(".facts").inner_text().split() == ["Waiting", "3"]
    dialog.button("Purge").click()
    console.link("Waiting 0").wait_for()
    assert_fields(host.api.get(target), messages_ready=0, messages_unacknowledged=1)

    console.button("More actions").click()
    console.button("Delete the queue").click()
    dialog.button("Delete").click()
    console.link("taken").wait_for()
    assert not host.api.exists(target)
    console.go(f"/{target}")
    console.see("Not found")


def test_messages_are_filtered_and_previewed_without_being_touched(host, open_console):
    queue = host.queue("samples")
    xml = '<?xml version="1.0" encoding="windows-1251"?><чек><товар цена="1">Сыр</товар></чек>'
    picture = bytes(range(256)) * 5000
    queue.publish(xml.encode("cp1251"), message_id="xml")
    queue.publish('{"id":12345678901234567890,"tags":["a"]}', message_id="json")
    queue.publish('товар;цена\r\n"Сыр; твёрдый";19,90\r\n'.encode("cp1251"), message_id="csv")
    queue.publish("Привет".encode("koi8-r"), message_id="text")
    queue.publish(picture, message_id="binary")
    queue.publish(f"<b>{MARKUP}</b>", message_id=MARKUP, headers={MARKUP: MARKUP, "shop": "0417"})
    everything = ["xml", "json", "csv", "text", "binary", MARKUP]
    before = queue.browse(truncate=1)

    console = open_console(host.api, f"/{queue.target()}?tab=waiting")
    see_only(console, everything)
    console.row("csv").see("Сыр; твёрдый")
    console.audit()
    body = console.role("group", "Body")

    def look_at(id):
        console.link(id).click()
        return body.inner_text()

    def go_back():
        console.link("Waiting").click()

    assert look_at("xml").splitlines()[1:] == ["<чек>", '  <товар цена="1">Сыр</товар>', "</чек>"]
    console.audit()
    console.button("Hex").click()
    body.see("3c 3f 78 6d 6c")
    go_back()
    assert look_at("json").splitlines()[1:3] == ['  "id": 12345678901234567890,', '  "tags": [']
    go_back()
    look_at("csv")
    assert body.locator("td").all_inner_texts() == ["товар", "цена", "Сыр; твёрдый", "19,90"]
    go_back()
    assert "Привет" not in look_at("text")
    console.field("Character set").select_option("koi8-r")
    body.see("Привет")
    go_back()
    assert look_at("binary").startswith("00000000  00 01 02 03")
    console.see("The first 1\xa0MiB of 1.2\xa0MiB")
    assert console.button("Download the body").download() == picture
    go_back()

    for label, value, ids in [
        ("Message id", "csv", ["csv"]),
        ("Text in the body", "tags", ["json"]),
        ("Header", "shop=0417", [MARKUP]),
    ]:
        console.field(label).fill(value)
        console.main.button("Search").click()
        see_only(console, ids)
        if label != "Header":
            console.button("Clear").click()
            see_only(console, everything)
    assert MARKUP in look_at(MARKUP)
    assert console.card("About the message").inner_text().count(MARKUP) == 3
    assert console.main.locator("img, b").count() == 0
    go_back()
    see_only(console, [MARKUP])
    assert queue.browse(truncate=1) == before
