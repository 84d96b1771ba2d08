"""Verify a try against one subject.

It takes two steps, and a worker reads the photo in between. `prepare` refuses what it can and names
the model to read the photo with. `verify` checks again, decides and records, all under the
database's lock. A decision that cannot be recorded is not given.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from gaussianface.access import audit, lockout
from gaussianface.decision.policy import Policy
from gaussianface.decision.rates import share_rate
from gaussianface.errors import (
    ModelsChangedError,
    NotFoundError,
    UnreadableTemplateError,
)
from gaussianface.people import life_cycle
from gaussianface.people.badges import holder_of
from gaussianface.people.judging import Finding, Reading, judge_against, references_of
from gaussianface.people.references import References
from gaussianface.people.search.gallery import Gallery
from gaussianface.people.site_rates.door_scores import DoorScores
from gaussianface.people.tries import record_try
from gaussianface.pipeline.judged import JudgedFace
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results.subjects import Action, SubjectVerdict
from gaussianface.storage.database import now_in
from gaussianface.storage.model_registry import Model
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import SubjectRow, find_subject


class SubjectVerifier:
    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery

    def prepare(self, subject_id: str, fmr: float) -> Model:
        with self._store.database.reading() as connection:
            _, references = self._admissible(connection, subject_id)
            model = self._store.registry.model(connection, references.model_id)
        model.curve.threshold(fmr)
        return model

    def verify(
        self, key: str, subject_id: str, fmr: float, model: Model, probes: Sequence[FaceTemplate]
    ) -> list[JudgedFace[SubjectVerdict]]:
        """A verdict on each probe. They share `fmr`, and the best counts as the only try."""
        count, rate = share_rate(fmr, len(probes), 1, model.curve.min_fmr)
        self._gallery.refresh()
        readings = [Reading.of(self._gallery, model, probe) for probe in probes[:count]]
        with self._store.database.writing() as connection:
            subject, references = self._admissible(connection, subject_id)
            if references.model_id != model.id:
                raise ModelsChangedError
            if not readings[0].can_compare(references):
                raise UnreadableTemplateError
            door = DoorScores.read(connection, key, model.id)
            findings = [judge_against(each, [references], Policy(rate), door) for each in readings]
            best = max(findings, key=lambda each: (each.ruling.match, each.ruling.lead))
            record_try(connection, key, best, door, subject)
        judged = [_judged(each, subject_id) for each in findings]
        return judged + [JudgedFace(probe.face) for probe in probes[count:]]

    def holder(self, key: str, badge: str) -> SubjectRow:
        """Whoever holds the badge. A try with a badge that is nobody's is recorded and refused."""
        with self._store.database.reading() as connection:
            if holder := holder_of(connection, badge):
                return holder
        with self._store.database.writing() as connection:
            audit.record_unknown(connection, key, "verify", badge, NotFoundError.code)
        raise NotFoundError("Nobody holds this badge.", "badge")

    def admit_by_badge(self, key: str, subject_id: str, badge: str) -> bool:
        """False if the holder must show their face. Raises if they may not try at all."""
        with self._store.database.reading() as connection:
            if not find_subject(connection, subject_id).badge_alone:
                self._admissible(connection, subject_id)
                return False
        with self._store.database.writing() as connection:
            subject, now = find_subject(connection, subject_id), now_in(connection)
            if not subject.badge_alone or badge not in subject.working_badges:
                return False
            life_cycle.require(connection, subject, "admit_by_badge")
            lockout.require_unlocked(subject, now)
            # Only a face clears the failures, or a badge would buy a stranger more tries.
            lockout.set_failures(connection, subject, subject.failures, active_at=now)
            audit.record(connection, key, "verify", subject, audit.BADGE_ALONE)
        return True

    def record_refusal(self, key: str, action: Action, subject_id: str | None, code: str) -> None:
        with self._store.database.writing() as connection:
            audit.record_refusal(connection, key, action, subject_id, code)

    def _admissible(
        self, connection: sa.Connection, subject_id: str
    ) -> tuple[SubjectRow, References]:
        """The subject's row and templates. Raises unless they may try now."""
        subject = find_subject(connection, subject_id)
        life_cycle.require(connection, subject, "admit")
        lockout.require_unlocked(subject, now_in(connection))
        if not (found := references_of(self._store, connection, [subject.number])):
            raise UnreadableTemplateError
        return subject, found[0]


def _judged(finding: Finding, subject_id: str) -> JudgedFace[SubjectVerdict]:
    (model, probe, *_), ruling = finding.reading, finding.ruling
    verdict = SubjectVerdict(
        **ruling.fields(),
        method=model.method_name,
        model=model.reply_id,
        subject_id=subject_id,
        face=probe.face,
        site_margin=ruling.threshold.offset,
    )
    return JudgedFace(probe.face, verdict, ruling.threshold.stricter)
