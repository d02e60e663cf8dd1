"""Addresses, credit, windows and outcomes."""

import pytest
from harness.amqp import drain
from harness.amqp1 import Failed, message
from harness.api import path
from proton import Delivery, Terminus

pytestmark = pytest.mark.waybill_only


@pytest.mark.parametrize("address", ["new", "queue://new", "/queue/new", "new::new"])
def test_queue_is_declared_on_first_use(client, api, host, address):
    client.sender(address).send("first")
    assert api.get(path("queues", host.name, "new"))["durable"]
    assert client.receiver(address).bodies() == ["first"]


def test_rabbitmq_addresses_are_percent_encoded(client, host):
    host.queue("заказы/1")
    host.channel.queue_bind("заказы/1", "amq.direct", "a/b c")
    queue = "/queues/%D0%B7%D0%B0%D0%BA%D0%B0%D0%B7%D1%8B%2F1"
    client.sender(queue).send("direct")
    client.sender("/exchanges/amq.direct/a%2Fb%20c").send("routed")
    client.sender("/exchange/amq.direct").send(message("by subject", subject="a/b c"))
    assert client.receiver(queue).bodies() == ["direct", "routed", "by subject"]


@pytest.mark.parametrize(
    "address, error",
    [
        ("/queues/missing", "not-found.*missing"),
        ("/exchanges/missing/key", "not-found.*missing"),
        ("/queues/", "invalid-field.*empty"),
        ("/queues/100%", "invalid-field.*%25"),
        ("/exchanges/amq.direct/a/b", "invalid-field.*%2F"),
        ("q" * 256, "invalid-field.*255 bytes"),
        ("/management", "not-implemented"),
    ],
)
def test_bad_address_is_refused_with_its_cause(client, address, error):
    for attach in (client.sender, client.receiver):
        with pytest.raises(Failed, match=error):
            attach(address)


def test_unroutable_message_is_released_by_an_exchange_and_accepted_by_a_topic(client):
    assert client.sender("/exchanges/amq.direct/x").send("a").remote_state == Delivery.RELEASED
    assert client.sender("nobody", "topic").send("b").remote_state == Delivery.ACCEPTED


def test_anonymous_link_sends_each_message_to_its_own_address(client, receiver):
    news, relay = client.receiver("news", "topic"), client.sender(None)
    as_topic = {"x-opt-jms-dest": 1}
    relay.send(message("q", address="orders"), message("t", address="news", annotations=as_topic))
    with pytest.raises(Failed, match="needs the field 'to'"):
        relay.send("nowhere")
    with pytest.raises(Failed, match="not-found"):
        relay.send(message("x", address="/queues/missing"))
    relay.send(message("again", address="/queues/orders"))
    assert (receiver.bodies(), news.bodies()) == (["q", "again"], ["t"])


def test_dynamic_source_is_private_and_goes_with_its_link(client, new_client):
    answers, other = client.receiver(None, dynamic=True), new_client()
    address = answers.link.remote_source.address
    sender = other.sender(address)
    sender.send("answer")
    assert answers.bodies() == ["answer"]
    with pytest.raises(Failed, match="resource-locked"):
        other.receiver(address)
    answers.close()
    with pytest.raises(Failed, match="not-found"):
        sender.send("late")


@pytest.mark.parametrize("kind", ["temporary-queue", "temporary-topic"])
def test_dynamic_target_is_a_temporary_destination_of_jms(client, new_client, kind):
    creator = client.sender(None, kind, dynamic=True)
    address = creator.link.remote_target.address
    receiver = client.receiver(address, kind)
    new_client().sender(address, kind).send("hello")
    assert receiver.take().body == "hello"
    receiver.close()
    creator.close()


def test_credit_limits_deliveries_and_settling_gives_none(sender, receiver, orders):
    sender.send(*"abcde")
    receiver.link.flow(2)
    first, _ = receiver.take(), receiver.take()
    first.settle()
    orders.wait_for(waiting=3, in_flight=1)
    assert [each.body for each in receiver.drain(2)] == ["c", "d"]
    assert receiver.bodies() == ["e"]


def test_drain_spends_the_credit_and_more_can_be_given(sender, receiver, orders):
    assert receiver.drain(10) == []
    sender.send("later")
    orders.wait_for(waiting=1)
    assert receiver.take().body == "later"


def test_sender_gets_credit_for_more_than_one_window(sender, orders):
    sender.send(*[bytearray(b"\0\x53\x75\xa0\1x")] * 5000)
    orders.wait_for(waiting=5000)


def test_large_messages_cross_small_frames_and_a_small_window(new_client, orders):
    client = new_client(max_frame_size=512, window_frames=4)
    bodies = [bytes(range(256)) * size for size in (1, 700, 2, 30)]
    client.sender("orders").send(*bodies)
    receiver = client.receiver("orders", credit=10)
    assert [receiver.take().body for _ in bodies] == bodies


def test_link_that_closes_in_the_middle_of_a_message_gives_it_back(new_client, sender, receiver):
    sender.send(b"x" * 50_000, "next")
    narrow = new_client(max_frame_size=512, window_frames=2).receiver("orders", credit=2)
    narrow.wait(lambda: narrow.link.current)
    narrow.close()
    assert [len(body) for body in receiver.bodies()] == [50_000, 4]


def test_aborted_message_is_dropped(sender, receiver):
    aborted = sender.link.delivery("aborted")
    sender.link.stream(b"\0\x53\x75\xa0\x09half")
    sender.client.flush()
    aborted.abort()
    sender.send("whole")
    assert receiver.bodies() == ["whole"]


def test_presettled_messages_need_no_outcome(client, orders):
    client.sender("orders", presettled=True).start("once")
    got = client.receiver("orders", presettled=True).take()
    assert (got.body, got.delivery.settled) == ("once", True)
    orders.wait_for()


def test_full_queue_rejects_and_a_presettled_sender_loses_its_link(client, host):
    host.queue("tiny", {"x-max-length": 0, "x-overflow": "reject-publish"})
    with pytest.raises(Failed, match="resource-limit-exceeded.*full queue"):
        client.sender("tiny").send("x")
    careless = client.sender("tiny", presettled=True)
    careless.start("x")
    with pytest.raises(Failed, match="full queue"):
        careless.wait(lambda: False)


@pytest.mark.parametrize(
    "state, fields, count",
    [
        (Delivery.RELEASED, {}, 0),
        (Delivery.MODIFIED, {}, 0),
        (Delivery.MODIFIED, {"failed": True}, 1),
        (None, {}, 1),
    ],
)
def test_message_that_comes_back_counts_only_failures(sender, receiver, state, fields, count):
    sender.send("again", "behind")
    first = receiver.take()
    assert (first.message.delivery_count, first.message.first_acquirer) == (0, True)
    first.settle(state, **fields)
    again = receiver.take()
    assert (again.body, again.message.delivery_count) == ("again", count)


def test_rejected_message_is_dead_lettered_without_its_expiry(client, host):
    host.queue("dead")
    host.queue("work", {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"})
    client.sender("work").send(message("bad", id=7, expiry_time=4e9, properties={"n": 1}))
    client.receiver("work").take().settle(Delivery.REJECTED)
    dead = client.receiver("dead").take().message
    assert (dead.id, dead.expiry_time, dead.ttl, dead.properties["n"]) == (7, 0, 0, 1)
    assert dead.annotations["x-death"][0]["reason"] == "rejected"


def test_undeliverable_message_is_parked(sender, receiver, orders):
    sender.send("poison")
    receiver.take().settle(Delivery.MODIFIED, failed=True, undeliverable=True)
    orders.wait_for(parked=1)


def test_outcome_that_is_left_unsettled_is_settled_by_the_broker(sender, receiver, orders):
    sender.send("one")
    got = receiver.take()
    got.delivery.update(Delivery.ACCEPTED)
    receiver.wait(lambda: got.delivery.settled)
    orders.wait_for()


@pytest.mark.parametrize("ending", ["link", "session", "connection", "socket"])
def test_unsettled_message_comes_back_counted(new_client, sender, receiver, ending):
    sender.send("held")
    other = new_client()
    holder = other.receiver("orders")
    holder.take()
    endings = {"link": holder.close, "connection": other.close, "socket": other.drop}
    endings.get(ending, lambda: (other.session.close(), other.flush()))()
    again = receiver.take().message
    assert (again.body, again.delivery_count, again.first_acquirer) == ("held", 1, False)


def test_deleted_queue_closes_its_receivers(receiver, host):
    host.channel.queue_delete("orders")
    with pytest.raises(Failed, match="resource-deleted"):
        receiver.take()


def test_message_over_the_receivers_limit_closes_the_link_and_stays(client, sender, host):
    sender.send("x" * 2000)
    small = client.receiver("orders", max_message_size=1000)
    with pytest.raises(Failed, match="message-size-exceeded"):
        small.take()
    small.link.close()
    client.sender(None).close()
    assert drain(host.channel, "orders") == ["x" * 2000]


def test_receiver_with_the_higher_priority_is_served_first(client, sender):
    low, high = (client.receiver("orders", credit=5, priority=each) for each in (0, 5))
    sender.send(*"abc")
    assert [high.take().body for _ in range(3)] == list("abc")
    assert low.bodies() == []


def test_sender_needs_a_target(client):
    with pytest.raises(Failed, match="needs a target"):
        client.sender(None, type=Terminus.UNSPECIFIED)
