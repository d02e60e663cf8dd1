"""What a client sees when its queues are on other nodes, and when they change hands."""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pika
import pytest
from harness.amqp import (
    Consumer,
    dead_letter_to,
    depth,
    drain,
    get,
    new_exchange,
    new_queue,
    publish,
    queue_exists,
    texts,
    wait_for_depth,
)
from harness.api import path
from harness.raw_amqp import RawClient, header_frame, method_frame
from harness.waiting import wait_until
from pika.spec import Basic

KEPT = {"delivery_mode": 2}


def queue_away_from(cluster, *nodes, arguments=None):
    """A durable queue whose home is none of those nodes, and that home."""
    for queue in cluster.queue_on_each_journal(arguments):
        if (home := cluster.home_of(queue)) not in nodes:
            return queue, home
    raise AssertionError("the other nodes hold no journal")


@pytest.mark.timeout(400)
def test_the_tests_of_amqp_and_stomp_pass_through_a_node(cluster, tmp_path):
    tests = Path(__file__).parents[1]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--shared-only"]
    port = cluster.others(cluster.holder(0))[0].amqp_port
    # A channel's limit holds for each journal by itself, and 4,096 queues are as many commits.
    command += ["-k", "not channel_limit and not 4096"]
    # A receipt may pass a delivery from another node, which `arrived` takes for the last word.
    stomp = [file for file in tests.glob("stomp/test_*.py") if ".arrived(" not in file.read_text()]
    ran = subprocess.run(
        [*command, f"--basetemp={tmp_path / 'inner'}", tests / "amqp", tests / "amqp1", *stomp],
        env=os.environ | {"WAYBILL_TEST_AMQP_PORT": str(port)},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stdout[-8000:]


def test_a_binding_that_is_confirmed_on_one_node_holds_on_all(cluster, connect):
    channels = [connect(node).confirming_channel() for node in cluster.nodes]
    for number in range(30):
        binder, publisher, taker = (channels[(number + step) % 3] for step in range(3))
        exchange, queue = new_exchange(binder), new_queue(binder)
        binder.queue_bind(queue, exchange, "key")
        publisher.basic_publish(exchange, "key", b"routed", mandatory=True)
        assert drain(taker, queue) == ["routed"]
        binder.queue_delete(queue)
        with pytest.raises(pika.exceptions.UnroutableError):
            publisher.basic_publish(exchange, "key", b"lost", mandatory=True)


def test_a_cancel_does_not_overtake_what_was_published_before_it(cluster):
    with closing(RawClient(cluster.nodes[0].amqp_port)) as client:
        client.handshake()
        for queue in cluster.queue_on_each_journal():
            client.call(Basic.Consume(queue=queue, consumer_tag="leaving"), Basic.ConsumeOk)
            message = method_frame(Basic.Publish(routing_key=queue)) + header_frame(0)
            client.write(10 * message + method_frame(Basic.Cancel("leaving")))
            for _ in range(10):
                client.expect(Basic.Deliver)
                client.read_content()
            client.expect(Basic.CancelOk)


def test_a_consumer_and_a_publisher_outlive_their_queues_node(cluster, connect):
    own = cluster.holder(0)
    queue, home = queue_away_from(cluster, own)
    publisher = connect(own).confirming_channel()
    publish(publisher, queue, "acknowledged", "held", **KEPT)
    consuming = connect(own).channel()
    consumer = Consumer(consuming, queue)
    acknowledged, held = consumer.wait_for(2)
    consuming.basic_ack(acknowledged.tag)
    consumer.cancel()  # its answer vouches for the acknowledgement
    consumer = Consumer(consuming, queue)

    home.kill()
    publish(publisher, queue, "later", **KEPT)

    again, later = consumer.wait_for(2)
    assert (again.text, again.method.redelivered, later.text) == ("held", True, "later")
    consuming.basic_ack(held.tag)  # void, and no error
    consuming.basic_ack(later.tag, multiple=True)
    depth(consuming, queue)
    consuming.close()
    assert drain(publisher, queue) == []


def test_what_a_lost_node_delivered_but_had_not_stored_comes_again_as_redelivered(
    new_cluster, database, connect
):
    cluster = new_cluster(count=2, journals=2).start()
    own = cluster.holder(0)
    queue, home = queue_away_from(cluster, own)
    consumer = Consumer(connect(own).channel(), queue)
    holds_commits_back = "UPDATE waybill.journals SET run = run WHERE number = 1"
    with database.transaction(holds_commits_back):
        publish(connect(own).channel(), queue, "once", **KEPT)
        consumer.wait_for(1)
        home.kill()
        seen = [(each.text, each.method.redelivered) for each in consumer.wait_for(2)]
    assert seen == [("once", False), ("once", True)]


def test_a_transaction_whose_deliveries_went_back_is_never_confirmed(cluster, connect):
    own = cluster.holder(0)
    queue, home = queue_away_from(cluster, own)
    other = connect(own).confirming_channel()
    publish(other, queue, "once", **KEPT)
    transaction = connect(own).channel()
    transaction.tx_select()
    transaction.basic_ack(get(transaction, queue).tag)
    publish(transaction, queue, "its answer", **KEPT)

    home.kill()
    cluster.settle()

    with pytest.raises(pika.exceptions.AMQPConnectionError):
        transaction.tx_commit()
    assert drain(other, queue) == ["once"]


def test_dead_letters_for_a_dead_node_wait_on_disk_and_arrive_once(new_cluster, connect):
    cluster = new_cluster(lease="2s").start()
    own = cluster.holder(0)
    target, far = queue_away_from(cluster, own)
    source, near = queue_away_from(cluster, own, far, arguments=dead_letter_to(target))
    bodies = [str(number) for number in range(50)]
    channel = connect(own).confirming_channel()
    publish(channel, source, *bodies, **KEPT)
    last = Consumer(channel, source).wait_for(len(bodies))[-1]

    with far.frozen():
        channel.basic_nack(last.tag, multiple=True, requeue=False)
        own.api.wait_for(path("queues", "/", source), messages=0)
        near.kill()
        cluster.settle()

    channel = connect(own).channel()
    wait_for_depth(channel, target, len(bodies))
    assert (drain(channel, target), drain(channel, source)) == (bodies, [])


def test_exclusive_queues_end_with_their_clients_node(cluster, connect):
    own = cluster.holder(0)
    doomed, spared = cluster.others(own)
    names = [new_queue(connect(node).channel(), exclusive=True) for node in (doomed, spared)]
    assert [cluster.home_of(name) for name in names] == [doomed, spared]
    with pytest.raises(pika.exceptions.ChannelClosedByBroker, match="RESOURCE_LOCKED"):
        connect(own).channel().queue_declare(names[0], passive=True)

    doomed.kill()

    wait_until(lambda: not own.api.exists(path("queues", "/", names[0])), "it to go")
    assert not queue_exists(connect(spared), names[0])
    assert own.api.exists(path("queues", "/", names[1]))


def test_the_duplicate_filter_is_the_same_through_every_node_and_outlives_one(cluster, connect):
    main = cluster.holder(0)
    queue, home = queue_away_from(cluster, main)
    marked = KEPT | {"headers": {"_AMQ_DUPL_ID": "receipt-1"}}
    for node in cluster.nodes:
        publish(connect(node).confirming_channel(), queue, "paid", **marked)

    main.kill()
    cluster.settle()

    channel = connect(home).confirming_channel()
    publish(channel, queue, "paid", **marked)
    assert depth(channel, queue) == 1
    channel.queue_purge(queue)  # so it may be sent again
    publish(channel, queue, "paid", **marked)
    assert drain(channel, queue) == ["paid"]


def test_one_publisher_keeps_its_order_by_every_way_to_a_queue(cluster, connect):
    queue, home = queue_away_from(cluster, cluster.holder(0))
    channel = connect(cluster.others(home)[0]).channel()
    bodies = [str(number) for number in range(300)]
    for number, body in enumerate(bodies):
        # Those with an id go by way of the main journal.
        headers = {"_AMQ_DUPL_ID": body} if number % 3 == 1 else None
        publish(channel, queue, body, headers=headers, delivery_mode=1 + number % 2)
    assert texts(Consumer(channel, queue, auto_ack=True).wait_for(len(bodies))) == bodies


def test_a_full_queue_refuses_or_parks_but_loses_nothing(cluster, connect):
    limit = {"x-max-length": 1, "x-overflow": "reject-publish"}
    first, second = cluster.queue_on_each_journal(limit)[1:3]
    channel = connect(cluster.nodes[0]).confirming_channel()
    exchange = new_exchange(channel, "fanout")
    channel.queue_bind(first, exchange)
    channel.queue_bind(second, exchange)
    publish(channel, second, "fills it", **KEPT)
    with pytest.raises(pika.exceptions.NackError):
        publish(channel, second, "refused", **KEPT)

    publish(channel, "", "for both", exchange=exchange, **KEPT)

    assert (drain(channel, first), drain(channel, second)) == (["for both"], ["fills it"])
    parked = cluster.api.get(path("queues", "/", second, "messages"), state="parked")
    assert [message["payload"] for message in parked["messages"]] == ["for both"]
