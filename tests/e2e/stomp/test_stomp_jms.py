"""JMS's behaviours, under the headers that ActiveMQ gives them."""

import time

import pytest
from harness.amqp import Consumer, depth, drain, get, new_queue, publish, texts, wait_for_depth
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only


def take(client, count):
    return [client.message().text for _ in range(count)]


def send_prices(client, destination, *prices, **headers):
    for price in prices:
        client.ask("SEND", str(price), destination=destination, price=price, **headers)


def test_a_selector_takes_its_messages_and_leaves_the_rest(log_in, channel, queue):
    sender, client = log_in(), log_in()
    send_prices(sender, queue, 5, 50, 7)
    client.write("SUBSCRIBE", destination=queue, id=0, selector="price > 9", ack="client")
    message = client.message()
    client.write("NACK", id=message["ack"])
    again = client.message()
    assert (again.text, again["redelivered"], again["JMSXDeliveryCount"]) == ("50", "true", "2")
    publish(channel, queue, "typed", headers={"price": 10})
    assert take(client, 1) == ["typed"]
    assert drain(channel, queue) == ["5", "7"]


def test_a_topics_selector_stores_only_what_matches(log_in, channel, name):
    durable = {"destination": f"/topic/{name}.>", "id": 0, "activemq.subscriptionName": "prices"}
    for selector in ("price < 9", "price > 9"):  # the second replaces the first
        client = log_in(client_id=name)
        client.ask("SUBSCRIBE", selector=selector, **durable)
        client.ask("DISCONNECT")
    send_prices(log_in(), f"/topic/{name}.a.b", 5, 50, 7)
    assert drain(channel, f"{name}.prices") == ["50"]


def test_no_local_leaves_out_the_connections_own_messages(log_in, name):
    client, topic = log_in(), f"/topic/{name}"
    client.subscribe(topic, **{"activemq.noLocal": "true"})
    client.write("BEGIN", transaction="t")
    client.send(topic, "own, committed", transaction="t")
    client.write("COMMIT", transaction="t")
    assert client.ask("SEND", "own", destination=topic) == []
    send_prices(log_in(), topic, 1)
    assert take(client, 1) == ["1"]


def test_a_browser_sees_the_queue_to_its_end_and_takes_nothing(log_in, channel, queue):
    client = log_in()
    for prices in ([], [5, 50, 70]):
        send_prices(client, queue, *prices)
        client.write("SUBSCRIBE", destination=queue, id=0, browser="true", selector="price > 9")
        assert take(client, len(prices[1:])) == [str(price) for price in prices[1:]]
        assert client.message()["browser"] == "end"
        client.ask("UNSUBSCRIBE", id=0)
    assert drain(channel, queue) == ["5", "50", "70"]


def test_an_exclusive_consumer_gets_all_until_it_leaves(log_in, queue):
    sender, plain, first, second = (log_in() for _ in range(4))
    plain.subscribe(queue)
    for client in (first, second):
        client.subscribe(queue, **{"activemq.exclusive": "true"})
    for client in (first, second, plain):
        send_prices(sender, queue, 1, 2, 3)
        assert take(client, 3) == ["1", "2", "3"]
        client.ask("UNSUBSCRIBE", id=0)


def test_a_group_stays_with_one_consumer(log_in, queue):
    sender, first, second = (log_in() for _ in range(3))
    first.subscribe(queue)
    send_prices(sender, queue, 1, JMSXGroupID="a")
    assert take(first, 1) == ["1"]
    second.subscribe(queue)
    send_prices(sender, queue, 2, 3, 4, JMSXGroupID="a")
    send_prices(sender, queue, 5, 6, JMSXGroupID="b")
    assert (take(first, 3), take(second, 2)) == (["2", "3", "4"], ["5", "6"])


def test_a_scheduled_message_waits_and_loses_its_delay(client, channel, queue):
    began = time.monotonic()
    client.socket.sendall(f"SEND\ndestination:{queue}\nAMQ_SCHEDULED_DELAY:200\n\nlate\0".encode())
    wait_for_depth(channel, queue, 1)
    assert time.monotonic() - began >= 0.19
    assert not get(channel, queue).headers
    client.socket.sendall(f"SEND\ndestination:{queue}\nAMQ_SCHEDULED_REPEAT:3\n\n\0".encode())
    client.expect_error("not_implemented", "AMQ_SCHEDULED_REPEAT")


def test_a_last_value_queue_keeps_the_newest_of_each_key(client, channel, name):
    for body in ("a1", "b1", "a2"):
        client.ask("SEND", body, destination=name, sku=body[0], x_last_value_key="sku")
    assert drain(channel, name) == ["b1", "a2"]


def test_a_virtual_topic_fills_each_consumers_queue(log_in, name):
    clients = {letter: log_in() for letter in "AB"}
    for letter, client in clients.items():
        client.subscribe(f"/queue/Consumer.{letter}.VirtualTopic.{name}")
    send_prices(log_in(), f"/topic/VirtualTopic.{name}", 1)
    assert [take(client, 1) for client in clients.values()] == [["1"], ["1"]]


def test_amqp_consumers_select_and_browse_by_their_arguments(client, connect, channel):
    queue = new_queue(channel)
    send_prices(client, queue, 1, 2)
    browsing = connect().channel()
    ended = []
    browsing.add_on_cancel_callback(ended.append)
    browser = Consumer(browsing, queue, arguments={"x-browse": True})
    wait_until(lambda: browser.poll() and ended, "the end of the browse")
    assert texts(browser.messages) == ["1", "2"]
    chooser = Consumer(channel, queue, arguments={"x-selector": "price = '2'"})
    assert texts(chooser.wait_for(1)) == ["2"]
    assert depth(channel, queue) == 1
