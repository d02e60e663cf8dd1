"""The log hub's ways in (syslog-ng, MQTT, a webhook) and out (the archive, mail)."""

import json
import os
import re
import signal
import socket

import pytest
from harness.amqp import publish, unique
from harness.broker import HOST
from harness.waiting import wait_until
from log_hub import EXAMPLE, MARKS, SYSLOG_PORT
from pika.exceptions import ChannelClosedByBroker

pytestmark = MARKS


def send_lines(hub, *senders):
    """Sends syslog-ng a line from each (host, program), and returns their ids."""
    ids = [unique("line") for _ in senders]
    with socket.create_connection((HOST, SYSLOG_PORT + hub.port_offset)) as connection:
        for (host, program), each in zip(senders, ids, strict=True):
            line = f'<14>1 - {host} {program} - - [hub@32473 id="{each}"] a line\n'
            connection.sendall(line.encode())
    return ids


def queues_of(journey):
    return {recipient["queue"] for recipient in journey["recipients"]}


def test_a_syslog_line_is_archived_mailed_and_traced(hub):
    text = 'Очередь "out" is full'
    sent = hub.run("hub", "log", "machineB.r6d.eu", "mail", text, "--level", "warning")

    line = hub.archived(id=sent, key="eu.r6d.machineB.srv_mail")
    expected = {"host": "machineB.r6d.eu", "service": "mail", "level": "warning", "text": text}
    assert expected.items() <= line["body"].items()
    mail = hub.mail(sent)
    assert mail["Subject"] == f"[eu.r6d.machineB.srv_mail] {text}"
    assert mail["X-RcptTo"] == "postmaster@localhost"
    hub.journey(sent, state="delivered", source="syslog")
    trace = hub.run("waybill", "trace", sent)
    assert all(word in trace for word in ("logs.archive", "archiver", "mail.outbox", "mailer"))


def test_a_line_from_logger_gets_an_id(hub):
    port, tag = SYSLOG_PORT + hub.port_offset, unique("from-logger")
    hub.run("logger", "--tcp", "--server", HOST, "--port", port, "--tag", "mail", tag)

    def mails():
        texts = (file.read_text() for file in (hub.work / "mail/new").iterdir())
        return [text for text in texts if tag in text]

    sent = re.search(r"^Id: (\S+)", wait_until(mails, "the mail")[0], re.MULTILINE)[1]
    hub.journey(sent, state="delivered", source="syslog")


@pytest.mark.parametrize(
    ("host", "program", "key", "queues"),
    [
        ("machineA.r6d.eu", "dns", "eu.r6d.machineA.srv_dns", {"logs.archive"}),
        ("a.rack2.r6d.eu", "mail", "eu.r6d.rack2.a.srv_mail", {"logs.archive", "mail.outbox"}),
        ("mx.example.org", "mail", "org.example.mx.srv_mail", {"mail.outbox"}),
        ("r6d.eu.example", "dns", "example.eu.r6d.srv_dns", set()),
        ("x" * 250, "mail", "x" * 200 + ".srv_mail", {"mail.outbox"}),
        ("a,#.r6d.eu", "x.srv_mail", "eu.r6d.a__.srv_x_srv_mail", {"logs.archive"}),
    ],
    ids=["ours", "our-mail", "their-mail", "neither", "long-host", "odd-names"],
)
def test_the_key_picks_the_queues(hub, host, program, key, queues):
    (sent,) = send_lines(hub, (host, program))
    journey = hub.journey(sent, state="delivered" if queues else "dropped")
    assert (journey["address"], queues_of(journey)) == (f"logs.{key}", queues)


def test_the_sensors_readings_are_archived(hub):
    line = hub.archived(key="eu.r6d.cellar.srv_temperature")
    assert 0 < line["body"]["celsius"] < 30
    hub.journey(line["id"], state="delivered", source="sensor", durable=True)


def test_a_signed_webhook_is_archived(hub):
    line = hub.archived(id=hub.run("hub", "push"), key="com.github.srv_git")
    assert line["body"] == json.loads((EXAMPLE / "samples/push.json").read_text())


def test_a_webhook_signed_with_another_secret_is_refused(hub, tmp_path):
    (tmp_path / "passwords").mkdir()
    (tmp_path / "passwords/webhook").write_text("another")
    assert "401" in hub.refusal("env", f"HUB_WORK={tmp_path}", EXAMPLE / "hub", "push")


@pytest.mark.parametrize(
    ("body", "kept"),
    [(b"two\nlines \xff", "two\nlines \\xff"), (b"NaN", "NaN"), (b'"\\ud800"', "\ud800")],
    ids=["bytes", "nan", "surrogate"],
)
def test_any_body_makes_one_line_of_json(hub, admin_channel, body, kept):
    sent = unique("odd")
    publish(admin_channel, "eu.r6d.a.srv_odd", body, exchange="logs", message_id=sent)
    assert hub.archived(id=sent)["body"] == kept


@pytest.mark.parametrize(
    "text",
    ["hi\r\nBcc: other@localhost", "=?utf-8?q?hi=0ABcc:_other@localhost?=", "a\u2028b\n.\nQUIT"],
)
def test_text_stays_text_in_a_mail(hub, admin_channel, text):
    sent = unique("mail")
    publish(admin_channel, "a.srv_mail", text, exchange="mail", message_id=sent)

    mail = hub.mail(sent)
    assert mail["Subject"] == "[a.srv_mail] " + re.sub("[\r\n\u2028]", " ", text)
    assert (mail["Bcc"], mail["X-RcptTo"]) == (None, "postmaster@localhost")
    assert mail.get_content().startswith(text.replace("\r", ""))


def test_the_archivers_share_the_load(hub):
    sent = send_lines(hub, *[("machineA.r6d.eu", "dns")] * 40)
    wait_until(lambda: {line["id"] for line in hub.archive()} >= set(sent), "all of the lines")

    shares = [[line["id"] for line in hub.archive(f"archiver-{n}")] for n in (1, 2)]
    first, second = ([each for each in share if each in sent] for share in shares)
    assert first and second
    assert sorted(first + second) == sorted(sent)


def test_a_killed_archiver_loses_nothing_and_comes_back(hub):
    def missing():
        return set(sent) - {line["id"] for line in hub.archive()}

    hub.queue("logs.archive", messages=0, consumers=2)
    with hub.frozen("archiver-1") as pid:
        sent = send_lines(hub, *[("machineA.r6d.eu", "dns")] * 20)
        wait_until(lambda: len(missing()) == 1, "the other archiver to do the rest")
        hub.journey(missing().pop(), state="in-flight")
        os.kill(pid, signal.SIGKILL)

    wait_until(lambda: not missing(), "the line that the killed archiver held")
    wait_until(lambda: "Restarted archiver-1" in hub.output, "the restart")
    hub.queue("logs.archive", messages=0, consumers=2)


def test_a_line_that_cannot_be_written_is_retried(hub):
    (hub.work / "archive").rename(hub.work / "away")
    try:
        (sent,) = send_lines(hub, ("machineA.r6d.eu", "dns"))
        hub.journey(sent, state="retrying")
    finally:
        (hub.work / "away").rename(hub.work / "archive")
    hub.archived(id=sent)


def test_mail_is_retried_when_the_smtp_server_fails(hub):
    with hub.frozen("smtp-server") as pid:
        (sent,) = send_lines(hub, ("mx.example.org", "mail"))
        hub.journey(sent, state="in-flight")
        os.kill(pid, signal.SIGKILL)
    hub.mail(sent)


def test_the_logstash_user_may_do_what_its_input_does(hub, connect):
    """Logstash is not run. These are the calls that its plugin makes with these options."""
    options = dict(re.findall(r'(\w+) => "?([^"\n]+)', (EXAMPLE / "logstash.conf").read_text()))
    user, queue = options["user"], options["queue"]
    channel = connect(hub, user=user, password=hub.password(user)).channel()

    channel.queue_declare(queue, passive=options["passive"] == "true", durable=True)
    channel.basic_qos(prefetch_count=int(options["prefetch_count"]))
    with hub.frozen("archiver-1"), hub.frozen("archiver-2"):
        send_lines(hub, *[("machineA.r6d.eu", "dns")] * 3)
        delivery, _, body = next(channel.consume(queue))
        channel.basic_ack(delivery.delivery_tag)
    assert json.loads(body)["host"] == "machineA.r6d.eu"


@pytest.mark.parametrize("user", ["syslog", "sensor", "archiver", "viewer", "client", "resizer"])
def test_no_other_program_may_send_or_read_mail(hub, connect, user):
    connection = connect(hub, user=user, password=hub.password(user))
    with pytest.raises(ChannelClosedByBroker, match="ACCESS_REFUSED"):
        publish(connection.confirming_channel(), "a.srv_mail", "hi", exchange="mail")
    with pytest.raises(ChannelClosedByBroker, match="ACCESS_REFUSED"):
        connection.channel().basic_get("mail.outbox")
