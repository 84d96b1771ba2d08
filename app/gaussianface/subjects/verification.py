"""Verify a try against one subject.

It takes two steps, and a worker reads the photo in between. `prepare` refuses what it can and names
the model to read the photo with. `verify` checks again, decides and records, all under the
database's lock. A decision that cannot be recorded is not given.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from gaussianface.errors import NotFoundError, UnavailableError, UnreadableTemplateError
from gaussianface.pipeline.decisions import JudgedFace, decide, threshold_for
from gaussianface.pipeline.rates import share_rate
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results.subjects import Action, SubjectVerdict
from gaussianface.subjects import audit, lockout
from gaussianface.subjects.details import require_active
from gaussianface.subjects.search.gallery import Gallery
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.storage.store import References, Store, find_subject
from gaussianface.subjects.storage.tables import faces, subjects


class SubjectVerifier:
    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery

    def prepare(self, subject_id: str, fmr: float) -> Model:
        with self._store.database.reading() as connection:
            _, references = self._admissible(connection, subject_id)
            model = self._store.registry.model(connection, references.model_id)
        model.calibration.threshold(fmr)
        return model

    def verify(
        self, key: str, subject_id: str, fmr: float, model: Model, probes: Sequence[FaceTemplate]
    ) -> list[JudgedFace[SubjectVerdict]]:
        """A verdict on each probe. They share `fmr`, and the best counts as the only try."""
        count, rate = share_rate(fmr, len(probes), 1, model.calibration.min_fmr)
        threshold = threshold_for(model.calibration, rate)
        with self._store.database.writing() as connection:
            subject, references = self._admissible(connection, subject_id)
            if references.model_id != model.id:
                raise UnavailableError("The subject was enrolled again just now. Try again.")
            if references.templates.shape[1] != probes[0].template.size:
                raise UnreadableTemplateError
            verdicts = []
            for probe in probes[:count]:
                latent = model.compare_with_subjects(probe.template, [references.templates])
                fields = decide(latent, threshold, probe) | model.reply_fields
                verdicts.append(SubjectVerdict(subject_id=subject_id, face=probe.face, **fields))
            best = max(verdicts, key=lambda verdict: (verdict.match, verdict.score))
            lockout.count_try(connection, subject, match=best.match)
            outcome = best.decision, best.model, best.score
            audit.record(connection, key, "verify", subject_id, *outcome)
        judged = [JudgedFace(each.face, each, threshold.stricter) for each in verdicts]
        return judged + [JudgedFace(probe.face) for probe in probes[count:]]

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
