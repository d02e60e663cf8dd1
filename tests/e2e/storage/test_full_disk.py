"""A real disk that fills: publishers are held, consumers drain, and it recovers by itself."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.amqp import depth, queue_exists
from harness.api import Api
from harness.bulk import DURABLE, TRANSIENT, body_of, receive, subscribe
from harness.raw_amqp import HEARTBEAT, frame
from harness.small_disk import MIB, SmallDisk
from harness.speakers import Letter
from harness.waiting import let_pass, wait_until
from pika.spec import Basic, Tx

pytestmark = pytest.mark.waybill_only

SIZE = 32 * 1024
DISK_MIB = 16
TWO_DISKS = range(2 * DISK_MIB * MIB // SIZE)
HALF_A_DISK = range(len(TWO_DISKS) // 4)


@pytest.fixture
def disk(request, tmp_path, cleanup):
    disk = SmallDisk(tmp_path / "disk", getattr(request, "param", DISK_MIB))
    cleanup.callback(disk.close)
    return disk


@pytest.fixture
def broker(new_broker, disk):
    config = '[storage]\nmemory_budget = "2MiB"\n'
    return new_broker(data=disk.mount_point / "data", wrapper=disk.wrapper, config=config).start()


@pytest.fixture
def consume(dial, broker, queue):
    return lambda count: receive(subscribe(dial(broker).handshake(), queue), count)


def fill_until_noticed(disk, broker):
    disk.fill()
    wait_until(lambda: "publishers are held" in broker.stderr, "the broker to notice")


@pytest.mark.parametrize("properties", [DURABLE, TRANSIENT], ids=["persistent", "transient"])
def test_publisher_is_held_until_consumers_have_made_room(
    broker, new_publisher, queue, consume, properties
):
    publisher = new_publisher().start(queue, TWO_DISKS, SIZE, properties)
    assert publisher.wait_until_blocked() == "low on disk"
    assert publisher.confirmed < len(TWO_DISKS)
    assert consume(len(TWO_DISKS)) == list(TWO_DISKS)
    publisher.finish()
    assert publisher.notices[-1] == "Connection.Unblocked"
    # By now segments have been freed and reused, which must not look like damage.
    broker.kill()
    assert broker.check().returncode == 0


@pytest.mark.parametrize("intruder", [False, True], ids=["alone", "filled-by-another-program"])
def test_what_was_confirmed_on_a_full_disk_survives_a_kill(
    disk, broker, new_publisher, queue, take_numbers, intruder
):
    publisher = new_publisher()
    publisher.start(queue, HALF_A_DISK, SIZE).finish()
    if intruder:
        disk.fill()
    publisher.start(queue, TWO_DISKS[len(HALF_A_DISK) :], SIZE).wait_until_blocked()
    broker.kill()
    if not intruder:
        assert broker.check().returncode == 0
    broker.start()
    numbers = take_numbers(queue)
    assert len(numbers) >= publisher.confirmed
    assert numbers == list(range(len(numbers)))
    # On a disk that takes no writes, a clean stop fails for want of its last checkpoint.
    broker.kill()


def test_publisher_goes_on_when_another_program_gives_the_space_back(
    disk, new_publisher, queue, take_numbers
):
    disk.fill()
    publisher = new_publisher().start(queue, HALF_A_DISK, SIZE)
    assert publisher.wait_until_blocked() == "low on disk"
    disk.free()
    publisher.finish()
    assert take_numbers(queue) == list(HALF_A_DISK)


@pytest.mark.parametrize("noticed", [True, False], ids=["while-idle", "while-publishing"])
def test_consumers_make_room_on_a_disk_that_another_program_filled(
    disk, broker, new_publisher, queue, consume, noticed
):
    publisher = new_publisher()
    publisher.start(queue, HALF_A_DISK, SIZE).finish()
    # The broker sets aside the space for getting out of this a moment after it starts.
    wait_until(lambda: disk.has("data/journal/ballast"), "the ballast")
    if noticed:
        fill_until_noticed(disk, broker)
    else:
        disk.fill()
    publisher.start(queue, TWO_DISKS[len(HALF_A_DISK) :], SIZE).wait_until_blocked()
    assert consume(len(TWO_DISKS)) == list(TWO_DISKS)
    publisher.finish()


def test_transaction_that_does_not_fit_yet_commits_once_consumers_have_made_room(
    broker, dial, new_publisher, queue, consume
):
    first, second = range(300), range(300, 600)
    assert len(first) * SIZE < DISK_MIB * MIB < (len(first) + len(second)) * SIZE
    new_publisher().start(queue, first, SIZE).finish()
    client = dial(broker).handshake()
    client.call(Tx.Select(), Tx.SelectOk)
    for number in second:
        client.publish(queue, body_of(number, SIZE), DURABLE)
    client.call(Basic.Qos(), Basic.QosOk)
    client.send(Tx.Commit())
    assert consume(len(first) + len(second)) == [*first, *second]
    client.expect(Tx.CommitOk)


def test_blocked_publisher_is_not_timed_out(disk, broker, new_publisher, queue):
    fill_until_noticed(disk, broker)
    publisher = new_publisher(heartbeat=1).start(queue, range(1), 100)
    publisher.wait_until_blocked()
    # The broker reads none of these while it holds the publish in front of them.
    for _ in range(7):
        publisher.client.write(frame(HEARTBEAT, 0, b""))
        let_pass(0.5)
    disk.free()
    publisher.finish()


def test_blocked_publisher_that_dies_is_noticed(disk, broker, connection, new_publisher, queue):
    fill_until_noticed(disk, broker)
    publisher = new_publisher(heartbeat=1)
    owned = publisher.client.new_queue(exclusive=True)
    publisher.start(queue, TWO_DISKS, SIZE).wait_until_blocked()
    assert queue_exists(connection, owned)
    publisher.close()
    wait_until(lambda: not queue_exists(connection, owned), "its exclusive queue to go")


@pytest.mark.parametrize("disk", [1024], indirect=True)
def test_disk_of_one_gibibyte_is_usable(new_publisher, channel, queue):
    publisher = new_publisher()
    publisher.start(queue, range(100), MIB).finish()
    assert publisher.notices == []
    assert depth(channel, queue) == 100


def test_empty_folder_is_small(new_broker):
    broker = new_broker().start()
    wait_until((broker.data / "journal/ballast").exists, "the ballast")
    broker.stop()
    assert sum(file.stat().st_size for file in broker.data.rglob("*")) < 16 * MIB


@pytest.mark.parametrize("protocol", ["stomp", "mqtt"])
def test_other_protocols_are_held_too_and_go_on_when_there_is_room(disk, broker, speak, protocol):
    api = Api(broker.http_port)
    sender, receiver = speak(protocol, api), speak("amqp", api)
    receiver.listen("held")
    fill_until_noticed(disk, broker)
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(sender.send, Letter("held", b"order", "text/plain", {}))
        wait_until(
            lambda: any(each["state"] == "blocked" for each in api.get("connections")),
            "the sender to be held",
        )
        assert not sending.done()
        disk.free()
        sending.result()
    assert receiver.take().body == b"order"
