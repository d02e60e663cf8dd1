"""What a cluster's node needs in order to start, and how it says so."""

import subprocess

import pytest
from harness.broker import HOST, executable
from harness.cluster import CLUSTER_PORT
from harness.waiting import PATIENCE_S

pytestmark = [pytest.mark.waybill_only, pytest.mark.timeout(120)]


def test_a_name_is_refused_only_while_another_process_renews_it(new_cluster):
    cluster = new_cluster(count=1, journals=1).start()
    first = cluster.nodes[0]
    queue = first.api.add_queue("/", "orders")
    twin = cluster.add(first.name)
    assert f"'a' is running already, at {HOST}:{first.cluster_port}" in twin.fail_to_start()
    assert first.is_ready()

    first.kill()
    assert "waiting for the lease of the name 'a'" in twin.start().stderr
    assert twin.api.exists(queue)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('node = "a"', "needs cluster.database, --cluster or WAYBILL_CLUSTER_DATABASE"),
        ('database = "postgresql://u:s3cret@[/x"', "must be given as postgresql://"),
        ('database = "s3cret"', "must be given as postgresql://"),
        ('database = ["s3cret"]', "waybill.toml:2: bad value for cluster.database"),
        ('database = "postgresql://u:s3cret@1@127.0.0.1:1/x"', "must have %40 for @"),
        ('node = "a b"', "a node's name must have"),
        ('host = "0.0.0.0"', "at which other nodes reach this one"),
        ("journals = 33", "cluster.journals"),
        ('lease = "10ms"', "cluster.lease"),
    ],
)
def test_a_mistake_in_the_table_is_named_and_no_password_is_quoted(new_broker, table, words):
    error = new_broker(config=f"[cluster]\n{table}\n").fail_to_start()
    assert words in error
    assert "s3cret" not in error


def test_what_does_not_fit_the_cluster_is_refused(new_cluster, database, new_broker):
    cluster = new_cluster(count=1, journals=2)
    node = cluster.nodes[0]
    # The variable goes before the file.
    node.settings["database"] = "not this one"
    node.environment = {"WAYBILL_CLUSTER_DATABASE": database.url}
    del node.settings["single_database"]  # --dev implies it
    node.start().stop()
    assert f"Cluster         {HOST}:{node.cluster_port} (the node a" in node.stdout

    node.settings["journals"] = 3
    assert "this cluster was made with 2" in node.fail_to_start()
    node.settings["journals"], node.dev = None, False
    assert "no synchronous standby" in node.fail_to_start()
    node.settings["single_database"] = True
    node.environment = {"WAYBILL_CLUSTER_DATABASE": database.url.replace("@", "s3cret@")}
    error = node.fail_to_start()
    assert "password authentication failed" in error
    assert "s3cret" not in error
    assert "data folder of a cluster's node" in new_broker(data=node.data).fail_to_start()


def test_a_lost_password_is_reset_through_a_stopped_node(new_cluster):
    cluster = new_cluster(count=2, journals=2)
    running, stopped = cluster.nodes
    old = (running.start().data / "admin-password").read_text().strip()
    assert running.api.as_user("admin", old).status("GET", "whoami") == 200

    settings = f"[cluster]\nsingle_database = true\nport = {CLUSTER_PORT + stopped.port_offset}\n"
    stopped.config_file.write_text(settings)
    options = ["--data", stopped.data, "--config", stopped.config_file, "--node", stopped.name]
    command = [executable(), "reset-password", *options, "--cluster", stopped.settings["database"]]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert result.returncode == 0, result.stderr
    cluster.settle()
    new = (stopped.data / "admin-password").read_text().strip()
    assert running.api.as_user("admin", new).status("GET", "whoami") == 200
    assert running.api.as_user("admin", old).status("GET", "whoami") == 401


def test_a_single_node_answers_the_readiness_check_too(shop):
    assert shop.with_login(shop.api.as_user(None)).request("GET", "/ready").expect(200)
