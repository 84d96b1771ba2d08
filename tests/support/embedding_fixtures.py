"""One server that allows two other origins: a site that embeds the page, and the login example."""

from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote

import pytest

from calls import enrol, path_of
from clocks import clock
from photos import TWO
from proxies import PREFIX
from servers import bearer, free_port, mock_server, serving

EMBEDDING = """<!doctype html><main>Our site</main>
<iframe src="{url}" allow="camera; autoplay" style="width: 100%; height: 36rem; border: 0"></iframe>
<script>onmessage = ({{ data }}) => document.querySelector("main").append(data.type)</script>"""


class Site(BaseHTTPRequestHandler):
    """Its page embeds the address that is its query string."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        url = unquote(self.path.partition("?")[2]) or "about:blank"
        self.wfile.write(EMBEDDING.format(url=url).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def other_site():
    with mock_server(Site) as address:
        yield address


@pytest.fixture(scope="session")
def login_port():
    return free_port()


@pytest.fixture(scope="session")
def running_for_other_sites(tmp_path_factory, other_site, login_port):
    folder, origins = (
        tmp_path_factory.mktemp("challenges"),
        f"{other_site}/, http://127.0.0.1:{login_port}",
    )
    settings = {"api_keys": "chief,front:door", "root_path": PREFIX, "allowed_origins": origins}
    with serving(folder, **settings) as server:
        server.headers.update(bearer("chief"))
        server.database = f"sqlite:///{folder}/data/subjects.sqlite"
        enrol(server, "ada", TWO)
        yield server


@pytest.fixture
def open_to_other_sites(running_for_other_sites):
    """With the subject `ada`, who is not locked."""
    clock.slow_down()
    running_for_other_sites.delete(f"{path_of('ada')}/lock")
    return running_for_other_sites
