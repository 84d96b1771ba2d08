"""Start a service for a benchmark, and call it with a client that takes little CPU time."""

import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import httpx
import psutil

from gaussianface.settings import PREFIX


class Request(NamedTuple):
    target: str
    body: bytes | None = None
    headers: Sequence[tuple[str, str]] = ()


class Reply(NamedTuple):
    status: int
    body: bytes
    seconds: float

    def json(self) -> Any:
        return json.loads(self.body)


def upload(target: str, **images: bytes) -> Request:
    """A multipart request, encoded now so that encoding is not timed."""
    request = httpx.Request("POST", "http://localhost", files=images)
    return Request(target, request.read(), [("Content-Type", request.headers["content-type"])])


class Connection:
    def __init__(self, port: int) -> None:
        self._http = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self._used = time.perf_counter()

    def send(self, request: Request) -> Reply:
        if (started := time.perf_counter()) - self._used > 2:
            self.close()  # The service closes idle connections too.
        method = "GET" if request.body is None else "POST"
        self._http.request(method, request.target, request.body, dict(request.headers))
        response = self._http.getresponse()
        body, self._used = response.read(), time.perf_counter()
        return Reply(response.status, body, self._used - started)

    def close(self) -> None:
        self._http.close()


@dataclass
class Running:
    port: int
    process: psutil.Process
    ready_seconds: float

    def connect(self) -> "closing[Connection]":
        return closing(Connection(self.port))

    def megabytes(self) -> list[float]:
        """Resident memory of the HTTP process, then of each worker."""
        return [each.memory_info().rss / 1e6 for each in (self.process, *self.process.children())]


@contextmanager
def running(**settings: object) -> Iterator[Running]:
    """A ready service with these settings, on a free port and with an empty data folder."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as data_dir:
        variables = {name: v for name, v in os.environ.items() if not name.startswith(PREFIX)}
        for name, value in {"port": port, "data_dir": data_dir, **settings}.items():
            variables[PREFIX + name.upper()] = str(value)
        command, started = [sys.executable, "-m", "gaussianface", "serve"], time.perf_counter()
        with subprocess.Popen(command, env=variables, stderr=subprocess.DEVNULL) as process:
            try:
                while not _ready(port):
                    if process.poll() is not None:
                        sys.exit("The service did not start. `gaussianface serve` will say why.")
                    time.sleep(0.02)
                yield Running(port, psutil.Process(process.pid), time.perf_counter() - started)
            finally:
                process.terminate()


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confine this process, and those that it starts, to `count` cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _ready(port: int) -> bool:
    with suppress(ConnectionError), closing(Connection(port)) as connection:
        return connection.send(Request("/readyz")).status == 200
    return False
