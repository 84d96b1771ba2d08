"""What the verifier returns, in Python and as JSON."""

import math
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from gaussianface.bundle import Bundle
from gaussianface.gp.posterior import Latent
from gaussianface.imaging.decode import Photo
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.landmarks import LANDMARK_NAMES
from gaussianface.imaging.quality import Quality

LISTED_RATES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6)


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


class Box(Result):
    x: int
    y: int
    width: int
    height: int


class Landmarks(Result):
    """Points as [x, y]. Left and right are the viewer's."""

    left_eye: tuple[float, float]
    right_eye: tuple[float, float]
    nose: tuple[float, float]
    mouth_left: tuple[float, float]
    mouth_right: tuple[float, float]


class Face(Result):
    """Coordinates are pixels of the image as a viewer shows it, at its full size."""

    box: Box
    landmarks: Landmarks
    quality: Quality

    @classmethod
    def of(cls, found: DetectedFace, quality: Quality, photo: Photo) -> Self:
        corners = (found.centre + np.array([[-0.5], [0.5]]) * found.side) * photo.reduction
        # A reduced photo's last pixel may stand for less than a whole block.
        size = (np.array(photo.pixels.shape[1::-1]) - 1) * photo.reduction + 1
        (left, top), (right, bottom) = np.clip(corners, 0, size).round().tolist()
        landmarks = (found.landmarks * photo.reduction).round(1)
        points = zip(LANDMARK_NAMES, landmarks.tolist(), strict=True)
        box = Box(x=left, y=top, width=right - left, height=bottom - top)
        return cls(box=box, landmarks=Landmarks(**dict(points)), quality=quality)


class FacePair(Result):
    a: Face
    b: Face


class HeatMap(Result):
    """How well the faces' texture agrees, patch by patch, on the 120 x 150 aligned crop."""

    side: int
    """Each patch is a square of this many pixels."""
    x: list[int]
    """The left edge of each column of patches."""
    y: list[int]
    """The top edge of each row."""
    agreement: list[list[float]]
    """By row, then column: the log likelihood ratio of one person against two."""


class Judgement(Result):
    """What every kind of verdict holds."""

    match: bool
    """Whether `decision` is `match`. Act on this field."""
    decision: Literal["match", "no_match", "uncertain"]
    """`match` at or above the threshold, `no_match` below probability 0.5, else `uncertain`."""
    probability: float | None
    """That both photos show one person, at even prior odds: Φ(score)."""
    variance: float | None
    """The predictive variance of the latent function."""
    score: float | None
    """The latent mean divided by √(1 + variance)."""
    fmr: float
    """The false-match rate that was asked for."""
    threshold: float
    """The score at which that rate was measured to hold; never below 0."""
    method: str
    model: str
    """The bundle's name and content hash."""
    warnings: list[str]
    """Codes such as `multiple_faces`, `small_face` and `blurred`, for any photo sent."""

    def __bool__(self) -> bool:
        """`if verifier.verify(a, b):` must not open a door for a stranger."""
        return self.match


class Verdict(Judgement):
    probability: float
    variance: float
    score: float
    faces: FacePair
    heat_map: HeatMap | None = Field(default=None, exclude_if=lambda value: value is None)
    """Only when `explain` is asked for."""


def judge(latent: Latent, threshold: float) -> dict[str, Any]:
    """The fields of a `Judgement` that one comparison decides."""
    score = latent.score.item()
    return {
        "match": score >= threshold,
        "decision": "match" if score >= threshold else "no_match" if score < 0 else "uncertain",
        "probability": math.erfc(-score / math.sqrt(2)) / 2,
        "variance": latent.variance.item(),
        "score": score,
        "threshold": threshold,
    }


class MethodCard(Result):
    min_fmr: float
    """The lowest false-match rate that the calibration supports."""
    thresholds: dict[str, float]
    """The threshold at each round rate."""
    structure: dict[str, int | float | str]
    validation: dict[str, Any]
    """Figures on the people held back in training, who also set the thresholds."""


class ModelCard(Result):
    id: str
    format: int
    methods: list[str]
    default_method: str
    min_fmr: dict[str, float]
    """For each method, the lowest false-match rate that its calibration supports."""
    details: dict[str, MethodCard]
    evaluation: dict[str, Any]
    """Error rates measured on test people; empty until `evaluate --record` has run."""
    training_data: list[dict[str, Any]]
    recipe: dict[str, Any]

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        manifest = bundle.manifest
        details = {
            name: MethodCard(
                min_fmr=calibration.min_fmr,
                thresholds={
                    f"{rate:g}": calibration.threshold(rate)
                    for rate in LISTED_RATES
                    if rate >= calibration.min_fmr
                },
                structure=bundle.methods[name].describe(),
                validation=manifest.validation.get(name, {}),
            )
            for name, calibration in bundle.calibrations.items()
        }
        return cls(
            id=manifest.id,
            min_fmr={name: card.min_fmr for name, card in details.items()},
            details=details,
            **manifest.model_dump(exclude={"name", "validation", "files"}),
        )
