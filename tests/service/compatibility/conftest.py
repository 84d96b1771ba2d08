import pytest

from calls import listed, path_of
from databases import execute
from other_clients import ADMIN, DOOR, keep_clients_on_loopback
from servers import bearer, serving


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    keep_clients_on_loopback(monkeypatch)


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compatibility")
    settings = {
        "encryption_key": "k" * 32,
        "identify_failures_per_minute": 6,
        "liveness_model": "none",
    }
    with serving(folder, api_keys=f"{ADMIN},{DOOR}:door", **settings) as server:
        server.database = f"sqlite:///{folder}/data/subjects.sqlite"
        yield server


@pytest.fixture
def server(running):
    """A service with no subjects and no trail. Our own routes are called with an admin's key."""
    running.headers.update(bearer(ADMIN))
    for subject in listed(running):
        running.delete(path_of(subject))
    execute(running.database, "DELETE FROM audit")
    return running
