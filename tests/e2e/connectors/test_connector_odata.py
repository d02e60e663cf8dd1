"""Reading and writing a 1C:Enterprise base by OData, against a stand-in."""

import uuid
from xml.etree import ElementTree

import pytest
from harness.endpoint import Reply
from harness.odata import NODE, PLAN, SETS, Base, Number, dumps, error, exception, loads
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

GOODS, ORDERS, PRICES = SETS
KEY = "0b5e3a10-33d1-11ef-8d01-0242ac110002"
NOON = "2027-01-02T12:00:00"
CONFIRM = "NotifyChangesReceived"


@pytest.fixture
def base(endpoint):
    return Base(endpoint)


@pytest.fixture
def read(new_site, base):
    def make(**keys):
        source = {"odata": base.settings | {"poll-every": "10ms"} | keys, "data-type": "document"}
        return new_site(sources=[source])

    return make


@pytest.fixture
def write(new_site, base):
    return lambda **keys: new_site(recipient={"odata": base.settings | keys})


def send(site, action, body="", entity=GOODS, **fields):
    text = body if isinstance(body, str) else dumps(body)
    return site.erp.send(text, data_type=entity, data_action=action, **fields)


def deliver(site, *arguments, **fields):
    site.hub.wait_for_journey(send(site, *arguments, **fields), "delivered")


def names(site, count):
    return sorted(loads(each.body)["Description"] for each in site.receive(count))


def let_poll(base, path):
    polls = base.count(path)
    wait_until(lambda: base.count(path) > polls + 8, "further polls")


def test_plans_changes_become_messages_and_are_confirmed(read, base, anywhere):
    values = {"Code": "000123", "Цена": Number("19.90"), "Штрихкод": 4607001234567890123}
    key = base.save(GOODS, Description="Молоко", **values)
    site = read(plan=PLAN, node=NODE)
    message = site.erp.receive()
    assert (message["object_id"], message["data_action"]) == (key, "update")
    assert '"Code":"000123","Цена":19.90,"Штрихкод":4607001234567890123' in message.text
    wait_until(lambda: not base.changes, "the confirmation")


def test_unconfirmed_changes_are_not_doubled_by_a_kill(read, base):
    base.intercept = lambda method, path: Reply(406) if path == CONFIRM else None
    milk = base.save(GOODS, Description="молоко")
    base.save(GOODS, Description="хлеб")
    site = read(plan=PLAN, node=NODE)
    site.wait_for("failing", cause="406")
    site.process.kill()
    base.save(GOODS, milk, Description="кефир")
    base.intercept = lambda method, path: None
    site.process.start()
    wait_until(lambda: not base.changes, "the confirmation")
    assert names(site, 3) == ["кефир", "молоко", "хлеб"]


def test_changes_that_cannot_be_stored_are_not_confirmed(new_site, base):
    base.save(GOODS, Description="я" * 2000)
    source = {"odata": base.settings | {"plan": PLAN, "node": NODE}}
    site = new_site({"limits": {"max_message_size": "2KiB"}}, sources=[source])
    site.wait_for("failing", cause="cannot be stored")
    assert base.changes and base.count(CONFIRM) == 0


def test_record_that_returns_to_an_earlier_value_is_sent_again(read, base):
    site = read(plan=PLAN, node=NODE)
    for price in (1, 2, 1):
        base.save(PRICES, "key", Цена=price)
        assert site.erp.receive().json["Цена"] == price


def test_atom_tells_of_deletions_and_the_set_is_the_data_type(new_site, base):
    key = base.save(GOODS, Description="Чай & кофе")
    keys = {"plan": PLAN, "node": NODE, "format": "atom", "poll-every": "10ms"}
    site = new_site()
    site.hub.route("all", site.erp.address, when={"data_type": GOODS})
    site.define(sources=[{"odata": base.settings | keys}])
    assert (
        ElementTree.fromstring(site.erp.receive().body).findtext("{*}Description") == "Чай & кофе"
    )
    base.remove(GOODS, key)
    gone = site.erp.receive()
    assert (gone["data_type"], gone["data_action"], gone["object_id"]) == (GOODS, "delete", key)


@pytest.mark.parametrize("page", [1, 3, 4, 50])
def test_growing_field_skips_no_row_that_shares_a_value(read, base, page):
    for number, second in enumerate([0, 1, 1, 1, 1, 1, 1, 1, 2, 3, 3, 4, 4]):
        base.save(ORDERS, Description=number, Date=f"2027-01-02T11:00:0{second}", Posted=True)
    base.save(ORDERS, Description=-1, Date=NOON, Posted=False)
    site = read(entity=ORDERS, by="Date", filter="Posted eq true", page_size=page)
    assert names(site, 13) == list(range(13))
    base.save(ORDERS, Description=13, Date="2027-01-02T11:00:04", Posted=True)
    assert names(site, 1) == [13]
    let_poll(base, ORDERS)
    assert site.wait_for("ok")["sent"] == 14
    site.process.restart()
    let_poll(base, ORDERS)
    assert site.wait_for("ok")["sent"] == 0


def test_versions_show_what_changed_even_while_the_bus_was_down(read, base):
    keys = [base.save(GOODS, Description=number) for number in range(45)]
    site = read(entity=GOODS, page_size=25)
    assert names(site, 45) == list(range(45))
    let_poll(base, GOODS)
    site.erp.send("so that the cursor is on disk")
    site.process.kill()
    base.save(GOODS, keys[3], Description=100)
    site.process.start()
    assert names(site, 1) == [100]
    let_poll(base, GOODS)
    assert site.wait_for("ok")["sent"] == 1


def test_sources_failure_shows_the_bases_words(read, base):
    base.intercept = lambda method, path: exception("Нет лицензии")
    site = read(entity=GOODS)
    site.wait_for("failing", cause="Нет лицензии")
    base.intercept = lambda method, path: Reply(200, "Добро пожаловать")
    site.wait_for("failing", cause="not OData")


def test_update_creates_what_is_missing_and_can_be_repeated(write, base, anywhere):
    site = write()
    read_elsewhere = {"odata.type": "x", "Владелец@navigationLinkUrl": "y", "Ref_Key": KEY}
    for action in ("update", "create"):
        deliver(site, action, "\ufeff" + dumps(read_elsewhere | {"Цена": Number("19.90")}))
    deliver(site, "update", {"Description": "Молоко"}, object_id=KEY)
    (row,) = base.sets[GOODS].values()
    assert (row["Ref_Key"], row["Цена"], row["Description"]) == (KEY, "19.90", "Молоко")
    assert [method for method, _ in base.calls] == ["PATCH", "POST", "PATCH", "PATCH"]


def test_create_whose_answer_is_lost_makes_one_object(write, base, endpoint):
    site, serve = write(), endpoint.answer
    endpoint.answer = lambda call: 502 if serve(call).status == 201 else serve(call)
    deliver(site, "create", {"Description": "без ключа"})
    assert len(base.sets[GOODS]) == 1
    deliver(site, "update", {"Description": "по коду"}, object_id="sku-1")
    assert str(uuid.uuid5(uuid.NAMESPACE_URL, f"{GOODS}\nsku-1")) in base.sets[GOODS]


def test_documents_are_posted_marked_and_deleted(write, base):
    site = write(actions={"провести": "post"})
    deliver(site, "провести", {"Number": "007", "Posted": True}, ORDERS, object_id=KEY)
    order = base.sets[ORDERS][KEY]
    assert (order["Number"], order["Movements"]) == ("007", True)
    deliver(site, "unpost", entity=ORDERS, object_id=KEY)
    deliver(site, "mark-deleted", entity=ORDERS, object_id=KEY)
    assert (order["Movements"], order["DeletionMark"]) == (False, True)
    for action in ("delete", "delete", "mark-deleted"):
        deliver(site, action, "<any/>", ORDERS, object_id=KEY)
    assert base.sets[ORDERS] == {}


def test_registers_record_goes_by_its_key(write, base):
    site = write(key=["Period", "Товар"])
    for price in (1, 2):
        deliver(site, "update", {"Period": NOON, "Товар": "O'Key 1/2+", "Цена": price}, PRICES)
    assert base.sets[PRICES] == {
        (NOON, "O'Key 1/2+"): {"Period": NOON, "Товар": "O'Key 1/2+", "Цена": 2}
    }


def test_refusals_keep_their_words_and_only_some_are_retried(write, base):
    site = write()
    for arguments, instead, words, calls in [
        (("update", "<xml/>"), None, "not valid JSON", 0),
        (("update", {"Ref_Key": "x')/Post"}), None, "not a GUID", 0),
        (("update", {}, "../hs/other"), None, "not a name", 0),
        (("rename", {}), None, "'rename'", 0),
        (("update", {"no such": 1}), None, "Свойство no such", 2),
        (("update", {}, "Catalog_Нет"), None, "'Catalog_Нет' не найдена", 3),
        (("update", {}), error(401, 20, "Нарушение прав"), "Нарушение прав", 3),
        (("update", {}), error(200, -1, "Не записано"), "Не записано", 3),
        (("post",), exception("Не хватает 5 шт."), "Не хватает 5 шт.", 3),
    ]:
        base.calls.clear()
        base.intercept = lambda method, path, instead=instead: instead
        send(site, *arguments, object_id=KEY)
        assert words in site.erp.receive().logs[-1]["text"]
        assert len(base.calls) == calls, words


@pytest.mark.parametrize("reply", [Reply(406), Reply(404, "<html/>"), Reply(200, "<html/>")])
def test_base_that_cannot_be_reached_keeps_its_messages(write, base, reply):
    site = write()
    base.intercept = lambda method, path: reply
    id = send(site, "delete", object_id=base.save(GOODS))
    wait_until(lambda: len(base.calls) > 4, "more probes than there are attempts")
    base.intercept = lambda method, path: None
    site.hub.wait_for_journey(id, "delivered")
    assert base.sets[GOODS] == {}


def test_mistakes_are_refused_when_they_are_applied(new_site, base):
    site = new_site()
    for keys, words in [
        ({}, "either 'plan' or 'entity'"),
        ({"plan": PLAN, "node": "1"}, "Ref_Key"),
        ({"plan": PLAN, "node": NODE, "by": "Date"}, "by"),
        ({"entity": GOODS, "by": "a b"}, "not a name"),
        ({"entity": GOODS, "url": base.url + "?$format=json"}, "root"),
    ]:
        assert words in site.refuse(sources=[{"odata": base.settings | keys}])
    assert "one of" in site.refuse(recipient={"odata": base.settings | {"actions": {"a": "b"}}})


def test_report_of_the_bus_is_parked_as_one(new_site, base):
    source = {"odata": base.settings | {"entity": GOODS}, "data-type": "unrouted"}
    base.save(GOODS, Description="Молоко")
    site = new_site(sources=[source], recipient={"odata": base.settings})
    site.queue.wait_for(parked=1)
    assert "report of ADP-1404" in site.queue.only("parked")["cause"]
