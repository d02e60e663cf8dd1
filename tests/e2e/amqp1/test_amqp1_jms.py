"""JMS's behaviours, asked for as Qpid JMS does."""

import pytest
from harness.amqp1 import NO_LOCAL, Failed, Transaction, message
from harness.api import path
from harness.host import now_ms
from harness.waiting import wait_until
from proton import Delivery, Described, Terminus, symbol

pytestmark = pytest.mark.waybill_only

DURABLE = {"durability": Terminus.DELIVERIES, "expiry_policy": Terminus.EXPIRE_NEVER}
BROWSING = {"distribution_mode": Terminus.DIST_MODE_COPY, "presettled": True}


def numbered(count):
    return [message(str(n), properties={"n": n}, priority=n) for n in range(count)]


def test_selector_is_confirmed_and_leaves_the_rest(client, sender, receiver):
    sender.send(*numbered(6))
    chooser = client.receiver("orders", selector="n > 3 OR JMSPriority = 1")
    assert "n > 3" in chooser.link.remote_source.filter.format()
    assert (chooser.bodies(), receiver.bodies()) == (["1", "4", "5"], ["0", "2", "3"])


def test_selector_with_a_mistake_and_an_unknown_filter_are_refused(client, orders):
    with pytest.raises(Failed, match="invalid-field: invalid selector at position 5"):
        client.receiver("orders", selector="n = = 1")
    with pytest.raises(Failed, match="not-implemented.*'offset'"):
        client.receiver("orders", filters={"offset": Described(symbol("a:stream-offset"), 1)})


def test_topic_has_wildcards_selectors_and_no_local(client, new_client):
    every, chosen = (
        client.receiver("news.#", "topic"),
        client.receiver("topic://news.*", selector="n = 1"),
    )
    foreign = client.receiver("news.eu", "topic", filters={"no-local": Described(NO_LOCAL, [])})
    client.sender("news.eu", "topic").send(*numbered(2))
    new_client().sender("news.eu", "topic").send("other")
    assert every.bodies() == ["0", "1", "other"]
    assert (chosen.bodies(), foreign.bodies()) == (["1"], ["other"])


def test_browser_changes_nothing(client, sender, receiver):
    sender.send(*numbered(4))
    browser = client.receiver("orders", "queue", **BROWSING)
    assert [each.body for each in browser.drain(3)] == ["0", "1", "2"]
    assert browser.bodies() == ["3"]
    assert client.receiver("orders", selector="n = 2", **BROWSING).bodies() == ["2"]
    assert [each.message.delivery_count for each in receiver.drain()] == [0] * 4


def test_durable_subscription_outlives_its_connection_until_it_is_closed(client, new_client):
    def subscribe(through):
        return through.receiver("news", "topic", name="feed", **DURABLE)

    first, news = new_client(container="till"), client.sender("news", "topic")
    subscribe(first)
    with pytest.raises(Failed, match="resource-locked"):
        subscribe(new_client(container="till"))
    first.close()
    news.send("missed")
    second = new_client(container="till")
    receiver = subscribe(second)
    assert receiver.bodies() == ["missed"]
    receiver.detach()
    news.send("kept")
    assert (receiver := subscribe(new_client(container="till"))).take().body == "kept"
    receiver.close()
    assert subscribe(new_client(container="till")).bodies() == []


def test_link_with_no_source_unsubscribes(new_client, api, host):
    client = new_client(container="till")
    client.receiver("news", "topic", name="feed", **DURABLE).detach()
    assert api.exists(path("queues", host.name, "till.feed"))
    other = new_client(container="till")
    recalled = other.receiver(None, name="feed", type=Terminus.UNSPECIFIED)
    assert recalled.link.remote_source.address == "news"
    recalled.close()
    assert not api.exists(path("queues", host.name, "till.feed"))
    with pytest.raises(Failed, match="not-found.*'feed'"):
        client.receiver(None, name="feed|global", type=Terminus.UNSPECIFIED)


@pytest.mark.parametrize(
    "name, options, queue",
    [("work|global", DURABLE, "work"), ("work|global-volatile", {}, "nonDurable.work")],
)
def test_shared_subscription_deals_out_its_messages(new_client, api, host, name, options, queue):
    one, other = (
        new_client().receiver("news", "topic", "shared", "global", name=f"{name}{n}", **options)
        for n in (1, 2)
    )
    new_client().sender("news", "topic").send(*"abc")
    assert (one.take().body, other.bodies()) == ("a", ["b", "c"])
    if options:
        with pytest.raises(Failed, match="resource-locked"):
            one.close()
    else:
        one.close()
    assert other.take().body == "a"
    assert api.exists(path("queues", host.name, queue))
    other.close()
    wait_until(lambda: not api.exists(path("queues", host.name, queue)), "its queue to go")


def test_group_stays_with_one_receiver(client, sender):
    one, other = client.receiver("orders"), client.receiver("orders")
    sender.send(*[message(f"{group}{n}", group_id=group) for n in range(3) for group in "ab"])
    assert (one.take().body, other.take().body) == ("a0", "b0")
    assert (other.bodies(), one.bodies()) == (["b1", "b2"], ["a1", "a2"])


def test_exclusive_queue_serves_one_receiver_until_it_leaves(client, host):
    host.queue("solo", {"x-single-active-consumer": True})
    first, second = client.receiver("solo"), client.receiver("solo")
    client.sender("solo").send("a", "b")
    assert second.bodies() == []
    first.take().settle()
    first.close()
    assert second.take().body == "b"


def test_last_value_queue_keeps_the_newest(client, host):
    host.queue("prices", {"x-last-value-key": "item"})
    prices = [message(body, properties={"item": body[0]}) for body in ("a1", "b1", "a2")]
    client.sender("prices").send(*prices)
    assert client.receiver("prices").bodies() == ["b1", "a2"]


def test_delivery_can_be_delayed(sender, receiver, orders):
    due = now_ms() + 100
    sender.send(message("timed", annotations={"x-opt-delivery-time": due}))
    sender.send(message("far", annotations={"x-opt-delivery-delay": 3_600_000}))
    assert (receiver.take().body, now_ms() >= due) == ("timed", True)
    orders.wait_for(in_flight=1, delayed=1)


def test_commit_applies_sends_and_acceptances_together(client, sender, receiver, host):
    sender.send("in")
    results, transaction = host.queue("results"), client.begin()
    transaction.accept(receiver.take())
    posted = client.sender("results").send("out", transaction=transaction)
    assert posted.remote.data == [transaction.id, Described(Delivery.ACCEPTED, [])]
    assert results.counts() == {}
    transaction.commit()
    receiver.close()
    assert (results.drain(), client.receiver("orders").bodies()) == (["out"], [])


@pytest.mark.parametrize("settled", [True, False])
def test_rollback_drops_sends_and_redelivers(client, sender, receiver, settled):
    sender.send("in")
    transaction, got = client.begin(), receiver.take()
    transaction.accept(got, settled)
    sender.send("dropped", transaction=transaction)
    transaction.roll_back()
    assert [(each.body, each.message.delivery_count) for each in receiver.drain()] == [("in", 1)]


def test_unsettled_acceptance_is_settled_by_the_commit(client, sender, receiver, orders):
    sender.send("in")
    transaction, got = client.begin(), receiver.take()
    transaction.accept(got, settled=False)
    assert (receiver.drain(), got.delivery.settled) == ([], False)
    transaction.commit()
    receiver.wait(lambda: got.delivery.settled)
    orders.wait_for()


def test_acceptance_outlives_its_link_until_the_commit(client, sender, receiver, orders):
    sender.send("in")
    transaction = client.begin()
    transaction.accept(receiver.take())
    receiver.close()
    transaction.commit()
    orders.wait_for()


def test_transactions_are_apart_and_end_with_their_coordinator(client, sender, receiver):
    coordinator = client.sender(None, type=Terminus.COORDINATOR)
    kept, lost = client.begin(), Transaction(coordinator)
    sender.send("lost", transaction=lost)
    sender.send("kept", transaction=kept)
    coordinator.close()
    kept.commit()
    assert receiver.bodies() == ["kept"]
    for late in (kept.commit, lambda: sender.send("late", transaction=lost)):
        with pytest.raises(Failed, match="transaction:unknown-id"):
            late()


def test_commit_that_a_full_queue_refuses_does_nothing(client, sender, receiver, host):
    host.queue("tiny", {"x-max-length": 1, "x-overflow": "reject-publish"})
    transaction = client.begin()
    sender.send("with them", transaction=transaction)
    client.sender("tiny").send("a", "b", transaction=transaction)
    with pytest.raises(Failed, match="transaction:rollback"):
        transaction.commit()
    assert receiver.bodies() == []


def test_distributed_transaction_is_refused(client):
    with pytest.raises(Failed, match="not-implemented.*XA"):
        Transaction(client.sender(None, type=Terminus.COORDINATOR), global_id=b"xid")


def test_transactions_share_one_limit_and_one_that_passes_it_holds_none(new_broker, dial_1):
    client = dial_1(new_broker(config='limits.max_transaction_size = "100KiB"').start())
    sender, kept, lost = client.sender("orders"), client.begin(), client.begin()
    part = b"x" * 45_000
    sender.send(part, transaction=kept)
    sender.send(part, transaction=lost)
    with pytest.raises(Failed, match="larger than configured max size 102400"):
        sender.send(part, transaction=lost)
    sender.send(part, transaction=kept)
    kept.commit()
    with pytest.raises(Failed, match="transaction:rollback"):
        lost.commit()
    assert client.receiver("orders").bodies() == [part, part]
