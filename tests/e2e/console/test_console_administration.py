"""Administration in the console: users, rights, tokens, virtual hosts, policies, the audit log."""

import csv
import io

import pytest
from harness.api import assert_fields, path
from harness.forms import fault_at, review

# Markup, and all that a path or a query must escape.
ODD = "<img src=x> 100%/касса?#&+"


@pytest.fixture
def api(shared_hub):
    return shared_hub.api


def tag(console, name):
    return console.get_by_label(f"{name} — ")


def save(console):
    """The next page may be an editor too, so only the dialog shows that this one was left."""
    review(console)
    console.dialog.button("Save").click()
    console.dialog.wait_for(state="detached")


def refused_at(console, label):
    """Tries to save, and gives the error, which must be at that field."""
    review(console)
    return fault_at(console, label)


def delete(console, *warnings):
    console.main.button("Delete").first().click()
    console.dialog.see(*warnings)
    console.dialog.button("Delete").click()
    console.dialog.wait_for(state="detached")


def test_a_viewer_is_added_changed_beside_another_edit_and_deleted(api, open_console):
    name = f"manager {ODD}"
    target = path("users", name)
    console = open_console(api, "/users")
    console.allow(400, 412)
    console.link("New user").click()
    console.field("Name").fill("guest")
    assert "exists already" in refused_at(console, "Name")
    console.field("Name").fill(name)
    console.field("Password").fill("я" * 600)
    assert "longer than 1024 bytes" in refused_at(console, "Password")
    console.button("Make up a password").click()
    password = console.main.locator("code").inner_text()
    tag(console, "viewer").check()
    review(console)
    console.dialog.see(name, "viewer")
    assert password not in console.dialog.inner_text()
    assert not api.exists(target)
    console.dialog.button("Save").click()
    console.card("Rights").see("None.")
    console.audit()
    viewer = api.as_user(name, password)
    assert viewer.get("whoami")["tags"] == ["viewer"]
    assert viewer.status("GET", "queues") == 401

    tag(console, "management").check()
    api.put(target, {"tags": ["viewer", "impersonator"]})
    review(console)
    console.dialog.see("Someone else has changed this", "impersonator")
    console.dialog.button("Merge and go on").click()
    save(console)
    assert sorted(viewer.get("whoami")["tags"]) == ["impersonator", "management", "viewer"]

    console.field("Name, tag, host or system").fill("impersonator")
    console.row(name).see("management")
    assert console.locator("tbody tr").count() == 1
    console.audit()
    console.link(name).click()
    console.field("Password").fill("другой пароль")
    save(console)
    assert viewer.status("GET", "whoami") == 401
    assert api.as_user(name, "другой пароль").status("GET", "whoami") == 200

    console.link(name).click()
    console.main.link("History").click()
    console.button("Put in the form").last().click()
    save(console)
    assert api.as_user(name, "другой пароль").get("whoami")["tags"] == ["viewer"]
    console.link(name).click()
    delete(console, "Its connections will close")
    assert not api.exists(target)

    console.link("guest").click()
    tag(console, "administrator").uncheck()
    console.see("This is you.")


def test_rights_and_topic_rights_are_given_and_taken_away(api, open_console):
    name, exchange = f"till {ODD}", f"sales {ODD}"
    till = api.add_user(name, "пароль", "management")
    api.put(path("exchanges", "/", exchange), {"type": "topic"})

    def may_publish(key):
        message = {"routing_key": key, "payload": "", "payload_encoding": "string"}
        target = path("exchanges", "/", exchange, "publish")
        return till.status("POST", target, message | {"properties": {}}) == 200

    console = open_console(api, "/" + path("users", name))
    console.allow(400)
    console.link("Give rights").click()
    console.button("Only write").click()
    console.field("Read").fill("^(чеки")
    refused_at(console, "Read")
    console.field("Read").fill("^(чеки|<b>)")
    console.audit()
    save(console)
    console.card("Rights").see("Nothing", "Everything", "^(чеки|<b>)")
    rights = api.get(path("permissions", "/", name))
    assert_fields(rights, configure="", write=".*", read="^(чеки|<b>)")
    assert may_publish("any")

    console.link("Limit the keys").click()
    console.field("Exchange").fill("sales <img")
    console.role("option", exchange).click()
    console.field("Write").fill("^чек")
    save(console)
    assert (may_publish("чек.1"), may_publish("any")) == (True, False)
    console.card("Topic rights").link(exchange).click()
    console.field("Write").fill("^any")
    save(console)
    assert (may_publish("чек.1"), may_publish("any")) == (False, True)
    console.card("Topic rights").link(exchange).click()
    delete(console, "any key")
    assert may_publish("чек.1")

    console.card("Rights").link("/").click()
    delete(console, "will close")
    console.card("Rights").see("None.")
    assert not may_publish("any")


def test_a_token_is_shown_once_and_works_until_it_is_revoked(api, open_console):
    owner, name = f"script {ODD}", f"nightly {ODD}"
    api.add_user(owner, "пароль", "monitoring")
    api.post("tokens", {"name": "of another"})
    console = open_console(api, "/" + path("users", owner))
    console.allow(400)
    console.main.link("Tokens").click()
    console.see("No tokens")
    console.button("New token").click()
    dialog = console.dialog
    assert dialog.field("User").input_value() == owner
    dialog.field("User").fill("nobody")
    dialog.field("Name").fill(name)
    dialog.field("Valid for").select_option("30d")
    dialog.button("Issue").click()
    dialog.locator(".field-error").see("does not exist")
    dialog.field("User").fill(owner)
    dialog.field("User").blur()
    dialog.button("Issue").click()
    secret = dialog.locator("pre").inner_text()
    console.audit()
    dialog.button("Done").click()
    script = api.with_token(secret)
    (token,) = script.get("tokens")
    assert_fields(token, user=owner, name=name, expires_at=token["created_at"] + 30 * 86_400_000)

    console.link("Show everyone's").click()
    console.see(name, "of another")
    assert secret not in console.locator("body").text_content()
    console.audit()
    console.button(f"Revoke: {name}").click()
    dialog.button("Revoke").click()
    console.see_no(name)
    assert script.status("GET", "whoami") == 401


def test_a_virtual_host_is_added_limited_used_and_deleted(api, open_console):
    name = f"host {ODD}"
    target = path("vhosts", name)
    api.add_user("tenant", "пароль")
    console = open_console(api, "/vhosts")
    console.allow(400, 404)
    console.link("New virtual host").click()
    console.field("Name").fill(name)
    console.field("Description").fill("<i>Склад</i>")
    save(console)
    console.card("Rights").see("guest")
    console.audit()
    console.link("Give rights").click()
    console.field("User").fill("tenant")
    console.field("User").blur()
    console.button("Full").click()
    save(console)
    console.card("Rights").see("tenant")

    console.card("Limits").link("No limit").last().click()
    console.field("At most").fill("many")
    refused_at(console, "At most")
    console.field("At most").fill("1")
    save(console)
    api.add_queue(name, "first")
    api.publish(name, "first", "text")
    assert api.status("PUT", path("queues", name, "second"), {}) == 400
    console.card("Limits").link("1").click()
    delete(console, "max-queues")
    api.add_queue(name, "second")

    console.field("Tags").fill("test")
    console.page.press("Enter")
    save(console)
    console.row(name).see("<i>Склад</i>", "test")
    assert_fields(api.get(target), description="<i>Склад</i>", tags=["test"])
    console.audit()

    # The other pages know of it without a reload.
    console.go("/publish")
    console.field("Virtual host").select_option(name)
    console.go("/exchanges")
    console.field("Virtual host").select_option(name)
    console.row("amq.topic").nth(1).wait_for(state="detached")
    console.row("amq.topic").see(name)
    console.go(f"/{target}")
    delete(console, "with 1 message")
    assert not api.exists(target)


def test_policies_show_what_they_match_and_apply_at_once(api, open_console):
    name = f"short {ODD}"
    orders = api.add_queue("/", "заказы <b>")
    api.add_queue("/", "ЗАКАЗЫ")
    console = open_console(api, "/policies")
    console.allow(400)
    console.see("No policies yet")
    console.link("New policy").click()
    console.field("Name").fill(name)
    console.field("Pattern of names").fill("^заказы")
    console.card("What the pattern matches").see("Queues: 1 of", "заказы <b>")
    review(console)
    console.card("Settings").locator(".field-error").wait_for()
    console.field("Most messages").fill("-5")
    assert "max-length" in refused_at(console, "Most messages")
    console.field("Most messages").fill("100")
    console.field("A message's lifetime, ms").fill("7200000")
    console.see("2 h")
    console.field("When it is full").select_option("reject-publish")
    console.audit()
    save(console)
    settings = {"max-length": 100, "message-ttl": 7_200_000, "overflow": "reject-publish"}
    assert_fields(api.get(orders), policy=name, effective_policy_definition=settings)
    console.row(name).see("^заказы", "max-length = 100")
    console.audit()

    console.main.link("Operator policies").click()
    console.link("New operator policy").click()
    console.field("Name").fill(name)
    console.field("Pattern of names").fill("<b>$")
    console.field("Most messages").fill("10")
    save(console)
    assert api.get(orders)["effective_policy_definition"] == settings | {"max-length": 10}

    # A policymaker may change a policy, and only look at an operator's.
    maker = api.add_user("maker", "пароль", "policymaker")
    api.permit("maker")
    api.put(path("policies", "/", "old"), {"pattern": "^$", "definition": {"ha-mode": "all"}})
    theirs = open_console(maker, "/" + path("operator-policies", "/", name))
    assert theirs.field("Most messages").is_disabled()
    assert theirs.button("Review and save").count() + theirs.link("Users").count() == 0
    theirs.go("/policies/%2F/old")
    theirs.field("Drop duplicates").select_option("id")
    save(theirs)
    assert api.get("policies/%2F/old")["definition"] == {"ha-mode": "all", "deduplicate": "id"}
    theirs.link(name).click()
    delete(theirs, "stop applying")
    assert api.get(orders)["effective_policy_definition"] == {"max-length": 10}


def test_the_audit_log_is_filtered_and_exported_with_formulas_as_text(api, open_console):
    formula = '=HYPERLINK("x","<b>")'
    api.add_user(formula, "пароль", "administrator")
    api.permit(formula)
    author = api.with_token(api.post("tokens", {"name": "audited", "user": formula})["token"])
    for number in range(55):
        author.put(path("groups", f"audited-{number}"))
    author.put(path("users", f"@{ODD}"), {"tags": []})
    author.delete(path("users", f"@{ODD}"))

    console = open_console(api, "/audit")
    console.row("Deleted: user").first().see(formula, f"@{ODD}")
    console.audit()
    console.field("User").fill(formula)
    console.field("User").blur()
    console.main.button("Search").click()
    console.link("Next page").click()
    console.see("audited-0")
    assert console.locator("tbody tr").count() == 7

    exported = console.button("Export CSV").download().decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(exported)))
    assert [row["User"] for row in rows] == [f"'{formula}"] * 57
    request = f"DELETE /api/{path('users', f'@{ODD}')}"
    assert_fields(rows[0], Action="Deleted: user", Object=f"'@{ODD}", Request=request)

    console.field("The request contains").fill("100%/Касса")
    console.page.press("Enter")
    console.see("Saved: user")
    console.reload()
    console.row("Saved: user").get_by_role("link", name="Version").wait_for()
    assert console.locator("tbody tr").count() == 2
    console.field("Until").fill("2020-01-01T00:00")
    console.main.button("Search").click()
    console.see("Nothing matches")
