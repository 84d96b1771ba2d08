"""Read and add the templates by which subjects are verified."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from gaussianface.access.lockout import locked_until
from gaussianface.arrays import Floats
from gaussianface.errors import InvalidRequestError
from gaussianface.people.life_cycle import active_period
from gaussianface.storage.database import count_change, now_in
from gaussianface.storage.faces import FaceRow, read_faces
from gaussianface.storage.model_registry import Model
from gaussianface.storage.scope import current_scope
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import SubjectRow, read_subjects
from gaussianface.storage.tables import faces, subjects

MOST_FACES = 100


class References(NamedTuple):
    """The templates by which a subject is verified. One model made them all."""

    number: int
    subject_id: str
    model_id: str
    templates: Floats
    """Of shape (faces, the template's length)."""
    admitted_from: float
    """Seconds since 1970. Validity dates, suspension, lock-out and the caller's groups count."""
    admitted_until: float
    groups: tuple[str, ...] = ()


def read_references(
    store: Store, connection: sa.Connection, chosen: sa.ColumnElement[bool]
) -> list[References]:
    """For each chosen subject: the served model's faces, or else those of the newest one.

    Unreadable templates are left out, and so is a subject who has no other.
    """
    by_subject, now = defaultdict(list), now_in(connection)
    for face in read_faces(connection, chosen):
        by_subject[face.subject].append(face)
    owners = read_subjects(connection, subjects.select().where(chosen))
    found = (_in_use(store, owner, by_subject[owner.number], now) for owner in owners)
    return [each for each in found if each]


def face_ids_of(connection: sa.Connection, subject: SubjectRow) -> set[str]:
    return set(connection.scalars(sa.select(faces.c.id).where(faces.c.subject == subject.number)))


def add_reference(
    store: Store,
    connection: sa.Connection,
    subject: SubjectRow,
    face_id: str,
    model: Model,
    template: Floats,
    twin_uid: str | None = None,
) -> None:
    store.registry.archive_served(connection, model)
    now, own = now_in(connection), faces.c.subject == subject.number
    known = face_ids_of(connection, subject)
    if len(known - {face_id}) >= MOST_FACES:
        raise InvalidRequestError(f"A subject has at most {MOST_FACES} faces. Delete one first.")
    change = {"changed": count_change(connection, removes=face_id in known), "active_at": now}
    connection.execute(subjects.update().where(subjects.c.number == subject.number), change)
    if face_id in known:  # The same photo again replaces an earlier model's template.
        connection.execute(faces.delete().where(own, faces.c.id == face_id))
    face = {"subject": subject.number, "id": face_id, "model": model.id, "created_at": now}
    sealed = store.cipher.encrypt(template, subject.id, face_id, model.id)
    connection.execute(faces.insert().values(**face, **sealed, twin_uid=twin_uid))


def _in_use(
    store: Store, owner: SubjectRow, own: Sequence[FaceRow], now: float
) -> References | None:
    readable = [
        (face.model, template)
        for face in sorted(own, key=lambda face: face.created_at)
        if (template := store.cipher.decrypt(face)) is not None
    ]
    served = [each for each in readable if each[0] == store.registry.served_id]
    if len(readable) < len(own) and not served:
        store.unreadable.add(owner.number)
    if not readable:
        return None
    model_id = (served or readable)[-1][0]
    templates = [template for model, template in readable if model == model_id]
    length = max(map(len, templates))
    whole = np.array([template for template in templates if len(template) == length])
    start, end = active_period(owner)
    start = max(start, locked_until(owner, now) or -math.inf)
    if not current_scope().includes(owner.groups):
        start = math.inf
    return References(owner.number, owner.id, model_id, whole, start, end, owner.groups)
