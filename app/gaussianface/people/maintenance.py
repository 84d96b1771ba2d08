"""Apply the retention periods and the encryption key, in batches that let the doors go on."""

import logging
from typing import Any

import numpy as np
import sqlalchemy as sa

from gaussianface.access import accounts
from gaussianface.access.lockout import IDENTIFY_WINDOW
from gaussianface.models.conversion import Conversion
from gaussianface.people.collection_admin import finish_deletions
from gaussianface.people.erasure import finish_erasures
from gaussianface.people.removal import SUBJECTS_A_BATCH, remove
from gaussianface.people.site_rates.door_scores import carry_over
from gaussianface.storage.database import ROWS_A_BATCH, Database, count_change, now_in
from gaussianface.storage.encryption import TemplateCipher
from gaussianface.storage.faces import FaceRow
from gaussianface.storage.model_registry import Model
from gaussianface.storage.scope import Scope, of_all_collections
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import read_subjects
from gaussianface.storage.tables import (
    audit,
    collections,
    erasures,
    faces,
    models,
    subjects,
)
from gaussianface.times import DAY

FACES_A_BATCH = 100
ERASURE_SECONDS = 600  # Longer than a request can be under way.

_AUDIT, _ERASURES = of_all_collections(audit), of_all_collections(erasures)
_FACES, _SUBJECTS = of_all_collections(faces), of_all_collections(subjects)

log = logging.getLogger(__name__)


def run_maintenance(store: Store) -> None:
    """`store` is the whole service's."""
    with store.database.reading() as connection:
        store.registry.read_calibration(connection)
    finish_deletions(store.database)
    finish_erasures(store.database)
    _expire_subjects(store)
    _reencrypt(store)
    if not store.took_over:
        take_over(store)
    _expire_trail(store)
    _delete_leftovers(store.database)
    accounts.delete_unused(store.database)
    with store.database.reading() as connection:
        store.registry.remove_unused(connection)


def count_locked(database: Database, cipher: TemplateCipher) -> int:
    """How many stored templates need an encryption key that is not set."""
    by_key = sa.select(_FACES.c.sealed_by, sa.func.count()).group_by(_FACES.c.sealed_by)
    with database.reading() as connection:
        return sum(count for key_id, count in connection.execute(by_key) if not cipher.has(key_id))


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
    days = sa.func.coalesce(
        collections.c.subject_retention_days,
        sa.cast(store.settings.subject_retention_days, sa.Double),
    )
    for number, before in _overdue(store.database, _SUBJECTS.c.active_at, days):
        expired = subjects.select().where(subjects.c.active_at < before).limit(SUBJECTS_A_BATCH)

        def batch(connection: sa.Connection, expired: sa.Select[Any] = expired) -> bool:
            for subject in (rows := read_subjects(connection, expired)):
                remove(connection, "service", "expire", subject)
            return len(rows) == SUBJECTS_A_BATCH

        store.database.within(Scope(number)).in_batches(batch)


def _expire_trail(store: Store) -> None:
    days = sa.func.coalesce(collections.c.audit_retention_days, store.settings.audit_retention_days)
    for number, before in _overdue(store.database, _AUDIT.c.time, days):
        before = min(
            before, store.database.clock() - IDENTIFY_WINDOW
        )  # The lock-out counts these entries.
        old = sa.select(audit.c.number).where(audit.c.time < before).order_by(audit.c.time)
        purge = audit.delete().where(audit.c.number.in_(old.limit(ROWS_A_BATCH)))

        def batch(connection: sa.Connection, purge: sa.Delete = purge) -> bool:
            return connection.execute(purge).rowcount == ROWS_A_BATCH

        store.database.within(Scope(number)).in_batches(batch)


def _overdue(
    database: Database, moment: sa.ColumnClause[float], days: sa.ColumnElement[Any]
) -> list[tuple[int, float]]:
    """The collections that hold a row whose `moment` is over `days` ago, each with that time."""
    assert moment.table is not None
    before = database.clock() - days * DAY
    oldest = sa.select(sa.func.min(moment)).where(moment.table.c.collection == collections.c.number)
    query = sa.select(collections.c.number, before).where(
        collections.c.id.is_not(None), days.is_not(None), oldest.scalar_subquery() < before
    )
    with database.reading() as connection:
        return [(number, seconds) for number, seconds in connection.execute(query)]


def _delete_leftovers(database: Database) -> None:
    used = sa.exists().where(_FACES.c.model == models.c.id)
    importing = sa.exists().where(collections.c.id.is_(None))  # Its bundles come before its faces.
    with database.writing() as connection:
        connection.execute(models.delete().where(~used, ~importing))
        past = _ERASURES.delete().where(_ERASURES.c.time < now_in(connection) - ERASURE_SECONDS)
        if connection.execute(past).rowcount:
            count_change(connection, removes=True)


def _reencrypt(store: Store) -> None:
    """Bring every readable template under the first encryption key, with a checksum."""
    outdated = (_FACES.c.sealed_by != store.cipher.key_id) | _FACES.c.checksum.is_(None)
    _seal_again(store, outdated)


def take_over(store: Store) -> None:
    """Once a run, or replicas on two bundles would take the subjects from each other by turns."""
    with store.database.writing() as connection:
        store.registry.record_calibration(connection)
    _adopt_templates(store)
    store.took_over = True


def _adopt_templates(store: Store) -> None:
    """Give the served bundle the templates of other bundles, where they can be converted."""
    with store.database.reading() as connection:
        served = store.registry.model(connection, store.registry.served_id)
        convertible = store.registry.convertible(connection)
    for model, convert in convertible:
        # The scores go first, so that no door is looser for a moment.
        with store.database.writing() as connection:
            carry_over(connection, model, served)
        _seal_again(store, _FACES.c.model == model.id, served, convert)


def _seal_again(
    store: Store,
    outdated: sa.ColumnElement[bool],
    model: Model | None = None,
    convert: Conversion = np.asarray,
) -> None:
    """Encrypt these faces' templates afresh. If a `model` is given, they are converted to its."""
    with store.database.reading() as connection:
        found = connection.execute(sa.select(_FACES.c.subject, _FACES.c.sealed_by).where(outdated))
        pending = sorted({number for number, key_id in found if store.cipher.has(key_id)})
    with_owners = sa.select(_FACES, _SUBJECTS.c.id.label("subject_id")).where(
        _SUBJECTS.c.number == _FACES.c.subject, outdated
    )

    def batch(connection: sa.Connection) -> bool:
        chosen = with_owners.where(_FACES.c.subject.in_(pending[:FACES_A_BATCH]))
        rows = [FaceRow(*row) for row in connection.execute(chosen.order_by(_FACES.c.subject))]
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
            sealed = store.cipher.encrypt(convert(template), face.subject_id, face.id, model_id)
            this = (_FACES.c.subject == face.subject) & (_FACES.c.id == face.id)
            connection.execute(_FACES.update().where(this).values(model=model_id, **sealed))
        if readable:
            counter = count_change(connection, removes=True)
            if model:
                owners = _SUBJECTS.c.number.in_({face.subject for face, _ in readable})
                connection.execute(_SUBJECTS.update().where(owners).values(changed=counter))
        del pending[: pending.index(done) + 1]
        return bool(pending)

    if pending:
        store.database.in_batches(batch)
