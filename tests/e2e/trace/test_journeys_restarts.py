"""Journeys across restarts and crashes, and how long they are kept."""

import secrets
from contextlib import suppress
from threading import Thread

import pytest
from harness.amqp import PERSISTENT
from harness.api import path
from harness.bulk import Publisher, encoded, number_of
from harness.host import HOUR_MS, HOURLY, either_stop
from harness.waiting import wait_until
from pika.exceptions import AMQPError

pytestmark = pytest.mark.waybill_only


def with_id(id):
    return encoded(delivery_mode=PERSISTENT, message_id=id)


@either_stop
def test_journeys_are_the_same_after_a_restart(own_host, restart_own, kill):
    host = own_host
    plain, retrying = host.queue("чеки"), host.queue("retrying", retry=[HOURLY])
    for id in ("delivered", "discarded", "purged"):
        plain.publish("", message_id=id)
    plain.ack()
    plain.reject()
    host.channel.queue_purge(plain.name)
    plain.publish("", "", message_id="duplicated", headers={"_AMQ_DUPL_ID": "1"})
    plain.publish("", message_id="delayed", headers={"x-delay": HOUR_MS})
    host.publish("nowhere", "", message_id="unroutable")
    host.queue("parking", retry=[]).park("", message_id="parked", correlation_id="c-1")
    retrying.publish("", message_id="retrying")
    retrying.reject()
    retrying.wait_for(delayed=1)
    before = host.journeys()
    whole = [host.journey(id) for id in ("delivered", "parked", "retrying")]
    for _ in range(2):
        restart_own(kill)
        assert host.journeys() == before
        assert [host.journey(each["id"]) for each in whole] == whole


@either_stop
def test_message_that_was_in_flight_waits_again(own_broker, own_host, kill):
    queue = own_host.queue()
    queue.publish("order", message_id="r-1")
    queue.as_user(own_host.api).get()
    queue.publish("next")
    own_broker.restart(kill=kill)
    assert own_host.journey("r-1")["state"] == "waiting"
    queue.ack()
    assert own_host.journey("r-1")["state"] == "delivered"


def test_transient_message_is_lost_at_a_restart(own_host, restart_own):
    queue = own_host.queue()
    for id in ("delivered", "lost"):
        queue.publish("", message_id=id, delivery_mode=1)
    queue.ack()
    restart_own(kill=False)
    lost = own_host.journey("lost")
    assert (lost["state"], lost["events"][-1]["text"]) == ("dropped", "MESSAGE_LOST")
    assert own_host.journey("delivered")["state"] == "delivered"


def consume_unreliably(channel, queue):
    """Until the broker dies: rejects every seventh message always, and every fifth once."""

    def settle(_channel, method, properties, body):
        number = number_of(body)
        if number % 7 == 0 or (number % 5 == 0 and not properties.headers):
            channel.basic_reject(method.delivery_tag)
        else:
            channel.basic_ack(method.delivery_tag)

    with suppress(AMQPError):
        channel.basic_qos(prefetch_count=50)
        channel.basic_consume(queue, settle)
        channel.start_consuming()


def test_after_kills_under_load_every_confirmed_message_has_a_journey_that_the_queue_bears_out(
    own_broker, own_host, dial
):
    queue = own_host.queue(retry=[{"attempts": 1, "every": "1ms"}])
    confirmed = []
    for first in (0, 100_000, 200_000):
        parked = queue.counts().get("parked", 0)
        consumer = Thread(
            target=consume_unreliably, args=(own_host.connect().channel(), queue.name)
        )
        consumer.start()
        publisher = Publisher(dial(own_broker))
        publisher.start(queue.name, range(first, first + 4000), 100, lambda n: with_id(f"m-{n}"))
        wait_until(
            lambda p=publisher, n=parked: p.confirmed > 500 and queue.counts().get("parked", 0) > n,
            "confirms and failures",
        )
        own_broker.kill()
        consumer.join()
        publisher.close()
        confirmed += [f"m-{number}" for number in range(first, first + publisher.confirmed)]
        own_broker.start()

        wait_until(lambda: "delayed" not in queue.counts(), "the retries to come due")
        held = [
            (each["id"], each["state"])
            for state in ("waiting", "parked")
            for each in queue.browse(state)
        ]
        traced = [(each["id"], each["state"]) for each in own_host.journeys(limit=500)]
        assert len(dict(traced)) == len(traced)
        assert set(confirmed) <= set(dict(traced))
        assert sorted(each for each in traced if each[1] != "delivered") == sorted(held)
        assert not [id for id, state in traced if state == "delivered" and int(id[2:]) % 7 == 0]


def test_journeys_older_than_the_retention_are_forgotten(new_broker, host_of):
    broker = new_broker(config='trace.keep = "1s"').start()
    host = host_of(broker)
    queue = host.queue()
    queue.publish("order", message_id="old")
    queue.ack()
    wait_until(lambda: not host.api.exists("journeys/old"), "the journey to be forgotten")
    assert host.journeys(id="old") == []


def test_store_keeps_within_its_size_by_forgetting_the_oldest(new_broker, host_of, dial):
    broker = new_broker(config='trace.max_size = "1MiB"').start()
    host = host_of(broker)
    queue = host.queue()
    ids = [secrets.token_urlsafe(180) for _ in range(8000)]  # which do not compress
    publisher = Publisher(dial(broker))
    publisher.start(queue.name, range(len(ids)), 20, lambda number: with_id(ids[number])).finish()
    publisher.close()
    wait_until(lambda: not host.api.exists(path("journeys", ids[0])), "the oldest to be forgotten")
    most = 2**20 * 9 // 8  # with the file that is being written
    wait_until(lambda: host.api.get("trace")["store"]["bytes"] <= most, "the store to shrink")
    assert host.journey(ids[-1])["state"] == "waiting"
    assert queue.only(id=ids[0])["id"] == queue.ack().properties.message_id == ids[0]
