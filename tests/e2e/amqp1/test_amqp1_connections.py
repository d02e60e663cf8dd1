"""Logins, virtual hosts, rights, idle timeouts, and what an administrator sees."""

import pytest
from harness.amqp import unique
from harness.amqp1 import Failed, message
from harness.api import Api, assert_fields, path
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

SOLE = ["sole-connection-for-container"]


def test_broker_offers_what_jms_clients_ask_for(client):
    offered = set(client.connection.remote_offered_capabilities)
    assert offered == {"ANONYMOUS-RELAY", "DELAYED_DELIVERY", "SHARED-SUBS", *SOLE}
    assert client.connection.remote_properties["product"] == "Waybill"


def test_wrong_password_is_refused(dial_1):
    with pytest.raises(Failed, match="unauthorized-access"):
        dial_1(user=unique("stranger"), password="guess")


@pytest.mark.parametrize("mechanism", ["ANONYMOUS", None])
def test_client_that_names_nobody_is_guest_with_dev(new_client, api, host, mechanism):
    new_client(user=None, mechanism=mechanism)
    (shown,) = api.wait_for_list(path("vhosts", host.name, "connections"), 1)
    assert_fields(shown, user="guest", auth_mechanism="ANONYMOUS")


def test_client_that_names_nobody_is_refused_without_dev(new_broker, dial_1):
    broker = new_broker(dev=False).start()
    for mechanism in ("ANONYMOUS", "EXTERNAL", None):
        with pytest.raises(Failed):
            dial_1(broker, user=None, mechanism=mechanism)
    assert "did not log in with SASL" in broker.stderr


def test_hostname_chooses_the_virtual_host(dial_1, host, orders):
    for hostname in (f"vhost:{host.name}", host.name):
        dial_1(hostname=hostname).sender("/queues/orders").send(hostname)
    orders.wait_for(waiting=2)
    with pytest.raises(Failed, match="not-found"):
        dial_1(hostname="broker.example").sender("/queues/" + unique("orders"))
    with pytest.raises(Failed, match="nowhere"):
        dial_1(hostname="vhost:nowhere")


def test_user_needs_rights_in_the_virtual_host(new_client, new_user):
    with pytest.raises(Failed, match="refused"):
        new_client(**new_user().login)


def test_links_need_their_rights_and_a_refusal_spares_the_connection(
    new_client, new_user, host, orders
):
    host.queue("secrets")
    user = new_user(vhost=host.name, configure="^$", write="^amq.default$", read="^orders$")
    client = new_client(**user.login)
    for attempt in (
        lambda: client.receiver("secrets"),
        lambda: client.sender("undeclared"),
        lambda: client.sender("news", "topic"),
        lambda: client.receiver(None, dynamic=True),
        lambda: client.sender(None).send(message("x", address="/exchanges/amq.fanout")),
    ):
        with pytest.raises(Failed, match="unauthorized-access"):
            attempt()
    with pytest.raises(Failed, match="user_id"):
        client.sender("orders").send(message("forged", user_id=b"guest"))
    client.sender("orders").send(message("own", user_id=user.user.encode()))
    assert client.receiver("orders").bodies() == ["own"]


def test_withdrawn_rights_end_the_link_and_a_deleted_user_the_connection(
    new_client, new_user, api, host, orders, request
):
    user = new_user(vhost=host.name)
    client = new_client(**user.login)
    receiver = client.receiver("orders")
    api.permit(user.user, host.name, read="^$")
    with pytest.raises(Failed, match="may no longer read"):
        receiver.take()
    api.delete(path("users", user.user))
    # In a cluster, a queue's node may drop the user before it has vouched for the close.
    is_node = request.config.getoption("--shared-only", False)
    with pytest.raises(Failed, match="connection:forced" + ("|aborted" if is_node else "")):
        client.wait(lambda: False)


def test_container_is_sole_only_if_it_asks(new_client):
    first = new_client(container="till", capabilities=SOLE)
    with pytest.raises(Failed, match="invalid-field") as caught:
        new_client(container="till", capabilities=SOLE)
    assert caught.value.condition.info == {"invalid-field": "container-id"}
    first.close()
    new_client(container="till", capabilities=SOLE)
    for _ in range(2):
        new_client(container="shared")


def test_connection_and_links_are_listed_and_can_be_closed(new_client, api, host, orders):
    client = new_client(container="till-7")
    client.receiver("orders", name="reader", selector="n = 1")
    client.sender("orders").send("one")
    shown = wait_until(
        lambda: [c for c in api.get("connections") if c.get("user_provided_name") == "till-7"],
        "the connection",
    )[0]
    assert_fields(shown, protocol="AMQP 1.0", auth_mechanism="PLAIN", channels=2, vhost=host.name)
    (consumer,) = api.get(path("consumers", host.name))
    assert_fields(consumer, consumer_tag="reader", arguments={"x-selector": "n = 1"})
    api.delete(path("connections", shown["name"]), headers={"X-Reason": "maintenance"})
    with pytest.raises(Failed, match="forced.*maintenance"):
        client.wait(lambda: False)


def test_broker_keeps_a_client_with_an_idle_timeout_alive(new_client):
    client = new_client(idle_timeout=0.6)
    before = client.transport.frames_input
    client.wait(lambda: client.transport.frames_input >= before + 3)
    with pytest.raises(Failed, match="at least 100 ms"):
        new_client(idle_timeout=0.02)


def test_silent_client_is_dropped_and_one_that_beats_is_not(new_broker, dial_1):
    broker = new_broker(config='amqp.heartbeat = "1s"').start()
    silent, lively = dial_1(broker), dial_1(broker)
    assert silent.transport.remote_idle_timeout == 1
    lively.wait(lambda: len(Api(broker.http_port).get("connections")) == 1)
    with pytest.raises(Failed, match="idle-time-out"):
        silent.wait(lambda: False)
    broker.stop()
    with pytest.raises(Failed, match="shutdown"):
        lively.wait(lambda: False)
