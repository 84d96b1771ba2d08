"""Verify a face against one subject, or search for it among all.

Each comes in two steps, with the photo read by a worker in between: the first refuses what it can
and names the models to read it with; the second checks again, decides and records, all under the
database's lock. A decision that cannot be recorded is not given.
"""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.errors import NotFoundError, UnavailableError, UnreadableTemplateError
from gaussianface.gp.posterior import Latent
from gaussianface.pipeline.reading import FaceTemplate
from gaussianface.pipeline.replies import judge
from gaussianface.results.subjects import Action, Identification, SubjectVerdict
from gaussianface.subjects import audit, lockout
from gaussianface.subjects.details import require_active
from gaussianface.subjects.search.gallery import Gallery
from gaussianface.subjects.search.rates import search_thresholds
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.storage.store import References, Store, find_subject
from gaussianface.subjects.storage.tables import faces, subjects

NO_CANDIDATE = Latent(np.array([-1.0]), np.zeros(1))  # Below every threshold.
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
            _, references = self._admissible(connection, subject_id)
            model = self._store.registry.model(connection, references.model_id)
        model.calibration.threshold(fmr)
        return model

    def verify(
        self, key: str, subject_id: str, fmr: float, model: Model, reading: FaceTemplate
    ) -> SubjectVerdict:
        return self.verify_each(key, subject_id, fmr, model, [reading])[0]

    def verify_each(
        self, key: str, subject_id: str, fmr: float, model: Model, readings: Sequence[FaceTemplate]
    ) -> list[SubjectVerdict]:
        """A verdict on each face, at the rate `fmr` each. The best one counts as the only try."""
        with self._store.database.writing() as connection:
            subject, references = self._admissible(connection, subject_id)
            if references.model_id != model.id:
                raise UnavailableError("The subject was enrolled again just now. Try again.")
            if references.templates.shape[1] != readings[0].template.size:
                raise UnreadableTemplateError
            threshold, own = model.calibration.threshold(fmr), [references.templates]
            latents = [model.compare_with_subjects(each.template, own) for each in readings]
            verdicts = [
                SubjectVerdict(
                    subject_id=subject_id,
                    **judge(latent, threshold, model.calibration, reading.denial),
                    **_reply_fields(fmr, model, reading),
                )
                for reading, latent in zip(readings, latents, strict=True)
            ]
            best = max(verdicts, key=lambda verdict: (verdict.match, verdict.score))
            lockout.count_try(connection, subject, match=best.match)
            outcome = best.decision, best.model, best.score
            audit.record(connection, key, "verify", subject_id, *outcome)
        return verdicts

    def prepare_identify(self, key: str, fmr: float) -> list[Model]:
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

    def count_searched(self, models: Sequence[Model]) -> int:
        """How many subjects a search under these models compares a face with."""
        sizes = self._gallery.sizes(time.time())
        return sum(sizes.get(model.id, 0) for model in models)

    def identify(
        self, key: str, fmr: float, models: list[Model], readings: Mapping[str, FaceTemplate]
    ) -> Identification:
        """`readings` are by model id, and lack the models that could not read the photo."""
        self._gallery.refresh()
        now, read = time.time(), [model for model in models if model.id in readings]
        shortlists = {m.id: self._gallery.shortlist(m, readings[m.id].template, now) for m in read}
        # Counted after the shortlists, so that the rate covers everybody who is on them.
        sizes = self._gallery.sizes(now)
        thresholds = _thresholds(fmr, models, sizes)
        if not (searched := [model for model in read if model.id in thresholds]):
            raise UnavailableError("The subjects changed just now. Try again.")
        skipped = bool(sizes.keys() - {model.id for model in searched})
        if readings[searched[0].id].denial:  # An older model's reading is no second chance.
            searched = searched[:1]
        with self._store.database.writing() as connection:
            self._require_searches_left(connection, key)
            found = [
                best_of(self._store, connection, m, readings[m.id].template, shortlists[m.id], True)
                for m in searched
            ]
            best = max(found, key=lambda each: each.latent.score.item() - thresholds[each.model.id])
            model, reading = best.model, readings[best.model.id]
            fields = judge(best.latent, thresholds[model.id], model.calibration, reading.denial)
            found_as: dict[str, Any] = {"subject_id": best.subject_id}
            warnings = ["subjects_skipped"] if skipped else []
            result = Identification(
                **fields | (found_as if fields["match"] else WITHHELD),
                **_reply_fields(fmr, model, reading, *warnings),
            )
            if result.subject_id is not None:
                lockout.count_found(connection, find_subject(connection, result.subject_id))
            outcome = result.subject_id, result.decision, result.model, result.score
            audit.record(connection, key, "identify", *outcome)
        return result

    def record_refusal(self, key: str, action: Action, subject_id: str | None, code: str) -> None:
        with self._store.database.writing() as connection:
            audit.record_refusal(connection, key, action, subject_id, code)

    def _admissible(self, connection: sa.Connection, subject_id: str) -> tuple[Any, References]:
        """The subject's row and templates. Raises unless they may try now."""
        require_active(subject := find_subject(connection, subject_id))
        lockout.require_unlocked(subject)
        if not (found := self._store.references(connection, subjects.c.number == subject.number)):
            if not connection.scalar(
                sa.select(sa.exists().where(faces.c.subject == subject.number))
            ):
                raise NotFoundError("No face is enrolled under this id.", "subject_id")
            raise UnreadableTemplateError
        return subject, found[0]

    def _require_searches_left(self, connection: sa.Connection, key: str) -> None:
        most = self._store.settings.identify_failures_per_minute
        lockout.require_searches_left(connection, key, most)


def best_of(
    store: Store,
    connection: sa.Connection,
    model: Model,
    probe: Floats,
    numbers: set[int],
    admissible_only: bool = False,
) -> Candidate:
    """The best of these subjects, scored from the database, which may be newer than the gallery."""
    now = time.time()
    listed = [
        each
        for each in store.references(connection, subjects.c.number.in_(numbers))
        if (each.model_id, each.templates.shape[1]) == (model.id, probe.size)
        and (each.admitted_from <= now <= each.admitted_until or not admissible_only)
    ]
    if not listed:
        return Candidate(None, model, NO_CANDIDATE)
    latents = model.compare_with_subjects(probe, [each.templates for each in listed])
    best = int(np.argmax(np.nan_to_num(latents.score, nan=-np.inf)))
    return Candidate(listed[best].subject_id, model, Latent(*np.array(latents)[:, [best]]))


def same_face(a: FaceTemplate, b: FaceTemplate) -> bool:
    """Whether two models chose one face in each frame: each one's nose is in the other's box."""
    pairs = [(x, y) for x, y in zip(a.in_frames, b.in_frames, strict=True) if x and y]
    return bool(pairs) and all(
        0 <= one.landmarks.nose[0] - other.box.x <= other.box.width
        and 0 <= one.landmarks.nose[1] - other.box.y <= other.box.height
        for one, other in [*pairs, *(pair[::-1] for pair in pairs)]
    )


def _thresholds(fmr: float, models: Sequence[Model], sizes: Mapping[str, int]) -> dict[str, float]:
    return search_thresholds(fmr, {m.id: (m.calibration, sizes.get(m.id, 0)) for m in models})


def _reply_fields(fmr: float, model: Model, reading: FaceTemplate, *more: str) -> dict[str, Any]:
    return {
        "fmr": fmr,
        "method": model.method_name,
        "model": model.reply_id,
        "face": reading.face,
        "warnings": sorted([*reading.warnings, *more]),
        "liveness": reading.liveness,
        "frames": reading.frames,
    }
