"""One client cannot take the broker's memory or hold its sockets."""

import pytest
from harness.amqp import channel_error, drain, get, new_queue, publish
from harness.raw_amqp import BODY, PROTOCOL_HEADER, frame, header_frame
from pika.spec import Basic, Channel, Confirm

MIB = 1 << 20
MAX_MESSAGE_SIZE = 16 * MIB
MOST_GROWTH = 96 * MIB


def too_large(size, limit=MAX_MESSAGE_SIZE):
    return f"PRECONDITION_FAILED - message size {size} is larger than configured max size {limit}"


@pytest.fixture
def measured_broker(new_broker):
    # AddressSanitizer would otherwise hold back 256 MiB of freed memory.
    return new_broker(environment={"ASAN_OPTIONS": "quarantine_size_mb=1"}).start()


def expect_service(connection):
    channel = connection.confirming_channel()
    queue = new_queue(channel)
    publish(channel, queue, "still served")
    assert drain(channel, queue) == ["still served"]


def test_message_over_the_limit_closes_only_its_channel(connection, channel, queue):
    with channel_error(channel, Basic.Publish, 406, too_large(MAX_MESSAGE_SIZE + 1)):
        publish(channel, queue, bytes(MAX_MESSAGE_SIZE + 1))
    expect_service(connection)


@pytest.mark.waybill_only
@pytest.mark.parametrize("size", [MAX_MESSAGE_SIZE + 1, 2**32, 2**64 - 1])
def test_message_over_the_limit_is_refused_before_its_body_is_sent(raw, queue, size):
    raw.send(Basic.Publish(routing_key=queue))
    raw.write(header_frame(size))
    raw.expect_channel_error(Basic.Publish, 406, too_large(size))
    raw.call(Channel.Open(), Channel.OpenOk)


@pytest.mark.waybill_only
def test_message_size_limit_is_configurable(new_broker, connect):
    broker = new_broker(config='[limits]\nmax_message_size = "1MiB"\n').start()
    channel = connect(broker).confirming_channel()
    queue = new_queue(channel)
    publish(channel, queue, bytes(MIB))
    assert len(get(channel, queue).body) == MIB
    with channel_error(channel, Basic.Publish, 406, too_large(MIB + 1, MIB)):
        publish(channel, queue, bytes(MIB + 1))


@pytest.mark.waybill_only
def test_claimed_body_sizes_cost_no_memory(measured_broker, dial):
    ceiling = measured_broker.anonymous_memory_bytes() + MOST_GROWTH
    client = dial(measured_broker).handshake()
    for number in range(2, 200):
        client.call(Channel.Open(), Channel.OpenOk, channel=number)
        client.send(Basic.Publish(routing_key="nowhere"), channel=number)
        client.write(header_frame(MAX_MESSAGE_SIZE, channel=number) + frame(BODY, number, b"x"))
    client.call(Basic.Qos(), Basic.QosOk)
    assert measured_broker.anonymous_memory_bytes() < ceiling


@pytest.mark.waybill_only
def test_sockets_that_stall_in_the_handshake_are_closed(new_broker, dial, connect):
    broker = new_broker(config='[amqp]\nhandshake_timeout = "1s"\n').start()
    established = connect(broker)
    silent, partial, greeted, logged_in = (dial(broker) for _ in range(4))
    partial.write(PROTOCOL_HEADER[:5])
    greeted.greet()
    logged_in.log_in()
    for client in (silent, partial, greeted, logged_in):
        client.read_to_end()
    expect_service(established)


@pytest.mark.waybill_only
@pytest.mark.timeout(180)
@pytest.mark.parametrize("no_ack", [True, False], ids=["auto-ack", "unlimited-prefetch"])
def test_consumer_that_stops_reading_costs_bounded_memory(measured_broker, dial, connect, no_ack):
    ceiling = measured_broker.anonymous_memory_bytes() + MOST_GROWTH
    stalled = dial(measured_broker).handshake()
    queue = stalled.new_queue()
    stalled.call(Basic.Consume(queue=queue, no_ack=no_ack), Basic.ConsumeOk)
    publisher = dial(measured_broker).handshake()
    publisher.call(Confirm.Select(), Confirm.SelectOk)

    body, batch = bytes(MIB // 16), 160
    for sent in range(0, 300 * MIB // len(body), batch):
        for _ in range(batch):
            publisher.publish(queue, body)
        publisher.expect_confirms(sent + batch, first=sent + 1)
        assert measured_broker.anonymous_memory_bytes() < ceiling

    expect_service(connect(measured_broker))
    stalled.close()
    connect(measured_broker).channel().queue_delete(queue)
