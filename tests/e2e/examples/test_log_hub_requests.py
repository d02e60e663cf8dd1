"""The log hub's request-and-reply workers, and the TTL of what waits for a worker."""

import io
import json

import pytest
from harness.amqp import get, publish, unique
from harness.api import path
from log_hub import EXAMPLE, MARKS
from PIL import Image

pytestmark = MARKS

ZONE = (EXAMPLE / "samples/r6d.eu.zone").read_bytes()
KEYS = {"images": "a.srv_resize", "dns": "a.srv_zone", "pages": "a.srv_index"}


def picture(width, height, kind="PNG", mode="RGB"):
    output = io.BytesIO()
    Image.new(mode, (width, height)).save(output, kind)
    return output.getvalue()


@pytest.fixture
def replies(admin_channel):
    return admin_channel.queue_declare("", exclusive=True).method.queue


@pytest.fixture
def send(admin_channel, replies):
    def send(exchange, body, reply_to=replies, **headers):
        sent = unique("request")
        properties = {"message_id": sent, "correlation_id": sent, "reply_to": reply_to}
        publish(
            admin_channel, KEYS[exchange], body, exchange=exchange, headers=headers, **properties
        )
        return sent

    return send


@pytest.fixture
def error_for(hub, admin_channel, replies, send):
    """The error that a request gets, from a worker that lives on."""

    def ask(exchange, body, **headers):
        before = hub.pids()
        sent = send(exchange, body, **headers)
        reply = get(admin_channel, replies, auto_ack=True)
        assert (reply.properties.type, reply.properties.correlation_id) == ("error", sent)
        hub.journey(sent, state="delivered")
        hub.queue(f"{exchange}.requests", consumers=1)
        assert hub.pids() == before
        return json.loads(reply.body)["error"]

    return ask


def test_an_image_is_resized(hub, tmp_path):
    (tmp_path / "large.jpg").write_bytes(picture(800, 600, "JPEG"))
    hub.run("hub", "resize", tmp_path / "large.jpg", 200, tmp_path / "small.png")
    with Image.open(tmp_path / "small.png") as small:
        assert (small.format, small.size) == ("PNG", (200, 150))


def test_a_bad_image_gets_an_error(error_for):
    for size in ("0", "1501", "two", None):
        assert "'size' must be" in error_for("images", picture(8, 8), size=size)
    for body in (b"text", picture(500, 500)[:100], picture(8, 8, "TIFF")):
        assert "not a whole image" in error_for("images", body, size=4)
    assert "pixels" in error_for("images", picture(8000, 8000, mode="1"), size=4)


def test_a_zone_is_checked(hub, tmp_path):
    answer = hub.run("hub", "zone", "r6d.eu", EXAMPLE / "samples/r6d.eu.zone")
    assert json.loads(answer) == {"origin": "r6d.eu", "serial": 2027010201, "records": 6}
    (tmp_path / "bad").write_bytes(ZONE + b"www A 192.0.2.12\n")
    assert "CNAME" in hub.refusal("hub", "zone", "r6d.eu", tmp_path / "bad")


def test_a_bad_zone_gets_an_error(error_for, tmp_path):
    (tmp_path / "included").write_text("more A 192.0.2.12\n")
    for body, text in [
        (ZONE + f'$INCLUDE "{tmp_path}/included"\n'.encode(), "'$INCLUDE' is not allowed"),
        (ZONE + b"$GENERATE 1-9 host$ A 192.0.2.$\n", "'$GENERATE' is not allowed"),
        (ZONE + b"more A 192.0.2.999\n", "r6d.eu:"),
        (b"$TTL 1h\n@ NS machineA\n", "no SOA"),
        (b"\xff", "utf-8"),
    ]:
        assert text in error_for("dns", body, origin="r6d.eu")
    assert "'origin'" in error_for("dns", ZONE)


def test_a_page_is_indexed_once(hub):
    hub.run("hub", "index", "./welcome.html")
    answer = json.loads(hub.run("hub", "index", "welcome.html"))
    assert answer == {"path": "welcome.html", "title": "Welcome to r6d", "words": 17}
    assert hub.run("hub", "search", "cheese") == "welcome.html: Welcome to r6d"


def test_no_page_outside_the_indexers_folder_is_read(hub, error_for):
    outside = hub.work / "pages-private.html"
    outside.write_text("<title>Private</title>")
    (hub.work / "pages/link.html").symlink_to(outside)
    for name in (f"../{outside.name}", str(outside), "link.html", "missing", "", "a\0", b"\xff"):
        assert "no such page" in error_for("pages", name)


def test_a_worker_replies_only_to_an_anonymous_queue(hub, admin_channel, send):
    named = admin_channel.queue_declare(unique("named"), exclusive=True).method.queue
    for reply_to in (named, None):
        hub.journey(send("pages", "welcome.html", reply_to), state="delivered")
    assert admin_channel.basic_get(named)[0] is None


def test_every_exchange_has_a_queue_with_a_ttl_and_a_worker(hub):
    exchanges = [each for each in hub.api.get("exchanges") if each["name"][:4] not in ("", "amq.")]
    assert len(exchanges) == 7
    for exchange in exchanges:
        bindings = hub.api.get(path("exchanges", "/", exchange["name"], "bindings", "source"))
        (name,) = (b["destination"] for b in bindings if b["destination"][:-1].count(".") == 1)
        queue = hub.queue(name, durable=True)
        assert exchange["type"] == "topic"
        assert queue["effective_policy_definition"]["message-ttl"] > 0
        assert queue["consumers"] > 0


def test_a_request_that_waits_past_the_ttl_is_not_answered(
    hub, admin_channel, replies, send, cleanup
):
    target = path("policies", "/", "requests")
    policy = hub.api.get(target)
    cleanup.callback(hub.api.put, target, policy)

    with hub.frozen("indexer"):
        held = send("pages", "welcome.html")
        hub.journey(held, state="in-flight")
        hub.api.put(target, policy | {"definition": {"message-ttl": 50}})
        hub.journey(send("pages", "welcome.html"), state="expired")
        hub.api.put(target, policy)
    later = send("pages", "welcome.html")

    answered = [get(admin_channel, replies).properties.correlation_id for _ in range(2)]
    assert answered == [held, later]
