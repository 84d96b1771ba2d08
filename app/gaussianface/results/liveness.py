"""The outcome of a liveness check, and how the frames of a try were used."""

from typing import Any, Literal

from pydantic import Field

from gaussianface.results.base import Result
from gaussianface.results.faces import Face

MAX_FRAMES = 5
DIFFERENT_PEOPLE = "different_people"


def absent_if_none() -> Any:
    """A field that replies leave out unless it has a value."""
    return Field(default=None, exclude_if=lambda value: value is None)


class Frames(Result):
    sent: int
    used: int
    """Those that show a face and, if liveness was checked, passed it."""
    best: int
    """The clearest of those, which `face` describes, counting from 0."""


class Liveness(Result):
    """Whether the camera saw a person, and not a print or a screen."""

    live: bool
    """Act on this field. It is also false if the frames show different people."""
    score: float
    """From 0 to 1, higher if live; of several frames, the median. It is not a probability."""
    threshold: float
    face: Face
    warnings: list[str]
    frames: Frames | None = absent_if_none()
    """Only when several were sent."""
    image: Literal["image_a", "image_b"] | None = absent_if_none()
    """Only for a pair: which photo was checked."""

    def __bool__(self) -> bool:
        """`if verifier.liveness(frame):` must not pass a print."""
        return self.live
