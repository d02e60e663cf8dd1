"""Settling deliveries: get, ack, nack, reject and recover."""

import pytest
from harness.amqp import (
    Consumer,
    channel_error,
    connection_error,
    drain,
    get,
    new_queue,
    publish,
    take_all,
    texts,
    try_get,
    wait_for_depth,
)
from pika.spec import Basic


@pytest.fixture
def holder(connection, channel, queue):
    """A second channel that holds messages "1" to "4" unacknowledged, under tags 1 to 4."""
    publish(channel, queue, "1", "2", "3", "4")
    holder = connection.channel()
    assert [get(holder, queue).tag for _ in range(4)] == [1, 2, 3, 4]
    return holder


def expect_in_queue(channel, queue, bodies):
    wait_for_depth(channel, queue, len(bodies))
    assert drain(channel, queue) == bodies


def test_get_reports_how_many_messages_remain(channel, queue):
    publish(channel, queue, "1", "2")
    first, second = get(channel, queue), get(channel, queue)
    assert (first.text, first.method.message_count, first.method.redelivered) == ("1", 1, False)
    assert (second.text, second.method.message_count) == ("2", 0)
    assert try_get(channel, queue) is None


def test_delivery_tags_count_up_across_queues_gets_and_consumers(channel, queue):
    other = new_queue(channel)
    publish(channel, queue, "1", "2")
    publish(channel, other, "3")
    tags = [get(channel, queue, auto_ack=True).tag, get(channel, queue).tag]
    assert [*tags, Consumer(channel, other).wait_for(1)[0].tag] == [1, 2, 3]


@pytest.mark.parametrize(
    ("tag", "multiple", "left"),
    [(3, False, ["1", "2", "4"]), (3, True, ["4"]), (0, True, [])],
    ids=["one", "up-to-a-tag", "all"],
)
def test_ack_removes_what_it_names_and_closing_requeues_the_rest(
    channel, queue, holder, tag, multiple, left
):
    holder.basic_ack(tag, multiple)
    holder.close()
    expect_in_queue(channel, queue, left)


def test_multiple_ack_skips_what_is_already_settled(channel, queue, holder):
    holder.basic_ack(2)
    holder.basic_ack(3, multiple=True)
    holder.close()
    expect_in_queue(channel, queue, ["4"])


@pytest.mark.parametrize(
    ("tag", "multiple", "requeued"),
    [(3, False, ["3"]), (3, True, ["1", "2", "3"]), (0, True, ["1", "2", "3", "4"])],
    ids=["one", "up-to-a-tag", "all"],
)
def test_nack_requeues_what_it_names(channel, queue, holder, tag, multiple, requeued):
    holder.basic_nack(tag, multiple, requeue=True)
    expect_in_queue(channel, queue, requeued)


def test_nack_and_reject_without_requeue_discard(channel, queue, holder):
    holder.basic_nack(2, multiple=True, requeue=False)
    holder.basic_reject(4, requeue=False)
    holder.close()
    expect_in_queue(channel, queue, ["3"])


def test_requeued_messages_go_back_to_their_places_marked_redelivered(channel, queue, holder):
    publish(channel, queue, "5")
    for tag in (3, 1, 4):
        holder.basic_reject(tag, requeue=True)
    wait_for_depth(channel, queue, 4)
    seen = [(message.text, message.method.redelivered) for message in take_all(channel, queue)]
    assert seen == [("1", True), ("3", True), ("4", True), ("5", False)]


def test_dropped_socket_requeues_its_deliveries(raw, channel, queue):
    publish(channel, queue, "in flight")
    raw.call(Basic.Get(queue=queue), Basic.GetOk)
    raw.close()
    message = get(channel, queue)
    assert (message.text, message.method.redelivered) == ("in flight", True)


def test_channel_error_requeues_its_deliveries(channel, queue, holder):
    with channel_error(holder, Basic.Ack, 406, "PRECONDITION_FAILED - unknown delivery tag 9"):
        holder.basic_ack(9)
    expect_in_queue(channel, queue, ["1", "2", "3", "4"])


def test_auto_acknowledged_deliveries_are_never_requeued(connection, channel, queue):
    publish(channel, queue, "got", "consumed")
    with connection.channel() as other:
        get(other, queue, auto_ack=True)
        Consumer(other, queue, auto_ack=True).wait_for(1)
    assert drain(channel, queue) == []


def test_recover_redelivers_under_new_tags(channel, queue):
    publish(channel, queue, "1", "2")
    consumer = Consumer(channel, queue)
    consumer.wait_for(2)
    channel.basic_recover(requeue=True)
    again = consumer.wait_for(4)[2:]
    assert texts(again) == ["1", "2"]
    assert [(message.tag, message.method.redelivered) for message in again] == [
        (3, True),
        (4, True),
    ]


def test_recover_without_requeue_is_not_implemented(channel):
    with connection_error(channel, Basic.Recover, 540, "NOT_IMPLEMENTED - requeue=false"):
        channel.basic_recover(requeue=False)


@pytest.mark.parametrize(
    ("method", "settle"),
    [(Basic.Ack, "basic_ack"), (Basic.Nack, "basic_nack"), (Basic.Reject, "basic_reject")],
)
def test_settling_twice_is_refused(holder, method, settle):
    holder.basic_ack(2)
    with channel_error(holder, method, 406, "PRECONDITION_FAILED - unknown delivery tag 2"):
        getattr(holder, settle)(2)


def test_multiple_ack_of_a_tag_not_yet_issued_is_refused(holder):
    with channel_error(holder, Basic.Ack, 406, "PRECONDITION_FAILED - unknown delivery tag 5"):
        holder.basic_ack(5, multiple=True)


def test_tag_belongs_to_its_channel(channel, holder):
    with channel_error(channel, Basic.Ack, 406, "PRECONDITION_FAILED - unknown delivery tag 1"):
        channel.basic_ack(1)


def test_auto_acknowledged_delivery_cannot_be_acknowledged(channel, queue):
    publish(channel, queue, "done")
    tag = get(channel, queue, auto_ack=True).tag
    with channel_error(channel, Basic.Ack, 406, "PRECONDITION_FAILED - unknown delivery tag 1"):
        channel.basic_ack(tag)
