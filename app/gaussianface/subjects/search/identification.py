"""Search for a try's faces among all subjects.

As with verification, `prepare` names the models, a worker reads the photo with each, and `identify`
decides and records under the database's lock.
"""

import time
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import sqlalchemy as sa

from gaussianface.errors import LockedError, UnavailableError
from gaussianface.pipeline.decisions import JudgedFace, Threshold, decide, threshold_for
from gaussianface.pipeline.rates import searchable, share_rate
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results.subjects import Identification
from gaussianface.subjects import audit, lockout
from gaussianface.subjects.search.candidates import best_of
from gaussianface.subjects.search.gallery import Gallery
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.storage.store import Store, find_subject

WITHHELD: dict[str, Any] = dict.fromkeys(("subject_id", "probability", "variance", "score"))

Probes: TypeAlias = Mapping[str, FaceTemplate]
"""One face's templates by model id. A model that could not read the face is missing."""


class Identifier:
    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery

    def prepare(self, key: str, fmr: float) -> list[Model]:
        """The models whose subjects can be searched at this rate, the served one first."""
        self._gallery.refresh()
        registry = self._store.registry
        sizes = self._gallery.sizes(time.time()) or {registry.served_id: 0}
        with self._store.database.reading() as connection:
            self._require_searches_left(connection, key)
            models = registry.loadable(connection, list(sizes))
        models.sort(key=lambda each: (each.id != registry.served_id, each.calibration.min_fmr))
        thresholds = _thresholds(fmr, models, sizes)
        return [model for model in models if model.id in thresholds]

    def identify(
        self, key: str, fmr: float, models: Sequence[Model], faces: Sequence[Probes]
    ) -> list[JudgedFace[Identification]]:
        """A result for each face. They share `fmr`, and each is one search in the trail."""
        sizes = self._gallery.sizes(time.time())
        subjects = sum(sizes.get(model.id, 0) for model in models)
        lowest = max(model.calibration.min_fmr for model in models)
        count, rate = share_rate(fmr, len(faces), subjects, lowest)
        judged: list[JudgedFace[Identification]] = []
        for probes in faces[:count]:
            try:
                judged.append(self._search(key, rate, models, probes))
            except LockedError:
                if not judged:
                    raise
                break  # This photo used up the key's failed searches. What is recorded stands.
        return judged + [JudgedFace(_first(probes).face) for probes in faces[len(judged) :]]

    def _search(
        self, key: str, fmr: float, models: Sequence[Model], probes: Probes
    ) -> JudgedFace[Identification]:
        self._gallery.refresh()
        now, read = time.time(), [model for model in models if model.id in probes]
        shortlists = {m.id: self._gallery.shortlist(m, probes[m.id].template, now) for m in read}
        # Counted after the shortlists, so that the rate covers everybody who is on them.
        sizes = self._gallery.sizes(now)
        thresholds = _thresholds(fmr, models, sizes)
        if not (searched := [model for model in read if model.id in thresholds]):
            raise UnavailableError("The subjects changed just now. Try again.")
        unreadable = self._gallery.unreadable()
        skipped = sizes.keys() - {model.id for model in searched} or any(unreadable)
        warnings = ["subjects_skipped"] if skipped else []
        if probes[searched[0].id].denial:  # An older model's reading is no second chance.
            searched = searched[:1]
        with self._store.database.writing() as connection:
            self._require_searches_left(connection, key)
            found = [
                best_of(self._store, connection, m, probes[m.id].template, shortlists[m.id], True)
                for m in searched
            ]
            best = max(found, key=lambda c: c.latent.score.item() - thresholds[c.model.id].score)
            threshold, probe = thresholds[best.model.id], probes[best.model.id]
            fields = decide(best.latent, threshold, probe, *warnings) | best.model.reply_fields
            fields |= {"subject_id": best.subject_id} if fields["match"] else WITHHELD
            result = Identification(face=probe.face, **fields)
            if result.subject_id is not None:
                lockout.count_found(connection, find_subject(connection, result.subject_id))
            outcome = result.subject_id, result.decision, result.model, result.score
            audit.record(connection, key, "identify", *outcome)
        # The try is recorded first, so that it counts against the key as any failure does.
        if unreadable.locked and not result.match:
            raise UnavailableError(
                "Some subjects' templates are encrypted with a key that "
                "GAUSSIANFACE_ENCRYPTION_KEY lacks, and this face may be one of theirs. "
                "Add that key, or delete those subjects."
            )
        return JudgedFace(_first(probes).face, result, threshold.stricter)

    def _require_searches_left(self, connection: sa.Connection, key: str) -> None:
        most = self._store.settings.identify_failures_per_minute
        lockout.require_searches_left(connection, key, most)


def _first(probes: Probes) -> FaceTemplate:
    return next(iter(probes.values()))


def _thresholds(
    fmr: float, models: Sequence[Model], sizes: Mapping[str, int]
) -> dict[str, Threshold]:
    """By model id, for those of the models that the search can cover."""
    covered = searchable(fmr, {m.id: (m.calibration, sizes.get(m.id, 0)) for m in models})
    total = sum(covered.values())
    return {m.id: threshold_for(m.calibration, fmr, total) for m in models if m.id in covered}
