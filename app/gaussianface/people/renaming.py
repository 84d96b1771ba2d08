"""Give a subject another id. If that id is taken, merge the two, provided they are one person."""

from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.arrays import Floats
from gaussianface.decision import policy
from gaussianface.decision.judge import Comparison, judge
from gaussianface.decision.threshold import Measured
from gaussianface.decision.vetoes import Probe
from gaussianface.errors import (
    AlreadyExistsError,
    InvalidRequestError,
    UnavailableError,
    UnreadableTemplateError,
)
from gaussianface.gp.posterior import Latent
from gaussianface.ids import clean_badges, require_visible
from gaussianface.people import life_cycle
from gaussianface.people.changing import write_details
from gaussianface.people.consent import require_consent
from gaussianface.people.invitations import close_invitations
from gaussianface.people.judging import compare_with_subjects
from gaussianface.people.references import MOST_FACES, read_references
from gaussianface.people.removal import delete_row
from gaussianface.people.search.gallery import Gallery
from gaussianface.results.liveness import DIFFERENT_PEOPLE
from gaussianface.storage import ledger
from gaussianface.storage.database import now_in
from gaussianface.storage.faces import read_faces
from gaussianface.storage.model_registry import Model
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import SubjectRow, find_subject, subject_if_any, subject_named
from gaussianface.storage.tables import audit as trail
from gaussianface.storage.tables import faces, subjects

INSTEAD = "If they are one person, enrol the photos under one id and delete the other subject."


class Merge(NamedTuple):
    """Two subjects' templates, made by one model. Each array has one flat template a row."""

    model: Model
    moving: Floats
    staying: Floats

    def require_one_person(self, gallery: Gallery, shape: tuple[int, ...], fmr: float) -> None:
        """Refuse a merge that would admit one person under another's id.

        `shape` is that of a probe, since stored templates are flat.
        """
        model = self.model
        moving, staying = (model.project_flat(each, shape) for each in (self.moving, self.staying))
        latents = [compare_with_subjects(model, each[None], [staying]) for each in moving]
        together = Latent(*np.mean(latents, axis=0))
        comparison = Comparison(together.score.item(), together.variance.item())
        # The mean alone would let one stranger's face hide among many good ones.
        alike = all(latent.score.item() >= 0 for latent in latents)
        probe = Probe(warnings=[] if alike else [DIFFERENT_PEOPLE])
        measured = Measured(model.curve, gallery.sample(model, shape).strangers)
        if not judge(probe, comparison, policy.merge(fmr), measured).match:
            raise InvalidRequestError(
                f"These subjects' faces do not match, so they were not merged. {INSTEAD}"
            )


class Renaming(NamedTuple):
    old_id: str
    new_id: str
    versions: list[tuple[int, int] | None]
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
            merge = None
            if target is not None and old_id != new_id:
                merge = self._faces_to_compare(connection, source, target)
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
            if target is None:
                change_id(self._store, connection, key, source, new_id)
            else:
                _merge(self._store, connection, key, source, target)
        self._store.database.empty_log()

    def _faces_to_compare(
        self, connection: sa.Connection, source: SubjectRow, target: SubjectRow
    ) -> Merge | None:
        """None if either subject has no face."""
        both = [source.number, target.number]
        counts = sa.select(sa.func.count()).where(faces.c.subject.in_(both))
        each_count = connection.scalars(counts.group_by(faces.c.subject)).all()
        if sum(each_count) > MOST_FACES:
            raise InvalidRequestError(f"A subject has at most {MOST_FACES} faces. Delete some.")
        if len(each_count) < 2:
            return None
        references = read_references(self._store, connection, subjects.c.number.in_(both))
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


def change_id(
    store: Store, connection: sa.Connection, key: str, subject: SubjectRow, new_id: str
) -> SubjectRow:
    """Give a subject an id that nobody has. They keep their faces and their history."""
    if subject_named(connection, new_id):
        raise AlreadyExistsError("Another subject has this id.", "subject_id")
    require_visible(new_id)
    _move_faces(store, connection, subject, subject.number, new_id)
    audit.record(connection, key, "update", subject, "renamed")
    former_ids = _each_once(*subject.former_ids, subject.id)
    renamed = write_details(connection, subject, {"id": new_id, "former_ids": former_ids})
    audit.record(connection, key, "update", renamed, "renamed")
    return renamed


def _merge(
    store: Store, connection: sa.Connection, key: str, source: SubjectRow, target: SubjectRow
) -> None:
    """The two were one person, who keeps the target's uid."""
    for each in (source, target):
        life_cycle.require(connection, each, "add_face")
    require_consent(connection, target)
    if life_cycle.has_face(connection, source):
        close_invitations(connection, target, now_in(connection))
    _move_faces(store, connection, source, target.number, target.id)
    audit.record(connection, key, "delete", source)
    connection.execute(trail.update().where(trail.c.uid == source.uid).values(uid=target.uid))
    ledger.record_id_given_up(connection, source)
    delete_row(connection, source)
    merged = write_details(connection, target, _merged_details(source, target))
    # A backup has the source apart, with groups and badges that they may have lost just now.
    ledger.record_access(connection, merged)
    if merged.suspended:
        ledger.record_subject(connection, "suspended", merged)
    audit.record(connection, key, "update", merged, "merged")


def _each_once(*names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def _move_faces(
    store: Store, connection: sa.Connection, source: SubjectRow, number: int, new_id: str
) -> None:
    """Encrypt each template again, since it opens only under its subject's id."""
    own = faces.c.subject == source.number
    for face in read_faces(connection, own):
        if (template := store.cipher.decrypt(face)) is None:
            raise UnreadableTemplateError  # Moved as it is, no key could ever open it.
        sealed = store.cipher.encrypt(template, new_id, face.id, face.model)
        update = faces.update().where(own, faces.c.id == face.id)
        connection.execute(update.values(subject=number, **sealed))


def _find_pair(
    connection: sa.Connection, old_id: str, new_id: str
) -> tuple[SubjectRow, SubjectRow | None]:
    """Both rows of `subjects`. The second is None if the new id is free."""
    return find_subject(connection, old_id), subject_if_any(connection, new_id)


def _versions(pair: tuple[SubjectRow, SubjectRow | None]) -> list[tuple[int, int] | None]:
    return [(row.number, row.changed) if row else None for row in pair]


def _merged_details(source: SubjectRow, target: SubjectRow) -> dict[str, Any]:
    """Columns for the merged subject, so that no merge lifts a suspension, a date or a lock.

    The groups and the consent stay those of `target`, whose id the merged subject has.
    """

    def values(column: str) -> list[Any]:
        return [value for row in (source, target) if (value := getattr(row, column)) is not None]

    highest = ("suspended", "valid_from", "failures", "failed_at", "active_at")
    columns = {column: max(values(column), default=None) for column in highest}
    for column in ("name", "external_id", "email"):
        columns[column] = getattr(target, column) or getattr(source, column)
    if source.badges:
        columns["badges"] = clean_badges([*target.working_badges, *source.badges])
    return columns | {
        "badge_alone": source.badge_alone and target.badge_alone,
        "valid_until": min(values("valid_until"), default=None),
        "former_ids": _each_once(*target.former_ids, *source.former_ids, source.id),
        "merged_uids": (*target.merged_uids, *source.merged_uids, source.uid),
    }
