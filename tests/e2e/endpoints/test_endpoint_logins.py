"""How the bus says who it is, and checks whom it is calling."""

import base64
import itertools
import json
import ssl
from urllib.parse import parse_qsl

import pytest
from harness.certificates import Authority
from harness.endpoint import Reply
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

UNREACHABLE = "ADP-1702"


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


def logins(endpoint):
    return [call.headers["Authorization"] for call in endpoint.calls]


@pytest.fixture
def issuer(new_endpoint):
    """Grants token-1, token-2 and so on, with whatever else is in `fields`."""

    def grant(call):
        token = {"access_token": f"token-{len(issuer.delivered) + 1}", "token_type": "Bearer"}
        return Reply(200, json.dumps(token | issuer.fields))

    issuer = new_endpoint(grant)
    issuer.fields = {"expires_in": 3600}
    client = {"client_id": "bus:1", "client_secret": "se cret+", "scope": "read write"}
    issuer.auth = {"oauth2": {"token_url": issuer.url} | client}
    return issuer


def test_basic_login_is_utf8_from_either_place_and_a_bearer_goes_as_it_is(push, endpoint):
    push(endpoint.url, auth={"basic": {"user": "Обмен Данными", "password": "па:роль"}})
    push(endpoint.url.replace("//", "//Обмен:p%40ss@"))
    push(endpoint.url, auth={"bearer": "a.b-c"}, headers={"X-Api-Key": "key"})
    assert logins(endpoint) == [basic("Обмен Данными:па:роль"), basic("Обмен:p@ss"), "Bearer a.b-c"]
    assert endpoint.calls[2].headers["X-Api-Key"] == "key"


def test_answer_that_quotes_the_request_gives_no_secret_away(push, endpoint):
    endpoint.answer = lambda call: Reply(
        400, f"{call.target} {call.headers['Authorization']} {call.headers['X-Key']} hunter2"
    )
    auth = {"basic": {"user": "bus", "password": "hunter2"}}
    outcome = push(endpoint.url + "?key=open-sesame", auth=auth, headers={"X-Key": "abcdef"})
    assert outcome == ("ADP-1701", "HTTP 400: /messages?*** *** *** ***")


def test_one_token_serves_parallel_calls(push, endpoint, issuer):
    name = push.define(endpoint.url, auth=issuer.auth, consumers={"min": 8, "max": 8})
    push.shop.send_all(list("abcdefghijkl"), data_type=name)
    endpoint.wait_for_delivered(12)
    assert set(logins(endpoint)) == {"Bearer token-1"}
    assert logins(issuer) == [basic("bus%3A1:se%20cret%2B")]
    form = dict(parse_qsl(issuer.calls[0].text))
    assert form == {"grant_type": "client_credentials", "scope": "read write"}


def test_token_is_renewed_once_on_a_401(push, endpoint, issuer):
    name = push.define(endpoint.url, auth=issuer.auth)
    endpoint.answer = lambda call: 401 if call.headers["Authorization"].endswith("1") else 200
    assert push.send(name, "body") is None
    assert [(call.text, call.attempt) for call in endpoint.calls] == [("body", 1)] * 2
    endpoint.answer = lambda call: Reply(401, f"bad {call.headers['Authorization']}")
    assert push.send(name) == (UNREACHABLE, "HTTP 401: bad Bearer ***")
    assert [login[-1] for login in logins(endpoint)] == ["1", "2", "2", "3"]


@pytest.mark.parametrize("life", [1, "1"])
def test_token_is_renewed_without_a_401_when_its_time_is_up(push, endpoint, issuer, life):
    issuer.fields = {"expires_in": life}
    name = push.define(endpoint.url, auth=issuer.auth)
    bodies = map(str, itertools.count())

    def is_renewed():
        assert push.send(name, next(bodies)) is None
        return "Bearer token-2" in logins(endpoint)

    wait_until(is_renewed, "a token")


def test_issuer_that_takes_no_basic_login_gets_the_form_from_then_on(push, endpoint, issuer):
    grant = issuer.answer
    issuer.answer = lambda call: 401 if call.headers["Authorization"] else grant(call)
    endpoint.answer = lambda call: 401 if call.headers["Authorization"].endswith("1") else 200
    assert push(endpoint.url, auth=issuer.auth) is None
    assert [call.status for call in issuer.calls] == [401, 200, 200]
    form = dict(parse_qsl(issuer.calls[1].text))
    assert (form["client_id"], form["client_secret"]) == ("bus:1", "se cret+")


def test_without_a_token_the_endpoint_is_unreachable(push, endpoint, issuer):
    name = push.define(endpoint.url, auth=issuer.auth)
    for reply, words in [
        (Reply(400, '{"error": "invalid_client"}'), "HTTP 400: invalid_client"),
        (Reply(500, "se cret+ is wrong"), "HTTP 500: *** is wrong"),
        (Reply(200, "<html>"), "the answer is not a JSON object with an access_token"),
        (Reply(200, '{"access_token": "t", "token_type": "mac"}'), "not a bearer token"),
        (None, "closed the connection without an answer"),
    ]:
        issuer.answer = lambda call, reply=reply: reply
        code, said = push.send(name)
        assert code == UNREACHABLE and said.startswith("no OAuth 2 token") and said.endswith(words)
    assert endpoint.calls == []


def test_server_must_be_trusted_and_bear_the_name_in_the_url(
    push, new_endpoint, authority, server_tls, tmp_path
):
    trust = {"ca": authority.certificate.read_text()}
    names = []
    context = server_tls("localhost")
    context.sni_callback = lambda socket, name, context: names.append(name)
    right, wrong = new_endpoint(tls=context), new_endpoint(tls=server_tls("other"))
    assert push(right.url, tls=trust) is None
    assert push(f"https://localhost:{right.port}/", tls=trust) is None
    assert names == [None, "localhost"]

    stranger = {"ca": Authority(tmp_path, "stranger").certificate.read_text()}
    for outcome, words in [
        (push(right.url), "issuer certificate"),
        (push(right.url, tls=stranger), "issuer certificate"),
        (push(f"https://localhost:{wrong.port}/", tls=trust), "hostname mismatch"),
    ]:
        assert outcome[0] == UNREACHABLE and words in outcome[1]
    assert (len(right.calls), wrong.calls) == (2, [])


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_client_certificate_is_shown_and_its_lack_is_no_fault_of_the_message(
    push, new_endpoint, authority, server_tls, version
):
    context = server_tls()
    context.maximum_version = version
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(authority.certificate)
    endpoint = new_endpoint(tls=context)
    trust = {"ca": authority.certificate.read_text()}
    assert push(endpoint.url, tls=trust)[0] == UNREACHABLE

    file = authority.issue("bus", "Шина")
    own = {"certificate": file.read_text(), "key": file.with_suffix(".key").read_text()}
    body = b"x" * 5_000_000
    assert push.send(push.define(endpoint.url, tls=trust | own), body) is None
    (call,) = endpoint.calls
    assert (("commonName", "Шина"),) in call.certificate["subject"] and call.body == body
