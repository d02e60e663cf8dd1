"""Which messages outlive a restart, and in what state."""

import random
import time

import pytest
from harness.amqp import (
    PERSISTENT,
    Consumer,
    dead_letter_to,
    depth,
    drain,
    get,
    new_queue,
    publish,
    take_all,
    texts,
    wait_for_depth,
)
from harness.raw_amqp import headers_property
from harness.samples import EVERY_FIELD_TYPE, EVERY_PROPERTY
from harness.waiting import let_pass
from pika import BasicProperties
from pika.spec import Basic, Confirm

pytestmark = pytest.mark.waybill_only


def persist(channel, key, *bodies, **options):
    publish(channel, key, *bodies, delivery_mode=PERSISTENT, **options)


def test_queue_and_message_survive_a_stop_right_after_declare_and_confirm(channel, restart):
    queue = new_queue(channel, durable=True)
    persist(channel, queue, "just in time")
    assert drain(restart(), queue) == ["just in time"]


def test_message_keeps_its_route_and_every_property(channel, queue, restart):
    channel.queue_bind(queue, "amq.topic", "order.*")
    publish(channel, "order.paid", "order", exchange="amq.topic", **EVERY_PROPERTY)
    message = get(restart(), queue)
    assert (message.method.exchange, message.method.routing_key) == ("amq.topic", "order.paid")
    assert (message.text, vars(message.properties)) == ("order", EVERY_PROPERTY)


def test_field_tables_survive_byte_for_byte(dial, broker, queue, restart):
    flags = BasicProperties.FLAG_HEADERS | BasicProperties.FLAG_DELIVERY_MODE
    table = headers_property(EVERY_FIELD_TYPE)[2:]
    properties = flags.to_bytes(2, "big") + table + bytes([PERSISTENT])
    client = dial(broker).handshake()
    client.call(Confirm.Select(), Confirm.SelectOk)
    client.publish(queue, b"", properties)
    client.expect_confirms(1)
    client.close()
    restart()
    assert dial(broker).handshake().get(queue).properties == properties


def test_bodies_of_every_size_survive(channel, queue, restart):
    bodies = [random.Random(size).randbytes(size) for size in (0, 1, 4096, 16 << 20, 200_000)]
    persist(channel, queue, *bodies)
    are_unchanged = [message.body for message in take_all(restart(), queue)] == bodies
    assert are_unchanged


def test_order_holds_across_several_restarts(channel, queue, restart):
    bodies = [str(number) for number in range(90)]
    for start in (0, 30, 60):
        persist(channel, queue, *bodies[start : start + 30])
        channel = restart()
    assert drain(channel, queue) == bodies


def test_kill_in_the_middle_of_a_stream_loses_nothing_confirmed(broker, dial, connect, queue):
    properties = b"".join(BasicProperties(delivery_mode=PERSISTENT).encode())
    client = dial(broker).handshake()
    client.call(Confirm.Select(), Confirm.SelectOk)
    for number in range(1, 3001):
        client.publish(queue, str(number).encode(), properties)
    while (confirmed := client.expect(Basic.Ack).delivery_tag) < 1000:
        pass
    broker.restart(kill=True)

    channel = connect(broker).channel()
    survivors = depth(channel, queue)
    assert survivors >= confirmed
    messages = Consumer(channel, queue, auto_ack=True).wait_for(survivors)
    assert texts(messages) == [str(number) for number in range(1, survivors + 1)]


def test_priorities_survive(channel, restart):
    queue = new_queue(channel, {"x-max-priority": 9}, durable=True)
    for body, priority in {"a": 1, "b": 9, "c": 5, "d": 9}.items():
        persist(channel, queue, body, priority=priority)
    channel = restart()
    persist(channel, queue, "e", priority=5)
    assert drain(channel, queue) == ["b", "d", "c", "e", "a"]


def test_ttl_runs_on_while_the_broker_is_down(broker, connect, channel, queue):
    by_queue = new_queue(channel, {"x-message-ttl": 1000, **dead_letter_to(queue)}, durable=True)
    by_message = new_queue(channel, dead_letter_to(queue), durable=True)
    persist(channel, by_queue, "by queue")
    persist(channel, by_message, "by message", expiration="1000")
    deadline = time.monotonic() + 1
    persist(channel, by_message, "unlimited")
    broker.kill()
    let_pass(deadline + 0.05 - time.monotonic())

    channel = connect(broker.start()).channel()
    assert (drain(channel, by_queue), drain(channel, by_message)) == ([], ["unlimited"])
    wait_for_depth(channel, queue, 2)
    assert sorted(drain(channel, queue)) == ["by message", "by queue"]


def test_ttl_still_fires_after_a_restart(channel, queue, restart):
    waiting = new_queue(channel, dead_letter_to(queue), durable=True)
    published = time.monotonic()
    persist(channel, waiting, "delayed", expiration="800")
    assert get(restart(), queue).text == "delayed"
    assert time.monotonic() - published >= 0.79


def test_committed_transaction_survives_and_an_open_one_does_not(
    connection, channel, queue, restart
):
    target = new_queue(channel, durable=True)
    persist(channel, queue, "1", "2")
    transaction = connection.channel()
    transaction.tx_select()
    transaction.basic_ack(get(transaction, queue).tag)
    persist(transaction, target, "1 moved")
    transaction.tx_commit()
    transaction.basic_ack(get(transaction, queue).tag)
    persist(transaction, target, "2 moved")
    assert depth(transaction, target) == 1

    channel = restart()
    assert (drain(channel, queue), drain(channel, target)) == (["2"], ["1 moved"])


def test_dead_letter_survives_in_one_queue_with_its_history(channel, queue, restart):
    work = new_queue(channel, dead_letter_to(queue), durable=True)
    persist(channel, work, "rejected")
    channel.basic_reject(get(channel, work).tag, requeue=False)
    wait_for_depth(channel, queue, 1)
    # A reject has no reply. The journal is one log, so a later confirm covers it.
    persist(channel, work, "later")

    channel = restart()
    [message] = take_all(channel, queue)
    [death] = message.headers["x-death"]
    assert (message.text, death["queue"], death["reason"]) == ("rejected", work, "rejected")
    assert drain(channel, work) == ["later"]


def test_parked_message_stays_out_of_sight(channel, restart):
    queue = new_queue(channel, {"x-dead-letter-exchange": "missing"}, durable=True)
    persist(channel, queue, "parked")
    channel.basic_reject(get(channel, queue).tag, requeue=False)
    persist(channel, queue, "later")
    channel = restart()
    assert depth(channel, queue) == 1
    assert drain(channel, queue) == ["later"]


def test_unacknowledged_delivery_comes_back_in_place_marked_redelivered(channel, queue, restart):
    persist(channel, queue, "got", "consumed", "waiting")
    get(channel, queue)
    channel.basic_qos(prefetch_count=1)
    Consumer(channel, queue).wait_for(1)
    messages = take_all(restart(), queue)
    assert texts(messages) == ["got", "consumed", "waiting"]
    assert messages[0].method.redelivered and messages[1].method.redelivered


def test_transient_messages_do_not_come_back(channel, queue, restart):
    publish(channel, queue, "no mode")
    persist(channel, queue, "persistent")
    publish(channel, queue, "transient", delivery_mode=1)
    assert drain(restart(), queue) == ["persistent"]


def test_settled_messages_stay_gone_after_a_clean_stop(broker, connect, channel, queue):
    persist(channel, queue, "auto-acked", "held", "acked", "rejected", "waiting")
    get(channel, queue, auto_ack=True)
    get(channel, queue)
    channel.basic_ack(get(channel, queue).tag)
    channel.basic_reject(get(channel, queue).tag, requeue=False)
    assert depth(channel, queue) == 1
    broker.restart()
    assert drain(connect(broker).channel(), queue) == ["held", "waiting"]


def test_messages_dropped_by_a_length_limit_stay_gone(channel, restart):
    queue = new_queue(channel, {"x-max-length": 2}, durable=True)
    persist(channel, queue, "1", "2", "3", "4")
    assert drain(restart(), queue) == ["3", "4"]


def test_purged_messages_stay_gone_even_if_they_were_requeued(channel, queue, restart):
    persist(channel, queue, "held", "requeued", "ready")
    get(channel, queue)
    channel.basic_reject(get(channel, queue).tag, requeue=True)
    wait_for_depth(channel, queue, 2)
    assert channel.queue_purge(queue).method.message_count == 2
    assert drain(restart(), queue) == ["held"]


def test_new_queue_does_not_inherit_the_messages_of_a_deleted_namesake(channel, queue, restart):
    persist(channel, queue, "old")
    channel.queue_delete(queue)
    channel.queue_declare(queue, durable=True)
    persist(channel, queue, "new")
    assert drain(restart(), queue) == ["new"]


def test_shared_message_survives_in_the_queues_that_still_hold_it(channel, restart):
    queues = kept, purged, deleted = [new_queue(channel, durable=True) for _ in range(3)]
    for queue in queues:
        channel.queue_bind(queue, "amq.fanout")
    persist(channel, "", "shared", exchange="amq.fanout")
    channel.queue_purge(purged)
    channel.queue_delete(deleted)
    channel = restart()
    assert (drain(channel, kept), drain(channel, purged)) == (["shared"], [])
