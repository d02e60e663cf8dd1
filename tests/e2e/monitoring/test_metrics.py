"""/metrics on a single node."""

import re
import subprocess
from urllib.error import HTTPError

import pytest
from harness.amqp import publish
from harness.metrics import scrape
from pika import spec

pytestmark = pytest.mark.waybill_only


def test_only_a_monitoring_login_may_scrape(api, new_user):
    for stranger in (api.as_user(None), api.as_user("guest", "wrong"), new_user("management")):
        with pytest.raises(HTTPError, match="401"):
            scrape(stranger)
    assert scrape(new_user("monitoring")).sum("node_up") == 1
    with pytest.raises(HTTPError, match="400"):
        scrape(api, "?queues=many")


def test_figures_are_those_of_the_queues_and_the_status(hub):
    orders = hub.host.queue("orders", retry=[])
    orders.park("bad")
    orders.publish("done", "held", "one", "two", "three")
    orders.ack()
    orders.get()
    publish(hub.host.channel, "nowhere", "lost")
    got = scrape(hub.api)
    expected = {
        "messages_ready": 3,
        "messages_unacknowledged": 1,
        "messages_parked": 1,
        "delivered_total": 3,
        "acknowledged_total": 1,
    }
    assert {name: got.sum(name) for name in expected} == expected
    assert {n: got.sum(f"queue_{n}", vhost="/", queue="orders") for n in expected} == expected
    assert (got.sum("published_total"), got.sum("unroutable_total")) == (7, 1)
    assert got.sum("queue_published_total") == 6
    assert got.sum("problems", tile="parked", code="messages-parked") == 1
    assert got.sum("state", tile="parked") == 2


def test_series_are_bounded_and_names_stay_text(own_broker, own_host, dial):
    odd = ['a"} 1\fwaybill_forged{x="', "back\\slash\\", "заказы\t1", "7 8"]
    for name in odd:
        own_host.queue(name)
    own_host.queue("fullest").publish("one", "two")
    channel, raw = own_host.channel, dial(own_broker).handshake()
    for name in (b"\xff", b"\xfe"):  # both are U+FFFD in a label
        raw.call(spec.Queue.Declare(queue=name), spec.Queue.DeclareOk)
    for fleeting in ({"exclusive": True}, {"auto_delete": True}):
        publish(channel, channel.queue_declare(str(fleeting), **fleeting).method.queue, "x")
    channel.queue_declare("")

    got = scrape(own_host.api)
    shown = [re.sub(r"[\f\t]", lambda c: f"\\x{ord(c[0]):02x}", name) for name in odd]
    assert set(got.by("queue_consumers", "queue")) == {*shown, "fullest", "\ufffd"}
    assert (got.sum("queues"), got.sum("messages_ready"), got.sum("queues_omitted")) == (10, 4, 0)
    subprocess.run(["promtool", "check", "metrics"], input=got.text.encode(), check=True)

    few = scrape(own_host.api, "?queues=1")
    assert few.by("queue_messages_ready", "queue") == {"fullest": 2}
    assert (few.sum("queues_omitted"), few.sum("messages_ready")) == (5, 4)
