"""Read a stream, a device or a file on a thread, and hand out only its newest frame."""

import math
import os
import threading
import time
from pathlib import Path
from typing import Literal

import cv2
from cv2.typing import MatLike

from gaussianface.door.frames import Frame

OPEN_SECONDS, READ_SECONDS, REOPEN_SECONDS = 8, 5, 1
STALE_SECONDS = 3  # A stream that pauses or falls behind for longer is opened afresh.
FROZEN_SECONDS = 10
CLOCK_DRIFT = 0.001  # Seconds a second, by which a camera's clock may run slow.
USUAL_FPS = 25  # For a file whose frames have no times.


def set_up_opencv() -> None:
    """Call this before any camera is opened."""
    # Both libraries quote a stream's address, with its password, in their messages.
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    # Otherwise one camera that does not answer keeps all the others from opening.
    os.environ["OPENCV_FFMPEG_IS_THREAD_SAFE"] = "1"
    # Over UDP, a lost packet smears the picture until the next key frame. And measuring the frame
    # rate would hold up each connection for 20 frames.
    os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", "rtsp_transport;tcp|fpsprobesize;0")
    cv2.setNumThreads(1)


class Lag:
    """How far a stream has fallen behind the least delay that it has had, in seconds."""

    def __init__(self) -> None:
        self._least = math.inf

    def after(self, arrived: float, stamped: float) -> float:
        delay = arrived * (1 - CLOCK_DRIFT) - stamped
        self._least = min(self._least, delay)
        return delay - self._least


class Camera:
    """Every frame is decoded, as video needs. Only those asked for are turned into pixels.

    A file plays once, at its own speed, from the first request for a frame.
    """

    def __init__(self, source: str | int | Path) -> None:
        self._source = source
        self.is_file = isinstance(source, Path) and source.is_file()
        self.ended = False
        """Whether a file has played to its end, or cannot be played."""
        self.unplayable = False
        self.frames_read = 0
        self._arrived = self._delivered = self._changed = -math.inf
        self._connection = 0
        self._last_pixels: MatLike | None = None
        self._delivery = threading.Condition()
        self._frame: Frame | None = None
        self._wanted, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="camera")

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._wanted.set()
        self._thread.join()

    @property
    def fault(self) -> Literal["camera_down", "camera_frozen"] | None:
        if time.monotonic() - self._arrived > STALE_SECONDS:
            return "camera_down"
        return "camera_frozen" if self._delivered - self._changed > FROZEN_SECONDS else None

    def next_frame(self, timeout: float = STALE_SECONDS) -> Frame | None:
        """The first frame to arrive after this call, or None if none does in time."""
        with self._delivery:
            self._frame = None
            self._wanted.set()
            self._delivery.wait_for(lambda: self._frame or self.ended, timeout)
            frame, self._frame = self._frame, None
        return frame

    def _run(self) -> None:
        if self.is_file:
            self._wanted.wait()
        while not self._closing.is_set():
            capture = self._open()
            try:
                self._connection += 1
                self._read(capture)
            except cv2.error:
                pass  # As for any other break in the stream.
            finally:
                self._arrived = -math.inf
                capture.release()
            if self.is_file:
                self.unplayable = not (self.frames_read or self._closing.is_set())
                break
            self._closing.wait(REOPEN_SECONDS)
        with self._delivery:
            self.ended = True
            self._delivery.notify_all()

    def _open(self) -> cv2.VideoCapture:
        source = self._source
        if isinstance(source, int):
            return cv2.VideoCapture(source)
        if isinstance(source, Path) and not self.is_file:
            return cv2.VideoCapture(str(source), cv2.CAP_V4L2)
        options = [
            *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 1000 * OPEN_SECONDS),
            *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, 1000 * READ_SECONDS),
            *(cv2.CAP_PROP_N_THREADS, 1),  # Each further thread holds one frame back.
        ]
        return cv2.VideoCapture(str(source), cv2.CAP_FFMPEG, options)

    def _read(self, capture: cv2.VideoCapture) -> None:
        """Returns when the frames end, or can no longer be trusted to be recent."""
        # MJPEG carries no times, so FFmpeg makes them up.
        has_times, lag = str(self._source).startswith("rtsp"), Lag()
        began = time.monotonic()
        while not self._closing.is_set() and capture.grab():
            now, stamped = time.monotonic(), capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if self.is_file:
                self._closing.wait(began + (stamped or self.frames_read / USUAL_FPS) - now)
                now = time.monotonic()
            elif STALE_SECONDS < now - self._arrived < math.inf:
                return
            if has_times and lag.after(now, stamped) > STALE_SECONDS:
                return
            if self._arrived == -math.inf:
                self._changed = now
            self._arrived = now
            self.frames_read += 1
            if self._wanted.is_set():
                self._deliver(capture)

    def _deliver(self, capture: cv2.VideoCapture) -> None:
        converted, pixels = capture.retrieve()
        if not converted:
            return
        last, self._last_pixels = self._last_pixels, pixels
        repeated = last is not None and _same(last, pixels)
        if not repeated:
            self._changed = self._arrived
        self._delivered = self._arrived
        with self._delivery:
            self._wanted.clear()
            self._frame = Frame(pixels, self._arrived, self._connection, repeated)
            self._delivery.notify_all()


def _same(a: MatLike, b: MatLike) -> bool:
    """A few rows are compared first, since they nearly always differ."""
    return a.shape == b.shape and not any(
        cv2.norm(a[::step], b[::step], cv2.NORM_INF) for step in (32, 1)
    )
