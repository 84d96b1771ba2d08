"""Subjects as replies show them."""

from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from gaussianface.access import lockout
from gaussianface.people.consent import consent_of
from gaussianface.people.life_cycle import states_of, status_of
from gaussianface.results.subjects import StoredFace, Subject
from gaussianface.storage.faces import FaceRow, read_faces
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import SubjectRow, in_callers_groups
from gaussianface.storage.tables import faces, subjects
from gaussianface.times import as_datetime


def describe(store: Store, connection: sa.Connection, rows: Sequence[SubjectRow]) -> list[Subject]:
    found = read_faces(connection, faces.c.subject.in_([row.number for row in rows]))
    own = defaultdict(list)
    for face in sorted(found, key=lambda face: face.created_at):
        own[face.subject].append(face)
    twins = subjects.c.uid.in_({face.twin_uid for face in found} - {None}) & in_callers_groups()
    query = sa.select(subjects.c.uid, subjects.c.id).where(twins)
    twin_ids = dict(connection.execute(query).all())
    return [_subject(store, row, own[row.number], twin_ids) for row in rows]


def _subject(
    store: Store, row: SubjectRow, own: list[FaceRow], twin_ids: dict[str | None, str]
) -> Subject:
    now, served_id = store.database.clock(), store.registry.served_id
    stored = [
        StoredFace(
            face_id=face.id,
            model=face.model,
            created_at=as_datetime(face.created_at),
            readable=store.cipher.decrypt(face) is not None,
        )
        for face in own
    ]
    twins = [twin_ids[f.twin_uid] for f in own if f.twin_uid in twin_ids.keys() - {row.uid}]
    return Subject(
        subject_id=row.id,
        uid=row.uid,
        name=row.name,
        state=states_of(row, now, bool(own))[0],
        status=status_of(row, now),
        badges=list(row.working_badges),
        id_is_badge=row.badges is None,
        badge_alone=row.badge_alone,
        external_id=row.external_id,
        email=row.email,
        valid_from=as_datetime(row.valid_from),
        valid_until=as_datetime(row.valid_until),
        suspended=row.suspended,
        groups=list(row.groups),
        consent=consent_of(row),
        consent_withdrawn_at=as_datetime(row.withdrawn_at),
        also_enrolled_as=next(iter(twins), None),
        former_ids=list(row.former_ids),
        created_at=as_datetime(row.created_at),
        active_at=as_datetime(row.active_at),
        faces=stored,
        needs_reenrolment=not any(f.readable and f.model == served_id for f in stored),
        failures=row.failures,
        locked=row.failures >= lockout.FREE_FAILURES,
        locked_until=as_datetime(lockout.locked_until(row, now)),
        disabled=row.failures >= lockout.MOST_FAILURES,
    )
