"""Why messages are parked, and how an operator replays, redirects and edits them."""

import base64

import pytest
from harness.amqp import dead_letter_to, get
from harness.api import assert_fields, path
from harness.host import HOUR_MS, REJECTED, TIMED_OUT, either_stop
from harness.samples import EVERY_PROPERTY
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

NO_EXCHANGE = "the dead-letter exchange does not exist"
CYCLE = "dead-lettering it would go round in a cycle"
FULL = "the dead-letter queue is full"


@pytest.fixture
def queue(host):
    return host.queue("заказы", retry=[])


@pytest.fixture
def two_causes(host):
    """A queue with "a" and "b" parked as rejected, and "slow" as timed out."""
    queue = host.queue("orders", retry=[])
    queue.park("a", "b")
    rule = host.policy("^orders$", {"consumer-timeout": 50})
    queue.publish("slow")
    get(host.connect().channel(), queue.name)
    queue.wait_for(parked=3)
    host.api.delete(rule)
    return queue


def groups(api, *vhost):
    rows = api.get(path("parked", *vhost))
    return {(each["queue"], each["cause"]): each["count"] for each in rows}


@pytest.mark.parametrize("death", ["rejected", "expired", "overflowed"])
def test_message_with_a_missing_dead_letter_exchange_is_parked_not_dropped(host, death):
    limit = {"x-max-length": 0} if death == "overflowed" else {}
    queue = host.queue("orders", {"x-dead-letter-exchange": "missing"} | limit)
    queue.publish("order", expiration="1" if death == "expired" else None)
    if death == "rejected":
        queue.reject()
    assert_fields(queue.only("parked"), payload="order", cause=NO_EXCHANGE)


def test_two_queues_that_expire_into_each_other_park_the_message(host):
    first = host.queue("first", {"x-message-ttl": 1} | dead_letter_to("second"))
    second = host.queue("second", {"x-message-ttl": 1} | dead_letter_to("first"))
    first.publish("looping")
    assert_fields(second.only("parked"), payload="looping", cause=CYCLE)
    assert (first.counts(), second.counts()) == ({}, {"parked": 1})


def test_two_queues_that_reject_into_each_other_go_on(host):
    first = host.queue("first", dead_letter_to("second"))
    second = host.queue("second", dead_letter_to("first"))
    first.publish("looping")
    for queue in (first, second) * 5:
        queue.reject()
    first.wait_for(waiting=1)
    assert groups(host.api, host.name) == {}


def test_dead_letter_that_finds_its_queue_full_is_parked(host):
    host.queue("dead", {"x-max-length": 0, "x-overflow": "reject-publish"})
    queue = host.queue("orders", dead_letter_to("dead"))
    queue.park("order")
    assert queue.only("parked")["cause"] == FULL


def test_parked_message_does_not_expire_and_gets_its_ttl_again_on_a_replay(host):
    queue = host.queue("orders", {"x-dead-letter-exchange": "missing"})
    rule = host.policy("", {"message-ttl": 1})
    queue.publish("order")
    queue.wait_for(parked=1)
    host.api.delete(rule)
    host.policy("", {"message-ttl": HOUR_MS})
    job = host.finished(queue.start("replay"))
    assert queue.only()["expires_at"] >= job["started_at"] + HOUR_MS


def test_message_is_parked_for_the_recipient_that_failed(host, queue):
    sound = host.queue("sound", retry=[])
    host.publish("", "order", exchange=host.fan_out(queue, sound))
    queue.park()
    sound.ack()
    assert queue.run("replay") == 1
    assert (queue.counts(), sound.counts()) == ({"waiting": 1}, {})


def test_parked_messages_are_grouped_by_queue_and_cause(host, queue, two_causes):
    queue.park("order")
    expected = {("заказы", REJECTED): 1, ("orders", REJECTED): 2, ("orders", TIMED_OUT): 1}
    assert groups(host.api, host.name) == expected
    row = {"vhost": host.name, "queue": "заказы", "cause": REJECTED, "count": 1}
    assert row in host.api.get("parked")
    assert two_causes.payloads("parked", cause=TIMED_OUT) == ["slow"]
    host.api.delete(two_causes.target())
    assert groups(host.api, host.name) == {("заказы", REJECTED): 1}


def test_one_group_is_replayed(host, two_causes):
    assert two_causes.run("replay", filter={"cause": REJECTED}) == 2
    assert two_causes.drain() == ["a", "b"]
    assert groups(host.api, host.name) == {("orders", TIMED_OUT): 1}


def test_groups_are_those_of_the_queues_that_the_caller_may_read(host, queue, new_user):
    queue.park("order")
    host.queue("secret", retry=[]).park("order")
    reader = new_user("management", vhost=host.name, read="^заказы$")
    assert groups(reader) == groups(reader, host.name) == {("заказы", REJECTED): 1}
    assert groups(new_user("management")) == {}
    assert len(groups(new_user("monitoring"), host.name)) == 2


def test_replay_of_one_message_gives_it_back_as_it_was(queue):
    queue.park("first")
    queue.park(bytes(range(256)), **EVERY_PROPERTY)
    assert queue.run("replay", filter={"sequences": [queue.browse("parked")[1]["sequence"]]}) == 1
    message = queue.ack()
    assert message.body == bytes(range(256))
    assert_fields(vars(message.properties), **EVERY_PROPERTY)
    assert queue.payloads("parked") == ["first"]


def test_replay_starts_the_attempts_afresh(host):
    queue = host.queue(retry=[{"attempts": 1, "every": "1ms"}])
    queue.publish("order")
    for _ in range(2):
        assert [queue.reject().headers for _ in range(2)] == [None, {"x-delivery-count": 1}]
        assert queue.only("parked")["attempts"] == 1
        queue.run("replay")


def test_replay_does_not_chase_messages_that_are_parked_again(host):
    queue = host.queue("orders", {"x-message-ttl": 0, "x-dead-letter-exchange": "missing"})
    queue.fill(100)
    queue.wait_for(parked=100)
    assert queue.run("replay", rate=1000) == 100
    queue.wait_for(parked=100)


def test_redirect_gives_parked_messages_to_another_queue(host, queue):
    other = host.queue("other")
    queue.park("a", "b")
    assert queue.run("move", state="parked", to=other.name) == 2
    assert all("cause" not in each for each in other.browse())
    assert (queue.counts(), other.drain()) == ({}, ["a", "b"])
    assert groups(host.api, host.name) == {}


class TestEdit:
    @pytest.fixture
    def parked(self, queue):
        queue.park("цена 19,90", message_id="чек-1", headers={"город": "Тверь"})
        return queue.only("parked")

    def test_edited_message_is_replayed_and_the_original_kept(self, host, queue, parked):
        answer = queue.edit(parked["sequence"], payload="цена 19.90").expect(200)
        same = {"properties": parked["properties"], "journey": parked["journey"]}
        assert_fields(queue.only(), sequence=answer["sequence"], payload="цена 19.90", **same)
        assert queue.ack().text == "цена 19.90"
        host.channel.queue_purge(queue.name)
        original = queue.only("original")
        assert_fields(original, sequence=answer["original"], payload="цена 19,90", **same)
        assert (queue.counts(), groups(host.api, host.name)) == ({}, {})

    def test_properties_are_replaced_all_together(self, queue, parked):
        properties = {"delivery_mode": 2, "headers": {"shop": 417}}
        queue.edit(parked["sequence"], properties=properties).expect(200)
        assert_fields(queue.only(), payload="цена 19,90", properties=properties)

    def test_edited_message_stays_persistent_unless_told_otherwise(self, queue, parked):
        queue.edit(parked["sequence"], properties={"type": "price"}).expect(200)
        assert queue.only()["properties"] == {"delivery_mode": 2, "type": "price"}

    def test_deleting_the_original_is_no_step_of_the_journey(self, host, queue, parked):
        queue.edit(parked["sequence"], payload="mended").expect(200)
        before = host.journey(parked["journey"])
        assert queue.run("delete", state="original") == 1
        assert host.journey(parked["journey"]) == before

    def test_payload_may_be_binary(self, queue, parked):
        payload = base64.b64encode(bytes(range(256))).decode()
        queue.edit(parked["sequence"], payload=payload, payload_encoding="base64").expect(200)
        assert queue.get().body == bytes(range(256))

    def test_payload_may_be_as_large_as_a_published_one(self, queue, parked):
        queue.edit(parked["sequence"], payload="x" * 2**21).expect(200)
        assert queue.only()["payload_bytes"] == 2**21

    @pytest.mark.parametrize("action", ["replay", "delete"])
    def test_original_can_be_replayed_or_deleted(self, queue, parked, action):
        queue.edit(parked["sequence"], payload="edited").expect(200)
        assert queue.run(action, state="original") == 1
        assert queue.browse("original") == []
        assert queue.drain() == ["edited", "цена 19,90"][: 2 if action == "replay" else 1]

    def test_only_a_parked_message_can_be_edited_and_only_once(self, queue, parked):
        answer = queue.edit(parked["sequence"], payload="edited").expect(200)
        for sequence in (parked["sequence"], answer["sequence"], answer["original"], 10**12):
            queue.edit(sequence, payload="again").expect(404)
        queue.edit("first").expect(400, 404)
        assert queue.drain() == ["edited"]

    @pytest.mark.parametrize(
        "fields",
        [
            {"payload": ["a"]},
            {"payload": "!", "payload_encoding": "base64"},
            {"payload": "a", "payload_encoding": "hex"},
            {"paylod": "a"},
            {"properties": "none"},
            {"properties": {"priority": "high"}},
            {"properties": {"expiration": "soon"}},
        ],
        ids=str,
    )
    def test_bad_edit_changes_nothing(self, queue, parked, fields):
        queue.edit(parked["sequence"], **fields).expect(400)
        assert (queue.browse("parked"), queue.browse("original")) == ([parked], [])

    def test_edit_needs_the_rights_to_read_and_to_publish(self, host, queue, parked, new_user):
        for rights in ({"read": ""}, {"write": "^заказы$"}):
            user = new_user("management", vhost=host.name, **rights)
            queue.as_user(user).edit(parked["sequence"], payload="forged").expect(401)
        editor = queue.as_user(new_user("management", vhost=host.name, write=r"^amq\.default$"))
        editor.edit(parked["sequence"], properties={"user_id": "guest"}).expect(400, 401)
        editor.edit(parked["sequence"], payload="секрет").expect(200)
        (entry,) = host.api.get("audit", limit=1)
        assert entry["user"] == editor.host.api.user
        assert f"/messages/{parked['sequence']}/replay" in entry["action"]
        assert "секрет" not in entry["action"]


@either_stop
def test_parked_messages_and_originals_survive_a_restart(own_broker, own_host, kill):
    queue = own_host.queue(retry=[])
    queue.park("kept", "wrong", message_id="чек-1")
    queue.park("transient", delivery_mode=1)
    kept, wrong, _ = queue.browse("parked")
    queue.edit(wrong["sequence"], payload="right").expect(200)
    own_broker.restart(kill=kill)
    del kept["redelivered"]  # A crash sets it.
    assert_fields(queue.only("parked", id="чек-1"), **kept)
    assert groups(own_host.api) == {("orders", REJECTED): 1}
    assert (queue.payloads("original"), queue.drain()) == (["wrong"], ["right"])


def test_queue_does_not_expire_while_it_has_parked_messages(host):
    queue = host.queue(arguments={"x-expires": 1500}, retry=[])
    queue.park("order")
    later = host.queue("later", arguments={"x-expires": 2000})
    wait_until(lambda: host.api.request("GET", later.target()).status == 404, "the other to expire")
    assert queue.payloads("parked") == ["order"]
    queue.run("delete", state="parked")
    wait_until(lambda: host.api.request("GET", queue.target()).status == 404, "it to expire")
