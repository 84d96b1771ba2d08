"""Databases of both kinds, and a service on each. `conftest.py` loads these fixtures."""

from contextlib import ExitStack
from functools import cache

import pytest

from calls import listed, path_of
from databases import KINDS, execute_each, new_database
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


@pytest.fixture(scope="session")
def server_on(tmp_path_factory):
    """Both servers stay up. With a parameter, pytest would start one again for each file."""

    @cache
    def server_on(kind):
        folder, keys = tmp_path_factory.mktemp("door"), "chief,front:door,back:door"
        url = stack.enter_context(new_database(kind, folder))
        server = stack.enter_context(serving(folder, database_url=url, api_keys=keys, **SETTINGS))
        server.database = url
        return server

    with ExitStack() as stack:
        yield server_on


@pytest.fixture(params=KINDS)
def running(request, server_on):
    return server_on(request.param)


@pytest.fixture
def server(running):
    """A service with no subjects and no trail, called with an admin's key."""
    running.headers.update(bearer("chief"))
    for subject in listed(running):
        running.delete(path_of(subject))
    tables = "audit", "keys", "erasures", "site_scores", "door_reports", "challenges"
    execute_each(running.database, [f"DELETE FROM {table}" for table in tables])
    return running
