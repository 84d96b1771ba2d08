"""Ask the service whether a door's key fits the door, and is no wider than it need be."""

from collections.abc import Iterator

from gaussianface.client import Client
from gaussianface.door.checks.findings import Finding
from gaussianface.door.settings import DoorSettings
from gaussianface.liveness import withdrawn
from gaussianface.results.keys import CurrentKey


def check_key(client: Client, settings: DoorSettings) -> Iterator[Finding]:
    key = client.whoami()
    problems = [Finding("FIX", text) for text in _faults_of(key, settings)]
    uncalibrated = None, withdrawn.THRESHOLD
    if settings.liveness == "frame" and client.model().liveness_threshold in uncalibrated:
        advice = 'liveness = "frame" needs a model from `gaussianface calibrate-liveness`.'
        problems.append(Finding("FIX", advice))
    yield from problems or [Finding("ok", "The service accepts the key, and it fits the door.")]
    could_be = {"badge_only": settings.badge, "challenge_only": settings.runs_challenges}
    if unset := [name for name, fits in could_be.items() if fits and not getattr(key, name)]:
        yield Finding("note", f"The key is wider than it need be: set {' and '.join(unset)}.")
    if settings.liveness == "off":
        yield Finding("note", 'With liveness = "off", a photo of the owner opens the door.')
    elif not settings.stops_videos and not settings.checks_scene:
        yield Finding("note", "Without the scene check, a video of the owner can open the door.")


def _faults_of(key: CurrentKey, settings: DoorSettings) -> Iterator[str]:
    if key.role != "door":
        yield (
            f"The key is too wide: with the role {key.role}, whoever takes it from this machine "
            "can enrol themselves. Give the door a key with the role door."
        )
    if key.badge_only and not settings.badge:
        yield "The key is badge_only, but this door searches."
    if key.challenge_only and not settings.runs_challenges:
        yield "The key is challenge_only, but this door runs no challenge."
    if settings.fmr and key.max_fmr and settings.fmr > key.max_fmr:
        yield f"The key allows no `fmr` above {key.max_fmr:g}."
