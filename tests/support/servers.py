"""Run the real command, and the real server, as separate processes."""

import json
import os
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from forked import Forked

COMMAND = [sys.executable, "-m", "gaussianface"]
PATIENCE = 180  # Seconds. Only a hang takes this long.
TLS = ssl.create_default_context()  # Made once, since it takes a twentieth of a second.


def environment(**settings):
    clean = {name: v for name, v in os.environ.items() if not name.startswith("GAUSSIANFACE_")}
    return clean | {f"GAUSSIANFACE_{name.upper()}": str(v) for name, v in settings.items()}


def run(*arguments, **settings):
    """Run the command to its end."""
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "output"), Path(folder, "errors")
        with Forked([*map(str, arguments)], environment(**settings), *files) as process:
            try:
                status = process.wait(5 * PATIENCE)
            finally:
                process.kill()
        assert status is not None, "It never ended."
        return subprocess.CompletedProcess(arguments, status, *(f.read_text() for f in files))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition):
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        assert waited < PATIENCE, "It never happened."
        time.sleep(min(0.02 + waited / 20, 0.25))  # Asking often would take the servers' time.
    return result


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def problem(response):
    body = response.json()
    assert response.headers["content-type"] == "application/problem+json"
    assert body["status"] == response.status_code
    assert body["detail"]
    return response.status_code, body["code"], body.get("field")


class Server(httpx.Client):
    """A client of one running service, with a handle on its processes and its log."""

    def __init__(self, port, process, log, certificate=None):
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{port}"
        self.process, self.log = process, log
        self.trust = ssl.create_default_context(cafile=certificate) if certificate else TLS
        super().__init__(base_url=self.url, timeout=PATIENCE, trust_env=False, verify=self.trust)

    def ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.ConnectError):
            return self.get("/readyz").is_success

    def workers(self):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if child.status() != psutil.STATUS_ZOMBIE]

    def metric(self, name, **labels):
        """The sum of the samples with these labels. Our own names go without their prefix."""
        name = name if name.startswith("process_") else f"gaussianface_{name}"
        families = text_string_to_metric_families(self.get("/metrics").text)
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def log_lines(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def raw(self, request):
        connection = socket.create_connection(("127.0.0.1", self.base_url.port), PATIENCE)
        connection.sendall(request)
        return connection


@contextmanager
def serving(folder, *flags, wrapper=(), **settings):
    """`folder` takes the log and the data.

    `wrapper` is a command that runs the service's, which then starts cold and has the real clock.
    """
    folder.mkdir(exist_ok=True)
    port, log = settings.pop("port", None) or free_port(), folder / "log"
    arguments = ["serve", "--port", str(port), *map(str, flags)]
    variables = environment(**{"workers": 1, "data_dir": folder / "data"} | settings)
    with log.open("w") as output:
        process = (
            subprocess.Popen(
                [*wrapper, *COMMAND, *arguments], stdout=output, stderr=output, env=variables
            )
            if wrapper
            else Forked(arguments, variables, log, log)
        )
    with process, Server(port, process, log, settings.get("tls_certificate")) as server:
        try:
            eventually(server.ready)
            yield server
        finally:
            process.terminate()


@contextmanager
def mock_server(handler):
    """Gives the address of a local server that answers with this handler class."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
