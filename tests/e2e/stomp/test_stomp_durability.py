import pytest
from harness.amqp import drain
from harness.strace import strace
from stomp_tools import encode

pytestmark = pytest.mark.waybill_only

SEND = {"destination": "/queue/q", "persistent": "true"}
DURABLE = {"durable": "true", "auto_delete": "false"}


@pytest.fixture
def broker(new_broker, tmp_path):
    """Its writes are slow, so a kill loses whatever a receipt has not waited for."""
    # Only each thread's first ones: the main thread makes hundreds as it starts.
    slow = ["--trace=pwrite64", "--inject=pwrite64:delay_enter=25ms:when=1..24"]
    broker = new_broker(wrapper=strace(tmp_path / "calls", *slow)).start()
    broker.wrapper = ()
    return broker


def test_receipts_come_in_order_and_survive_a_kill(broker, log_in, connect):
    client = log_in(broker=broker)
    client.ask("SEND", "first", **SEND)
    frames = [
        encode("SEND", str(number), **SEND | {"persistent": number % 3 == 0}, receipt=number)
        for number in range(100)
    ]
    client.socket.sendall(b"".join(frames))
    assert [int(client.read("RECEIPT")["receipt-id"]) for _ in frames] == list(range(100))
    broker.restart(kill=True)
    assert drain(connect(broker).channel(), "q") == ["first", *map(str, range(0, 100, 3))]


def test_receipt_for_disconnect_covers_earlier_sends(broker, log_in, connect):
    client = log_in(broker=broker)
    client.ask("SEND", "first", **SEND)
    client.write("SEND", "unasked", **SEND)
    client.ask("DISCONNECT")
    broker.restart(kill=True)
    assert drain(connect(broker).channel(), "q") == ["first", "unasked"]


@pytest.mark.parametrize("transaction", [None, "t"])
def test_settlement_with_a_receipt_survives_a_kill(broker, log_in, connect, transaction):
    client = log_in(broker=broker)
    client.ask("SEND", "request", **SEND)
    client.subscribe("/queue/q", ack="client")
    ack = client.message()["ack"]
    client.write("UNSUBSCRIBE", id=0)
    client.write("BEGIN", transaction="t")
    client.write("SEND", "result", **SEND, transaction="t")
    client.ask("ACK", id=ack, transaction=transaction)
    if transaction:
        client.ask("COMMIT", transaction="t")
    broker.restart(kill=True)
    assert drain(connect(broker).channel(), "q") == (["result"] if transaction else [])


def test_durable_subscription_survives_a_kill(broker, log_in):
    log_in(broker=broker).subscribe("/topic/news", **DURABLE)
    broker.restart(kill=True)
    client = log_in(broker=broker)
    client.send("/topic/news", "meanwhile")
    client.subscribe("/topic/news", **DURABLE)
    assert client.message().text == "meanwhile"
