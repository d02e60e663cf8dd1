"""An endpoint's secrets are never shown, and stay for as long as its URL does."""

import base64
import json

import pytest
from harness.certificates import self_signed

pytestmark = pytest.mark.waybill_only

URL = "http://127.0.0.1:9/in"
OAUTH2 = {"token-url": "http://127.0.0.1:9/token", "client-id": "bus"}
WITH_SECRET = {
    "basic": lambda secret: {"auth": {"basic": {"user": "u", "password": secret}}},
    "bearer": lambda secret: {"auth": {"bearer": secret}},
    "oauth2": lambda secret: {"auth": {"oauth2": OAUTH2 | {"client-secret": secret}}},
    "header": lambda secret: {"headers": {"X-Api-Key": secret}},
    "url": lambda secret: {"url": f"http://u:{secret}@127.0.0.1:9/in"},
}


def key_pair(folder, name):
    return [file.read_text() for file in self_signed(folder, name, "bus")]


def stored(hub):
    return json.dumps(hub.api.get("definitions", secrets=True))


@pytest.mark.parametrize("form", WITH_SECRET)
def test_secret_is_shown_nowhere_but_its_change_is(hub, form):
    def apply(secret):
        endpoint = {"url": URL} | WITH_SECRET[form](secret)
        steps = [{"call": endpoint}]
        route = {"name": "up", "to": [{"address": "erp", "steps": steps}], "steps": steps}
        systems = [{"address": "erp", "endpoint": endpoint}]
        return hub.apply(json.dumps({"systems": systems, "routes": [route]}))

    shown = [apply("s3cret-one"), change := apply("s3cret-two")]
    assert change.count('-> "(new)"') == 3
    assert apply("s3cret-two") == "Nothing to change\n"
    for target in ("systems/erp", "routes/up"):
        assert hub.api.status("PUT", target, hub.api.get(target)) == 204
    assert stored(hub).count("s3cret-two") == 3
    shown.append(hub.command("rollback", 1).stdout)
    assert stored(hub).count("s3cret-one") == 3
    for target in ("systems", "routes", "definitions", "definitions-history/2", "audit"):
        shown.append(json.dumps(hub.api.get(target)))
    assert "s3cret" not in "".join([*shown, hub.broker.stderr])


def test_secret_of_a_bucket_shows_as_a_change(hub, endpoint):
    origin = endpoint.url.removesuffix("/messages")
    s3 = {"endpoint": origin, "bucket": "b", "access-key": "a", "poll": "off"}
    for secret in ("s3cret-one", "s3cret-two"):
        bucket = {"name": "images", "s3": s3 | {"secret-key": secret}}
        report = hub.apply(json.dumps({"buckets": [bucket]}))
        assert "(new)" in report and "s3cret" not in report
    assert hub.api.status("PUT", "buckets/images", hub.api.get("buckets/images")) == 204
    assert "s3cret-two" in stored(hub)


def test_kept_secrets_are_still_sent(hub, endpoint):
    url = endpoint.url.replace("//", "//Обмен:p%40ss@")
    erp = hub.system("erp", endpoint={"url": url, "headers": {"X-Key": "key"}})
    hub.route("up", "erp")
    form = hub.api.get("systems/erp")
    assert form["endpoint"]["url"] == endpoint.url
    del form["endpoint"]["auth"]["basic"]["password"]
    hub.api.put("systems/erp", form | {"description": "edited"})
    erp.send()
    (call,) = endpoint.wait_for(1)
    assert call.headers["X-Key"] == "key"
    assert base64.b64decode(call.headers["Authorization"].split()[1]).decode() == "Обмен:p@ss"


@pytest.mark.parametrize("form", WITH_SECRET)
def test_secret_does_not_follow_a_changed_url(hub, form):
    hub.api.put("systems/erp", {"endpoint": {"url": URL} | WITH_SECRET[form]("s3cret")})
    shown = hub.api.get("systems/erp")
    if form == "oauth2":
        shown["endpoint"]["auth"]["oauth2"]["token_url"] += "/other"
    else:
        shown["endpoint"]["url"] += "/other"
    refusal = hub.api.request("PUT", "systems/erp", shown).expect(400)
    assert "same URL" in refusal["reason"] and refusal["field"].startswith("/endpoint/")


def test_two_calls_of_one_url_keep_their_own_secrets(hub):
    steps = [{"call": {"url": URL, "auth": {"bearer": token}}} for token in ("one", "two")]
    hub.route("up", "*", steps=steps)
    before = stored(hub)
    hub.api.put("routes/up", hub.api.get("routes/up"))
    assert stored(hub) == before


def test_certificate_and_key_come_from_files_and_must_match(hub, tmp_path):
    (certificate, key), (_, other_key) = key_pair(tmp_path, "a"), key_pair(tmp_path, "b")
    tls = "{ca-file: b.pem, certificate-file: a.pem, key-file: a.key}"
    file = tmp_path / "bus.yaml"
    file.write_text(f"systems: [{{address: erp, endpoint: {{url: '{URL}', tls: {tls}}}}}]")
    assert "PRIVATE" not in hub.command("apply", file).stdout

    def put(**tls):
        return hub.api.request("PUT", "systems/erp", {"endpoint": {"url": URL, "tls": tls}})

    for tls, words in [
        ({"certificate": certificate, "key": other_key}, "not the key of the certificate"),
        ({"certificate": certificate, "key": "a.key"}, "not a private key"),
        ({"certificate": certificate + key}, "holds a private key"),
        ({"certificate": certificate[:100] + certificate[200:]}, "damaged"),
        ({"key": key}, "needs a 'certificate'"),
    ]:
        assert words in put(**tls).expect(400)["reason"]
    put(certificate=certificate).expect(204)
    assert json.dumps(key) in stored(hub)
    assert hub.api.get("systems/erp")["endpoint"]["tls"]["key"] == "(hidden)"
