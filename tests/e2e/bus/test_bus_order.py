"""For one recipient and object, one delivery at a time, in order of arrival."""

import random
from collections import defaultdict

import pytest
from harness.bus import texts
from harness.host import HOURLY

pytestmark = pytest.mark.waybill_only

TO_JSON = {"convert": {"from": "xml", "to": "json"}}


@pytest.fixture
def outdated(hub, shop, erp, retry):
    """The ERP's queue, in which version 1 of milk is parked, and version 2 was delivered."""
    retry()
    for object, version in [("milk", 1), ("bread", 1), ("milk", 2)]:
        shop.send(f"{object} {version}", object_id=object, version=version)
    for _ in range(2):
        erp.fail(erp.take(), "ERP-1")
    assert erp.receive().text == "milk 2"
    hub.queue(erp).wait_for(parked=2)
    return hub.queue(erp)


def test_next_message_of_an_object_waits_for_the_receipt_while_others_pass(shop, erp):
    for body in ["milk 1", "milk 2", "bread 1", "milk 3"]:
        shop.send(body, object_id=body.split()[0])
    shop.send("no object")
    first = erp.take()
    assert texts(erp.drain()) == ["bread 1", "no object"]
    erp.settle(first).ok()
    assert texts(erp.drain()) == ["milk 2", "milk 3"]


def test_one_recipients_delay_holds_no_other_back(hub, shop, erp):
    wms = hub.system("wms")
    hub.route("up", erp.address, "wms")
    shop.send_all(["1", "2"], object_id="milk")
    erp.take()
    assert texts(wms.drain()) == ["1", "2"]


def test_priority_passes_other_objects_but_never_its_own(hub, shop, erp):
    shop.send("milk 1", object_id="milk", priority=0)
    shop.send("bread", object_id="bread")
    shop.send("milk 2", object_id="milk", priority=9)
    shop.send("salt", object_id="salt", priority=9)
    order = texts(erp.drain())
    assert order[0] == "salt" and order.index("milk 1") < order.index("milk 2")


def test_priority_does_not_pass_a_message_from_before_a_restart(hub, shop, erp):
    shop.send("1", object_id="milk", priority=0)
    hub.broker.restart(kill=True)
    shop.send("2", object_id="milk", priority=9)
    assert texts(erp.drain()) == ["1", "2"]


def test_message_that_comes_back_is_still_first(shop, erp, retry):
    retry(receipt_timeout="100ms")
    shop.send_all(["1", "2"], object_id="milk")
    assert texts([erp.take(), erp.take(), erp.take()]) == ["1"] * 3


@pytest.mark.parametrize("restart", [False, True], ids=["running", "killed"])
def test_retry_holds_its_object_back_and_no_other(hub, shop, erp, retry, restart):
    retry(HOURLY)
    shop.send_all(["1", "2"], object_id="milk")
    erp.fail(erp.take(), "ERP-1")
    assert erp.poll() is None
    if restart:
        hub.broker.restart(kill=True)
    shop.send("3", object_id="milk", priority=9)
    shop.send("bread", object_id="bread")
    assert (erp.receive().text, erp.poll()) == ("bread", None)
    hub.queue(erp).run("replay", state="delayed")
    assert texts([erp.receive() for _ in range(3)]) == ["1", "2", "3"]


def test_object_goes_on_when_the_retry_that_held_it_is_deleted(hub, shop, erp, retry):
    retry(HOURLY)
    shop.send_all(["1", "2"], object_id="milk")
    erp.fail(erp.take(), "ERP-1")
    assert erp.poll() is None
    hub.queue(erp).run("delete", state="delayed")
    assert erp.receive().text == "2"


def test_held_messages_can_be_seen_and_deleted_like_any_that_wait(hub, shop, erp):
    shop.send_all(["1", "2", "3"], object_id="milk")
    first = erp.take()
    assert erp.poll() is None
    assert (hub.queue(erp).payloads("in-flight"), hub.queue(erp).payloads()) == (["1"], ["2", "3"])
    assert hub.queue(erp).run("delete", filter={"text": "2"}) == 1
    erp.settle(first).ok()
    assert texts(erp.drain()) == ["3"]


def test_held_messages_are_counted_and_purged_like_any_that_wait(hub, shop, erp):
    shop.send_all(["1", "2", "3"], object_id="milk")
    first = erp.take()
    assert erp.poll() is None
    assert hub.queue(erp).counts() == {"in_flight": 1, "waiting": 2}
    hub.api.delete(hub.queue(erp).target("contents"))
    shop.send("4", object_id="milk")
    assert erp.poll() is None
    erp.settle(first).ok()
    assert texts(erp.drain()) == ["4"]


def test_order_holds_whatever_the_priorities_parallel_calls_and_failures(
    hub, shop, erp, push, endpoint
):
    dice = random.Random(7)
    push({"every": "2ms"}, parallel=8)
    endpoint.answer = lambda call: dice.choice([200] * 15 + [500] * 4 + [503])
    sent = [(dice.choice("abcdefghijkl"), number) for number in range(400)]
    items = [shop.item(str(n), object_id=object, priority=dice.randrange(10)) for object, n in sent]
    for start in range(0, len(items), 40):
        shop.batch(items[start : start + 40]).ok()
    delivered = [(call["object_id"], int(call.text)) for call in endpoint.wait_for_delivered(400)]
    assert sorted(delivered, key=lambda each: each[0]) == sorted(sent)
    for call in endpoint.calls:
        assert call["object_id"] not in [other["object_id"] for other in call.alongside]


def test_order_holds_through_a_route_with_steps(hub, shop, erp, push, endpoint):
    hub.route("up", erp.address, steps=[TO_JSON])
    push(parallel=4)
    # A long document takes longer to convert than the short one behind it.
    bodies = [f"<r><n>{n}</n>{'<x>1</x>' * (0 if n % 5 else 5000)}</r>" for n in range(60)]
    shop.batch([shop.item(body, object_id=n % 3) for n, body in enumerate(bodies)]).ok()
    numbers = defaultdict(list)
    for call in endpoint.wait_for(60):
        numbers[int(call["object_id"])].append(int(call.json["r"]["n"]))
    assert numbers == {object: list(range(object, 60, 3)) for object in range(3)}


def test_message_with_no_steps_does_not_pass_one_of_its_object_that_is_in_a_step(
    hub, shop, erp, endpoint
):
    hub.route("up", erp.address, when={"data_action": "delete"})
    steps = [{"call": {"url": endpoint.url}}]
    hub.route("enriched", erp.address, when={"data_action": "create"}, steps=steps)
    endpoint.hold()
    shop.send(object_id="milk", data_action="create")
    endpoint.wait_for(1)
    shop.send(object_id="milk", data_action="delete")
    shop.send(object_id="bread", data_action="delete")
    assert (erp.receive()["object_id"], erp.poll()) == ("bread", None)
    endpoint.release()
    assert [erp.receive()["data_action"] for _ in range(2)] == ["create", "delete"]


@pytest.mark.parametrize("restart", [False, True], ids=["running", "killed"])
def test_replay_skips_an_outdated_version_unless_it_is_overridden(hub, erp, outdated, restart):
    if restart:
        hub.broker.restart(kill=True)
    job = hub.host.finished(outdated.start("replay"))
    assert (job["processed"], job["outdated"]) == (1, 1)
    assert texts(erp.drain()) == ["bread 1"]
    assert outdated.run("replay", even_outdated=True) == 1
    assert texts(erp.drain()) == ["milk 1"]


def test_edit_of_an_outdated_version_needs_the_override_too(erp, outdated):
    sequence = outdated.only("parked", text="milk")["sequence"]
    refusal = outdated.edit(sequence, payload="edited")
    assert refusal.status == 400 and "even_outdated" in refusal.text
    outdated.edit(sequence, payload="edited", even_outdated=True).expect(200)
    assert erp.receive().text == "edited"


@pytest.mark.parametrize("header", ["CC", "BCC"])
def test_edit_with_a_malformed_header_is_refused_and_the_message_stays(outdated, header):
    sequence = outdated.only("parked", text="bread")["sequence"]
    refusal = outdated.edit(sequence, headers={header: "not a list"})
    assert refusal.status == 400 and header in refusal.text
    outdated.wait_for(parked=2)


def test_replayed_version_does_not_follow_a_newer_one_that_still_waits(hub, shop, erp, retry):
    retry()
    shop.send("1", object_id="milk", version=1)
    shop.send("2", object_id="milk", version=2)
    erp.fail(erp.take(), "ERP-1")
    hub.queue(erp).run("replay")
    assert texts(erp.drain()) == ["2"]
    hub.queue(erp).wait_for(parked=1)


def test_parked_version_that_is_edited_into_another_object_is_delivered(hub, shop, erp, retry):
    retry()
    shop.send("1", object_id="mlik", version=1)
    erp.fail(erp.take(), "ERP-1")
    sequence = hub.queue(erp).only("parked")["sequence"]
    hub.queue(erp).edit(sequence, headers={"x-gmt-object-id": "milk"}).expect(200)
    assert erp.receive()["object_id"] == "milk"
