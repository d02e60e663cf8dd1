"""A recipient that cannot be reached."""

import pytest
from harness.bus import texts
from harness.endpoint import Reply, refusal
from harness.host import HOURLY
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

OFTEN = {"every": "10ms"}
TWICE = {"attempts": 2, "every": "10ms"}
UNREACHABLE = "recipient-unreachable"


def wait_for_more_calls(endpoint, count=5):
    endpoint.wait_for(len(endpoint.calls) + count)


@pytest.mark.parametrize("status", [401, 404, 406, 429, 502, 503, 504])
def test_only_the_oldest_message_probes_and_the_rest_spend_nothing(
    hub, shop, erp, push, endpoint, status
):
    push(TWICE)
    endpoint.answer = lambda call: status
    shop.send_all(["a", "b", "c"])
    assert set(texts(endpoint.wait_for(6))) == {"a"}
    endpoint.answer = lambda call: 200
    delivered = endpoint.wait_for_delivered(3)
    assert texts(delivered) == ["a", "b", "c"]
    assert [call.attempt for call in delivered[1:]] == [1, 1]
    hub.queue(erp).wait_for()


def test_messages_wait_in_order_while_there_is_no_connection(hub, shop, erp, push, endpoint):
    endpoint.stop()
    push(OFTEN)
    first, second, _ = shop.send_all(["a", "b", "c"])
    journey = hub.wait_for_journey(first, "retrying")
    assert "MESSAGE_RECIPIENT_UNREACHABLE" in [event["text"] for event in journey["events"]]
    assert hub.journey(second)["state"] == "waiting"
    endpoint.start()
    assert texts(endpoint.wait_for(3)) == ["a", "b", "c"]
    hub.wait_for_journey(first, "delivered")
    assert (hub.alerts(), shop.poll()) == ([], None)


def test_outage_in_the_middle_of_parallel_calls_leaves_one_probe(hub, shop, erp, push, endpoint):
    push(OFTEN, parallel=4)
    endpoint.hold()
    shop.send_all(list("abcdefgh"))
    endpoint.wait_for(4)
    endpoint.answer = lambda call: 503
    endpoint.release()
    probes = endpoint.wait_for(14)[9:]
    assert {(call.text, len(call.alongside)) for call in probes} == {("a", 0)}
    endpoint.answer = lambda call: 200
    assert sorted(texts(endpoint.wait_for_delivered(8))) == list("abcdefgh")


def test_spent_stages_raise_one_alert_tell_the_source_once_and_probing_goes_on(
    hub, shop, erp, push, endpoint
):
    push(TWICE)
    endpoint.answer = lambda call: 503
    ids = shop.send_all(["a", "b"])
    notice = shop.receive()
    assert (notice["data_type"], notice["data_action"]) == ("error", "delayed")
    assert (notice["correlation_id"], notice["error_recipient"]) == (ids[0], erp.address)
    assert (notice["error_code"], notice["error_retry"]) == ("ADP-1702", "false")
    wait_for_more_calls(endpoint)
    (alert,) = hub.alerts()
    assert (alert["kind"], alert["subject"], alert["state"]) == (UNREACHABLE, erp.address, "open")
    assert shop.poll() is None

    endpoint.answer = lambda call: 200
    assert texts(endpoint.wait_for_delivered(2)) == ["a", "b"]
    wait_until(lambda: not hub.alerts(state="open"), "the alert to be resolved")

    endpoint.answer = lambda call: 503
    id = shop.send("c")
    assert shop.receive()["correlation_id"] == id
    assert [alert["state"] for alert in hub.alerts(UNREACHABLE)] == ["open", "resolved"]


def test_restart_in_an_outage_neither_alerts_nor_tells_the_source_again(
    hub, shop, erp, push, endpoint
):
    push(TWICE)
    endpoint.answer = lambda call: 503
    shop.send_all(["a", "b"])
    shop.receive()
    hub.broker.restart(kill=True)
    wait_for_more_calls(endpoint, 8)
    assert [alert["state"] for alert in hub.alerts()] == ["open"]
    assert shop.poll() is None
    endpoint.answer = lambda call: 200
    assert texts(endpoint.wait_for_delivered(2)) == ["a", "b"]
    wait_until(lambda: not hub.alerts(state="open"), "the alert to be resolved")


def test_stages_of_an_outage_go_on_where_they_were_after_a_restart(hub, shop, erp, push, endpoint):
    push(TWICE, HOURLY)
    endpoint.answer = lambda call: 503
    shop.send("a")
    endpoint.wait_for(3)

    def delivery():
        return hub.api.get(f"systems/{erp.address}")["delivery"]

    before = wait_until(lambda: (now := delivery())["probes"] >= 3 and now, "the third probe")
    hub.broker.restart()
    assert delivery()["unreachable_since"] == before["unreachable_since"]
    assert delivery()["probes"] >= 3


def test_then_park_parks_what_cannot_be_delivered_and_tells_its_source(
    hub, shop, erp, push, endpoint
):
    push(TWICE, then="park")
    endpoint.answer = lambda call: 503
    ids = shop.send_all(["a", "b"])
    hub.queue(erp).wait_for(parked=2)
    assert texts(endpoint.calls)[:3] == ["a"] * 3
    errors = [
        (each["correlation_id"], each["data_action"], each["error_code"]) for each in shop.drain()
    ]
    assert errors == [(id, "failed", "ADP-1702") for id in ids]
    assert len(hub.alerts(UNREACHABLE)) == 1
    endpoint.answer = lambda call: 200
    hub.queue(erp).run("replay")
    assert texts(endpoint.wait_for_delivered(2)) == ["a", "b"]


@pytest.mark.parametrize("bodies", [["a"], ["a", "b", "c"]])
def test_recipient_that_answers_nothing_is_unreachable_and_parks_nothing(
    hub, shop, erp, push, endpoint, bodies
):
    push(TWICE)
    endpoint.answer = lambda call: None
    shop.send_all(bodies)
    assert shop.receive()["data_action"] == "delayed"
    endpoint.wait_for(40)
    endpoint.answer = lambda call: 200
    delivered = endpoint.wait_for_delivered(len(bodies))
    assert sorted(texts(delivered)) == bodies
    assert delivered[0].attempt == 1
    assert hub.queue(erp).payloads("parked") == []


def test_several_messages_that_hang_do_not_stop_the_queue(hub, shop, erp, push, endpoint):
    push(TWICE)
    endpoint.answer = lambda call: 200 if call.text == "good" else None
    shop.send_all(["bad", "bad", "bad", "good"])
    hub.queue(erp).wait_for(parked=3)
    assert texts(endpoint.delivered) == ["good"]


@pytest.mark.parametrize("code", ["ERP-7", None])
def test_404_that_says_no_retry_can_help_is_a_refusal(hub, shop, erp, push, endpoint, code):
    push(TWICE)
    hopeless = Reply(404, headers=refusal(code, retry=False).headers)
    endpoint.answer = lambda call: hopeless if call.text == "bad" else 200
    shop.send_all(["bad", "good"])
    assert shop.receive()["error_code"] == (code or "ADP-1701")
    assert texts(endpoint.wait_for_delivered(1)) == ["good"]


def test_refusal_ends_an_outage_and_the_message_has_all_its_attempts(
    hub, shop, erp, push, endpoint
):
    push(TWICE)
    endpoint.answer = lambda call: 503
    shop.send_all(["bad", "good"])
    endpoint.wait_for(5)
    endpoint.answer = lambda call: refusal("ERP-7") if call.text == "bad" else 200
    hub.queue(erp).wait_for(parked=1)
    assert [call.status for call in endpoint.calls].count(500) == 3
    assert texts(endpoint.delivered) == ["good"]


def test_mended_url_is_tried_at_once(hub, shop, erp, push, endpoint, new_endpoint):
    wrong = new_endpoint(lambda call: 404)
    push(HOURLY, url=wrong.url)
    hub.wait_for_journey(shop.send("a"), "retrying")
    push(HOURLY)
    assert texts(endpoint.wait_for(1)) == ["a"]


def test_message_expires_during_an_outage_even_if_it_is_the_probe(hub, shop, erp, push, endpoint):
    hub.host.policy("^adr:erp", {"message-ttl": 300})
    endpoint.stop()
    push(HOURLY)
    ids = shop.send_all(["a", "b"])
    errors = [shop.receive(), shop.receive()]
    assert {(each["correlation_id"], each["error_code"]) for each in errors} == {
        (id, "ADP-1704") for id in ids
    }


def test_operator_can_delete_the_message_that_probes(hub, shop, erp, push, endpoint):
    push(HOURLY)
    endpoint.answer = lambda call: 503
    hub.wait_for_journey(shop.send("a"), "retrying")
    assert hub.queue(erp).run("delete") == 1
    assert hub.queue(erp).counts() == {}
