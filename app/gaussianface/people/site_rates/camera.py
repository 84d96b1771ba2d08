"""What a site has measured for one key's camera, and how a try uses it and adds to it."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np
import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.defaults import DEFAULT_FMR
from gaussianface.people.references import References
from gaussianface.people.search.block import Shortlist
from gaussianface.people.site_rates.door_scores import DoorScores
from gaussianface.people.site_rates.sample import EnrolledSample
from gaussianface.pipeline.decisions import (
    LIKELIER_ANOTHER,
    Threshold,
    estimated_threshold,
    threshold_for,
)
from gaussianface.pipeline.rates import rate_for_each
from gaussianface.pipeline.site_tail import SiteTail
from gaussianface.storage.model_registry import Model

SURE_RATE = 1e-4
"""Only a match at this rate adds scores. A stranger who keeps trying therefore changes nothing."""
ONE_PERSON_RATE = 1e-5
"""Two subjects whose references match at this rate are one person with two badges."""
LEAST_LEAD = 1.0
"""How much higher another subject must score, for a face to be clearly theirs."""


class Camera:
    """One key's measurements under one model, within one transaction."""

    def __init__(
        self, connection: sa.Connection, key: str, model: Model, sample: EnrolledSample
    ) -> None:
        self._connection, self._key, self._model, self._sample = connection, key, model, sample
        self.door = DoorScores.read(connection, key, model.id)
        self.door_tail = SiteTail.of(self.door.scores)

    def threshold(self, fmr: float, subjects: int = 1, stricter_by: float = 1) -> Threshold:
        """The highest of the bundle's threshold, the enrolled faces' and this camera's.

        `stricter_by` divides the rate, even to below the lowest that the bundle supports.
        """
        calibration = self._model.curve
        usual = threshold_for(calibration, fmr, subjects, self._tails)
        if stricter_by == 1:
            return usual
        score = max(usual.score, self._at(rate_for_each(fmr, subjects) / stricter_by))
        basis = usual.basis if usual.site_margin else calibration.basis(score)
        return usual._replace(score=score, basis=basis)

    def warnings(
        self, probe: Floats, score: float, owner: References, nearest: Shortlist
    ) -> list[str]:
        """`LIKELIER_ANOTHER` if the probe clearly shows a subject other than `owner`.

        `score` is the probe's against `owner`. Suspended and expired subjects count as others, so
        that they cannot use a colleague's badge.
        """
        rivals = [*takewhile(lambda each: each.number != owner.number, nearest.of_everybody)]
        if not rivals:
            return []
        model, templates = self._model, np.array([each.template for each in rivals])
        found = self._at(rate_for_each(DEFAULT_FMR, nearest.everybody))
        likelier = model.compare(probe, templates).score >= max(found, score + LEAST_LEAD)
        for template in templates[likelier]:
            alike = model.compare_with_subjects(template.reshape(probe.shape), [owner.templates])
            if alike.latent.score.item() < self._at(ONE_PERSON_RATE):
                return [LIKELIER_ANOTHER]
        return []

    def learn(self, projected_probe: Floats, score: float, owner: int) -> None:
        """After a match, store the probe's scores against the other subjects if it was sure."""
        if score >= self._at(SURE_RATE) and np.any(self._sample.numbers != owner):
            scores = self._sample.scores_of(self._model, projected_probe, owner)
            self.door.write_with(self._connection, self._key, self._model.id, owner, scores)

    @property
    def _tails(self) -> Sequence[SiteTail]:
        return self._sample.tail, self.door_tail

    def _at(self, rate: float) -> float:
        return estimated_threshold(self._model.curve, rate, self._tails)
