"""A cluster's /metrics, with the rules and the dashboard of deploy/, on a real Prometheus."""

import json
import re
import subprocess
from contextlib import closing
from functools import partial
from urllib.parse import urlencode

import pytest
from harness.amqp import get, publish
from harness.broker import HOST, accepts
from harness.bus import PREFIX, Hub
from harness.cluster import Cluster
from harness.metrics import fetch, scrape
from harness.pages import ROOT, blocks_in
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

RULES = ROOT / "deploy/prometheus/rules.yml"
PAGE = (ROOT / "docs/monitoring.md").read_text()


@pytest.fixture
def cluster(tmp_path, database, cleanup, free_port):
    """With all that a panel needs turned on. Nothing listens for its log."""
    (tmp_path / "trace.conf").write_text("BROKER_LATENCY_METRIC_MODE = ON")
    config = f'[trace]\nsettings = "{tmp_path}/trace.conf"\n'
    config += f'[log.graylog]\nurl = "tcp://{HOST}:{free_port()}"\n'
    made = Cluster(tmp_path / "cluster", database.url, 2, config)
    return cleanup.enter_context(closing(made)).start()


@pytest.fixture
def ask(tmp_path, cluster, free_port, run_server, monitoring_token):
    """Calls a Prometheus that has the configuration of the docs."""
    (tmp_path / "waybill.token").write_text(monitoring_token(cluster.api))
    (tmp_path / "waybill-rules.yml").symlink_to(RULES)
    config = blocks_in(PAGE, "yaml")[0].replace("bus.example:15672", f"{HOST}:{cluster.api.port}")
    pace = "global: {scrape_interval: 500ms, evaluation_interval: 500ms}\n"
    (tmp_path / "prometheus.yml").write_text(pace + config)
    port = free_port()
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=series", "--log.level=warn"]
    run_server("prometheus", *flags, f"--web.listen-address={HOST}:{port}", cwd=tmp_path)
    wait_until(lambda: accepts(port), "Prometheus to listen")

    def call(target, **query):
        try:
            with fetch(f"http://{HOST}:{port}/api/v1/{target}?{urlencode(query)}") as answer:
                return json.load(answer)["data"]
        except OSError as error:
            assert getattr(error, "code", None) == 503, (error, query)  # it is still starting
            return None

    wait_until(lambda: call("rules"), "Prometheus to start")
    return call


def test_a_cluster_is_counted_once_and_every_panel_has_data(cluster, ask, connect, new_adapter):
    first, second = cluster.nodes
    queues = cluster.queue_on_each_journal()
    channel = connect(second).confirming_channel()
    for queue in queues:
        publish(channel, queue, "taken")
        publish(channel, queue, "left")
        get(channel, queue, auto_ack=True)
    for node in cluster.nodes:
        got = scrape(node.api)
        for name, each in {"messages_ready": 1, "delivered_total": 1, "published_total": 2}.items():
            assert got.sum(name) == each * len(queues), name
            assert [got.sum(f"queue_{name}", queue=q) for q in queues] == [each] * len(queues)
        assert got.by("node_up", "node") == {"a": 1, "b": 1}
        assert got.by("log_receiver_up", "node") == {"a": 0, "b": 0}
        assert (got.sum("metrics_incomplete"), got.sum("queues")) == (
            0,
            len(got.by("queue_consumers", "queue")),
        )

    hub = Hub(first, partial(connect, first), PREFIX)
    hub.host.queue("refused", retry=[]).park("bad")
    new_adapter(hub.system("adr:shop:0417")).start().wait_for_link().kill()

    dashboard = json.loads((ROOT / "deploy/grafana/waybill.json").read_text())
    queries = {target["expr"] for panel in dashboard["panels"] for target in panel["targets"]}
    assert len(queries) > 20

    def has_data(query):
        query = query.replace("$instance", f"{HOST}:{cluster.api.port}")
        found = ask("query", query=query.replace("$__rate_interval", "1m"))["result"]
        return any(each["value"][1] != "NaN" for each in found)

    def all_have_data():
        publish(channel, queues[0], "for the latency's rate")
        get(channel, queues[0], auto_ack=True)
        queries.difference_update([query for query in queries if has_data(query)])
        return not queries

    try:
        wait_until(all_have_data, "data in every panel")
    finally:
        print("without data:", *queries, sep="\n")

    def alerts():
        return {alert["labels"]["alertname"] for alert in ask("alerts")["alerts"]}

    expected = {"WaybillSystemsOffline", "WaybillMessagesParked", "WaybillLogReceiverDown"}
    wait_until(lambda: expected <= alerts(), "the alerts")
    assert not any(name.startswith("WaybillOtherF") for name in alerts())
    assert {rule["health"] for rule in ask("rules")["groups"][0]["rules"]} == {"ok"}

    got = scrape(cluster.api)
    subprocess.run(["promtool", "check", "metrics"], input=got.text.encode(), check=True)
    names = set(re.findall(r"^# TYPE waybill_(\w+)", got.text, re.MULTILINE))
    assert set(re.findall(r"\bwaybill_(\w+)", RULES.read_text())) <= names
    assert {name for name in names if f"`{name}`" not in PAGE} == set()


def test_rules_name_only_problems_that_the_status_has():
    known = (ROOT / "docs/http-api.md").read_text()
    named = "|".join(re.findall(r'code(?:=~|=|!=)"([^"]+)"', RULES.read_text())).split("|")
    assert len(named) > 10
    assert [code for code in named if f"`{code}`" not in known] == []
