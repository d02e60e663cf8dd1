"""Systems, groups, routes and error codes as definitions: what is taken, refused and kept."""

import json

import pytest
from harness.api import assert_fields, names, path
from harness.bus import texts
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

SHOP = """
users:
  - {name: erp, password: "${ERP_PASSWORD}"}
  - {name: till}
retry-policies:
  - {name: patient, stages: [{every: 5m, for: 24h}]}
systems:
  - address: adr:erp:main
    user: erp
    endpoint: {url: "http://127.0.0.1:9/Торговля 3/hs/bus", rate: 0.5, headers: {X-Key: k}}
    retry: patient
    may-command: True
    time-zone: Asia/Yekaterinburg
  - {address: adr:shop:0417, user: till, groups: [0417, 12], time_zone: +05:00}
groups:
  - {name: shops, members: ["adr:shop:*"]}
routes:
  - name: receipts
    when: {source: "group:shops", data-type: receipt, version: [1, 2], shop: 0417}
    to: ["adr:erp:*", {address: "group:0417", steps: [{convert: {to: xml}}]}]
    steps: [{convert: {from: xml, to: json}}]
    max-size: 1MiB
error-codes:
  - {code: ERP-0042, text: {en: No such product, ru: Нет такого товара}, retry: false}
"""
BUS_KINDS = ["systems", "groups", "routes", "error_codes"]


def apply_shop(hub):
    return hub.command("apply", "-", input=SHOP, env={"ERP_PASSWORD": "secret"}).stdout


def refusal(hub, definitions, **query):
    return hub.api.request("POST", "definitions", definitions, **query).expect(400)["reason"]


def queue_names(hub):
    return names(hub.api.get("queues"))


def test_file_applies_once_and_outlives_a_kill(hub):
    assert "8 added" in apply_shop(hub)
    hub.broker.restart(kill=True)
    assert apply_shop(hub) == "Nothing to change\n"
    assert_fields(
        hub.api.get(path("systems", "adr:shop:0417")),
        groups=["0417", "12"],
        member_of=["0417", "12", "shops"],
        time_zone="+05:00",
        state="pull",
        delivery=None,
    )
    assert hub.api.get(path("systems", "adr:erp:main"))["may_command"] is True
    assert hub.api.get("routes/receipts")["when"] == {
        "source": ["group:shops"],
        "data_type": ["receipt"],
        "version": ["1", "2"],
        "shop": ["0417"],
    }
    legs = ["route:receipts", "route:receipts:group:0417"]
    assert queue_names(hub) == ["adr:erp:main", "adr:shop:0417", *legs]
    assert hub.api.get("exchanges/%2F/bus")["type"] == "x-bus"


@pytest.mark.parametrize("options", [(), ("--json",), ("--secrets",), ("--secrets", "--json")])
def test_export_imports_here_and_elsewhere(hub, new_hub, options):
    apply_shop(hub)
    exported = hub.command("export", *options).stdout
    assert hub.apply(exported, "--prune") == "Nothing to change\n"
    other = new_hub()
    other.apply(exported)
    assert queue_names(other) == queue_names(hub)
    other.apply(other.command("export", *options).stdout)
    if "--secrets" in options:
        here, there = (each.api.get("definitions", secrets=True) for each in (hub, other))
        assert [here[kind] for kind in BUS_KINDS] == [there[kind] for kind in BUS_KINDS]


def test_export_has_nothing_that_rabbitmq_would_refuse(hub):
    apply_shop(hub)
    for target in ("definitions", "definitions/%2F"):
        assert_fields(hub.api.get(target), queues=[], exchanges=[], bindings=[])


MISTAKES = [
    ("systems", "{address: b, usr: x}", "unknown key 'usr'; the nearest valid one is 'user'"),
    ("systems", "{address: b, user: x}", "'user' names 'x', which is not among the users"),
    ("systems", "{address: b, retry: x}", "not among the retry_policies"),
    ("systems", "{address: b, user: one}", "the user 'one' logs in for the system 'a'"),
    ("systems", "{address: bus}", "the bus's own address"),
    ("systems", "{address: 'route:b'}", "cannot start with 'route:'"),
    ("systems", "{address: 'b,c'}", "comma"),
    ("systems", "{address: 'b '}", "a space at an end"),
    ("systems", "{address: " + "я" * 101 + "}", "1 to 200 bytes"),
    ("systems", "{address: plain}", "queue 'plain' in vhost '/'"),
    ("systems", "{address: b, time-zone: Mars/Olympus}", "'time-zone'"),
    ("systems", "{address: b, receipt-timeout: 5}", "not a time"),
    ("systems", "{address: b, may-command: true, may_command: true}", "given twice"),
    ("systems", "{address: b, deduplicate: yes}", "id or content"),
    ("systems", "{address: b, endpoint: {url: 'erp/hs'}}", "http://"),
    ("systems", "{address: b, endpoint: {url: 'http://127.0.0.1:99999'}}", "port"),
    ("systems", "{address: b, endpoint: {url: URL, rate: 0}}", "'rate'"),
    ("systems", "{address: b, endpoint: {url: URL, rate: 5/0s}}", "'rate'"),
    ("systems", "{address: b, endpoint: {url: URL, consumers: {max: 257}}}", "1 to 256"),
    ("systems", "{address: b, endpoint: {url: URL, headers: {Host: x}}}", "sets 'Host'"),
    ("systems", '{address: b, endpoint: {url: URL, headers: {A: "x\\ny"}}}', "one line"),
    ("systems", "{address: b, endpoint: {url: URL, auth: {bearer: }}}", "'bearer' is missing"),
    ("systems", "{address: b, endpoint: {url: URL, auth: {baisc: {}}}}", "'basic'"),
    ("systems", "{address: b, endpoint: {url: URL, tls: {ca: ca.pem}}}", "not PEM"),
    ("groups", "{name: b, members: ['group:a']}", "cannot be a member"),
    ("routes", "{name: 'b:c', to: [a]}", "colon"),
    ("routes", "{name: b}", "at least one recipient"),
    ("routes", "{name: b, to: [a, x]}", "'to' names 'x', which is not among the systems"),
    ("routes", "{name: b, to: [a], when: {datatype: x}}", "nearest valid one is 'data-type'"),
    ("routes", "{name: b, to: [a], when: {data-type: []}}", "a text or a list"),
    ("routes", "{name: b, to: [a], max-size: big}", "not a size"),
    ("routes", "{name: b, to: [a], steps: [{convret: {}}]}", "nearest valid one is 'convert'"),
    ("routes", "{name: b, to: [a], steps: [{xslt: {stylesheet: '<a'}}]}", "step 1: xslt"),
    ("routes", "{name: b, to: [a], steps: [{call: {}}]}", "'url' is missing"),
    ("routes", "{name: b, to: [{address: a, steps: STEPS}, {address: a, steps: STEPS}]}", "twice"),
    ("routes", f"{{name: {'b' * 200}, to: [{{address: {'a' * 60}*, steps: STEPS}}]}}", "too long"),
    ("routes", "{name: plain, to: [a], steps: STEPS}", "queue 'route:plain'"),
    ("error-codes", "{code: ADP-1, text: x}", "ADP-"),
    ("error-codes", "{code: B, text: {de: x}}", "unknown key 'de'"),
]


def test_each_mistake_is_named_with_its_line_and_changes_nothing(hub):
    sections = {
        "users": ["{name: one}"],
        "queues": ["{name: plain}", "{name: 'route:plain'}"],
        "systems": ["{address: a, user: one}"],
    }
    for kind, item, words in MISTAKES:
        item = item.replace("URL", "'http://127.0.0.1:9'").replace("STEPS", "[convert: {to: xml}]")
        lines = []
        for name, items in (sections | {kind: [*sections.get(kind, []), item]}).items():
            lines += [f"{name}:", *(f"  - {each}" for each in items)]
        error = hub.command("apply", "-", input="\n".join(lines), code=2).stderr
        assert f":{lines.index('  - ' + item) + 1}: " in error and words in error, (item, error)
    assert hub.api.get("definitions-history") == []


def test_mistake_deep_in_a_route_has_its_own_line(hub):
    text = """routes:
      - name: a
        to:
          - address: "*"
            steps:
              - convert: {to: xml}
              - call:
                  url: http://127.0.0.1:9
                  timeout: soon
    """
    assert ":9: to: step 2: call: 'timeout'" in hub.command("apply", "-", input=text, code=2).stderr


def test_url_may_have_a_cyrillic_host(hub):
    hub.api.put("systems/erp", {"endpoint": {"url": "https://обмен:п@учёт.invalid/база/hs"}})
    assert hub.api.get("systems/erp")["endpoint"]["url"] == "https://учёт.invalid/база/hs"


def test_two_systems_swap_their_users_in_one_apply(hub):
    one, two = hub.systems(["one", "two"])
    hub.route("all", "two")
    assert "only one" in refusal(hub, {"systems": [{"address": "one", "user": "two"}]})
    hub.apply({"systems": [{"address": "one", "user": "two"}, {"address": "two", "user": "one"}]})
    two.send("swapped")
    assert one.receive()["source"] == "one"


def test_plain_exchange_named_bus_is_in_the_way(hub):
    exchanges, systems = {"exchanges": [{"name": "bus"}]}, {"systems": [{"address": "a"}]}
    assert "exchange 'bus'" in refusal(hub, exchanges | systems)
    hub.apply(exchanges)
    assert "exchange 'bus'" in refusal(hub, systems)
    hub.api.delete("exchanges/%2F/bus")
    hub.apply(systems)
    assert "belongs to the bus" in refusal(hub, exchanges)


def test_what_is_named_cannot_be_removed(hub):
    hub.system("erp", retry=hub.retry_policy(name="for-system"))
    hub.route("up", "erp", retry=hub.retry_policy(name="for-route"))
    for target, user in [
        ("users/erp", "erp"),
        ("retry-policies/for-system", "erp"),
        ("retry-policies/for-route", "up"),
        ("systems/erp", "up"),
        ("vhosts/%2F", "erp"),
    ]:
        assert f"still named by '{user}'" in hub.api.request("DELETE", target).expect(400)["reason"]
    assert "that would be left" in refusal(
        hub, {"systems": [], "routes": [{"name": "up", "to": ["erp"]}]}, prune=True
    )
    everything = dict.fromkeys(["systems", "routes", "users", "retry_policies", "vhosts"], [])
    hub.api.post("definitions", everything, prune=True)
    assert "'/'" in refusal(hub, {"systems": [{"address": "erp"}]})


def test_kinds_of_the_broker_leave_the_bus_alone(hub):
    hub.system("erp")
    hub.route("up", "erp", steps=[{"convert": {"to": "xml"}}])
    hub.api.post("definitions", {"queues": [], "exchanges": [], "bindings": []}, prune=True)
    for target in ("queues/%2F/erp", "queues/%2F/route%3Aup", "exchanges/%2F/bus"):
        hub.api.request("PUT", target, {"durable": True}).expect(400)
        hub.api.request("DELETE", target).expect(401)
    for target in ("e/amq.direct/q/erp", "e/amq.direct/e/bus", "e/bus/e/amq.direct"):
        hub.api.request("POST", f"bindings/%2F/{target}", {}).expect(400, 401)
    refusal(hub, {"bindings": [{"source": "amq.direct", "destination": "erp"}]})
    assert queue_names(hub) == ["erp", "route:up"]


def test_prune_and_rollback_spare_a_queue_with_messages(hub):
    erp = hub.system("erp")
    hub.route("up", "*", steps=[{"convert": {"from": "json", "to": "xml"}}])
    erp.send("not json")
    hub.queue("route:up").wait_for(parked=1)
    hub.queue(erp).wait_for(waiting=1)
    for kind, version in [("routes", 1), ("systems", 0)]:
        assert "holds 1 message;" in refusal(hub, {kind: []}, prune=True)
        assert "holds 1 message;" in hub.command("rollback", version, code=1).stderr
        if kind == "routes":
            hub.queue("route:up").run("delete", state="parked")
        hub.api.delete("routes/up" if kind == "routes" else "systems/erp")
    assert queue_names(hub) == []
    assert not hub.api.exists("exchanges/%2F/bus")


def test_going_back_restores_a_system_and_its_route(hub):
    erp = hub.system("erp")
    hub.route("up", "erp", steps=[{"convert": {"to": "json"}}])
    hub.api.post("definitions", {"systems": [], "routes": [], "users": []}, prune=True)
    hub.command("rollback", 2)
    erp.send("<a>1</a>")
    assert erp.receive().json == {"a": "1"}


def test_edit_leaves_a_leg_with_messages_until_it_is_drained(hub):
    erp, shop = hub.systems(["erp", "shop"])
    steps = [{"convert": {"from": "json", "to": "xml"}}]
    hub.route("down", {"address": "shop", "steps": steps}, {"address": "x*", "steps": steps})
    hub.route("down2", "shop", when={"data_type": "other"}, steps=steps)
    erp.send("not json")
    leg = hub.queue("route:down:shop")
    leg.wait_for(parked=1)
    hub.route("down", "shop")
    assert queue_names(hub) == ["erp", "route:down2", leg.name, "shop"]
    assert_fields(hub.api.get("routes/down"), messages_parked=1)
    assert leg.run("replay") == 1
    assert texts([shop.receive()]) == ["not json"]
    hub.api.wait_for("routes/down", queues=[])


def test_removed_routes_queue_stays_until_it_is_empty(hub):
    erp = hub.system("erp")
    steps = [{"convert": {"from": "json", "to": "xml"}}]
    hub.route("up", {"address": "erp", "steps": steps})
    hub.route("up2", "erp", when={"data_type": "other"}, steps=steps)
    erp.send("not json")
    hub.queue("route:up:erp").wait_for(parked=1)
    hub.route("up", "erp")
    hub.command("delete", "route", "up")
    assert hub.queue("route:up:erp").run("delete", state="parked") == 1
    wait_until(lambda: queue_names(hub) == ["erp", "route:up2"], "the queue to go")


@pytest.mark.parametrize(
    ("word", "kind", "fields"),
    [
        ("retry-policy", "retry-policies", {"stages": [{"every": "5m", "for": "1h"}]}),
        ("hook", "hooks", {"exchange": "amq.topic", "verify": "token", "user": "erp"}),
        ("schedule", "schedules", {"every": "7d"}),
    ],
)
def test_command_line_deletes_it(hub, word, kind, fields):
    hub.system("erp")
    secret = {"secret": "s" * 32} if word == "hook" else {}
    hub.apply({kind: [{"name": "mine", **fields, **secret}]})
    assert hub.api.exists(path(kind, "mine"))
    hub.command("delete", word, "mine")
    assert not hub.api.exists(path(kind, "mine"))


def test_order_of_mapped_fields_is_a_change(hub):
    erp = hub.system("erp")
    for order in ("ab", "ba"):
        hub.route("up", "erp", steps=[{"map": {"fields": {name: name for name in order}}}])
        erp.send('{"a": 1, "b": 2}')
        assert list(json.loads(erp.receive().body)) == list(order)


def test_catalogue_has_both_languages_and_the_added_codes(hub):
    erp = hub.system("erp")
    hub.api.put("error-codes/ERP-1", {"text": {"ru": "Нет товара"}, "retry": False})
    assert hub.api.get("error-codes") == [
        {"code": "ERP-1", "text": {"en": "", "ru": "Нет товара"}, "retry": False}
    ]
    catalogue = erp.request("GET", "/bus/errors").ok().json
    assert all(each["text"]["en"] and not each["text"]["ru"].isascii() for each in catalogue)
    assert "ERP-1" in [each["code"] for each in catalogue]
    assert [each["code"][4:] for each in catalogue if each["retry"]] == [
        *("1410", "1501", "1502", "1503", "1504", "1505", "1506", "1701", "1702", "1703")
    ]


def test_hundreds_of_systems_and_routes_apply_and_prune(hub):
    addresses = [f"shop-{number}" for number in range(500)]
    steps = [{"convert": {"to": "json"}}]
    definitions = {
        "users": [{"name": each} for each in addresses],
        "systems": [{"address": each, "user": each, "groups": ["shops"]} for each in addresses],
        "routes": [
            {"name": each, "when": {"source": each}, "to": ["group:shops", each], "steps": steps}
            for each in addresses[:200]
        ],
    }
    hub.apply(definitions)
    assert len(queue_names(hub)) == 700
    assert hub.api.post("definitions", definitions, report=True)["changes"] == []
    hub.api.post("definitions", dict.fromkeys(definitions, []), prune=True)
    assert queue_names(hub) == []
