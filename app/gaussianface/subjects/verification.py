"""Verify a face against one subject, or search for it among all.

Each comes in two steps, with the photo read by a worker in between: the first refuses what it can
and names the models to read it with; the second checks again, decides and records, all under the
database's lock. A decision that cannot be recorded is not given.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.errors import UnavailableError
from gaussianface.gp.posterior import Latent
from gaussianface.replies import judge
from gaussianface.results.subjects import Action, Identification, SubjectVerdict
from gaussianface.subjects import audit, lockout
from gaussianface.subjects.search.gallery import Gallery
from gaussianface.subjects.search.rates import search_threshold
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.storage.store import References, Store, find_subject
from gaussianface.subjects.storage.tables import subjects
from gaussianface.verifier import FaceTemplate

NOBODY_THERE = Latent(np.array([-1.0]), np.zeros(1))
WITHHELD: dict[str, Any] = dict.fromkeys(("subject_id", "probability", "variance", "score"))


class Candidate(NamedTuple):
    subject_id: str | None
    model: Model
    latent: Latent


class SubjectVerifier:
    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery

    def prepare_verify(self, subject_id: str, fmr: float) -> Model:
        with self._store.database.reading() as connection:
            _, references = self._unlocked(connection, subject_id)
            model = self._store.registry.model(connection, references.model_id)
        model.calibration.threshold(fmr)
        return model

    def verify(
        self, key: str, subject_id: str, fmr: float, model: Model, reading: FaceTemplate
    ) -> SubjectVerdict:
        with self._store.database.writing() as connection:
            subject, references = self._unlocked(connection, subject_id)
            if references.model_id != model.id:
                raise UnavailableError("The subject was enrolled again just now. Try again.")
            latent = model.compare_with_subjects(reading.template, [references.templates])
            verdict = SubjectVerdict(
                subject_id=subject_id,
                **judge(latent, model.calibration.threshold(fmr)),
                **_circumstances(fmr, model, reading),
            )
            lockout.count_try(connection, subject, match=verdict.match)
            audit.record(connection, key, "verify", subject_id, verdict.decision, model.id)
        return verdict

    def prepare_identify(self, key: str, fmr: float) -> list[Model]:
        sizes = self._gallery.refresh() or {self._store.registry.served_id: 0}
        with self._store.database.reading() as connection:
            self._require_searches_left(connection, key)
            models = [self._store.registry.model(connection, model_id) for model_id in sizes]
        strictest = max(models, key=lambda model: model.calibration.min_fmr)
        search_threshold(strictest.calibration, fmr, sum(sizes.values()))
        return models

    def identify(
        self, key: str, fmr: float, models: list[Model], readings: Mapping[str, FaceTemplate]
    ) -> Identification:
        size = sum(self._gallery.refresh().values())
        thresholds = {model.id: search_threshold(model.calibration, fmr, size) for model in models}
        shortlists = [self._gallery.shortlist(m, readings[m.id].template) for m in models]
        with self._store.database.writing() as connection:
            self._require_searches_left(connection, key)
            found = [
                best_of(self._store, connection, model, readings[model.id].template, numbers)
                for model, numbers in zip(models, shortlists, strict=True)
            ]
            best = max(found, key=lambda each: each.latent.score.item() - thresholds[each.model.id])
            fields = judge(best.latent, thresholds[best.model.id])
            found_as: dict[str, Any] = {"subject_id": best.subject_id}
            result = Identification(
                **fields | (found_as if fields["match"] else WITHHELD),
                **_circumstances(fmr, best.model, readings[best.model.id]),
            )
            if result.subject_id is not None:
                lockout.count_try(
                    connection, find_subject(connection, result.subject_id), match=True
                )
            audit.record(
                connection, key, "identify", result.subject_id, result.decision, result.model
            )
        return result

    def record_refusal(self, key: str, action: Action, subject_id: str | None, code: str) -> None:
        with self._store.database.writing() as connection:
            audit.record(connection, key, action, subject_id, code)

    def _unlocked(self, connection: sa.Connection, subject_id: str) -> tuple[Any, References]:
        lockout.require_unlocked(subject := find_subject(connection, subject_id))
        (references,) = self._store.references(connection, subjects.c.number == subject.number)
        return subject, references

    def _require_searches_left(self, connection: sa.Connection, key: str) -> None:
        most = self._store.settings.identify_failures_per_minute
        lockout.require_searches_left(connection, key, most)


def best_of(
    store: Store, connection: sa.Connection, model: Model, probe: Floats, numbers: set[int]
) -> Candidate:
    """Rescore a shortlist from the database itself, which a deleted subject has left already."""
    chosen = subjects.c.number.in_(numbers)
    listed = [each for each in store.references(connection, chosen) if each.model_id == model.id]
    if not listed:
        return Candidate(None, model, NOBODY_THERE)
    latents = model.compare_with_subjects(probe, [each.templates for each in listed])
    best = int(np.argmax(latents.score))
    return Candidate(listed[best].subject_id, model, Latent(*np.array(latents)[:, [best]]))


def _circumstances(fmr: float, model: Model, reading: FaceTemplate) -> dict[str, Any]:
    return {
        "fmr": fmr,
        "method": model.method_name,
        "model": model.id,
        "face": reading.face,
        "warnings": sorted(reading.warnings),
    }
