"""stomp.py, used as its own documentation shows."""

from queue import SimpleQueue

import pytest
import stomp
from harness.amqp import drain
from harness.broker import HOST
from harness.waiting import PATIENCE_S

pytestmark = pytest.mark.waybill_only

PASSWORD = r"colon:and\backslash"


class Inbox(stomp.ConnectionListener):
    def __init__(self):
        self.frames = SimpleQueue()
        self.on_message = self.on_receipt = self.on_error = self.frames.put

    def take(self, command):
        frame = self.frames.get(timeout=PATIENCE_S)
        assert frame.cmd == command, frame
        return frame


@pytest.mark.parametrize("kind", [stomp.Connection10, stomp.Connection11, stomp.Connection12])
def test_conversation(kind, stomp_port, api, new_user, channel, name):
    user = api.add_user(new_user(vhost="/").user, PASSWORD)
    client, inbox = kind([(HOST, stomp_port)]), Inbox()
    client.set_listener("", inbox)
    client.connect(user.user, user.password, wait=True)
    client.subscribe(f"/queue/{name}", id="1", ack="client")

    transaction = client.begin()
    client.send(f"/queue/{name}", "первый", headers={"at": "12:30"}, transaction=transaction)
    client.send(f"/queue/{name}", "second", transaction=transaction)
    client.commit(transaction)
    first = inbox.take("MESSAGE")
    assert (first.body, first.headers["at"]) == ("первый", "12:30")
    assert inbox.take("MESSAGE").body == "second"

    if kind is stomp.Connection11:
        client.ack(first.headers["message-id"], "1")
    else:
        client.ack(first.headers.get("ack") or first.headers["message-id"])
    client.disconnect(receipt="bye")
    assert inbox.take("RECEIPT").headers["receipt-id"] == "bye"
    assert drain(channel, name) == ["second"]
