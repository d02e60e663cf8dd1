"""Editing routes, with their steps and the preview of a sample."""

import json

from harness.forms import choose_file, enter, fault_at, review, save

RECEIPT = """<Чек Номер="0417"><Строка><Цена>19.90</Цена><Ед>796</Ед></Строка></Чек>"""


def group(part, name):
    return part.role("group", name).last()


def test_a_mapping_is_built_by_its_preview_and_then_carries_a_message(shared_hub, open_console):
    hub = shared_hub
    shop, erp = hub.system("adr:shop:0417", groups=["shops"]), hub.system("adr:erp:main")
    console = open_console(hub.api, "/routes/new")
    console.allow(400)
    preview, steps = console.card("Preview"), console.card("Steps")
    enter(preview, {"Sample": RECEIPT})
    preview.see("No system would get it yet")
    enter(console, {"Name": "receipts", "Deliver to": ["adr:erp:main"]})
    enter(console.card("Which messages"), {"Sender": ["group:shops"], "Data type": ["receipt"]})

    steps.button("Map fields").click()
    enter(steps, {"Field": "number", "Path": "Чек/@Номер", "Type": "Integer"})
    preview.see("Reaches 1 system", '"number": 417')
    steps.button("Add a field").click()
    enter(steps, {"Field": "shop", "From": "Envelope", "Envelope field": "source"})
    steps.button("Add a field").click()
    enter(steps, {"Field": "lines", "From": "Subfields"})
    lines = group(steps, "Field lines")
    enter(lines, {"A list: for each of": "Чек/Строка"})
    enter(lines, {"Field": "unit", "Path": "Ед"})
    unit = group(lines, "Field unit")
    unit.button("Options").click()
    enter(unit, {"Look up in": "units"})
    review(console)
    assert "no table 'units'" in fault_at(unit, "Look up in")
    steps.button("Add a table of values").click()
    enter(steps, {"Name": "units"})
    table = group(steps, "Table units")
    table.button("Add").click()
    enter(table, {"Value 1": "166", "Becomes 1": "kg"})
    preview.see("Would be parked", "ADP-1602")
    enter(table, {"Value 1": "796", "Becomes 1": "piece"})
    steps.button("Move up: Field shop").click()
    preview.see('"unit": "piece"')
    console.audit()
    assert not hub.api.exists("routes/receipts")
    assert "+ shop:" in save(console)

    shop.send(RECEIPT, data_type="receipt")
    made = {"shop": "adr:shop:0417", "number": 417, "lines": [{"unit": "piece"}]}
    assert list(json.loads(erp.receive().text).items()) == list(made.items())
    console.row("receipts").see("group:shops", "Map fields", "adr:erp:main")
    console.audit()

    console.link("Try a message").click()
    enter(console, {"Sender": "adr:shop:0417", "Data type": "other", "Sample": RECEIPT})
    console.see("ADP-1404", "x-gmt-data-type is not receipt")
    enter(console, {"Data type": "receipt"})
    console.see("Reaches 1 system", '"number": 417')
    console.audit()


def test_the_other_steps_and_a_recipients_own(shared_hub, open_console, endpoint, tmp_path):
    hub = shared_hub
    hub.systems(["adr:till:1", "adr:wms:main"])
    hub.route("prices", "adr:till:*", when={"data_type": "prices"})
    sample, schema = tmp_path / "prices.csv", tmp_path / "schema.json"
    sample.write_bytes("Товар;Цена\r\nСыр;499\r\nСоль;9\r\n".encode("cp1251"))
    schema.write_bytes('\ufeff{\r\n"type": "array"\r\n}'.encode())
    console = open_console(hub.api, "/routes/prices/edit")
    console.allow(400)
    preview, steps = console.card("Preview"), console.card("Steps")
    choose_file(preview, "Sample", sample)

    steps.button("Convert").click()
    steps.button("Format settings").click()
    enter(steps, {"Reads": "CSV", "Character set": "windows-1251", "Separator": ";"})
    steps.button("Split").click()
    preview.see("Сыр")
    enter(preview, {"Part": "Part 2 of 2"})
    preview.see("Соль")
    steps.button("Filter").click()
    enter(steps, {"Tests": "The opposite", "Path": "Цена"})
    steps.button("Other tests").click()
    enter(steps, {"Less than": "100"})
    preview.see_no("Соль")
    steps.button("Validate").click()
    enter(steps, {"Against": "JSON Schema"})
    choose_file(steps, "Schema", schema)
    preview.see("Would be parked")
    steps.button("Move up: 4. Validate").click()
    steps.button("Move up: 3. Validate").click()
    preview.see("Reaches 1 system")

    recipients = console.card("Recipients")
    recipients.button("Add a recipient with its own steps").click()
    enter(recipients, {"Recipient": "adr:wms:main"})
    recipients.button("XSLT").click()
    enter(recipients, {"Stylesheet": "<broken"})
    review(console)
    assert fault_at(recipients, "Stylesheet")
    recipients.button("Remove: 1. XSLT").click()
    recipients.button("Call a service").click()
    enter(recipients, {"URL": endpoint.url})
    preview.see("The service was not called.")
    assert endpoint.calls == []
    preview.button("Run once with real calls").click()
    assert endpoint.wait_for(1)[0].json == {"Товар": "Сыр", "Цена": "499"}
    console.card("Which messages").button("Add a condition").click()
    enter(console.card("Which messages"), {"Envelope field": "region", "Values": ["ural"]})
    save(console)

    route = hub.api.get("routes/prices")
    assert route["when"] == {"data_type": ["prices"], "region": ["ural"]}
    assert route["steps"] == [
        {"convert": {"to": "json", "from": "csv", "charset": "windows-1251", "separator": ";"}},
        {"validate": {"json-schema": '{\n"type": "array"\n}'}},
        {"split": {}},
        {"filter": {"not": {"path": "Цена", "less-than": "100"}}},
    ]
    assert route["to"][0] == "adr:till:*"
    assert route["to"][1]["steps"][0]["call"]["url"] == endpoint.url
