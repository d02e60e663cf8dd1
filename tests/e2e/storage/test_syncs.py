"""A kill leaves the page cache whole, so only the system calls show that a confirm means a sync."""

import re

import pytest
from harness.amqp import PERSISTENT, new_queue, publish
from harness.strace import failing_syncs, strace
from harness.waiting import wait_until
from pika.exceptions import AMQPConnectionError

pytestmark = pytest.mark.waybill_only

COUNT = 5
# The start of a basic.ack on channel 1, as strace prints it.
CONFIRM = r'"\1\0\1\0\0\0\r\0<\0P'


def steps(log):
    """What was done for messages: (w)ritten to a segment, that (s)ynced, and (c)onfirmed."""
    syncing = set()
    for line in log.read_text().splitlines():
        thread, _, call = line.partition(" ")
        if re.search(r"pwrite64\(\d+<.*\.segment>.*parcel", call):
            yield "w"
        elif re.search(r"fdatasync\(\d+<.*\.segment>", call):
            syncing.add(thread)
        elif CONFIRM in call:
            yield "c"
        # Another thread's call may come between the start of a sync and its result.
        if thread in syncing and re.search(r"\) += 0", call):
            syncing.remove(thread)
            yield "s"


def test_confirm_of_a_persistent_message_follows_its_sync(new_broker, connect, tmp_path):
    log = tmp_path / "calls"
    calls = ["--trace=pwrite64,fdatasync,sendto", "--decode-fds=path", "--string-limit=512"]
    # A slow disk gives a confirm that does not wait every chance to come first.
    slow = "--inject=fdatasync:delay_enter=20ms"
    broker = new_broker(wrapper=strace(log, *calls, slow)).start()
    channel = connect(broker).confirming_channel()
    publish(
        channel, new_queue(channel, durable=True), *["parcel"] * COUNT, delivery_mode=PERSISTENT
    )
    broker.kill()
    wait_until(lambda: "killed by SIGKILL" in log.read_text(), "strace to finish")
    assert re.fullmatch(f"s*(ws+cs*){{{COUNT}}}", "".join(steps(log)))


def test_failed_sync_stops_the_broker_and_is_never_confirmed(new_broker, connect, tmp_path):
    good_syncs = 20
    broker = new_broker(**failing_syncs(tmp_path / "calls", good_syncs)).start()
    channel = connect(broker).confirming_channel()
    queue = new_queue(channel, durable=True)
    with pytest.raises(AMQPConnectionError):
        publish(channel, queue, *["parcel"] * (good_syncs + 1), delivery_mode=PERSISTENT)
    assert broker.wait() == 1
    assert "cannot sync" in broker.stderr
