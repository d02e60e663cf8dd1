"""What becomes of a message that a consumer rejects, in a queue with a retry policy."""

import pytest
from harness.amqp import Consumer, dead_letter_to, depth, get, round_trip, try_get
from harness.api import assert_fields, path
from harness.host import HOUR_MS, HOURLY, REJECTED, either_stop, now_ms, precondition_failed
from harness.samples import EVERY_PROPERTY

pytestmark = pytest.mark.waybill_only

TWICE = {"attempts": 2, "every": "10ms"}


def retries_of(message):
    return (message.headers or {}).get("x-delivery-count", 0)


def fail_and_hurry(queue):
    """Rejects the message, makes its retry due at once, and returns the pause that it was given."""
    queue.reject()
    delayed = queue.only("delayed")
    queue.run("replay", state="delayed")
    return delayed["due_at"] - delayed["since"]


@pytest.mark.parametrize("requeue", [True, False])
@pytest.mark.parametrize("method", ["basic_reject", "basic_nack"])
def test_any_rejection_schedules_a_retry_that_consumers_cannot_see(host, method, requeue):
    queue = host.queue(retry=[HOURLY])
    queue.publish("order")
    getattr(host.channel, method)(queue.get().tag, requeue=requeue)
    queue.wait_for(delayed=1)
    assert try_get(host.channel, queue.name) is None
    assert depth(host.channel, queue.name) == host.api.get(queue.target())["messages"] == 0
    assert_fields(queue.only("delayed"), state="delayed", attempts=1, cause=REJECTED)


def test_retries_are_counted_and_then_the_message_is_parked(host):
    queue = host.queue(retry=[TWICE])
    queue.publish("order")
    tries = [queue.reject(requeue=True) for _ in range(3)]
    assert [retries_of(each) for each in tries] == [0, 1, 2]
    assert [each.method.redelivered for each in tries] == [False, True, True]
    queue.wait_for(parked=1)
    assert_fields(queue.only("parked"), payload="order", attempts=2, cause=REJECTED)


def test_consumer_gets_the_retry_when_it_is_due_and_no_sooner(host):
    queue = host.queue(retry=[{"every": "200ms"}])
    consumer = Consumer(host.channel, queue.name)
    queue.publish("order")
    first = consumer.wait_for(1)[0]
    rejected_at = now_ms()
    host.channel.basic_reject(first.tag)
    host.channel.basic_ack(consumer.wait_for(2)[1].tag)
    assert now_ms() >= rejected_at + 199
    queue.wait_for()


def test_stages_run_in_order(host):
    stages = [
        {"attempts": 2, "every": "1h"},
        {"every": "2h", "for": "7h"},
        {"attempts": 2, "within": "10h"},
    ]
    queue = host.queue(retry=stages)
    queue.publish("order")
    assert [fail_and_hurry(queue) / HOUR_MS for _ in range(7)] == [1, 1, 2, 2, 2, 5, 5]
    assert retries_of(queue.reject()) == 7
    queue.wait_for(parked=1)


def test_endless_stage_never_gives_up(host):
    queue = host.queue(retry=[TWICE, {"every": "1ms"}])
    queue.publish("order")
    assert [retries_of(queue.reject()) for _ in range(20)] == list(range(20))


@pytest.mark.parametrize("stages", [[], [TWICE]], ids=["no stages", "spent stages"])
def test_message_goes_to_the_dead_letter_exchange_if_there_is_one(host, stages):
    dead = host.queue("dead", retry=[HOURLY])
    queue = host.queue("orders", dead_letter_to("dead"), retry=stages)
    queue.publish("order")
    for _ in range(3 if stages else 1):
        queue.reject(requeue=True)
    (death,) = dead.reject().headers["x-death"]
    assert_fields(death, queue="orders", reason="rejected", count=1)
    assert queue.counts() == {}
    assert dead.only("delayed")["attempts"] == 1, "each queue counts its own attempts"


def test_then_park_changes_nothing_for_a_broker_client(host):
    dead, name = host.queue("dead"), host.retry_policy()
    host.api.put(path("retry-policies", name), {"stages": [], "then": "park"})
    queue = host.queue("orders", dead_letter_to("dead") | {"x-retry-policy": name})
    queue.publish("order")
    queue.reject()
    assert dead.get().text == "order"


def test_retry_keeps_the_body_the_properties_and_the_address(host):
    queue = host.queue("заказы", retry=[TWICE])
    host.channel.queue_bind(queue.name, "amq.topic", "#")
    host.publish("заказ.новый", bytes(range(256)), exchange="amq.topic", **EVERY_PROPERTY)
    queue.reject()
    queue.reject()
    retry = queue.get()
    assert retry.headers.pop("x-delivery-count") == 2
    assert_fields(vars(retry.properties), **EVERY_PROPERTY)
    assert_fields(vars(retry.method), exchange="amq.topic", routing_key="заказ.новый")
    assert retry.body == bytes(range(256))


def test_count_that_a_publisher_sent_spends_nothing(host):
    queue = host.queue(retry=[TWICE])
    queue.publish("order", headers={"x-delivery-count": 99})
    queue.reject()
    assert retries_of(queue.get()) == 1


def test_retry_goes_to_the_queue_that_failed_and_no_other(host):
    failing, sound = host.queue("failing", retry=[TWICE]), host.queue("sound", retry=[TWICE])
    host.publish("", "order", exchange=host.fan_out(failing, sound))
    failing.reject()
    assert retries_of(failing.ack()) == 1
    assert retries_of(sound.ack()) == 0
    assert failing.counts() == sound.counts() == {}


def test_due_retry_goes_ahead_of_the_waiting_messages_of_its_priority(host):
    queue = host.queue("orders", {"x-max-priority": 5}, retry=[{"every": "100ms"}])
    queue.publish("failed", "second", "third", priority=1)
    failed = queue.get()
    queue.publish("urgent", priority=5)
    host.channel.basic_reject(failed.tag)
    queue.wait_for(waiting=4)
    assert queue.drain() == ["urgent", "failed", "second", "third"]


def test_messages_that_failed_together_come_back_in_order(host):
    queue = host.queue(retry=[{"every": "20ms"}])
    bodies = queue.fill(300)
    with host.connect().channel() as channel:
        taken = [get(channel, queue.name) for _ in bodies]
        channel.basic_nack(taken[-1].tag, multiple=True)
    queue.wait_for(waiting=300)
    assert queue.drain() == bodies


def test_others_pass_a_message_that_waits_for_its_retry(host):
    queue = host.queue(retry=[HOURLY])
    queue.publish("poison", "good")
    host.channel.basic_qos(prefetch_count=1)
    consumer = Consumer(host.channel, queue.name)
    host.channel.basic_reject(consumer.wait_for(1)[0].tag)
    assert consumer.wait_for(2)[1].text == "good"


@pytest.mark.parametrize("how", ["channel", "connection", "recover", "get", "receipt"])
def test_message_that_only_comes_back_spends_no_attempt(host, how):
    queue = host.queue(retry=[HOURLY])
    queue.publish("order")
    if how == "get":
        host.api.take(host.name, queue.name, ackmode="reject_requeue_true")
    elif how == "receipt":
        (held,) = host.api.take(host.name, queue.name, ackmode="hold")
        host.api.delete(path("receipts", held["receipt"]), requeue=True)
    else:
        queue.get()
        if how == "recover":
            host.channel.basic_recover(requeue=True)
        else:
            (host.channel if how == "channel" else host.channel.connection).close()
    queue.wait_for(waiting=1)
    assert retries_of(queue.get()) == 0


def test_closed_channel_keeps_the_count_of_a_retry(host):
    queue = host.queue(retry=[TWICE])
    queue.publish("order")
    queue.reject()
    queue.get()
    host.hang_up()
    assert retries_of(queue.get()) == 1


def test_rejection_in_a_transaction_acts_at_commit(host):
    queue = host.queue(retry=[HOURLY])
    queue.publish("order")
    channel = host.connect().channel()
    channel.tx_select()
    channel.basic_reject(get(channel, queue.name).tag)
    round_trip(channel)
    assert queue.counts() == {"in_flight": 1}
    channel.tx_commit()
    queue.wait_for(delayed=1)


@pytest.mark.parametrize("ttl_of", ["queue", "message"])
def test_ttl_keeps_running_while_a_message_waits_for_its_retry(host, ttl_of):
    dead = host.queue("dead")
    arguments = {"x-message-ttl": 500} if ttl_of == "queue" else {}
    queue = host.queue("orders", dead_letter_to("dead") | arguments, retry=[HOURLY])
    consumer = Consumer(host.channel, queue.name)
    queue.publish("order", expiration="500" if ttl_of == "message" else None)
    host.channel.basic_reject(consumer.wait_for(1)[0].tag)
    assert dead.get().headers["x-first-death-reason"] == "expired"
    assert queue.counts() == {}


def test_retry_does_not_move_the_time_of_expiry(host):
    queue = host.queue(retry=[HOURLY])
    queue.publish("order", expiration=str(10 * HOUR_MS))
    first = queue.only()
    fail_and_hurry(queue)
    assert_fields(queue.only(), expires_at=first["expires_at"], arrived_at=first["arrived_at"])


def test_policy_key_gives_existing_queues_a_schedule_and_the_argument_wins(host):
    plain, own = host.queue("orders"), host.queue("orders.own", retry=[{"every": "2h"}])
    rule = host.policy("^orders", {"retry": host.retry_policy(HOURLY)})
    host.publish("", "order", exchange=host.fan_out(plain, own))
    assert (fail_and_hurry(plain), fail_and_hurry(own)) == (HOUR_MS, 2 * HOUR_MS)
    host.api.delete(rule)
    plain.reject(requeue=True)
    assert plain.counts() == {"waiting": 1}


def test_edited_policy_applies_from_the_next_failure(host):
    queue = host.queue(retry=[HOURLY])
    queue.publish("order")
    queue.reject()
    before = queue.only("delayed")
    stages = [{"attempts": 1, "every": "1ms"}, {"attempts": 1, "every": "3h"}]
    host.api.put(path("retry-policies", host.retry_policies[0]), {"stages": stages})
    assert queue.only("delayed") == before
    queue.run("replay", state="delayed")
    assert fail_and_hurry(queue) == 3 * HOUR_MS
    queue.reject()
    queue.wait_for(parked=1)


@pytest.fixture
def one_of_each(host):
    """A queue of at most one message, with one parked and one waiting for its retry."""
    limits = {"x-max-length": 1, "x-max-length-bytes": 8, "x-overflow": "reject-publish"}
    queue = host.queue("orders", limits, retry=[{"attempts": 1, "every": "1h"}])
    queue.publish("parked")
    fail_and_hurry(queue)
    queue.reject()
    queue.publish("delayed")
    queue.reject()
    queue.wait_for(delayed=1, parked=1)
    return queue


def test_delayed_and_parked_messages_do_not_count_towards_the_length(host, one_of_each):
    one_of_each.publish("waiting")
    assert_fields(host.api.get(one_of_each.target()), messages=1, message_bytes_ready=7)


def test_purge_takes_delayed_messages_and_leaves_parked_ones(host, one_of_each):
    host.channel.queue_purge(one_of_each.name)
    assert one_of_each.counts() == {"parked": 1}


@pytest.mark.parametrize("gone", ["delayed", "parked"])
def test_queue_with_a_delayed_or_a_parked_message_is_not_empty(host, one_of_each, gone):
    one_of_each.run("delete", state=gone)
    with precondition_failed("not empty"):
        host.channel.queue_delete(one_of_each.name, if_empty=True)
    assert host.api.status("DELETE", one_of_each.target(), **{"if-empty": True}) == 400
    assert (
        host.api.status("POST", path("definitions", host.name), {"queues": []}, prune=True) == 400
    )


@either_stop
def test_attempts_and_due_times_survive_a_restart_in_mid_schedule(own_host, restart_own, kill):
    queue = own_host.queue(retry=[{"attempts": 2, "every": "1h"}, {"attempts": 1, "every": "2h"}])
    queue.publish("order")
    fail_and_hurry(queue)
    queue.reject()
    before = queue.only("delayed")
    restart_own(kill)
    assert queue.counts() == {"delayed": 1}
    kept = ("attempts", "due_at", "since", "cause", "journey", "payload")
    assert_fields(queue.only("delayed"), **{key: before[key] for key in kept})
    queue.run("replay", state="delayed")
    restart_own(kill)
    assert fail_and_hurry(queue) == 2 * HOUR_MS
    queue.reject()
    restart_own(kill)
    assert_fields(queue.only("parked"), attempts=3, cause=REJECTED)
    assert queue.counts() == {"parked": 1}


@either_stop
def test_retry_that_was_scheduled_before_a_restart_comes_by_itself(own_host, restart_own, kill):
    queue = own_host.queue(retry=[{"every": "300ms"}])
    queue.publish("order")
    queue.reject()
    restart_own(kill)
    assert retries_of(queue.ack()) == 1
    restart_own(kill)
    assert queue.counts() == {}


@either_stop
def test_purged_retries_stay_gone_after_a_restart(own_host, restart_own, kill):
    queue = own_host.queue(retry=[HOURLY])
    queue.publish("purged", "kept")
    queue.reject()
    held = queue.get()
    own_host.channel.queue_purge(queue.name)
    own_host.channel.basic_reject(held.tag)
    restart_own(kill)
    assert queue.payloads("delayed") == ["kept"]
