"""Selectors and browsers work where the queue is, whichever node the client is on."""

from harness.amqp import drain, publish
from harness.speakers import Stomp, stomp_frame


class Subscriber(Stomp):
    def subscribe(self, queue, **headers):
        self._write(stomp_frame("SUBSCRIBE", {"id": 1, "destination": queue} | headers))

    def next(self):
        return self._expect("MESSAGE")

    def give_back(self, headers):
        self._write(stomp_frame("NACK", {"id": headers["ack"]}))


def test_stomp_selects_and_browses_a_queue_on_another_node(cluster, connect, cleanup):
    queue = cluster.queue_on_each_journal()[0]
    node = cluster.others(cluster.home_of(queue))[0]
    channel = connect(node).confirming_channel()
    for price in (5, 50, 7):
        publish(channel, queue, str(price), headers={"price": price})
    browser, chooser = Subscriber(node.api), Subscriber(node.api)
    cleanup.callback(browser.close)
    cleanup.callback(chooser.close)

    browser.subscribe(queue, browser="true", selector="price < 9")
    assert [browser.next()[1] for _ in range(2)] == [b"5", b"7"]
    assert browser.next()[0]["browser"] == "end"

    chooser.subscribe(queue, selector="price > 9", ack="client")
    chooser.give_back(chooser.next()[0])
    headers, body = chooser.next()
    assert (body, headers["JMSXDeliveryCount"]) == (b"50", "2")
    assert drain(channel, queue) == ["5", "7"]
