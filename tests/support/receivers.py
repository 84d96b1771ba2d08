"""A receiver of webhooks on loopback, which answers as it is told to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

from servers import PATIENCE, mock_server


class Request(NamedTuple):
    path: str
    headers: dict
    body: bytes
    status: int
    """What it was answered with."""


class Receiver:
    def __init__(self):
        self.url, self.status, self.headers, self.requests = None, 204, {}, []
        self.answering = threading.Event()
        """While this is clear, requests are noted but get no answer."""
        self.answering.set()

    @property
    def messages(self):
        """The bodies that were accepted."""
        return [json.loads(each.body) for each in self.requests if each.status < 300]


@contextmanager
def receiving():
    receiver = Receiver()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, status = self.rfile.read(int(self.headers["Content-Length"])), receiver.status
            receiver.requests.append(Request(self.path, dict(self.headers), body, status))
            receiver.answering.wait(PATIENCE)
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in receiver.headers.items():
                    self.send_header(name, value)
                self.end_headers()

        def log_message(self, *_):
            pass

    with mock_server(Handler) as address:
        receiver.url = f"{address}/hook"
        try:
            yield receiver
        finally:
            receiver.answering.set()
