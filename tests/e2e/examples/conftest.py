"""One running log hub for the tests of this folder."""

import pytest
from log_hub import Hub


@pytest.fixture(scope="session")
def hub(tmp_path_factory):
    hub = Hub(tmp_path_factory.mktemp("log-hub"))
    try:
        yield hub.start()
    finally:
        assert hub.stop() == 0, hub.output


@pytest.fixture
def own_hub(tmp_path, cleanup):
    """Not yet started."""
    hub = Hub(tmp_path)
    cleanup.callback(hub.stop)
    return hub


@pytest.fixture
def admin_channel(hub, connect):
    return connect(hub, **hub.api.login).confirming_channel()
