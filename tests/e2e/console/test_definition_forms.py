"""Editing groups, retry policies, error codes, buckets and webhooks."""

import json
import re

from harness.api import assert_fields, path
from harness.forms import enter, fault_at, review, save
from harness.hooks import deliver
from harness.pages import ROOT

# What the demo lacks: other spellings, short forms, secrets, and keys that look like numbers.
FURTHER = """
hooks: [{name: feed, exchange: amq.topic, verify: token, secret: тайна, user: erp}]
systems:
  - address: adr:pushed
    endpoint: {url: "${ERP_URL}", auth: {bearer: тайна}, headers: {X-Key: тайна}, rate: 600/m}
routes:
  - name: elaborate
    when: {region: [ural, north]}
    to: "adr:pushed"
    steps:
      - validate: {json_schema: {properties: {id: {maximum: 9223372036854775807}}}}
      - filter: {any: [{path: Total, at_least: "1.00"}, {not: {envelope: version, equals: 1}}]}
      - map:
          tables: {units: {"796": piece, "166": kg}}
          fields:
            "2": b
            "1": {concat: [sku, {value: "-"}]}
            lines: {each: Line, fields: [sku, {name: unit, lookup: units, default: null}]}
"""


def test_opening_and_saving_a_definition_changes_nothing(hub, open_console, endpoint):
    for text in ((ROOT / "examples/demo/definitions.yaml").read_text(), FURTHER):
        variables = dict.fromkeys(re.findall(r"\$\{(\w+)\}", text), "") | {"ERP_URL": endpoint.url}
        hub.command("apply", "-", input=text, env=variables | {"PUBLICATION_PASSWORD": "тайна"})
    before = hub.api.get("definitions", secrets=True)
    lists = {"retry_policies": "retries", "error_codes": "error-codes"}
    console = open_console(hub.api, "/groups")
    for kind in ("systems", "groups", "routes", "buckets", "hooks", *lists):
        assert before[kind]
        for item in before[kind]:
            name = item.get("name") or item.get("address") or item["code"]
            console.go("/" + path(lists.get(kind, kind), name, "edit"))
            review(console)
            console.locator(".toast", hasText="Nothing has changed").button("Close").click()
    assert hub.api.get("definitions", secrets=True) == before

    console.go("/routes/elaborate/edit")
    enter(console.role("group", "Field unit"), {"Path": "Unit"})
    assert save(console) == ["+ path: Unit"]
    console.go("/routes/elaborate/edit?tab=text")
    text = console.field("The definition in YAML or JSON")
    text.fill(text.input_value().replace("path: Unit", ""))
    assert save(console) == ["- path: Unit"]
    assert json.dumps(hub.api.get("definitions", secrets=True)["routes"]) == json.dumps(
        before["routes"]
    )


def test_a_group_is_defined_from_the_name_that_a_system_gave_it(shared_hub, open_console):
    shared_hub.system("adr:shop:0401", groups=["ural"])
    shared_hub.systems(["adr:shop:0417", "adr:shop:0501"])
    console = open_console(shared_hub.api, "/groups")
    console.allow(400)
    console.link("ural").click()
    enter(console, {"Description": "Урал", "Members": ["group:other"]})
    review(console)
    assert "cannot be a member" in fault_at(console, "Members")
    console.button("Remove: group:other").click()
    enter(console, {"Members": ["adr:shop:04*"]})
    save(console)
    console.row("ural").see("Урал", "adr:shop:04*")
    console.audit()
    assert_fields(shared_hub.api.get("groups/ural"), members=["adr:shop:04*"], size=2)


def test_a_retry_policy_is_drawn_as_its_stages_are_typed(shared_hub, open_console):
    console = open_console(shared_hub.api, "/retries/new")
    console.allow(400)
    enter(console, {"Name": "patient", "Attempts": "5"})
    console.see("5 retries in 10 s, and then the message is parked.")
    console.button("Add a stage").click()
    enter(console, {"It lasts": "Without end"})
    console.see("It never gives up.")
    enter(console, {"It lasts": "Some time", "Every": "5m", "For": "1m"})
    review(console)
    assert "shorter" in fault_at(console, "For")
    enter(console, {"For": "1h"})
    console.role("list", "Timeline of retries").see("12 retries", "every 5 min")
    console.audit()
    save(console)
    console.see("17 retries in 1 h")
    console.audit()
    stages = [{"attempts": 5, "every": "2s"}, {"every": "5m", "for": "1h"}]
    assert shared_hub.api.get("retry-policies/patient")["stages"] == stages

    shared_hub.system("adr:patient", retry="patient")
    console.link("patient").click()
    console.button("Delete").click()
    console.dialog.see("It cannot be deleted now", "adr:patient")
    assert console.dialog.button("Delete").is_disabled()


def test_an_error_code_joins_the_catalogue(shared_hub, open_console):
    console = open_console(shared_hub.api, "/error-codes/new")
    console.allow(400)
    enter(console, {"Code": "ERP-0042", "A retry can help": False})
    review(console)
    console.role("group", "Meaning").see("'en' or 'ru' is expected")
    enter(console, {"Text in English": "No such item", "Text in Russian": "Нет товара"})
    save(console)
    console.row("ERP-0042").see("No such item", "Cannot help")
    console.row("ADP-1404").see("built in")
    console.audit()
    text = {"en": "No such item", "ru": "Нет товара"}
    assert_fields(shared_hub.api.get("error-codes/ERP-0042"), text=text, retry=False)


def test_a_bucket_gets_a_lifetime_and_a_place_in_s3(shared_hub, open_console, endpoint):
    api = shared_hub.api
    console = open_console(api, "/buckets/new")
    console.allow(400)
    enter(console, {"Name": "images", "Writers": ["adr:erp:*"], "Keep files": "For some days"})
    enter(console, {"Days": "soon"})
    review(console)
    assert "must be a number" in fault_at(console, "Days")
    enter(console, {"Days": "0,5"})
    save(console)
    console.row("images").see("12 h", "adr:erp:*")
    console.audit()
    assert api.get("buckets/images")["keep_days"] == 0.5

    console.link("images").click()
    origin = "/".join(endpoint.url.split("/")[:3])
    enter(console, {"Where files are": "S3", "S3 address": origin, "S3 bucket": "retail"})
    enter(console, {"Access key": "key", "Secret key": "тайна"})
    console.audit()
    save(console)
    console.link("images").click()
    enter(console, {"Keep files": "For another time", "Time": "36h"})
    assert save(console) == ["- keep_days: 0.5", "+ keep: 36h"]
    assert api.get("definitions", secrets=True)["buckets"][0]["s3"]["secret_key"] == "тайна"


def test_a_webhook_takes_posts_with_the_secret_that_was_made_for_it(shared_hub, open_console):
    api = shared_hub.api
    api.add_queue("/", "doors")
    console = open_console(api, "/hooks/new")
    enter(console, {"Name": "feed", "User": "guest"})
    console.button("Make a random secret").click()
    secret = console.field("Secret").input_value()
    console.see(f":{api.port}/bus/hooks/feed")
    console.audit()
    save(console)
    console.link("feed").wait_for()
    console.audit()
    console.link("feed").click()
    enter(console, {"Routing key": "doors"})
    assert save(console) == ["+ routing_key: doors"]
    assert deliver(api.port, "feed", b"open", {"X-Webhook-Token": secret}).status == 200
    assert api.drain("/", "doors") == ["open"]
