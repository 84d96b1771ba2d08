"""The audit trail."""

import time

import sqlalchemy as sa

from gaussianface.results.subjects import Action, AuditEntry, AuditPage
from gaussianface.subjects.storage.tables import audit


def record(
    connection: sa.Connection,
    key: str,
    action: Action,
    subject_id: str | None,
    decision: str | None = None,
    model: str | None = None,
) -> None:
    entry = {"key": key, "action": action, "subject_id": subject_id, "decision": decision}
    connection.execute(audit.insert(), {**entry, "model": model, "time": time.time()})


def read_page(
    connection: sa.Connection, limit: int, cursor: int | None, subject_id: str | None
) -> AuditPage:
    query = audit.select().order_by(audit.c.number.desc()).limit(limit + 1)
    if cursor is not None:
        query = query.where(audit.c.number < cursor)
    if subject_id is not None:
        query = query.where(audit.c.subject_id == subject_id)
    rows = connection.execute(query).all()
    return AuditPage(
        entries=[AuditEntry(**row._asdict()) for row in rows[:limit]],
        next=rows[limit - 1].number if len(rows) > limit else None,
    )
