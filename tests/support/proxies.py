"""A reverse proxy that publishes a test's server under a path prefix, and fails when told to."""

import http.client
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

from clocks import clock
from servers import PATIENCE, mock_server

PREFIX = "/faces"
FRAMES = "POST /v1/challenges/.*/frames"


class Proxy:
    """Patterns are matched against the start of a request such as `POST /v1/verify?fmr=0.001`."""

    def __init__(self):
        self.url, self.requests, self._faults, self._released = None, [], {}, threading.Event()
        self.preambles = {}
        """By request, such as `GET /web/main.js`: text to put before the reply's body."""

    def fail(self, pattern, how):
        """`how` is `refuse` (502, not passed on), `cut` (passed on, and half of the reply
        returned), or `hold` (passed on, and the reply kept until `mend`)."""
        self._faults[pattern] = how

    def mend(self):
        released, self._faults, self._released = self._released, {}, threading.Event()
        released.set()

    def count(self, pattern):
        return sum(bool(re.match(pattern, each)) for each in self.requests)

    def forward(self, handler, port):
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        if not handler.path.startswith(f"{PREFIX}/"):
            return handler.send_error(404)
        path, released = handler.path.removeprefix(PREFIX), self._released
        request = f"{handler.command} {path}"
        fault = next((v for k, v in self._faults.copy().items() if re.match(k, request)), None)
        self.requests.append(request)
        if fault == "refuse":
            return handler.send_error(502)
        upstream = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        upstream.request(handler.command, path, body or None, dict(handler.headers))
        reply = upstream.getresponse()
        content = self.preambles.get(request, "").encode() + reply.read()
        upstream.close()
        # A browser's person has any time to answer a prompt. Only the waits between them pass.
        if re.match(FRAMES, request) and b'"face_camera"' in content:
            clock.next_frame()
        if fault == "hold":
            released.wait(PATIENCE)
        if fault == "cut" and not content:
            return None
        handler.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in ("content-length", "transfer-encoding", "connection"):
                handler.send_header(name, value)
        handler.send_header("Content-Length", str(len(content)))
        handler.end_headers()
        return handler.wfile.write(content[: len(content) // 2] if fault == "cut" else content)


@contextmanager
def proxying(server):
    proxy = Proxy()

    class Handler(BaseHTTPRequestHandler):
        def setup(self):
            super().setup()
            self.server.socket.listen(64)  # A browser opens more connections than the default 5.

        def forward(self):
            with suppress(ConnectionError):  # The browser gave up.
                proxy.forward(self, server.base_url.port)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward  # noqa: N815

        def log_message(self, *_):
            pass

    with mock_server(Handler) as address:
        proxy.url = f"{address}{PREFIX}/"
        yield proxy
        proxy.mend()
