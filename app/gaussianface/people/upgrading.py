"""Enrol a probe under the served bundle, after it has matched an older one beyond doubt."""

from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.decision import policy
from gaussianface.defaults import DEFAULT_FMR
from gaussianface.people import life_cycle
from gaussianface.people.judging import Finding, Reading, judge_against, references_of
from gaussianface.people.references import add_reference
from gaussianface.people.search.gallery import Gallery
from gaussianface.people.site_rates.door_scores import DoorScores
from gaussianface.pipeline.templates import FaceTemplate, same_face
from gaussianface.storage.model_registry import Model
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import find_subject


class Match(NamedTuple):
    """A try that matched under an older bundle."""

    key: str
    subject_id: str
    model: Model
    probe: FaceTemplate
    fmr: float
    in_search: bool


class Upgrader:
    """`prepare` names the served model, a worker reads the photo with it, and `upgrade` stores."""

    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery

    def prepare(self, match: Match) -> Model | None:
        """None unless the match is sure enough, and its probe is one photo without a fault."""
        # A bundle of so few people is sure of nobody. No one frame of several earned the score.
        if match.model.curve.min_fmr > DEFAULT_FMR or match.probe.frames or match.probe.warnings:
            return None
        reading = Reading.of(self._gallery, match.model, match.probe)
        with self._store.database.reading() as connection:
            if not self._judge(connection, match, reading).ruling.match:
                return None
            return self._store.registry.model(connection, self._store.registry.served_id)

    def upgrade(self, match: Match, face_id: str, served: Model, face: FaceTemplate) -> None:
        """Enrol the photo, if the served model saw the same face and found no fault either."""
        if face.warnings or not same_face(match.probe.in_frames, face.in_frames):
            return
        reading = Reading.of(self._gallery, match.model, match.probe)
        with self._store.database.writing() as connection:
            subject = find_subject(connection, match.subject_id)
            life_cycle.require(connection, subject, "admit")
            # Again, since the subject's faces may have been replaced meanwhile.
            if (ruling := self._judge(connection, match, reading).ruling).match:
                add_reference(self._store, connection, subject, face_id, served, face.template)
                score = ruling.comparison.score
                audit.record(connection, match.key, "upgrade", subject, None, served.id, score)

    def _judge(self, connection: sa.Connection, match: Match, reading: Reading) -> Finding:
        among = sum(self._gallery.sizes().values()) if match.in_search else None
        number = find_subject(connection, match.subject_id).number
        own = references_of(self._store, connection, [number])
        door = DoorScores.read(connection, match.key, match.model.id)
        return judge_against(reading, own, policy.upgrade(match.fmr, among), door)
