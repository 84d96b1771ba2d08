"""Judge one probe against references. Every verdict, and every check beside one, comes here."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from gaussianface.decision.policy import SURE, Policy
from gaussianface.decision.threshold import Measured, Threshold
from gaussianface.decision.vetoes import LIKELIER_ANOTHER, Probe, Rival, is_anothers
from gaussianface.results.liveness import Frames, Liveness
from gaussianface.results.verdicts import Decision, ThresholdBasis


class Comparison(NamedTuple):
    """How a probe scored against one photo, or against one subject's references."""

    score: float
    variance: float
    rivals: Sequence[Rival] = ()
    """Suspended and expired subjects count, so that they cannot use a colleague's badge."""
    everybody: int = 0
    """Among how many subjects the rivals were sought."""


NOT_COMPARED = Comparison(score=-10.0, variance=0.0)
"""What a ruling reports if there was no comparison. Its probability rounds to 0."""


class VerdictFields(TypedDict):
    """The fields of a `Judgement`, except `method` and `model`."""

    match: bool
    decision: Decision
    probability: float
    variance: float
    score: float
    fmr: float
    threshold: float
    threshold_basis: ThresholdBasis
    warnings: list[str]
    liveness: Liveness | None
    frames: Frames | None


class Ruling(NamedTuple):
    decision: Decision
    probe: Probe
    comparison: Comparison
    threshold: Threshold
    warnings: tuple[str, ...] = ()
    """Those that the decision adds to the probe's own."""
    sure: bool = False
    """Whether the site may learn from this face, as one that is surely the subject's."""

    @property
    def match(self) -> bool:
        return self.decision == "match"

    @property
    def lead(self) -> float:
        """The score less the threshold. A veto may have refused the face though this is over 0."""
        return self.comparison.score - self.threshold.score

    def __bool__(self) -> bool:
        """`if judge(...):` must not admit a stranger."""
        return self.match

    def fields(self, *more_warnings: str) -> VerdictFields:
        probe, score = self.probe, self.comparison.score
        return VerdictFields(
            match=self.match,
            decision=self.decision,
            probability=math.erfc(-score / math.sqrt(2)) / 2,
            variance=self.comparison.variance,
            score=score,
            fmr=self.threshold.fmr,
            threshold=self.threshold.score,
            threshold_basis=self.threshold.basis,
            warnings=sorted({*probe.warnings, *self.warnings, *more_warnings}),
            liveness=probe.liveness,
            frames=probe.frames,
        )


def judge(
    probe: Probe, comparison: Comparison | None, policy: Policy, measured: Measured
) -> Ruling:
    """Whether the probe matches. `comparison` is None if it could not be made, which refuses."""
    threshold = measured.threshold(policy)
    if comparison is None or not math.isfinite(comparison.score + comparison.variance):
        return Ruling(probe.denial or "no_match", probe, NOT_COMPARED, threshold)

    score = comparison.score
    decision: Decision = "no_match" if score < 0 else "uncertain"
    warnings: tuple[str, ...] = ()
    if score >= _least_score(probe, threshold):
        decision = "match"
    elif score >= threshold.score:
        warnings += ("low_information",)
    another = is_anothers(score, comparison.rivals, comparison.everybody, measured)
    # A search that finds nobody must not tell that the face is a suspended subject's.
    if another and (policy.among is None or score >= threshold.score):
        decision, warnings = "no_match", (*warnings, LIKELIER_ANOTHER)
    # The door's own offset is left out. A door whose offset refuses its owners could otherwise
    # never learn that the cause has gone.
    sure = score >= _least_score(probe, measured._replace(door=None).threshold(SURE))
    sure &= not (probe.denial or another)
    return Ruling(probe.denial or decision, probe, comparison, threshold, warnings, sure)


def _least_score(probe: Probe, threshold: Threshold) -> float:
    """The threshold, raised for any damage that the bundle overlooks."""
    decade = (threshold.stricter[2] - threshold.stricter[0]) / 2
    return threshold.score + probe.overlooked_damage * decade
