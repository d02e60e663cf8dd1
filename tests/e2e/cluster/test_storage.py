"""A journal in PostgreSQL: what a confirm needs of the database, and what it leaves there."""

from contextlib import closing

import pytest
from harness.amqp import depth
from harness.bulk import Publisher, body_of, receive, subscribe
from harness.postgres import Postgres, Replicated
from harness.waiting import let_pass, wait_until

MIB = 1 << 20


@pytest.fixture
def new_node(new_cluster):
    """Makes the only node of a cluster with one journal."""
    return lambda url=None, **settings: new_cluster(url, count=1, journals=1, **settings).nodes[0]


@pytest.fixture
def new_publisher(dial, cleanup):
    return lambda node: cleanup.enter_context(closing(Publisher(dial(node))))


@pytest.fixture
def servers():
    with closing(Replicated()) as pair:
        yield pair.start()


def test_nothing_is_confirmed_that_a_failover_could_lose(
    servers, new_node, new_publisher, dial, connect
):
    database = servers.new_database()
    # With so long a lease, it is the journal that holds the confirms back.
    node = new_node(database.url, single_database=False, lease="5m").start()
    node.api.add_queue("/", "orders")
    publisher = new_publisher(node)
    publisher.start("orders", range(1), 100).finish()

    def assert_held_after(count):
        let_pass(0.5)
        assert publisher.confirmed == count

    # A cancelled wait for the standby is reported as a success, with a warning.
    servers.standby.stop()
    publisher.start("orders", range(1, 2), 100)
    cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    for _ in range(4):
        wait_until(lambda: database.rows(cancel), "a commit that waits")
    assert_held_after(1)

    # Without its strict mode, Patroni lets commits through when the standby is away.
    servers.primary.configure("synchronous_standby_names", "")
    node.wait_for_log("no synchronous standby")
    assert_held_after(1)

    # In strict mode it writes this.
    servers.primary.configure("synchronous_standby_names", "*")
    assert_held_after(1)
    servers.standby.start()
    publisher.finish()

    publisher.start("orders", range(2, 20_000), 1000)
    wait_until(lambda: publisher.confirmed > 1000, "confirms")
    servers.fail_over()
    publisher.finish()
    node.stop()
    node.wipe()
    node.start()
    assert depth(connect(node).channel(), "orders") == 20_000
    assert receive(subscribe(dial(node).handshake(), "orders"), 20_000) == list(range(20_000))


def test_a_deposed_primary_that_hangs_on_is_neither_written_nor_read(
    servers, new_node, new_publisher, dial
):
    database = servers.new_database()
    small = "[storage]\nmemory_budget = '2MiB'\n"
    node = new_node(database.url, single_database=False, lease="5m", config=small).start()
    node.api.add_queue("/", "orders")
    publisher = new_publisher(node)
    publisher.start("orders", range(1), 100).finish()

    servers.promote()
    with servers.primary.stopped():
        publisher.start("orders", range(1, 2), 100)
        node.wait_for_log("lock timeout")
    with closing(Postgres()) as third:
        third.follow(servers.primary)
        publisher.finish()
        # More than its memory keeps, so they are read back from the database.
        publisher.start("orders", range(2, 200), 100_000).finish()
        assert receive(subscribe(dial(node).handshake(), "orders"), 200) == list(range(200))
        node.stop()


def test_a_newer_schema_is_refused_while_running_and_at_the_start(
    new_node, database, new_publisher
):
    node = new_node(lease="5m").start()
    node.api.add_queue("/", "orders")
    publisher = new_publisher(node)
    database.run("UPDATE waybill.cluster SET version = 2")
    publisher.start("orders", range(1), 100)
    node.wait_for_log("a newer release of Waybill has changed its schema")
    let_pass(0.5)
    assert publisher.confirmed == 0
    node.kill()
    assert "has schema 2, but this Waybill reads schema 1" in node.fail_to_start()


def test_a_frozen_owner_does_not_block_an_adoption_and_cannot_write_after_it(
    new_node, database, host_of
):
    node = new_node(lease="1s").start()
    host_of(node).queue().publish("kept")
    node.stop()
    [[run, batch]] = database.rows("SELECT run, batch FROM waybill.journals")

    def fence(run, batch):
        return f"SET search_path = waybill; DO $$ BEGIN PERFORM fence(0, {run}, {batch}); END $$"

    with database.transaction(fence(run, batch)):
        node.start()
    assert node.api.drain("/", "orders") == ["kept"]
    node.stop()

    [[new_run, next_batch]] = database.rows("SELECT run, batch FROM waybill.journals")
    for stale in [(run, next_batch), (new_run, next_batch - 1)]:
        with pytest.raises(AssertionError, match="is not the next"):
            database.run(fence(*stale))
    database.run(fence(new_run, next_batch))


def test_large_and_many_things_come_back_from_the_database(new_node, host_of):
    node = new_node(lease="1s").start()
    host = host_of(node)
    queue = host.queue()
    large = body_of(7, 10 * MIB)
    queue.publish(b"", large)
    # Their keys are longer than an index of PostgreSQL's takes, and differ only at the end.
    matches = [{"x-match": "any", "long": "ю" * 5000 + end} for end in "abc"]
    for match in matches:
        host.channel.queue_bind(queue.name, "amq.headers", arguments=match)
    host.channel.queue_unbind(queue.name, "amq.headers", arguments=matches.pop())
    hosts = [{"name": f"shop-{number}"} for number in range(1100)]
    node.api.post("definitions", {"vhosts": hosts})
    audit = node.api.get("audit")

    node.kill()
    node.wipe()
    queue = host_of(node.start()).queue()
    assert [queue.ack().body, queue.ack().body] == [b"", large]
    bindings = node.api.get("exchanges/%2F/amq.headers/bindings/source")
    assert sorted(each["arguments"]["long"] for each in bindings) == [m["long"] for m in matches]
    assert len(node.api.get("vhosts")) == len(hosts) + 1
    assert node.api.get("audit") == audit


def test_the_database_stays_flat_under_steady_load(new_node, database, new_publisher, dial):
    node = new_node().start()
    node.api.add_queue("/", "orders")
    publisher = new_publisher(node)
    consumer = subscribe(dial(node).handshake(), "orders")

    def size():
        return int(database.run("SELECT pg_database_size(current_database())"))

    def pass_through(numbers):
        publisher.start("orders", numbers, 100_000)
        assert receive(consumer, len(numbers)) == list(numbers)
        publisher.finish()

    before = size()
    # A backup keeps a retired partition from being dropped, but holds up no message.
    [[part]] = database.rows("SELECT part FROM waybill.files WHERE name LIKE 'journal/%'")
    with database.transaction(f"LOCK waybill.{part} IN ACCESS SHARE MODE"):
        pass_through(range(500))
    pass_through(range(500, 1500))
    wait_until(lambda: size() < before + 24 * MIB, "all but one segment to be dropped")
    assert database.run(f"SELECT to_regclass('waybill.{part}') IS NULL") == "t\n"
