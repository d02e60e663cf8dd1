"""`waybill import` of Artemis's broker.xml, and a broker that is set up with what it gives."""

import re
from pathlib import Path

import pytest
from harness.command_line import CommandLine
from harness.host import Queue

pytestmark = pytest.mark.waybill_only

SAMPLE = Path(__file__).with_name("broker.xml").read_text()


@pytest.fixture
def site(tmp_path):
    file = tmp_path / "broker.xml"
    file.write_text(SAMPLE)
    return file


def test_broker_behaves_as_the_file_says(site, waybill, new_broker, host_of, tmp_path, cleanup):
    site.with_name("messagePlugin.conf").write_text('messagePlugin: {HEADER_NAMES_FOR_LOG: "shop"}')
    waybill("import", site, "--output", "site.yaml", "--write-config", "site.toml")
    config = (tmp_path / "site.toml").read_text()
    assert "reload_check_period_ms = 2500" in config
    broker = new_broker(config=config).start()
    CommandLine(broker.http_port, tmp_path, cleanup)("apply", "site.yaml")
    host = host_of(broker)
    assert host.api.get("trace")["settings"]["HEADER_NAMES_FOR_LOG"] == ["shop"]

    orders = host.queue("orders.made.later")
    orders.publish("rejected")
    assert all("_AMQ_INGRESS_TIMESTAMP" in orders.reject().headers for _ in range(5))
    orders.publish("expired", expiration="0")
    assert Queue(host, "DLQ").ack().body == b"rejected"
    assert Queue(host, "ExpiryQueue").ack().body == b"expired"
    name = host.api.get(orders.target())["effective_policy_definition"]["retry"]
    stages = host.api.get(f"retry-policies/{name.replace(' ', '%20')}")["stages"]
    assert [(each["attempts"], each["every"]) for each in stages] == [
        (1, "10ms"),
        (1, "15ms"),
        (2, "20ms"),
    ]

    prices = Queue(host, "site.prices")
    for region, price in [("north", 1), ("north", 2), ("south", 3)]:
        headers = {"region": region, "price": price, "article": "milk"}
        host.publish("цены", str(price), exchange="amq.topic", headers=headers)
    policy = host.api.get(prices.target())["effective_policy_definition"]
    assert (policy["message-ttl"], policy["max-length-bytes"]) == (3_600_000, 10 * 2**20)
    assert prices.drain() == ["2"]


def test_what_is_not_carried_over_is_listed_with_its_line(site, waybill):
    output, errors = waybill.run("import", "broker.xml")
    assert b"#   reload_check_period_ms = 2500" in output
    assert dict(re.findall(r"broker.xml:(\d+): ([^:]+):", errors)) == {
        "3": "name, journal-type",
        "7": "acceptor artemis",
        "10": "security-setting #",
        "21": "slow-consumer-threshold of orders.#",
        "31": "a message's own longer time to live",
        "39": "max-consumers of queue orders.new",
        "50": "divert spy",
    }


def test_includes_and_other_encodings_give_the_same(site, waybill):
    expected = waybill("import", site)
    (addresses,) = re.findall(r"<addresses>.*</addresses>", SAMPLE, re.S)
    site.with_name("addresses.xml").write_text(addresses, encoding="utf-16")
    include = '<xi:include href="/opt/artemis/etc/addresses.xml"/>'
    text = SAMPLE.replace(addresses, include).replace("UTF-8", "windows-1251")
    site.write_text(text, encoding="cp1251", newline="\r\n")
    assert waybill("import", site) == expected


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (">5<", ">five<", "broker.xml:19: <max-delivery-attempts> needs a whole number"),
        (":10}", "}", "broker.xml:16: <redelivery-delay> has '${retry.delay}'; give that"),
        ("</diverts>", "", "line 61"),
        ("<name>depot</name>", '<xi:include href="broker.xml"/>', "includes may be 8 deep"),
        ("<name>depot</name>", '<xi:include href="gone.xml"/>', "gone.xml is missing"),
        (SAMPLE, "<beans/>", "ActiveMQ Classic"),
    ],
    ids=["number", "property", "xml", "cycle", "missing", "classic"],
)
def test_mistake_is_named(site, waybill, old, new, words):
    site.write_text(SAMPLE.replace(old, new))
    assert words in waybill.error(1, "import", "broker.xml")
