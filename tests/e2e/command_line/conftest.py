"""The command line as a client of the shared broker."""

import pytest
from harness.command_line import CommandLine


@pytest.fixture
def waybill(api, tmp_path, cleanup):
    return CommandLine(api.port, tmp_path, cleanup)


@pytest.fixture
def in_vhost(api, vhost, tmp_path, cleanup):
    """Adds --vhost, with the test's own virtual host, to each command."""
    return CommandLine(api.port, tmp_path, cleanup, ("--vhost", vhost))


@pytest.fixture
def in_host(api, host, tmp_path, cleanup):
    """Likewise, with the virtual host of the `host` fixture."""
    return CommandLine(api.port, tmp_path, cleanup, ("--vhost", host.name))


@pytest.fixture
def own_waybill(own_broker, tmp_path, cleanup):
    return CommandLine(own_broker.http_port, tmp_path, cleanup)
