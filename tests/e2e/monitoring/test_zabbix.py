"""The template of deploy/zabbix on a real Zabbix server, set up through its front end's API."""

import gzip
import json
import re
from pathlib import Path
from urllib.request import Request

import pytest
from harness.broker import HOST, accepts
from harness.metrics import fetch
from harness.pages import ROOT
from harness.postgres import PASSWORD, USER, Database
from harness.waiting import let_pass, wait_until

pytestmark = pytest.mark.waybill_only

FRONT_END = Path("/usr/share/zabbix")
SQL = Path("/usr/share/zabbix-server-pgsql")
# The rest is 350 stock templates, which are slow to load, and hosts that it would go on to poll.
NEEDED = "role|role_rule|users|usrgrp|users_groups|hstgrp|config|config_autoreg_tls|graph_theme"
SHOP = "adr:shop:Тверь"
QUEUE = 'the "odd" one, [1]\\2'


@pytest.fixture
def database(database):
    """With the schema, and the rows that Zabbix cannot do without."""
    database.run("CREATE DATABASE zabbix")
    own = Database(database.port, "zabbix")
    schema, data = (gzip.decompress((SQL / f"{n}.sql.gz").read_bytes()) for n in ("schema", "data"))
    rows = re.findall(rf"^INSERT INTO (?:{NEEDED}) .*$", data.decode(), re.MULTILINE)
    own.run("\n".join(["BEGIN;", schema.decode(), *rows, "COMMIT;"]))
    return own


@pytest.fixture
def zabbix(tmp_path, database, free_port, run_server):
    """Calls the API as its administrator."""
    login = {"TYPE": "POSTGRESQL", "SERVER": HOST, "PORT": str(database.port)}
    login |= {"DATABASE": database.name, "USER": USER, "PASSWORD": PASSWORD}
    settings = "".join(f'$DB["{key}"] = "{value}";' for key, value in login.items())
    (tmp_path / "settings.php").write_text(f"<?php {settings}")
    # Debian's build has the path of its settings in this class.
    reader = (FRONT_END / "include/classes/core/CConfigFile.php").read_text()
    reader = reader.replace("/etc/zabbix/zabbix.conf.php", f"{tmp_path}/settings.php")
    (tmp_path / "reader.php").write_text(reader)
    port = free_port()
    options = ["-d", f"auto_prepend_file={tmp_path}/reader.php", "-d", "opcache.enable_cli=1"]
    run_server(
        "php", "-q", *options, "-d", "display_errors=0", "-S", f"{HOST}:{port}", "-t", FRONT_END
    )
    wait_until(lambda: accepts(port), "PHP to listen")

    def call(method, auth=None, /, **params):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params, "auth": auth}
        url = f"http://{HOST}:{port}/api_jsonrpc.php"
        request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
        with fetch(request) as answer:
            said = json.load(answer)
        assert "error" not in said, said
        return said["result"]

    session = call("user.login", username="Admin", password="zabbix")
    return lambda method, **params: call(method, session, **params)


@pytest.fixture
def start_server(tmp_path, database, run_server, tmp_path_factory):
    def start():
        settings = {"DBHost": HOST, "DBPort": database.port, "DBName": database.name}
        settings |= {"DBUser": USER, "DBPassword": PASSWORD, "AllowRoot": 1, "LogType": "console"}
        folder = tmp_path_factory.mktemp("z")  # a socket's path must be short
        settings |= {"SocketDir": folder, "PidFile": folder / "pid", "CacheUpdateFrequency": 1}
        settings |= {"StartPollers": 1, "StartPreprocessors": 1, "StartDBSyncers": 1}
        settings |= {"StartLLDProcessors": 1, "StartAlerters": 1, "StartHistoryPollers": 1}
        idle = ("Trappers", "Pingers", "Discoverers", "HTTPPollers", "ProxyPollers", "ODBCPollers")
        settings |= {f"Start{kind}": 0 for kind in idle}
        (tmp_path / "server.conf").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        run_server("/usr/sbin/zabbix_server", "-f", "-c", tmp_path / "server.conf", env={})

    return start


def test_template_discovers_and_its_trigger_fires_when_a_shop_goes_offline(
    hub, new_adapter, zabbix, start_server, monitoring_token
):
    kinds = ("groups", "templates", "items", "discoveryRules", "triggers", "graphs", "valueMaps")
    source = (ROOT / "deploy/zabbix/waybill.yaml").read_text()
    rules = {kind: {"createMissing": True} for kind in kinds}
    assert zabbix("configuration.import", format="yaml", source=source, rules=rules) is True

    adapter = new_adapter(hub.system(SHOP, user="shop")).start().wait_for_link()
    hub.host.queue(QUEUE).publish("one", "two")
    macros = {"URL": f"http://{HOST}:{hub.api.port}", "TOKEN": monitoring_token(hub.api)}
    macros |= {"INTERVAL": "1s", "OFFLINE.TIME": "1s"}
    (host,) = zabbix(
        "host.create",
        host="hub",
        groups=zabbix("hostgroup.get", output=["groupid"], limit=1),
        templates=zabbix("template.get", output=["templateid"]),
        macros=[{"macro": f"{{$WAYBILL.{key}}}", "value": value} for key, value in macros.items()],
    )["hostids"]
    start_server()

    def paced(method, **params):
        let_pass(0.2)  # a call costs the front end far more than one to Waybill
        return zabbix(method, hostids=host, **params)

    def values():
        items = paced("item.get", output=["name", "error", "lastclock", "lastvalue"])
        assert {item["name"]: item["error"] for item in items if item["error"]} == {}
        got = {item["name"]: item["lastvalue"] for item in items if item["lastclock"] != "0"}
        is_whole = len(got) == len(items) - 1  # the scrape itself is not kept
        return got if is_whole and f"{SHOP}: offline" in got and len(got) > 35 else None

    got = wait_until(values, "every item to have a value", 40)
    assert (got[f"Queue {QUEUE} in /: ready"], got[f"{SHOP}: offline"]) == ("2", "0")
    assert {rule["error"] for rule in paced("discoveryrule.get", output=["error"])} == {""}
    assert f"{SHOP}: messages" in {graph["name"] for graph in paced("graph.get", output=["name"])}

    def problems():
        return {each["name"] for each in paced("problem.get")} - {"A disk is filling"}

    assert problems() == set()
    adapter.kill()
    assert wait_until(problems, "the trigger to fire") == {f"{SHOP} is offline"}
    assert {each["error"] for each in paced("trigger.get", output=["error"])} <= {""}
