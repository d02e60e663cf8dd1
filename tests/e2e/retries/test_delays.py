"""Messages that a publisher wants delivered later."""

import pytest
from harness.amqp import Consumer, dead_letter_to, new_exchange, publish, texts, try_get
from harness.api import assert_fields, path
from harness.host import HOUR_MS, either_stop, now_ms, precondition_failed
from harness.waiting import wait_until
from pika.exceptions import NackError, UnroutableError

pytestmark = pytest.mark.waybill_only

IN_AN_HOUR = {"x-delay": HOUR_MS}
ELEVEN_YEARS_MS = 11 * 365 * 24 * HOUR_MS


@pytest.fixture
def queue(host):
    return host.queue()


def delaying_exchange(host, kind, **options):
    arguments = {"x-delayed-type": kind}
    return new_exchange(host.channel, "x-delayed-message", arguments=arguments, **options)


@pytest.mark.parametrize("delay", [HOUR_MS, str(HOUR_MS)], ids=["number", "text"])
def test_delayed_message_waits_out_of_sight(host, queue, delay):
    queue.publish("later", headers={"x-delay": delay})
    assert queue.counts() == {"delayed": 1}
    assert try_get(host.channel, queue.name) is None
    message = queue.only("delayed")
    assert_fields(message, due_at=message["arrived_at"] + HOUR_MS, attempts=0)


def test_messages_arrive_in_the_order_of_their_times_and_none_early(host, queue):
    consumer = Consumer(host.channel, queue.name)
    start = now_ms()
    with host.connect().channel() as channel:
        channel.tx_select()
        for delay in (HOUR_MS, 300, 100, 200):
            publish(channel, queue.name, str(delay), headers={"_AMQ_SCHED_DELIVERY": start + delay})
        channel.tx_commit()
    on_time = now_ms() < start + 100
    arrived = texts(consumer.wait_for(3))
    assert now_ms() >= start + 300
    # On a slow machine some are due when they are published, and keep that order.
    assert (arrived if on_time else sorted(arrived)) == ["100", "200", "300"]
    assert queue.counts() == {"in_flight": 3, "delayed": 1}


def test_first_delivery_after_a_delay_is_no_redelivery(queue):
    queue.publish(b"\xff\x00", headers={"x-delay": 20, "магазин": "Тверь"})
    message = queue.get()
    assert (message.body, message.method.redelivered) == (b"\xff\x00", False)
    assert message.headers == {"x-delay": 20, "магазин": "Тверь"}


@pytest.mark.parametrize(
    "headers",
    [{"x-delay": 0}, {"x-delay": -5000}, {"x-delay": "-5000"}, {"_AMQ_SCHED_DELIVERY": 1000}],
    ids=str,
)
def test_time_that_has_passed_means_no_delay(queue, headers):
    queue.publish("now", headers=headers)
    assert queue.counts() == {"waiting": 1}


def test_scheduled_delivery_names_the_time(queue):
    due = now_ms() + HOUR_MS
    queue.publish("later", headers={"_AMQ_SCHED_DELIVERY": due})
    assert queue.only("delayed")["due_at"] == due


@pytest.mark.parametrize("value", ["скоро", "", "5s", True, [5], ELEVEN_YEARS_MS * 10, 2**63 - 1])
@pytest.mark.parametrize("header", ["x-delay", "_AMQ_SCHED_DELIVERY"])
def test_bad_value_closes_the_channel(queue, header, value):
    with precondition_failed(header):
        queue.publish("never", headers={header: value})
    assert queue.counts() == {}


def test_delay_works_over_http(host, queue):
    assert host.api.publish(host.name, queue.name, "later", headers=IN_AN_HOUR)
    message = {"routing_key": queue.name, "payload": "", "payload_encoding": "string"}
    message["properties"] = {"headers": {"x-delay": ELEVEN_YEARS_MS}}
    target = path("exchanges", host.name, "amq.default", "publish")
    assert "x-delay" in host.api.request("POST", target, message).expect(400)["reason"]
    assert queue.counts() == {"delayed": 1}


@pytest.mark.parametrize(
    ("kind", "binding", "match", "expected"),
    [
        ("direct", "order.paid", None, ["order.paid"]),
        ("topic", "*.new", None, ["order.new"]),
        ("fanout", "other", None, ["order.new", "order.paid"]),
        ("headers", "", {"key": "order.paid"}, ["order.paid"]),
    ],
)
def test_delayed_message_exchange_routes_like_its_type(host, queue, kind, binding, match, expected):
    exchange = delaying_exchange(host, kind)
    host.channel.queue_bind(queue.name, exchange, binding, match)
    for key in ("order.new", "order.paid"):
        host.publish(key, key, exchange=exchange, headers=IN_AN_HOUR | {"key": key})
    assert queue.payloads("delayed") == expected


def test_delayed_message_exchange_negates_the_header_so_a_republish_is_not_delayed(host, queue):
    exchange = delaying_exchange(host, "fanout")
    host.channel.queue_bind(queue.name, exchange)
    host.publish("", "order", exchange=exchange, headers={"x-delay": 20})
    headers = queue.ack().headers
    assert headers == {"x-delay": -20}
    host.publish("", "again", exchange=exchange, headers=headers)
    assert queue.counts() == {"waiting": 1}
    assert queue.ack().headers == {"x-delay": -20}


@pytest.mark.parametrize("kind", [None, "magic", "x-delayed-message", 7])
def test_delayed_message_exchange_needs_a_type_to_route_by(host, kind):
    arguments = {} if kind is None else {"x-delayed-type": kind}
    with precondition_failed("x-delayed-type"):
        host.channel.exchange_declare("later", "x-delayed-message", arguments=arguments)
    body = {"type": "x-delayed-message", "arguments": arguments}
    assert host.api.status("PUT", path("exchanges", host.name, "later"), body) == 400


def test_delayed_message_exchange_cannot_be_declared_again_as_another(host):
    exchange = delaying_exchange(host, "topic")
    host.channel.exchange_declare(
        exchange, "x-delayed-message", arguments={"x-delayed-type": "topic"}
    )
    for kind, routing in [("topic", "topic"), ("x-delayed-message", "direct")]:
        with precondition_failed("inequivalent"):
            host.channel.exchange_declare(exchange, kind, arguments={"x-delayed-type": routing})


def test_message_is_routed_when_it_is_published(host, queue):
    exchange, late = delaying_exchange(host, "fanout"), host.queue("late")
    with pytest.raises(UnroutableError):
        host.channel.basic_publish(exchange, "", "nowhere", mandatory=True)
    host.channel.queue_bind(queue.name, exchange)
    host.publish("", "order", exchange=exchange, headers=IN_AN_HOUR)
    host.channel.queue_bind(late.name, exchange)
    host.channel.exchange_delete(exchange)
    queue.run("replay", state="delayed")
    assert (queue.drain(), late.counts()) == (["order"], {})


def test_message_waits_in_each_of_its_queues(host, queue):
    other = host.queue("other")
    host.publish("", "order", exchange=host.fan_out(queue, other), headers=IN_AN_HOUR)
    host.channel.queue_purge(other.name)
    assert (queue.counts(), other.counts()) == ({"delayed": 1}, {})


@pytest.mark.parametrize("ttl_of", ["queue", "message"])
def test_ttl_starts_when_the_message_is_due(host, ttl_of):
    queue = host.queue("orders", {"x-message-ttl": HOUR_MS} if ttl_of == "queue" else {})
    expiration = str(HOUR_MS) if ttl_of == "message" else None
    queue.publish("order", headers={"x-delay": 100}, expiration=expiration)
    message = queue.only()
    assert message["expires_at"] >= message["arrived_at"] + 100 + HOUR_MS


@pytest.mark.parametrize(("overflow", "kept"), [("drop-head", 1), ("reject-publish", 2)])
def test_messages_that_come_due_in_a_full_queue_are_not_refused(host, overflow, kept):
    queue = host.queue("orders", {"x-max-length": 1, "x-overflow": overflow})
    with host.connect().channel() as channel:
        channel.tx_select()
        publish(channel, queue.name, "a", "b", headers={"x-delay": 20})
        channel.tx_commit()
    queue.wait_for(waiting=kept)


def test_dead_letter_is_not_delayed_again(host):
    dead, queue = host.queue("dead"), host.queue("orders", dead_letter_to("dead"))
    queue.publish("order", headers=IN_AN_HOUR)
    queue.run("replay", state="delayed")
    queue.reject()
    dead.wait_for(waiting=1)


def test_delayed_messages_take_no_room_but_a_full_queue_refuses_them(host):
    queue = host.queue("orders", {"x-max-length": 1, "x-overflow": "reject-publish"})
    queue.publish("later", "later still", headers=IN_AN_HOUR)
    queue.publish("now")
    with pytest.raises(NackError):
        queue.publish("refused", headers=IN_AN_HOUR)
    assert queue.counts() == {"waiting": 1, "delayed": 2}


@either_stop
def test_delays_and_their_exchange_survive_a_restart(own_host, restart_own, kill):
    queue, exchange = own_host.queue(), delaying_exchange(own_host, "topic", durable=True)
    own_host.channel.queue_bind(queue.name, exchange, "#")
    own_host.publish("a.b", "later", exchange=exchange, headers=IN_AN_HOUR)
    due = queue.only("delayed")["due_at"]
    queue.publish("transient", headers=IN_AN_HOUR, delivery_mode=1)
    queue.publish("soon", headers={"x-delay": 300})
    restart_own(kill)
    assert queue.ack().text == "soon"
    assert_fields(queue.only("delayed"), payload="later", due_at=due)
    shown = own_host.api.get(path("exchanges", "/", exchange))
    assert_fields(shown, type="x-delayed-message", arguments={"x-delayed-type": "topic"})
    own_host.publish("a.b", "new", exchange=exchange, headers={"x-delay": 1})
    assert queue.ack().headers == {"x-delay": -1}


def test_messages_that_came_due_during_a_stop_go_earliest_first(own_broker, own_host):
    queue = own_host.queue()
    with own_host.connect().channel() as channel:
        channel.tx_select()
        for body, delay in (("late", 4200), ("early", 2000)):
            publish(
                channel, queue.name, *[body] * 2500, headers={"x-delay": delay}, delivery_mode=2
            )
        channel.tx_commit()
    overdue = now_ms() + 4200
    own_broker.stop()
    wait_until(lambda: now_ms() > overdue, "all to be overdue")
    own_broker.start()
    queue.wait_for(waiting=5000)
    assert queue.drain() == ["early"] * 2500 + ["late"] * 2500
