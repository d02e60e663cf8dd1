"""The console's own files, and a bucket's files as the console fetches them."""

import gzip
import http.client
import re

import pytest
from harness.amqp import unique
from harness.api import Response, path
from harness.broker import HOST
from harness.session import open_session
from harness.waiting import PATIENCE_S

pytestmark = pytest.mark.waybill_only

PAGE = b"<script>alert(1)</script>"


def fetch(api, target, method="GET", **headers):
    connection = http.client.HTTPConnection(HOST, api.port, PATIENCE_S)
    try:
        connection.request(
            method, target, None, {k.replace("_", "-"): v for k, v in headers.items()}
        )
        answer = connection.getresponse()
        return Response(f"{method} {target}", answer.status, answer.headers, answer.read())
    finally:
        connection.close()


def test_page_and_all_that_it_names_are_served_with_no_login(api):
    named = re.findall(r'(?:href|src)="([^"]+)"', fetch(api, "/").text)
    types = set()
    for target in ["/", *(f"/{each}" for each in named)]:
        plain = fetch(api, target, Accept_Encoding="br, gzip;q=0")
        packed = fetch(api, target, Accept_Encoding="deflate, gzip, br")
        assert (plain.status, plain.headers["Content-Encoding"]) == (200, None)
        assert gzip.decompress(packed.body) == plain.body
        assert "script-src 'self';" in packed.headers["Content-Security-Policy"]
        assert packed.headers["X-Content-Type-Options"] == "nosniff"
        types.add(packed.headers.get_content_type())

        tag = packed.headers["ETag"]
        again = fetch(api, target, Accept_Encoding="gzip", If_None_Match=tag)
        assert (again.status, again.body) == (304, b"")
        assert fetch(api, target, If_None_Match=tag).body == plain.body
    assert types == {"text/html", "text/javascript", "text/css", "image/svg+xml"}


def test_console_is_under_250_kib_compressed(api):
    names = ("index.html", "console.js", "console.css", "icon.svg")
    answers = [fetch(api, f"/console/{name}", Accept_Encoding="gzip") for name in names]
    assert {each.status for each in answers} == {200}
    assert sum(len(each.body) for each in answers) < 250 * 1024


def test_console_has_nothing_else(api):
    for target in ("/console", "/console/", "/console/a/console.js", "/console/..%2Fwaybill"):
        assert fetch(api, target).status == 404
    assert fetch(api, "/", "POST").status == 405


@pytest.fixture
def bucket(api, cleanup):
    target = path("buckets", unique("bucket"))
    api.put(target, {"max_size": "3MiB"})
    cleanup.callback(api.request, "DELETE", target)
    return target


def test_file_goes_up_with_a_session_and_comes_down_by_a_link_as_no_page(api, bucket):
    session = open_session(api)
    target = f"{bucket}/files/{path('витрина/page.html')}/content"
    content = PAGE * 100_000  # more than the API takes of any JSON
    as_page = {"Content-Type": "text/html"}
    assert session.without_header().status("PUT", target, PAGE, headers=as_page) == 401
    details = session.request("PUT", target, content, headers=as_page).expect(200)
    assert (details["key"], details["size"]) == ("витрина/page.html", len(content))
    assert api.get("audit", action=bucket, limit=1)[0]["action"].endswith("page.html/content")

    answer = session.without_header().request("GET", target)
    assert answer.body == content == api.request("GET", target).body
    assert answer.headers["Content-Disposition"].startswith("attachment")
    assert "sandbox" in answer.headers["Content-Security-Policy"]
    session.delete("session")
    assert session.without_header().status("GET", target) == 401


def test_transfer_is_refused_in_the_apis_own_way(api, bucket, new_user):
    target = f"{bucket}/files/a/content"
    assert api.request("GET", target).expect(404)["reason"]
    assert api.status("PUT", "buckets/missing/files/a/content", PAGE) == 404
    assert api.status("PUT", f"{bucket}/files/%0A/content", PAGE) == 400
    assert api.status("PUT", target, PAGE, dry_run=True) == 400
    api.put(bucket, {"max_size": "10B"})
    assert api.request("PUT", target, PAGE).expect(400)["reason"]
    assert api.get(f"{bucket}/files")["files"] == []
    assert open_session(new_user("monitoring")).without_header().status("GET", target) == 401
