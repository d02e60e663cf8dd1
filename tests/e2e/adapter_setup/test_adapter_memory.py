"""What an adapter must not spend memory on. The benchmark has the whole figure."""

import pytest

pytestmark = pytest.mark.waybill_only


def test_library_of_the_remote_commands_is_not_loaded(shop, trade, new_adapter):
    adapter = new_adapter(shop).start()
    trade(adapter.system)
    assert adapter.has_loaded("libsqlite3") and not adapter.has_loaded("libcurl")


def test_wrong_password_costs_no_hash(shop, new_adapter):
    adapter = new_adapter(shop).start().wait_for_link()
    before = adapter.peak_resident_bytes()
    assert adapter.system.with_login(adapter.system.api.as_user("till", "x")).post().status == 401
    assert adapter.peak_resident_bytes() - before < 4 << 20
