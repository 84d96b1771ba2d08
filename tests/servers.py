"""Run the real command, and the real server, as separate processes."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx

COMMAND = [sys.executable, "-m", "gaussianface"]


def environment(**settings):
    clean = {name: v for name, v in os.environ.items() if not name.startswith("GAUSSIANFACE_")}
    return clean | {f"GAUSSIANFACE_{name.upper()}": str(v) for name, v in settings.items()}


def run(*arguments, **settings):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, env=environment(**settings), timeout=900
    )


@contextmanager
def serving(log, *flags, wrapper=(), **settings):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*wrapper, *COMMAND, "serve", "--port", str(port), *map(str, flags)]
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, stdout=output, stderr=output, env=environment(**settings)
        ) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
    ):
        try:
            while not _ready(client):
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            yield client
        finally:
            server.terminate()


def _ready(client):
    try:
        return client.get("/readyz").is_success
    except httpx.ConnectError:
        return False
