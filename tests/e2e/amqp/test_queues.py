"""The life of a queue: naming, ownership, purging, deletion and expiry."""

import re

import pytest
from harness.amqp import (
    Consumer,
    channel_error,
    drain,
    get,
    new_exchange,
    new_queue,
    publish,
    queue_exists,
    try_get,
    unique,
    wait_for_depth,
)
from harness.waiting import let_pass, wait_until
from pika.exceptions import NackError, UnroutableError
from pika.spec import Basic, Queue

OPERATIONS = {
    "passive-declare": (Queue.Declare, lambda channel, name: channel.queue_declare(name, True)),
    "bind": (Queue.Bind, lambda channel, name: channel.queue_bind(name, "amq.direct", "key")),
    "purge": (Queue.Purge, lambda channel, name: channel.queue_purge(name)),
    "get": (Basic.Get, try_get),
    "consume": (Basic.Consume, Consumer),
}
OPERATIONS_THAT_ALLOW_A_MISSING_QUEUE = {
    "declare": (Queue.Declare, lambda channel, name: channel.queue_declare(name, exclusive=True)),
    "delete": (Queue.Delete, lambda channel, name: channel.queue_delete(name)),
}
ALL_OPERATIONS = OPERATIONS | OPERATIONS_THAT_ALLOW_A_MISSING_QUEUE


def wait_until_gone(connection, queue):
    wait_until(lambda: not queue_exists(connection, queue), f"{queue} to go")


def test_declare_reports_ready_messages_and_consumers(channel, queue):
    publish(channel, queue, "1", "2", "3")
    channel.basic_qos(prefetch_count=1)
    Consumer(channel, queue).wait_for(1)
    reply = channel.queue_declare(queue).method
    assert (reply.queue, reply.message_count, reply.consumer_count) == (queue, 2, 1)


def test_server_names_a_queue_declared_without_a_name(channel):
    first, second = (channel.queue_declare("", exclusive=True).method.queue for _ in range(2))
    assert re.fullmatch(r"amq\.gen-[\w-]{22}", first)
    assert first != second
    publish(channel, first, "hello")
    assert drain(channel, first) == ["hello"]


def test_name_may_be_255_bytes_of_any_script(channel):
    name = unique("q") + "я" * 120 + "/"
    assert channel.queue_declare(name).method.queue == name
    publish(channel, name, "hello")
    assert drain(channel, name) == ["hello"]


def test_line_breaks_are_stripped_from_a_name(raw):
    name = unique("queue")
    assert raw.call(Queue.Declare(queue=f"{name}\r\n"), Queue.DeclareOk).queue == name


def test_new_names_may_not_start_with_amq(channel):
    text = "ACCESS_REFUSED - queue name 'amq.mine' contains reserved prefix 'amq.*'"
    with channel_error(channel, Queue.Declare, 403, text):
        channel.queue_declare("amq.mine")


@pytest.mark.parametrize("operation", OPERATIONS)
def test_missing_queue_is_not_found(channel, operation):
    method, attempt = OPERATIONS[operation]
    name = unique("missing")
    with channel_error(channel, method, 404, f"NOT_FOUND - no queue '{name}' in vhost '/'"):
        attempt(channel, name)


@pytest.mark.waybill_only
@pytest.mark.parametrize("start", ["", "x"])
def test_long_error_text_is_cut_between_characters(raw, start):
    name = start + "я" * 125
    raw.send(Queue.Declare(queue=name, passive=True))
    close = raw.read_method()
    assert (close.reply_code, close.class_id, close.method_id) == (404, 50, 10)
    # pika leaves a text as bytes if it is not valid UTF-8.
    assert isinstance(close.reply_text, str)
    assert re.fullmatch(rf"NOT_FOUND - no queue '{start}я{{110,}}(\.\.\.)?", close.reply_text)


def test_empty_name_means_the_queue_last_declared_on_the_channel(connection, channel):
    new_queue(channel)
    queue = new_queue(channel)
    new_queue(connection.channel())
    publish(channel, queue, "got", "purged")
    assert get(channel, "", auto_ack=True).text == "got"
    assert channel.queue_purge("").method.message_count == 1
    publish(channel, queue, "consumed")
    assert Consumer(channel, "").wait_for(1)[0].text == "consumed"
    channel.queue_delete("")
    assert not queue_exists(connection, queue)


def test_empty_name_and_empty_key_bind_by_the_last_queue_name(channel, queue):
    exchange = new_exchange(channel)
    channel.queue_bind("", exchange, "")
    publish(channel, queue, "by name", exchange=exchange)
    publish(channel, "", "by empty key", exchange=exchange)
    assert drain(channel, queue) == ["by name"]


@pytest.mark.parametrize("operation", ["bind", "purge", "get", "consume", "delete"])
def test_empty_name_needs_an_earlier_declare(channel, operation):
    method, attempt = ALL_OPERATIONS[operation]
    with channel_error(channel, method, 404, "NOT_FOUND - no previously declared queue"):
        attempt(channel, "")


@pytest.mark.parametrize("operation", ALL_OPERATIONS)
def test_exclusive_queue_is_locked_to_other_connections(connect, channel, operation):
    method, attempt = ALL_OPERATIONS[operation]
    queue = new_queue(channel, exclusive=True)
    other = connect().channel()
    text = (
        f"RESOURCE_LOCKED - cannot obtain exclusive access to locked queue '{queue}' in vhost '/'. "
        "It could be originally declared on another connection or the exclusive property value "
        "does not match that of the original declaration."
    )
    with channel_error(other, method, 405, text):
        attempt(other, queue)


def test_exclusive_queue_serves_its_whole_connection_and_any_publisher(connect, connection):
    with connection.channel() as declaring:
        queue = new_queue(declaring, exclusive=True)
    publish(connect().confirming_channel(), queue, "reply")
    assert drain(connection.channel(), queue) == ["reply"]


def test_exclusive_queue_goes_when_its_connection_closes(connect, connection):
    owner = connect()
    queue = new_queue(owner.channel(), exclusive=True, durable=True)
    owner.close()
    wait_until_gone(connection, queue)


def test_exclusive_queue_goes_when_its_socket_drops(raw, connection):
    queue = raw.new_queue(exclusive=True)
    raw.close()
    wait_until_gone(connection, queue)


def test_auto_delete_queue_goes_with_its_last_consumer(connection, channel):
    queue = new_queue(channel, auto_delete=True)
    first, second = Consumer(channel, queue), Consumer(connection.channel(), queue)
    first.cancel()
    assert queue_exists(connection, queue)
    second.channel.close()
    wait_until_gone(connection, queue)


def test_auto_delete_queue_stays_until_it_has_had_a_consumer(connection):
    with connection.confirming_channel() as channel:
        queue = new_queue(channel, auto_delete=True)
        publish(channel, queue, "got")
        assert drain(channel, queue) == ["got"]
    assert queue_exists(connection, queue)


def test_purge_removes_ready_messages_and_spares_unacknowledged_ones(channel, queue):
    publish(channel, queue, "held", "ready", "ready")
    held = get(channel, queue)
    assert channel.queue_purge(queue).method.message_count == 2
    channel.basic_reject(held.tag, requeue=True)
    wait_for_depth(channel, queue, 1)
    assert drain(channel, queue) == ["held"]


def test_delete_reports_the_messages_that_it_removed(connection, channel, queue):
    publish(channel, queue, "1", "2")
    assert channel.queue_delete(queue).method.message_count == 2
    assert not queue_exists(connection, queue)


def test_deleting_a_missing_queue_succeeds(channel):
    assert channel.queue_delete(unique("missing")).method.message_count == 0


def test_delete_if_empty_refuses_a_queue_with_messages(channel, queue):
    publish(channel, queue, "precious")
    text = f"PRECONDITION_FAILED - queue '{queue}' in vhost '/' not empty"
    with channel_error(channel, Queue.Delete, 406, text):
        channel.queue_delete(queue, if_empty=True)


def test_delete_if_unused_refuses_a_queue_with_consumers(channel, queue):
    Consumer(channel, queue)
    text = f"PRECONDITION_FAILED - queue '{queue}' in vhost '/' in use"
    with channel_error(channel, Queue.Delete, 406, text):
        channel.queue_delete(queue, if_unused=True)


def test_delivery_from_a_deleted_queue_can_be_settled_and_never_reaches_its_heir(channel, queue):
    publish(channel, queue, "acked", "requeued")
    acked, requeued = get(channel, queue), get(channel, queue)
    channel.queue_delete(queue)
    channel.queue_declare(queue)
    channel.basic_ack(acked.tag)
    channel.basic_reject(requeued.tag, requeue=True)
    publish(channel, queue, "new")
    assert drain(channel, queue) == ["new"]


def wait_for_expiry(channel, queue):
    """Watches by publishing, because a passive declare would count as using the queue."""

    def is_unroutable():
        try:
            channel.basic_publish("", queue, "anyone there?", mandatory=True)
        except UnroutableError:
            return True
        except NackError:
            pass  # RabbitMQ's answer when the queue goes while the message is on its way.
        return False

    wait_until(is_unroutable, f"{queue} to expire")


def test_unused_queue_expires_even_while_messages_arrive(connection, channel):
    queue = new_queue(channel, {"x-expires": 100})
    wait_for_expiry(channel, queue)
    assert not queue_exists(connection, queue)


def test_queue_does_not_expire_until_its_consumer_leaves(connection, channel):
    queue = new_queue(channel, {"x-expires": 700})
    consumer = Consumer(channel, queue)
    let_pass(1)
    assert queue_exists(connection, queue)
    consumer.cancel()
    wait_for_expiry(channel, queue)


def test_get_and_declare_put_off_expiry(connection, channel):
    arguments = {"x-expires": 1000}
    polled, redeclared = new_queue(channel, arguments), new_queue(channel, arguments)
    publish(channel, redeclared, "kept")
    for _ in range(15):
        let_pass(0.1)
        try_get(channel, polled)
        channel.queue_declare(redeclared, arguments=arguments)
    assert queue_exists(connection, polled)
    assert drain(channel, redeclared) == ["kept"]
