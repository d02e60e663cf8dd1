import pytest
from harness.amqp import dead_letter_to, depth, drain, new_queue, publish, wait_for_depth
from harness.api import path
from stomp_tools import bodies

pytestmark = pytest.mark.waybill_only


@pytest.fixture
def held(client, channel, queue):
    """Subscribes `client` to `queue`, and returns three messages that it then holds."""

    def subscribe(mode):
        publish(channel, queue, "1", "2", "3")
        client.subscribe(f"/queue/{queue}", ack=mode)
        return client.arrived()

    return subscribe


@pytest.mark.parametrize(("mode", "left"), [("client", ["3"]), ("client-individual", ["1", "3"])])
def test_ack_covers_what_its_mode_says(client, channel, queue, held, mode, left):
    client.write("ACK", id=held(mode)[1]["ack"])
    client.ask("DISCONNECT")
    assert drain(channel, queue) == left


def test_auto_needs_no_ack(client, channel, queue, held):
    assert [one.values("ack") for one in held("auto")] == [[]] * 3
    client.ask("DISCONNECT")
    assert depth(channel, queue) == 0


def test_cumulative_ack_leaves_other_subscriptions_alone(client, channel, queue, held, name):
    held("client")
    client.subscribe(f"/queue/{name}", "other", ack="client")
    client.send(f"/queue/{name}", "later")
    client.write("ACK", id=client.message()["ack"])
    client.ask("DISCONNECT")
    assert (depth(channel, queue), depth(channel, name)) == (3, 0)


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_older_versions_ack_by_message_id(log_in, channel, queue, version):
    publish(channel, queue, "1", "2")
    client = log_in(version)
    client.subscribe(f"/queue/{queue}", ack="client")
    client.write("ACK", message_id=client.arrived()[0]["message-id"], subscription=0)
    client.ask("DISCONNECT")
    assert drain(channel, queue) == ["2"]


@pytest.mark.parametrize(("mode", "again"), [("client", ["1", "2"]), ("client-individual", ["2"])])
def test_nack_requeues(client, held, mode, again):
    client.write("NACK", id=held(mode)[1]["ack"])
    messages = client.arrived()
    assert bodies(messages) == again
    assert {one["redelivered"] for one in messages} == {"true"}


def test_nack_without_requeue_dead_letters(client, channel, queue, name):
    client.subscribe(f"/queue/{name}", ack="client", **dead_letter_to(queue))
    client.send(f"/queue/{name}", "bad")
    client.ask("NACK", id=client.message()["ack"], requeue="false")
    assert drain(channel, queue) == ["bad"]


def test_nack_follows_the_retry_policy(client, api, name):
    api.put(path("retry-policies", name), {"stages": [{"attempts": 1, "every": "10ms"}]})
    client.subscribe(f"/queue/{name}", ack="client-individual", x_retry_policy=name)
    client.send(f"/queue/{name}", "bad")
    client.write("NACK", id=client.message()["ack"])
    retried = client.message()
    assert retried["x-delivery-count"] == "1"
    client.write("NACK", id=retried["ack"])
    api.wait_for(path("queues", "/", name), messages_parked=1)
    api.delete(path("queues", "/", name))
    api.delete(path("retry-policies", name))


@pytest.mark.parametrize("header", ["prefetch-count", "activemq.prefetchSize"])
def test_prefetch_limits_what_is_held(client, channel, queue, header):
    publish(channel, queue, "1", "2", "3", "4")
    client.subscribe(f"/queue/{queue}", ack="client", **{header: 2})
    first, _ = client.arrived()
    client.write("ACK", id=first["ack"])
    assert bodies(client.arrived()) == ["3"]


def test_messages_can_be_acknowledged_after_unsubscribe(client, channel, queue, held):
    messages = held("client")
    client.write("UNSUBSCRIBE", id=0)
    client.subscribe(f"/queue/{queue}", ack="client")
    client.write("ACK", id=messages[1]["ack"])
    client.ask("DISCONNECT")
    assert drain(channel, queue) == ["3"]


def test_second_ack_is_an_error(client, held):
    ack = held("client-individual")[0]["ack"]
    client.write("ACK", id=ack)
    client.write("ACK", id=ack)
    client.expect_error("precondition_failed", "is not waiting to be acknowledged")


def test_ack_from_an_earlier_connection_settles_nothing(client, log_in, channel, queue, held):
    stale = held("client")[2]["ack"]
    client.ask("DISCONNECT")
    again = log_in()
    again.subscribe(f"/queue/{queue}", ack="client")
    assert len(again.arrived()) == 3
    again.write("ACK", id=stale)
    again.expect_error("command_invalid", "a MESSAGE on this connection")
    assert depth(channel, queue) == 3


def test_consumer_that_holds_a_message_too_long_is_closed(client, channel):
    queue = new_queue(channel, {"x-consumer-timeout": 50})
    client.subscribe(f"/queue/{queue}", ack="client")
    publish(channel, queue, "slow")
    client.message()
    client.expect_error("precondition_failed", "timed out")
    wait_for_depth(channel, queue, 1)


def test_transactions_are_independent(client, channel, queue):
    for transaction in "abc":
        client.write("BEGIN", transaction=transaction)
    for transaction in "abcab":
        client.send(f"/queue/{queue}", transaction, transaction=transaction)
    client.send(f"/queue/{queue}", "now")
    client.write("COMMIT", transaction="b")
    client.write("ABORT", transaction="a")
    client.write("BEGIN", transaction="a")
    client.write("COMMIT", transaction="a")
    client.ask("DISCONNECT")
    assert drain(channel, queue) == ["now", "b", "b"]


@pytest.mark.parametrize(("ending", "left"), [("COMMIT", ["3"]), ("ABORT", ["1", "2", "3"])])
def test_acks_wait_for_the_commit(client, channel, queue, held, ending, left):
    first, second, _ = held("client")
    client.write("BEGIN", transaction="t")
    client.write("ACK", id=second["ack"], transaction="t")
    client.write("ACK", id=first["ack"], transaction="t")
    client.write(ending, transaction="t")
    client.ask("DISCONNECT")
    assert drain(channel, queue) == left


def test_commit_that_does_not_fit_does_nothing(client, channel, queue, held, name):
    small = new_queue(channel, {"x-max-length": 1, "x-overflow": "reject-publish"})
    last = held("client")[2]
    client.write("BEGIN", transaction="t")
    client.write("ACK", id=last["ack"], transaction="t")
    client.send(f"/queue/{name}", "fits", transaction="t")
    client.send(f"/queue/{small}", "1", "2", transaction="t")
    client.write("COMMIT", transaction="t", receipt="r")
    assert client.expect_error("precondition_failed", "does not fit")["receipt-id"] == "r"
    assert [depth(channel, one) for one in (queue, name, small)] == [3, 0, 0]


def test_commit_whose_message_has_been_given_back_does_nothing(client, channel, held, name):
    first = held("client-individual")[0]
    client.write("BEGIN", transaction="t")
    client.send(f"/queue/{name}", "result", transaction="t")
    client.write("ACK", id=first["ack"], transaction="t")
    client.write("NACK", id=first["ack"], requeue="false")
    client.write("COMMIT", transaction="t")
    client.expect_error("precondition_failed", "is not waiting")
    assert depth(channel, name) == 0
