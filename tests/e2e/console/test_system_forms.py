"""Editing systems, and through them what the editor does for every kind."""

import base64

from harness.api import assert_fields, path
from harness.broker import HOST
from harness.forms import difference, enter, fault_at, review, save


def test_a_system_is_made_edited_with_its_secret_kept_and_deleted(
    shared_hub, open_console, endpoint
):
    hub, target = shared_hub, path("systems", "adr:wms:<b>")
    console = open_console(hub.api, "/systems")
    console.allow(400)
    console.link("New system").click()
    enter(console, {"Address": "adr:wms:<b>", "Description": "Склад <i>", "Groups": ["central"]})
    enter(console, {"How it gets messages": "The bus calls its URL", "URL": "wms.example"})
    enter(console, {"Login": "User and password", "Login name": "Обмен", "Password": "тайна"})
    review(console)
    assert "http" in fault_at(console, "URL")
    assert console.field("Password").input_value() == "тайна"
    console.audit()
    enter(console, {"URL": endpoint.url})
    shown = save(console)
    assert "+ description: Склад <i>" in shown and "тайна" not in "".join(shown)
    console.row("adr:wms:<b>").see("Склад <i>", "central", "Called by the bus")
    console.audit()

    console.link("Edit: adr:wms:<b>").click()
    enter(console, {"Time to settle a message": "5m"})
    assert console.field("Password").input_value() == ""
    review(console)
    assert difference(console.dialog) == ["- receipt_timeout: 1m", "+ receipt_timeout: 5m"]
    console.audit()
    console.dialog.button("Cancel").click()
    assert hub.api.get(target)["receipt_timeout"] == "1m"
    save(console)
    assert hub.api.get(target)["receipt_timeout"] == "5m"
    hub.route("to-wms", "group:central")
    hub.system("adr:erp:main").send("1")
    login = endpoint.wait_for(1)[0].headers["Authorization"]
    assert base64.b64decode(login.split()[1]).decode() == "Обмен:тайна"

    console.link("Edit: adr:wms:<b>").click()
    enter(console, {"URL": endpoint.url + "/other"})
    review(console)
    assert "same URL" in fault_at(console, "Password")
    console.button("Delete").click()
    console.dialog.see("Removed")
    console.dialog.button("Delete").click()
    console.row("adr:erp:main").wait_for()
    assert not hub.api.exists(target)


def test_a_concurrent_edit_is_merged_with_what_was_typed(shared_hub, open_console):
    api, target = shared_hub.api, path("systems", "adr:shop:0001")
    api.put(target, {"description": "old", "groups": ["shops"]})
    console = open_console(api, "/systems/adr:shop:0001/edit")
    console.allow(412)
    enter(console, {"Description": "mine", "Groups": ["ural"]})
    console.link("Cancel").click()
    console.dialog.see("Leave without saving?")
    console.dialog.button("Cancel").click()
    review(console)
    console.dialog.see("Save these changes?")
    theirs = {"description": "theirs", "groups": ["shops", "north"], "receipt_timeout": "9m"}
    api.put(target, theirs)
    console.dialog.button("Save").click()
    console.dialog.see("Someone else has changed this", "You have both changed description")
    assert "+ receipt_timeout: 9m" in difference(console.dialog)
    assert_fields(api.get(target), **theirs)
    console.audit()
    console.dialog.button("Merge and go on").click()
    save(console)
    merged = {"groups": ["shops", "ural", "north"], "receipt_timeout": "9m"}
    assert_fields(api.get(target), description="mine", **merged)

    console.go("/systems/new")
    enter(console, {"Address": "adr:shop:0001"})
    review(console)
    assert "exists already" in fault_at(console, "Address")


def test_the_text_and_the_history_are_views_of_the_same_draft(shared_hub, open_console):
    api, target = shared_hub.api, path("systems", "adr:shop:0002")
    api.put(target, {"description": "first"})
    console = open_console(api, "/systems/adr:shop:0002/edit?tab=text")
    console.allow(400)
    text = "The definition in YAML or JSON"
    enter(console, {text: "address: adr:shop:0002\ndescription: second\ntime-zone: Mars"})
    review(console)
    assert "Line 3" in fault_at(console, text)
    console.main.link("Form").click()
    assert "Mars" in fault_at(console, "Time zone")
    enter(console, {"Time zone": "Asia/Yekaterinburg"})
    save(console)
    assert_fields(api.get(target), description="second", time_zone="Asia/Yekaterinburg")

    console.go("/systems/adr:shop:0002/edit?tab=history")
    console.button("Put in the form").wait_for()
    console.audit()
    console.button("Put in the form").click()
    assert "+ description: first" in save(console)
    assert_fields(api.get(target), description="first", time_zone="")


def test_a_viewer_reads_a_system_and_cannot_change_it(shared_hub, open_console):
    shared_hub.api.put(path("systems", "adr:shop:0003"), {"description": "Серов"})
    viewer = shared_hub.api.add_user("looker", "secret", "viewer")
    console = open_console(viewer, "/systems/adr:shop:0003/edit", language="ru", phone=True)
    assert console.field("Описание").input_value() == "Серов"
    assert console.field("Описание").is_disabled()
    assert console.button("Проверить и сохранить").count() == console.button("Удалить").count() == 0
    console.audit()


def test_every_connector_is_set_up_by_its_form(new_hub, open_console, tmp_path, endpoint):
    endpoint.stop()  # the connectors need only be defined
    closed_port = endpoint.port
    hub = new_hub(config=f'connectors.folders = ["{tmp_path}"]\nprograms.it = ["/bin/cat"]')
    (folder := tmp_path / "exchange").mkdir()
    place, url = f"{HOST}:{closed_port}", f"http://{HOST}:{closed_port}/odata/standard.odata"
    database = {"Host": HOST, "Port": str(closed_port), "Database": "wms", "Database user": "bus"}
    # The connector's label and key, what is typed, and what the broker must then have.
    sources = [
        ("Folder", "folder", {"Path": str(folder), "Names to take": ["*.xml"]}, "match", ["*.xml"]),
        ("PostgreSQL", "postgresql", database | {"Outbox table": "out"}, "port", closed_port),
        (
            "1C by OData",
            "odata",
            {"URL": url, "What it reads": "Entity set", "Entity set": "Catalog_Товары"},
            *("entity", "Catalog_Товары"),
        ),
        ("SOAP", "soap", {"URL": url, "Request (XML)": "<Get/>"}, "request", "<Get/>"),
        ("Another broker (AMQP)", "amqp", {"URL": f"amqp://{place}", "Queue": "q"}, "queue", "q"),
        ("Publication", "publication", {"URL": url}, "url", url),
    ]
    letter = {"URL": f"smtp://{place}", "From": "bus@shop.example", "To": ["a@shop.example"]}
    recipients = [
        ("Folder", "folder", {"Path": str(folder), "File name": "{file}"}, "name", "{file}"),
        ("Program", "program", {"Program's name": "it"}, "name", "it"),
        ("1C by OData", "odata", {"URL": url, "Entity set": "Товары"}, "entity", "Товары"),
        ("SOAP", "soap", {"URL": url, "SOAP version": "1.2"}, "version", "1.2"),
        ("Mail", "mail", letter, "to", ["a@shop.example"]),
        (
            "Another broker (AMQP)",
            "amqp",
            {"URL": f"amqp://{place}", "Exchange": "prices"},
            *("exchange", "prices"),
        ),
        (
            "PostgreSQL",
            "postgresql",
            database | {"Password": "тайна", "SQL statement": "CALL put()"},
            *("password", "тайна"),
        ),
    ]
    console = open_console(hub.api, "/systems/new")
    enter(console, {"Address": "fetched"})
    for label, _, typed, *_ in sources:
        console.button("Add a source").click()
        enter(console.card("Sources"), {"Connector": label} | typed)
    enter(console.card("Sources"), {"Data type": "stock"})
    save(console)
    for label, key, typed, *_ in recipients:
        console.go(f"/systems/new?name={key}")
        enter(console, {"How it gets messages": "Through a connector", "Connector": label} | typed)
        save(console)
    console.go("/systems/postgresql/edit")
    console.button("Add a parameter").click()
    enter(console, {"$1": "object-id", "The hub calls its publication": True, "URL": url})
    enter(console, {"Deliver messages to it": False})
    save(console)

    exported = hub.api.get("definitions", secrets=True)["systems"]
    systems = {system["address"]: system for system in exported}
    for made, (_, key, _, field, value) in zip(systems["fetched"]["sources"], sources, strict=True):
        assert made[key][field] == value
    assert systems["fetched"]["sources"][-1]["data_type"] == "stock"
    for _, key, _, field, value in recipients:
        assert systems[key]["recipient"][key][field] == value
    assert systems["postgresql"]["recipient"]["postgresql"]["parameters"] == ["object-id"]
    assert_fields(systems["postgresql"]["publication"], url=url, poll=True, push=False)
