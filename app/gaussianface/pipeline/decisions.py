"""The one place that turns a comparison into a decision, for pairs, subjects and searches."""

import math
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from gaussianface.decision.curve import Curve
from gaussianface.gp.posterior import Latent
from gaussianface.pipeline.rates import extended_threshold, rate_for_each, search_threshold
from gaussianface.pipeline.site_tail import SiteTail
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results import Face, Judgement
from gaussianface.results.verdicts import ThresholdBasis

LIKELIER_ANOTHER = "likelier_another_subject"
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
    site_margin: float
    """How far the site's own scores raised `score`."""


class JudgedFace(NamedTuple, Generic[Judged]):
    face: Face
    verdict: Judged | None = None
    """None if the face was not compared, because the rate could not cover one more face."""
    stricter_thresholds: tuple[float, ...] = ()


def threshold_for(
    calibration: Curve, fmr: float, subjects: int = 1, tails: Sequence[SiteTail] = ()
) -> Threshold:
    """The threshold for one face against this many people. Raises if the rate is unsupported.

    `tails` are what the site has measured. They can raise the bundle's threshold, and not lower it.
    """
    own, rate = search_threshold(calibration, fmr, subjects), rate_for_each(fmr, subjects)
    score = max([own, *(tail.threshold(rate) for tail in tails)])
    stricter = tuple(estimated_threshold(calibration, rate / times, tails) for times in STRICTER)
    basis: ThresholdBasis = "extrapolated" if score > own else calibration.basis(own)
    return Threshold(fmr, score, basis, stricter, score - own)


def estimated_threshold(calibration: Curve, rate: float, tails: Sequence[SiteTail]) -> float:
    """The threshold for one comparison at any rate, even one that the bundle does not support.

    It is for checks beside the verdict, and never decides by itself that a try matches.
    """
    return max([extended_threshold(calibration, rate), *(tail.threshold(rate) for tail in tails)])


def with_one_chance(
    probes: Sequence[FaceTemplate], latents: Sequence[Latent], threshold: Threshold
) -> list[FaceTemplate]:
    """The probes, none of them live if one that scores as the reference's person is not.

    Four sizes of one print in a frame would otherwise have four chances at the liveness check.
    """
    for probe, latent in zip(probes, latents, strict=True):
        if probe.denial == "not_live" and latent.score.item() >= threshold.score:
            return [each.as_not_live() for each in probes]
    return list(probes)


def decide(
    latent: Latent, threshold: Threshold, probe: FaceTemplate, *warnings: str
) -> dict[str, Any]:
    """The fields of a `Judgement`, except `method` and `model`, for one comparison of `probe`.

    `warnings` are added to the probe's own. Two things deny whatever the score: the probe's
    `denial`, and the warning `LIKELIER_ANOTHER`. A probe with `overlooked_damage` is `uncertain`
    unless it would also match at a rate that many powers of ten stricter.
    """
    score = latent.score.item()
    by_score = "match" if score >= threshold.score else "no_match" if score < 0 else "uncertain"
    decade = (threshold.stricter[2] - threshold.stricter[0]) / 2
    if 0 <= score - threshold.score < probe.overlooked_damage * decade:
        by_score, warnings = "uncertain", (*warnings, "low_information")
    decision = probe.denial or ("no_match" if LIKELIER_ANOTHER in warnings else by_score)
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
