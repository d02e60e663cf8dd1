"""The histogram of the time from arrival to departure."""

import pytest
from harness.amqp import Consumer, get, publish
from harness.trace_log import Traced
from harness.waiting import let_pass

pytestmark = pytest.mark.waybill_only


def measuring(addresses, mode="ON"):
    return f'BROKER_LATENCY_METRIC_MODE = {mode}\nBROKER_LATENCY_METRIC_COORDINATES = "{addresses}"'


@pytest.fixture
def traced(new_broker):
    return Traced(new_broker(), measuring("orders.#, amq.fanout.*")).start()


@pytest.fixture
def channel(connect, traced):
    channel = connect(traced.broker).confirming_channel()
    for queue in ("orders.eu", "other"):
        channel.queue_declare(queue)
    channel.queue_bind("other", "amq.fanout")
    return channel


def counts(traced):
    return {row["address"]: row["count"] for row in traced.status()["latency"]}


def pass_through(channel, queue):
    publish(channel, queue, "body")
    get(channel, queue, auto_ack=True)


def test_stay_is_counted_in_every_bucket_that_holds_it(traced, channel):
    publish(channel, "orders.eu", "body")
    let_pass(0.03)
    get(channel, "orders.eu")
    arrived, left = traced.lines()
    stay = left["timestamp"] - arrived["timestamp"]
    (row,) = traced.status()["latency"]
    assert (row["address"], row["count"], row["sum_ms"]) == ("orders.eu", 1, stay)
    assert {bucket["count"] for bucket in row["buckets"]} == {0, 1}
    for bucket in row["buckets"]:
        assert bucket["count"] == (stay <= bucket["le_ms"])


def test_only_matching_queues_or_destinations_are_measured(traced, channel):
    for queue in ("orders.eu", "orders.eu", "other"):
        pass_through(channel, queue)
    publish(channel, "key", "body", exchange="amq.fanout")
    get(channel, "other")
    assert counts(traced) == {"orders.eu": 2, "amq.fanout.key": 1}


def test_mode_can_be_changed_while_running(traced, channel):
    pass_through(channel, "orders.eu")
    for mode, expected in (("OFF", {}), ("ON", {"other": 1})):
        traced.save(measuring("", mode))
        traced.wait_for_setting("BROKER_LATENCY_METRIC_MODE", mode)
        pass_through(channel, "other")
        assert counts(traced) == expected


def test_addresses_past_a_thousand_share_a_row(traced, channel):
    for number in range(1005):
        publish(channel, f"key-{number}", "body", exchange="amq.fanout")
    Consumer(channel, "other", auto_ack=True).wait_for(1005)
    rows = counts(traced)
    assert (len(rows), rows["(other)"]) == (1001, 5)
