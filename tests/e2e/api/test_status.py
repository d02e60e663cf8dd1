"""The health model: which tile a thing is in, its state, and the part that is broken."""

import shutil

import pytest
from harness.api import Api, assert_fields, names
from harness.care import wrong_clock
from harness.endpoint import Reply
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only


def tiles(api, **query):
    return {tile["id"]: tile for tile in api.get("status", **query)["tiles"]}


def wait_for_problems(api, tile, *codes):
    """Until the tile's worst member has just these. Returns that member."""

    def worst():
        members = tiles(api)[tile]["members"]
        found = members and tuple(each["code"] for each in members[0]["problems"]) == codes
        return members[0] if found else None

    return wait_until(worst, f"{tile} to have {codes}")


def test_new_broker_is_well(own_api):
    status = own_api.get("status")
    assert [(each["id"], len(each["members"])) for each in status["tiles"]] == [
        ("shops", 0),
        ("central", 0),
        ("brokers", 1),
        ("storage", 1),
        ("parked", 0),
    ]
    brokers = tiles(own_api)["brokers"]
    assert brokers["state"] == "ok" and names(brokers["members"]) == names(own_api.get("nodes"))
    assert own_api.status("GET", "status", members=-1) == 400


def test_tile_that_does_not_exist_is_not_reported_well(api):
    assert list(tiles(api, tiles="central,shops")) == ["shops", "central"]
    for asked in ["shop", "shops,", "Shops", ""]:
        assert api.status("GET", "status", tiles=asked) == 400


def test_systems_fall_into_tiles_and_groups_worst_first(hub, endpoint):
    erp = hub.system("adr:erp", description="Центральная база")
    hub.system("adr:shop:1")
    hub.system("till", groups=["shops", "ural"])
    hub.system("adr:shop:2", groups=["volga"], endpoint={"url": endpoint.url})
    hub.apply({"groups": [{"name": "volga", "description": "Волга"}]})
    hub.route("prices", "adr:shop:*")
    endpoint.stop()
    erp.send("19.90")

    failed = wait_for_problems(hub.api, "shops", "delivery-failing")
    assert_fields(failed, name="adr:shop:2", groups=["volga"], state="failed")
    assert_fields(failed["parts"], link="none", adapter="none", system="failed")
    assert failed["problems"][0]["since"] and failed["problems"][0]["cause"]
    shown = tiles(hub.api)
    shops = shown["shops"]
    assert hub.api.get("status")["state"] == shops["state"] == "failed"
    assert shops["counts"] == {"ok": 2, "warning": 0, "failed": 1}
    assert shops["figures"] == {"waiting": 2, "parked": 0}
    assert shops["problems"] == [{"code": "delivery-failing", "state": "failed", "count": 1}]
    groups = [(each["name"], each["description"], each["state"]) for each in shops["groups"]]
    assert groups == [("volga", "Волга", "failed"), ("", "", "ok"), ("ural", "", "ok")]
    assert [each["description"] for each in shown["central"]["members"]] == ["Центральная база"]

    short = tiles(hub.api, members=1)["shops"]
    assert (names(short["members"]), short["counts"]) == (["adr:shop:2"], shops["counts"])
    assert names(tiles(hub.api, member="till")["shops"]["members"]) == ["till"]
    endpoint.start()
    wait_for_problems(hub.api, "shops")


def test_broken_part_of_a_shop_is_named(hub, shop, new_adapter, endpoint):
    def broken(code):
        member = wait_for_problems(hub.api, "shops", code)
        (part,) = (name for name, state in member["parts"].items() if state == "failed")
        assert member["problems"][0]["part"] == part
        return part

    endpoint.answer = lambda call: Reply(500, "locked") if call.target == "/health" else 204
    url = endpoint.url.removesuffix("/messages")
    publication = {"url": url, "poll-every": "50ms", "health-every": "50ms"}
    adapter = new_adapter(shop, {"publication": publication}).start()
    assert broken("system-down") == "system"
    endpoint.stop()
    assert broken("publication-down") == "publication"
    adapter.cut()
    assert broken("link-down") == "link"
    adapter.mend()
    adapter.stop()
    assert broken("adapter-stopped") == "adapter"


def test_shop_with_a_wrong_clock_is_about_to_fail(hub, shop, new_adapter):
    new_adapter(shop, environment=wrong_clock("+2h")).start()
    member = wait_for_problems(hub.api, "shops", "clock-off")
    assert (member["state"], member["parts"]["adapter"]) == ("warning", "warning")
    assert member["problems"][0]["skew_ms"] == pytest.approx(7_200_000, rel=0.01)


def test_retries_are_a_warning_and_parked_messages_a_failure(hub):
    shop = hub.system("adr:shop:1", retry=hub.retry_policy({"every": "1h"}))
    hub.route("all", shop.address)
    shop.send("later")
    shop.fail(shop.take(), "SHOP-0001", retry=True)
    assert wait_for_problems(hub.api, "parked", "messages-retrying")["state"] == "warning"

    hub.host.queue("few", retry=[]).park("a")
    hub.host.queue("many", retry=[]).park("a", "b")
    parked = tiles(hub.api)["parked"]
    assert names(parked["members"]) == ["many", "few", "adr:shop:1"]
    assert (parked["state"], parked["figures"]) == ("failed", {"parked": 3, "retrying": 1})
    (cause,) = parked["groups"]
    assert (cause["name"], cause["figures"]["parked"]) == ("rejected by a consumer", 3)


@pytest.mark.parametrize(
    ("share", "code", "state"), [(0.7, "disk-filling", "warning"), (2, "disk-full", "failed")]
)
def test_disk_near_its_reserve_is_shown(new_broker, tmp_path, share, code, state):
    reserve_mib = int(shutil.disk_usage(tmp_path).free * share) >> 20
    broker = new_broker(config=f'[storage]\ndisk_reserve = "{reserve_mib}MiB"\n').start()
    node = wait_for_problems(Api(broker.http_port), "storage", code)
    assert (node["state"], node["problems"][0]["reserve"]) == (state, reserve_mib << 20)


def test_broker_that_is_running_out_of_descriptors_is_shown(new_broker, dial):
    broker = new_broker(wrapper=["prlimit", "--nofile=300:300"]).start()
    api = Api(broker.http_port)
    for _ in range(245 - tiles(api)["brokers"]["figures"]["descriptors"]):
        dial(broker)
    node = wait_for_problems(api, "brokers", "descriptors-high")
    assert node["problems"][0]["limit"] == 300
