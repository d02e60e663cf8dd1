"""What the broker says about itself: overview, nodes, cluster name and the caller."""

import pytest
from harness.amqp import Consumer, publish, unique
from harness.api import assert_fields, names, path


def test_overview_has_the_fields_that_monitoring_reads(api, amqp_port):
    overview = api.get("overview")
    for key in ("management_version", "rabbitmq_version", "product_name", "product_version"):
        assert isinstance(overview[key], str)
    totals = overview["object_totals"]
    assert set(totals) == {"channels", "connections", "consumers", "exchanges", "queues"}
    assert isinstance(overview["message_stats"], dict)
    assert {"direct", "fanout", "topic", "headers"} <= set(names(overview["exchange_types"]))
    listeners = {(each["protocol"], each["port"]) for each in overview["listeners"]}
    assert {("amqp", amqp_port), ("http", api.port)} <= listeners


@pytest.mark.waybill_only
def test_overview_counts_without_lag(own_broker, own_api, connect):
    channel = connect(own_broker).confirming_channel()
    channel.queue_declare("orders")
    channel.basic_qos(prefetch_count=1)
    publish(channel, "orders", "a", "b", "c")
    Consumer(channel, "orders").wait_for(1)
    overview = own_api.get("overview")
    exchanges = len(own_api.get("exchanges"))
    assert_fields(
        overview["object_totals"],
        connections=1,
        channels=1,
        consumers=1,
        queues=1,
        exchanges=exchanges,
    )
    assert_fields(overview["queue_totals"], messages=3, messages_ready=2, messages_unacknowledged=1)
    assert_fields(overview["message_stats"], publish=3, deliver_get=1)


def test_the_one_node_is_running_and_has_no_alarm(api):
    name = api.get("overview")["node"]
    assert names(api.get("nodes")) == [name]
    node = api.wait_for(path("nodes", name), running=True, mem_alarm=False, disk_free_alarm=False)
    assert node["partitions"] == []
    for key in ("mem_used", "mem_limit", "disk_free", "disk_free_limit", "fd_used", "fd_total"):
        assert node[key] > 0, key
    assert node["uptime"] >= 0
    assert not api.exists("nodes/nobody%40nowhere")


def test_cluster_name_can_be_changed(api, cleanup):
    cleanup.callback(api.put, "cluster-name", api.get("cluster-name"))
    name = unique("склад")
    assert api.status("PUT", "cluster-name", {"name": name}) == 204
    assert api.get("cluster-name") == {"name": name}
    assert api.get("overview")["cluster_name"] == name


def test_whoami_gives_name_and_tags(new_user):
    user = new_user("monitoring")
    assert_fields(user.get("whoami"), name=user.user, tags=["monitoring"])


def test_extensions_are_a_list(api):
    assert isinstance(api.get("extensions"), list)


def test_answers_are_labelled_as_json(api):
    assert api.request("GET", "overview").headers.get_content_type() == "application/json"
