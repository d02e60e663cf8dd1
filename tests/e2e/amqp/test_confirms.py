"""What a publisher hears back: confirms and returns."""

import pytest
from harness.amqp import PERSISTENT, depth, drain, new_exchange, unique
from pika import BasicProperties
from pika.exceptions import UnroutableError
from pika.spec import Basic, Confirm

PERSISTENT_PROPERTIES = b"".join(BasicProperties(delivery_mode=PERSISTENT).encode())


@pytest.fixture
def confirming(raw):
    raw.call(Confirm.Select(), Confirm.SelectOk)
    return raw


def test_every_publish_is_confirmed_exactly_once(raw, channel):
    durable, transient = raw.new_queue(durable=True), raw.new_queue()
    raw.call(Confirm.Select(), Confirm.SelectOk)
    for _ in range(200):
        raw.publish(durable, b"on disk", PERSISTENT_PROPERTIES)
        raw.publish(transient, b"in memory")
        raw.publish(unique("nowhere"), b"unroutable")
    raw.expect_confirms(600)
    raw.call(Basic.Qos(), Basic.QosOk)
    assert (depth(channel, durable), depth(channel, transient)) == (200, 200)


def test_numbering_starts_at_select_and_a_second_select_does_not_reset_it(raw, queue):
    raw.publish(queue, b"unconfirmed")
    for number in (1, 2):
        raw.call(Confirm.Select(), Confirm.SelectOk)
        raw.publish(queue, b"confirmed")
        assert raw.expect(Basic.Ack).delivery_tag == number


def test_select_with_no_wait_has_no_reply(raw, queue):
    raw.send(Confirm.Select(nowait=True))
    raw.publish(queue, b"confirmed")
    raw.expect_confirms(1)


def test_confirm_does_not_wait_for_a_consumer_to_acknowledge(dial, confirming):
    consumer = dial().handshake()
    queue = consumer.new_queue(durable=True)
    consumer.call(Basic.Consume(queue=queue), Basic.ConsumeOk)
    confirming.publish(queue, b"held", PERSISTENT_PROPERTIES)
    confirming.expect_confirms(1)


def test_unroutable_mandatory_message_is_returned_whole_before_its_confirm(confirming, channel):
    exchange = new_exchange(channel)
    confirming.publish("key", b"lost", PERSISTENT_PROPERTIES, exchange=exchange, mandatory=True)
    returned = confirming.expect(Basic.Return)
    assert (returned.reply_code, returned.reply_text) == (312, "NO_ROUTE")
    assert (returned.exchange, returned.routing_key) == (exchange, "key")
    content = confirming.read_content()
    assert (content.properties, content.body) == (PERSISTENT_PROPERTIES, b"lost")
    confirming.expect_confirms(1)


def test_mandatory_message_is_returned_without_confirm_mode(raw):
    raw.publish(unique("nowhere"), b"lost", mandatory=True)
    assert raw.expect(Basic.Return).reply_code == 312
    assert raw.read_content().body == b"lost"


def test_mandatory_message_is_returned_only_once_its_queue_is_gone(channel, queue):
    channel.basic_publish("", queue, "routed", mandatory=True)
    assert drain(channel, queue) == ["routed"]
    channel.queue_delete(queue)
    with pytest.raises(UnroutableError):
        channel.basic_publish("", queue, "returned", mandatory=True)


def test_immediate_flag_is_not_implemented(raw, queue):
    raw.publish(queue, b"now", immediate=True)
    raw.expect_connection_error(Basic.Publish, 540, "NOT_IMPLEMENTED - immediate=true")
