"""Starting and stopping `waybill serve`."""

import signal
import socket

import pytest
from harness.amqp import PERSISTENT, drain, new_queue, publish
from harness.broker import HOST, accepts
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only


def test_summary_says_what_listens_where(new_broker):
    broker = new_broker().start()
    address = f"127.0.0.1:{broker.amqp_port}"
    wait_until(
        lambda: any(
            "AMQP 0-9-1" in line and address in line for line in broker.stdout.splitlines()
        ),
        "the start-up summary",
    )


def test_missing_data_folder_is_created_with_its_parents(new_broker, tmp_path):
    broker = new_broker(data=tmp_path / "var" / "lib" / "waybill").start()
    assert any(broker.data.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=["sigterm", "sigint"])
def test_signal_tells_clients_and_exits_cleanly(new_broker, dial, stop):
    broker = new_broker().start()
    clients = [dial(broker).handshake() for _ in range(2)]
    broker.send_signal(stop)
    for client in clients:
        close = client.expect_goodbye()
        assert (close.reply_code, close.class_id, close.method_id) == (320, 0, 0)
        assert close.reply_text.startswith("CONNECTION_FORCED - ")
    assert broker.wait() == 0
    assert not accepts(broker.amqp_port)


def test_clients_that_never_answer_do_not_hold_up_a_stop(new_broker, dial):
    broker = new_broker().start()
    dial(broker)
    dial(broker).greet()
    dial(broker).handshake()
    broker.stop()


def test_port_in_use_is_reported(new_broker):
    broker = new_broker()
    with socket.create_server((HOST, broker.amqp_port)):
        message = broker.fail_to_start()
    assert "in use" in message
    assert str(broker.amqp_port) in message


def test_data_folder_in_use_is_reported_and_left_alone(new_broker, connect):
    owner = new_broker().start()
    channel = connect(owner).confirming_channel()
    queue = new_queue(channel, durable=True)
    publish(channel, queue, "before", delivery_mode=PERSISTENT)

    message = new_broker(data=owner.data).fail_to_start()
    assert "in use" in message
    assert str(owner.data) in message

    publish(channel, queue, "after", delivery_mode=PERSISTENT)
    owner.restart(kill=True)
    assert drain(connect(owner).channel(), queue) == ["before", "after"]


def test_data_folder_that_is_a_file_is_reported(new_broker):
    broker = new_broker()
    broker.data.write_text("precious")
    assert str(broker.data) in broker.fail_to_start()
    assert broker.data.read_text() == "precious"
