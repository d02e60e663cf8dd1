"""trace and journeys."""

import re
import shlex
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from harness.amqp import Consumer, dead_letter_to, get
from harness.host import HOUR_MS, HOURLY, next_millisecond

pytestmark = pytest.mark.waybill_only

TIME = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"


def steps(timeline):
    """The words of each step, with times masked."""
    found = re.findall(rf"^{TIME} +(?:\+[\d.]+ m?s +)?(.*)$", timeline, re.MULTILINE)
    return [re.sub(TIME, "TIME", words) for words in found]


def verdict(timeline):
    return re.sub(rf"{TIME}|[\d.]+ m?s\b", "TIME", timeline.splitlines()[0])


def test_timeline_says_where_then_who_then_each_step_in_local_time(in_host, host):
    queue = host.queue(retry=[{"attempts": 1, "every": "1ms"}])
    queue.publish("a", message_id="r-1", headers={"x-gmt-data-type": "receipt"})
    queue.reject()
    queue.ack()
    timeline = in_host("trace", "r-1", env={"TZ": "XXX-5"})
    arrived = datetime.fromtimestamp(host.journey("r-1")["arrived_at"] // 1000, UTC)
    local = f"{arrived + timedelta(hours=5):%F %T}"
    assert verdict(timeline) == (
        "Message r-1 was delivered from the queue orders at TIME after 1 retry."
    )
    assert timeline.splitlines()[1] == (
        f"It was sent by guest to orders in the virtual host {host.name} at {local} "
        "(data type receipt)."
    )
    assert timeline.splitlines()[3].startswith(local)
    assert len(re.findall(r" \+\d", timeline)) == 6
    assert steps(timeline) == [
        "Received from guest",
        "Handed to guest",
        "Rejected by guest",
        "Set aside for retry 1, due at TIME",
        "Offered to consumers, as its time had come",
        "Handed to guest",
        "Accepted by guest",
    ]
    assert in_host.json("trace", "r-1") == host.journey("r-1")


NOT_DELIVERED = "was not delivered from the queue orders: it was "
FATES = {
    "waiting": (
        {},
        lambda queue: None,
        "has been waiting in the queue orders for TIME: nothing is reading that queue",
    ),
    "in-flight": (
        {},
        lambda queue: queue.get(),
        "is being worked on: it was handed to guest from the queue orders, with no answer for TIME",
    ),
    "retrying": (
        {"retry": [HOURLY]},
        lambda queue: (queue.reject(), queue.wait_for(delayed=1)),
        "waits in the queue orders for retry 1 at TIME, because it was rejected by a consumer",
    ),
    "parked": (
        {"arguments": {"x-dead-letter-exchange": "absent"}},
        lambda queue: (queue.reject(), queue.wait_for(parked=1)),
        "is parked in the queue orders, because the dead-letter exchange does not exist, and "
        "waits for an operator",
    ),
    "expired": (
        {"arguments": {"x-message-ttl": 1}},
        lambda queue: queue.wait_for(),
        "was not delivered: it expired in the queue orders at TIME",
    ),
    "pushed-out": (
        {"arguments": {"x-max-length": 1}},
        lambda queue: queue.publish("b"),
        NOT_DELIVERED + "pushed out, as the queue was full",
    ),
    "discarded": (
        {},
        lambda queue: queue.reject(),
        NOT_DELIVERED + "thrown away, as it was rejected and had nowhere else to go",
    ),
    "dead-lettered-to-nowhere": (
        {"arguments": dead_letter_to("absent")},
        lambda queue: (queue.reject(), queue.wait_for()),
        NOT_DELIVERED + "passed on to absent, as it was rejected, and is in no queue that you "
        "can see",
    ),
    "deleted": ({}, lambda queue: queue.run("delete"), NOT_DELIVERED + "deleted by guest"),
    "purged": (
        {},
        lambda queue: queue.host.channel.queue_purge(queue.name),
        NOT_DELIVERED + "removed by guest, because the queue was purged",
    ),
}


@pytest.mark.parametrize(("settings", "act", "sentence"), FATES.values(), ids=FATES)
def test_first_sentence_says_where_it_is_and_why(in_host, host, settings, act, sentence):
    queue = host.queue(**settings)
    queue.publish("a", message_id="m")
    act(queue)
    timeline = in_host("trace", "m")
    assert verdict(timeline) == f"Message m {sentence}."
    assert not re.search("[A-Z]+_[A-Z]+", timeline)


def test_delay_duplicates_and_a_missing_route_are_told(in_host, host):
    headers = {"x-delay": HOUR_MS, "_AMQ_DUPL_ID": "d"}
    host.queue().publish("a", "a", "a", message_id="late", headers=headers)
    timeline = in_host("trace", "late")
    assert "is held back in the queue orders until TIME" in verdict(timeline)
    assert steps(timeline)[-1] == "Sent again 2 times; the broker kept only the first"
    host.publish("ordres", "a", message_id="astray")
    timeline = in_host("trace", "astray")
    assert verdict(timeline) == "Message astray was dropped, as no queue took it."
    assert steps(timeline)[-1] == "Dropped, as no queue takes messages for ordres"


def test_dead_letter_is_followed_into_its_new_queue(in_host, host):
    dead = host.queue("dead")
    queue = host.queue(arguments=dead_letter_to("dead"))
    queue.publish("a")
    queue.reject()
    number = dead.only()["journey"]
    timeline = in_host("trace", number)
    assert verdict(timeline).startswith(
        f"Message number {number} has been waiting in the queue dead"
    )
    assert "It came there from orders" in verdict(timeline)
    assert steps(timeline)[-1] == "In orders: passed on to dead, as it was rejected"


def test_hundreds_of_retries_fold_and_the_advice_works(waybill, host):
    queue = host.queue("it's\x1b[2J mine", retry=[{"attempts": 200, "every": "1ms"}])
    queue.publish("a", message_id=f"{host.name} 1")
    consumer = Consumer(host.channel, queue.name)
    for count in range(1, 202):
        host.channel.basic_reject(consumer.wait_for(count)[-1].tag)
    consumer.cancel()
    queue.wait_for(parked=1)
    timeline = waybill("trace", f"{host.name} 1")
    assert "\x1b" not in timeline
    assert "after 200 retries, because it was rejected by a consumer" in verdict(timeline)
    assert len(steps(timeline)) == 9
    assert re.fullmatch("Tried 199 more times over .*: rejected 199 times", steps(timeline)[5])
    assert steps(waybill("trace", f"{host.name} 1", "--all")).count("Rejected by guest") == 201
    advice = timeline.splitlines()[-1]
    words = subprocess.check_output(["bash", "-c", f"printf '%s\\n' {advice}"], text=True)
    waybill(*words.splitlines()[1:])
    assert queue.counts() == {"waiting": 1}


def test_many_recipients_are_counted_and_the_unfinished_listed(in_host, host):
    shops = [host.queue(f"shop-{number:02}") for number in range(40)]
    exchange = host.fan_out(*shops)
    host.publish("", "prices", exchange=exchange, message_id="p")
    assert "and 20 more" in in_host("trace", "p")
    for shop in shops[3:]:
        get(host.channel, shop.name, auto_ack=True)
    shops[2].get()
    timeline = in_host("trace", "p")
    assert verdict(timeline) == "Message p has 40 recipients: 37 delivered, 2 waiting, 1 in-flight."
    assert f"to {exchange} in the virtual host" in timeline
    assert set(re.findall(r"shop-\d+", timeline)) == {"shop-00", "shop-01", "shop-02"}
    assert steps(timeline) == ["Received from guest", "In shop-02: handed to guest"]
    assert len(steps(in_host("trace", "p", "--all"))) == 39
    one = in_host("trace", "p", "--recipient", "shop-39")
    assert verdict(one) == "Message p was delivered from the queue shop-39 at TIME."
    assert steps(one) == ["Received from guest", "Handed to guest"]
    assert "never in the queue" in in_host.error(5, "trace", "p", "--recipient", "shop-40")


def test_other_messages_with_the_id_can_be_chosen(in_host, host, new_user):
    shop = new_user("management", vhost=host.name)
    queue = host.queue()
    queue.as_user(shop).publish("older", message_id=host.name)
    queue.publish("newer", message_id=host.name)
    timeline = in_host("trace", host.name)
    assert "sent by guest" in timeline
    assert "1 other message has this id too. To see one, add --sequence N" in timeline
    sequence = timeline.splitlines()[-1].split()[0]
    for choice in [("--sequence", sequence), ("--source", shop.user)]:
        assert f"sent by {shop.user}" in in_host("trace", host.name, *choice)


def test_unknown_id_says_what_to_try(waybill):
    message = waybill.error(5, "trace", "no/such?id")
    assert "no message has the id 'no/such?id'" in message
    assert "waybill journeys" in message
    waybill.error(2, "trace", "")


def test_journeys_are_searched(in_host, host):
    orders, stock = host.queue(), host.queue("stock")
    orders.publish("a", message_id="a", correlation_id="c&1")
    orders.ack()
    between = next_millisecond()
    stock.publish("b", message_id="b", headers={"x-gmt-object-id": "o", "x-gmt-data-type": "t"})
    for options, ids in [
        ("", "ba"),
        ("--id a", "a"),
        ("--correlation-id c&1", "a"),
        ("--object-id o", "b"),
        ("--data-type t", "b"),
        ("--recipient stock", "b"),
        ("--state delivered", "a"),
        ("--source nobody", ""),
        ("--since 1h", "ba"),
        ("--until 1h", ""),
        (f"--until {between}", "a"),
    ]:
        found = in_host.lines("journeys", "--json", *shlex.split(options))
        assert "".join(journey["id"] for journey in found) == ids, options
    table, remark = in_host.run("journeys", "--limit", 1)
    assert re.search(rf"\d+ +b +{TIME} +guest +{host.name} +stock +waiting +stock$", table.decode())
    assert "--limit shows more" in remark


def test_search_goes_beyond_one_page(in_host, host):
    ids = host.queue().fill(700)
    found = in_host.lines("journeys", "--json", "--limit", 650)
    assert [journey["id"] for journey in found] == ids[:49:-1]
