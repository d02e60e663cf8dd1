"""What a source is told when its message finally fails, and what an operator is."""

import pytest
from harness.bus import in_seconds, texts
from harness.endpoint import refusal
from harness.host import HOURLY
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

NO_ITEM = {"code": "ERP-0042", "text": {"en": "No such item", "ru": "Нет товара"}, "retry": False}


@pytest.mark.parametrize("way", ["pull", "push"])
def test_source_gets_the_code_the_catalogues_texts_and_the_recipients_words(
    hub, shop, erp, push, endpoint, way
):
    words = 'Молоко "3,2%" <0417> & сыр\nстрока 2'
    hub.apply({"error_codes": [NO_ITEM]})
    id = shop.send("a", object_id="milk")
    if way == "pull":
        erp.fail(erp.take(), "ERP-0042", words)
    else:
        endpoint.answer = lambda call: refusal("ERP-0042", words)
        push(HOURLY)
    error = shop.receive()
    assert (error["data_type"], error["data_action"], error["source"]) == ("error", "failed", "bus")
    assert (error["correlation_id"], error["error_recipient"]) == (id, erp.address)
    assert (error["error_code"], error["error_retry"]) == ("ERP-0042", "false")
    assert words in error.error_text and error.id not in (None, id)
    assert [(log["error-code"], log.get("lang"), log["text"]) for log in error.logs] == [
        ("ERP-0042", "en", "No such item"),
        ("ERP-0042", "ru", "Нет товара"),
        ("ERP-0042", None, words),
    ]
    assert [each["id"] for each in hub.host.journeys(correlation_id=id)] == [error.id]


def test_source_is_told_nothing_until_the_failure_is_final(hub, shop, erp, retry):
    retry({"attempts": 1, "every": "1ms"})
    shop.send("a")
    erp.fail(erp.take(), "ERP-1")
    second = erp.take()
    assert shop.poll() is None
    erp.fail(second, "ERP-2")
    assert [error["error_code"] for error in shop.drain()] == ["ERP-2"]


def test_each_recipient_that_fails_causes_its_own_error(hub, shop):
    recipients = hub.systems(["wms:1", "wms:2", "wms:3"], retry=hub.retry_policy())
    hub.route("all", "wms:*")
    shop.send("a")
    recipients[1].receive()
    for each in recipients[::2]:
        each.fail(each.take(), "WMS-1")
    assert [error["error_recipient"] for error in shop.drain()] == ["wms:1", "wms:3"]


def test_error_is_pushed_to_a_source_with_an_endpoint(hub, shop, erp, retry, endpoint):
    retry()
    hub.system(shop.address, groups=["shops"], endpoint={"url": endpoint.url})
    id = shop.send("a")
    erp.fail(erp.take(), "ERP-1")
    assert endpoint.wait_for(1)[0]["correlation_id"] == id


def test_error_never_causes_another(hub, shop, erp, retry):
    retry()
    hub.system(shop.address, groups=["shops"], retry="retry")
    shop.send("the shop's own", data_type="error")
    shop.send("a")
    for _ in range(2):
        erp.fail(erp.take(), "ERP-1")
    shop.fail(shop.take(), "SHOP-1")
    hub.queue(shop).wait_for(parked=1)
    hub.queue(erp).wait_for(parked=2)


def test_expired_message_is_not_delivered_and_its_source_is_told(hub, shop, erp):
    shop.send("lasting", expires=in_seconds(3600))
    ids = [shop.send("late", expires=in_seconds(-5)), shop.send("brief", expires=in_seconds(0.2))]
    errors = [shop.receive(), shop.receive()]
    assert [(each["correlation_id"], each["error_code"]) for each in errors] == [
        (id, "ADP-1704") for id in ids
    ]
    assert texts(erp.drain()) == ["lasting"]
    assert hub.journey(ids[1])["state"] == "expired"


def test_message_pushed_out_of_a_full_queue_is_reported(hub, shop, erp):
    hub.host.policy("^adr:erp", {"max-length": 1})
    first = shop.send("a")
    shop.send("b")
    error = shop.receive()
    assert (error["correlation_id"], error["error_code"]) == (first, "ADP-1705")


def test_queue_that_rejects_when_full_tells_the_sender_to_retry(hub, shop, erp):
    hub.host.policy("^adr:erp", {"max-length": 1, "overflow": "reject-publish"})
    shop.send("a")
    shop.post("b", message_id="b").refused("ADP-1502", retry=True)
    erp.receive()
    shop.send("b", message_id="b")
    assert texts(erp.drain()) == ["b"]


def test_sending_again_after_one_full_recipient_doubles_nothing_for_the_others(hub, shop, erp):
    wms = hub.system("wms")
    hub.route("up", erp.address, "wms")
    hub.host.policy("^adr:erp", {"max-length": 1, "overflow": "reject-publish"})
    shop.send("a")
    shop.post("b", message_id="b").refused("ADP-1502", retry=True)
    erp.receive()
    shop.post("b", message_id="b").ok()
    assert (texts(erp.drain()), texts(wms.drain())) == (["b"], ["a", "b"])


def test_spent_message_goes_to_the_dead_letter_exchange_and_is_reported(hub, shop, erp, retry):
    retry()
    dead = hub.host.queue("dead")
    hub.host.policy("^adr:erp", {"dead-letter-exchange": hub.host.fan_out(dead)})
    id = shop.send("a")
    erp.fail(erp.take(), "ERP-1")
    assert shop.receive()["correlation_id"] == id
    assert (dead.drain(), hub.queue(erp).counts()) == (["a"], {})


def test_failure_after_its_source_was_deleted_is_only_parked(hub, shop, erp, retry):
    retry()
    hub.route("up", erp.address)
    shop.send("a")
    hub.api.delete(f"systems/{shop.address}")
    erp.fail(erp.take(), "ERP-1")
    hub.queue(erp).wait_for(parked=1)


def test_parked_messages_raise_one_alert_which_ends_when_none_is_left(hub, shop, erp, retry):
    retry()
    shop.send_all(["a", "b", "c"])
    for _ in range(3):
        erp.fail(erp.take(), "ERP-1")
    (alert,) = wait_until(hub.alerts, "an alert")
    assert (alert["kind"], alert["subject"]) == ("messages-parked", erp.address)
    hub.queue(erp).run("delete", state="parked")
    wait_until(lambda: not hub.alerts(state="open"), "the alert to be resolved")
    assert len(hub.alerts()) == 1


def test_message_expires_wherever_it_waits(hub, shop, erp, retry, endpoint):
    retry(HOURLY)
    hub.system("paused", paused=True)
    hub.route("to-paused", "paused", when={"data_type": "paused"})
    steps = [{"call": {"url": endpoint.url}}]
    hub.route("called", erp.address, when={"data_type": "called"}, steps=steps, retry="retry")
    hub.route("up", erp.address, when={"data_type": "document"})
    endpoint.stop()
    shop.send("retried", object_id="milk")
    erp.fail(erp.take(), "ERP-1")
    ids = [shop.send("held", object_id="milk", expires=in_seconds(0.5))]
    assert erp.poll() is None
    ids += [shop.send(data_type=kind, expires=in_seconds(0.5)) for kind in ["paused", "called"]]
    errors = [shop.receive(), shop.receive()]
    hub.queue(erp).run("replay", state="delayed")
    assert (erp.receive().text, erp.poll()) == ("retried", None)
    errors.append(shop.receive())
    assert {(each["correlation_id"], each["error_code"]) for each in errors} == {
        (id, "ADP-1704") for id in ids
    }


def test_error_is_not_lost_to_the_sources_own_full_queue(hub, shop, erp, retry):
    retry()
    hub.host.policy("^adr:shop", {"max-length": 1, "overflow": "reject-publish"})
    ids = shop.send_all(["a", "b", "c"])
    for _ in ids:
        erp.fail(erp.take(), "ERP-1")
    assert [error["correlation_id"] for error in shop.drain()] == ids
