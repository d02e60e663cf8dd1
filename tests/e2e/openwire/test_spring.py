"""Spring's JmsTemplate and listener container, as a service would use them."""

import pytest
from harness import jms
from harness.host import Queue

pytestmark = pytest.mark.waybill_only

SPRING = "org.springframework.jms"


@pytest.fixture(params=["plain", "caching"])
def factory(request, openwire_port, host, cleanup):
    factory = jms.factory(openwire_port, "jms.redeliveryPolicy.initialRedeliveryDelay=0")
    factory.setUserName(f"{host.name}:guest")
    factory.setPassword("guest")
    if request.param == "caching":
        factory = jms.new(f"{SPRING}.connection.CachingConnectionFactory", factory)
        cleanup.callback(factory.destroy)
    return factory


@pytest.fixture
def template(factory):
    template = jms.new(f"{SPRING}.core.JmsTemplate", factory)
    template.setReceiveTimeout(jms.PATIENCE_MS)
    return template


def test_template_converts_sends_selects_and_receives(template):
    prices = jms.new("java.util.HashMap")
    prices.put("молоко", 19.9)
    # A cached consumer stays open and prefetches, so the selector has a queue of its own.
    for queue, payload in [("notes", "text"), ("orders", b"bytes"), ("orders", prices)]:
        template.convertAndSend(queue, payload)
    assert template.receiveSelectedAndConvert("notes", "JMSPriority = 4") == "text"
    assert template.receiveAndConvert("orders") == b"bytes"
    assert template.receiveAndConvert("orders").equals(prices)


def test_transacted_container_retries_and_then_dead_letters(factory, template, host, cleanup):
    listener = jms.Listener(fails=True)
    container = jms.new(f"{SPRING}.listener.DefaultMessageListenerContainer")
    container.setConnectionFactory(factory)
    container.setDestinationName("orders")
    container.setSessionTransacted(True)
    container.setReceiveTimeout(50)
    container.setCacheLevelName("CACHE_CONNECTION")
    container.setMessageListener(listener.java)
    container.afterPropertiesSet()
    cleanup.callback(container.shutdown)
    container.start()
    template.convertAndSend("orders", "poison")
    assert [listener.next().getText() for _ in range(7)] == ["poison"] * 7
    assert template.receiveAndConvert("ActiveMQ.DLQ") == "poison"
    Queue(host, "orders").wait_for()
