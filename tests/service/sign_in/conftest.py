"""One provider, and a service over HTTPS on each kind of database."""

from contextlib import ExitStack, contextmanager
from functools import cache

import pytest

from calls import listed, path_of
from certificates import Certificate
from databases import KINDS, execute, new_database
from providers import providing
from servers import bearer, serving
from tenants import add_collection


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return Certificate(tmp_path_factory.mktemp("certificate"))


@pytest.fixture(scope="session")
def running_provider(tmp_path_factory, certificate):
    with providing(tmp_path_factory.mktemp("provider"), certificate) as provider:
        yield provider


@pytest.fixture(scope="session")
def serve(running_provider, certificate):
    """As `serving`, with the provider and over HTTPS."""

    @contextmanager
    def serve(folder, **settings):
        settings = running_provider.settings | certificate.settings | settings
        with ExitStack() as stack:
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("SSL_CERT_FILE", str(certificate.file))
                server = stack.enter_context(serving(folder, **settings))
            stack.callback(server.process.kill)  # A clean stop would wait for idle TLS clients.
            home = server.url + settings.get("root_path", "")
            running_provider.callbacks.append(f"{home}/auth/callback")
            running_provider.behave()
            server.headers.update(bearer("chief"))
            yield server

    return serve


@pytest.fixture(scope="session")
def site_on(tmp_path_factory, serve):
    @cache
    def start(kind):
        url = stack.enter_context(new_database(kind, folder := tmp_path_factory.mktemp("site")))
        server = stack.enter_context(serve(folder, database_url=url, api_keys="chief,eye:viewer"))
        server.database = url
        return server

    def emptied(kind):
        server = start(kind)
        for subject in listed(server):
            server.delete(path_of(subject))
        for collection in server.get("/v1/collections").json()["collections"][1:]:
            server.delete(f"/v1/collections/{collection['collection_id']}")
        for table in ("audit", "keys", "accounts", "sessions", "challenges", "webhooks"):
            execute(server.database, f"DELETE FROM {table}")
        add_collection(server, "acme")
        return server

    with ExitStack() as stack:
        yield emptied


@pytest.fixture
def provider(running_provider, site):
    running_provider.behave()
    yield running_provider
    running_provider.behave()


@pytest.fixture
def site(site_on):
    """It has the collection `acme`, nobody and no trail, and is called with an admin's key."""
    return site_on("sqlite")


@pytest.fixture(params=KINDS)
def each_site(request, site_on):
    return site_on(request.param)
