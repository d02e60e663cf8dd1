"""Message counters, their rates, and their history."""

import pytest
from harness.amqp import Consumer, get, publish, round_trip
from harness.api import assert_fields, path
from harness.waiting import wait_until

DAY_S = 86_400


def stats(api, target, **query):
    return api.get(target, **query).get("message_stats", {})


def test_counters_follow_what_clients_do(api, vhost, connect):
    queue = api.add_queue(vhost, "orders")
    channel = connect(virtual_host=vhost).confirming_channel()
    channel.queue_bind("orders", "amq.direct", "k")
    publish(channel, "k", "a", "b", "c", exchange="amq.direct")
    publish(channel, "nowhere", "d", exchange="amq.direct")
    channel.basic_reject(get(channel, "orders").tag, requeue=True)
    channel.basic_ack(Consumer(channel, "orders").wait_for(3)[-1].tag, multiple=True)
    round_trip(channel)
    wait_until(lambda: stats(api, queue).get("ack") == 3, "the acknowledgements to be counted")
    assert_fields(stats(api, queue), publish=3, deliver_get=4, redeliver=1)
    exchange = path("exchanges", vhost, "amq.direct")
    assert_fields(stats(api, exchange), publish_in=4, publish_out=3)


def test_traffic_shows_as_a_rate_and_in_the_samples(api, vhost, connect):
    queue = api.add_queue(vhost, "orders")
    channel = connect(virtual_host=vhost).confirming_channel()
    channel.queue_bind("orders", "amq.fanout")
    exchange = path("exchanges", vhost, "amq.fanout")
    counters = {
        queue: "publish",
        exchange: "publish_in",
        path("vhosts", vhost): "publish",
        "overview": "publish",
    }

    def all_have_a_rate():
        publish(channel, "", "x", exchange="amq.fanout")
        details = (stats(api, each).get(f"{name}_details", {}) for each, name in counters.items())
        return all(each.get("rate", 0) > 0 for each in details)

    wait_until(all_have_a_rate, "rates above zero")
    for target, name in counters.items():
        assert "samples" not in stats(api, target)[f"{name}_details"]
        details = stats(api, target, msg_rates_age=60, msg_rates_incr=5)[f"{name}_details"]
        times = [each["timestamp"] for each in details["samples"]]
        counts = [each["sample"] for each in details["samples"]]
        assert times == sorted(set(times), reverse=True), target
        assert counts[0] > 0, target
        assert {"avg", "avg_rate"} <= set(details)
    lengths = api.get(queue, lengths_age=60, lengths_incr=5)["messages_details"]["samples"]
    assert lengths[0]["sample"] > 0


@pytest.mark.waybill_only
def test_history_of_a_day_comes_in_the_steps_asked_for(api, vhost):
    queue = api.add_queue(vhost, "orders")
    samples = api.get(queue, lengths_age=DAY_S, lengths_incr=3600)["messages_details"]["samples"]
    times = [each["timestamp"] for each in samples]
    assert 1 <= len(times) <= 25
    assert times == [times[0] - step * 3_600_000 for step in range(len(times))]


@pytest.mark.waybill_only
@pytest.mark.parametrize(
    ("query", "parameter"),
    [
        ("lengths_age=soon&lengths_incr=5", "lengths_age"),
        ("msg_rates_age=60&msg_rates_incr=0", "msg_rates_incr"),
    ],
)
def test_impossible_range_is_refused(api, query, parameter):
    assert parameter in api.request("GET", f"overview?{query}").expect(400)["reason"]


@pytest.mark.waybill_only
def test_fractions_are_written_as_people_write_them(api, vhost):
    queue = api.add_queue(vhost, "orders", {"mixed": [12.5, '1E0 "2E0\\', -0.25, 100.0, 7]})
    text = api.request("GET", queue).text
    assert '"messages_details":{"rate":0.0}' in text
    assert r'[12.5,"1E0 \"2E0\\",-0.25,100.0,7]' in text
