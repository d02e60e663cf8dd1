"""An adapter's file, its listener and its data folder."""

import re

import pytest
from harness.adapter import further
from harness.api import Api
from harness.broker import HOST
from harness.bus import System
from harness.certificates import Authority
from network.network_tools import ask, call, secure

pytestmark = pytest.mark.waybill_only

SECRET = "s3cret"
GOOD = f"""\
system = "adr:shop:0417"
listen = "127.0.0.1:1"
[hub]
urls = ["http://127.0.0.1:1"]
user = "shop"
password = "{SECRET}"
"""
FURTHER = '[[systems]]\naddress = "adr:loyalty"\nuser = "loyalty"\npassword = "p"\n'
PUBLICATION = '[publication]\nurl = "http://127.0.0.1:1/hs/bus"\n'


def changed(key, line):
    return re.sub(rf"^{key} = .*$", line, GOOD, flags=re.M)


MISTAKES = {
    "not TOML": (changed("user", "user = shop"), 5, ""),
    "no system": (changed("system", ""), 1, "'system' is missing"),
    "pattern for an address": (changed("system", 'system = "adr:*"'), 1, "'system'"),
    "no hub": ('system = "shop"\n', 1, "'user' is missing"),
    "no urls": (changed("urls", ""), 3, "'urls' is missing"),
    "empty urls": (changed("urls", "urls = []"), 4, "1 to 16"),
    "url for urls": (changed("urls", 'url = "http://hub"'), 4, "'hub.urls'"),
    "no scheme": (changed("urls", 'urls = [\n"http://a",\n"hub:15672"]'), 6, "http://"),
    "login in a url": (changed("urls", f'urls = ["http://a:{SECRET}@hub"]'), 4, "no login"),
    "colon in the user": (changed("user", 'user = "adr:shop"'), 5, "colon"),
    "no password": (changed("password", ""), 3, "'password' is missing"),
    "empty password": (changed("password", 'password = ""'), 6, "1 to 1024"),
    "port alone": (changed("listen", "listen = 15680"), 2, '"127.0.0.1:15680"'),
    "name to listen on": (changed("listen", 'listen = "till:15680"'), 2, "IP address"),
    "key under the wrong table": (GOOD + 'local-password = "x"', 7, "'local_password'"),
    "key in both spellings": (
        'local-password = "a"\nlocal_password = "b"\n' + GOOD,
        2,
        "given twice",
    ),
    "hub's table": (GOOD + "[amqp]\nport = 1", 7, "unknown section 'amqp'"),
    "no stage": (GOOD + "retry = []", 7, "needs a stage"),
    "bad stage": (GOOD + 'retry = [\n{attempts = 2, every = "1s"},\n{every = "x"}]', 9, "stage 2"),
    "socks proxy": (GOOD + f'proxy = "socks5://a:{SECRET}@proxy"', 7, "HTTP proxy"),
    "missing ca-file": (GOOD + 'ca-file = "absent.pem"', 7, "absent.pem"),
    "ca-file of rubbish": (GOOD + 'ca_file = "waybill.toml"', 7, "'ca-file'"),
    "key alone": (GOOD + 'key-file = "waybill.toml"', 7, "'certificate-file'"),
    "publication without a url": (GOOD + '[publication]\ntimeout = "1s"', 7, "'url' is missing"),
    "publication's key": (GOOD + PUBLICATION + 'timout = "1s"', 9, "'timeout'"),
    "publication's value": (GOOD + PUBLICATION + "[publication.consumers]\nmin = 0", 10, "'min'"),
    "rest-prefix": (GOOD + PUBLICATION + 'rest-prefix = "/shop"', 9, "'rest-prefix'"),
    "unlisted program": (GOOD + '[recipient.program]\nname = "pricing"', 8, "pricing"),
    "second source": (GOOD + '[[sources]]\nfolder = {path = "in"}\n[[sources]]\nx = 1', 10, "'x'"),
    "command as one text": (GOOD + '[commands]\ndisk = "df -h"', 8, '["df", "-h"]'),
    "command's key": (GOOD + '[commands.up]\nrun = ["a"]\nrestart = true', 9, "'restarts'"),
    "empty program": (GOOD + "[programs]\npricing = []", 8, "executable"),
    "systems as a table": (GOOD + '[systems]\naddress = "a"', 7, "[[systems]]"),
    "further system's key": (GOOD + FURTHER + "listen = 1", 11, "unknown key 'listen'"),
    "same system twice": (GOOD + FURTHER + FURTHER, 12, "another system"),
    "same user twice": (GOOD + FURTHER.replace('"loyalty"', '"shop"'), 9, "another system"),
    "common table": (GOOD + '[storage]\nmemory-budget = "1KiB"', 8, "storage.memory-budget"),
}


@pytest.mark.parametrize("text, line, words", MISTAKES.values(), ids=MISTAKES)
def test_mistake_names_its_line_and_makes_no_folder(new_adapter, text, line, words):
    adapter = new_adapter(System("unused", Api(1)))
    adapter.config = text
    error = adapter.fail_to_start()
    assert error.startswith(f"waybill: {adapter.config_file}:{line}: ") and words in error
    assert SECRET not in error
    assert not adapter.data.exists()


def test_file_as_windows_saves_it(shop, trade, new_adapter):
    adapter = new_adapter(shop)
    adapter.config = adapter.config.replace("\n", "\r\n").encode("utf-8-sig")
    trade(adapter.start().system)


def test_it_is_ready_without_a_link_and_serves_only_the_bus(shop, new_adapter):
    adapter = new_adapter(shop)
    adapter.relay.cut()
    adapter.start().system.send("a receipt")
    assert re.match(r"Waybill \S+ adapter is ready\n", adapter.stdout)
    for target in ("/", "/api/overview", "/ws", "/hooks/x"):
        assert adapter.system.request("GET", target).status == 404
    assert not (adapter.data / "admin-password").exists()
    assert not (adapter.data / "trace").exists()


@pytest.mark.parametrize("key", ["local-password", "local_password"])
def test_local_password_takes_the_place_of_the_hubs(shop, trade, new_adapter, key):
    adapter = new_adapter(shop, {key: "местный"}).start()
    assert adapter.system.post().status == 401
    trade(adapter.system.with_login(adapter.system.api.as_user(shop.api.user, "местный")))


def test_each_system_of_a_file_has_its_own_login(hub, shop, erp, new_adapter):
    loyalty = hub.system("adr:shop:0417:loyalty")
    hub.route("points", erp.address, when={"source": loyalty.address})
    adapter = new_adapter(shop, {"systems": [further(loyalty)]}).start()
    for system in (shop, loyalty):
        adapter.client(system).send()
        assert erp.receive()["source"] == system.address


def test_bus_table_is_read_as_at_the_hub(shop, new_adapter):
    adapter = new_adapter(shop, {"bus": {"required": ["object-id"]}}).start()
    assert "object-id" in adapter.system.post().error_text
    adapter.system.send(object_id="7")


def test_listener_with_tls(shop, new_adapter):
    adapter = new_adapter(shop, {"tls": {"certificate": "till.pem", "key": "till.key"}})
    authority = Authority(adapter.folder)
    authority.issue("till", "till")
    login = shop.api.login_headers()["Authorization"]
    request = f"GET /bus/health HTTP/1.1\r\nHost: {HOST}\r\nAuthorization: {login}\r\n\r\n"
    with secure(call(adapter.start().http_port), authority.client()) as connection:
        assert ask(connection, request.encode())[1]["system"] == shop.address


def test_neither_takes_the_others_folder(hub, shop, erp, new_adapter, new_broker):
    adapter = new_adapter(shop)
    adapter.relay.cut()
    adapter.start().system.send("kept")
    adapter.stop()
    hub.broker.stop()
    assert "`waybill adapter`" in new_broker(data=adapter.data).fail_to_start()
    assert "`waybill serve`" in new_adapter(shop, data=hub.broker.data).fail_to_start()
    checked = adapter.check()
    assert (checked.returncode, checked.stdout) == (0, f"{adapter.data} is intact\n")
    hub.broker.start()
    adapter.relay.mend()
    adapter.start()
    assert erp.receive().text == "kept"
