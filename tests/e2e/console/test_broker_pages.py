"""The console's pages of the broker: exchanges, bindings, clients, publishing, tails, the node."""

import base64

import pytest
from harness.amqp import Connection, Consumer
from harness.api import assert_fields, path
from harness.forms import fault_at
from harness.logins import wait_for_forced_close
from harness.waiting import wait_until

# Markup, and all that a path or a query must escape.
ODD = "<img src=x> 100%/цены?#&+"
MARKUP = "<b onclick=alert(1)>жирный</b>"


@pytest.fixture
def api(shared_hub):
    return shared_hub.api


def add_exchange(api, name, kind="topic", **arguments):
    target = path("exchanges", "/", name)
    api.put(target, {"type": kind, "durable": True, "arguments": arguments})
    return target


def bind(api, source, letter, destination, key="", **arguments):
    target = path("bindings", "/", "e", source, letter, destination)
    api.post(target, {"routing_key": key, "arguments": arguments})


def test_an_exchange_is_declared_shows_its_traffic_and_is_deleted(api, open_console):
    name = f"sales {ODD}"
    target = path("exchanges", "/", name)
    console = open_console(api, "/exchanges")
    console.allow(400, 401, 404)
    console.button("New exchange").click()
    dialog = console.dialog
    dialog.field("Name").fill("amq.mine")
    dialog.field("Type").select_option("fanout")
    dialog.field("Alternate exchange").fill("amq.fanout")
    dialog.field("Outlives a restart").uncheck()
    dialog.button("Create").click()
    assert "reserved prefix" in fault_at(dialog, "Name")
    dialog.field("Name").fill(name)
    dialog.button("Create").click()
    console.role("heading", name).wait_for()
    assert_fields(
        api.get(target),
        type="fanout",
        durable=False,
        arguments={"alternate-exchange": "amq.fanout"},
    )

    for _ in range(3):
        api.publish("/", "any", "text", name)
    console.poll_until(lambda: "Published\n3" in console.card("Details").inner_text())
    console.button("1 hour").click()
    assert "period=hour" in console.route
    console.role("img", "Traffic").locator("canvas").wait_for()
    console.see("if nothing matches")
    console.audit()

    console.main.link("Exchanges").click()
    console.field("Filter by name").fill("100%/ЦЕНЫ")
    console.row(name).locator(".sparkline").wait_for()
    console.see_no("amq.topic")
    console.audit()
    console.link(name).click()
    console.button("Delete").click()
    dialog.button("Delete").click()
    console.see("The exchange is deleted")
    assert not api.exists(target)
    console.go(f"/{target}")
    console.see("Not found")


def test_the_map_shows_where_a_key_goes_and_changes_the_bindings(api, open_console):
    first, second, queue, key = f"map {ODD}", "by region", f"queue {ODD}", f"цены/{MARKUP}%.#"
    target = add_exchange(api, first)
    add_exchange(api, second, "headers")
    for name in (queue, "ural", "others"):
        api.add_queue("/", name)
    bind(api, first, "q", "others", "stock.*")
    bind(api, first, "e", second, "#.urgent")
    bind(api, second, "q", "ural", region=5)
    bind(api, second, "e", first)

    def keys():
        return {each["routing_key"] for each in api.get(f"{target}/bindings/source")}

    def lit_queues():
        return sorted(console.page.texts(".map .lit > .map-queue a"))

    console = open_console(api, "/bindings")
    console.allow(404)
    console.field("Exchange").fill("map <img")
    console.role("option", first).click()
    console.locator(".map-root > .map-node").link(first).wait_for()
    console.button("New binding").click()
    dialog = console.dialog
    dialog.field("Queue").fill("missing")
    dialog.field("Routing key").fill(key)
    dialog.button("Bind").click()
    assert "There is no such queue" in fault_at(dialog, "Queue")
    dialog.field("Queue").fill(queue)
    dialog.field("Queue").blur()
    dialog.button("Bind").click()
    console.link(queue).wait_for()
    assert keys() == {"stock.*", "#.urgent", key}

    question = console.field("Where would this key go?")
    question.fill("nothing")
    console.see("It would reach no queue")
    question.fill(key.replace("#", "urgent"))
    console.see("It would reach 1 queue:", "back to")
    assert lit_queues() == [queue]
    console.button("Add a header").click()
    console.field("Name 1").fill("region")
    console.field("Value 1").fill("5")
    console.see("It would reach 2 queues:")
    console.reload()
    console.see("It would reach 2 queues:", "region = 5")
    assert lit_queues() == [queue, "ural"]
    assert api.drain("/", queue) == []
    console.audit()

    console.button(f"Unbind: {first} → {queue} {key}").click()
    dialog.button("Unbind").click()
    console.see("It would reach 1 queue:")
    assert keys() == {"stock.*", "#.urgent"}
    console.button(f"Unbind: {second} → ural region = 5").click()
    dialog.button("Unbind").click()
    console.see("It would reach no queue")


def test_a_consumer_leads_to_its_connection_which_can_be_closed(shared_hub, open_console, cleanup):
    api, queue, reason = shared_hub.api, f"read {ODD}", "плановые работы, 100%"
    api.add_queue("/", queue)
    properties = {"connection_name": f"till {ODD}", MARKUP: MARKUP}
    connection = Connection(shared_hub.broker.amqp_port, client_properties=properties)
    cleanup.callback(connection.discard)
    channel = connection.channel()
    channel.basic_qos(prefetch_count=17)
    Consumer(channel, queue, consumer_tag=MARKUP)

    console = open_console(api, "/connections")
    console.allow(404)
    console.row(f"till {ODD}").see("guest", "Running")
    console.audit()
    console.main.link("Consumers").click()
    console.row(queue).see(MARKUP, "17", "Active")
    console.audit()
    console.row(queue).get_by_role("link", name="127.0.0.1").click()
    console.role("heading", f"till {ODD}").wait_for()
    console.card("Client").see(MARKUP)
    console.row("Channel 1").link("1").click()
    console.card("Consumers on channel 1").see(queue)
    console.audit()

    page = console.route
    console.button("Close the connection").click()
    console.dialog.field("Reason").fill(reason)
    console.dialog.button("Close the connection").click()
    assert reason in wait_for_forced_close(connection)
    console.poll_until("Nobody is connected")
    console.go(page)
    console.see("This connection has ended")


def test_the_form_publishes_a_text_or_a_file_and_leads_to_the_journey(api, open_console, tmp_path):
    exchange, queue = f"post {ODD}", "posted"
    add_exchange(api, exchange, "direct")
    api.add_queue("/", queue)
    bind(api, exchange, "q", queue, ODD)
    console = open_console(api, "/publish")
    console.allow(400, 404)
    publish = console.main.button("Publish")
    console.field("Exchange").fill("missing")
    console.field("Body").fill(MARKUP)
    publish.click()
    assert "no exchange 'missing'" in fault_at(console, "Exchange")
    console.field("Exchange").fill(exchange)
    console.field("Routing key").fill("elsewhere")
    publish.click()
    console.see("it matched no queue")

    console.field("Routing key").fill(ODD)
    for number, (name, value) in enumerate({MARKUP: "0417", "count": "5"}.items(), 1):
        console.button("Add a header").click()
        console.field(f"Name {number}").fill(name)
        console.field(f"Value {number}").fill(value)
    console.get_by_text("More properties").click()
    console.field("Priority").fill("300")
    publish.click()
    assert "priority" in fault_at(console, "Priority")
    console.field("Priority").fill("3")
    publish.click()
    console.see("a queue has it")
    console.audit()
    (message,) = api.take("/", queue)
    assert_fields(message, payload=MARKUP, routing_key=ODD)
    headers = {MARKUP: "0417", "count": 5}
    assert_fields(message["properties"], headers=headers, priority=3, delivery_mode=2)

    file = tmp_path / "prices.csv"
    file.write_bytes("молоко;19,90".encode("cp1251"))
    console.button("File").click()
    console.field("Body").set_input_files(str(file))
    console.field("Message id").fill(f"id {ODD}")
    publish.click()
    console.see(f"id {ODD}")
    (message,) = api.take("/", queue)
    assert base64.b64decode(message["payload"]) == file.read_bytes()
    assert message["properties"]["content_type"] == "text/csv"
    wait_until(lambda: api.exists(path("journeys", f"id {ODD}")), "the journey")
    console.link("Follow its journey").click()
    console.see(queue)


def test_a_tail_shows_what_passes_and_takes_nothing(api, open_console):
    exchange, queue = f"tail {ODD}", f"tailed {ODD}"
    add_exchange(api, exchange)
    api.add_queue("/", queue)
    bind(api, exchange, "q", queue, "kept.#")
    console = open_console(api, "/tail")
    console.allow(404)
    console.field("Exchange").fill("tail <img")
    console.role("option", exchange).click()
    console.see("Waiting for messages")
    api.publish("/", "lost", "unrouted", exchange)
    api.publish("/", f"kept.{ODD}", MARKUP, exchange, headers={"<i>name</i>": "<u>value</u>"})
    lines = console.role("list", "Live tail").role("listitem")
    lines.first().see(f"kept.{ODD}", MARKUP)
    lines.last().see("unrouted", "No queue")

    # Opening a message holds the view still, and nothing is lost meanwhile.
    lines.first().role("button").click()
    lines.first().see("<i>name</i>", "<u>value</u>", queue)
    api.publish("/", "kept.later", "later", exchange)
    console.see("Paused, 1 new")
    assert lines.count() == 2
    console.audit()
    console.button("Resume").click()
    console.see("kept.later")

    console.button("Queue").click()
    console.field("Queue").fill(queue)
    console.page.press("Enter")
    console.see("Waiting for messages")
    api.publish("/", queue, "direct")
    lines.first().see("direct")
    assert api.drain("/", queue) == [MARKUP, "later", "direct"]
    api.delete(path("queues", "/", queue))
    console.button("Try again").wait_for()


def test_the_nodes_page_shows_its_resources_and_listeners(shared_hub, open_console):
    (node,) = shared_hub.api.get("nodes")
    console = open_console(shared_hub.api, "/node", language="ru", phone=True, dark=True)
    console.see(node["name"], "Сертификата нет", "Размер")
    console.row("amqp").first().see(str(shared_hub.broker.amqp_port))
    files = console.role("progressbar", "Открытые файлы")
    assert files.get_attribute("aria-valuemax") == str(node["fd_total"])
    console.audit()
