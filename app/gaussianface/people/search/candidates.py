"""Score a probe against a few subjects, from their templates in the database."""

from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.gp.posterior import Latent
from gaussianface.people.references import References, read_references
from gaussianface.storage.database import now_in
from gaussianface.storage.model_registry import Model
from gaussianface.storage.store import Store
from gaussianface.storage.tables import subjects

NO_CANDIDATE = Latent(np.array([-1.0]), np.zeros(1))  # Below every threshold.


class Candidate(NamedTuple):
    references: References | None
    model: Model
    latent: Latent
    projected_probe: Floats

    @property
    def subject_id(self) -> str | None:
        return self.references.subject_id if self.references else None


def best_of(
    store: Store,
    connection: sa.Connection,
    model: Model,
    probe: Floats,
    numbers: set[int],
    admissible_only: bool = False,
) -> Candidate:
    """The best of these subjects, scored from the database, which may be newer than the gallery."""
    now = now_in(connection)
    listed = [
        each
        for each in read_references(store, connection, subjects.c.number.in_(numbers))
        if (each.model_id, each.templates.shape[1]) == (model.id, probe.size)
        and (each.admitted_from <= now <= each.admitted_until or not admissible_only)
    ]
    if not listed:
        return Candidate(None, model, NO_CANDIDATE, probe)
    latents, projected = model.compare_with_subjects(probe, [each.templates for each in listed])
    best = int(np.argmax(np.nan_to_num(latents.score, nan=-np.inf)))
    return Candidate(listed[best], model, Latent(*np.array(latents)[:, [best]]), projected)
