"""Opening and closing connections: logins, tuning and heartbeats."""

import struct

import pytest
from harness.amqp import queue_exists
from harness.raw_amqp import (
    FRAME_OVERHEAD,
    HEARTBEAT,
    METHOD,
    PROTOCOL_HEADER,
    Frame,
    frame,
    method_frame,
    short_string,
    sized,
)
from harness.waiting import wait_until
from pika.spec import Basic, Channel, Connection


def plain(user, password):
    return b"\0" + user + b"\0" + password


def amqplain(user, password):
    fields = {b"LOGIN": user, b"PASSWORD": password}
    return b"".join(short_string(name) + b"S" + sized(value) for name, value in fields.items())


MECHANISMS = {"PLAIN": plain, "AMQPLAIN": amqplain}


def test_greeting_offers_the_mechanisms_and_capabilities_that_clients_look_for(dial):
    start = dial().greet()
    assert (start.version_major, start.version_minor, start.locales) == (0, 9, b"en_US")
    assert {b"PLAIN", b"AMQPLAIN"} <= set(start.mechanisms.split())
    assert {"product", "version"} <= set(start.server_properties)
    offered = {name for name, on in start.server_properties["capabilities"].items() if on}
    assert offered >= {
        "authentication_failure_close",
        "basic.nack",
        "connection.blocked",
        "consumer_cancel_notify",
        "consumer_priorities",
        "direct_reply_to",
        "exchange_exchange_bindings",
        "per_consumer_qos",
        "publisher_confirms",
    }


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_login_leads_to_the_default_tuning(dial, mechanism):
    client = dial()
    client.log_in(mechanism, MECHANISMS[mechanism](b"guest", b"guest"))
    tune = client.expect(Connection.Tune, channel=0)
    assert (tune.channel_max, tune.frame_max, tune.heartbeat) == (2047, 131072, 60)


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize("login", [(b"guest", b"wrong"), (b"guest", b""), (b"nobody", b"guest")])
def test_wrong_password_and_unknown_user_get_the_same_refusal(dial, mechanism, login):
    client = dial()
    client.log_in(mechanism, MECHANISMS[mechanism](*login))
    text = (
        f"ACCESS_REFUSED - Login was refused using authentication mechanism {mechanism}. "
        "For details see the broker logfile."
    )
    client.expect_connection_error(None, 403, text)


def test_client_without_the_capability_is_refused_in_silence(dial):
    client = dial()
    client.log_in(response=plain(b"guest", b"wrong"), capabilities={})
    assert client.read_to_end() == b""


@pytest.mark.parametrize(("mechanism", "response"), [("MAGIC", b""), ("PLAIN", b"guest")])
def test_unreadable_login_closes_the_socket(dial, mechanism, response):
    client = dial()
    client.log_in(mechanism, response)
    assert struct.pack(">I", Connection.Tune.INDEX) not in client.read_to_end()


def test_update_secret_is_acknowledged(raw):
    # pika 1.2 does not know this method.
    update_secret, update_secret_ok = struct.pack(">HH", 10, 70), struct.pack(">HH", 10, 71)
    raw.write(frame(METHOD, 0, update_secret + sized(b"guest") + short_string(b"renewal")))
    assert raw.read_frame() == Frame(METHOD, 0, update_secret_ok)
    raw.call(Basic.Qos(), Basic.QosOk)


def test_handshake_may_be_sent_without_waiting_for_replies(dial):
    client = dial()
    client.write(
        PROTOCOL_HEADER
        + method_frame(Connection.StartOk({}, "PLAIN", plain(b"guest", b"guest")), channel=0)
        + method_frame(Connection.TuneOk(2047, 131072, 0), channel=0)
        + method_frame(Connection.Open("/"), channel=0)
        + method_frame(Channel.Open())
    )
    for reply in (Connection.Start, Connection.Tune, Connection.OpenOk):
        client.expect(reply, channel=0)
    client.expect(Channel.OpenOk)


@pytest.mark.parametrize("frame_max", [8192, pytest.param(4096, marks=pytest.mark.waybill_only)])
def test_bodies_are_split_to_fit_a_small_frame_max(dial, raw, queue, frame_max):
    body = bytes(range(256)) * 200
    raw.publish(queue, body)
    client = dial().handshake(frame_max=frame_max)
    client.call(Basic.Consume(queue=queue), Basic.ConsumeOk)
    client.expect(Basic.Deliver)
    content = client.read_content()
    assert content.body == body
    assert max(map(len, content.pieces)) <= frame_max - FRAME_OVERHEAD


@pytest.mark.parametrize(
    "tuning", [{"frame_max": 1024}, {"frame_max": 1 << 20}, {"channel_max": 4000}], ids=str
)
def test_tuning_outside_the_offered_range_closes_the_socket(dial, tuning):
    client = dial()
    client.log_in()
    client.tune(**tuning)
    client.send(Connection.Open("/"), channel=0)
    assert struct.pack(">I", Connection.OpenOk.INDEX) not in client.read_to_end()


def test_close_is_answered(raw):
    raw.call(Connection.Close(200, "done", 0, 0), Connection.CloseOk, channel=0)


def test_heartbeats_flow_both_ways_and_keep_an_idle_connection_open(dial):
    client = dial().handshake(heartbeat=1)
    for _ in range(5):
        assert client.read_frame() == Frame(HEARTBEAT, 0, b"")
        client.write(frame(HEARTBEAT, 0, b""))
    client.call(Basic.Qos(), Basic.QosOk)


def test_client_that_misses_its_heartbeats_is_dropped(dial, connection):
    client = dial().handshake(heartbeat=1)
    queue = client.new_queue(exclusive=True)
    wait_until(lambda: not queue_exists(connection, queue), "the silent client's queue to go")
    client.read_to_end()
