"""Transactions over publishes and acknowledgements."""

import pytest
from harness.amqp import (
    channel_error,
    depth,
    drain,
    get,
    new_queue,
    publish,
    round_trip,
    unique,
    wait_for_depth,
)
from pika.spec import Basic, Confirm, Tx


@pytest.fixture
def transaction(connection):
    channel = connection.channel()
    channel.tx_select()
    return channel


def test_publishes_appear_only_at_commit(channel, queue, transaction):
    other = new_queue(channel)
    publish(transaction, queue, "1", "2")
    publish(transaction, other, "3")
    round_trip(transaction)
    assert depth(channel, queue) == 0
    transaction.tx_commit()
    assert (drain(channel, queue), drain(channel, other)) == (["1", "2"], ["3"])


def test_rollback_drops_publishes_and_starts_a_new_transaction(channel, queue, transaction):
    publish(transaction, queue, "dropped")
    transaction.tx_rollback()
    publish(transaction, queue, "kept")
    transaction.tx_commit()
    assert drain(channel, queue) == ["kept"]


def test_empty_transaction_commits_and_rolls_back(transaction):
    transaction.tx_commit()
    transaction.tx_rollback()


def test_second_select_keeps_the_open_transaction(channel, queue, transaction):
    publish(transaction, queue, "kept")
    transaction.tx_select()
    transaction.tx_commit()
    assert drain(channel, queue) == ["kept"]


def test_closing_the_channel_rolls_back(channel, queue, transaction):
    publish(channel, queue, "acked")
    transaction.basic_ack(get(transaction, queue).tag)
    publish(transaction, queue, "published")
    transaction.close()
    wait_for_depth(channel, queue, 1)
    assert drain(channel, queue) == ["acked"]


def test_committed_ack_is_final(channel, queue, transaction):
    publish(channel, queue, "acked", "held")
    transaction.basic_ack(get(transaction, queue).tag)
    get(transaction, queue)
    transaction.tx_commit()
    transaction.close()
    wait_for_depth(channel, queue, 1)
    assert drain(channel, queue) == ["held"]


def test_rolled_back_ack_leaves_the_delivery_unsettled_and_not_requeued(
    channel, queue, transaction
):
    publish(channel, queue, "held")
    tag = get(transaction, queue).tag
    transaction.basic_ack(tag)
    transaction.tx_rollback()
    assert depth(channel, queue) == 0
    transaction.basic_reject(tag, requeue=True)
    transaction.tx_commit()
    assert get(channel, queue).text == "held"


def test_requeue_waits_for_the_commit(channel, queue, transaction):
    publish(channel, queue, "held")
    transaction.basic_nack(get(transaction, queue).tag, requeue=True)
    round_trip(transaction)
    assert depth(channel, queue) == 0
    transaction.tx_commit()
    assert get(channel, queue).method.redelivered


def test_acknowledging_twice_fails_before_the_commit(channel, queue, transaction):
    publish(channel, queue, "held")
    transaction.basic_ack(get(transaction, queue).tag)
    with channel_error(transaction, Basic.Ack, 406, "PRECONDITION_FAILED - unknown delivery tag 1"):
        transaction.basic_ack(1)


def test_mandatory_message_is_returned_at_commit(raw):
    raw.call(Tx.Select(), Tx.SelectOk)
    raw.publish(unique("nowhere"), b"lost", mandatory=True)
    raw.call(Basic.Qos(), Basic.QosOk)
    raw.call(Tx.Commit(), Basic.Return)
    assert raw.read_content().body == b"lost"
    raw.expect(Tx.CommitOk)


def test_commit_fails_when_a_full_queue_rejects_a_publish(channel, transaction):
    queue = new_queue(channel, {"x-max-length": 1, "x-overflow": "reject-publish"})
    publish(transaction, queue, "fits", "does not")
    with channel_error(transaction, Tx.Commit, 406, "PRECONDITION_FAILED - partial tx completion"):
        transaction.tx_commit()


@pytest.mark.parametrize("method", [Tx.Commit, Tx.Rollback])
def test_commit_and_rollback_need_a_transaction(raw, method):
    raw.send(method())
    raw.expect_channel_error(method, 406, "PRECONDITION_FAILED - channel is not transactional")


def test_confirming_channel_cannot_become_transactional(channel):
    text = "PRECONDITION_FAILED - cannot switch from confirm to tx mode"
    with channel_error(channel, Tx.Select, 406, text):
        channel.tx_select()


def test_transactional_channel_cannot_start_confirming(transaction):
    text = "PRECONDITION_FAILED - cannot switch from tx to confirm mode"
    with channel_error(transaction, Confirm.Select, 406, text):
        transaction.confirm_delivery()
