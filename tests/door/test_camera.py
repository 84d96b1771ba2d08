import base64
import hashlib
import itertools
import socketserver
import threading
import time
from contextlib import closing, contextmanager
from urllib.request import parse_http_list, parse_keqv_list

import numpy as np
import pytest
from PIL import Image

from cameras import PASSWORD, USER, filming, mediamtx, mjpeg, with_noise, write_clip
from gaussianface.door.camera import camera as module
from gaussianface.door.camera.camera import Camera, Lag
from gaussianface.door.camera.capture import set_up_opencv
from gaussianface.door.camera.mjpeg import jpegs_in
from gaussianface.door.settings import DoorSettings
from photos import encoded
from servers import PATIENCE, eventually, free_port


def grey(level):
    return np.full((120, 160, 3), level, np.uint8)


@contextmanager
def watching(source, **settings):
    set_up_opencv()
    with closing(
        Camera(DoorSettings.model_validate({"camera": str(source), **settings}))
    ) as camera:
        camera.start()
        yield camera


def test_frames_that_nobody_asks_for_are_skipped():
    with mjpeg(lambda: grey(50), fps=25) as studio, watching(studio.url) as camera:
        assert camera.next_frame(PATIENCE).pixels.mean() < 100
        studio.scene, read = lambda: grey(200), camera.frames_read
        eventually(lambda: camera.frames_read > read + 25)
        assert camera.next_frame(PATIENCE).pixels.mean() > 150


def test_a_picture_that_never_changes_is_frozen(monkeypatch):
    monkeypatch.setattr(module, "FROZEN_SECONDS", 0.5)
    with mjpeg(lambda: grey(50)) as studio, watching(studio.url) as camera:
        studio.noisy = False
        eventually(lambda: camera.next_frame(PATIENCE).repeated and camera.fault == "camera_frozen")
        studio.noisy = True
        eventually(lambda: not camera.next_frame(PATIENCE).repeated and camera.fault is None)


def test_a_stream_that_pauses_is_opened_afresh(monkeypatch):
    monkeypatch.setattr(module, "STALE_SECONDS", 0.5)
    pauses = []
    with (
        mjpeg(lambda: time.sleep(pauses.pop() if pauses else 0) or grey(50)) as studio,
        watching(studio.url) as camera,
    ):
        before = camera.next_frame(PATIENCE).breaks
        pauses.append(1.5)
        eventually(lambda: camera.fault == "camera_down")
        assert camera.next_frame(PATIENCE).breaks > before


def test_a_missing_camera_is_down_and_its_password_is_not_printed(capfd):
    with watching(f"rtsp://me:hunter2@127.0.0.1:{free_port()}/a") as camera:
        assert (camera.next_frame(0.5), camera.fault) == (None, "camera_down")
    assert capfd.readouterr() == ("", "")


def test_a_file_plays_once_and_no_faster_than_it_was_filmed(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", [with_noise(grey(50), n) for n in range(9)], fps=8)
    with watching(clip) as camera:
        began = time.monotonic()
        while camera.next_frame(PATIENCE):
            pass
        assert time.monotonic() - began >= 1
        assert (camera.ended, camera.problem, camera.frames_read) == (True, None, 9)


def test_lag_grows_with_a_backlog_but_not_with_a_slow_clock():
    lag = Lag()
    assert max(lag.after(1000 + second, second * 0.9998) for second in range(86400)) < 0.1
    assert lag.after(1000 + 86405, 86400 * 0.9998) == pytest.approx(5, abs=0.1)


def test_a_slow_link_never_gives_a_frame_that_is_older_than_it_says(monkeypatch):
    """Each frame's grey level tells when it was taken. Its link carries one frame in four."""
    monkeypatch.setattr(module, "RENEW_TO_JUDGE_SECONDS", 0.4)
    began = time.monotonic()

    def scene():
        return grey(100 + int(10 * (time.monotonic() - began)) % 150)

    with mjpeg(scene, fps=40, slower_by=4) as studio, watching(studio.url) as camera:
        studio.noisy = False
        eventually(lambda: camera.frames_read > 15)
        badge, frames = time.monotonic(), []
        while len(frames) < 12:
            frames.append(camera.next_frame(PATIENCE, since=badge))
    for frame in frames:
        age = (int(10 * (frame.time - began)) - (round(frame.pixels.mean()) - 100)) % 150 / 10
        assert frame.taken >= badge
        assert age <= frame.delay + 0.15
    assert np.median([frame.delay for frame in frames]) <= 0.4


def test_the_unlit_frames_of_a_blinking_lamp_are_skipped():
    levels = itertools.cycle([120, 0])
    with mjpeg(lambda: grey(next(levels)), fps=30) as studio, watching(studio.url) as camera:
        eventually(lambda: camera.next_frame(PATIENCE).pixels.mean() > 100)
        assert min(camera.next_frame(PATIENCE).pixels.mean() for _ in range(8)) > 100


def test_a_frame_with_a_thumbnail_is_whole_however_the_stream_is_cut():
    inner = encoded(Image.new("RGB", (8, 8)), "JPEG")
    jpeg = encoded(Image.new("RGB", (32, 32)), "JPEG", exif=b"Exif\0\0" + inner)
    stream = (b"--x\r\nContent-Length: 1\r\n\r\n" + jpeg + b"\r\n") * 3
    for size in (1, 100, len(stream)):
        chunks = (stream[at : at + size] for at in range(0, len(stream), size))
        assert [*jpegs_in(chunks)] == [jpeg] * 3


def test_https_needs_the_cameras_authority(certificates):
    with mjpeg(lambda: grey(50), certificates=certificates) as studio:
        with watching(studio.url) as camera:
            assert "`camera_ca`" in eventually(lambda: camera.problem)
        with watching(studio.url, camera_ca=str(certificates / "ca.crt")) as camera:
            assert camera.next_frame(PATIENCE)


def is_the_password(login):
    return login == "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


def is_its_sha256_digest(login):
    def digest(*parts):
        return hashlib.sha256(":".join(parts).encode()).hexdigest()

    sent = parse_keqv_list(parse_http_list(login.removeprefix("Digest ")))
    return sent["response"] == digest(digest(USER, "r", PASSWORD), "n", digest("GET", "/video"))


@pytest.mark.parametrize(
    ("offer", "accepts"),
    [
        ("Basic", is_the_password),
        ('Digest realm="r", nonce="n", algorithm=SHA-256', is_its_sha256_digest),
    ],
)
def test_a_password_over_http_is_tried_once(monkeypatch, offer, accepts):
    monkeypatch.setattr(module, "REOPEN_SECONDS", 0)
    with mjpeg(lambda: grey(50), accepts=accepts, offer=offer) as studio:
        with watching(studio.url, camera_password="wrong") as camera:
            assert "password" in eventually(lambda: camera.problem)
            assert (camera.next_frame(0.3), len(studio.logins)) == (None, 1)
        with watching(studio.url, camera_password=PASSWORD) as camera:
            assert camera.next_frame(PATIENCE)


@pytest.mark.parametrize(
    ("algorithm", "logins", "cause"), [("MD5", 1, "password"), ("SHA-256", 0, "SHA-256")]
)
def test_an_rtsp_camera_that_refuses_is_named_and_not_pestered(
    monkeypatch, algorithm, logins, cause
):
    monkeypatch.setattr(module, "REOPEN_SECONDS", 0.05)
    tried = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            offer = f'WWW-Authenticate: Digest realm="r", nonce="n", algorithm="{algorithm}"'
            for line in self.rfile:
                tried.extend([line] * line.startswith(b"Authorization"))
                if line == b"\r\n":
                    self.wfile.write(f"RTSP/1.0 401 Unauthorized\r\n{offer}\r\n\r\n".encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with watching(f"rtsp://me:wrong@127.0.0.1:{server.server_address[1]}/a") as camera:
            assert cause in eventually(lambda: camera.problem)
            assert (camera.next_frame(0.3), len(tried)) == (None, logins)
        server.shutdown()


def test_rtsps_with_a_digest_needs_the_cameras_authority(tmp_path, certificates):
    with (
        mediamtx(tmp_path, certificates, rtspAuthMethods=["digest"]) as server,
        filming(server, "a", lambda: grey(50)),
    ):
        url = f"rtsps://{USER}@localhost:{server.tls_port}/a"
        with watching(url, camera_password=PASSWORD) as camera:
            assert "`camera_ca`" in eventually(lambda: camera.problem)
        with watching(
            url, camera_password=PASSWORD, camera_ca=str(certificates / "ca.crt")
        ) as camera:
            assert camera.next_frame(PATIENCE), camera.problem
