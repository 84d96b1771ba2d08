"""Streams, devices and files that OpenCV reads."""

import os
import ssl
import threading
import time
from pathlib import Path

import cv2
from cv2.typing import MatLike

from gaussianface.door.camera.stream import OPEN_SECONDS, READ_SECONDS

OPTIONS = "OPENCV_FFMPEG_CAPTURE_OPTIONS"
MOTION_JPEG = cv2.VideoWriter.fourcc(*"MJPG")
_naming_an_authority = threading.Lock()


def set_up_opencv() -> None:
    """Call this before any camera is opened."""
    # Both libraries quote a stream's address, with its password, in their messages.
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    # Otherwise one camera that does not answer keeps all the others from opening.
    os.environ["OPENCV_FFMPEG_IS_THREAD_SAFE"] = "1"
    # Over UDP, a lost packet smears the picture until the next key frame. And measuring the frame
    # rate would hold up each connection for 20 frames.
    os.environ.setdefault(OPTIONS, "rtsp_transport;tcp|fpsprobesize;0")
    cv2.setNumThreads(1)


class Capture:
    """A `Stream`. Every frame is decoded, as video needs, but few are turned into pixels."""

    def __init__(self, source: str | int | Path, authority: Path | None = None) -> None:
        self._is_device = not (isinstance(source, str) or Path(str(source)).is_file())
        if isinstance(source, int):
            self._capture = cv2.VideoCapture(source)
        elif self._is_device:
            self._capture = cv2.VideoCapture(str(source), cv2.CAP_V4L2)
        elif str(source).startswith(("rtsps:", "https:")):
            self._capture = _open_over_tls(str(source), authority)
        else:
            self._capture = _open(str(source))
        is_motion_jpeg = self._capture.get(cv2.CAP_PROP_FOURCC) == MOTION_JPEG
        self._times_are_made_up = is_motion_jpeg and str(source).startswith(("http:", "https:"))

    def grab(self) -> bool:
        return self._capture.grab()

    @property
    def stamp(self) -> float | None:
        if self._is_device:  # Its driver keeps only a few frames, and drops the rest.
            return time.monotonic()
        return None if self._times_are_made_up else self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000

    def pixels(self) -> MatLike | None:
        converted, pixels = self._capture.retrieve()
        return pixels if converted else None

    def close(self) -> None:
        self._capture.release()


def _open(source: str) -> cv2.VideoCapture:
    options = [
        *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 1000 * OPEN_SECONDS),
        *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, 1000 * READ_SECONDS),
        *(cv2.CAP_PROP_N_THREADS, 1),  # Each further thread holds one frame back.
    ]
    return cv2.VideoCapture(source, cv2.CAP_FFMPEG, options)


def _open_over_tls(url: str, authority: Path | None) -> cv2.VideoCapture:
    """OpenCV's wheel trusts nobody, and takes FFmpeg's options only from the environment."""
    file = str(authority or ssl.get_default_verify_paths().cafile)
    with _naming_an_authority:
        usual = os.environ[OPTIONS]
        os.environ[OPTIONS] = f"{usual}|tls_verify;1|ca_file;'{file}'"
        try:
            return _open(url)
        finally:
            os.environ[OPTIONS] = usual
