"""The score that one face must reach: the bundle's curve, raised by the site's offset."""

from typing import NamedTuple

from gaussianface.decision.curve import Curve
from gaussianface.decision.policy import Policy
from gaussianface.decision.rates import rate_for_each, search_threshold
from gaussianface.decision.site import Strangers
from gaussianface.results.verdicts import ThresholdBasis

STRICTER = (10, 100, 1000)


class Threshold(NamedTuple):
    fmr: float
    """The false-match rate that it holds for that face, against all whom it is compared with."""
    score: float
    basis: ThresholdBasis
    stricter: tuple[float, ...]
    """The scores at a rate 10, 100 and 1,000 times stricter. Similarities are graded by them."""
    offset: float
    """How far the site's own scores raised `score`. Replies call it `site_margin`."""


class Measured(NamedTuple):
    """All that is known of how high strangers score under one model."""

    curve: Curve
    enrolled: Strangers | None = None
    """The site's enrolled faces against each other."""
    door: Strangers | None = None
    """The faces that the caller's key has recognised, against the other enrolled faces."""

    def threshold(self, policy: Policy) -> Threshold:
        """Raises if the bundle does not support the policy's rate, unless that is `estimated`."""
        subjects = policy.among or 1
        if not policy.estimated:
            search_threshold(self.curve, policy.fmr, subjects)
        rate = rate_for_each(policy.fmr, subjects) / policy.stricter_by
        own, score = max(0.0, self.curve.score_at(rate)), self._score_at(rate)
        stricter = tuple(self._score_at(rate / times) for times in STRICTER)
        basis: ThresholdBasis = "extrapolated" if score > own else self.curve.basis(own)
        return Threshold(policy.fmr, score, basis, stricter, score - own)

    def _score_at(self, rate: float) -> float:
        """A site can raise the bundle's threshold, and never lower it."""
        sites = [each for each in (self.enrolled, self.door) if each is not None and each.enough]
        return max(0.0, self.curve.score_at(rate), *(each.score_at(rate) for each in sites))
