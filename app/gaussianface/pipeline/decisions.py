"""The one place that turns a comparison into a decision, for pairs, subjects and searches."""

import math
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from gaussianface.gp.posterior import Latent
from gaussianface.methods.calibration import Calibration
from gaussianface.pipeline.rates import extended_threshold, rate_for_each, search_threshold
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results import Face, Judgement
from gaussianface.results.verdicts import ThresholdBasis

STRICTER = (10, 100, 1000)

Judged = TypeVar("Judged", bound=Judgement, covariant=True)


class Threshold(NamedTuple):
    """The score that one face must reach."""

    fmr: float
    """The false-match rate that it holds for that face, against all whom it is compared with."""
    score: float
    basis: ThresholdBasis
    stricter: tuple[float, ...]
    """The scores at a rate 10, 100 and 1,000 times stricter. Similarities are graded by them."""


class JudgedFace(NamedTuple, Generic[Judged]):
    face: Face
    verdict: Judged | None = None
    """None if the face was not compared, because the rate could not cover one more face."""
    stricter_thresholds: tuple[float, ...] = ()


def threshold_for(calibration: Calibration, fmr: float, subjects: int = 1) -> Threshold:
    """The threshold for one face against this many people. Raises if the rate is unsupported."""
    score, rate = search_threshold(calibration, fmr, subjects), rate_for_each(fmr, subjects)
    stricter = tuple(extended_threshold(calibration, rate / times) for times in STRICTER)
    return Threshold(fmr, score, calibration.basis(score), stricter)


def decide(
    latent: Latent, threshold: Threshold, probe: FaceTemplate, *warnings: str
) -> dict[str, Any]:
    """The fields of a `Judgement`, except `method` and `model`, for one comparison of `probe`.

    The probe's `denial` stands whatever the score. `warnings` are added to the probe's own.
    """
    score = latent.score.item()
    by_score = "match" if score >= threshold.score else "no_match" if score < 0 else "uncertain"
    decision = probe.denial or by_score
    return {
        "match": decision == "match",
        "decision": decision,
        "probability": math.erfc(-score / math.sqrt(2)) / 2,
        "variance": latent.variance.item(),
        "score": score,
        "fmr": threshold.fmr,
        "threshold": threshold.score,
        "threshold_basis": threshold.basis,
        "warnings": sorted({*probe.warnings, *warnings}),
        "liveness": probe.liveness,
        "frames": probe.frames,
    }


def only_verdict(judged: Sequence[JudgedFace[Judged]]) -> Judged:
    """The verdict of a try that selected one face. The first face is always compared."""
    verdict = judged[0].verdict
    assert verdict is not None
    return verdict
