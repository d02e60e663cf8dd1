"""Calls to a system's endpoint: what counts as a delivery, and what follows a refusal."""

import threading

import pytest
from harness.bus import complaint, texts
from harness.endpoint import Reply, refusal
from harness.host import HOURLY
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

TWICE = {"attempts": 2, "every": "10ms"}
ONE_C_EXCEPTION = (
    '\ufeff<?xml version="1.0" encoding="UTF-8"?>'
    '<exception xmlns="http://v8.1c.ru/8.2/virtual-resource-system">'
    '<descr xmlns="http://v8.1c.ru/8.1/data/core">Поле объекта не обнаружено</descr></exception>'
)


def test_message_is_posted_to_the_url_and_a_2xx_delivers_it(hub, shop, erp, push, endpoint):
    push()
    endpoint.answer = lambda call: int(call.text)
    ids = shop.send_all(["200", "201", "202", "204"])
    for id in ids:
        hub.wait_for_journey(id, "delivered")
    assert [(call.method, call.target, call.id) for call in endpoint.calls] == [
        ("POST", "/messages", id) for id in ids
    ]
    assert hub.queue(erp).counts() == {}


@pytest.mark.parametrize(
    "reply",
    [500, 400, 403, 409, refusal("ERP-7"), Reply(200, headers=complaint("ERP-7"))],
    ids=["500", "400", "403", "409", "code", "200-with-a-code"],
)
def test_refused_message_follows_the_stages_and_is_parked(hub, shop, erp, push, endpoint, reply):
    push(TWICE)
    endpoint.answer = lambda call: reply if call.text == "bad" else 200
    shop.send_all(["bad", "good"])
    hub.queue(erp).wait_for(parked=1)
    assert [call.attempt for call in endpoint.calls if call.text == "bad"] == [1, 2, 3]
    assert texts(endpoint.calls).count("good") == 1
    assert hub.queue(erp).payloads("parked") == ["bad"]


def test_redirect_to_a_login_page_is_not_followed_and_is_no_delivery(hub, shop, push, endpoint):
    push(HOURLY)
    moved = Reply(302, headers={"Location": "/login"})
    endpoint.answer = lambda call: 200 if call.target == "/login" else moved
    hub.wait_for_journey(shop.send("a"), "retrying")
    assert [call.target for call in endpoint.calls] == ["/messages"]


def test_others_pass_a_refused_message_while_it_waits(hub, shop, erp, push, endpoint):
    push(HOURLY)
    endpoint.answer = lambda call: 500 if call.text == "bad" else 200
    shop.send_all(["a", "bad", "b", "c"])
    assert texts(endpoint.wait_for_delivered(3)) == ["a", "b", "c"]
    hub.queue(erp).wait_for(delayed=1)


def test_stages_run_in_order_and_can_be_edited_live(hub, shop, erp, push, endpoint):
    push(TWICE, {"attempts": 3, "within": "30ms"}, HOURLY)
    endpoint.answer = lambda call: 500
    shop.send("a")
    wait_until(lambda: hub.queue(erp).browse("delayed", limit=1) and endpoint.calls[5:], "a wait")
    assert hub.queue(erp).only("delayed")["attempts"] == 6
    hub.retry_policy({"attempts": 8, "every": "10ms"})
    hub.queue(erp).run("replay", state="delayed")
    hub.queue(erp).wait_for(parked=1)
    assert [call.attempt for call in endpoint.calls] == list(range(1, 10))


@pytest.mark.parametrize(
    ("code", "says", "calls"),
    [
        ("ERP-FINAL", None, 1),
        ("ERP-FINAL", True, 3),
        ("ERP-PASSING", None, 3),
        ("ERP-PASSING", False, 1),
        ("ERP-UNKNOWN", None, 3),
        ("ERP-UNKNOWN", False, 1),
        ("ADP-1403", None, 1),
    ],
)
def test_recipient_or_else_the_catalogue_says_if_a_retry_can_help(
    hub, shop, erp, push, endpoint, code, says, calls
):
    text = {"en": "Refused", "ru": "Отказ"}
    codes = {"ERP-FINAL": False, "ERP-PASSING": True}
    hub.apply({"error_codes": [{"code": k, "text": text, "retry": v} for k, v in codes.items()]})
    push(TWICE)
    endpoint.answer = lambda call: refusal(code, retry=says)
    shop.send("a")
    hub.queue(erp).wait_for(parked=1)
    assert len(endpoint.calls) == calls


def test_parked_messages_are_grouped_by_code_and_each_keeps_its_words(
    hub, shop, erp, push, endpoint
):
    push()
    endpoint.answer = lambda call: refusal(*call.text.split(" ", 1))
    shop.send_all(["ERP-1 нет молока", "ERP-1 нет хлеба", "ERP-2 закрыто"])
    hub.queue(erp).wait_for(parked=3)
    groups = sorted((group["cause"][:5], group["count"]) for group in hub.api.get("parked"))
    assert groups == [("ERP-1", 2), ("ERP-2", 1)]
    for parked in hub.queue(erp).browse("parked"):
        assert parked["cause"].endswith(parked["payload"][6:])


def test_exception_of_1c_gives_the_cause_its_words(hub, shop, erp, push, endpoint):
    push()
    endpoint.answer = lambda call: Reply(500, ONE_C_EXCEPTION, {"Content-Type": "application/xml"})
    shop.send("a")
    cause = hub.queue(erp).only("parked")["cause"]
    assert "Поле объекта не обнаружено" in cause and "<" not in cause


def test_timeout_of_a_healthy_recipient_counts_against_that_message(
    hub, shop, erp, push, endpoint, cleanup
):
    over = threading.Event()
    cleanup.callback(over.set)
    push(timeout="1s")
    endpoint.answer = lambda call: 500 if call.text == "slow" and over.wait() else 200
    shop.send_all(["slow", "a", "slow", "b"])
    hub.queue(erp).wait_for(parked=2)
    assert texts(endpoint.delivered) == ["a", "b"]
    assert shop.receive()["error_code"] == "ADP-1703"


def test_retry_and_replay_go_to_the_recipient_that_failed_and_no_other(
    hub, shop, erp, push, endpoint, new_endpoint
):
    healthy, puller = new_endpoint(), hub.system("web")
    hub.system("wms", endpoint={"url": healthy.url})
    hub.route("up", erp.address, "wms", "web")
    push(TWICE)
    endpoint.answer = lambda call: 500
    id = shop.send("a")
    hub.queue(erp).wait_for(parked=1)
    assert len(puller.drain()) == 1
    endpoint.answer = lambda call: 200
    assert hub.queue(erp).run("replay") == 1
    hub.wait_for_journey(id, "delivered")
    assert [call.attempt for call in endpoint.calls] == [1, 2, 3, 1]
    assert (len(healthy.calls), puller.poll()) == (1, None)


def test_call_that_is_cut_off_is_made_again(hub, shop, push, endpoint):
    push({"every": "10ms"})
    replies = iter([None, b"HTTP/1.1 2", b"not HTTP\r\n\r\n", 200])
    endpoint.answer = lambda call: next(replies)
    hub.wait_for_journey(shop.send("a"), "delivered")
    assert texts(endpoint.calls) == ["a"] * 4


def test_paused_system_is_not_called_and_what_is_in_flight_ends(hub, shop, erp, push, endpoint):
    push()
    endpoint.hold()
    shop.send_all(["a", "b"])
    endpoint.wait_for(1)
    hub.pause(erp)
    endpoint.release()
    shop.send("c")
    hub.queue(erp).wait_for(waiting=2)
    assert texts(endpoint.calls) == ["a"]
    hub.resume(erp)
    assert texts(endpoint.wait_for(3)) == ["a", "b", "c"]


def test_new_url_is_used_at_once_and_calls_in_flight_are_not_lost(
    hub, shop, erp, push, endpoint, new_endpoint
):
    moved = new_endpoint()
    push(parallel=2)
    endpoint.hold()
    shop.send_all(["a", "b", "c", "d"])
    endpoint.wait_for(2)
    push(parallel=2, url=moved.url)
    endpoint.release()
    hub.queue(erp).wait_for()
    assert sorted(texts(endpoint.calls)) == ["a", "b"]
    assert sorted(texts(moved.calls)) == ["c", "d"]


def test_edit_of_something_else_leaves_calls_in_flight_alone(hub, shop, erp, push, endpoint):
    push()
    endpoint.hold()
    id = shop.send("a")
    endpoint.wait_for(1)
    hub.system("wms")
    hub.route("up", erp.address, "wms")
    push(HOURLY)
    endpoint.release()
    hub.wait_for_journey(id, "delivered")
    assert len(endpoint.calls) == 1


def test_system_can_change_between_pulling_and_being_called(hub, shop, erp, push, endpoint):
    shop.send_all(["a", "b"])
    endpoint.hold()
    push()
    endpoint.wait_for(1)
    hub.system(erp.address)
    endpoint.stop()
    assert {erp.receive().text, erp.receive().text} == {"a", "b"}


def test_system_can_be_deleted_while_it_is_being_called(hub, shop, erp, push, endpoint):
    hub.route("up", "adr:erp:*")
    push()
    endpoint.hold()
    shop.send("a")
    endpoint.wait_for(1)
    hub.api.delete("systems/adr:erp:main")
    endpoint.release()
    push()
    shop.send("b")
    assert texts(endpoint.wait_for(2)) == ["a", "b"]
    hub.queue(erp).wait_for()
