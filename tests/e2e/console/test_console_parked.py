"""Mending parked messages in the console: replay, redirect, edit, move and delete."""

import re

import pytest
from harness.bus import texts
from harness.host import HOURLY

pytestmark = pytest.mark.waybill_only

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def hub(shared_hub):
    return shared_hub


def finish(console, verb, promise, outcome):
    """In the open dialog: sees the count, agrees, and sees the end."""
    console.dialog.see(promise)
    console.dialog.button(verb).click()
    console.dialog.see(outcome)
    console.dialog.button("Done").click()


def test_failures_are_grouped_by_cause_and_replayed_in_all_their_queues(hub, open_console):
    shops = hub.systems(["adr:shop:1", "adr:shop:2"], groups=["shops"], retry=hub.retry_policy())
    hub.route("prices", "group:shops")
    office = hub.system("adr:office")
    for object, code in [("milk", "SHOP-1"), ("bread", "SHOP-1"), ("tea", "SHOP-2")]:
        office.send(f"{object} 1", object_id=object, version=1)
        for shop in shops:
            shop.fail(shop.take(), code, MARKUP, retry=False)
    office.send("milk 2", object_id="milk", version=2)
    assert [shop.receive().text for shop in shops] == ["milk 2"] * 2

    viewer = open_console(hub.api.add_user("manager", "a password", "viewer"), "/parked")
    viewer.see("4 messages in 2 queues")
    assert viewer.main.get_by_role("button").count() == 0
    viewer.link("adr:shop:2").first().click()
    viewer.row("tea").see("Parked")

    console = open_console(hub.api, "/parked?name=adr:shop")
    cause = console.locator(".cause").filter(has_text="SHOP-1")
    cause.see("4 messages in 2 queues")
    console.audit()
    cause.button("Replay").click()
    console.dialog.see("4 messages will be sent for delivery")
    console.dialog.button("Replay").click()
    console.dialog.see("Replayed: 2 of 4", "2 outdated versions stay parked")
    console.dialog.button("Done").click()
    assert [texts(shop.drain()) for shop in shops] == [["bread 1"]] * 2

    cause.see("2 messages in 2 queues")
    cause.link("adr:shop:1").click()
    console.row("milk 1").see(MARKUP)
    assert console.locator("tbody tr, main img").count() == 1
    console.audit()
    console.button("Replay").click()
    console.dialog.field("Outdated versions too").check()
    finish(console, "Replay", "1 message will be sent for delivery", "Replayed: 1 of 1")
    assert texts(shops[0].drain()) == ["milk 1"]
    console.link("Any cause 1").click()
    console.row("tea 1").wait_for()
    console.button("More actions").click()
    assert console.page.texts(".menu-panel button") == ["Purge"]

    console.go("/parked?name=SHOP-2")
    console.button("Delete").click()
    finish(console, "Delete", "2 messages will be deleted for good", "Deleted: 2 of 2")
    console.see("Nothing is parked there")
    assert [hub.queue(shop).payloads("parked") for shop in shops] == [[], ["milk 1"]]


def test_only_what_was_counted_or_picked_is_redirected_moved_or_deleted(hub, open_console):
    queue, spare = hub.host.queue("orders", retry=[]), hub.host.queue("spare")
    queue.park("north 1", "south 1", "north 2", "south 2", "east 1")
    console = open_console(hub.api, f"/{queue.target()}?tab=parked&text=north")
    console.allow(400, 404)
    dialog = console.dialog

    console.button("Redirect").click()
    dialog.see("2 messages will be moved")
    queue.park("north 3, which came after the count")
    where = dialog.role("combobox", "Where to")
    where.fill("no such queue")
    dialog.button("Redirect").click()
    dialog.locator(".field-error").see("no such queue")
    console.audit()
    where.fill("spare")
    where.press("Tab")
    finish(console, "Redirect", "2 messages will be moved", "Moved: 2 of 2")
    assert spare.payloads() == ["north 1", "north 2"]
    console.row("north 3").wait_for()

    console.button("Clear").click()
    for text in ["south 2", "east 1"]:
        console.row(text).get_by_role("checkbox").check()
    console.button("Delete").click()
    finish(console, "Delete", "2 messages will be deleted for good", "Deleted: 2 of 2")
    assert queue.payloads("parked") == ["south 1", "north 3, which came after the count"]

    console.row("south 1").get_by_role("link").click()
    message = console.route
    console.see("rejected by a consumer")
    console.button("Replay").click()
    finish(console, "Replay", "1 message will be sent for delivery", "Replayed: 1 of 1")
    console.link("Waiting 1").wait_for()
    assert queue.drain() == ["south 1"]
    console.go(message)
    console.see("The message is no longer here")

    hub.host.channel.queue_bind(queue.name, "amq.direct", "again")
    console.go(f"/{spare.target()}?tab=waiting")
    console.button("Move").click()
    dialog.button("Exchange").click()
    dialog.field("Routing key").fill("again")
    where.fill("amq.direct")
    where.press("Tab")
    finish(console, "Move", "2 messages will be moved", "Moved: 2 of 2")
    console.see("No messages wait")
    assert queue.drain() == ["north 1", "north 2"]

    patient = hub.host.queue("patient", retry=[HOURLY])
    patient.publish("due in an hour")
    patient.reject()
    console.go(f"/{patient.target()}?tab=delayed")
    console.button("Deliver now").click()
    finish(console, "Deliver now", "1 message will be sent", "Replayed: 1 of 1")
    assert patient.drain() == ["due in an hour"]


def test_an_edit_keeps_the_character_set_and_the_original(hub, open_console):
    queue = hub.host.queue("prices", retry=[])
    original = "товар;цена\r\nСыр;-1\r\n".encode("cp1251")
    queue.park(original, message_id="p-1", headers={"shop": "0417", "try": 1, "stale": "yes"})
    console = open_console(hub.api, f"/{queue.target()}?tab=parked")
    dialog = console.dialog
    console.link("p-1").click()
    console.button("Edit").click()
    assert dialog.field("Body").input_value() == "товар;цена\nСыр;-1\n"
    dialog.field("Body").fill("товар;цена\nСыр;19 ₽\n")
    dialog.get_by_text("Headers (3)").click()
    dialog.button("Remove: stale").click()
    for row in dialog.locator(".pair").nth(0), dialog.locator(".pair").nth(1):
        is_shop = row.locator("input").first().input_value() == "shop"
        row.locator("input").last().fill("418" if is_shop else "2")
    dialog.button("Edit and replay").click()
    dialog.locator(".field-error").see("windows-1251 has no “₽”")
    console.audit()
    dialog.field("Body").fill("товар;цена\nСыр;19\n")
    dialog.button("Edit and replay").click()
    console.see("Nothing is parked")

    edited = queue.ack()
    assert edited.body == "товар;цена\r\nСыр;19\r\n".encode("cp1251")
    assert [edited.headers.get(name) for name in ("shop", "try", "stale")] == ["418", 2, None]
    console.link("Originals of edits").click()
    console.link("p-1").click()
    assert console.button("Download the body").download() == original
    console.link("Journey").click()
    console.link("All events").click()
    console.row("Edited").see("guest")


def test_a_slow_job_shows_its_progress_and_can_be_stopped(hub, open_console):
    queue = hub.host.queue("backlog", retry=[])
    queue.fill(600)
    queue.reject_all()
    queue.wait_for(parked=600)
    console = open_console(hub.api, f"/{queue.target()}?tab=parked")
    dialog = console.dialog

    def begin():
        console.button("Replay").click()
        dialog.get_by_text("Pace and limits").click()
        dialog.field("Messages a second").fill("2")
        dialog.button("Replay").click()
        dialog.get_by_role("progressbar").wait_for()

    def replayed():
        return int(re.search(r"Replayed: (\d+)", dialog.inner_text())[1])

    begin()
    console.poll_until(lambda: replayed() > 0)
    dialog.button("Stop").click()
    dialog.see("Stopped. What was done stays done")
    done = replayed()
    assert queue.counts() == {"waiting": done, "parked": 600 - done}
    dialog.button("Done").click()

    begin()
    dialog.button("Go on in the background").click()
    console.card("Running jobs").see("Replay")
    console.go("/jobs?name=backlog")
    console.row("Stopped").see(f"Replayed: {done}")
    console.audit()
    console.row("Running").button("Stop").click()
    console.poll_until(lambda: console.row("Stopped").count() == 2)
    assert [job["status"] for job in hub.api.get("jobs", name="backlog")] == ["cancelled"] * 2

    next_in_line = hub.host.queue("backlog 2", retry=[])
    next_in_line.park("not begun")
    console.go("/parked?name=backlog")
    begin()
    console.poll_until(lambda: replayed() > 0)
    console.page.press("Escape")
    console.see("1 queue was left untouched")
    assert next_in_line.counts() == {"parked": 1}


def test_a_binary_body_is_replaced_by_a_file(hub, open_console, tmp_path):
    queue = hub.host.queue("pictures", retry=[])
    queue.park(b"\x89PNG\0broken")
    mended = tmp_path / "mended.png"
    mended.write_bytes(bytes(range(256)))
    console = open_console(hub.api, f"/{queue.target(queue.only('parked')['sequence'])}?tab=parked")
    console.button("Edit").click()
    console.dialog.see("This body cannot be edited here")
    console.dialog.locator("[type=file]").set_input_files(str(mended))
    console.dialog.see("will be replaced by mended.png")
    console.dialog.button("Edit and replay").click()
    assert queue.ack().body == mended.read_bytes()
