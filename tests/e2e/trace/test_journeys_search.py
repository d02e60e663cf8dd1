"""Searching journeys, and who may see which."""

import pytest
from harness.amqp import dead_letter_to, unique
from harness.api import path
from harness.host import next_millisecond

pytestmark = pytest.mark.waybill_only


def ids(journeys):
    return [each["id"] for each in journeys]


def test_each_filter_narrows_the_search(host, new_user):
    receipts, prices = host.queue("чеки"), host.queue("цены", retry=[])
    shop = new_user(vhost=host.name)
    receipt = {"x-gmt-data-type": "чек", "x-gmt-object-id": "заказ-7"}
    receipts.as_user(shop).publish("", message_id="1", correlation_id="c-1", headers=receipt)
    between = next_millisecond()
    receipts.publish("", message_id="2", headers={"x-gmt-data-type": "чек"})
    prices.park("", message_id="3", headers={"x-gmt-correlation-id": "c-1"})
    receipts.ack()
    for query, expected in [
        ({}, "321"),
        ({"id": "2"}, "2"),
        ({"correlation_id": "c-1"}, "31"),
        ({"object_id": "заказ-7"}, "1"),
        ({"object_id": "заказ"}, ""),
        ({"data_type": "чек"}, "21"),
        ({"source": shop.user}, "1"),
        ({"recipient": "цены"}, "3"),
        ({"state": "delivered"}, "1"),
        ({"state": "waiting"}, "2"),
        ({"state": "parked"}, "3"),
        ({"state": "expired"}, ""),
        ({"since": between}, "32"),
        ({"until": between}, "1"),
        ({"since": "2001-02-03", "until": "2201-02-03T09:30+05:00"}, "321"),
        ({"data_type": "чек", "source": "guest", "recipient": "чеки"}, "2"),
    ]:
        assert ids(host.journeys(**query)) == list(expected), query


def test_result_is_the_journey_without_events_and_others(host):
    host.queue().publish("order", message_id="r-1", correlation_id="c-1")
    journey = host.journey("r-1")
    del journey["events"], journey["others"]
    assert host.journeys() == [journey]


def test_queue_that_got_a_dead_letter_is_a_recipient(host):
    dead, queue = host.queue("dead"), host.queue("orders", dead_letter_to("dead"))
    queue.publish("order", message_id="r-1")
    queue.reject()
    dead.wait_for(waiting=1)
    assert ids(host.journeys(recipient="dead")) == ids(host.journeys(recipient="orders")) == ["r-1"]


def test_results_come_in_pages_that_new_arrivals_do_not_shift(host):
    queue = host.queue()
    newest_first = queue.fill(1200)[::-1]
    assert ids(host.journeys(limit=500)) == newest_first
    first = host.api.get("journeys", vhost=host.name)
    queue.publish("late")
    second = host.api.get("journeys", vhost=host.name, after=first["next"])
    assert ids(first["journeys"] + second["journeys"]) == newest_first[:100]


@pytest.mark.parametrize(
    "query",
    ["state=lost", "limit=0", "limit=501", "since=yesterday", "until=2027-13-45", "after=nonsense"],
)
def test_bad_parameter_is_refused_by_name(api, query):
    assert query.split("=")[0] in api.request("GET", f"journeys?{query}").expect(400)["reason"]


class TestRights:
    @pytest.fixture
    def sender(self, host, new_user):
        return new_user("management", vhost=host.name, read="")

    @pytest.fixture
    def id(self, host, sender):
        """Of a message that "shop" has acknowledged, and that waits in "secret"."""
        shop, secret, id = host.queue("shop"), host.queue("secret"), unique("чек")
        host.as_user(sender).publish("", "", exchange=host.fan_out(shop, secret), message_id=id)
        shop.ack()
        secret.reject(requeue=True)
        return id

    def test_monitoring_and_the_sender_see_all_of_it(self, host, sender, id, new_user):
        for user in (sender, new_user("monitoring")):
            assert host.as_user(user).journey(id) == host.journey(id)
            assert host.as_user(user).journeys() == host.journeys()

    def test_reader_sees_only_its_own_queues(self, host, id, new_user):
        reader = host.as_user(new_user("management", vhost=host.name, read="^shop$"))
        journey = reader.journey(id)
        assert [each["queue"] for each in journey["recipients"]] == ["shop"]
        assert "MESSAGE_ACKNOWLEDGED" in [each["text"] for each in journey["events"]]
        assert ids(reader.journeys()) == [id]
        assert "secret" not in f"{journey} {reader.journeys()}"
        assert reader.journeys(recipient="secret") == []

    def test_others_see_nothing(self, host, id, vhost, new_user):
        sequence = host.journey(id)["sequence"]
        for user in (
            new_user("management", vhost=host.name, read="^other$"),
            new_user("policymaker", vhost=vhost),
        ):
            assert user.status("GET", path("journeys", id)) == 404
            assert user.status("GET", path("journeys", sequence)) == 404
            assert user.get("journeys", id=id)["journeys"] == []

    def test_sender_loses_sight_with_its_virtual_host(self, host, sender, id):
        host.api.delete(path("permissions", host.name, sender.user))
        assert sender.status("GET", path("journeys", id)) == 404

    def test_hidden_message_with_the_same_id_is_neither_chosen_nor_listed(self, host, sender, id):
        host.publish("secret", "newer", message_id=id)
        journey = host.as_user(sender).journey(id)
        assert (journey["source"], journey["others"]) == (sender.user, [])
