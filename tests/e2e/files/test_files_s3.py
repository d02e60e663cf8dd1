"""Files in an S3 store: MinIO, and for its failures an endpoint in front of it."""

import json
import random
import ssl
import threading
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest
from harness.certificates import self_signed
from harness.endpoint import Reply
from harness.files import MIB, NOT_FOUND, Bucket, Objects, fetch_from_store
from harness.waiting import PATIENCE_S, wait_until

from bench.runner.minio import SECRET_KEY, Minio

pytestmark = pytest.mark.waybill_only

FAILED = "ADP-1504"
INTERNAL_ERROR = " \n<Error><Code>InternalError</Code><Message>Try again</Message></Error>"


def is_part(call):
    return "partNumber=" in call.target


def is_completion(call):
    return call.method == "POST" and "uploadId=" in call.target


def is_copy(call):
    return "x-amz-copy-source" in call.headers


@pytest.fixture
def proxied(hub, objects, endpoint):
    """It does not poll, and its calls pass through `endpoint`."""
    endpoint.answer = objects.forward
    origin = f"http://127.0.0.1:{endpoint.port}"
    return Bucket(
        hub, s3=objects.place(endpoint=origin, public_endpoint=objects.minio.url, poll="off")
    )


@pytest.fixture
def crash_after(proxied, objects, endpoint):
    """Makes a call, and kills the broker when the store has done a step and not yet answered."""

    def run(is_step, method, target, body=None):
        is_done, is_killed = threading.Event(), threading.Event()

        def answer(call):
            reply = objects.forward(call)
            if is_step(call):
                is_done.set()
                is_killed.wait(PATIENCE_S)
            return reply

        endpoint.answer = answer
        connection = proxied.erp.begin(method, target, body)
        assert is_done.wait(PATIENCE_S)
        proxied.hub.broker.kill()
        endpoint.answer = objects.forward
        is_killed.set()
        connection.close()
        proxied.hub.broker.start()

    return run


def test_objects_sit_under_their_own_keys_inside_the_prefix(s3, objects):
    for key in ["фото/a b+c.png", "../x", "old"]:
        s3.put(key, key)
    s3.rename("old", "new").ok()
    assert objects.keys() == ["%../x", "new", "фото/a b+c.png"]
    assert objects.get("new") == b"old"
    assert s3.on_disk("contents") == []


def test_a_link_leads_to_a_signed_address_that_runs_out(s3, objects):
    link = s3.put("a.html", "1")
    as_json = s3.shop.download(link, {"Accept": "application/json"})
    urls = [as_json.json["url"], s3.shop.download(f"{link}?url").json["url"]]
    for url in [*urls, s3.shop.download(link).headers["Location"]]:
        assert parse_qs(urlsplit(url).query)["X-Amz-Expires"] == ["300"]
        answer = fetch_from_store(url).ok()
        assert answer.text == "1" and answer.headers["Content-Disposition"].startswith("attachment")
    s3.define(s3=objects.place(signed_for="1s"))
    url = s3.shop.download(link).headers["Location"]
    wait_until(lambda: fetch_from_store(url).status == 403, "the address to run out")


def test_the_bucket_may_be_in_the_host_name(hub, tmp_path):
    # Together they make 127.0.0.1, so no name has to be looked up.
    with Minio(tmp_path, "127", MINIO_DOMAIN="0.0.1") as minio:
        place = minio.place() | {"endpoint": f"http://0.0.1:{minio.port}", "style": "virtual-host"}
        s3 = Bucket(hub, s3=place)
        link = s3.put("a", "1")
        s3.rename("a", "b/c").ok()
        assert s3.shop.download(link).headers["Location"].startswith(f"{minio.url}/b/c?")
        assert s3.read(link) == b"1"


def test_a_store_over_tls_must_have_a_trusted_certificate(hub, objects, new_endpoint, tmp_path):
    certificate, key = self_signed(tmp_path, "store", "store")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    origin = f"https://127.0.0.1:{new_endpoint(objects.forward, context).port}"
    s3 = Bucket(hub, s3=objects.place(endpoint=origin))
    s3.erp.upload("images", "a", "1").refused(FAILED, "certificate", retry=True)
    s3.define(s3=objects.place(endpoint=origin, ca=certificate.read_text()))
    content = random.randbytes(9 * MIB)
    link = s3.put("a", content)
    assert objects.get("a") == content
    assert s3.shop.download(link).headers["Location"].startswith(origin)


def test_secrets_are_hidden_and_kept(s3, objects):
    s3.define(s3=objects.place(events_token="the-token"))
    shown = s3.hub.api.get("buckets/images")
    seen = json.dumps(shown) + s3.hub.command("export").stdout
    seen += s3.hub.command("history", s3.hub.api.get("definitions-history")[0]["version"]).stdout
    assert SECRET_KEY not in seen and "the-token" not in seen
    s3.hub.api.put("buckets/images", shown)
    s3.put("a", "1")
    s3.define(s3=objects.place(secret_key=None))
    s3.put("a", "2")
    s3.define(s3=objects.place(secret_key="wrong"))
    s3.erp.upload("images", "a", "3").refused(FAILED, "SignatureDoesNotMatch", retry=True)


def test_a_bucket_with_files_stays_in_its_kind_of_store(local, objects):
    local.put("a", "1")
    moved = local.fields | {"s3": objects.place()}
    assert (
        "has files" in local.hub.api.request("PUT", "buckets/images", moved).expect(400)["reason"]
    )


def test_a_poll_announces_each_direct_change_once(s3, objects):
    link = s3.put("я +1", "1")
    for body in (b"22", b"333"):
        objects.put("я +1", body)
        notice = s3.shop.receive()
        assert (notice["file"], notice.json["size"], notice.json["writer"]) == (
            link,
            len(body),
            None,
        )
    s3.hub.broker.stop()
    objects.put("я +1", b"while it was down")
    s3.hub.broker.start()
    assert s3.shop.receive().json["version"] == 4
    objects.put("new", b"1")
    wait_until(lambda: s3.keys() == ["new", "я +1"], "another poll")
    assert s3.notices() == []


def test_an_object_that_goes_and_returns_has_its_link_again(s3, objects):
    link = s3.put("a", "1")
    objects.delete("a")
    wait_until(lambda: not s3.has(link), "the file to go")
    objects.put("a", b"2")
    assert s3.shop.receive()["file"] == link
    assert s3.read(link) == b"2"


def test_a_poll_follows_the_pages_of_a_listing(proxied, objects, endpoint):
    def answer(call):
        reply = objects.forward(call)  # the store checks the signature
        asked = parse_qs(urlsplit(call.target).query)
        if "list-type" not in asked or reply.status != 200:
            return reply
        return Reply(200, objects.page(2, *asked.get("continuation-token", [])))

    endpoint.answer = answer
    for key in "abcdefg":
        objects.put(key, b"1")
    proxied.define(s3=proxied.fields["s3"] | {"poll": "20ms"})
    wait_until(lambda: proxied.keys() == list("abcdefg"), "all objects to be known")
    objects.put("f", b"changed")
    assert proxied.shop.receive().json["key"] == "f"
    for key in "bcg":
        objects.delete(key)
    wait_until(lambda: proxied.keys() == list("adef"), "the deleted ones to go")


@pytest.mark.parametrize("key", ["x" * 300, "x/" * 510 + "x"], ids=["a part", "the whole"])
def test_a_key_that_is_too_long_for_the_store_is_refused_for_good(proxied, objects, key):
    proxied.put("a", "1")
    proxied.rename("a", key).refused("ADP-1412")
    for _ in range(2):
        proxied.erp.upload("images", key, "1").refused("ADP-1412")
    # Nothing is left of them that would hold up clearing up after others.
    with closing(proxied.begin_upload("b", bytes(9 * MIB))):
        wait_until(lambda: objects.unfinished("b"), "the upload")
    wait_until(lambda: not objects.unfinished("b"), "the upload to be aborted")


def test_an_object_can_be_read_by_its_key_before_any_poll(proxied, objects):
    objects.put("a", b"1")
    assert proxied.read(proxied.target("a")) == b"1"
    objects.put("b", b"2")
    proxied.rename("a", "b").refused("ADP-1412", "already")


def test_minios_notifications_announce_each_direct_change_once(hub, tmp_path):
    webhook = {
        "MINIO_NOTIFY_WEBHOOK_ENABLE_BUS": "on",
        "MINIO_NOTIFY_WEBHOOK_ENDPOINT_BUS": f"http://127.0.0.1:{hub.api.port}/bus/s3-events",
        "MINIO_NOTIFY_WEBHOOK_AUTH_TOKEN_BUS": "the-token",
    }
    with Minio(tmp_path, "notifying", **webhook) as minio:
        objects = Objects(minio, "bus/")
        s3 = Bucket(hub, s3=objects.place(poll="off", events_token="the-token"))
        events = ["s3:ObjectCreated:*", "s3:ObjectRemoved:*"]
        queue = {"QueueArn": "arn:minio:sqs::BUS:webhook", "Events": events}
        objects.client.put_bucket_notification_configuration(
            Bucket=minio.bucket, NotificationConfiguration={"QueueConfigurations": [queue]}
        )
        link = s3.put("old", "1")
        s3.rename("old", "я +1").ok()
        objects.put("я +1", b"22")
        assert s3.shop.receive()["file"] == link
        s3.put("я +1", "333")
        objects.delete("я +1")
        wait_until(lambda: not s3.has(link), "the file to go")
        assert [notice.json["size"] for notice in s3.notices()] == [3]


def test_a_notification_needs_the_token_and_is_only_a_hint(proxied, objects):
    def notify(token, body):
        headers = {"Authorization": f"Bearer {token}"}
        return proxied.erp.request("POST", "/bus/s3-events", body, headers)

    def event(key):
        s3 = {"bucket": {"name": objects.minio.bucket}, "object": {"key": objects.prefix + key}}
        return json.dumps({"Records": [7, {"s3": s3}]})

    link = proxied.put("a", "1")
    notify("", event("a")).refused("ADP-1401", status=401)
    proxied.define(s3=proxied.fields["s3"] | {"events_token": "right"})
    notify("wrong", event("a")).refused("ADP-1401", status=401)
    notify("right", "{").refused("ADP-1412")
    objects.put("a", b"2")
    objects.put("last", b"1")
    for key in ("a", "a", "none", "last"):
        notify("right", event(key)).ok()
    wait_until(lambda: proxied.keys() == ["a", "last"], "the last notification")
    assert [notice["file"] for notice in proxied.notices()] == [link]


def test_a_large_upload_keeps_to_amazons_rules(proxied, endpoint):
    content = random.randbytes(17 * MIB)
    link = proxied.put("a", iter([content]))
    assert [len(call.body) for call in endpoint.calls if is_part(call)] == [8 * MIB, 8 * MIB, MIB]
    assert not any("Transfer-Encoding" in call.headers for call in endpoint.calls)
    assert all("Content-Length" in call.headers for call in endpoint.calls)
    assert proxied.read(link) == content


def test_a_large_file_is_renamed_in_parts(proxied, objects, endpoint):
    content = random.randbytes(65 * MIB)
    link = proxied.put("a", content, {"Content-Type": "video/mp4"})
    proxied.rename("a", "b").ok()
    ranges = [call.headers["x-amz-copy-source-range"] for call in endpoint.calls if is_copy(call)]
    assert ranges == [f"bytes=0-{64 * MIB - 1}", f"bytes={64 * MIB}-{65 * MIB - 1}"]
    answer = proxied.fetch(link)
    assert answer.body == content and answer.headers["Content-Type"] == "video/mp4"
    assert objects.keys() == ["b"]


def test_a_failure_that_passes_is_not_seen(proxied, objects, endpoint):
    failures = {is_part: [Reply(503), None], is_completion: [Reply(200, INTERNAL_ERROR)]}

    def answer(call):
        left = [replies for fits, replies in failures.items() if fits(call) and replies]
        return left[0].pop() if left else objects.forward(call)

    endpoint.answer = answer
    content = random.randbytes(9 * MIB)
    assert proxied.read(proxied.put("a", content)) == content
    assert not any(failures.values())


@pytest.mark.parametrize("fails", [is_part, is_completion])
def test_an_error_inside_a_200_fails_the_upload_and_aborts_it(proxied, objects, endpoint, fails):
    link = proxied.put("a", "old")
    endpoint.answer = lambda c: Reply(200, INTERNAL_ERROR) if fails(c) else objects.forward(c)
    proxied.erp.upload("images", "a", bytes(8 * MIB + 1)).refused(FAILED, "Try again", retry=True)
    wait_until(lambda: not objects.unfinished("a"), "the upload to be aborted")
    assert proxied.read(link) == b"old"
    assert proxied.notices() == []


def test_an_error_inside_a_200_fails_a_rename_and_keeps_the_file(proxied, objects, endpoint):
    link = proxied.put("a", "1")
    endpoint.answer = lambda c: Reply(200, INTERNAL_ERROR) if is_copy(c) else objects.forward(c)
    proxied.rename("a", "b").refused(FAILED, "InternalError", retry=True)
    assert (objects.keys(), proxied.read(link)) == (["a"], b"1")


def test_a_store_that_is_down_says_to_retry(proxied, endpoint):
    link = proxied.put("a", "old")
    endpoint.stop()
    for answer in (proxied.erp.upload("images", "a", "new"), proxied.delete("a")):
        answer.refused(FAILED, retry=True)
    assert proxied.read(link) == b"old"
    endpoint.start()
    assert proxied.put("a", "new") == link


@pytest.mark.parametrize("end", ["hang up", "kill"])
def test_the_parts_of_an_upload_that_breaks_off_are_dropped(proxied, objects, endpoint, end):
    connection = proxied.begin_upload("a", bytes(9 * MIB))
    wait_until(lambda: any(map(is_part, endpoint.delivered)), "a part")
    assert objects.unfinished("a")
    if end == "kill":
        proxied.hub.broker.restart(kill=True)
    connection.close()
    wait_until(lambda: not objects.unfinished("a"), "the upload to be aborted")
    proxied.fetch(proxied.target("a")).refused(NOT_FOUND)


def test_a_replacement_that_the_broker_never_heard_of_is_announced(proxied, crash_after):
    link = proxied.put("a", "old")
    crash_after(lambda call: call.method == "PUT", "POST", proxied.target("a"), "new")
    assert proxied.shop.receive()["file"] == link
    assert proxied.notices() == []


@pytest.mark.parametrize("step", [is_copy, lambda call: call.method == "DELETE"])
def test_a_rename_is_finished_after_a_crash(proxied, objects, crash_after, step):
    link = proxied.put("a", "1")
    crash_after(step, "POST", proxied.target("a") + "?rename-to=b")
    wait_until(lambda: objects.keys() == proxied.keys() == ["b"], "the rename")
    assert proxied.read(link) == b"1"
    assert proxied.notices() == []
