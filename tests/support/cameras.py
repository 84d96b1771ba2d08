"""Cameras on loopback: H.264 over RTSP through a real MediaMTX, MJPEG over HTTP, and files."""

import json
import ssl
import threading
import time
from collections import deque
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import numpy as np

from brokers import Daemon, program
from servers import free_port

FPS = 8
USER, PASSWORD = "viewer", "s3cret#word"
NOISE = np.random.default_rng(0).integers(0, 7, (5, 1080, 1), dtype=np.uint8)


def with_noise(pixels, number):
    """No two frames in a row from a real sensor are the same."""
    rows = NOISE[number % len(NOISE), : len(pixels), None]
    return np.minimum(pixels, 240) + rows + np.uint8(number % 7)


def add_h264(container, pixels, fps=FPS, options=None):
    quick = {"preset": "ultrafast", "tune": "zerolatency", "crf": "20", "g": str(fps)}
    stream = container.add_stream("libx264", fps, options or quick)
    stream.height, stream.width = pixels.shape[:2]
    stream.thread_count = 1
    return stream


def write_clip(path, frames, fps=FPS, options=None):
    """`frames` are arrays in BGR."""
    with av.open(str(path), "w") as container:
        stream = add_h264(container, frames[0], fps, options)
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(stream.encode())
    return path


def mediamtx(folder, certificates=None, **more_settings):
    """With a folder of `certificates`, it also serves rtsps:// on its `tls_port`."""
    folder.mkdir(exist_ok=True)
    port, tls_port = free_port(), free_port()
    settings = {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": None},
        **more_settings,
    }
    if certificates:
        settings |= {
            "rtspEncryption": "optional",
            "rtspsAddress": f"127.0.0.1:{tls_port}",
            "rtspServerCert": str(certificates / "broker.crt"),
            "rtspServerKey": str(certificates / "broker.key"),
        }
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    server = Daemon([program("mediamtx"), "mediamtx.yml"], port, folder)
    server.tls_port = tls_port
    return server


class Studio:
    """Films `scene`, a function that returns the picture to show now, in BGR."""

    def __init__(self, scene, fps=FPS):
        self.scene, self.fps, self.noisy = scene, fps, True
        self.url, self.closing = None, threading.Event()

    def frames(self):
        """Each with its number. A slow machine skips frames, and does not fall behind."""
        began, number = time.monotonic(), 0
        while not self.closing.wait(began + number / self.fps - time.monotonic()):
            yield number, with_noise(self.scene(), number) if self.noisy else self.scene()
            number = max(number + 1, int((time.monotonic() - began) * self.fps))


@contextmanager
def filming(server, name, scene, fps=FPS):
    """Publish to MediaMTX, again whenever it restarts. The address lacks its password."""
    studio = Studio(scene, fps)
    studio.url = f"rtsp://{USER}@127.0.0.1:{server.port}/{name}"

    def publish():
        address, options = studio.url.replace(f"{USER}@", ""), {"rtsp_transport": "tcp"}
        while not studio.closing.wait(0.1):
            with (
                suppress(av.FFmpegError),
                av.open(address, "w", "rtsp", container_options=options) as container,
            ):
                stream = add_h264(container, studio.scene(), fps)
                for number, pixels in studio.frames():
                    (frame := av.VideoFrame.from_ndarray(pixels, "bgr24")).pts = number
                    container.mux(stream.encode(frame))

    (thread := threading.Thread(target=publish)).start()
    try:
        yield studio
    finally:
        studio.closing.set()
        thread.join()


@contextmanager
def mjpeg(scene, fps=FPS, slower_by=1, accepts=None, offer="Basic", certificates=None):
    """With `slower_by`, the link is that many times too slow, and the frames queue up.

    `accepts` judges a login's header, and `studio.logins` keeps each one.
    """
    studio = Studio(scene, fps)
    studio.logins = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if login := self.headers["Authorization"]:
                studio.logins.append(login)
            if accepts and not (login and accepts(login)):
                self.send_response(401)
                self.send_header("WWW-Authenticate", offer)
                return self.end_headers()
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            waiting = deque()
            with suppress(OSError):
                for count, (_, pixels) in enumerate(studio.frames()):
                    waiting.append(cv2.imencode(".jpg", pixels)[1].tobytes())
                    if count % slower_by == 0:
                        jpeg = waiting.popleft()
                        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
                        self.wfile.write(head.encode() + b"\r\n\r\n" + jpeg + b"\r\n")
            return None

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificates:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            context.load_cert_chain(certificates / "broker.crt", certificates / "broker.key")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        scheme = "https" if certificates else "http"
        studio.url = f"{scheme}://{USER}@localhost:{server.server_port}/video"
        try:
            yield studio
        finally:
            studio.closing.set()
            server.shutdown()
