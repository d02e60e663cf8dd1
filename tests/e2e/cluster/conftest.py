"""Clusters of real nodes on a real PostgreSQL."""

import itertools
from contextlib import closing
from functools import partial

import pytest
from harness.bus import PREFIX, Hub
from harness.cluster import Cluster
from harness.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server.start()


@pytest.fixture
def database(postgres):
    """That of the test's first cluster."""
    return postgres.new_database()


@pytest.fixture
def new_cluster(request, tmp_path, postgres, cleanup):
    """Makes clusters, not yet started. Takes the options of `Cluster`; `url` is optional."""
    numbers = itertools.count(1)

    def make(url=None, **options):
        number = next(numbers)
        if url is None:
            url = (
                request.getfixturevalue("database") if number == 1 else postgres.new_database()
            ).url
        cluster = Cluster(tmp_path / f"cluster-{number}", url, **options)
        return cleanup.enter_context(closing(cluster))

    return make


@pytest.fixture
def cluster(new_cluster):
    """Three started nodes of the test's own, with two journals each."""
    return new_cluster().start()


@pytest.fixture
def hub_at(connect):
    """Gives the bus as it is reached through a node."""
    return lambda node: Hub(node, partial(connect, node), PREFIX)
