"""Which queues a message reaches: the four exchange types, and CC and BCC."""

import pytest
from harness.amqp import (
    bound_queue,
    channel_error,
    drain,
    get,
    new_exchange,
    new_queue,
    publish,
    unique,
)
from pika.spec import Basic, Queue


def test_default_exchange_routes_by_queue_name(channel, queue):
    publish(channel, queue, "hello")
    message = get(channel, queue)
    assert (message.method.exchange, message.method.routing_key) == ("", queue)
    assert message.text == "hello"


def test_direct_exchange_reaches_every_queue_with_the_exact_key(channel):
    exchange = new_exchange(channel, "direct")
    queues = [bound_queue(channel, exchange, key) for key in ("paid", "paid", "Paid", "#")]
    publish(channel, "paid", "order", exchange=exchange)
    assert [drain(channel, queue) for queue in queues] == [["order"], ["order"], [], []]


def test_fanout_exchange_ignores_the_key(channel):
    exchange = new_exchange(channel, "fanout")
    queues = [bound_queue(channel, exchange, key) for key in ("", "a", "b")]
    publish(channel, "c", "prices", exchange=exchange)
    assert [drain(channel, queue) for queue in queues] == [["prices"]] * 3


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("a.b", ["a.b"], ["a", "a.b.c", "a.c", "A.b", "a.b."]),
        ("a.#", ["a", "a.", "a.b", "a.b.c"], ["", "ab", "b.a"]),
        ("#.news", ["news", "a.news", "a.b.news", "news.news"], ["news.a", "anews"]),
        ("a.*.b", ["a.x.b", "a..b"], ["a.b", "a.x.y.b"]),
        ("a.#.b", ["a.b", "a.x.b", "a.b.x.b"], ["a", "a.b.x"]),
        ("#", ["", "a", "a.b", "."], []),
        ("*", ["a", "*"], ["", "a.b", "."]),
        ("*.*", ["a.b", "."], ["a", "a.b.c"]),
        ("#.*", ["a", "a.b"], [""]),
        ("", [""], ["a", "."]),
        ("a*", ["a*"], ["a", "ab"]),
        ("a#", ["a#"], ["a", "a.b"]),
        ("склад.*", ["склад.остатки"], ["склад"]),
    ],
)
def test_topic_pattern_matches_whole_words(channel, pattern, matching, others):
    exchange = new_exchange(channel, "topic")
    queue = bound_queue(channel, exchange, pattern)
    for key in others + matching:
        publish(channel, key, f"<{key}>", exchange=exchange)
    assert drain(channel, queue) == [f"<{key}>" for key in matching]


def test_two_matching_bindings_give_one_copy(channel):
    exchange = new_exchange(channel, "topic")
    queue = bound_queue(channel, exchange, "order.*")
    channel.queue_bind(queue, exchange, "#.paid")
    publish(channel, "order.paid", "once", exchange=exchange)
    assert drain(channel, queue) == ["once"]


@pytest.mark.waybill_only
@pytest.mark.parametrize("repeated", ["#.", "#.a.", "#.*."])
def test_many_hashes_in_a_pattern_do_not_hang_routing(channel, repeated):
    # A matcher that backtracks would need some 10^28 steps for either key.
    exchange = new_exchange(channel, "topic")
    queue = bound_queue(channel, exchange, repeated * 40 + "end")
    publish(channel, "a." * 100 + "other", "missed", exchange=exchange)
    publish(channel, "a." * 100 + "end", "matched", exchange=exchange)
    assert drain(channel, queue) == ["matched"]


def test_unbinding_a_pattern_leaves_those_that_share_its_words(channel):
    exchange = new_exchange(channel, "topic")
    queue = bound_queue(channel, exchange, "a.*")
    channel.queue_bind(queue, exchange, "a.*.c")
    channel.queue_unbind(queue, exchange, "a.*")
    publish(channel, "a.b", "unbound", exchange=exchange)
    publish(channel, "a.b.c", "bound", exchange=exchange)
    assert drain(channel, queue) == ["bound"]


@pytest.mark.parametrize(
    ("binding", "matching", "others"),
    [
        ({"a": 1, "b": 2}, [{"a": 1, "b": 2, "c": 3}], [{"a": 1}, {"a": 1, "b": 3}, None]),
        ({"x-match": "all", "a": 1, "b": 2}, [{"b": 2, "a": 1}], [{"b": 2}]),
        ({"x-match": "any", "a": 1, "b": 2}, [{"a": 1}, {"a": 0, "b": 2}], [{"a": 2}, None]),
        ({"x-match": "all"}, [None, {"a": 1}], []),
        ({"x-match": "any"}, [], [None, {"a": 1}]),
        ({"x-match": "all", "x-shop": 1, "a": 1}, [{"a": 1}], [{"x-shop": 1}]),
        ({"x-match": "any", "x-shop": 1, "a": 1}, [{"a": 1}], [{"x-shop": 1}]),
        ({"x-match": "all-with-x", "x-shop": 1, "a": 1}, [{"x-shop": 1, "a": 1}], [{"a": 1}]),
        ({"x-match": "any-with-x", "x-shop": 1, "a": 1}, [{"x-shop": 1}], [{"x-shop": 2}]),
        ({"a": None}, [{"a": 1}, {"a": "anything"}], [{"b": 1}]),
        ({"a": "1"}, [{"a": "1"}], [{"a": 1}]),
    ],
    ids=str,
)
def test_headers_exchange_matches_by_x_match(channel, binding, matching, others):
    exchange = new_exchange(channel, "headers")
    queue = bound_queue(channel, exchange, "ignored", binding)
    for headers in others + matching:
        publish(channel, "", str(headers), exchange=exchange, headers=headers)
    assert drain(channel, queue) == [str(headers) for headers in matching]


def test_headers_binding_refuses_an_unknown_x_match(channel, queue):
    text = (
        'PRECONDITION_FAILED - Invalid x-match field value <<"most">>; '
        "expected all, any, all-with-x, or any-with-x"
    )
    with channel_error(channel, Queue.Bind, 406, text):
        channel.queue_bind(queue, "amq.headers", "", {"x-match": "most"})


def test_cc_and_bcc_add_routing_keys_and_only_cc_is_delivered(channel):
    to, cc, bcc = (new_queue(channel) for _ in range(3))
    publish(channel, to, "memo", headers={"CC": [cc], "BCC": [bcc], "subject": "stock"})
    for queue in (to, cc, bcc):
        message = get(channel, queue)
        assert message.method.routing_key == to
        assert message.headers == {"CC": [cc], "subject": "stock"}


@pytest.mark.parametrize("kind", ["direct", "topic"])
def test_cc_keys_go_through_the_exchange(channel, kind):
    exchange = new_exchange(channel, kind)
    queue = bound_queue(channel, exchange, "copy")
    publish(channel, "original", "memo", exchange=exchange, headers={"CC": ["copy"]})
    assert drain(channel, queue) == ["memo"]


def test_queue_named_by_key_cc_and_bcc_gets_one_copy(channel, queue):
    publish(channel, queue, "once", headers={"CC": [queue, queue], "BCC": [queue]})
    assert drain(channel, queue) == ["once"]


def test_cc_entries_that_are_not_strings_are_ignored(channel, queue):
    publish(channel, unique("nowhere"), "memo", headers={"CC": [7, queue]})
    assert drain(channel, queue) == ["memo"]


@pytest.mark.parametrize("header", ["CC", "BCC"])
def test_cc_and_bcc_must_be_arrays(channel, queue, header):
    text = (
        f'PRECONDITION_FAILED - invalid message: {{unacceptable_type_in_header,"{header}",longstr}}'
    )
    with channel_error(channel, Basic.Publish, 406, text):
        publish(channel, queue, "memo", headers={header: "one key"})
