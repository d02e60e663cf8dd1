"""A viewer finds every journey and sees how the bus is, but no message and no secret."""

import pytest
from harness.api import path
from harness.session import open_session

pytestmark = pytest.mark.waybill_only


def test_viewer_follows_a_message_without_seeing_it(hub, shop):
    erp = hub.system("adr:erp")
    login = {"basic": {"user": "bus", "password": "confidential"}}
    hub.system("adr:wms", endpoint={"url": "http://127.0.0.1:1/", "auth": login}, paused=True)
    hub.route("prices", "group:shops")
    id = erp.send("confidential", {"x-gmt-note": "confidential"})
    shop.fail(shop.take(), "SHOP-0042", "no such item", retry=False)
    hub.wait_for_journey(id, "parked")

    viewer = open_session(hub.api.add_user("manager", "secret", "viewer"))
    assert viewer.get(path("journeys", id)) == hub.api.get(path("journeys", id))
    for target in ("journeys", "parked", "systems", "alerts"):
        assert viewer.get(target) == hub.api.get(target) != []
    totals = viewer.get("overview")["object_totals"]
    assert totals == hub.api.get("overview")["object_totals"]
    for target in (path("journeys", id), "systems", "status", "alerts"):
        assert "confidential" not in viewer.request("GET", target).text

    hub.api.permit("manager")  # which is no tag, and so opens nothing here
    assert viewer.status("GET", hub.queue(shop).target("messages"), state="parked") == 401
    assert viewer.status("GET", hub.queue(shop).target("tail")) == 401


def test_viewer_is_not_told_what_a_step_quotes_of_a_body(hub, shop):
    erp = hub.system("adr:erp")
    hub.route("prices", shop.address, steps=[{"convert": {"from": "xml", "to": "json"}}])
    id = erp.send("<confidential></price>", {"Content-Type": "application/xml"})
    hub.wait_for_journey(id, "parked")

    viewer = hub.api.add_user("manager", "secret", "viewer")
    for target in (path("journeys", id), "journeys", "alerts"):
        assert "confidential" in hub.api.request("GET", target).text
    for target in (path("journeys", id), "journeys", "alerts", "parked", "status", "systems"):
        assert "confidential" not in viewer.request("GET", target).text
    (recipient,) = viewer.get(path("journeys", id))["recipients"]
    assert recipient["cause"] == "ADP-1601 The document cannot be read"


def test_viewer_tag_widens_no_other_route(api, vhost, new_user):
    api.add_queue(vhost, "orders")
    user = new_user("viewer", "management")
    assert user.get("queues") == [] and user.get("connections") == []
    assert user.status("GET", path("queues", vhost)) == 401
