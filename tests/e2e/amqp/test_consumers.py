"""Who gets a message: round-robin, priorities, exclusive and single active consumers."""

import re

from harness.amqp import (
    Consumer,
    bound_queue,
    channel_error,
    depth,
    drain,
    get,
    new_exchange,
    new_queue,
    publish,
    texts,
    wait_for_depth,
)
from harness.waiting import wait_until
from pika.spec import Basic, Queue

SINGLE_ACTIVE = {"x-single-active-consumer": True}


def test_consumer_gets_the_backlog_and_then_new_messages_in_order(channel, queue):
    bodies = [str(number) for number in range(200)]
    publish(channel, queue, *bodies[:100])
    consumer = Consumer(channel, queue, consumer_tag="till-7")
    publish(channel, queue, *bodies[100:])
    messages = consumer.wait_for(200)
    assert texts(messages) == bodies
    first = messages[0].method
    assert (first.consumer_tag, first.exchange, first.routing_key) == ("till-7", "", queue)
    assert not first.redelivered


def test_server_names_a_consumer_without_a_tag(raw):
    consume = Basic.Consume(queue=raw.new_queue())
    first, second = (raw.call(consume, Basic.ConsumeOk).consumer_tag for _ in range(2))
    assert re.fullmatch(r"amq\.ctag-[\w-]{22}", first)
    assert first != second


def test_consume_ok_comes_before_the_first_delivery(raw, channel, queue):
    publish(channel, queue, "waiting")
    raw.call(Basic.Consume(queue=queue), Basic.ConsumeOk)
    raw.expect(Basic.Deliver)


def test_reusing_a_consumer_tag_closes_the_connection(raw):
    consume = Basic.Consume(queue=raw.new_queue(), consumer_tag="twin")
    raw.call(consume, Basic.ConsumeOk)
    raw.send(consume)
    text = "NOT_ALLOWED - attempt to reuse consumer tag 'twin'"
    raw.expect_connection_error(Basic.Consume, 530, text)


def test_consumers_take_turns(connection, channel, queue):
    consumers = [Consumer(connection.channel(), queue) for _ in range(3)]
    publish(channel, queue, *"abcdef")
    shares = [texts(consumer.wait_for(2)) for consumer in consumers]
    assert shares == [["a", "d"], ["b", "e"], ["c", "f"]]


def test_cancelled_consumer_gets_nothing_more_and_keeps_what_it_holds(channel, queue):
    consumer = Consumer(channel, queue)
    publish(channel, queue, "held")
    [held] = consumer.wait_for(1)
    consumer.cancel()
    publish(channel, queue, "later")
    assert drain(channel, queue) == ["later"]
    channel.basic_reject(held.tag, requeue=True)
    assert get(channel, queue).text == "held"


def test_cancelling_an_unknown_tag_succeeds(raw):
    assert raw.call(Basic.Cancel("nobody"), Basic.CancelOk).consumer_tag == "nobody"


def test_deleting_a_queue_sends_a_cancel_notice_and_frees_the_tag(raw, channel, queue):
    raw.call(Basic.Consume(queue=queue, consumer_tag="till-7"), Basic.ConsumeOk)
    channel.queue_delete(queue)
    notice = raw.expect(Basic.Cancel)
    assert (notice.consumer_tag, notice.nowait) == ("till-7", True)
    raw.call(Basic.Consume(queue=raw.new_queue(), consumer_tag="till-7"), Basic.ConsumeOk)


def test_client_without_the_capability_gets_no_cancel_notice(dial, channel, queue):
    client = dial()
    client.log_in(capabilities={})
    client.tune()
    client.open()
    client.call(Basic.Consume(queue=queue), Basic.ConsumeOk)
    channel.queue_delete(queue)
    client.call(Queue.Declare(exclusive=True), Queue.DeclareOk)


def test_lower_priority_consumer_gets_only_what_the_higher_has_no_room_for(
    connection, channel, queue
):
    low = Consumer(connection.channel(), queue, arguments={"x-priority": -1})
    limited = connection.channel()
    limited.basic_qos(prefetch_count=2)
    high = Consumer(limited, queue, arguments={"x-priority": 5})
    publish(channel, queue, *"abcd")
    assert texts(high.wait_for(2)) == ["a", "b"]
    assert texts(low.wait_for(2)) == ["c", "d"]


def test_consumers_of_the_highest_priority_take_turns(channel, queue):
    Consumer(channel, queue)
    equals = [Consumer(channel, queue, arguments={"x-priority": 1}) for _ in range(2)]
    publish(channel, queue, *"abcd")
    assert [texts(consumer.wait_for(2)) for consumer in equals] == [["a", "c"], ["b", "d"]]


def test_consumer_priority_must_be_an_integer(channel, queue):
    text = (
        f"PRECONDITION_FAILED - invalid arg 'x-priority' for queue '{queue}' in vhost '/': "
        '"expected integer, got longstr"'
    )
    with channel_error(channel, Basic.Consume, 406, text):
        Consumer(channel, queue, arguments={"x-priority": "high"})


def in_exclusive_use(queue):
    return f"ACCESS_REFUSED - queue '{queue}' in vhost '/' in exclusive use"


def test_exclusive_consumer_keeps_others_out_until_it_leaves(connection, channel, queue):
    owner = Consumer(channel, queue, exclusive=True)
    other = connection.channel()
    with channel_error(other, Basic.Consume, 403, in_exclusive_use(queue)):
        Consumer(other, queue)
    owner.cancel()
    Consumer(connection.channel(), queue)


def test_exclusive_consumer_is_refused_where_others_consume(channel, queue):
    Consumer(channel, queue)
    with channel_error(channel, Basic.Consume, 403, in_exclusive_use(queue)):
        Consumer(channel, queue, exclusive=True)


def test_single_active_consumer_gets_everything_until_it_cancels(channel):
    queue = new_queue(channel, SINGLE_ACTIVE)
    first, second = Consumer(channel, queue), Consumer(channel, queue)
    publish(channel, queue, "a", "b")
    assert texts(first.wait_for(2)) == ["a", "b"]
    first.cancel()
    publish(channel, queue, "c")
    assert texts(second.wait_for(1)) == ["c"]


def test_standby_consumer_waits_even_when_the_active_one_is_full(connection, channel):
    queue = new_queue(channel, SINGLE_ACTIVE)
    limited = connection.channel()
    limited.basic_qos(prefetch_count=1)
    active, standby = Consumer(limited, queue), Consumer(channel, queue)
    publish(channel, queue, "a", "b")
    active.wait_for(1)
    assert depth(channel, queue) == 1
    assert standby.poll() == []


def test_standby_consumer_takes_over_the_deliveries_of_a_dead_one(raw, channel):
    queue = new_queue(channel, SINGLE_ACTIVE)
    raw.call(Basic.Consume(queue=queue), Basic.ConsumeOk)
    standby = Consumer(channel, queue)
    publish(channel, queue, "a", "b")
    wait_for_depth(channel, queue, 0)
    raw.close()
    messages = standby.wait_for(2)
    assert texts(messages) == ["a", "b"]
    assert all(message.method.redelivered for message in messages)


def test_consumer_count_falls_when_a_socket_drops(raw, channel, queue):
    def consumer_count():
        return channel.queue_declare(queue, passive=True).method.consumer_count

    raw.call(Basic.Consume(queue=queue), Basic.ConsumeOk)
    assert consumer_count() == 1
    raw.close()
    wait_until(lambda: consumer_count() == 0, "the consumer to go")


def test_burst_to_many_connections_reaches_each_whole_and_in_order(connect):
    sender = connect().channel()
    exchange = new_exchange(sender, "fanout", auto_delete=True)
    channels = [connect().channel() for _ in range(40)]
    consumers = [Consumer(each, bound_queue(each, exchange), auto_ack=True) for each in channels]
    bodies = [str(number).ljust(8000) for number in range(60)]
    sender.tx_select()
    for start in range(0, len(bodies), 20):
        publish(sender, "", *bodies[start : start + 20], exchange=exchange)
        sender.tx_commit()
    consumers.pop().channel.connection.discard()
    for consumer in consumers:
        assert texts(consumer.wait_for(len(bodies))) == bodies
