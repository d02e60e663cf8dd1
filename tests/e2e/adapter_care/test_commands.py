"""Commands: who may send them, what an adapter refuses, and what comes back."""

import base64
from datetime import UTC, datetime, timedelta

import pytest
from harness.api import path
from harness.care import post_command, result_of, states_of, wait_for_health, wrong_clock
from harness.endpoint import Reply
from harness.waiting import let_pass

pytestmark = pytest.mark.waybill_only

COMMANDS = {
    "mark": ["touch", "marked"],
    "greet": ["echo", "<hello> & $HOME; *"],
    "привет": ["echo", "мир"],
    "flood": ["seq", "1000000"],
    "slow": {"run": ["sleep", "60"], "timeout": "200ms"},
    "absent": ["./no-such-program"],
}
MARK = '<os name="mark"/>'
LOGIN = {"basic": {"user": "Обмен", "password": "publication-secret"}}


@pytest.fixture
def adapter(new_adapter, shop, endpoint):
    origin = endpoint.url.removesuffix("/messages")
    publication = {"url": f"{origin}/shop/hs/bus", "rest-prefix": f"{origin}/shop", "poll": False}
    settings = {"commands": COMMANDS, "publication": publication | {"auth": LOGIN}}
    return new_adapter(shop, settings).start().wait_for_link()


def rest_calls(endpoint):
    return [call for call in endpoint.calls if not call.target.startswith("/shop/hs/bus/")]


def audited(hub):
    entries = reversed(hub.api.get("audit"))
    return [(e["user"], e["address"], e["action"]) for e in entries if "command" in e["action"]]


def test_only_a_system_with_may_command_sends_one_whatever_the_routes(hub, erp, shop):
    post_command(shop, erp, MARK).refused("ADP-1414", "may-command")
    post_command(shop, erp, MARK, source=erp.address).refused("ADP-1406")
    for sender in (erp, shop):
        sender.post(data_type="command-result").refused("ADP-1414", "only an adapter")
    post_command(erp, "", MARK).refused("ADP-1403", "x-gmt-destination")
    post_command(erp, "adr:shop, adr:shpo", MARK).refused("ADP-1407", "adr:shpo")
    post_command(erp, shop, " " * 300_000).refused("ADP-1413")
    sample = {"source": shop.address, "headers": {"x-gmt-data-type": "command"}, "body": ""}
    sample["headers"]["x-gmt-data-action"] = "run"
    assert hub.api.post("route-tests", sample)["refusal"]["code"] == "ADP-1404"
    assert (erp.poll(), shop.poll(), audited(hub)) == (None, None, [])


def test_command_needs_no_route_expires_in_an_hour_and_is_audited_once(hub, erp):
    tills = hub.systems(["till-1", "till-2"], groups=["tills"])
    other = hub.system("other")
    assert not post_command(erp, "group:tills", MARK, message_id="c1").is_duplicate
    assert post_command(erp, "group:tills", MARK, message_id="c1").is_duplicate
    for till in tills:
        command = till.receive()
        sent, expires = (datetime.fromisoformat(command[key]) for key in ("timestamp", "expires"))
        assert abs(expires - sent - timedelta(hours=1)) <= timedelta(seconds=1)
    assert other.poll() is None
    assert audited(hub) == [(erp.api.user, erp.address, "command c1 to group:tills (os 'mark')")]


def test_steps_run_in_order_and_their_results_come_back(hub, erp, shop, adapter, endpoint):
    answer = Reply(200, "готово".encode("cp1251"), {"Content-Type": "text/plain; charset=cp1251"})
    endpoint.answer = lambda call: answer
    steps = """<os name="greet"/>
      <rest name="reindex" url-path="/обслуживание/reindex" method="POST">
        <param name="scope">prices &amp; more</param><body>{"full": true}</body>
      </rest>
      <rest url-path="/load?x=1" method="put"><body><item id="1">a &lt; b</item></body></rest>"""
    id = post_command(erp, shop, steps).ok().id

    greet, reindex, _ = result_of(erp, id, "done")
    assert (greet.get("exit-code"), greet.findtext("stdout")) == ("0", "<hello> & $HOME; *\n")
    assert (reindex.get("status"), reindex.findtext("response")) == ("200", "готово")
    first, second = rest_calls(endpoint)
    assert first.target.startswith("/shop/%D0%BE")
    assert first.target.endswith("/reindex?scope=prices%20%26%20more")
    assert (first.method, first.json) == ("POST", {"full": True})
    assert first.headers["Content-Type"].startswith("application/json")
    login = base64.b64decode(first.headers["Authorization"].split()[1])
    assert login.decode() == "Обмен:publication-secret"
    assert (second.method, second.target) == ("PUT", "/shop/load?x=1")
    assert second.text == '<item id="1">a &lt; b</item>'
    hub.wait_for_journey(id, "delivered")
    result = (shop.api.user, shop.address, f"command-result {id} for {erp.address} (done)")
    assert audited(hub)[1:] == [result]


def test_command_is_read_in_its_own_character_set(erp, shop, adapter):
    xml = '<commands><os name="привет"/></commands>'
    declared = '<?xml version="1.0" encoding="windows-1251"?>' + xml
    for body, headers in [
        (xml.encode("utf-8-sig"), {}),
        (xml.encode("utf-16"), {}),
        (declared.encode("cp1251"), {}),
        (xml.encode("cp1251"), {"Content-Type": "text/xml; charset=windows-1251"}),
    ]:
        id = post_command(erp, shop, body, headers=headers).ok().id
        assert result_of(erp, id, "done").findtext("os/stdout") == "мир\n"


def test_output_is_bounded(erp, shop, adapter):
    result = result_of(erp, post_command(erp, shop, '<os name="flood"/>' * 8).ok().id, "done")
    outputs = result.findall("os/stdout")
    assert [each.get("truncated") for each in outputs] == ["true"] * 8
    assert len(outputs[0].text) == 64 * 1024 and outputs[0].text.startswith("1\n2\n")
    assert sum(len(each.text or "") for each in outputs) <= 256 * 1024


def test_bad_command_is_refused_whole_and_blocks_nothing(erp, shop, adapter, endpoint, tmp_path):
    origin = endpoint.url.removesuffix("/messages")
    paths = ["/../x", "/a/../../x", "/%2e%2E/x", "/.%2e", "/%252e%252e/x", "/..;/x", "/.. /x"]
    paths += ["/..%2fx", "/..\\x", "/..%5cx", "/%c0%ae%c0%ae/x", "/x%0d%0a", "/x#y", "-other/x", ""]
    paths += [f"{origin}/x", f"{origin.removeprefix('http:')}/x"]
    (tmp_path / "name").write_text("mark")
    entity = f'<!DOCTYPE commands [<!ENTITY e SYSTEM "{(tmp_path / "name").as_uri()}">]>'
    cases = [(f'{MARK}<rest name="r" url-path="{each}"/>', "url-path") for each in paths] + [
        (MARK + '<os name="rm"/>', "no command 'rm'"),
        (MARK + '<os name="greet" args="-n"/>', "no attribute 'args'"),
        (MARK + '<os name="greet"><param name="a">b</param></os>', "takes no <param>"),
        (MARK + '<os name="greet">-n</os>', "takes no text"),
        (MARK + "<shell/>", "not <shell>"),
        (MARK + '<rest url-path="/x" method="TRACE"/>', "method"),
        (MARK + "<os", "well-formed"),
        (MARK * 101, "100 steps"),
        ("", "steps"),
        (b"", "empty"),
        (f'{entity}<commands><os name="&e;"/></commands>'.encode(), "entity"),
    ]
    for steps, words in cases:
        result = result_of(erp, post_command(erp, shop, steps).ok().id, "refused")
        assert words in result.findtext("cause"), steps
        assert set(states_of(result)) <= {"not-run"}
    assert not (adapter.folder / "marked").exists()
    assert rest_calls(endpoint) == []
    adapter.system.send("a receipt")
    assert erp.receive().text == "a receipt"
    result_of(erp, post_command(erp, shop, MARK).ok().id, "done")
    assert (adapter.folder / "marked").exists()


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ('<os name="slow"/>', "time limit"),
        ('<os name="absent"/>', "could not start"),
        ('<rest url-path="/moved"/>', "redirect"),
    ],
)
def test_step_fails(erp, shop, adapter, endpoint, step, words):
    quoting = Reply(302, "the password publication-secret", {"Location": "/elsewhere"})
    endpoint.answer = lambda call: quoting if call.target == "/shop/moved" else 200
    result = result_of(erp, post_command(erp, shop, step + MARK).ok().id, "failed")
    assert words in result.findtext("cause")
    assert "publication-secret" not in "".join(result.itertext())
    assert states_of(result) == ["failed", "not-run"]
    assert "/elsewhere" not in [call.target for call in endpoint.calls]


def test_command_that_expires_on_the_link_is_refused(erp, shop, adapter):
    # The hub's welcome tells the time, so it must not be among what is held up.
    result_of(erp, post_command(erp, shop, MARK).ok().id, "done")
    adapter.relay.silence("down")
    expires = datetime.now(UTC) + timedelta(seconds=1)
    id = post_command(erp, shop, MARK, expires=expires.isoformat()).ok().id
    let_pass((expires - datetime.now(UTC)).total_seconds() + 0.2)
    adapter.relay.mend()
    assert "expired" in result_of(erp, id, "refused").findtext("cause")


def test_wrong_clock_does_not_expire_a_command(erp, shop, new_adapter):
    new_adapter(shop, {"commands": COMMANDS}, environment=wrong_clock("+3h")).start()
    result_of(erp, post_command(erp, shop, MARK).ok().id, "done")


def test_operator_cannot_edit_a_command_or_make_a_result(hub, erp, shop, new_adapter):
    post_command(erp, shop, '<os name="greet"/>', message_id="c1").ok()
    shop.fail(shop.take(), "ADP-1414")
    assert erp.receive()["data_type"] == "error"
    queue = hub.queue(shop)
    edited = {"payload": f"<commands>{MARK}</commands>", "payload_encoding": "string"}
    sequence = queue.only("parked")["sequence"]
    forged = queue.edit(sequence, headers={"x-gmt-data-type": "command-result"})
    assert "command-result" in forged.expect(400)["reason"]
    queue.edit(sequence, **edited).expect(200, 201, 202, 204)
    adapter = new_adapter(shop, {"commands": COMMANDS}).start()
    assert "not as its source sent it" in result_of(erp, "c1", "refused").findtext("cause")
    assert not (adapter.folder / "marked").exists()


def test_commander_may_be_behind_an_adapter(hub, erp, shop, new_adapter):
    at_erp, at_shop = (new_adapter(each, {"commands": COMMANDS}).start() for each in (erp, shop))
    result_of(at_erp.system, post_command(at_erp.system, shop, MARK).ok().id, "done")
    post_command(at_shop.system, erp, MARK).ok()
    assert at_shop.system.receive()["error_code"] == "ADP-1414"
    wait_for_health(hub, erp, adapter__blocked=False)
    assert not (at_erp.folder / "marked").exists()


def test_refused_command_can_be_sent_again_under_its_id(erp, shop, adapter):
    for _ in range(2):
        assert not post_command(erp, shop, '<os name="unlisted"/>', message_id="c1").is_duplicate
        result_of(erp, "c1", "refused")


def test_administrator_commands_in_a_systems_name_and_reads_the_last_results(
    hub, erp, shop, adapter
):
    target = path("adapters", shop.address)
    order = {"source": erp.address, "body": '<commands><os name="привет"/></commands>'}
    for change in ({"source": shop.address}, {"source": "nobody"}, {"body": "<commands/>"}):
        refusal = hub.api.request("POST", f"{target}/commands", order | change).expect(400)
        assert refusal["field"] == f"/{next(iter(change))}"
    assert hub.api.status("POST", "adapters/nobody/commands", order) == 404
    assert hub.api.get(f"{target}/results") == []

    ids = []
    for _ in range(11):
        ids.append(hub.api.post(f"{target}/commands", order)["id"])
        result_of(erp, ids[-1], "done")
    results = hub.api.get(f"{target}/results")
    assert [(each["id"], each["state"]) for each in results] == [(id, "done") for id in ids[:0:-1]]
    assert "<stdout>мир" in results[0]["body"]
    user, _, action = audited(hub)[0]
    assert user == "guest" and f"for {erp.address}: command {ids[0]} to {shop.address}" in action
