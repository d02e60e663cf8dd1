"""Logins, rights, keep-alives, failover, and what Waybill does not have."""

import socket

import pytest
from harness import jms
from harness.api import Api, path
from harness.broker import HOST
from harness.jms import Thrown, bodies, take
from harness.waiting import PATIENCE_S, let_pass, wait_until

pytestmark = pytest.mark.waybill_only

XA_SCAN, XA_SUCCESS = 0x1000000, 0x4000000


def listed(host):
    return host.api.get(path("vhosts", host.name, "connections"))


def test_connection_is_listed_and_can_be_closed_by_an_operator(host, client):
    errors = client.errors()
    (shown,) = listed(host)
    assert (shown["protocol"], shown["client_properties"]["product"]) == ("OpenWire", "ActiveMQ")
    host.api.delete(path("connections", shown["name"]))
    assert errors.next().kind == "JMSException"


def test_login_is_needed_without_dev(java_at, new_broker):
    broker = new_broker(dev=False).start()
    for login in [{}, {"user": "admin", "password": "password"}]:
        with pytest.raises(Thrown, match="JMSSecurityException.*password"):
            java_at(broker.openwire_port, **login)
    password = (broker.data / "admin-password").read_text().strip()
    java_at(broker.openwire_port, user="admin", password=password)


def test_login_of_activemqs_samples_is_the_guest_with_dev(java_at, new_broker):
    broker = new_broker().start()
    for password in ["admin", "password"]:
        java_at(broker.openwire_port, user="admin", password=password)
    connections = Api(broker.http_port).get(path("connections"))
    assert [shown["user"] for shown in connections] == ["guest"] * 2
    with pytest.raises(Thrown, match="JMSSecurityException.*password"):
        java_at(broker.openwire_port, user="admin", password="guess")


def test_rights_are_checked(java, host, new_user, orders, stored):
    user = new_user(vhost=host.name, configure="", write="", read="^orders$")
    client = java(user=f"{host.name}:{user.user}", password=user.password)
    host.queue("secret")
    for attempt in [
        lambda: client.send(orders, "forged"),
        lambda: client.session.createProducer(jms.topic("news")),
        lambda: client.consumer(jms.queue("secret")),
        lambda: client.consumer(jms.queue("undeclared")),
        lambda: list(client.session.createBrowser(jms.queue("secret")).getEnumeration()),
    ]:
        with pytest.raises(Thrown, match="JMSSecurityException"):
            attempt()
    stored.publish("allowed")
    assert bodies(client.consumer(orders), 1) == [b"allowed"]
    with pytest.raises(Thrown, match="JMSSecurityException"):
        java(user=user.user, password=user.password)


def test_keep_alives_hold_a_quiet_connection_and_end_a_dead_one(
    java_at, new_relay, openwire_port, host, orders
):
    relay = new_relay(openwire_port)
    times = "wireFormat.maxInactivityDuration=1500&wireFormat.maxInactivityDurationInitalDelay=1500"
    client = java_at(relay.port, times, user=f"{host.name}:guest", password="guest")
    let_pass(5)
    client.send(orders, "alive")
    relay.silence("up")
    wait_until(lambda: not listed(host), "the broker to give up")


def test_failover_carries_on_across_a_crash(java_at, own_broker, own_host, orders):
    client = java_at(own_broker.openwire_port, failover=True, client_id="till")
    worker = java_at(own_broker.openwire_port, failover=True, mode=jms.TRANSACTED)
    temporary = client.session.createTemporaryQueue()
    answers = client.consumer(temporary)
    subscriber = client.session.createDurableSubscriber(jms.topic("news"), "all")
    client.send(orders, "before")
    consumer = worker.consumer(orders)
    assert bodies(consumer, 1) == ["before"]
    worker.send(jms.topic("news"), "rolled back")

    own_broker.restart(kill=True)
    client.send(orders, "after")
    # The client itself gives up a transaction that has received something before a failover.
    with pytest.raises(Thrown, match="TransactionRolledBackException"):
        worker.session.commit()
    assert bodies(consumer, 2) == ["before", "after"]
    worker.send(jms.topic("news"), "in the transaction")
    worker.session.commit()
    client.send(temporary, "answer")
    assert bodies(subscriber, 1) + bodies(answers, 1) == ["in the transaction", "answer"]
    own_host.queue("orders").wait_for()
    assert not Api(own_broker.http_port).exists(path("queues", "/", "ActiveMQ.DLQ"))


def test_client_that_fails_over_replaces_its_own_dead_connection(
    java_at, new_relay, openwire_port, host, orders
):
    relay = new_relay(openwire_port)
    login = {"user": f"{host.name}:guest", "password": "guest"}
    client = java_at(relay.port, failover=True, client_id="till", **login)
    consumer = client.consumer(orders)
    # The same connection by its id, as the client would make it with the old one still open.
    twin = jms.factory(openwire_port).createConnection(*login.values())
    twin.getConnectionInfo().setConnectionId(
        client.connection.getConnectionInfo().getConnectionId()
    )
    twin.setClientID("till")
    client.send(orders, "again")
    assert take(consumer).getText() == "again"
    assert relay.connections == 2


def test_xa_is_refused(openwire_port, cleanup):
    url = f"tcp://{HOST}:{openwire_port}"
    connection = jms.new(
        "org.apache.activemq.ActiveMQXAConnectionFactory", url
    ).createXAConnection()
    cleanup.callback(connection.close)
    resource = connection.createXASession().getXAResource()
    xid = jms.new("org.apache.activemq.command.XATransactionId")
    xid.setGlobalTransactionId(b"global")
    xid.setBranchQualifier(b"branch")
    resource.start(xid, 0)  # the client waits for no answer to this
    for attempt in [lambda: resource.end(xid, XA_SUCCESS), lambda: resource.recover(XA_SCAN)]:
        with pytest.raises(Thrown, match="XAException.*no XA transactions"):
            attempt()


def test_other_absent_features_are_refused(client, orders):
    blob = client.session.createBlobMessage(jms.new("java.net.URL", "file:/nothing"))
    for attempt, words in [
        (lambda: client.producer.send(orders, blob), "BlobMessage"),
        (lambda: client.consumer(jms.topic("ActiveMQ.Advisory.Connection")), "Advisory"),
        (lambda: client.send(jms.queue("ActiveMQ.Statistics.Broker"), ""), "Statistics"),
        (lambda: client.connection.destroyDestination(orders), "HTTP API"),
    ]:
        with pytest.raises(Thrown, match=f"JMSException.*{words}"):
            attempt()


def test_strangers_and_silent_clients_are_closed(new_broker):
    config = '[openwire]\nhandshake_timeout = "1s"\nlogin_timeout = "1s"\n'
    broker = new_broker(config=config).start()
    for words in (b"ARTEMIS", b""):
        with socket.create_connection((HOST, broker.openwire_port), PATIENCE_S) as client:
            client.sendall(words)
            assert client.recv(1) == b""
    assert "the client speaks Artemis's Core protocol" in broker.stderr
    unused = jms.factory(broker.openwire_port).createConnection()
    wait_until(unused.isTransportFailed, "the broker to give up")
    unused.close()
