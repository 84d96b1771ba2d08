"""`door --check`: try the broker, each key and each camera, and say what to fix."""

import json
import statistics
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from ipaddress import ip_address
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from gaussianface.client import Client, ServiceError
from gaussianface.door.broker import BrokerError, Connection, topic
from gaussianface.door.camera import OPEN_SECONDS, READ_SECONDS, Camera, set_up_opencv
from gaussianface.door.door import client_for
from gaussianface.door.presence import size_of
from gaussianface.door.settings import DoorSettings, SiteSettings
from gaussianface.models.shipped import shipped_folder
from gaussianface.results import Face
from gaussianface.results.faces import SMALL_SIZE
from gaussianface.results.keys import CurrentKey

WATCH_SECONDS, LOOK_SECONDS, LEAST_LOOKS, ENOUGH_FACES = 8, 0.2, 3, 10
LEAST_FPS = 5  # A brisk turn needs this many frames a second to show its path.
ADVICE = {
    "small_face": f"The face is too small: it needs {SMALL_SIZE} pixels. Move the camera nearer, "
    "zoom in, or use its main stream.",
    "dark": "The face is too dark. Light it from the front, and keep windows out of the picture.",
    "overexposed": "The face is too bright. Lower the camera's exposure.",
    "blurred": "The face is blurred. Clean and focus the lens, or add light.",
    "turned_away": "The face is seen from the side. Put the camera where people look.",
    "steep": "The view is too steep. Put the camera at eye level.",
    "rotated": "The face is on its side. Rotate the picture in the camera's settings.",
    "cut_off": "The face is cut off by the picture's edge. Aim the camera at it.",
}


class Finding(NamedTuple):
    level: Literal["ok", "note", "FIX"]
    text: str


def check_site(site: SiteSettings) -> Iterator[tuple[str, Finding]]:
    """Each finding, with the name of its setting. It makes no try and publishes no event."""
    set_up_opencv()
    yield from (("mqtt", finding) for finding in _check_broker(site))
    if (url := urlsplit(site.service)).scheme == "http" and not _is_local(url.hostname):
        yield "service", Finding("note", "Keys and frames cross the network unencrypted.")
    for name, settings in site.doors.items():
        with client_for(site.service, settings) as client:
            try:
                for finding in _check_key(client, settings):
                    yield f"doors.{name}.key", finding
                for finding in _check_camera(client, settings):
                    yield f"doors.{name}.camera", finding
            except ServiceError as error:
                refused = error.code in ("unauthorized", "forbidden")
                yield f"doors.{name}.key" if refused else "service", Finding("FIX", error.detail)
                for finding in _check_camera(None, settings):
                    yield f"doors.{name}.camera", finding


def _check_broker(site: SiteSettings) -> Iterator[Finding]:
    if not site.mqtt:
        yield Finding("ok", "No broker is set, so events go to standard output.")
        return
    retained: list[str] = []
    try:
        with closing(Connection(site)) as connection:
            for door in site.doors:
                connection.store(topic(door, "prompt"), "", retain=False)
                connection.subscribe(
                    topic(door, "badge"), lambda m: retained.append(m.topic) if m.retain else None
                )
            connection.ping()
    except BrokerError as error:
        yield Finding("FIX", str(error))
        return
    yield Finding("ok", "The broker accepts the doors.")
    for name in retained:
        yield Finding("FIX", f"{name} holds a retained badge. Doors ignore a reader that retains.")
    with suppress(BrokerError), closing(Connection(site, anonymous=True)) as connection:
        connection.store(topic(next(iter(site.doors)), "prompt"), "", retain=False)
        yield Finding(
            "note" if _is_local(site.broker.hostname) or site.mqtt_certificate else "FIX",
            "The broker lets a client without a password write to the doors' topics. Whoever can "
            "publish an event can open the door, so give it passwords and access rules.",
        )
    if site.broker.scheme == "mqtt" and not _is_local(site.broker.hostname):
        yield Finding("note", "Passwords and events cross the network unencrypted. Use mqtts://.")


def _check_key(client: Client, settings: DoorSettings) -> Iterator[Finding]:
    key = client.whoami()
    problems = [Finding("FIX", text) for text in _faults_of(key, settings)]
    if settings.liveness == "frame":
        shipped = shipped_folder("model_store") / "liveness" / "liveness.json"
        uncalibrated = None, json.loads(shipped.read_bytes())["threshold"]
        if client.model().liveness_threshold in uncalibrated:
            advice = 'liveness = "frame" needs a model from `gaussianface calibrate-liveness`.'
            problems.append(Finding("FIX", advice))
    yield from problems or [Finding("ok", "The service accepts the key, and it fits the door.")]
    challenges = settings.liveness in ("turn", "prompts")
    could_be = {"badge_only": settings.badge, "challenge_only": challenges}
    if unset := [name for name, fits in could_be.items() if fits and not getattr(key, name)]:
        yield Finding("note", f"The key is wider than it need be: set {' and '.join(unset)}.")
    if settings.liveness == "off":
        yield Finding("note", 'With liveness = "off", a photo of the owner opens the door.')


def _faults_of(key: CurrentKey, settings: DoorSettings) -> Iterator[str]:
    if key.role != "door":
        yield (
            f"The key is too wide: with the role {key.role}, whoever takes it from this machine "
            "can enrol themselves. Give the door a key with the role door."
        )
    if key.badge_only and not settings.badge:
        yield "The key is badge_only, but this door searches."
    if key.challenge_only and settings.liveness in ("frame", "off"):
        yield "The key is challenge_only, but this door runs no challenge."
    if settings.fmr and key.max_fmr and settings.fmr > key.max_fmr:
        yield f"The key allows no `fmr` above {key.max_fmr:g}."


def _check_camera(client: Client | None, settings: DoorSettings) -> Iterator[Finding]:
    """Without `client`, it checks the stream but no face."""
    with closing(Camera(settings.source)) as camera:
        camera.start()
        if not (first := camera.next_frame(OPEN_SECONDS + READ_SECONDS)):
            yield Finding("FIX", "No frame came. Check its address, its user and its password.")
            return
        frames_before, last, changed, looks = camera.frames_read, first, False, 0
        faces: list[Face] = []
        while looks < LEAST_LOOKS or (
            client and last.time - first.time < WATCH_SECONDS and len(faces) < ENOUGH_FACES
        ):
            time.sleep(LOOK_SECONDS)
            if not (frame := camera.next_frame()):
                break
            last, changed, looks = frame, changed or not frame.repeated, looks + 1
            fps = (camera.frames_read - frames_before) / (last.time - first.time)
            faces += client.detect(frame.jpeg())[:1] if client else []
    if not looks:
        yield Finding("FIX", "Only one frame came. A door needs a stream, and not a snapshot.")
        return
    height, width = first.pixels.shape[:2]
    yield Finding("ok", f"It sends {width} x {height} pixels, about {fps:.0f} times a second.")
    if not changed:
        yield Finding("FIX", "The picture is frozen: every frame is the same.")
    if round(fps) < LEAST_FPS and settings.liveness in ("turn", "prompts"):
        yield Finding("FIX", f"To follow a turn, it must send {LEAST_FPS} frames a second or more.")
    if client:
        yield from judge_faces(faces, settings)


def judge_faces(faces: list[Face], settings: DoorSettings) -> list[Finding]:
    """What is wrong with most of these views of the nearest person."""
    if not faces:
        advice = "No face was seen. Stand at the door in good light, and run this again."
        return [Finding("FIX", advice)]
    faults = [
        advice
        for code, advice in ADVICE.items()
        if sum(code in face.warnings for face in faces) > len(faces) / 2
    ]
    size = max(map(size_of, faces))
    if not settings.badge and size < settings.near:
        faults.append(f"The face is too small to start a visit. Set `near` below {size:.2f}.")
    width = statistics.median(face.quality.size for face in faces)
    fine = Finding("ok", f"The face is clear, and {width:.0f} pixels wide.")
    return [Finding("FIX", text) for text in faults] or [fine]


def _is_local(host: str | None) -> bool:
    with suppress(ValueError):
        return ip_address(host or "").is_loopback
    return host == "localhost"
