"""The duplicate filter."""

import pytest
from harness.amqp import PERSISTENT, dead_letter_to, publish, round_trip
from harness.api import path
from harness.host import HOUR_MS, either_stop, precondition_failed
from harness.waiting import let_pass, wait_until
from pika.exceptions import NackError

pytestmark = pytest.mark.waybill_only

BY_ID = {"x-deduplicate": "id"}


def marked(id="r-1", **headers):
    """Properties that ask for the filter."""
    return {"headers": {"_AMQ_DUPL_ID": id} | headers}


def about(object, version=None, **envelope):
    envelope |= {"object_id": object} | ({} if version is None else {"version": version})
    return {"headers": {f"x-gmt-{key.replace('_', '-')}": value for key, value in envelope.items()}}


def warnings_about(broker, word):
    return [line for line in broker.stderr.lower().splitlines() if "warn" in line and word in line]


@pytest.fixture
def queue(host):
    return host.queue()


@pytest.fixture
def filtered(host):
    return host.queue("filtered", BY_ID)


def test_nothing_is_filtered_unless_someone_asks(queue):
    queue.publish("order", "order", message_id="r-1", **about("o-1", 1, message_id="r-1"))
    assert queue.drain() == ["order"] * 2


@pytest.mark.parametrize("id", ["r-1", "чек № 1", b"\xff\x00", 417, "long" * 1000], ids=range(5))
@pytest.mark.parametrize("header", ["_AMQ_DUPL_ID", "x-deduplication-header"])
def test_copy_is_confirmed_and_not_stored(queue, header, id):
    queue.publish("order", "order", headers={header: id})
    queue.publish("order", headers={header: "another"})
    assert queue.drain() == ["order"] * 2


def test_copy_of_a_delivered_message_is_still_a_copy_and_is_not_returned(host, queue):
    queue.publish("order", **marked())
    original = queue.ack()
    host.channel.basic_publish("", queue.name, "order", original.properties, mandatory=True)
    assert host.api.publish(host.name, queue.name, "order", **marked()) is True
    assert queue.counts() == {}


def test_same_id_with_another_body_is_an_error(queue):
    queue.publish("order", **marked("чек-1"))
    with precondition_failed("another body"):
        queue.publish("other", **marked("чек-1"))
    queue.publish("order", **marked("чек-1"))
    assert queue.drain() == ["order"]


def test_id_is_scoped_by_user_exchange_routing_key_and_virtual_host(host, queue, vhost, new_user):
    exchange = host.fan_out(queue)
    clerk = host.as_user(new_user(vhost=host.name))
    host.api.add_queue(vhost, queue.name)
    for _ in range(2):
        queue.publish("first", **marked())
        clerk.publish(queue.name, "user", **marked())
        host.publish(queue.name, "exchange", exchange=exchange, **marked())
        host.publish("other", "key", exchange=exchange, **marked())
        host.api.publish(vhost, queue.name, "vhost", **marked())
    assert queue.drain() == ["first", "user", "exchange", "key"]
    assert host.api.drain(vhost, queue.name) == ["vhost"]


def test_storm_makes_one_trace_entry_and_one_warning(own_broker, own_host):
    queue, channel = own_host.queue(), own_host.connect().channel()
    publish(channel, queue.name, *["order"] * 2000, message_id="r-1", **marked())
    round_trip(channel)
    assert queue.counts() == {"waiting": 1}
    journey = own_host.journey("r-1")
    copies = [each["count"] for each in journey["events"] if each["text"] == "MESSAGE_DUPLICATE"]
    assert (copies, journey["others"]) == ([1999], [])
    assert len(wait_until(lambda: warnings_about(own_broker, "copies"), "a warning")) == 1


@pytest.mark.parametrize("asked_by", ["argument", "queue policy", "exchange policy"])
def test_policy_filters_by_the_message_id(host, asked_by):
    queue = host.queue("orders", BY_ID if asked_by == "argument" else {})
    exchange = host.fan_out(queue)
    if asked_by != "argument":
        host.policy("", {"deduplicate": "id"}, asked_by.split()[0] + "s")
    host.publish("", "a", "a", exchange=exchange, message_id="r-1")
    host.publish("", "a", exchange=exchange, message_id="r-2")
    assert queue.drain() == ["a", "a"]


def test_envelopes_id_goes_before_the_protocols(filtered):
    for protocol_id in "12":
        filtered.publish("a", message_id=protocol_id, headers={"x-gmt-message-id": "r-1"})
    filtered.publish("b", message_id="1", headers={"x-gmt-message-id": "r-2"})
    assert filtered.drain() == ["a", "b"]


def test_only_the_queues_that_ask_are_skipped(host, queue, filtered):
    host.publish("", "a", "a", exchange=host.fan_out(queue, filtered), message_id="r-1")
    assert (queue.drain(), filtered.drain()) == (["a", "a"], ["a"])


@pytest.mark.parametrize("value", ["body", True, ""])
def test_unknown_way_to_filter_is_refused(host, value):
    with precondition_failed("x-deduplicate"):
        host.queue("orders", {"x-deduplicate": value})
    policy = {"pattern": "", "definition": {"deduplicate": value}}
    assert host.api.status("PUT", path("policies", host.name, "rule"), policy) == 400


def test_by_content_only_the_objects_last_body_is_a_copy(host):
    queue = host.queue("prices", {"x-deduplicate": "content"})
    queue.publish(*"AABBA", **about("молоко"))
    queue.publish("A", **about("хлеб"))
    assert queue.drain() == [*"ABA", "A"]


def test_by_id_the_same_content_passes(filtered):
    filtered.publish("A", "A", **about("молоко"))
    assert filtered.drain() == ["A", "A"]


@pytest.mark.parametrize("form", [int, str])
def test_last_version_again_is_a_copy_and_a_newer_one_passes(filtered, form):
    filtered.publish("nine", "nine", **about("молоко", form(9)))
    filtered.publish("ten", "ten", **about("молоко", form(10)))
    assert filtered.drain() == ["nine", "ten"]


@pytest.mark.parametrize(("version", "body"), [(4, "older"), (4, "five"), (5, "changed")])
def test_stale_version_is_refused(filtered, version, body):
    filtered.publish("five", **about("молоко", 5))
    with precondition_failed("stale"):
        filtered.publish(body, **about("молоко", version))
    assert filtered.drain() == ["five"]


def test_version_must_be_a_whole_number(filtered):
    with precondition_failed("x-gmt-version"):
        filtered.publish("order", **about("молоко", "1.2"))


def test_version_that_failed_may_be_resent_but_older_ones_stay_stale(filtered):
    filtered.publish("five", **about("молоко", 5))
    filtered.publish("six", **about("молоко", 6))
    filtered.ack()
    filtered.reject()
    with precondition_failed("stale"):
        filtered.publish("four", **about("молоко", 4))
    filtered.publish("six", **about("молоко", 6))
    assert filtered.drain() == ["six"]


def test_versions_are_scoped_by_object_data_type_and_action(filtered):
    filtered.publish("first", **about("молоко", 5, data_type="price", data_action="set"))
    filtered.publish("object", **about("хлеб", 1, data_type="price", data_action="set"))
    filtered.publish("type", **about("молоко", 1, data_type="stock", data_action="set"))
    filtered.publish("action", **about("молоко", 1, data_type="price", data_action="clear"))
    assert filtered.counts() == {"waiting": 4}


def test_copies_with_no_id_pass_until_there_are_a_hundred_in_a_minute(filtered):
    filtered.publish(*["ping"] * 100, delivery_mode=1)
    with precondition_failed("identical"):
        filtered.publish("ping")
    filtered.publish("pong")
    assert filtered.counts() == {"waiting": 101}


def test_delayed_message_meets_the_filter_only_on_entry(filtered):
    filtered.publish("order", "order", message_id="r-1", **marked(**{"x-delay": 50}))
    assert filtered.ack().text == "order"
    assert filtered.counts() == {}


def test_retry_dead_letter_move_and_replay_are_never_filtered(host):
    dead = host.queue("dead", BY_ID, retry=[])
    once = {"attempts": 1, "every": "1ms"}
    queue = host.queue("orders", BY_ID | dead_letter_to("dead"), retry=[once])
    for each in (dead, queue):
        each.publish("order", message_id="r-1", **marked())
    queue.reject()
    queue.reject()
    dead.wait_for(waiting=2)
    dead.park()
    assert dead.run("replay") == dead.run("move", to=queue.name) == 2
    assert queue.drain() == ["order"] * 2


@pytest.mark.parametrize(
    "failure", ["parked", "dead-lettered", "discarded", "expired", "dropped", "deleted", "purged"]
)
def test_resend_after_a_final_failure_passes(host, failure):
    host.queue("dead")
    arguments = {"dead-lettered": dead_letter_to("dead"), "dropped": {"x-max-length": 1}}
    queue = host.queue("orders", arguments.get(failure), retry=[] if failure == "parked" else None)
    queue.publish("order", expiration="1" if failure == "expired" else None, **marked())
    match failure:
        case "parked" | "dead-lettered" | "discarded":
            queue.reject()
        case "dropped":
            queue.publish("pushy")
            queue.ack()
        case "deleted":
            queue.run("delete")
        case "purged":
            host.channel.queue_purge(queue.name)
    queue.wait_for(parked=int(failure == "parked"))
    queue.publish("order", "order", **marked())
    assert queue.drain() == ["order"]


def test_resend_after_its_queue_was_deleted_passes(host, queue):
    queue.publish("order", **marked())
    host.channel.queue_delete(queue.name)
    host.queue(queue.name).publish("order", **marked())
    assert queue.drain() == ["order"]


def test_resend_of_a_message_that_a_full_queue_refused_passes(host):
    queue = host.queue("orders", {"x-max-length": 1, "x-overflow": "reject-publish"})
    queue.publish("plug")
    with pytest.raises(NackError):
        queue.publish("order", **marked())
    queue.ack()
    queue.publish("order", **marked())
    assert queue.drain() == ["order"]


def test_resend_of_a_message_that_no_queue_took_passes(host):
    host.publish("orders", "order", **marked())
    queue = host.queue("orders")
    queue.publish("order", **marked())
    assert queue.drain() == ["order"]


def test_copy_of_a_message_that_waits_for_a_retry_is_filtered(host):
    queue = host.queue(retry=[{"every": "1h"}])
    queue.publish("order", **marked())
    queue.reject()
    queue.publish("order", **marked())
    queue.wait_for(delayed=1)


def test_in_a_transaction_the_filter_acts_at_commit(host, queue):
    channel = host.connect().channel()
    channel.tx_select()
    publish(channel, queue.name, "rolled back", **marked("r-1"))
    channel.tx_rollback()
    publish(channel, queue.name, "one", "one", **marked("r-1"))
    publish(channel, queue.name, "two", **marked("r-2"))
    round_trip(channel)
    queue.publish("two", **marked("r-2"))
    channel.tx_commit()
    assert queue.drain() == ["two", "one"]


def test_transaction_with_a_conflict_in_it_stores_nothing(host, queue):
    queue.publish("order", **marked())
    channel = host.connect().channel()
    channel.tx_select()
    with precondition_failed():
        publish(channel, queue.name, "sound", **marked("r-2"))
        publish(channel, queue.name, "conflict", **marked())
        channel.tx_commit()
    queue.publish("resent", **marked("r-2"))
    assert queue.drain() == ["order", "resent"]


@either_stop
def test_filter_remembers_persistent_messages_across_a_restart(own_host, restart_own, kill):
    queue = own_host.queue("orders", BY_ID, retry=[])
    queue.park("failed", **marked("failed"))
    queue.publish("delivered", **marked("delivered"))
    queue.ack()
    queue.publish("five", **about("молоко", 5))
    queue.publish("transient", delivery_mode=1, **marked("transient"))
    queue.publish("delayed", **marked("delayed", **{"x-delay": HOUR_MS}))
    restart_own(kill)
    restart_own(kill)
    for name in ("failed", "delivered", "transient", "delayed"):
        queue.publish(name, **marked(name))
    with precondition_failed("stale"):
        queue.publish("four", **about("молоко", 4))
    assert queue.drain() == ["five", "failed", "transient"]


def test_confirm_of_a_copy_means_that_the_original_is_on_disk(own_broker, own_host):
    queue, unconfirmed = own_host.queue(), own_host.connect().channel()
    publish(unconfirmed, queue.name, "order", delivery_mode=PERSISTENT, **marked())
    round_trip(unconfirmed)
    queue.publish("order", **marked())
    own_broker.restart(kill=True)
    assert queue.drain() == ["order"]


def test_id_is_forgotten_after_the_window(new_broker, host_of):
    queue = host_of(new_broker(config='duplicates.window = "1s"').start()).queue()
    queue.publish("order", **marked())
    let_pass(1)
    wait_until(
        lambda: queue.publish("order", **marked()) or queue.counts() == {"waiting": 2},
        "a copy to pass",
    )


def test_past_its_capacity_the_filter_forgets_the_oldest_and_warns(new_broker, host_of):
    broker = new_broker(config="duplicates.capacity = 1000").start()
    queue = host_of(broker).queue("orders", BY_ID)
    ids = queue.fill(3000)
    for id in (ids[-1], ids[0]):
        queue.publish(id, message_id=id)
    assert queue.drain() == [*ids, ids[0]]
    wait_until(lambda: warnings_about(broker, "capacity"), "a warning")


def test_limit_on_identical_bodies_is_configurable(new_broker, host_of):
    broker = new_broker(config="duplicates.identical_a_minute = 2").start()
    queue = host_of(broker).queue("orders", BY_ID)
    queue.publish("ping", "ping")
    with precondition_failed("identical"):
        queue.publish("ping")


@pytest.mark.parametrize("setting", ['window = "soon"', "capacity = -1", "identical_a_minute = []"])
def test_bad_setting_stops_the_start(new_broker, setting):
    error = new_broker(config=f"[duplicates]\n{setting}").fail_to_start()
    assert f"duplicates.{setting.split()[0]}" in error


def test_transaction_that_contradicts_itself_stores_nothing(host, queue):
    channel = host.connect().channel()
    channel.tx_select()
    for id, body in (("a", "other"), ("b", "first"), ("b", "second")):
        publish(channel, queue.name, body, **marked(id))
    with precondition_failed("another body", "in this transaction"):
        channel.tx_commit()
    assert queue.counts() == {}


def test_same_version_for_two_shops_that_headers_choose_reaches_both(host):
    shops = [host.queue(name, BY_ID) for name in ("north", "south")]
    for shop in shops:
        host.channel.queue_bind(shop.name, "amq.headers", arguments={"shop": shop.name})
    for shop in shops * 2:
        headers = about("milk", 1)["headers"] | {"shop": shop.name}
        host.publish("", "price", exchange="amq.headers", headers=headers)
    assert [shop.drain() for shop in shops] == [["price"], ["price"]]


def test_resend_passes_if_the_queue_was_deleted_with_the_original_in_flight(host, queue):
    queue.publish("order", **marked())
    queue.get()
    host.api.delete(queue.target())
    again = host.queue(queue.name, retry=[])
    again.publish("order", **marked())
    assert again.drain() == ["order"]


def test_resend_passes_right_after_a_large_purge(host):
    queue = host.queue(arguments=BY_ID)
    last = queue.fill(20_000)[-1]
    host.channel.queue_purge(queue.name)
    queue.publish(last, message_id=last)
    assert queue.drain() == [last]


def test_versioned_message_counts_as_the_objects_last_body(host):
    queue = host.queue(arguments={"x-deduplicate": "content"})
    for body, version in (("A", None), ("B", 1), ("A", None)):
        queue.publish(body, **about("milk", version))
    assert queue.drain() == ["A", "B", "A"]


def test_losses_of_a_queue_that_does_not_ask_leave_the_filter_alone(host):
    asking, short = host.queue("asking", BY_ID), host.queue("short", {"x-max-length": 1})
    exchange = host.fan_out(asking, short)
    host.publish("", *["order"] * 10, exchange=exchange, message_id="r-1")
    assert asking.drain() == ["order"]
