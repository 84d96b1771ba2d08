"""Add a face to a subject."""

import time
from contextlib import suppress

import sqlalchemy as sa

from gaussianface.errors import InvalidRequestError, ModelMismatchError, PoorQualityError
from gaussianface.methods.calibration import DEFAULT_FMR
from gaussianface.results.subjects import Enrolment
from gaussianface.subjects import audit
from gaussianface.subjects.search.gallery import Gallery
from gaussianface.subjects.search.rates import rate_for_each
from gaussianface.subjects.storage.database import count_change
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.storage.store import Store
from gaussianface.subjects.storage.tables import faces, subjects
from gaussianface.subjects.verification import best_of
from gaussianface.verifier import FaceTemplate

MOST_FACES = 100
REMEDIES = {
    "small_face": "the face is too small, so move closer",
    "blurred": "it is blurred, so hold still and focus",
    "dark": "it is too dark, so add light",
    "overexposed": "it is overexposed, so use less light",
    "turned_away": "the head is turned away, so face the camera",
}


class Enroller:
    """Works in two steps around the reading of the photo, as `SubjectVerifier` does."""

    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery

    def prepare(self) -> list[Model]:
        """The served model, then the others in use, under which the face may be known already."""
        registry, others = self._store.registry, self._gallery.refresh()
        with self._store.database.reading() as connection:
            models = [registry.model(connection, registry.served_id)]
            for model_id in others.keys() - {registry.served_id}:
                # Enrolling again is the cure for a lost model, so that must not stop it.
                with suppress(ModelMismatchError):
                    models.append(registry.model(connection, model_id))
        return models

    def enrol(
        self, key: str, subject_id: str, face_id: str, readings: list[tuple[Model, FaceTemplate]]
    ) -> Enrolment:
        model, reading = readings[0]
        if faults := [
            f"{REMEDIES[code]} ({code})" for code in REMEDIES if code in reading.warnings
        ]:
            raise PoorQualityError(
                f"This photo is too poor to enrol: {'; '.join(faults)}.", "image"
            )
        twin, unlike = self._resemblances(subject_id, readings)
        with self._store.database.writing() as connection:
            self._store.registry.archive_served(connection, model)
            self._write(connection, subject_id, face_id, model, reading)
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

    def _resemblances(
        self, subject_id: str, readings: list[tuple[Model, FaceTemplate]]
    ) -> tuple[str | None, bool]:
        """Another subject whom the face matches, and whether it is unlike the subject's own."""
        rate = rate_for_each(DEFAULT_FMR, sum(self._gallery.refresh().values()))
        shortlists = [self._gallery.shortlist(model, each.template) for model, each in readings]
        twin, unlike = None, False
        with self._store.database.reading() as connection:
            own = set(connection.scalars(_number_of(subject_id)))
            for (model, reading), numbers in zip(readings, shortlists, strict=True):
                threshold = model.calibration.threshold(max(rate, model.calibration.min_fmr))
                other, same = (
                    best_of(self._store, connection, model, reading.template, among)
                    for among in (numbers - own, own)
                )
                if other.latent.score.item() >= threshold:
                    twin = other.subject_id
                unlike |= same.subject_id is not None and same.latent.score.item() < 0
        return twin, unlike

    def _write(
        self,
        connection: sa.Connection,
        subject_id: str,
        face_id: str,
        model: Model,
        read: FaceTemplate,
    ) -> None:
        now, number = time.time(), connection.scalar(_number_of(subject_id))
        own = faces.c.subject == number
        known = set(connection.scalars(sa.select(faces.c.id).where(own)))
        if len(known - {face_id}) >= MOST_FACES:
            raise InvalidRequestError(
                f"A subject has at most {MOST_FACES} faces. Delete one first."
            )
        counter = count_change(connection, removes=face_id in known)
        change = {"changed": counter, "active_at": now}
        if number is None:
            number = counter
            new = {"id": subject_id, "created_at": now, "failures": 0, "failed_at": 0}
            connection.execute(subjects.insert().values(number=number, **new, **change))
        else:
            connection.execute(subjects.update().where(subjects.c.number == number).values(change))
            # The same photo again replaces its template, which an earlier model may have made.
            connection.execute(faces.delete().where(own, faces.c.id == face_id))
        face = {"subject": number, "id": face_id, "model": model.id, "created_at": now}
        sealed = self._store.cipher.encrypt(read.template, subject_id, face_id, model.id)
        connection.execute(faces.insert().values(face | sealed))


def _number_of(subject_id: str) -> sa.Select[int]:
    return sa.select(subjects.c.number).where(subjects.c.id == subject_id)
