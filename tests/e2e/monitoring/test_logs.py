"""The log as JSON, and both logs on their way to Graylog and Elasticsearch."""

import json
import os
import re
import ssl
import subprocess
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from harness import amqp
from harness.api import Api
from harness.broker import HOST
from harness.bulk import TRANSIENT, Publisher
from harness.certificates import self_signed
from harness.metrics import scrape
from harness.trace_log import read_lines
from harness.waiting import wait_until
from log_receivers import Bulk, GelfInput

pytestmark = pytest.mark.waybill_only

ARRIVED = "MESSAGE_ARRIVED_AT_THE_SERVER"
ODD = 'он "сказал"\\\n\0'


@pytest.fixture
def graylog(cleanup):
    """Not yet started."""
    return cleanup.enter_context(closing(GelfInput()))


@pytest.fixture
def bulk(endpoint):
    endpoint.answer = Bulk()
    endpoint.answer.url = f"http://elastic:p%40ss@{HOST}:{endpoint.port}/es/"
    return endpoint.answer


def figure(broker, name):
    return scrape(Api(broker.http_port)).sum(name)


def test_json_lines_stay_json_whatever_they_quote(new_broker, connect):
    broker = new_broker(config='[log]\nformat = "json"').start()
    with pytest.raises(Exception, match="ACCESS_REFUSED"):
        connect(broker, user='он "сказал"\\\n', password="wrong")
    broker.stop()
    lines = [json.loads(line) for line in broker.stderr.splitlines()]
    assert any('он "сказал"\\\\x0a' in line["message"] for line in lines)
    last = lines[-1]
    assert abs(datetime.fromisoformat(last.pop("@timestamp")).timestamp() - time.time()) < 60
    host = os.uname().nodename.partition(".")[0]
    assert last == {"level": "info", "brokerHost": host, "message": "stopped"}


def test_graylogs_own_reader_puts_chunks_together(new_broker, host_of, run_server, tmp_path):
    go = {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "CGO_ENABLED": "0"}
    build = ["go", "build", "-o", tmp_path / "reader", Path(__file__).with_name("gelf_reader.go")]
    subprocess.run(build, env=os.environ | go, check=True)
    heard = run_server(tmp_path / "reader", stdout=subprocess.PIPE, encoding="utf-8").stdout
    (tmp_path / "trace.conf").write_text('HEADER_NAMES_FOR_LOG = "a, b, c"')
    config = f'[log.graylog]\nurl = "udp://{heard.readline().strip()}"\ntrace = true\n'
    config += f'[trace]\nsettings = "{tmp_path}/trace.conf"\nlog = "{tmp_path}/trace.jsonl"'
    broker = new_broker(config=config).start()
    headers = dict.fromkeys("abc", "я" * 500)
    host_of(broker).queue().publish("x", message_id=ODD, headers=headers)
    broker.stop()

    got = {}
    while "stopped" not in got:
        one = json.loads(heard.readline())
        got[one["message"]["short_message"]] = one["message"] | one["extra"]
    (line,) = read_lines(tmp_path / "trace.jsonl")
    assert got[ARRIVED]["_headers"] == ", ".join(f"{k}={v}" for k, v in headers.items())
    assert (got[ARRIVED]["_msgId"], got[ARRIVED]["host"]) == (ODD, line["brokerHost"])
    assert round(got[ARRIVED]["timestamp"] * 1000) == line["timestamp"]
    assert (got["stopped"]["level"], got["stopped"]["_waybill"]) == (6, "log")


def test_an_adapters_lines_wait_for_graylog_and_go_over_tls(shop, new_adapter, cleanup, tmp_path):
    certificate, key = self_signed(tmp_path, "graylog", "graylog")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    graylog = cleanup.enter_context(closing(GelfInput(tls)))
    settings = {"log": {"graylog": {"url": graylog.url, "ca-file": certificate}}}
    adapter = new_adapter(shop, settings).start().wait_for_link()
    adapter.wait_for_log("lines wait for graylog")
    graylog.start()
    adapter.wait_for_log("graylog takes the log again")
    wait_until(lambda: "graylog takes the log again" in graylog.texts(), "that line")
    graylog.hang_up()
    adapter.wait_for_log("lines on their way may be lost")
    adapter.stop()
    written = [line.split(": ", 1)[1] for line in adapter.stderr.splitlines()]
    wait_until(lambda: graylog.texts()[-1:] == ["stopped"], "the last line")
    assert graylog.texts() == written


def test_a_receiver_that_reads_nothing_holds_nobody_and_learns_of_its_gap(
    new_broker, graylog, host_of, dial
):
    graylog.start().is_reading.clear()
    config = f'[log.graylog]\nurl = "{graylog.url}"\ntrace = true\ntrace_buffer = "64KiB"'
    broker = new_broker(config=config).start()
    queue = host_of(broker).queue()
    count = 30_000
    Publisher(dial(broker)).start(queue.name, range(count), 16, TRANSIENT).finish()
    assert figure(broker, "log_lines_lost_total") > 0
    assert figure(broker, "log_lines_waiting") < 1000

    graylog.is_reading.set()
    wait_until(lambda: figure(broker, "log_lines_waiting") == 0, "the rest to go")
    wait_until(lambda: any("gap at graylog" in text for text in graylog.texts()), "the report")
    lost = figure(broker, "log_lines_lost_total")
    broker.stop()
    wait_until(lambda: "stopped" in graylog.texts(), "the last line")
    assert len(graylog.messages(ARRIVED.encode())) == count - lost
    reported = re.findall(r"0 lines of the log and (\d+) of the trace log", broker.stderr)
    assert sum(map(int, reported)) == lost


def test_elasticsearch_gets_each_line_once_through_refusals(new_broker, bulk, endpoint, host_of):
    def stores_and_hangs_up(call):
        bulk(call)

    troubles = [lambda call: 429, stores_and_hangs_up, lambda call: 413]

    def answer(call):
        return (troubles.pop(0) if troubles and ARRIVED in call.text else bulk)(call)

    busy = {"2", "5"}

    def verdict(document):
        id = document.get("msgId")
        if id in busy:
            busy.remove(id)
            return 429
        return 400 if id == "7" else 201

    endpoint.answer, bulk.verdict = answer, verdict
    broker = new_broker(config=f'[log.elasticsearch]\nurl = "{bulk.url}"\ntrace = true').start()
    queue = host_of(broker).queue()
    with queue.host.connect().channel() as channel:
        channel.tx_select()  # so that they are one batch
        for id in map(str, range(10)):
            amqp.publish(channel, queue.name, "x", message_id=id)
        channel.tx_commit()

    def gap():
        return [d for d in bulk.documents("waybill-log-") if d["message"].startswith("gap")]

    (report,) = wait_until(gap, "the report of the refused line")
    assert re.search(r"and 1 of the trace log.*400 mapper_parsing_exception", report["message"])
    lines = bulk.documents("waybill-trace-")
    assert sorted(line["msgId"] for line in lines) == list("012345689")
    assert (troubles, busy) == ([], set()) and bulk.conflicts > 0
    time = datetime.fromisoformat(lines[0]["@timestamp"])
    assert round(time.timestamp() * 1000) == lines[0]["timestamp"]
    assert f"waybill-trace-{time:%Y.%m.%d}" in {index for index, _ in bulk.stored}
    assert endpoint.calls[0].headers["Authorization"] == "Basic ZWxhc3RpYzpwQHNz"
    assert "p@ss" not in broker.stderr and "p%40ss" not in broker.stderr


def test_a_stop_does_not_wait_for_a_receiver_that_hangs(new_broker, bulk, endpoint):
    endpoint.hold()
    config = (
        f'[log.elasticsearch]\nurl = "{bulk.url}"\napi_key = "a2V5"\nindex = "bus"\ndaily = false'
    )
    broker = new_broker(config=config).start()
    broker.stop()
    assert re.search(r"gap at elasticsearch: stopping without its last \d+ lines", broker.stderr)
    assert endpoint.calls[0].headers["Authorization"] == "ApiKey a2V5"
    assert '"_index":"bus-log"' in endpoint.calls[0].text


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('[log.graylog]\nurl = "graylog.invalid"', "udp://, tcp:// or tls://"),
        ('[log.graylog]\nurl = "tcp://graylog.invalid"', "a host and a port"),
        ("[log.graylog]\ntrace = true", "[log.graylog] needs a url"),
        ('[log.elasticsearch]\nindex = "Bus"', "small Latin letters"),
        ('[log.elasticsearch]\nca_file = "none.pem"', "cannot read certificates"),
    ],
)
def test_a_mistake_in_the_settings_is_named(new_broker, config, words):
    assert words in new_broker(config=config).fail_to_start()
