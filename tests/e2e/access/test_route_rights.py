"""Every route refuses a caller without a login, without the tag, or without the virtual host."""

import pytest
from harness.amqp import unique
from harness.api import path
from harness.logins import rabbit_hash
from harness.openapi import PARAMETER, operations, route

pytestmark = pytest.mark.waybill_only

# Methods, path, the least tag, and a key of EXEMPT if the caller also needs rights in {vhost},
# or in / where the path has none.
TABLE = """
GET             overview                                            management
GET             status                                              monitoring
GET             metrics                                             monitoring
GET             cluster-name                                        management
PUT             cluster-name                                        administrator
GET             nodes                                               monitoring
GET             nodes/{name}                                        monitoring
GET             cluster                                             monitoring
POST            cluster/rebalance                                   administrator
POST            cluster/nodes/{name}/retire                         administrator
GET             whoami                                              management
GET             extensions                                          management
GET             openapi.json                                        management
GET             aliveness-test/{vhost}                              management    use
GET             vhosts                                              management
GET,PUT,DELETE  vhosts/{vhost}                                      administrator
GET             vhosts/{vhost}/permissions                          administrator
GET             vhosts/{vhost}/topic-permissions                    administrator
GET             vhosts/{vhost}/connections                          management    view
GET             vhosts/{vhost}/channels                             management    view
GET             vhost-limits                                        management
GET             vhost-limits/{vhost}                                management    view
GET,PUT,DELETE  vhost-limits/{vhost}/{name}                         administrator
GET             connections                                         management
GET,DELETE      connections/{name}                                  management
GET             connections/{name}/channels                         management
GET,DELETE      connections/username/{caller}                       management
GET             channels                                            management
GET             channels/{name}                                     management
GET             consumers                                           management
GET             consumers/{vhost}                                   management    view
GET             exchanges                                           management
GET             exchanges/{vhost}                                   management    view
GET             exchanges/{vhost}/{name}                            management    view
PUT,DELETE      exchanges/{vhost}/{name}                            management    use
GET             exchanges/{vhost}/{name}/bindings/source            management    view
GET             exchanges/{vhost}/{name}/bindings/destination       management    view
POST            exchanges/{vhost}/{name}/publish                    management    use
POST            exchanges/{vhost}/{name}/routes                     management    view
GET             exchanges/{vhost}/{name}/tail                       management    use
GET             queues                                              management
GET             queues/{vhost}                                      management    view
GET             queues/{vhost}/{name}                               management    view
PUT,DELETE      queues/{vhost}/{name}                               management    use
GET             queues/{vhost}/{name}/bindings                      management    view
DELETE          queues/{vhost}/{name}/contents                      management    use
POST            queues/{vhost}/{name}/get                           management    use
GET             queues/{vhost}/{name}/messages                      management    use
POST            queues/{vhost}/{name}/messages/{name}/replay        management    use
POST            queues/{vhost}/{name}/jobs                          management    use
GET             queues/{vhost}/{name}/tail                          management    use
GET             jobs                                                management
GET,DELETE      jobs/{name}                                         management
GET             parked                                              management
GET             parked/{vhost}                                      management    view
GET             journeys                                            management
GET             journeys/{name}                                     management
GET             trace                                               monitoring
DELETE          receipts/{name}                                     management
GET             bindings                                            management
GET             bindings/{vhost}                                    management    view
GET             bindings/{vhost}/e/{name}/q/{name}                  management    view
POST            bindings/{vhost}/e/{name}/q/{name}                  management    use
GET             bindings/{vhost}/e/{name}/q/{name}/{name}           management    view
DELETE          bindings/{vhost}/e/{name}/q/{name}/{name}           management    use
GET             bindings/{vhost}/e/{name}/e/{name}                  management    view
POST            bindings/{vhost}/e/{name}/e/{name}                  management    use
GET             bindings/{vhost}/e/{name}/e/{name}/{name}           management    view
DELETE          bindings/{vhost}/e/{name}/e/{name}/{name}           management    use
GET             users                                               administrator
GET             users/without-permissions                           administrator
POST            users/bulk-delete                                   administrator
GET,PUT,DELETE  users/{name}                                        administrator
GET             users/{name}/permissions                            administrator
GET             users/{name}/topic-permissions                      administrator
GET             permissions                                         administrator
GET,PUT,DELETE  permissions/{vhost}/{name}                          administrator
GET             topic-permissions                                   administrator
GET,PUT,DELETE  topic-permissions/{vhost}/{name}                    administrator
GET,PUT,DELETE  topic-permissions/{vhost}/{name}/{name}             administrator
GET,POST        tokens                                              management
DELETE          tokens/{name}                                       management
GET             audit                                               administrator
GET             hooks                                               administrator
GET,PUT,DELETE  hooks/{name}                                        administrator
GET             systems                                             management    view
GET             systems/{name}                                      management    view
PUT,DELETE      systems/{name}                                      administrator
GET             groups                                              management    view
GET             groups/{name}                                       management    view
PUT,DELETE      groups/{name}                                       administrator
GET             routes                                              management    view
GET             routes/{name}                                       management    view
PUT,DELETE      routes/{name}                                       administrator
GET             error-codes                                         management    view
GET             error-codes/{name}                                  management    view
PUT,DELETE      error-codes/{name}                                  administrator
POST            systems/{name}/pause                                policymaker   administer
POST            systems/{name}/resume                               policymaker   administer
GET             adapters                                            management    view
GET             adapters/{name}                                     management    view
DELETE          adapters/{name}                                     administrator
POST            adapters/{name}/restart                             administrator
POST            adapters/{name}/retry                               administrator
POST            adapters/{name}/unblock                             administrator
POST            adapters/{name}/commands                            administrator
GET             adapters/{name}/results                             administrator
POST            adapters/{name}/enrol                               administrator
POST            adapters/{name}/revoke                              administrator
POST            route-tests                                         administrator
GET             buckets                                             administrator
GET,PUT,DELETE  buckets/{name}                                      administrator
GET             backup                                              administrator
GET             schedules                                           administrator
GET,PUT,DELETE  schedules/{name}                                    administrator
POST            schedules/{name}/run                                administrator
GET             buckets/{name}/files                                administrator
GET,DELETE      buckets/{name}/files/{name}                         administrator
GET,PUT         buckets/{name}/files/{name}/content                 administrator
GET             alerts                                              monitoring
GET             alert-kinds                                         monitoring
GET,POST        silences                                            monitoring
DELETE          silences/{name}                                     monitoring
GET             alert-rules                                         administrator
GET,PUT,DELETE  alert-rules/{name}                                  administrator
GET             alert-receivers                                     administrator
GET,PUT,DELETE  alert-receivers/{name}                              administrator
POST            alert-receivers/{name}/test                         administrator
GET             telegram-bots                                       administrator
GET,PUT,DELETE  telegram-bots/{name}                                administrator
POST            nodes/{name}/restart                                administrator
POST            systems/{name}/restart-connectors                   administrator
GET             policies                                            management
GET             policies/{vhost}                                    management    administer
GET,PUT,DELETE  policies/{vhost}/{name}                             policymaker   administer
GET             operator-policies                                   management
GET             operator-policies/{vhost}                           management    administer
GET             operator-policies/{vhost}/{name}                    policymaker   administer
PUT,DELETE      operator-policies/{vhost}/{name}                    administrator
GET             retry-policies                                      management
GET             retry-policies/{name}                               management
PUT,DELETE      retry-policies/{name}                               administrator
GET,POST        definitions                                         administrator
GET,POST        definitions/{vhost}                                 administrator
GET             definitions-history                                 administrator
GET             definitions-history/{name}                          administrator
POST            definitions-history/{name}/restore                  administrator
GET             health/checks/alarms                                management
GET             health/checks/local-alarms                          management
GET             health/checks/trace                                 management
GET             health/checks/virtual-hosts                         management
GET             health/checks/ready-to-serve-clients                management
GET             health/checks/is-in-service                         management
GET             health/checks/node-is-quorum-critical               management
GET             health/checks/port-listener/{name}                  management
GET             health/checks/protocol-listener/{name}              management
GET             health/checks/certificate-expiration/{name}/{name}  management
"""
ROUTES = [
    (method, template, tag, scope[0] if scope else None)
    for methods, template, tag, *scope in map(str.split, TABLE.strip().splitlines())
    for method in methods.split(",")
]
# These need no login, and test_sessions.py has them.
OPEN = {(method, "session") for method in ("GET", "POST", "DELETE")}
VIEWED = """
status overview whoami cluster-name openapi.json alerts parked parked/{vhost}
journeys journeys/{name} systems systems/{name} adapters adapters/{name}
groups groups/{name} error-codes error-codes/{name} alert-kinds silences
"""
FOR_VIEWERS = {route("GET", template) for template in VIEWED.split()}
TAGS = ["", "impersonator", "viewer", "management", "policymaker", "monitoring", "administrator"]
SATISFIED_BY = {
    "management": {"management", "policymaker", "monitoring", "administrator"},
    "policymaker": {"policymaker", "administrator"},
    "monitoring": {"monitoring", "administrator"},
    "administrator": {"administrator"},
}
# The tags that do without rights in the virtual host.
EXEMPT = {"use": set(), "administer": {"administrator"}, "view": {"monitoring", "administrator"}}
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
    expected = {
        route(method, template): (tag, bool(scope)) for method, template, tag, scope in ROUTES
    }
    described = {
        key: (operation["x-tag"], operation.get("x-vhost-access", False))
        for key, operation in operations(api).items()
        if key not in OPEN
    }
    assert described == expected
    assert {key for key, each in operations(api).items() if each.get("security") == []} == OPEN
    assert {key for key, each in operations(api).items() if "x-viewer" in each} == FOR_VIEWERS


@pytest.mark.parametrize(
    ("method", "template", "tag", "scope"), ROUTES, ids=[f"{m} {t}" for m, t, *_ in ROUTES]
)
def test_route_admits_only_those_with_the_right(
    api, vhost, callers, cleanup, method, template, tag, scope
):
    def expect_refusal(caller):
        assert call(caller, method, template, vhost).expect(401)["error"] == "not_authorized"

    expect_refusal(api.as_user(None))
    admitted = SATISFIED_BY[tag]
    if route(method, template) in FOR_VIEWERS:
        call(callers["viewer"], method, template, vhost).expect(200, 404)
        admitted = admitted | {"viewer"}
    for outsider in SATISFIED_BY[tag] - EXEMPT[scope] if scope else ():
        expect_refusal(callers[outsider])
    if scope and "{vhost}" not in template:
        vhost = "/"
        for each in callers.values():
            cleanup.callback(api.request, "DELETE", path("permissions", vhost, each.user))
    rights = {"vhost": vhost, "configure": ".*", "write": ".*", "read": ".*"}
    permissions = [rights | {"user": each.user} for each in callers.values()]
    api.post("definitions", {"permissions": permissions})
    for other in set(TAGS) - admitted:
        expect_refusal(callers[other])
    for enough in SATISFIED_BY[tag]:
        response = call(callers[enough], method, template, vhost)
        assert response.status in (200, 201, 204, 400, 404, 503), response.text
