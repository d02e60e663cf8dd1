"""Channels: opening, closing, flow, and sharing one socket."""

from harness.amqp import drain, get, unique
from harness.raw_amqp import BODY, frame, header_frame, method_frame
from pika.spec import Basic, Channel, Exchange, Queue


def test_closed_channel_number_can_be_used_afresh(raw):
    raw.new_queue()
    raw.call(Channel.Close(200, "done", 0, 0), Channel.CloseOk)
    raw.call(Channel.Open(), Channel.OpenOk)
    raw.send(Queue.Purge(queue=""))
    raw.expect_channel_error(Queue.Purge, 404, "NOT_FOUND - no previously declared queue")


def test_failed_channel_ignores_what_was_on_its_way_and_spares_the_others(raw, channel, queue):
    raw.call(Channel.Open(), Channel.OpenOk, channel=2)
    raw.send(Basic.Ack(delivery_tag=7))
    raw.publish(queue, b"ignored")
    raw.send(Queue.Delete(queue=queue))
    raw.expect_channel_error(Basic.Ack, 406, "PRECONDITION_FAILED - unknown delivery tag 7")
    raw.call(Basic.Qos(), Basic.QosOk, channel=2)
    raw.call(Channel.Open(), Channel.OpenOk)
    assert drain(channel, queue) == []


def test_closes_that_cross_on_the_wire_are_both_answered(raw):
    raw.write(method_frame(Basic.Ack(7)) + method_frame(Channel.Close(200, "done", 0, 0)))
    raw.expect_channel_error(Basic.Ack, 406, "PRECONDITION_FAILED - unknown delivery tag 7")
    raw.expect(Channel.CloseOk)
    raw.call(Channel.Open(), Channel.OpenOk)


def test_opening_a_channel_twice_closes_the_connection(raw):
    raw.send(Channel.Open())
    raw.expect_connection_error(Channel.Open, 504, "CHANNEL_ERROR - second 'channel.open' seen")


def test_using_an_unopened_channel_closes_the_connection(raw):
    raw.send(Basic.Qos(), channel=2)
    raw.expect_connection_error(Basic.Qos, 504, "CHANNEL_ERROR - expected 'channel.open'")


def test_opening_more_channels_than_negotiated_closes_the_connection(dial):
    client = dial().handshake(channel_max=1)
    client.send(Channel.Open(), channel=2)
    text = "NOT_ALLOWED - number of channels opened (1) has reached the negotiated channel_max (1)"
    client.expect_connection_error(None, 530, text)


def test_flow_can_be_turned_on(raw):
    assert raw.call(Channel.Flow(active=True), Channel.FlowOk).active


def test_turning_flow_off_is_not_implemented(raw):
    raw.send(Channel.Flow(active=False))
    raw.expect_connection_error(Channel.Flow, 540, "NOT_IMPLEMENTED - active=false")


def test_no_wait_methods_act_without_a_reply(raw):
    exchange, queue = unique("exchange"), unique("queue")
    for method in (
        Exchange.Declare(exchange=exchange, type="fanout", nowait=True),
        Exchange.Bind(destination=exchange, source=exchange, nowait=True),
        Exchange.Unbind(destination=exchange, source=exchange, nowait=True),
        Queue.Declare(queue=queue, nowait=True),
        Queue.Bind(queue=queue, exchange=exchange, nowait=True),
        Queue.Purge(queue=queue, nowait=True),
        Basic.Consume(queue=queue, consumer_tag="quiet", nowait=True),
    ):
        raw.send(method)
    raw.publish("", b"heard", exchange=exchange)
    raw.expect(Basic.Deliver)
    assert raw.read_content().body == b"heard"
    raw.send(Basic.Cancel("quiet", nowait=True))
    raw.send(Queue.Delete(queue=queue, nowait=True))
    raw.send(Exchange.Delete(exchange=exchange, nowait=True))
    raw.call(Basic.Qos(), Basic.QosOk)


def test_replies_keep_their_order_when_some_wait_for_the_disk(raw):
    names = [unique("queue") for _ in range(6)]
    declares = [Queue.Declare(queue=name, durable=at % 2 == 0) for at, name in enumerate(names)]
    raw.write(b"".join(map(method_frame, declares)))
    assert [raw.expect(Queue.DeclareOk).queue for _ in names] == names


def test_content_frames_of_two_channels_may_interleave(raw, channel, queue):
    raw.call(Channel.Open(), Channel.OpenOk, channel=2)
    for number in (1, 2):
        raw.send(Basic.Publish(routing_key=queue), channel=number)
    raw.write(header_frame(2, channel=1) + header_frame(2, channel=2))
    for number, piece in [(1, b"a"), (2, b"x"), (2, b"y"), (1, b"b")]:
        raw.write(frame(BODY, number, piece))
    assert {get(channel, queue).text for _ in range(2)} == {"ab", "xy"}


def test_frames_may_arrive_a_byte_at_a_time(raw, channel, queue):
    data = (
        method_frame(Basic.Publish(routing_key=queue)) + header_frame(4) + frame(BODY, 1, b"drip")
    )
    for byte in data:
        raw.write(bytes([byte]))
    assert get(channel, queue).text == "drip"


def test_error_of_an_unconfirmed_publish_comes_even_if_no_call_follows(raw):
    raw.send(Basic.Publish(exchange="no-such-exchange"))
    raw.write(header_frame(0))
    assert raw.expect(Channel.Close).reply_code == 404
