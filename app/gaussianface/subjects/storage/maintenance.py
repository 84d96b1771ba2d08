"""Apply the retention periods and the encryption key, in batches that let the doors go on."""

import logging
import time

import sqlalchemy as sa

from gaussianface.subjects.admin import remove
from gaussianface.subjects.details import write_details
from gaussianface.subjects.lockout import IDENTIFY_WINDOW
from gaussianface.subjects.storage.database import ROWS_A_BATCH, count_change
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.storage.store import FACES_WITH_OWNERS, Store
from gaussianface.subjects.storage.tables import audit, erasures, faces, models, subjects
from gaussianface.subjects.storage.transfer import count_locked

DAY, SUBJECTS_A_BATCH, FACES_A_BATCH = 86_400, 25, 100
ERASURE_SECONDS = 600  # Longer than a request can be under way.

log = logging.getLogger(__name__)


def run_maintenance(store: Store) -> None:
    with store.database.writing() as connection:
        store.registry.record_site(connection)
    _expire_subjects(store)
    _reencrypt(store)
    _adopt_templates(store)
    _fill_search_text(store)
    _expire_trail(store)


def report_unreadable(store: Store) -> None:
    """Log how many templates cannot be read, and why. Call it once the gallery is loaded."""
    if locked := count_locked(store.database, store.cipher):
        log.error(
            "%d stored templates are encrypted with a key that GAUSSIANFACE_ENCRYPTION_KEY lacks. "
            "Add that key and restart. If it is lost, those subjects must enrol again.",
            locked,
        )
    if store.unreadable:
        log.error(
            "%d subjects have templates that cannot be read. "
            "GET /v1/subjects?needs_reenrolment=true lists them.",
            len(store.unreadable),
        )


def _expire_subjects(store: Store) -> None:
    if not (days := store.settings.subject_retention_days):
        return
    expired = subjects.select().where(subjects.c.active_at < time.time() - days * DAY)

    def batch(connection: sa.Connection) -> bool:
        for subject in (rows := connection.execute(expired.limit(SUBJECTS_A_BATCH)).all()):
            remove(connection, "service", "expire", subject)
        return len(rows) == SUBJECTS_A_BATCH

    store.database.in_batches(batch)


def _expire_trail(store: Store) -> None:
    now, kept_seconds = time.time(), store.settings.audit_retention_days * DAY
    old = sa.select(audit.c.number).where(audit.c.time < now - max(kept_seconds, IDENTIFY_WINDOW))
    purge = audit.delete().where(audit.c.number.in_(old.order_by(audit.c.time).limit(ROWS_A_BATCH)))
    with store.database.writing() as connection:
        connection.execute(models.delete().where(~sa.exists().where(faces.c.model == models.c.id)))
        past = erasures.delete().where(erasures.c.time < now - ERASURE_SECONDS)
        if connection.execute(past).rowcount:
            count_change(connection, removes=True)
    store.database.in_batches(lambda connection: connection.execute(purge).rowcount == ROWS_A_BATCH)


def _fill_search_text(store: Store) -> None:
    """A replica of the release before names may have enrolled people since the migration."""
    unsearchable = subjects.select().where(subjects.c.search_text == "").limit(SUBJECTS_A_BATCH)

    def batch(connection: sa.Connection) -> bool:
        for subject in (rows := connection.execute(unsearchable).all()):
            write_details(connection, subject, {})
        return len(rows) == SUBJECTS_A_BATCH

    store.database.in_batches(batch)


def _reencrypt(store: Store) -> None:
    """Bring every readable template under the first encryption key, with a checksum."""
    outdated = (faces.c.sealed_by != store.cipher.key_id) | faces.c.checksum.is_(None)
    _seal_again(store, outdated)


def _adopt_templates(store: Store) -> None:
    """Move templates that the served bundle would have made just so to its thresholds."""
    with store.database.reading() as connection:
        served = store.registry.model(connection, store.registry.served_id)
        if not (alike := store.registry.with_the_served_networks(connection)):
            return
    _seal_again(store, faces.c.model.in_(alike), served)


def _seal_again(store: Store, outdated: sa.ColumnElement[bool], model: Model | None = None) -> None:
    """Encrypt these faces' templates afresh, as `model`'s if one is given."""
    with store.database.reading() as connection:
        found = connection.execute(sa.select(faces.c.subject, faces.c.sealed_by).where(outdated))
        pending = sorted({number for number, key_id in found if store.cipher.has(key_id)})

    def batch(connection: sa.Connection) -> bool:
        chosen = FACES_WITH_OWNERS.where(outdated, faces.c.subject.in_(pending[:FACES_A_BATCH]))
        rows = connection.execute(chosen.order_by(faces.c.subject)).all()
        done = pending[:FACES_A_BATCH][-1]
        if len(rows) > FACES_A_BATCH:  # Subjects with many faces make a shorter batch.
            done = rows[FACES_A_BATCH - 1].subject
        readable = [
            (face, template)
            for face in rows
            if face.subject <= done and (template := store.cipher.decrypt(face)) is not None
        ]
        if model and readable:
            store.registry.archive_served(connection, model)
        for face, template in readable:
            model_id = model.id if model else face.model
            sealed = store.cipher.encrypt(template, face.subject_id, face.id, model_id)
            this = (faces.c.subject == face.subject) & (faces.c.id == face.id)
            connection.execute(faces.update().where(this).values(model=model_id, **sealed))
        if readable:
            counter = count_change(connection, removes=True)
            if model:
                owners = subjects.c.number.in_({face.subject for face, _ in readable})
                connection.execute(subjects.update().where(owners).values(changed=counter))
        del pending[: pending.index(done) + 1]
        return bool(pending)

    if pending:
        store.database.in_batches(batch)
