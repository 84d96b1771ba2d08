"""Add a face to a subject, at an admin's request or after a sure match under an older bundle."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.defaults import DEFAULT_FMR
from gaussianface.errors import (
    ForbiddenError,
    InvalidRequestError,
    PoorQualityError,
    UnlikeOtherFacesError,
)
from gaussianface.ids import face_id_of
from gaussianface.people.details import (
    NO_CONSENT,
    create_subject,
    first_groups,
    require_active,
    require_consent,
    write_details,
)
from gaussianface.people.references import read_references
from gaussianface.people.removal import remove_faces
from gaussianface.people.search.candidates import best_of
from gaussianface.people.search.gallery import Gallery
from gaussianface.pipeline.decisions import estimated_threshold
from gaussianface.pipeline.rates import extended_threshold, rate_for_each
from gaussianface.pipeline.templates import FaceTemplate, same_face
from gaussianface.results.subjects import Enrolment
from gaussianface.storage.database import count_change, now_in
from gaussianface.storage.model_registry import Model
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import SubjectRow, find_subject, subject_if_any
from gaussianface.storage.tables import faces, subjects

MOST_FACES = 100
UPGRADE_STRICTNESS = 100  # A wrong upgrade would admit a stranger for good, and not just once.
REMEDIES = {
    "small_face": "the face is too small, so move closer",
    "blurred": "it is blurred, so hold still and focus",
    "dark": "it is too dark, so add light",
    "overexposed": "it is overexposed, so use less light",
    "turned_away": "the head is turned away, so face the camera",
    "steep": "it is seen from too far above or below, so hold the camera level with the face",
    "occluded": "something covers the face, so take off any mask or dark glasses",
    "cut_off": "the photo's edge cuts the face, so show the whole head",
    "low_information": "it shows too little of who this is, so take a clearer one",
}
LEAST_INFORMATION = 0.75  # Below the warning's level, which a usable ID card's portrait may reach.

IfUnlike: TypeAlias = Literal["refuse", "force", "replace"]
"""What to do with a face that does not match the subject's others. `replace` always drops them."""


def refusals(reading: FaceTemplate) -> list[str]:
    """The face's warnings that are bad enough to stop its enrolment."""
    informative = (reading.face.quality.information or 0) >= LEAST_INFORMATION
    faults = {*reading.warnings} - ({"low_information"} if informative else set())
    return [code for code in REMEDIES if code in faults]


class Enroller:
    """`prepare` names the models, a worker reads the photo with them, and `enrol` stores it."""

    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery

    def prepare(self) -> list[Model]:
        """The served model, then the others in use, under which the face may be known already."""
        self._gallery.refresh()
        served_id = self._store.registry.served_id
        others = self._gallery.sizes().keys() - {served_id}
        with self._store.database.reading() as connection:
            return self._store.registry.loadable(connection, [served_id, *others])

    def face_id_for(self, subject_id: str, photo: bytes) -> str:
        """The photo's face id, which no other subject has. A renamed subject keeps its old ones."""
        face_id = face_id_of(subject_id, photo)
        of_others = sa.select(faces.c.id).join(subjects).where(subjects.c.id != subject_id)
        with self._store.database.reading() as connection:
            while connection.scalar(of_others.where(faces.c.id == face_id)):
                face_id = face_id_of(subject_id, face_id.encode())
        return face_id

    def enrol(
        self,
        key: str,
        subject_id: str,
        face_id: str,
        readings: Sequence[tuple[Model, FaceTemplate]],
        details: dict[str, Any],
        may_change: bool = True,
        if_unlike: IfUnlike = "refuse",
    ) -> Enrolment:
        """`readings` start with the served model's. `details` come from `parse_details`.

        Without `may_change`, the details of a subject who exists already must stay as they are.
        """
        model, reading = readings[0]
        if faults := [f"{REMEDIES[code]} ({code})" for code in refusals(reading)]:
            raise PoorQualityError(
                f"This photo is too poor to enrol: {'; '.join(faults)}.", "image"
            )
        twin, least_scores = (
            self._twin(subject_id, readings),
            self._least_scores(subject_id, readings),
        )
        with self._store.database.writing() as connection:
            if (subject := subject_if_any(connection, subject_id)) is None:
                subject = create_subject(connection, subject_id, first_groups(details))
            elif not may_change:
                _require_no_change(subject, details)
            unlike = self._is_unlike(connection, subject, readings, least_scores)
            if unlike and if_unlike == "refuse":
                raise UnlikeOtherFacesError
            if if_unlike == "replace":
                remove_faces(connection, key, subject, faces.c.id != face_id)
                if unlike:  # The recorded consent was somebody else's.
                    details, unlike = NO_CONSENT | details, False
            write_details(connection, subject, details)
            require_consent(connection, subject := find_subject(connection, subject_id))
            self._write(connection, subject, face_id, model, reading)
            audit.record(connection, key, "enrol", subject_id, model=model.id)
        doubts = {"already_enrolled": twin is not None, "unlike_other_faces": unlike}
        return Enrolment(
            subject_id=subject_id,
            face_id=face_id,
            model=model.id,
            face=reading.face,
            warnings=sorted(reading.warnings + [code for code in doubts if doubts[code]]),
            also_enrolled_as=twin,
        )

    def prepare_upgrade(self, old: Model, score: float, fmr: float, search: bool) -> Model | None:
        """The served model, if a match under `old` is sure enough to enrol its photo."""
        if old.curve.min_fmr > DEFAULT_FMR:
            return None  # It was calibrated on too few people to be sure of anybody.
        among = sum(self._gallery.sizes().values()) if search else 1
        rate = rate_for_each(min(fmr, DEFAULT_FMR) / UPGRADE_STRICTNESS, among)
        if score < extended_threshold(old.curve, rate):
            return None
        with self._store.database.reading() as connection:
            return self._store.registry.model(connection, self._store.registry.served_id)

    def upgrade(
        self,
        key: str,
        subject_id: str,
        face_id: str,
        matched: tuple[Model, FaceTemplate],
        served: tuple[Model, FaceTemplate],
        score: float,
    ) -> None:
        """Enrol the photo that matched, if both models saw the same face and found no fault."""
        (old, old_reading), (model, reading) = matched, served
        if old_reading.warnings or reading.warnings or not same_face(old_reading, reading):
            return
        with self._store.database.writing() as connection:
            require_active(subject := find_subject(connection, subject_id), now_in(connection))
            in_use = read_references(self._store, connection, subjects.c.number == subject.number)
            if [each.model_id for each in in_use] == [old.id]:
                self._write(connection, subject, face_id, model, reading)
                audit.record(connection, key, "upgrade", subject_id, model=model.id, score=score)

    def _twin(self, subject_id: str, readings: Sequence[tuple[Model, FaceTemplate]]) -> str | None:
        """Another subject whom the face matches.

        Inactive subjects count, so that a suspended person cannot get a new id unnoticed.
        """
        self._gallery.refresh()
        rate, twin = rate_for_each(DEFAULT_FMR, sum(self._gallery.sizes().values())), None
        shortlists = [self._gallery.shortlist(model, each.template) for model, each in readings]
        with self._store.database.reading() as connection:
            own = set(connection.scalars(_number_of(subject_id)))
            for (model, reading), nearest in zip(readings, shortlists, strict=True):
                other = best_of(
                    self._store, connection, model, reading.template, nearest.numbers - own
                )
                if other.latent.score.item() >= extended_threshold(model.curve, rate):
                    twin = other.subject_id
        return twin

    def _is_unlike(
        self,
        connection: sa.Connection,
        subject: SubjectRow,
        readings: Sequence[tuple[Model, FaceTemplate]],
        least_scores: Sequence[float],
    ) -> bool:
        """Whether the subject has faces, and this one would not be admitted as theirs."""
        for (model, reading), least in zip(readings, least_scores, strict=True):
            own = best_of(self._store, connection, model, reading.template, {subject.number})
            if own.references and own.latent.score.item() < least:
                return True
        return False

    def _least_scores(
        self, subject_id: str, readings: Sequence[tuple[Model, FaceTemplate]]
    ) -> list[float]:
        """For each model, the site's threshold at the default rate."""
        with self._store.database.reading() as connection:
            is_new = connection.scalar(_number_of(subject_id)) is None
        # A new subject needs no sample, which each enrolment at a small site would score afresh.
        return [
            estimated_threshold(
                model.curve,
                DEFAULT_FMR,
                [] if is_new else [self._gallery.sample(model, each.template.shape).tail],
            )
            for model, each in readings
        ]

    def _write(
        self,
        connection: sa.Connection,
        subject: SubjectRow,
        face_id: str,
        model: Model,
        reading: FaceTemplate,
    ) -> None:
        self._store.registry.archive_served(connection, model)
        now, own = now_in(connection), faces.c.subject == subject.number
        known = set(connection.scalars(sa.select(faces.c.id).where(own)))
        if len(known - {face_id}) >= MOST_FACES:
            raise InvalidRequestError(
                f"A subject has at most {MOST_FACES} faces. Delete one first."
            )
        change = {"changed": count_change(connection, removes=face_id in known), "active_at": now}
        connection.execute(subjects.update().where(subjects.c.number == subject.number), change)
        if face_id in known:  # The same photo again replaces an earlier model's template.
            connection.execute(faces.delete().where(own, faces.c.id == face_id))
        face = {"subject": subject.number, "id": face_id, "model": model.id, "created_at": now}
        sealed = self._store.cipher.encrypt(reading.template, subject.id, face_id, model.id)
        connection.execute(faces.insert().values(face | sealed))


def _require_no_change(subject: SubjectRow, details: dict[str, Any]) -> None:
    """Recording a fresh consent is no change, since it comes with each enrolment."""
    for name in details.keys() - NO_CONSENT.keys():
        if details[name] != getattr(subject, name):
            raise ForbiddenError("This key may add a face, but not change a subject.", name)


def _number_of(subject_id: str) -> sa.Select[int]:
    return sa.select(subjects.c.number).where(subjects.c.id == subject_id)
