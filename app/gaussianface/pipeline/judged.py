"""The faces of a photo, each with its verdict."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from gaussianface.results import Face, Judgement

Judged = TypeVar("Judged", bound=Judgement, covariant=True)


class JudgedFace(NamedTuple, Generic[Judged]):
    face: Face
    verdict: Judged | None = None
    """None if the face was not compared, because the rate could not cover one more face."""
    stricter_thresholds: tuple[float, ...] = ()


def only_verdict(judged: Sequence[JudgedFace[Judged]]) -> Judged:
    """The verdict of a try that selected one face. The first face is always compared."""
    verdict = judged[0].verdict
    assert verdict is not None
    return verdict
