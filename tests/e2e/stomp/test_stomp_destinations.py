import pytest
from harness.amqp import bound_queue, depth, drain, get, new_exchange, publish, queue_exists
from harness.api import assert_fields, names, path
from stomp_tools import bodies

pytestmark = pytest.mark.waybill_only


def test_queue_is_declared_durable_with_the_arguments_in_the_headers(client, api, name):
    arguments = {"x-max-length": 2, "x-dead-letter-exchange": "amq.fanout", "x-expires": 60000}
    client.send(f"/queue/{name}", "1", "2", "3", **arguments)
    client.arrived()
    assert_fields(api.get(path("queues", "/", name)), durable=True, arguments=arguments)
    client.subscribe(f"/queue/{name}")
    assert bodies(client.arrived()) == ["2", "3"]


def test_subscriber_is_told_if_the_queue_lacks_what_it_asks_for(client, queue):
    client.write("SUBSCRIBE", id=0, destination=f"/queue/{queue}", x_message_ttl=5)
    client.expect_error("precondition_failed", "inequivalent arg 'x-message-ttl'")


def test_queue_is_declared_again_after_it_is_deleted(client, channel, name):
    client.ask("SEND", "old", destination=f"/queue/{name}")
    channel.queue_delete(name)
    client.ask("SEND", "new", destination=f"/queue/{name}")
    assert drain(channel, name) == ["new"]


def test_amq_queue_declares_nothing(client, channel, connection, queue, name):
    client.ask("SEND", "known", destination=f"/amq/queue/{queue}")
    assert drain(channel, queue) == ["known"]
    client.ask("SEND", destination=f"/amq/queue/{name}")
    client.write("SUBSCRIBE", id=0, destination=f"/amq/queue/{name}")
    client.expect_error("not_found", f"no queue '{name}'")
    assert not queue_exists(connection, name)


def test_each_subscriber_to_a_topic_gets_what_matches(client, channel, name):
    client.subscribe(f"/topic/{name}.#", "all")
    client.subscribe(f"/topic/{name}.*.b", "some")
    client.send(f"/topic/{name}.a%2Fz.b", "1")
    first = client.arrived()
    publish(channel, f"{name}.c", "2", exchange="amq.topic")
    frames = [*first, client.message()]
    assert sorted((one.text, one["subscription"], one["destination"]) for one in frames) == [
        ("1", "all", f"/topic/{name}.a%2Fz.b"),
        ("1", "some", f"/topic/{name}.a%2Fz.b"),
        ("2", "all", f"/topic/{name}.c"),
    ]


def test_exchange_takes_a_key_or_none(client, channel):
    exchange = new_exchange(channel, "topic")
    queue = bound_queue(channel, exchange, "a/b")
    client.subscribe(f"/exchange/{exchange}/#")
    client.send(f"/exchange/{exchange}/a%2Fb", "keyed")
    client.send(f"/exchange/{exchange}", "bare")
    assert [one["destination"] for one in client.arrived()] == [
        f"/exchange/{exchange}/a%2Fb",
        f"/exchange/{exchange}",
    ]
    assert drain(channel, queue) == ["keyed"]


def test_missing_exchange_leaves_no_queue_behind(log_in, api, vhost):
    client = log_in(host=vhost)
    client.write("SUBSCRIBE", id=0, destination="/exchange/none", durable="true")
    client.expect_error("not_found", "no exchange 'none'")
    assert api.get(path("queues", vhost)) == []


def test_subscribers_share_a_named_queue(log_in, name):
    first, second = log_in(), log_in()
    for client in first, second:
        client.subscribe(f"/topic/{name}", x_queue_name=name)
    first.send(f"/topic/{name}", "1", "2")
    assert (bodies(first.arrived()), bodies(second.arrived())) == (["1"], ["2"])


def test_request_is_answered_on_a_temporary_queue(log_in, channel, name):
    asker, worker = log_in(), log_in()
    asker.ask("SEND", "from AMQP?", destination=f"/queue/{name}", reply_to="/temp-queue/mine")
    reply_to = get(channel, name, auto_ack=True).properties.reply_to
    publish(channel, reply_to, "yes")
    assert asker.message().text == "yes"

    worker.subscribe(f"/queue/{name}")
    asker.send(f"/queue/{name}", "from STOMP?", reply_to="/temp-queue/mine")
    assert worker.message()["reply-to"] == f"/reply-queue/{reply_to}"
    worker.send(f"/reply-queue/{reply_to}", "too")
    answer = asker.message()
    assert (answer.text, answer["subscription"]) == ("too", "/temp-queue/mine")

    asker.ask("DISCONNECT")
    assert not queue_exists(channel.connection, reply_to)
    worker.ask("SEND", "late", destination=f"/reply-queue/{reply_to}")


def test_bare_names_are_anycast_unless_they_say_multicast(client, channel, name):
    client.subscribe(f"{name}.#", "many", subscription_type="MULTICAST")
    client.send(f"{name}.a", "topic", destination_type="MULTICAST")
    client.send(f"{name}.a", "typed", destination_type="ANYCAST")
    client.send(f"{name}.a", "plain")
    (message,) = client.arrived()
    assert (message.text, message["destination"]) == ("topic", f"{name}.a")
    assert depth(channel, f"{name}.a") == 2
    client.subscribe(f"{name}.a", "one", subscription_type="ANYCAST")
    assert [one["destination"] for one in client.arrived()] == [f"{name}.a"] * 2


@pytest.mark.parametrize(
    "headers",
    [{"durable": "true", "auto_delete": "false"}, {"durable_subscription_name": "reader"}],
    ids=["RabbitMQ", "Artemis"],
)
def test_durable_subscription_collects_until_it_is_removed(log_in, api, vhost, headers):
    client = log_in(host=vhost, client_id="app")
    client.subscribe("/topic/news", **headers)
    client.ask("UNSUBSCRIBE", id=0)
    client.send("/topic/news", "meanwhile")
    client.ask("DISCONNECT")
    client = log_in(host=vhost, client_id="app")
    client.subscribe("/topic/news", **headers)
    assert client.message().text == "meanwhile"
    client.ask("UNSUBSCRIBE", id=0, **headers)
    assert api.get(path("queues", vhost)) == []


def test_named_subscription_can_be_removed_while_nobody_reads_it(log_in, api, vhost):
    client = log_in(host=vhost, client_id="app")
    client.subscribe("news", durable_subscription_name="reader")
    client.ask("DISCONNECT")
    assert names(api.get(path("queues", vhost))) == ["app.reader"]
    log_in(host=vhost, client_id="app").ask("UNSUBSCRIBE", durable_subscription_name="reader")
    assert api.get(path("queues", vhost)) == []


def test_version_1_0_needs_no_subscription_id(log_in, channel, name):
    client = log_in("1.0")
    client.ask("SUBSCRIBE", destination=f" /queue/{name}")
    client.send(f"/queue/{name}", "heard")
    assert client.message().values("subscription") == []
    client.ask("UNSUBSCRIBE", destination=f"/queue/{name}")
    client.ask("SEND", destination=f"/queue/{name}")
    assert depth(channel, name) == 1


def test_subscriber_is_told_that_its_queue_is_deleted(client, channel, queue):
    client.subscribe(f"/amq/queue/{queue}", "mine")
    channel.queue_delete(queue)
    assert client.expect_error("connection_forced", "cancelled")["subscription"] == "mine"


def test_full_queue_gives_an_error_in_place_of_the_receipt(client, channel, name):
    for number in range(3):
        client.send(
            f"/queue/{name}", "m", receipt=number, x_max_length=1, x_overflow="reject-publish"
        )
    assert client.read("RECEIPT")["receipt-id"] == "0"
    assert client.expect_error("precondition_failed", "full queue")["receipt-id"] == "1"
    assert depth(channel, name) == 1
