"""publish, consume and tail."""

import json
import os
import pty
import select
import signal

import pytest
from harness.api import assert_fields, names, path
from harness.waiting import PATIENCE_S

pytestmark = pytest.mark.waybill_only

BINARY = bytes(range(256)) * 1000 + b"\r\n"


@pytest.fixture
def orders(api, vhost):
    return api.add_queue(vhost, "orders")


def start_tail(in_vhost, *arguments):
    process = in_vhost.start("tail", *arguments)
    assert process.stderr.readline().startswith(b"Watching")
    return process


def test_any_body_comes_back_unchanged(in_vhost, orders, tmp_path):
    (tmp_path / "body").write_bytes(BINARY)
    in_vhost("publish", "orders", "--file", "body")
    in_vhost("publish", "orders", input=BINARY)
    in_vhost("publish", "orders", "[привет, мир]")
    in_vhost("publish", "orders", "", input=b"not this")
    for body in [BINARY, BINARY, "[привет, мир]".encode()]:
        assert in_vhost.run("consume", "orders", "--count", 1, "--raw")[0] == body
    assert in_vhost("consume", "orders") == "\n"


def test_properties_and_headers_keep_their_types(in_vhost, orders):
    options = "-H n=5 -H shop=0417 -p priority=3 -p message-id=12 -p content_type=text/plain"
    in_vhost("publish", *options.split(), "orders", "one")
    in_vhost("publish", "orders", "two", "--transient")
    first, second = map(json.loads, in_vhost("consume", "orders", "--json").splitlines())
    assert first["properties"] == {
        "delivery_mode": 2,
        "priority": 3,
        "message_id": "12",
        "content_type": "text/plain",
        "headers": {"n": 5, "shop": "0417"},
    }
    assert_fields(second, payload="two", properties={"delivery_mode": 1})


def test_each_line_is_a_message(in_vhost, api, vhost, orders):
    lines = "\ufeffодин\r\n\ntwo\nthree".encode()
    assert in_vhost.json("publish", "orders", "--lines", input=lines) == {"published": 4}
    assert api.drain(vhost, "orders") == ["один", "", "two", "three"]


def test_unroutable_message_fails(in_vhost):
    assert "no route for the key 'nowhere'" in in_vhost.error(1, "publish", "nowhere", "body")
    assert "input:1: " in in_vhost.error(1, "publish", "nowhere", "--lines", input=b"a\nb\n")
    in_vhost.error(5, "publish", "key", "body", "--exchange", "missing")
    in_vhost.error(5, "consume", "missing")


def test_long_work_shows_progress_on_a_terminal(in_vhost, orders, cleanup):
    screen, terminal = pty.openpty()
    cleanup.callback(os.close, screen)
    cleanup.callback(os.close, terminal)
    process = in_vhost.start("publish", "orders", "--lines", "--transient", stderr=terminal)
    shown = b""
    while b"Published " not in shown:
        os.write(process.stdin.fileno(), b"line\n")
        if select.select([screen], [], [], 0.05)[0]:
            shown += os.read(screen, 1000)
    assert process.communicate(timeout=PATIENCE_S)[0] == b""
    assert process.returncode == 0


def test_consume_takes_exactly_the_count_in_order(in_vhost, api, orders):
    lines = [f"{number}\n" for number in range(100)]
    in_vhost("publish", "orders", "--lines", "--transient", input="".join(lines).encode())
    assert in_vhost("consume", "orders", "--count", 37) == "".join(lines[:37])
    assert_fields(api.get(orders), messages_ready=63, messages_unacknowledged=0)
    assert in_vhost("consume", "orders") == "".join(lines[37:])
    assert api.get(orders)["messages"] == 0


def test_follow_waits_for_more_until_interrupted(in_vhost, api, vhost, orders):
    process = in_vhost.start("consume", "orders", "--follow")
    for body in ["one", "two"]:
        api.publish(vhost, "orders", body)
        assert process.stdout.readline().decode() == f"{body}\n"
        api.wait_for(orders, messages=0)
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 0


@pytest.mark.parametrize("size", [10, 300_000])
@pytest.mark.parametrize("interrupt", [False, True], ids=["closed", "interrupted"])
def test_message_that_the_pipe_never_read_goes_back(in_vhost, api, vhost, orders, size, interrupt):
    api.publish(vhost, "orders", "x" * size)
    process = in_vhost.start("consume", "orders")
    assert select.select([process.stdout], [], [], PATIENCE_S)[0]
    if interrupt:
        process.send_signal(signal.SIGINT)
    else:
        process.stdout.close()
    assert process.wait(PATIENCE_S) == (0 if interrupt else 1)
    assert api.drain(vhost, "orders") == ["x" * size]


def test_full_disk_loses_nothing(in_vhost, api, vhost, orders):
    api.publish(vhost, "orders", "one")
    with open("/dev/full", "wb") as full:
        assert "1 message went back" in in_vhost.error(1, "consume", "orders", stdout=full)
    assert api.drain(vhost, "orders") == ["one"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, None])
def test_tail_shows_copies_and_leaves_nothing_behind(in_vhost, api, vhost, orders, ending):
    in_vhost("declare", "binding", "amq.topic", "orders", "#")
    process = start_tail(in_vhost, "amq.topic", "shop.*")
    [queue] = [q for q in api.get(path("queues", vhost)) if q["name"] != "orders"]
    assert {"x-expires", "x-max-length", "x-max-length-bytes"} <= set(queue["arguments"])
    api.publish(vhost, "erp.main", "one", "amq.topic")
    api.publish(vhost, "shop.17", "два\n", "amq.topic")
    assert process.stdout.readline().decode() == "shop.17\tдва\\x0a\n"
    if ending:
        process.send_signal(ending)
    else:
        process.stdout.close()
    assert process.wait(PATIENCE_S) == (0 if ending else 1)
    assert names(api.get(path("queues", vhost))) == ["orders"]
    assert api.drain(vhost, "orders") == ["one", "два\n"]


def test_tail_of_a_direct_exchange_follows_its_bindings(in_vhost, api, vhost, orders):
    assert "name a key" in in_vhost.error(2, "tail", "amq.direct")
    in_vhost("declare", "binding", "amq.direct", "orders", "new")
    process = start_tail(in_vhost, "amq.direct", "--count", 1, "--json")
    assert not api.publish(vhost, "other", "one", "amq.direct")
    api.publish(vhost, "new", "two", "amq.direct")
    output, _ = process.communicate(timeout=PATIENCE_S)
    assert_fields(json.loads(output), routing_key="new", payload="two")


def test_tail_refuses_where_a_binding_would_change_something(in_vhost):
    declare = ["declare", "exchange", "--type", "fanout"]
    in_vhost(*declare, "by-argument", "--arg", "alternate-exchange=amq.fanout")
    in_vhost(*declare, "by-policy")
    in_vhost("declare", "policy", "p", "^by-policy$", "--set", "alternate-exchange=amq.fanout")
    in_vhost(*declare, "fleeting", "--auto-delete")
    for exchange in ["by-argument", "by-policy", "fleeting"]:
        assert "--force" in in_vhost.error(1, "tail", exchange)
    start_tail(in_vhost, "by-argument", "--force")


def test_copies_that_a_tail_drops_are_not_dead_lettered(in_vhost, api, vhost, orders):
    in_vhost("declare", "binding", "amq.fanout", "orders")
    settings = ["--set", "dead-letter-exchange=amq.fanout", "--set", "max-length=1"]
    in_vhost("declare", "policy", "p", "^waybill", *settings)
    process = start_tail(in_vhost, "amq.topic")
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    for body in ["one", "two", "three"]:
        assert api.publish(vhost, "key", body, "amq.topic")
    assert api.drain(vhost, "orders") == []
