"""The history of definitions, and their import and export."""

import json

from harness.forms import choose_file, difference, enter, fault_at

DEFINITIONS = """\
groups:
  - name: shops
    description: |
      Все магазины
      за $${PRICE}
systems:
  - {address: "adr:erp:main", description: 0417, endpoint: {url: "${URL}", auth: {bearer: тайна}}}
routes:
  - name: checked
    to: ["adr:erp:main"]
    steps:
      - validate: {json-schema-file: item.json}
      - map: {fields: {b: b, 2: {value: 9223372036854775807}, "1": a}}
"""
KINDS = ("groups", "systems", "routes")


def test_a_version_shows_its_difference_and_is_undone(hub, open_console):
    hub.api.put("groups/shops", {"description": "first"})
    hub.api.put("groups/shops", {"description": "<b>second</b>"})
    version = hub.api.get("definitions-history")[0]["version"]
    console = open_console(hub.api, "/history")
    console.row(f"Version {version}").see("Changed", "Group", "shops", "guest")
    console.audit()
    console.link(f"Version {version}").click()
    assert difference(console) == ["- description: first", "+ description: <b>second</b>"]
    console.audit()
    console.button("Go back to before it").click()
    assert difference(console.dialog) == ["- description: <b>second</b>", "+ description: first"]

    hub.api.put("groups/late", {})
    console.dialog.button("Restore").click()
    console.dialog.see("changed the definitions meanwhile", "1 to change, 1 to remove")
    assert hub.api.exists("groups/late")
    console.dialog.button("Restore").click()
    console.row(f"Version {version + 2}").see("and 1 more")
    assert [group["description"] for group in hub.api.get("groups")] == ["first"]


def test_a_file_is_imported_in_any_spelling_and_exported_again(
    hub, open_console, endpoint, tmp_path
):
    def defined():
        return {kind: hub.api.get("definitions", secrets=True)[kind] for kind in KINDS}

    def offer(contents, has_needs=True):
        console.go("/history")
        console.go("/transfer")
        file.write_bytes(contents)
        choose_file(console, "Definitions", file)
        if has_needs:
            enter(console, {"URL": endpoint.url})
            choose_file(console, "item.json", tmp_path / "item.json")
            console.see("Chosen")
        console.locator("textarea:valid").wait_for()
        console.button("Review the changes").click()

    file = tmp_path / "definitions.yaml"
    (tmp_path / "item.json").write_text('{"required":\n["sku"]}')
    console = open_console(hub.api, "/transfer")
    console.allow(400)
    offer(DEFINITIONS.replace("to:", "too:").encode())
    assert "Line 10" in fault_at(console, "Definitions")
    console.audit()
    offer(DEFINITIONS.encode())
    console.dialog.see("3 to add, 0 to change")
    assert defined() == {kind: [] for kind in KINDS}
    console.dialog.button("Import").click()
    console.see("Imported")
    imported = defined()
    assert imported["groups"][0]["description"] == "Все магазины\nза ${PRICE}\n"
    assert "checked" not in hub.command("apply", file, env={"URL": endpoint.url}).stdout
    assert defined() == imported

    windows = DEFINITIONS.replace("\n", "\r\n")
    for contents in (windows.encode("utf-8-sig"), windows.encode("utf-16")):
        offer(contents)
        console.dialog.see("Everything is like this already.")

    console.dialog.button("Cancel").click()
    plain = console.button("Download").download()
    enter(console, {"Format": "JSON, as RabbitMQ reads it", "With secrets": True})
    secret = console.button("Download").download()
    assert "тайна" not in plain.decode()
    assert json.loads(secret)["systems"] == imported["systems"]
    assert "checked" not in hub.apply(plain.decode())
    assert defined() == imported
    for contents in (plain, b"\xef\xbb\xbf" + secret + b"\r\n"):
        offer(contents, has_needs=False)
        console.dialog.see("Everything is like this already.")

    console.dialog.button("Cancel").click()
    enter(console, {"Definitions": "routes: []", "Remove what the file does not name": True})
    console.button("Review the changes").click()
    console.dialog.see("1 to remove")
    console.dialog.button("Import").click()
    console.row("Removed").see("checked")
    assert defined() == imported | {"routes": []}
