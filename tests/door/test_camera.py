import time
from contextlib import closing, contextmanager

import numpy as np
import pytest

from cameras import mjpeg, with_noise, write_clip
from gaussianface.door import camera as module
from gaussianface.door.camera import Camera, Lag, set_up_opencv
from servers import PATIENCE, eventually, free_port


def grey(level):
    return np.full((120, 160, 3), level, np.uint8)


@contextmanager
def watching(source):
    set_up_opencv()
    with closing(Camera(source)) as camera:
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
        before = camera.next_frame(PATIENCE).connection
        pauses.append(1.5)
        eventually(lambda: camera.fault == "camera_down")
        assert camera.next_frame(PATIENCE).connection > before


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
        assert (camera.ended, camera.unplayable, camera.frames_read) == (True, False, 9)


def test_lag_grows_with_a_backlog_but_not_with_a_slow_clock():
    lag = Lag()
    assert max(lag.after(1000 + second, second * 0.9998) for second in range(86400)) < 0.1
    assert lag.after(1000 + 86405, 86400 * 0.9998) == pytest.approx(5, abs=0.1)
