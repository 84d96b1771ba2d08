"""Read a stream, a device or a file on a thread, and hand out only its newest frame."""

import math
import threading
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Literal

import cv2
from cv2.typing import MatLike

from gaussianface.door.camera.capture import Capture
from gaussianface.door.camera.frames import Frame
from gaussianface.door.camera.mjpeg import open_http
from gaussianface.door.camera.rtsp import open_rtsp
from gaussianface.door.camera.stream import CameraError, LoginError, Stream
from gaussianface.door.settings import DoorSettings

REOPEN_SECONDS = 1
# Cameras lock a client out after about five wrong passwords in half an hour.
LOGIN_PAUSES = (120, 600, 1800)
STALE_SECONDS = 3  # A stream that pauses or falls behind for longer is opened afresh.
# A frame without a time may be as old as its connection, which is therefore renewed this often.
RENEW_TO_JUDGE_SECONDS, RENEW_TO_WATCH_SECONDS = 1.5, 10
FROZEN_SECONDS = 10
CLOCK_DRIFT = 0.001  # Seconds a second, by which a camera's clock may run slow.
USUAL_FPS = 25  # For a file whose frames have no times.
# An infrared lamp may light only every other frame. An unlit one has this share of the light.
UNLIT_SHARE, MOST_UNLIT_IN_A_ROW = 0.25, 3
NO_VIDEO = "No frame came. Check that `camera` names a video, in H.264, H.265 or MJPEG."


class Lag:
    """How far a stream has fallen behind the least delay that it has had, in seconds."""

    def __init__(self) -> None:
        self._least = math.inf

    def after(self, arrived: float, stamped: float) -> float:
        delay = arrived * (1 - CLOCK_DRIFT) - stamped
        self._least = min(self._least, delay)
        return delay - self._least


class Camera:
    """A file plays once, at its own speed, from the first request for a frame."""

    def __init__(self, settings: DoorSettings) -> None:
        self._settings, self._source = settings, settings.source
        self.is_file = isinstance(self._source, Path) and self._source.is_file()
        self.ended = False
        """Whether a file has played to its end, or cannot be played."""
        self.problem: str | None = None
        """What to fix, if the last attempt to open the camera gave no frame."""
        self.frames_read = 0
        self._arrived = self._delivered = self._changed = self._after = -math.inf
        self._since: float | None = None
        self._breaks = self._unlit = self._refused_logins = 0
        self._light = 0.0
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

    def next_frame(
        self, timeout: float = STALE_SECONDS, after: float = -math.inf, since: float | None = None
    ) -> Frame | None:
        """The first frame to arrive after this call and the time `after`, or None if none does.

        Give `since` for a frame that will be judged. It is then sure to have been taken since.
        """
        with self._delivery:
            self._frame, self._after, self._since = None, after, since
            self._wanted.set()
            self._delivery.wait_for(lambda: self._frame or self.ended, timeout)
            frame, self._frame = self._frame, None
        return frame

    def _run(self) -> None:
        if self.is_file:
            self._wanted.wait()
        while not self._closing.is_set():
            pause = self._connect_and_read()
            if pause is None:
                continue
            self._arrived, self._breaks = -math.inf, self._breaks + 1
            if self.is_file:
                break
            self._closing.wait(pause)
        with self._delivery:
            self.ended = True
            self._delivery.notify_all()

    def _connect_and_read(self) -> float | None:
        """Returns how long to wait after a break, or None if the connection is only renewed."""
        read_before, opened = self.frames_read, time.monotonic()
        try:
            with closing(self._open()) as stream:
                self._refused_logins = 0
                if self._read(stream, opened):
                    return None
            if self.frames_read == read_before and not self._closing.is_set():
                self.problem = NO_VIDEO
        except LoginError as error:
            self.problem, self._refused_logins = str(error), self._refused_logins + 1
            return LOGIN_PAUSES[: self._refused_logins][-1]
        except CameraError as error:
            self.problem = str(error)
        except cv2.error:
            self.problem = NO_VIDEO
        return REOPEN_SECONDS

    def _open(self) -> Stream:
        if not isinstance(self._source, str):
            return Capture(self._source)
        connect = open_rtsp if self._source.startswith("rtsp") else open_http
        return connect(self._source, self._settings.camera_ca)

    def _read(self, stream: Stream, opened: float) -> bool:
        """Returns True to renew the connection, and False if its frames end or are old."""
        lag, first = Lag(), self.frames_read
        while not self._closing.is_set() and stream.grab():
            now, stamp = time.monotonic(), stream.stamp
            if self.is_file:
                self._closing.wait(opened + (stamp or self.frames_read / USUAL_FPS) - now)
                now, delay = time.monotonic(), 0.0
            elif stamp is None:
                delay = now - opened
            elif (delay := lag.after(now, stamp)) > STALE_SECONDS:
                return False
            if self._arrived == -math.inf:
                self._changed = now
            elif now - self._arrived > STALE_SECONDS and not self.is_file:
                return False
            self._arrived, self.problem = now, None
            self.frames_read += 1
            with self._delivery:  # So that the request cannot change meanwhile.
                if not self._wanted.is_set() or now < self._after:
                    continue
                since = self._since
                too_early = since is not None and now - delay < since
                longest = RENEW_TO_WATCH_SECONDS if since is None else RENEW_TO_JUDGE_SECONDS
                # A camera that is slow to answer may use its first frame, which waited in no queue.
                overdue = delay > (longest if self.frames_read > first + 1 else STALE_SECONDS)
                if stamp is None and (too_early or overdue):
                    return True
                if not too_early and (pixels := stream.pixels()) is not None:
                    self._deliver(Frame(pixels, now, delay, self._breaks))
        return False

    def _deliver(self, frame: Frame) -> None:
        light = cv2.mean(frame.thumbnail)[0]
        unlit = light < UNLIT_SHARE * self._light and self._unlit < MOST_UNLIT_IN_A_ROW
        self._unlit = self._unlit + 1 if unlit else 0
        if unlit:
            return
        last, self._last_pixels, self._light = self._last_pixels, frame.pixels, light
        repeated = last is not None and _same(last, frame.pixels)
        if not repeated:
            self._changed = frame.time
        self._delivered = frame.time
        self._frame = replace(
            frame, pixels=corrected(frame.pixels, self._settings), repeated=repeated
        )
        self._wanted.clear()
        self._delivery.notify_all()


def corrected(pixels: MatLike, settings: DoorSettings) -> MatLike:
    """The picture as the scene is: neither mirrored nor squeezed."""
    if settings.mirrored:
        pixels = cv2.flip(pixels, 1)
    if settings.aspect:
        pixels = cv2.resize(pixels, (round(len(pixels) * settings.aspect), len(pixels)))
    return pixels


def _same(a: MatLike, b: MatLike) -> bool:
    """A few rows are compared first, since they nearly always differ."""
    return a.shape == b.shape and not any(
        cv2.norm(a[::step], b[::step], cv2.NORM_INF) for step in (32, 1)
    )
