"""Replies through the pseudo-queue amq.rabbitmq.reply-to."""

import pytest
from harness.amqp import Consumer, channel_error, get, publish, queue_exists, texts
from harness.waiting import wait_until
from pika.spec import Basic

REPLY_TO = "amq.rabbitmq.reply-to"


def ask(channel, queue):
    """Sends a request, and returns the consumer that awaits its reply."""
    replies = Consumer(channel, REPLY_TO, auto_ack=True)
    publish(channel, queue, "request", reply_to=REPLY_TO)
    return replies


def test_reply_reaches_the_requester(connect, channel, queue):
    replies = ask(connect().channel(), queue)
    address = get(channel, queue).properties.reply_to
    assert address.startswith(f"{REPLY_TO}.")
    publish(channel, address, "part 1", "part 2", correlation_id="c-1")
    first, second = replies.wait_for(2)
    assert texts([first, second]) == ["part 1", "part 2"]
    assert (first.method.routing_key, first.properties.correlation_id) == (address, "c-1")


def test_each_channel_has_its_own_address(connection, channel, queue):
    requesters = [ask(connection.confirming_channel(), queue) for _ in range(2)]
    for answer in ("first", "second"):
        publish(channel, get(channel, queue).properties.reply_to, answer)
    assert [texts(replies.wait_for(1)) for replies in requesters] == [["first"], ["second"]]


def test_mandatory_reply_to_a_waiting_requester_is_not_returned(connect, channel, queue):
    replies = ask(connect().channel(), queue)
    channel.basic_publish("", get(channel, queue).properties.reply_to, "reply", mandatory=True)
    assert texts(replies.wait_for(1)) == ["reply"]


def test_declaring_the_address_tells_whether_the_requester_is_still_there(
    connect, connection, channel, queue
):
    replies = ask(connect().channel(), queue)
    address = get(channel, queue).properties.reply_to
    status = channel.queue_declare(address, passive=True).method
    assert (status.message_count, status.consumer_count) == (0, 1)
    replies.channel.close()
    wait_until(lambda: not queue_exists(connection, address), "the address to go")
    publish(channel, address, "dropped without an error")


def test_channel_can_ask_again_after_cancelling(connection, channel, queue):
    requester = connection.confirming_channel()
    ask(requester, queue).cancel()
    get(channel, queue)
    replies = ask(requester, queue)
    publish(channel, get(channel, queue).properties.reply_to, "reply")
    assert texts(replies.wait_for(1)) == ["reply"]


@pytest.mark.parametrize("elsewhere", [False, True], ids=["none", "on-another-channel"])
def test_request_needs_a_reply_consumer_on_its_channel(connection, channel, queue, elsewhere):
    if elsewhere:
        Consumer(connection.channel(), REPLY_TO, auto_ack=True)
    text = "PRECONDITION_FAILED - fast reply consumer does not exist"
    with channel_error(channel, Basic.Publish, 406, text):
        publish(channel, queue, "request", reply_to=REPLY_TO)


def test_reply_consumer_must_not_acknowledge(channel):
    text = "PRECONDITION_FAILED - reply consumer cannot acknowledge"
    with channel_error(channel, Basic.Consume, 406, text):
        Consumer(channel, REPLY_TO)


def test_channel_has_at_most_one_reply_consumer(channel):
    Consumer(channel, REPLY_TO, auto_ack=True)
    text = "PRECONDITION_FAILED - reply consumer already set"
    with channel_error(channel, Basic.Consume, 406, text):
        Consumer(channel, REPLY_TO, auto_ack=True)
