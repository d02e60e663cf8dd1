"""The journey of one message: its states, its recipients and its events."""

import pytest
from harness.amqp import Consumer, dead_letter_to, unique
from harness.api import assert_fields, path
from harness.host import HOUR_MS, HOURLY, REJECTED, now_ms
from harness.waiting import wait_until
from pika.exceptions import NackError

pytestmark = pytest.mark.waybill_only

ARRIVED = "ARRIVED_AT_THE_SERVER"
LEFT = "LEFT_THE_SERVER"
EXPIRED = "ARRIVED_AT_THE_EXPIRED_QUEUE"
DEAD = "ARRIVED_AT_THE_DEAD_LETTER_QUEUE"
DELETED = "DELETED_OR_MOVED"
ID = "чек/1 №5"


@pytest.fixture
def queue(host):
    return host.queue()


def journey_in(host, state):
    wait_until(lambda: host.journey(ID)["state"] == state, f"the message to be {state}")
    return host.journey(ID)


def steps(journey):
    return [event["text"].removeprefix("MESSAGE_") for event in journey["events"]]


def event(journey, step):
    (found,) = [each for each in journey["events"] if each["text"] == f"MESSAGE_{step}"]
    return found


def states(journey):
    return {each["queue"]: each["state"] for each in journey["recipients"]}


@pytest.mark.parametrize("durable", [True, False])
def test_journey_follows_a_message_from_arrival_to_acknowledgement(host, new_user, durable):
    queue, reader = host.queue("чеки"), new_user(vhost=host.name)
    host.channel.queue_bind(queue.name, "amq.topic", "#")
    envelope = {"x-gmt-object-id": "заказ-7", "x-gmt-data-type": "чек"}
    properties = {"message_id": ID, "correlation_id": "c-1", "delivery_mode": 1 + durable}
    before = now_ms()
    host.publish("магазин.417", "тайна", exchange="amq.topic", headers=envelope, **properties)
    assert host.journey(ID)["state"] == "waiting"
    taker = queue.as_user(reader)
    message = taker.get()
    assert host.journey(ID)["state"] == "in-flight"
    taker.host.channel.basic_ack(message.tag)

    journey = journey_in(host, "delivered")
    assert_fields(journey, id=ID, vhost=host.name, source="guest", durable=durable)
    assert_fields(journey, correlation_id="c-1", object_id="заказ-7", data_type="чек")
    assert steps(journey) == [ARRIVED, LEFT, "ACKNOWLEDGED"]
    arrived, left, acknowledged = journey["events"]
    assert_fields(arrived, address="amq.topic.магазин.417", user="guest")
    assert_fields(journey, address=arrived["address"], arrived_at=arrived["timestamp"])
    assert_fields(left, address="чеки", queue="чеки", user=reader.user)
    times = [before - 1000, *(each["timestamp"] for each in journey["events"]), now_ms() + 1000]
    assert times == sorted(times)
    (recipient,) = journey["recipients"]
    assert_fields(recipient, queue="чеки", attempts=0, since=acknowledged["timestamp"])
    assert "тайна" not in str(journey)


def test_delivery_that_needs_no_acknowledgement_is_final(host, queue):
    Consumer(host.channel, queue.name, auto_ack=True)
    queue.publish("order", message_id=ID)
    journey = journey_in(host, "delivered")
    assert steps(journey)[:2] == [ARRIVED, LEFT]
    assert journey["address"] == "orders"


def test_message_that_comes_back_waits_again(host, queue):
    queue.publish("order", message_id=ID)
    queue.reject(requeue=True)
    queue.get()
    host.hang_up()
    journey = journey_in(host, "waiting")
    assert steps(journey) == [ARRIVED, LEFT, "REQUEUED", LEFT, "REQUEUED"]


def test_journey_goes_through_a_retry_parking_and_a_replay(host):
    queue = host.queue(retry=[{"attempts": 1, "every": "1h"}])
    queue.publish("order", message_id=ID)
    queue.reject()
    journey, due = journey_in(host, "retrying"), queue.only("delayed")["due_at"]
    assert_fields(journey["recipients"][0], attempts=1, cause=REJECTED, due_at=due)
    assert_fields(event(journey, "RETRY_SCHEDULED"), attempt=1, cause=REJECTED, due_at=due)

    queue.run("replay", state="delayed")
    queue.reject()
    journey = journey_in(host, "parked")
    assert_fields(journey["recipients"][0], attempts=1, cause=REJECTED)
    assert "due_at" not in journey["recipients"][0]
    assert_fields(event(journey, DEAD), address="orders", cause=REJECTED)

    queue.run("replay")
    assert_fields(host.journey(ID)["events"][-1], text="MESSAGE_REPLAYED", user="guest")
    queue.ack()
    journey = journey_in(host, "delivered")
    assert steps(journey) == [
        *(ARRIVED, LEFT, "REJECTED", "RETRY_SCHEDULED", "REPLAYED"),
        *(LEFT, "REJECTED", DEAD, "REPLAYED"),
        *(LEFT, "ACKNOWLEDGED"),
    ]
    assert states(journey) == {"orders": "delivered"}
    assert len(host.journeys()) == 1


def test_delayed_message_is_waiting(host, queue):
    queue.publish("order", message_id=ID, headers={"x-delay": HOUR_MS})
    journey, due = host.journey(ID), queue.only("delayed")["due_at"]
    assert (journey["state"], steps(journey)) == ("waiting", [ARRIVED, "DELAYED"])
    assert event(journey, "DELAYED")["due_at"] == journey["recipients"][0]["due_at"] == due


def test_coming_due_is_an_event(host, queue):
    queue.publish("order", message_id=ID, headers={"x-delay": 10})
    queue.ack()
    assert steps(host.journey(ID)) == [ARRIVED, "DELAYED", "CAME_DUE", LEFT, "ACKNOWLEDGED"]


def test_consumer_timeout_is_an_event(host):
    queue = host.queue("orders", {"x-consumer-timeout": 50}, retry=[HOURLY])
    queue.publish("order", message_id=ID)
    queue.get()
    journey = journey_in(host, "retrying")
    assert steps(journey) == [ARRIVED, LEFT, "TIMED_OUT", "RETRY_SCHEDULED"]


def test_unroutable_message_is_dropped(host):
    host.publish("nowhere", "order", message_id=ID)
    journey = host.journey(ID)
    assert_fields(journey, state="dropped", recipients=[])
    assert steps(journey) == [ARRIVED, "UNROUTABLE"]


def test_message_that_a_full_queue_refuses_is_dropped(host):
    queue = host.queue("orders", {"x-max-length": 0, "x-overflow": "reject-publish"})
    with pytest.raises(NackError):
        queue.publish("order", message_id=ID)
    journey = journey_in(host, "dropped")
    assert steps(journey) == [ARRIVED, "REFUSED"]
    assert event(journey, "REFUSED")["queue"] == "orders"


def test_message_that_a_length_limit_pushes_out_is_dropped(host):
    queue = host.queue("orders", {"x-max-length": 1})
    queue.publish("order", message_id=ID)
    queue.publish("pushy")
    assert steps(journey_in(host, "dropped")) == [ARRIVED, "DROPPED_BY_LENGTH_LIMIT"]


def test_rejection_with_nowhere_to_go_is_a_discard(host, queue):
    queue.publish("order", message_id=ID)
    queue.reject()
    assert steps(journey_in(host, "dropped")) == [ARRIVED, LEFT, "REJECTED", "DISCARDED"]


def test_dead_letter_that_no_binding_takes_is_dropped(host):
    queue = host.queue("orders", {"x-dead-letter-exchange": "amq.direct"})
    queue.publish("order", message_id=ID)
    queue.reject()
    assert states(journey_in(host, "dropped")) == {"orders": "dropped"}


def test_expired_message_says_that_it_went_nowhere(host, queue):
    queue.publish("order", message_id=ID, expiration="1")
    journey = journey_in(host, "expired")
    assert steps(journey) == [ARRIVED, EXPIRED]
    assert event(journey, EXPIRED)["address"] == "UNDEFINED_EXPIRY_ADDRESS"


@pytest.mark.parametrize("step", [DEAD, EXPIRED, DELETED])
def test_journey_follows_a_message_that_is_passed_on(host, step):
    dead, queue = host.queue("dead"), host.queue("orders", dead_letter_to("dead"))
    queue.publish("order", message_id=ID, expiration="1" if step == EXPIRED else None)
    if step == DEAD:
        queue.reject()
    elif step == DELETED:
        queue.run("move", to="dead")
    assert dead.only()["journey"] == host.journey(ID)["sequence"]
    assert host.journey(ID)["state"] == "waiting"
    dead.ack()
    journey = journey_in(host, "delivered")
    assert event(journey, step)["address"] == ("orders" if step == DELETED else "dead")
    assert [(each["queue"], each.get("passed_to")) for each in journey["recipients"]] == [
        ("orders", ["dead"]),
        ("dead", None),
    ]


@pytest.mark.parametrize("how", ["purge", "delete the queue", "delete the message"])
@pytest.mark.parametrize("delay", [0, HOUR_MS], ids=["waiting", "delayed"])
def test_journey_says_who_deleted_the_message(host, queue, new_user, how, delay):
    queue.publish("order", message_id=ID, headers={"x-delay": delay})
    operator = new_user("management", vhost=host.name)
    if how == "delete the message":
        queue.as_user(operator).run("delete", state="delayed" if delay else "waiting")
    else:
        operator.delete(queue.target("contents") if how == "purge" else queue.target())
    assert_fields(event(journey_in(host, "dropped"), DELETED), address="orders", user=operator.user)


def test_purge_ends_only_the_journeys_of_what_it_took(host):
    queue = host.queue(retry=[])
    queue.park("", message_id="parked")
    for id in ("delivered", "in-flight", "dropped"):
        queue.publish("", message_id=id)
    queue.ack()
    queue.get()
    host.channel.queue_purge(queue.name)
    queue.publish("", message_id="waiting")
    journeys = host.journeys()
    assert len(journeys) == 5
    assert [each["state"] for each in journeys] == [each["id"] for each in journeys]
    host.hang_up()
    assert host.journey("in-flight")["state"] == "waiting"


def test_new_queue_of_the_same_name_has_no_part_in_old_journeys(host, queue):
    queue.publish("order", message_id=ID)
    host.channel.queue_delete(queue.name)
    host.queue().publish("new", message_id="new")
    assert (host.journey(ID)["state"], host.journey("new")["state"]) == ("dropped", "waiting")


def test_edit_stays_in_the_journey_and_its_original_does_not_hold_it_open(host):
    queue = host.queue(retry=[])
    queue.park("wrong", message_id=ID)
    queue.edit(queue.only("parked")["sequence"], payload="right").expect(200)
    queue.ack()
    journey = journey_in(host, "delivered")
    assert steps(journey)[-4:] == ["EDITED", "REPLAYED", LEFT, "ACKNOWLEDGED"]
    assert event(journey, "EDITED")["user"] == "guest"
    queue.run("delete", state="original")
    assert host.journey(ID)["state"] == "delivered"


def test_overall_state_is_that_of_the_least_finished_recipient(host):
    queues = {
        "waiting": host.queue("waiting"),
        "in-flight": host.queue("in-flight"),
        "retrying": host.queue("retrying", retry=[HOURLY]),
        "parked": host.queue("parked", retry=[]),
        "delivered": host.queue("delivered"),
        "expired": host.queue("expired", {"x-message-ttl": 0}),
        "dropped": host.queue("dropped"),
    }
    host.publish("", "order", exchange=host.fan_out(*queues.values()), message_id=ID)
    queues["in-flight"].get()
    queues["delivered"].ack()
    for state in ("retrying", "parked", "dropped"):
        queues[state].reject()
    wait_until(lambda: states(host.journey(ID)) == {each: each for each in queues}, "every state")
    for state in ("waiting", "in-flight", "retrying", "parked"):
        assert host.journey(ID)["state"] == state
        host.channel.queue_delete(state)
    assert host.journey(ID)["state"] == "delivered"


def test_message_is_found_by_any_of_its_ids(new_broker, host_of, tmp_path):
    settings = tmp_path / "ids.conf"
    settings.write_text('messagePlugin: {MESSAGE_ID_HEADER_NAMES: "RqUID"}')
    host = host_of(new_broker(config=f'trace.settings = "{settings}"').start())
    queue = host.queue()
    queue.publish("order", message_id="m-1", headers={"RqUID": 417, "x-gmt-message-id": "g-1"})
    for id in ("417", "m-1", "g-1"):
        assert host.journey(id)["id"] == queue.only(id=id)["id"] == "417"


def test_message_with_no_id_is_found_by_its_sequence_number(host, queue):
    queue.publish("nameless")
    sequence = queue.only()["journey"]
    assert_fields(host.journey(sequence), id=None, sequence=sequence, state="waiting")
    queue.publish("named", message_id=str(sequence))
    assert host.journey(sequence)["id"] == str(sequence)


def test_id_of_any_bytes_is_found(host, queue):
    queue.publish("order", message_id=b'\xff\x00\n"')
    journey = host.api.get("journeys/%FF%00%0A%22", vhost=host.name)
    assert journey["sequence"] == queue.only()["journey"]


def test_long_id_is_found_and_a_search_of_the_queue_compares_all_of_it(host, queue):
    queue.fill(1000)
    for last in "12":
        queue.publish(last, headers={"x-gmt-message-id": "я" * 1000 + last})
    message = queue.only(id="я" * 1000 + "2")
    assert message["payload"] == "2"
    assert host.journey(message["id"])["sequence"] == message["journey"]


@pytest.mark.parametrize("id", ["нет такого", "0", "999999999999", "9" * 30, "-1"])
def test_unknown_id_is_not_found(api, id):
    assert api.request("GET", path("journeys", id)).expect(404)["reason"]


def test_shared_id_gives_the_newest_and_lists_the_others(host, queue, vhost, new_user):
    id, clerk = unique("чек"), new_user(vhost=host.name)
    host.api.publish(vhost, "elsewhere", "first", message_id=id)
    queue.as_user(clerk).publish("second", message_id=id)
    queue.publish("third", message_id=id)
    target = path("journeys", id)
    newest = host.api.get(target)
    second, first = newest["others"]
    assert newest["sequence"] > second["sequence"] > first["sequence"]
    assert_fields(second, source=clerk.user, vhost=host.name, address="orders")
    assert_fields(first, source="guest", vhost=vhost, address="elsewhere")
    assert_fields(host.api.get(target, source=clerk.user), **second)
    assert_fields(host.api.get(target, vhost=vhost), **first)
    assert_fields(host.api.get(target, sequence=first["sequence"]), **first)
    assert host.api.status("GET", target, source="nobody") == 404


def test_at_most_a_hundred_others_are_listed(host, queue):
    queue.publish(*["order"] * 110, message_id=ID, delivery_mode=1)
    newest_first = [each["journey"] for each in reversed(queue.browse())]
    assert [each["sequence"] for each in host.journey(ID)["others"]] == newest_first[1:101]
    assert host.journey(ID, sequence=newest_first[-1])["sequence"] == newest_first[-1]


def test_misspelt_condition_is_refused_with_the_nearest_one(host):
    refusal = host.api.request("GET", "journeys?recipent=orders").expect(400)
    assert "'recipient'" in refusal["reason"]
