"""How an adapter reaches its hub, and what it says when it cannot."""

import base64
import hashlib
import socketserver
import threading

import pytest
from harness.broker import HOST
from harness.certificates import Authority
from harness.waiting import wait_until
from network.network_tools import TLS

pytestmark = pytest.mark.waybill_only

SELDOM = [{"every": "1h"}]


@pytest.fixture
def impostor(cleanup):
    """Starts a server that answers each request's head with `answer(headers)`."""

    def make(answer):
        requests = []

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                first, *rest = iter(lambda: self.rfile.readline().decode().strip(), "")
                requests.append(first)
                self.wfile.write(answer(dict(line.split(": ", 1) for line in rest)).encode())

        server = cleanup.enter_context(socketserver.TCPServer((HOST, 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        cleanup.callback(server.shutdown)
        return f"http://{HOST}:{server.server_address[1]}", requests

    return make


def page(status, headers=""):
    return lambda _: f"HTTP/1.1 {status} X\r\n{headers}Content-Length: 6\r\n\r\n<html>"


def upgrade(subprotocol="waybill-link.1", key=None):
    def answer(headers):
        text = (key or headers["Sec-WebSocket-Key"]) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        proof = base64.b64encode(hashlib.sha1(text.encode()).digest()).decode()
        return (
            "HTTP/1.1 101 X\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            f"Sec-WebSocket-Accept: {proof}\r\nSec-WebSocket-Protocol: {subprotocol}\r\n\r\n"
        )

    return answer


def test_reserve_is_tried_at_once(hub, shop, trade, new_adapter, new_relay):
    first, second, third = (new_relay(hub.api.port) for _ in range(3))
    first.cut()
    second.cut()
    urls = [first.url, second.url, third.url]
    adapter = new_adapter(shop, {"hub": {"urls": urls, "retry": SELDOM}}).start()
    trade(adapter.system)
    assert f"is up, to {third.url}" in adapter.stderr


def test_first_address_is_preferred_at_each_round(hub, shop, trade, new_adapter, new_relay):
    first, second, third = (new_relay(hub.api.port) for _ in range(3))
    first.cut()
    adapter = new_adapter(shop, {"hub": {"urls": [first.url, second.url, third.url]}})
    adapter.start().wait_for_link()
    first.mend()
    second.cut()
    adapter.wait_for_log(f"is up, to {first.url}")
    trade(adapter.system)
    assert third.connections == 0


def test_reserve_is_tried_when_the_first_hub_says_no(hub, new_hub, shop, trade, new_adapter):
    urls = [f"http://{HOST}:{each.api.port}" for each in (new_hub(), hub)]
    trade(new_adapter(shop, {"hub": {"urls": urls, "retry": SELDOM}}).start().system)


def test_last_stage_goes_on_for_ever_and_a_cause_is_logged_once(shop, new_adapter, impostor):
    url, requests = impostor(page(503))
    settings = {"urls": [url + "/склад/"], "retry": [{"attempts": 2, "every": "10ms"}]}
    adapter = new_adapter(shop, {"hub": settings}).start()
    wait_until(lambda: len(requests) > 10, "more tries")
    assert requests[0] == "GET /%D1%81%D0%BA%D0%BB%D0%B0%D0%B4/bus/link HTTP/1.1"
    assert adapter.stderr.count("has no link") == 1


IMPOSTORS = {
    "login page": (page(200), "captive portal"),
    "redirect": (page(302, "Location: http://wifi.example/?id=7\r\n"), "wifi.example (302)"),
    "network login": (page(511), "captive portal"),
    "another site": (page(404), "wrong address"),
    "another site's login": (page(401), "wrong address"),
    "front without a hub": (page(502), "in front of the hub"),
    "not HTTP": (lambda _: "SSH-2.0-OpenSSH\r\n\r\n", "from 127.0.0.1"),
    "no answer": (lambda _: "", "without an answer"),
    "wrong accept key": (upgrade(key="another"), "handshake"),
    "another subprotocol": (upgrade("chat"), "but not waybill-link.1"),
    "upgrade and nothing more": (upgrade(), "connection was lost"),
}


@pytest.mark.parametrize("answer, words", IMPOSTORS.values(), ids=IMPOSTORS)
def test_what_is_not_the_hub_is_named_and_passed_over(
    hub, shop, trade, new_adapter, impostor, answer, words
):
    urls = [impostor(answer)[0], f"http://{HOST}:{hub.api.port}"]
    adapter = new_adapter(shop, {"hub": {"urls": urls, "retry": SELDOM}}).start()
    trade(adapter.system)
    assert words in adapter.stderr


def test_wrong_password_is_named_and_loses_nothing(hub, shop, erp, new_adapter):
    settings = {"local-password": shop.api.password, "hub": {"password": "новый"}}
    adapter = new_adapter(shop, settings).start()
    adapter.system.send("kept")
    adapter.wait_for_log("the user or the password is wrong")
    hub.api.add_user(shop.api.user, "новый")
    assert erp.receive().text == "kept"
    assert "новый" not in adapter.stderr + adapter.stdout


def test_login_of_no_system_or_of_another_is_named(hub, shop, erp, new_adapter):
    hub.api.add_user("nobody", shop.api.password)
    new_adapter(shop, {"hub": {"user": "nobody"}}).start().wait_for_log("the hub says: ")
    new_adapter(shop, {"hub": {"user": erp.api.user}}).start().wait_for_log(
        f"its login is that of '{erp.address}'"
    )


def test_token_stands_for_the_password(hub, shop, trade, new_adapter):
    token = hub.api.post("tokens", {"name": "adapter", "user": shop.api.user})["token"]
    settings = {"local-password": shop.api.password, "hub": {"password": token}}
    trade(new_adapter(shop, settings).start().system)


def test_tls_carries_a_large_message(shop, erp, new_adapter, secure_url, authority):
    settings = {"urls": [secure_url], "ca-file": authority.certificate}
    till = new_adapter(shop, {"hub": settings}).start().system
    body = b"".join(hashlib.sha512(str(n).encode()).digest() for n in range(50_000))
    till.send(body)
    erp.send(body)
    assert erp.receive().body == till.receive().body == body


@pytest.mark.parametrize("trusts", ["the machine's", "another"])
def test_hub_that_nobody_trusted_has_signed_is_refused(shop, new_adapter, secure_url, trusts):
    adapter = new_adapter(shop, {"hub": {"urls": [secure_url]}})
    if trusts == "another":
        adapter.configure({"hub": {"ca-file": Authority(adapter.folder).certificate.name}})
    adapter.start().wait_for_log("certificate")
    assert not adapter.is_linked()


def test_client_certificate(hub, shop, trade, new_adapter, secure_url, authority):
    hub.broker.config = TLS + 'client_ca = "ca.pem"\nclient_certificates = "required"\n'
    hub.broker.restart()
    adapter = new_adapter(shop, {"hub": {"urls": [secure_url], "ca-file": authority.certificate}})
    adapter.start().wait_for_log("has no link")
    own = authority.issue("shop", "shop")
    adapter.configure({"hub": {"certificate-file": own, "key-file": own.with_suffix(".key")}})
    adapter.restart()
    trade(adapter.system)


def test_proxy(shop, trade, new_adapter, proxy):
    adapter = new_adapter(shop, {"hub": {"proxy": proxy.url("shop:wrong")}}).start()
    adapter.wait_for_log("the proxy answered 40")
    adapter.configure({"hub": {"proxy": proxy.url()}})
    adapter.restart()
    trade(adapter.system)
    assert proxy.tunnels == 1


@pytest.mark.parametrize(
    "variable, no_proxy, in_file, tunnels",
    [
        ("https_proxy", "", None, 1),
        ("HTTPS_PROXY", "example.org, 10.0.0.0/8", None, 1),
        ("https_proxy", "example.org,127.0.0.0/8", None, 0),
        ("https_proxy", "*", None, 0),
        ("https_proxy", "", False, 0),
    ],
)
def test_proxy_from_the_environment(
    shop, trade, new_adapter, proxy, secure_url, authority, variable, no_proxy, in_file, tunnels
):
    settings = {"urls": [secure_url], "ca-file": authority.certificate, "proxy": in_file}
    environment = {variable: proxy.url(), "no_proxy": no_proxy, "NO_PROXY": ""}
    trade(new_adapter(shop, {"hub": settings}, environment=environment).start().system)
    assert proxy.tunnels == tunnels


def test_it_stops_while_it_waits_for_an_answer(shop, new_adapter):
    adapter = new_adapter(shop)
    adapter.relay.silence("down")
    adapter.start()
    wait_until(lambda: adapter.relay.up > 0, "the request")
    adapter.stop()
