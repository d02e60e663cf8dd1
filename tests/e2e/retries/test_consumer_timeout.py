"""The limit on how long a consumer may hold a message."""

import pytest
from harness.amqp import Consumer, close_fields, get, round_trip
from harness.api import assert_fields, path
from harness.host import HOUR_MS, HOURLY, TIMED_OUT, precondition_failed
from harness.waiting import let_pass, wait_until

pytestmark = pytest.mark.waybill_only

BRIEF = {"x-consumer-timeout": 100}


def wait_for_close(channel):
    """Returns the code and the text."""
    connection = channel.connection
    wait_until(lambda: connection.process_data_events() or connection.last_close, "a close")
    return close_fields(connection.last_close)[:2]


def time_out(channel, queue):
    """Takes a message and holds it until the channel is closed. Returns the code."""
    get(channel, queue.name)
    return wait_for_close(channel)[0]


@pytest.mark.parametrize("take", [Consumer, get], ids=["consume", "get"])
def test_channel_that_holds_a_message_too_long_is_closed_and_the_message_comes_back(host, take):
    queue = host.queue("orders", BRIEF)
    queue.publish("order")
    channel = host.connect().channel()
    take(channel, queue.name)
    code, text = wait_for_close(channel)
    assert code == 406
    assert text.startswith("PRECONDITION_FAILED - delivery acknowledgement on channel 1 timed out")
    assert "100 ms" in text
    assert channel.connection.is_open
    assert_fields(queue.only(), payload="order", redelivered=True, attempts=0)


def test_timeout_spends_an_attempt_of_that_message_only(host):
    brief, patient = host.queue("brief", BRIEF, retry=[HOURLY]), host.queue(retry=[HOURLY])
    host.publish("", "order", exchange=host.fan_out(brief, patient))
    channel = host.connect().channel()
    get(channel, patient.name)
    assert time_out(channel, brief) == 406
    assert_fields(brief.only("delayed"), attempts=1, cause=TIMED_OUT)
    patient.wait_for(waiting=1)


def test_message_that_times_out_with_no_stage_left_is_parked(host):
    queue = host.queue("orders", BRIEF, retry=[])
    queue.publish("order")
    queue.get()
    assert_fields(queue.only("parked"), attempts=0, cause=TIMED_OUT)


def test_policy_sets_the_timeout_and_the_lowest_wins(host):
    queue = host.queue("orders", {"x-consumer-timeout": HOUR_MS})
    host.policy("^orders", {"consumer-timeout": 100})
    queue.publish("order")
    assert time_out(host.channel, queue) == 406


def test_consumer_that_holds_nothing_is_left_alone(host):
    queue = host.queue("orders", BRIEF)
    idle = Consumer(host.channel, queue.name, auto_ack=True)
    queue.publish("order")
    witness = host.queue("witness", {"x-consumer-timeout": 200})
    witness.publish("order")
    time_out(host.connect().channel(), witness)
    round_trip(idle.channel)


def test_configuration_sets_the_default_and_a_queue_may_have_longer(new_broker, host_of):
    host = host_of(new_broker(config='limits.consumer_timeout = "100ms"').start())
    plain, patient = host.queue(), host.queue("patient", {"x-consumer-timeout": HOUR_MS})
    host.publish("", "order", exchange=host.fan_out(plain, patient))
    get(host.connect().channel(), patient.name)
    assert time_out(host.channel, plain) == 406
    assert patient.counts() == {"in_flight": 1}


def test_zero_in_the_configuration_means_no_timeout(new_broker, host_of):
    queue = host_of(new_broker(config='limits.consumer_timeout = "0s"').start()).queue()
    queue.publish("order")
    queue.get()
    let_pass(0.3)
    assert queue.counts() == {"in_flight": 1}


@pytest.mark.parametrize("value", [-1, "soon"])
def test_bad_timeout_is_refused(host, value):
    with precondition_failed("x-consumer-timeout"):
        host.queue("orders", {"x-consumer-timeout": value})
    policy = {"pattern": "", "definition": {"consumer-timeout": value}}
    assert host.api.status("PUT", path("policies", host.name, "rule"), policy) == 400


def test_messages_prefetched_behind_the_one_that_timed_out_spend_nothing(host):
    queue = host.queue("orders", BRIEF, retry=[])
    queue.publish("stuck", "second", "third")
    channel = host.connect().channel()
    Consumer(channel, queue.name)
    assert wait_for_close(channel)[0] == 406
    queue.wait_for(parked=1, waiting=2)
    assert queue.payloads("parked") == ["stuck"]
