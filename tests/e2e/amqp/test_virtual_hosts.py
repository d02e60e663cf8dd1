"""Virtual hosts keep their topology and messages apart."""

import pytest
from harness.amqp import (
    PERSISTENT,
    bound_queue,
    channel_error,
    drain,
    exchange_exists,
    new_exchange,
    new_queue,
    publish,
)
from pika.spec import Connection, Queue


@pytest.fixture
def broker(new_broker):
    return new_broker(config='virtual_hosts = ["shop"]\n').start()


@pytest.fixture
def default(connect, broker):
    return connect(broker).confirming_channel()


@pytest.fixture
def shop(connect, broker):
    return connect(broker, virtual_host="shop").confirming_channel()


def test_missing_virtual_host_is_refused(dial):
    client = dial()
    client.log_in()
    client.tune()
    client.send(Connection.Open("nowhere"), channel=0)
    client.expect_connection_error(Connection.Open, 530, "NOT_ALLOWED - vhost nowhere not found")


@pytest.mark.waybill_only
def test_topology_of_one_virtual_host_is_not_found_in_another(default, shop):
    assert not exchange_exists(shop.connection, new_exchange(default))
    queue = new_queue(default)
    with channel_error(shop, Queue.Declare, 404, f"NOT_FOUND - no queue '{queue}' in vhost 'shop'"):
        shop.queue_declare(queue, passive=True)


@pytest.mark.waybill_only
def test_each_virtual_host_has_its_own_standard_exchanges(default, shop):
    ours, theirs = bound_queue(shop, "amq.fanout"), bound_queue(default, "amq.fanout")
    publish(shop, "", "local news", exchange="amq.fanout")
    assert (drain(shop, ours), drain(default, theirs)) == (["local news"], [])


@pytest.mark.waybill_only
def test_queues_of_one_name_stay_apart_across_a_restart(connect, broker, default, shop):
    for channel, body in [(default, "/"), (shop, "shop")]:
        channel.queue_declare("orders", durable=True)
        publish(channel, "orders", body, delivery_mode=PERSISTENT)
    broker.restart(kill=True)
    for name in ("/", "shop"):
        assert drain(connect(broker, virtual_host=name).channel(), "orders") == [name]
