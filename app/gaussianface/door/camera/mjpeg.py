"""Open a stream over HTTP. MJPEG is read here, so only frames that are asked for are decoded."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import cv2
import httpx
import numpy as np
from cv2.typing import MatLike

from gaussianface.door.camera.capture import Capture
from gaussianface.door.camera.stream import (
    READ_SECONDS,
    CameraError,
    Stream,
    require_success,
    unreachable,
)
from gaussianface.door.tls import trusting

START, SCAN, END = b"\xff\xd8\xff", b"\xff\xda", b"\xff\xd9"
MOST_BYTES = 2**25  # Of one frame.
_trusting = cache(trusting)  # Reading the system's authorities takes longer than a frame.


def open_http(address: str, authority: Path | None) -> Stream:
    with ExitStack() as stack:
        client = httpx.Client(verify=_trusting(authority), timeout=READ_SECONDS, trust_env=False)
        try:
            reply = _get(stack.enter_context(client), httpx.URL(address))
        except (httpx.HTTPError, httpx.InvalidURL, KeyError) as error:
            raise unreachable(error) from None
        require_success(reply.status_code)
        kind = reply.headers.get("Content-Type", "").lower()
        if "mpegurl" in kind or "dash+xml" in kind:
            raise CameraError("HLS and DASH are seconds old when they arrive. Use RTSP or MJPEG.")
        if kind.startswith("multipart/") or "jpeg" in kind:
            return MotionJpeg(reply, stack.pop_all())
    return Capture(address, authority)


def _get(client: httpx.Client, url: httpx.URL) -> httpx.Response:
    """Makes at most one login, in the way that the camera asks for."""
    request = client.build_request("GET", url.copy_with(userinfo=b""))
    reply = client.send(request, stream=True, follow_redirects=True)
    if reply.status_code != 401 or not url.username or reply.url.host != url.host:
        return reply
    reply.close()
    digest = "digest" in reply.headers.get("WWW-Authenticate", "").lower()
    login = (httpx.DigestAuth if digest else httpx.BasicAuth)(url.username, url.password)
    return client.send(reply.request, stream=True, auth=login)


class MotionJpeg:
    """A `Stream`."""

    stamp = None

    def __init__(self, reply: httpx.Response, closing: ExitStack) -> None:
        self._files, self._file = jpegs_in(reply.iter_bytes()), b""
        self._closing = closing

    def grab(self) -> bool:
        try:
            self._file = next(self._files, b"")
        except httpx.HTTPError as error:
            raise unreachable(error) from None
        return bool(self._file)

    def pixels(self) -> MatLike | None:
        return cv2.imdecode(np.frombuffer(self._file, np.uint8), cv2.IMREAD_COLOR)

    def close(self) -> None:
        self._closing.close()


def jpegs_in(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Found by JPEG's own markers, since cameras get multipart's boundaries and lengths wrong."""
    received = bytearray()
    for chunk in chunks:
        received += chunk
        while (start := received.find(START)) >= 0 and (end := _end_of(received, start)):
            yield bytes(received[start:end])
            del received[:end]
        if len(received) > MOST_BYTES:
            raise CameraError("The stream holds no JPEG frames.")


def _end_of(received: bytearray, start: int) -> int | None:
    """Steps over the headers, which may hold a thumbnail with an end of its own."""
    at = start + 2
    while at + 4 <= len(received) and received[at] == 0xFF and received[at : at + 2] != SCAN:
        padded = received[at + 1] == 0xFF
        at += 1 if padded else 2 + int.from_bytes(received[at + 2 : at + 4])
    end = received.find(END, at)
    return end + 2 if end >= 0 else None
