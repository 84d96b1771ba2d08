"""Search for a try's faces among all subjects.

As with verification, `prepare` names the models, a worker reads the photo with each, and `identify`
decides and records under the database's lock.
"""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import sqlalchemy as sa

from gaussianface.errors import LockedError, UnavailableError
from gaussianface.pipeline.decisions import JudgedFace, Threshold, decide
from gaussianface.pipeline.rates import search_threshold, searchable, share_rate
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results.subjects import Identification
from gaussianface.subjects import audit, lockout
from gaussianface.subjects.search.candidates import Candidate, best_of
from gaussianface.subjects.search.gallery import Gallery
from gaussianface.subjects.site_rates.camera import Camera
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.storage.store import Store, find_subject

WITHHELD: dict[str, Any] = dict.fromkeys(("subject_id", "probability", "variance", "score"))

Probes: TypeAlias = Mapping[str, FaceTemplate]
"""One face's templates by model id. A model that could not read the face is missing."""


class _Found(NamedTuple):
    """The best subject under one model."""

    candidate: Candidate
    camera: Camera
    threshold: Threshold

    @property
    def lead(self) -> float:
        return float(self.candidate.latent.score.item() - self.threshold.score)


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
        covered = _covered(fmr, models, sizes)
        return [model for model in models if model.id in covered]

    def identify(
        self, key: str, fmr: float, models: Sequence[Model], faces: Sequence[Probes]
    ) -> list[JudgedFace[Identification]]:
        """A result for each face. They share `fmr`, and each is one search in the trail."""
        sizes = self._gallery.sizes(time.time())
        subjects = sum(sizes.get(model.id, 0) for model in models)
        lowest = max(model.calibration.min_fmr for model in models)
        count, rate = share_rate(fmr, len(faces), subjects, lowest)
        faces = _with_one_chance(models, faces)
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
        covered = _covered(fmr, models, sizes)
        if not (searched := [model for model in read if model.id in covered]):
            raise UnavailableError("The subjects changed just now. Try again.")
        unreadable = self._gallery.unreadable()
        skipped = sizes.keys() - {model.id for model in searched} or any(unreadable)
        warnings = ["subjects_skipped"] if skipped else []
        if probes[searched[0].id].denial:  # An older model's reading is no second chance.
            searched = searched[:1]
        samples = {m.id: self._gallery.sample(m, probes[m.id].template.shape) for m in searched}
        with self._store.database.writing() as connection:
            self._require_searches_left(connection, key)
            found = []
            for model in searched:
                probe, nearest = probes[model.id], shortlists[model.id]
                camera = Camera(connection, key, model, samples[model.id])
                best = best_of(
                    self._store, connection, model, probe.template, nearest.numbers, True
                )
                found.append(_Found(best, camera, camera.threshold(fmr, sum(covered.values()))))
            best, camera, threshold = max(found, key=lambda each: each.lead)
            probe, score = probes[best.model.id], best.latent.score.item()
            if best.references and score >= threshold.score:
                nearest = shortlists[best.model.id]
                warnings += camera.warnings(probe.template, score, best.references, nearest)
            fields = decide(best.latent, threshold, probe, *warnings) | best.model.reply_fields
            fields |= {"subject_id": best.subject_id} if fields["match"] else WITHHELD
            result = Identification(face=probe.face, site_margin=threshold.site_margin, **fields)
            if best.references and result.match:
                camera.learn(probe.template, score, best.references.number)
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


def _covered(fmr: float, models: Sequence[Model], sizes: Mapping[str, int]) -> dict[str, int]:
    """The models that the search can cover, with their subjects' count. Raises if it has none."""
    covered = searchable(fmr, {m.id: (m.calibration, sizes.get(m.id, 0)) for m in models})
    search_threshold(models[0].calibration, fmr, sum(covered.values()))
    return covered


def _with_one_chance(models: Sequence[Model], faces: Sequence[Probes]) -> list[Probes]:
    """The faces, where any that shows the same person as a face that is not live is not either."""
    model = next(each for each in models if each.id in faces[0])
    probes = [each[model.id] for each in faces]
    failed = np.array([each.template.ravel() for each in probes if each.denial == "not_live"])
    if not len(failed):
        return list(faces)
    return [
        {name: each.as_not_live() for name, each in face.items()}
        if not probe.denial and model.compare(probe.template, failed).score.max() >= 0
        else face
        for face, probe in zip(faces, probes, strict=True)
    ]
