import pytest
from harness.certificates import Authority
from network_tools import TLS


@pytest.fixture
def broker(new_broker):
    """Not started yet. It has a certificate, which lies beside its configuration."""
    return new_broker(config=TLS)


@pytest.fixture
def authority(broker):
    authority = Authority(broker.config_file.parent)
    authority.issue("server", "first")
    return authority
