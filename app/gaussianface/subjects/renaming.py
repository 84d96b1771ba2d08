"""Give a subject another id. If that id is taken, merge the two, provided they are one person."""

from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.errors import InvalidRequestError, UnavailableError, UnreadableTemplateError
from gaussianface.gp.posterior import Latent
from gaussianface.subjects import audit
from gaussianface.subjects.admin import remove
from gaussianface.subjects.details import write_details
from gaussianface.subjects.enrolment import MOST_FACES
from gaussianface.subjects.ids import require_visible
from gaussianface.subjects.storage.database import count_change
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.storage.store import FACES_WITH_OWNERS, Store, find_subject
from gaussianface.subjects.storage.tables import faces, subjects

INSTEAD = "If they are one person, enrol the photos under one id and delete the other subject."


class Merge(NamedTuple):
    """Two subjects' templates, made by one model. Each array has one flat template a row."""

    model: Model
    moving: Floats
    staying: Floats

    def require_one_person(self, probe_shape: tuple[int, ...], fmr: float) -> None:
        """Refuse a merge that would admit one person under another's id.

        `probe_shape` is that of a template before it is flattened for storage.
        """
        latents = [
            self.model.compare_with_subjects(row.reshape(probe_shape), [self.staying])
            for row in self.moving
        ]
        together = Latent(*np.mean(latents, axis=0)).score.item()
        # The mean alone would let one stranger's face hide among many good ones.
        alike = all(latent.score.item() >= 0 for latent in latents)
        if not (alike and together >= self.model.calibration.threshold(fmr)):
            raise InvalidRequestError(
                f"These subjects' faces do not match, so they were not merged. {INSTEAD}"
            )


class Renaming(NamedTuple):
    old_id: str
    new_id: str
    versions: list[Any]
    """Of both subjects' rows, to notice a change between the two steps."""
    merge: Merge | None
    """Set if the new id is taken and both subjects have faces."""


class Renamer:
    """Works in two steps, so that a merge's comparisons do not hold the write lock."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def prepare(self, old_id: str, new_id: str) -> Renaming:
        with self._store.database.reading() as connection:
            source, target = pair = _find_pair(connection, old_id, new_id)
            if target is None:
                require_visible(new_id)
            merging = target is not None and old_id != new_id
            merge = self._faces_to_compare(connection, source, target) if merging else None
        return Renaming(old_id, new_id, _versions(pair), merge)

    def rename(self, key: str, renaming: Renaming) -> None:
        """Faces keep their ids. Earlier entries of the audit trail keep the old subject id.

        If `renaming` has a `merge`, call its `require_one_person` first.
        """
        old_id, new_id, versions, _ = renaming
        if old_id == new_id:
            return
        with self._store.database.writing() as connection:
            source, target = current = _find_pair(connection, old_id, new_id)
            if _versions(current) != versions:
                raise UnavailableError("One of the subjects changed just now. Try again.")
            kept = target or source
            self._move_faces(connection, source, kept.number, new_id)
            changes = {"id": new_id, "changed": count_change(connection, removes=True)}
            if target is None:
                audit.record(connection, key, "update", old_id, "renamed")
            else:
                changes |= _stricter_details(source, target)
                remove(connection, key, "delete", source)
            connection.execute(
                subjects.update().where(subjects.c.number == kept.number).values(id=new_id)
            )
            write_details(connection, find_subject(connection, new_id), changes)
            audit.record(connection, key, "update", new_id, "merged" if target else "renamed")
        self._store.database.empty_log()

    def _faces_to_compare(
        self, connection: sa.Connection, source: Any, target: Any
    ) -> Merge | None:
        """None if either subject has no face."""
        both = [source.number, target.number]
        counts = sa.select(sa.func.count()).where(faces.c.subject.in_(both))
        each_count = connection.scalars(counts.group_by(faces.c.subject)).all()
        if sum(each_count) > MOST_FACES:
            raise InvalidRequestError(f"A subject has at most {MOST_FACES} faces. Delete some.")
        if len(each_count) < 2:
            return None
        references = self._store.references(connection, subjects.c.number.in_(both))
        found = {each.number: each for each in references}
        if len(found) < 2:
            raise UnreadableTemplateError
        moving, staying = found[source.number], found[target.number]
        if moving.model_id != staying.model_id:
            raise InvalidRequestError(
                "Different bundles made these subjects' templates, so they cannot be compared. "
                f"{INSTEAD}"
            )
        if moving.templates.shape[1] != staying.templates.shape[1]:
            raise UnreadableTemplateError
        model = self._store.registry.model(connection, moving.model_id)
        return Merge(model, moving.templates, staying.templates)

    def _move_faces(self, connection: sa.Connection, source: Any, number: int, new_id: str) -> None:
        """Encrypt each template again, since it opens only under its subject's id."""
        own = faces.c.subject == source.number
        for face in connection.execute(FACES_WITH_OWNERS.where(own)).all():
            if (template := self._store.cipher.decrypt(face)) is None:
                raise UnreadableTemplateError  # Moved as it is, no key could ever open it.
            sealed = self._store.cipher.encrypt(template, new_id, face.id, face.model)
            update = faces.update().where(own, faces.c.id == face.id)
            connection.execute(update.values(subject=number, **sealed))


def _find_pair(connection: sa.Connection, old_id: str, new_id: str) -> tuple[Any, Any]:
    """Both rows of `subjects`. The second is None if the new id is free."""
    target = connection.execute(subjects.select().where(subjects.c.id == new_id)).first()
    return find_subject(connection, old_id), target


def _versions(pair: tuple[Any, Any]) -> list[Any]:
    return [row and (row.number, row.changed) for row in pair]


def _stricter_details(source: Any, target: Any) -> dict[str, Any]:
    """Columns for the merged subject, so that no merge lifts a suspension, a date or a lock."""

    def values(column: str) -> list[Any]:
        return [value for row in (source, target) if (value := getattr(row, column)) is not None]

    highest = ("suspended", "valid_from", "failures", "failed_at", "active_at")
    return {column: max(values(column), default=None) for column in highest} | {
        "valid_until": min(values("valid_until"), default=None),
        "name": target.name or source.name,
    }
