"""Compare a probe with stored references, and have `decision.judge` rule on the best.

Tries, searches, enrolments and upgrades all do that here. They differ only in their policy.
"""

from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import NamedTuple, Self

import numpy as np
import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.decision.judge import Comparison, Ruling, judge
from gaussianface.decision.policy import Policy
from gaussianface.decision.site import Strangers
from gaussianface.decision.threshold import Measured
from gaussianface.decision.vetoes import Rival
from gaussianface.gp.posterior import Latent
from gaussianface.people.references import References, read_references
from gaussianface.people.search.block import Shortlist
from gaussianface.people.search.gallery import Gallery
from gaussianface.people.site_rates.door_scores import NO_SCORES, DoorScores
from gaussianface.people.site_rates.sample import EnrolledSample
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.storage.model_registry import Model
from gaussianface.storage.store import Store
from gaussianface.storage.tables import subjects


class Reading(NamedTuple):
    """One face under one model, with the work done that needs no lock on the database."""

    model: Model
    probe: FaceTemplate
    projected: Floats
    """The probe's template, as `Model.project` gives it."""
    nearest: Shortlist
    sample: EnrolledSample

    @classmethod
    def of(
        cls, gallery: Gallery, model: Model, probe: FaceTemplate, at: float | None = None
    ) -> Self:
        """With `at`, the shortlist holds only the subjects who may be admitted at that time."""
        template = probe.template
        nearest = gallery.shortlist(model, template, at)
        sample = gallery.sample(model, template.shape)
        return cls(model, probe, model.project(template), nearest, sample)

    def can_compare(self, references: References) -> bool:
        kind = references.model_id, references.templates.shape[1]
        return kind == (self.model.id, self.probe.template.size)


class Finding(NamedTuple):
    reading: Reading
    subject: References | None
    """The subject who scored best, or None if nobody could be compared."""
    ruling: Ruling


def judge_against(
    reading: Reading, candidates: Sequence[References], policy: Policy, door: DoorScores = NO_SCORES
) -> Finding:
    """Judge the face against the best of the candidates. `door` is what its key has measured."""
    model, best, comparison = reading.model, None, None
    if comparable := [each for each in candidates if reading.can_compare(each)]:
        counts = [len(each.templates) for each in comparable]
        rows = np.concatenate([each.templates for each in comparable])
        projected = model.project_flat(rows, reading.probe.template.shape)
        faces = np.split(projected, np.cumsum(counts)[:-1])
        latent = compare_with_subjects(model, reading.projected, faces)
        place = int(np.argmax(np.nan_to_num(latent.score, nan=-np.inf)))
        best = comparable[place]
        rivals = _rivals(reading, best, faces[place])
        score, variance = float(latent.score[place]), float(latent.variance[place])
        comparison = Comparison(score, variance, rivals, reading.nearest.everybody)
    at_door = Strangers.of(door.scores, model.usual)
    measured = Measured(model.curve, reading.sample.strangers, at_door)
    return Finding(reading, best, judge(reading.probe.as_probe, comparison, policy, measured))


def references_of(
    store: Store, connection: sa.Connection, numbers: Collection[int]
) -> list[References]:
    """From the database, which may be newer than the gallery that named these subjects."""
    return read_references(store, connection, subjects.c.number.in_(numbers))


def compare_with_subjects(model: Model, probe: Floats, faces: Sequence[Floats]) -> Latent:
    """For each subject, the mean of the latent function over their faces. All are projected.

    A stranger's mean varies no more than one comparison does, so a pair's threshold still holds.
    The best of several faces would give a stranger several chances. The faces share the probe, so
    their errors count as fully correlated and the variance stays.
    """
    counts = np.array([len(each) for each in faces])
    each_face = model.compare_projected(probe, np.concatenate(faces))
    return Latent(*np.add.reduceat(each_face, np.cumsum(counts) - counts, axis=1) / counts)


def _rivals(reading: Reading, subject: References, faces: Floats) -> list[Rival]:
    """The subjects who are nearer to the probe than this one, whose projected faces are given."""
    model, nearest = reading.model, reading.nearest.of_everybody
    ahead = [each.template for each in takewhile(lambda n: n.number != subject.number, nearest)]
    if not ahead:
        return []
    others = model.project_flat(np.array(ahead), reading.probe.template.shape)
    scores = model.compare_projected(reading.projected, others).score
    return [
        Rival(float(score), compare_with_subjects(model, other[None], [faces]).score.item())
        for score, other in zip(scores, others, strict=True)
    ]
