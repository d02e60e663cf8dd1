"""Calling SOAP services, against a stand-in that holds callers to the specifications."""

import base64
import hashlib
import json
from xml.etree import ElementTree

import pytest
from harness.endpoint import Reply
from harness.site import ENVELOPE
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

NAMESPACES = {
    "1.1": "http://schemas.xmlsoap.org/soap/envelope/",
    "1.2": "http://www.w3.org/2003/05/soap-envelope",
}
ORDER = '<m:Заказ xmlns:m="urn:shop"><Сумма>19.90</Сумма></m:Заказ>'
both_versions = pytest.mark.parametrize("version", NAMESPACES)


def envelope(body, version="1.1", status=200):
    root = f's:Envelope xmlns:s="{NAMESPACES[version]}" xmlns:m="urn:shop"'
    text = f"\ufeff<{root}><s:Body>{body}</s:Body></s:Envelope>"
    return Reply(status, text, {"Content-Type": "text/xml; charset=utf-8"})


def fault(version, code, words, status=500):
    if version == "1.1":
        inside = f"<faultcode>s:{code}</faultcode><faultstring>{words}</faultstring>"
    else:
        code = code.replace("Client", "Sender").replace("Server", "Receiver").split(".")[0]
        inside = f"<s:Code><s:Value>s:{code}</s:Value></s:Code>"
        inside += f'<s:Reason><s:Text xml:lang="ru">{words}</s:Text></s:Reason>'
    return envelope(f"<s:Fault>{inside}</s:Fault>", version, status)


def opened(call, version="1.1"):
    """The action, the Header and the Body's one element, of a call that follows the rules."""
    root, soap = ElementTree.fromstring(call.body), "{" + NAMESPACES[version] + "}"
    assert (call.method, root.tag) == ("POST", soap + "Envelope")
    assert [part.tag for part in root] in ([soap + "Body"], [soap + "Header", soap + "Body"])
    if version == "1.1":
        assert call.headers.get_content_type() == "text/xml"
        action = json.loads(call.headers["SOAPAction"].encode("latin-1"))
    else:
        assert call.headers.get_content_type() == "application/soap+xml"
        assert "SOAPAction" not in call.headers
        action = call.headers.get_param("action").encode("latin-1").decode()
    (element,) = root[-1]
    return action, root.find(soap + "Header"), element


@pytest.fixture
def to_service(new_site, endpoint):
    endpoint.answer = lambda call: envelope("<m:Ответ>принят</m:Ответ>")
    return lambda **keys: new_site(recipient={"soap": {"url": endpoint.url} | keys})


def deliver(site, body=ORDER, *headers, **fields):
    site.hub.wait_for_journey(site.erp.send(body, *headers, **fields), "delivered")


@both_versions
def test_body_is_wrapped_with_its_action_and_header(to_service, endpoint, version):
    header = '<t:Id xmlns:t="urn:t">{object-id}</t:Id>'
    site = to_service(version=version, action="urn:shop#Обмен:{data-action}", header=header)
    old = '<?xml version="1.0" encoding="windows-1251"?>' + ORDER
    deliver(site, old.encode("cp1251"), object_id="</t:Id>&")
    action, blocks, element = opened(endpoint.calls[0], version)
    assert action == "urn:shop#Обмен:update"
    assert [(each.tag, each.text) for each in blocks] == [("{urn:t}Id", "</t:Id>&")]
    assert (element.tag, element.findtext("Сумма")) == ("{urn:shop}Заказ", "19.90")


def test_whole_envelope_passes_in_its_own_version(to_service, endpoint):
    whole = f"<Envelope xmlns='{NAMESPACES['1.2']}' ><Body>{ORDER}</Body></Envelope>"
    site = to_service(action="a")
    deliver(site, whole)
    assert endpoint.calls[0].text.endswith(whole)
    site.define(recipient={"soap": {"url": endpoint.url, "action": "a", "header": "<Ключ/>"}})
    deliver(site, whole)
    assert [each.tag for each in opened(endpoint.calls[1], "1.2")[1]] == ["Ключ"]


def test_any_text_can_be_a_parameter(to_service, endpoint):
    body = '{"name": "<a> & b"}\r\n'
    deliver(to_service(request="<Put><Data>{body}</Data></Put>"), body)
    assert opened(endpoint.calls[0])[2].findtext("Data") == body


@pytest.mark.parametrize("is_digest", [False, True])
def test_username_token_is_fresh_each_time_and_stays_secret(to_service, endpoint, is_digest):
    site = to_service(ws_user="Обмен", ws_password="тайна<1>", ws_digest=is_digest)
    deliver(site)
    deliver(site)
    nonces = set()
    for call in endpoint.calls:
        (security,) = opened(call)[1]
        assert security.get("{" + NAMESPACES["1.1"] + "}mustUnderstand") == "1"
        token = {each.tag.split("}")[1]: each.text for each in security[0]}
        nonces.add(nonce := base64.b64decode(token["Nonce"]))
        digest = hashlib.sha1(nonce + (token["Created"] + "тайна<1>").encode()).digest()
        expected = base64.b64encode(digest).decode() if is_digest else "тайна<1>"
        assert (token["Username"], token["Password"]) == ("Обмен", expected)
    assert len(nonces) == 2
    endpoint.answer = lambda call: fault("1.1", "Client", "тайна&lt;1>?")
    site.erp.send(ORDER)
    assert site.erp.receive().logs[-1]["text"].endswith("***?")
    assert site.shown()["recipient"]["soap"]["ws_password"] == "(hidden)"


@both_versions
def test_fault_is_a_refusal_that_is_retried_unless_it_is_the_senders(to_service, endpoint, version):
    site = to_service(version=version)
    for code, status, calls in [("Client.Data", 500, 1), ("Client", 200, 1), ("Server", 200, 3)]:
        endpoint.calls.clear()
        endpoint.answer = lambda call, c=code, s=status: fault(version, c, "Нет склада", s)
        site.erp.send(ORDER)
        assert "Нет склада" in site.erp.receive().logs[-1]["text"]
        assert len(endpoint.calls) == calls


def test_message_that_cannot_be_wrapped_is_parked_without_a_call(to_service, endpoint):
    site = to_service(action="{object-id}")
    for body, object_id, words in [("<a>", "a", "not well-formed"), (ORDER, 'a"b', "a quote")]:
        site.erp.send(body, object_id=object_id)
        assert words in site.erp.receive().logs[-1]["text"]
    assert endpoint.calls == []


@pytest.mark.parametrize(
    "reply",
    [
        Reply(200, '<html><input type="password"></html>', {"Content-Type": "text/html"}),
        Reply(200, "Welcome"),
        fault("1.1", "FailedAuthentication", "who?"),
        fault("1.1", "Client", "busy", 503),
    ],
)
def test_what_would_befall_any_message_spends_no_attempt(to_service, endpoint, reply):
    site = to_service()
    endpoint.answer = lambda call: reply if len(endpoint.calls) < 6 else 202
    deliver(site)
    assert len(endpoint.calls) == 6


def test_response_comes_back_correlated(to_service, anywhere):
    site = to_service(reply={"data-type": "document"})
    id = site.erp.send(ORDER, object_id="7")
    reply = site.erp.receive()
    assert (reply["correlation_id"], reply["object_id"]) == (id, "7")
    assert reply["source"] == site.shop.address
    root = ElementTree.fromstring(reply.body)
    assert (root.tag, root.text) == ("{urn:shop}Ответ", "принят")


def test_response_is_on_disk_once_its_request_is_delivered(to_service, endpoint):
    site = to_service(reply={"data-type": "document"})
    part = envelope("<m:Ответ/>").body[1:]
    mime = f"--b\r\nContent-Type: application/xop+xml\r\n\r\n{part}\r\n--b--\r\n"
    endpoint.answer = lambda call: Reply(200, mime, {"Content-Type": "multipart/related"})
    deliver(site)
    site.process.restart(kill=True)
    site.queue.wait_for()
    assert "Ответ" in site.receive(1)[0].text


def test_response_that_no_route_takes_is_parked_and_starts_no_loop(to_service, endpoint):
    site = to_service(reply={}, reports=True)
    deliver(site)
    assert endpoint.wait_for(2)[1]["data_type"] == "error"
    site.queue.wait_for()
    assert "принят" in site.hub.queue("amq.bus.refused").only("parked")["payload"]


class Orders:
    """Hands out its first two orders until they are confirmed."""

    def __init__(self, endpoint):
        self.left = ["1", "2&", "3"]
        self.takes_confirmations = True
        endpoint.answer = self.answer
        self.source = {"url": endpoint.url, "action": "Get", "request": "<Get/>", "id": "@id"}
        self.source |= {"items": "*/Заказ", "object-id": "Шапка/Номер", "poll-every": "10ms"}

    def answer(self, call):
        action, _, element = opened(call)
        assert action == element.tag
        if action == "Get":
            ids = [id.replace("&", "&amp;") for id in self.left[:2]]
            items = [f'<m:Заказ id="{id}"><Шапка><Номер>N</Номер></Шапка></m:Заказ>' for id in ids]
            return envelope(f"<m:GetResponse>{''.join(items)}</m:GetResponse>")
        if not self.takes_confirmations:
            return fault("1.1", "Server", "позже")
        self.left.remove(element.text)
        return envelope("")


def test_items_are_confirmed_after_storing_and_a_kill_doubles_none(new_site, endpoint):
    orders = Orders(endpoint)
    orders.takes_confirmations = False
    confirm = {"action": "Done", "request": "<Done>{@id}</Done>"}
    site = new_site(sources=[ENVELOPE | {"soap": orders.source | {"confirm": confirm}}])
    site.wait_for("failing", cause="позже")
    site.process.restart(kill=True)
    orders.takes_confirmations = True
    wait_until(lambda: not orders.left, "the confirmations")
    messages = site.receive(3)
    assert [(each.id, each["object_id"]) for each in messages] == [
        (n, "N") for n in ("1", "2&", "3")
    ]
    assert ElementTree.fromstring(messages[0].body).tag == "{urn:shop}Заказ"


def test_items_that_stay_in_the_answer_are_sent_once(new_site, endpoint):
    site = new_site(sources=[ENVELOPE | {"soap": Orders(endpoint).source}])
    endpoint.wait_for(5)
    assert site.wait_for("ok")["sent"] == len(site.receive(2))


def test_mistakes_are_refused_when_they_are_applied(new_site, endpoint):
    site, url = new_site(), {"url": endpoint.url}
    for keys, words in [
        ({"version": 2}, "1.1 or 1.2"),
        ({"header": "<a>"}, "well-formed"),
        ({"action": "{"}, "braces"),
        ({"reply": {"type": "a"}}, "/recipient/soap/reply"),
    ]:
        assert words in site.refuse(recipient={"soap": url | keys})
    unnamed = url | {"request": "<a/>", "confirm": {"request": "<b/>"}}
    assert "needs an 'id'" in site.refuse(sources=[{"soap": unnamed}])


def test_report_of_the_bus_is_parked_and_not_sent(to_service, endpoint):
    site = to_service(reply={})
    deliver(site)
    site.queue.wait_for(parked=1)
    assert "report of ADP-1404" in site.queue.only("parked")["cause"]
    assert len(endpoint.calls) == 1
