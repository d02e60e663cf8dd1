"""An adapter's life: enrolled, commanded, unblocked, revoked and forgotten."""

import shlex

import pytest
from harness.api import path
from harness.broker import HOST
from harness.care import result_of, wait_for_health

pytestmark = pytest.mark.waybill_only


def give_order(console, verb):
    console.button(verb).click()
    console.dialog.button(verb).click()
    console.dialog.wait_for(state="detached")


def test_adapter_is_enrolled_revoked_and_forgotten(hub, shop, new_adapter, open_console):
    adapter = new_adapter(shop)
    console = open_console(hub.api, "/adapters")
    console.allow(400, 404)
    console.button("Enrol an adapter").click()
    console.field("System").fill("adr:nobody")
    console.field("Addresses of the hub").fill(adapter.relay.url)
    console.field("The token lasts").fill("soon")
    console.button("Issue a token").click()
    console.see("There is no such system")
    console.field("System").fill("0417")
    console.role("option", shop.address).click()
    console.button("Issue a token").click()
    console.locator("[aria-invalid=true]:not([role=combobox])").wait_for()
    assert console.field("The token lasts").get_attribute("aria-invalid") == "true"
    console.audit()
    console.field("The token lasts").fill("1h")
    console.button("Issue a token").click()

    *start, url = shlex.split(console.dialog.locator("pre").inner_text())
    assert start[:2] == ["waybill", "adapter"] and start[-1] == "--enrol"
    adapter.config = None
    adapter.arguments = ["--config", str(adapter.config_file), "--enrol", url]
    adapter.arguments += ["--listen", f"{HOST}:{adapter.http_port}"]
    adapter.start().wait_for_link()
    console.dialog.button("Close").click()
    console.poll_until(lambda: console.row("Working").count())
    console.audit()

    console.link(shop.address).click()
    console.see("Online since")
    console.button("More orders").click()
    give_order(console, "Revoke")
    adapter.wait_for_log("the hub refuses the login")
    console.poll_until("Offline since")
    console.go("/adapters?state=failed")
    console.row(shop.address).see("Failing", "Offline")
    console.link(shop.address).click()
    console.see("Offline since")
    console.button("More orders").click()
    give_order(console, "Forget")
    console.poll_until("No adapter has connected")
    assert hub.api.get("adapters") == []


def test_commands_show_their_results_and_a_failed_one_is_unblocked(
    hub, shop, new_adapter, endpoint, open_console, tmp_path
):
    erp = hub.system("adr:erp", may_command=True)
    mended = tmp_path / "mended"
    commands = {"greet": ["echo", "<b>привет</b>"], "check": ["cat", mended], "fail": ["false"]}
    endpoint.answer = lambda call: 204
    publication = {"url": endpoint.url.removesuffix("/messages")}
    new_adapter(shop, {"commands": commands, "publication": publication}).start().wait_for_link()
    console = open_console(hub.api, f"/{path('systems', shop.address)}")

    def send(kind, label, text):
        console.button("Send a command").click()
        console.dialog.button(kind).click()
        console.field(label).fill(text)
        console.dialog.button("Send").click()

    send("Program", "Name of the program", "greet")
    console.poll_until("<b>привет</b>")
    (shown,) = hub.api.get(path("adapters", shop.address, "results"))
    result_of(erp, shown["id"], "done")
    send("Call", "Path", "/reindex?a=1&b=2")
    console.poll_until("HTTP 204")
    assert "/reindex?a=1&b=2" in [call.target for call in endpoint.calls]

    console.allow(400)
    send("Steps in XML", "Steps", '<commands><os name="check"/>')
    console.dialog.locator(".field-error").wait_for()
    console.audit()
    console.field("Steps").fill('<commands><os name="check"/></commands>')
    console.dialog.button("Send").click()
    console.poll_until("The adapter is blocked: a command has failed")
    console.poll_until("exit code 1")
    console.audit()
    mended.write_text("all is well")
    give_order(console, "Retry the step")
    console.poll_until("all is well")

    send("Program", "Name of the program", "fail")
    console.poll_until("os 'fail' exited")
    give_order(console, "Unblock")
    console.poll_until("Given up")
    started_at = wait_for_health(hub, shop, adapter__blocked=False)["adapter"]["started_at"]
    give_order(console, "Restart")
    wait_for_health(hub, shop, adapter__started_at=lambda at: at > started_at + 100)
