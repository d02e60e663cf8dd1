"""Alerts and the bot go with the main journal."""

import pytest
from harness.alerts import add_receiver, hurry, park, told
from harness.api import path
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only


def test_lost_node_is_told_once_by_whoever_takes_over(cluster, hub_at, endpoint, telegram):
    main = cluster.holder(0)
    other = cluster.others(main)[0]
    hub = hub_at(other)
    hub.api.add_user("anna", "secret", "administrator")
    hub.apply({"telegram_bots": [telegram.bot({"id": 101, "user": "anna"})]})
    add_receiver(hub, webhook={"url": endpoint.url}, kinds=["messages-parked", "node-lost"])
    hurry(hub, "messages-parked", "node-lost")
    queues = [f"orders-{number}" for number in range(3)]
    for count, queue in enumerate(queues, 1):
        park(hub, queue)
        assert told(endpoint, count)[-1] == {"fired": [("messages-parked", queue)]}
    wait_until(lambda: hub.api.get("alert-receivers/duty")["delivery"][0]["state"] == "ok", "it")
    hub.api.add_queue("/", "so that all is committed")

    main.kill()
    assert told(endpoint, 4)[3] == {"fired": [("node-lost", main.name)]}
    main.start()
    assert told(endpoint, 5)[4] == {"resolved": [("node-lost", main.name)]}
    cluster.settle(even=False)

    anna = telegram.person(101)
    assert "orders-2" in anna.say("/parked").text
    question = anna.say("/restart").press("A node").press(main.name).press("Restart the node")
    starts = main.stdout.count("Cluster")
    assert "Restarting" in question.press("Yes").text
    wait_until(lambda: main.stdout.count("Cluster") > starts, "the node to be back")
    cluster.settle(even=False)
    hub.api.delete(path("queues", "/", queues[1]))
    assert told(endpoint, 6)[5:] == [{"resolved": [("messages-parked", queues[1])]}]
