"""Every route refuses a caller without a login, without the tag, or without the virtual host."""

import pytest
from harness.amqp import unique
from harness.api import path
from harness.logins import rabbit_hash
from harness.openapi import PARAMETER, operations, route

pytestmark = pytest.mark.waybill_only

# Methods, path, the least tag, and "vhost" if the caller also needs rights in {vhost}.
TABLE = """
GET             overview                                        management
GET             cluster-name                                    management
PUT             cluster-name                                    administrator
GET             nodes                                           monitoring
GET             nodes/{name}                                    monitoring
GET             whoami                                          management
GET             extensions                                      management
GET             openapi.json                                    management
GET             aliveness-test/{vhost}                          management vhost
GET             vhosts                                          management
GET,PUT,DELETE  vhosts/{vhost}                                  administrator
GET             vhosts/{vhost}/permissions                      administrator
GET             vhosts/{vhost}/topic-permissions                administrator
GET             vhosts/{vhost}/connections                      management vhost
GET             vhosts/{vhost}/channels                         management vhost
GET             vhost-limits                                    management
GET             vhost-limits/{vhost}                            management vhost
PUT,DELETE      vhost-limits/{vhost}/{name}                     administrator
GET             connections                                     management
GET,DELETE      connections/{name}                              management
GET             connections/{name}/channels                     management
GET,DELETE      connections/username/{caller}                   management
GET             channels                                        management
GET             channels/{name}                                 management
GET             consumers                                       management
GET             consumers/{vhost}                               management vhost
GET             exchanges                                       management
GET             exchanges/{vhost}                               management vhost
GET,PUT,DELETE  exchanges/{vhost}/{name}                        management vhost
GET             exchanges/{vhost}/{name}/bindings/source        management vhost
GET             exchanges/{vhost}/{name}/bindings/destination   management vhost
POST            exchanges/{vhost}/{name}/publish                management vhost
GET             queues                                          management
GET             queues/{vhost}                                  management vhost
GET,PUT,DELETE  queues/{vhost}/{name}                           management vhost
GET             queues/{vhost}/{name}/bindings                  management vhost
DELETE          queues/{vhost}/{name}/contents                  management vhost
POST            queues/{vhost}/{name}/get                       management vhost
DELETE          receipts/{name}                                 management
GET             bindings                                        management
GET             bindings/{vhost}                                management vhost
GET,POST        bindings/{vhost}/e/{name}/q/{name}              management vhost
GET,DELETE      bindings/{vhost}/e/{name}/q/{name}/{name}       management vhost
GET,POST        bindings/{vhost}/e/{name}/e/{name}              management vhost
GET,DELETE      bindings/{vhost}/e/{name}/e/{name}/{name}       management vhost
GET             users                                           administrator
GET             users/without-permissions                       administrator
POST            users/bulk-delete                               administrator
GET,PUT,DELETE  users/{name}                                    administrator
GET             users/{name}/permissions                        administrator
GET             users/{name}/topic-permissions                  administrator
GET             permissions                                     administrator
GET,PUT,DELETE  permissions/{vhost}/{name}                      administrator
GET             topic-permissions                               administrator
GET,PUT,DELETE  topic-permissions/{vhost}/{name}                administrator
DELETE          topic-permissions/{vhost}/{name}/{name}         administrator
GET,POST        tokens                                          management
DELETE          tokens/{name}                                   management
GET             audit                                           administrator
GET             policies                                        management
GET             policies/{vhost}                                management vhost
GET,PUT,DELETE  policies/{vhost}/{name}                         policymaker vhost
GET             operator-policies                               management
GET             operator-policies/{vhost}                       management vhost
GET,PUT,DELETE  operator-policies/{vhost}/{name}                administrator
GET,POST        definitions                                     administrator
GET,POST        definitions/{vhost}                             administrator
GET             definitions-history                             administrator
GET             definitions-history/{name}                      administrator
POST            definitions-history/{name}/restore              administrator
GET             health/checks/alarms                            management
GET             health/checks/local-alarms                      management
GET             health/checks/virtual-hosts                     management
GET             health/checks/ready-to-serve-clients            management
GET             health/checks/is-in-service                     management
GET             health/checks/node-is-quorum-critical           management
GET             health/checks/port-listener/{name}              management
GET             health/checks/protocol-listener/{name}          management
GET             health/checks/certificate-expiration/{name}/{name}  management
"""
ROUTES = [
    (method, template, tag, bool(vhost))
    for methods, template, tag, *vhost in map(str.split, TABLE.strip().splitlines())
    for method in methods.split(",")
]
TAGS = ["", "impersonator", "management", "policymaker", "monitoring", "administrator"]
SATISFIED_BY = {
    "management": {"management", "policymaker", "monitoring", "administrator"},
    "policymaker": {"policymaker", "administrator"},
    "monitoring": {"monitoring", "administrator"},
    "administrator": {"administrator"},
}
NAME_OF_NOTHING = "987654321"


@pytest.fixture(scope="module")
def callers(api):
    """A user for each tag, with no rights anywhere."""
    users = {tag: api.as_user(unique("user"), "password") for tag in TAGS}
    for tag, user in users.items():
        api.put(path("users", user.user), {"password_hash": rabbit_hash("password"), "tags": tag})
    yield users
    api.post("users/bulk-delete", {"users": [user.user for user in users.values()]})


def call(caller, method, template, vhost):
    values = {"vhost": vhost, "caller": caller.user or "guest", "name": NAME_OF_NOTHING}
    target = PARAMETER.sub(lambda match: values[match[1]], template)
    return caller.request(method, target, None if method in ("GET", "DELETE") else {})


def test_table_and_description_agree_on_every_route(api):
    expected = {route(method, template): (tag, vhost) for method, template, tag, vhost in ROUTES}
    described = {
        key: (operation["x-tag"], operation.get("x-vhost-access", False))
        for key, operation in operations(api).items()
    }
    assert described == expected


@pytest.mark.parametrize(
    ("method", "template", "tag", "needs_vhost"), ROUTES, ids=[f"{m} {t}" for m, t, *_ in ROUTES]
)
def test_route_admits_only_those_with_the_right(
    api, vhost, callers, method, template, tag, needs_vhost
):
    def expect_refusal(caller):
        assert call(caller, method, template, vhost).expect(401)["error"] == "not_authorized"

    expect_refusal(api.as_user(None))
    if needs_vhost:
        expect_refusal(callers[tag])
    rights = {"vhost": vhost, "configure": ".*", "write": ".*", "read": ".*"}
    permissions = [rights | {"user": each.user} for each in callers.values()]
    api.post("definitions", {"permissions": permissions})
    for other in set(TAGS) - SATISFIED_BY[tag]:
        expect_refusal(callers[other])
    for enough in SATISFIED_BY[tag]:
        response = call(callers[enough], method, template, vhost)
        response.expect(200, 201, 204, 400, 404, 503)
