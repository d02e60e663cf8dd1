"""An acceptance means that the message is on disk."""

import time

import pytest
from harness.amqp1 import Failed, message
from harness.small_disk import SmallDisk
from harness.strace import failing_syncs, strace
from harness.waiting import wait_until
from proton import Terminus

pytestmark = pytest.mark.waybill_only


def test_what_was_accepted_or_committed_survives_a_kill(own_broker, dial_1):
    def subscribe(client):
        return client.receiver("news", "topic", name="feed", durability=Terminus.DELIVERIES)

    client = dial_1(own_broker, container="till")
    subscribe(client)
    client.sender("news", "topic").send(message({"a": 1}, id=7))
    sender = client.sender("orders")
    sender.send("taken", "kept", message("transient", durable=False))
    committed, open_one = client.begin(), client.begin()
    committed.accept(client.receiver("orders").take())
    sender.send("committed", transaction=committed)
    sender.send("uncommitted", transaction=open_one)
    committed.commit()
    own_broker.restart(kill=True)
    client = dial_1(own_broker, container="till")
    assert client.receiver("orders").bodies() == ["kept", "committed"]
    news = subscribe(client).take().message
    assert (news.body, news.id) == ({"a": 1}, 7)


def test_acceptance_and_commit_wait_for_the_sync(new_broker, dial_1, tmp_path):
    slow = strace(tmp_path / "calls", "--trace=fdatasync", "--inject=fdatasync:delay_enter=50ms")
    client = dial_1(new_broker(wrapper=slow).start())
    sender, transaction = client.sender("orders"), client.begin()
    sender.send("in it", transaction=transaction)
    for wait in (lambda: sender.send("plain"), transaction.commit):
        start = time.monotonic()
        wait()
        assert time.monotonic() - start >= 0.05


def test_failed_sync_is_never_accepted(new_broker, dial_1, tmp_path):
    good_syncs = 20
    broker = new_broker(**failing_syncs(tmp_path / "calls", good_syncs)).start()
    sender = dial_1(broker).sender("orders")
    with pytest.raises((Failed, ConnectionError)):
        for _ in range(good_syncs + 1):
            sender.send("parcel")
    assert broker.wait() == 1


def test_connection_goes_on_receiving_while_a_full_disk_holds_its_sends(
    new_broker, dial_1, tmp_path, cleanup
):
    disk = SmallDisk(tmp_path / "disk", 16)
    cleanup.callback(disk.close)
    broker = new_broker(data=disk.mount_point / "data", wrapper=disk.wrapper).start()
    client = dial_1(broker)
    sender, receiver = client.sender("orders"), client.receiver("orders")
    sender.send("before")
    disk.fill()
    wait_until(lambda: "publishers are held" in broker.stderr, "the broker to notice")
    held = sender.start("held")
    client.flush()
    assert (receiver.bodies(), held.settled) == (["before"], False)
    disk.free()
    sender.wait(lambda: held.settled)
    assert receiver.bodies() == ["held"]
