import pytest

from other_clients import keep_clients_on_loopback
from servers import bearer


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    keep_clients_on_loopback(monkeypatch)


@pytest.fixture
def server(server):
    """As in the folder above. Afterwards it has no collection but `default`, without settings."""
    yield server
    server.headers.update(bearer("chief"))
    for each in server.get("/v1/collections").json()["collections"][1:]:
        server.delete(f"/v1/collections/{each['collection_id']}").raise_for_status()
    server.patch("/v1/collections/default", json={"require_consent": False, "consent_notice": None})
