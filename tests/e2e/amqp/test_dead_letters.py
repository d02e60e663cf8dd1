"""Dead-lettering, and the history that it writes into a message's headers."""

from datetime import UTC, datetime

import pytest
from harness.amqp import (
    LONG_TTL_MS,
    PERSISTENT,
    Consumer,
    bound_queue,
    dead_letter_to,
    depth,
    drain,
    get,
    new_exchange,
    new_queue,
    publish,
    texts,
    unique,
    wait_for_depth,
)
from harness.waiting import let_pass
from pika.compat import long


@pytest.fixture
def dead(channel):
    return new_queue(channel)


def reject(channel, queue):
    channel.basic_reject(get(channel, queue).tag, requeue=False)


def history(message):
    return [(each["queue"], each["reason"], each["count"]) for each in message.headers["x-death"]]


def summary(which, queue, reason, exchange):
    return {
        f"x-{which}-death-queue": queue,
        f"x-{which}-death-reason": reason,
        f"x-{which}-death-exchange": exchange,
    }


@pytest.mark.parametrize(
    ("reason", "arguments"),
    [("rejected", {}), ("expired", {"x-message-ttl": 10}), ("maxlen", {"x-max-length": 0})],
)
def test_dead_letter_says_where_when_and_why_it_died(channel, reason, arguments):
    origin, graveyard = new_exchange(channel), new_exchange(channel)
    dead = bound_queue(channel, graveyard, "order.paid")
    queue = new_queue(channel, {"x-dead-letter-exchange": graveyard, **arguments})
    channel.queue_bind(queue, origin, "order.paid")
    before = datetime.now(UTC).replace(microsecond=0)
    publish(channel, "order.paid", "order", exchange=origin, headers={"shop": 7})
    if reason == "rejected":
        reject(channel, queue)

    message = get(channel, dead)
    assert (message.method.exchange, message.method.routing_key) == (graveyard, "order.paid")
    assert (message.text, message.method.redelivered) == ("order", False)
    [death] = message.headers.pop("x-death")
    assert before <= death.pop("time").replace(tzinfo=UTC) <= datetime.now(UTC)
    assert isinstance(death["count"], long)
    assert death == {
        "count": 1,
        "reason": reason,
        "queue": queue,
        "exchange": origin,
        "routing-keys": ["order.paid"],
    }
    assert message.headers == {
        "shop": 7,
        **summary("first", queue, reason, origin),
        **summary("last", queue, reason, origin),
    }


def test_dead_letter_keeps_its_properties_and_takes_the_configured_key(channel, dead):
    queue = new_queue(channel, dead_letter_to(dead))
    properties = {"message_id": "m-1", "priority": 3, "delivery_mode": PERSISTENT, "app_id": "till"}
    publish(channel, queue, "order", **properties)
    reject(channel, queue)
    message = get(channel, dead)
    assert message.method.routing_key == dead
    assert {name: getattr(message.properties, name) for name in properties} == properties


def test_expired_message_loses_its_expiration_and_x_death_records_it(channel, dead):
    queue = new_queue(channel, dead_letter_to(dead))
    publish(channel, queue, "brief", expiration="20")
    wait_for_depth(channel, dead, 1)
    let_pass(0.05)
    message = get(channel, dead)
    assert message.properties.expiration is None
    assert message.headers["x-death"][0]["original-expiration"] == "20"
    assert history(message) == [(queue, "expired", 1)]


def test_rejected_message_loses_its_expiration_too(channel, dead):
    queue = new_queue(channel, dead_letter_to(dead))
    publish(channel, queue, "order", expiration=str(LONG_TTL_MS))
    reject(channel, queue)
    message = get(channel, dead)
    assert message.properties.expiration is None
    assert message.headers["x-death"][0]["original-expiration"] == str(LONG_TTL_MS)


def test_multiple_nack_dead_letters_in_order(channel, dead):
    queue = new_queue(channel, dead_letter_to(dead))
    publish(channel, queue, "1", "2", "3")
    channel.basic_nack(Consumer(channel, queue).wait_for(3)[-1].tag, multiple=True, requeue=False)
    wait_for_depth(channel, dead, 3)
    assert drain(channel, dead) == ["1", "2", "3"]


def test_ack_requeue_purge_and_delete_do_not_dead_letter(channel, dead):
    queue = new_queue(channel, dead_letter_to(dead))
    publish(channel, queue, "acked", "requeued")
    channel.basic_ack(get(channel, queue).tag)
    channel.basic_reject(get(channel, queue).tag, requeue=True)
    wait_for_depth(channel, queue, 1)
    channel.queue_purge(queue)
    publish(channel, queue, "deleted")
    channel.queue_delete(queue)
    assert drain(channel, dead) == []


def test_death_in_one_queue_leaves_the_copy_in_another_unchanged(channel, dead):
    queue, other = new_queue(channel, dead_letter_to(dead)), new_queue(channel)
    publish(channel, queue, "shared", headers={"CC": [other]})
    reject(channel, queue)
    get(channel, dead)
    assert get(channel, other).headers == {"CC": [other]}


def test_history_lists_the_latest_death_first(channel, dead):
    second = new_queue(channel, {"x-message-ttl": 10, **dead_letter_to(dead)})
    relay = new_exchange(channel, "fanout")
    channel.queue_bind(second, relay)
    first = new_queue(channel, {"x-dead-letter-exchange": relay})
    publish(channel, first, "twice dead")
    reject(channel, first)
    message = get(channel, dead)
    assert history(message) == [(second, "expired", 1), (first, "rejected", 1)]
    del message.headers["x-death"]
    assert message.headers == {
        **summary("first", first, "rejected", ""),
        **summary("last", second, "expired", relay),
    }


def test_retry_cycle_with_a_reject_in_it_goes_on_and_counts(channel):
    work = unique("work")
    wait = new_queue(channel, {"x-message-ttl": 10, **dead_letter_to(work)})
    channel.queue_declare(work, arguments=dead_letter_to(wait))
    publish(channel, work, "stubborn")
    for _ in range(5):
        reject(channel, work)
    assert history(get(channel, work)) == [(wait, "expired", 5), (work, "rejected", 5)]


def test_queue_can_dead_letter_rejects_to_its_own_tail(channel):
    queue = unique("queue")
    channel.queue_declare(queue, arguments={"x-dead-letter-exchange": ""})
    publish(channel, queue, "1", "2")
    reject(channel, queue)
    wait_for_depth(channel, queue, 2)
    assert drain(channel, queue) == ["2", "1"]


def test_republished_x_death_header_is_not_continued(channel, dead):
    queue = new_queue(channel, dead_letter_to(dead))
    publish(channel, queue, "order")
    reject(channel, queue)
    publish(channel, queue, "order", headers=get(channel, dead).headers)
    reject(channel, queue)
    assert history(get(channel, dead)) == [(queue, "rejected", 1)]


def test_cc_and_bcc_keys_route_a_dead_letter_and_history_hides_bcc(channel):
    origin, graveyard = new_exchange(channel), new_exchange(channel)
    queue = new_queue(channel, {"x-dead-letter-exchange": graveyard})
    channel.queue_bind(queue, origin, "to")
    graves = [bound_queue(channel, graveyard, key) for key in ("to", "cc", "bcc")]
    publish(channel, "to", "memo", exchange=origin, headers={"CC": ["cc"], "BCC": ["bcc"]})
    reject(channel, queue)
    for grave in graves:
        headers = get(channel, grave).headers
        assert headers["x-death"][0]["routing-keys"] == ["to", "cc"]
        assert "BCC" not in headers


def test_configured_key_replaces_the_cc_keys(channel, dead):
    queue, copy = new_queue(channel, dead_letter_to(dead)), new_queue(channel)
    publish(channel, queue, "memo", headers={"CC": [copy]})
    reject(channel, queue)
    assert get(channel, dead).headers["x-death"][0]["routing-keys"] == [queue, copy]
    assert drain(channel, copy) == ["memo"]


@pytest.mark.parametrize(
    "cause", [{"x-message-ttl": 1}, {"x-max-length": 0}], ids=["expiry", "overflow"]
)
def test_cycle_with_no_reject_in_it_stops_after_one_round(channel, cause):
    there, back = new_exchange(channel, "fanout"), new_exchange(channel, "fanout")
    first = new_queue(channel, {"x-dead-letter-exchange": there, **cause})
    second = new_queue(channel, {"x-dead-letter-exchange": back, **cause})
    channel.queue_bind(second, there)
    channel.queue_bind(first, back)
    witness = Consumer(channel, bound_queue(channel, there))
    publish(channel, first, "looping")
    witness.wait_for(1)
    let_pass(0.2)
    assert texts(witness.poll()) == ["looping"]
    assert (depth(channel, first), depth(channel, second)) == (0, 0)
    assert drain(channel, first) + drain(channel, second) == []


def test_message_with_a_missing_dead_letter_exchange_leaves_consumers_sight(channel):
    # RabbitMQ drops it and Waybill parks it, which an AMQP client cannot tell apart.
    queue = new_queue(channel, {"x-dead-letter-exchange": unique("missing")})
    publish(channel, queue, "rejected")
    reject(channel, queue)
    publish(channel, queue, "expired", expiration="1")
    wait_for_depth(channel, queue, 0)
    publish(channel, queue, "next")
    assert depth(channel, queue) == 1
    assert drain(channel, queue) == ["next"]
