"""The outcome of comparing two faces."""

from typing import Literal, TypeAlias

from gaussianface.results.base import Result
from gaussianface.results.faces import FacePair
from gaussianface.results.liveness import Frames, Liveness, absent_if_none

Decision: TypeAlias = Literal["match", "no_match", "uncertain", "not_live"]
ThresholdBasis: TypeAlias = Literal["measured", "extrapolated"]


class HeatMap(Result):
    """How well the faces agree, place by place, on the 120 x 150 aligned crop."""

    side: int
    """Each patch is a square of this many pixels."""
    x: list[int]
    """The left edge of each column of patches."""
    y: list[int]
    """The top edge of each row."""
    agreement: list[list[float]]
    """By row, then column: the log likelihood ratio of one person against two."""


class Judgement(Result):
    """The fields shared by the verdicts on a pair, on a subject and on a search."""

    match: bool
    """Whether `decision` is `match`. Act on this field."""
    decision: Decision
    """`match` at or above the threshold, `no_match` below probability 0.5, else `uncertain`.

    Whatever the score, a failed liveness check gives `not_live`, and frames of different people
    never match.
    """
    probability: float | None
    """That both photos show one person, at even prior odds: Φ(score)."""
    variance: float | None
    """The predictive variance of the latent function."""
    score: float | None
    """The latent mean divided by √(1 + variance)."""
    fmr: float
    """The false-match rate that was asked for."""
    threshold: float
    """The score at which that rate holds; never below 0."""
    threshold_basis: ThresholdBasis = "measured"
    """`extrapolated` if the rate is too low to count, and comes from a fitted tail."""
    method: str
    model: str
    """The bundle's name and content hash."""
    warnings: list[str]
    """Codes such as `multiple_faces`, `small_face` and `blurred`, for any photo sent."""
    liveness: Liveness | None = absent_if_none()
    """Only when it was checked."""
    frames: Frames | None = absent_if_none()
    """Only when several were sent."""

    def __bool__(self) -> bool:
        """`if verifier.verify(a, b):` must not open a door for a stranger."""
        return self.match


class Verdict(Judgement):
    """Whether two photos show one person."""

    probability: float
    variance: float
    score: float
    faces: FacePair
    heat_map: HeatMap | None = absent_if_none()
    """Only when `explain` is asked for."""
