"""What the service does to its database at start-up and then every minute."""

import time

import sqlalchemy as sa

from gaussianface.subjects.admin import remove
from gaussianface.subjects.lockout import IDENTIFY_WINDOW
from gaussianface.subjects.storage.store import FACES_WITH_OWNERS, Store
from gaussianface.subjects.storage.tables import audit, faces, models, state, subjects

DAY, BATCH = 86_400, 200  # Short transactions let the doors go on working.


def run_maintenance(store: Store) -> None:
    _expire(store)
    try:
        _reencrypt(store)
    finally:
        _scrub(store)


def _expire(store: Store) -> None:
    if days := store.settings.subject_retention_days:
        expired = subjects.select().where(subjects.c.active_at < time.time() - days * DAY)
        while True:
            with store.database.writing() as connection:
                if not (rows := connection.execute(expired.limit(BATCH)).all()):
                    break
                for subject in rows:
                    remove(connection, "service", "expire", subject)
    kept_seconds = max(store.settings.audit_retention_days * DAY, IDENTIFY_WINDOW)
    with store.database.writing() as connection:
        connection.execute(audit.delete().where(audit.c.time < time.time() - kept_seconds))
        connection.execute(models.delete().where(~sa.exists().where(faces.c.model == models.c.id)))


def _reencrypt(store: Store) -> None:
    """Bring every template under the first encryption key."""
    outdated = FACES_WITH_OWNERS.where(faces.c.sealed_by != store.cipher.key_id).limit(BATCH)
    while True:
        with store.database.writing() as connection:
            if not (rows := connection.execute(outdated).all()):
                return
            for face in rows:
                template = store.cipher.decrypt(face)
                sealed = store.cipher.encrypt(template, face.subject_id, face.id, face.model)
                this = (faces.c.subject == face.subject) & (faces.c.id == face.id)
                connection.execute(faces.update().where(this).values(sealed))
            connection.execute(state.update().values(unscrubbed=True))


def _scrub(store: Store) -> None:
    with store.database.reading() as connection:
        before = connection.execute(state.select()).one()
    if before.unscrubbed:
        store.database.scrub()
        with store.database.writing() as connection:
            unchanged = state.c.counter == before.counter
            connection.execute(state.update().where(unchanged).values(unscrubbed=False))
