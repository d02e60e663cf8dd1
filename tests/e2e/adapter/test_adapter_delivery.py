"""From the hub through an adapter to its system: failures, outages, expiry and pauses."""

import pytest
from harness.bus import in_seconds, texts
from harness.endpoint import Reply, refusal
from harness.waiting import let_pass, wait_until

pytestmark = pytest.mark.waybill_only

TWICE = {"attempts": 2, "every": "20ms"}
LOGIN_PAGE = Reply(200, '<html><input type="password"></html>', {"Content-Type": "text/html"})


class Publication:
    """It has nothing to hand out, and answers pushes with `answer`."""

    def __init__(self, endpoint):
        self.endpoint = endpoint
        self.answer = lambda call: 200
        endpoint.answer = lambda call: self.answer(call) if call.method == "POST" else 204

    @property
    def pushes(self):
        return [call for call in self.endpoint.calls if call.method == "POST"]

    def wait_for_delivered(self, count):
        def delivered():
            return [call for call in self.pushes if call.status == 200]

        wait_until(lambda: len(delivered()) >= count, f"the publication to take {count}")
        return delivered()


@pytest.fixture
def publication(endpoint):
    return Publication(endpoint)


@pytest.fixture
def push(hub, shop, erp, new_adapter, publication):
    """Starts an adapter that pushes one at a time, under a policy of these stages."""

    def start(*stages, then=None, **keys):
        policy = hub.retry_policy(*stages, **{"then": then} if then else {})
        hub.system(shop.address, groups=["shops"], retry=policy)
        url = publication.endpoint.url.removesuffix("/messages")
        keys = {"url": url, "consumers": {"min": 1, "max": 1}} | keys
        return new_adapter(shop, {"publication": keys}).start().wait_for_link()

    return start


def told(source, id, code, action="failed"):
    error = source.receive()
    assert (error["correlation_id"], error["error_code"], error["data_action"]) == (
        id,
        code,
        action,
    )
    return error


def test_refused_message_is_retried_there_and_parked_at_the_hub(hub, shop, erp, push, publication):
    publication.answer = lambda call: refusal("POS-7", "нет товара") if call.text == "bad" else 200
    push(TWICE)
    id = erp.send("bad")
    erp.send("good")
    error = told(erp, id, "POS-7")
    assert "нет товара" in error.error_text and error["error_recipient"] == shop.address
    assert [call.attempt for call in publication.pushes if call.id == id] == [1, 2, 3]
    assert texts(publication.wait_for_delivered(1)) == ["good"]
    parked = hub.queue(shop).only("parked")
    assert (parked["id"], parked["payload"], parked["attempts"]) == (id, "bad", 2)
    hub.wait_for_journey(id, "parked")

    publication.answer = lambda call: 200
    assert hub.queue(shop).run("replay") == 1
    again = publication.wait_for_delivered(2)[1]
    assert (again.id, again.attempt, again["source"]) == (id, 1, erp.address)
    hub.wait_for_journey(id, "delivered")


def test_failure_with_no_link_is_parked_when_it_is_back(hub, adapter, shop, till, erp):
    id = erp.send("bad")
    taken = till.take()
    adapter.cut()
    till.fail(taken, "POS-7", retry=False)
    adapter.restart(kill=True)
    assert till.poll() is None
    adapter.mend()
    told(erp, id, "POS-7")
    hub.queue(shop).wait_for(parked=1)


def test_edited_stages_reach_a_linked_adapter(hub, shop, erp, push, publication):
    publication.answer = lambda call: refusal("POS-7")
    push()
    hub.retry_policy(TWICE)

    def attempts():
        id = erp.send(str(len(publication.pushes)))
        told(erp, id, "POS-7")
        return len([call for call in publication.pushes if call.id == id])

    wait_until(lambda: attempts() == 3, "the new stages")


@pytest.mark.parametrize("newer", ["before", "after"], ids=["newer came before", "or after"])
def test_outdated_version_is_replayed_only_with_the_override(hub, adapter, shop, till, erp, newer):
    def send_newer():
        erp.send("v2", object_id="milk", version=2)
        hub.api.wait_for(hub.queue(shop).target(), messages=0)

    id = erp.send("v1", object_id="milk", version=1)
    taken = till.take()
    if newer == "before":
        send_newer()
    till.fail(taken, "POS-7", retry=False)
    told(erp, id, "POS-7")
    if newer == "after":
        send_newer()
    adapter.relay.silence("up")  # so the replay crosses the news that the newer one is delivered
    assert till.receive().text == "v2"

    hub.queue(shop).run("replay")
    erp.send("next", object_id="milk")
    assert till.receive().text == "next"
    adapter.mend()
    hub.queue(shop).wait_for(parked=1)
    assert hub.queue(shop).run("replay", even_outdated=True) == 1
    assert till.receive().text == "v1"


def test_version_that_is_not_outdated_needs_no_override(hub, shop, till, erp):
    id = erp.send("v1", object_id="milk", version=1)
    till.fail(till.take(), "POS-7", retry=False)
    told(erp, id, "POS-7")
    assert hub.queue(shop).run("replay") == 1
    assert till.receive().id == id


@pytest.mark.parametrize(
    "trouble", [None, 503, b"\x00\xffrubbish\r\n\r\n", LOGIN_PAGE], ids=lambda one: str(one)[:12]
)
def test_outage_tells_the_source_and_loses_nothing(hub, shop, erp, push, publication, trouble):
    publication.answer = lambda call: trouble
    if trouble is None:
        publication.endpoint.stop()
    push(TWICE)
    ids = erp.send_all(["a", "b", "c"])
    told(erp, ids[0], "ADP-1702", "delayed")
    hub.wait_for_journey(ids[0], "retrying")
    taken = []
    publication.answer = lambda call: taken.append(call) or 200
    if trouble is None:
        publication.endpoint.start()
    hub.wait_for_journey(ids[-1], "delivered")
    assert [(call.id, call.attempt) for call in taken] == [(id, 1) for id in ids]
    assert erp.poll() is None and hub.queue(shop).counts() == {}


def test_outage_parks_at_the_hub_if_the_policy_says_so(hub, shop, erp, push, publication):
    publication.endpoint.stop()
    push(TWICE, then="park")
    told(erp, erp.send("a"), "ADP-1702")
    assert hub.queue(shop).payloads("parked") == ["a"]


def test_publication_that_hangs_loses_nothing(hub, erp, push, publication):
    adapter = push({"every": "20ms"}, timeout="100ms")
    publication.endpoint.hold()
    ids = erp.send_all(["a", "b"], object_id="milk")
    wait_until(lambda: len(publication.pushes) >= 2, "a second try")
    adapter.system.send("goes up meanwhile")
    erp.receive()
    publication.endpoint.release()
    hub.wait_for_journey(ids[1], "delivered")
    assert list(dict.fromkeys(call.id for call in publication.pushes)) == ids


@pytest.mark.parametrize("where", ["source's adapter", "hub", "recipient's adapter"])
def test_message_that_expires_on_the_way_is_reported(hub, adapter, shop, till, erp, where):
    source, recipient = (till, erp) if where == "source's adapter" else (erp, till)
    if where != "recipient's adapter":
        adapter.cut()
    id = source.send("short-lived", expires=in_seconds(0.3))
    source.send("lasting", expires=in_seconds(3600))
    let_pass(0.3)
    adapter.mend()
    assert recipient.receive().text == "lasting"
    told(source, id, "ADP-1704")
    hub.wait_for_journey(id, "expired")


def test_pause_holds_messages_at_the_hub_and_at_the_adapter(hub, adapter, shop, till, erp):
    erp.send("at the adapter")
    hub.queue(shop).wait_for()
    hub.pause(shop)
    erp.send("at the hub")
    till.send("still sent")
    erp.receive()
    adapter.restart()
    adapter.wait_for_link().cut()
    adapter.restart(kill=True)
    assert till.poll() is None
    assert hub.queue(shop).payloads() == ["at the hub"]
    adapter.mend()
    hub.resume(shop)
    assert texts([till.receive(), till.receive()]) == ["at the adapter", "at the hub"]
