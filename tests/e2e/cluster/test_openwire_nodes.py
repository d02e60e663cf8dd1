"""ActiveMQ's Java client through the nodes of a cluster."""

import pytest
from harness import jms
from harness.jms import Thrown, bodies, take

pytestmark = pytest.mark.waybill_only


def test_java_clients_work_through_nodes_that_do_not_have_their_queue(cluster, java_at):
    orders, news = jms.queue("orders"), jms.topic("news")
    cluster.api.add_queue("/", "orders")
    one, other = (node.openwire_port for node in cluster.others(cluster.home_of("orders")))
    caller = java_at(one, client_id="till")
    with pytest.raises(Thrown, match="InvalidClientIDException"):
        java_at(other, client_id="till")
    subscriber = caller.session.createDurableSubscriber(news, "all")
    temporary = caller.session.createTemporaryQueue()
    for number in range(3):
        request = caller.message(str(number), number=number)
        request.setJMSReplyTo(temporary)
        caller.producer.send(orders, request)

    options = "jms.prefetchPolicy.queuePrefetch=0&jms.redeliveryPolicy.maximumRedeliveries=0"
    service = java_at(other, options, mode=jms.TRANSACTED)
    browsed = service.session.createBrowser(orders).getEnumeration()
    assert [each.getText() for each in browsed] == ["0", "1", "2"]
    consumer = service.consumer(orders, "number > 0")
    service.send(take(consumer).getJMSReplyTo(), "answer")
    service.send(news, "answered")
    service.session.commit()
    assert bodies(caller.consumer(temporary), 1) + bodies(subscriber, 1) == ["answer", "answered"]

    assert consumer.receiveNoWait().getText() == "2"
    service.session.rollback()
    assert consumer.receiveNoWait() is None
    assert bodies(caller.consumer(jms.queue("ActiveMQ.DLQ")), 1) == ["2"]
    assert bodies(caller.consumer(orders), 1) == ["0"]
