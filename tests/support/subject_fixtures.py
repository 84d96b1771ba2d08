"""Databases of both kinds, and a service on each. `conftest.py` loads these fixtures."""

import pytest

from calls import listed, path_of
from databases import KINDS, execute, new_database
from servers import bearer, serving

SETTINGS = {"identify_failures_per_minute": 4, "time_zone": "Asia/Tokyo", "liveness_model": "none"}


@pytest.fixture(params=KINDS)
def url(request, tmp_path):
    with new_database(request.param, tmp_path) as url:
        yield url


@pytest.fixture
def postgresql(tmp_path):
    with new_database("postgresql", tmp_path) as url:
        yield url


@pytest.fixture(scope="session", params=KINDS)
def running(request, tmp_path_factory):
    folder, keys = tmp_path_factory.mktemp("door"), "chief,front:door,back:door"
    with (
        new_database(request.param, folder) as url,
        serving(folder, database_url=url, api_keys=keys, **SETTINGS) as server,
    ):
        server.database = url
        yield server


@pytest.fixture
def server(running):
    """A service with no subjects and no trail, called with an admin's key."""
    running.headers.update(bearer("chief"))
    for subject in listed(running):
        running.delete(path_of(subject))
    for table in ("audit", "keys", "erasures"):
        execute(running.database, f"DELETE FROM {table}")
    return running
