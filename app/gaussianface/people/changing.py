"""Create a subject or change their details. Every route does that here.

So each change is checked in the same way, and reaches the badges, the invitations, the ledger and
the other replicas. Columns come from `parse_details`.
"""

import uuid
from typing import Any, Literal

import sqlalchemy as sa

from gaussianface.access import accounts, audit
from gaussianface.errors import ForbiddenError, InvalidRequestError
from gaussianface.ids import require_visible
from gaussianface.people.badges import issue_badges, require_free_badges
from gaussianface.people.consent import with_consent_recorded
from gaussianface.people.details import NO_CONSENT
from gaussianface.people.invitations import cancel_invitations_by, close_invitations
from gaussianface.storage import ledger
from gaussianface.storage.database import count_change, now_in
from gaussianface.storage.directory import take_over_suspension
from gaussianface.storage.scope import current_scope
from gaussianface.storage.search_text import search_text
from gaussianface.storage.subjects import SubjectRow, subject_numbered
from gaussianface.storage.tables import subjects

CONSENT_COLUMNS = {*NO_CONSENT, "withdrawn_at"}


def create_subject(
    connection: sa.Connection, subject_id: str, columns: dict[str, Any]
) -> SubjectRow:
    """Make a person who has no face yet. The caller writes the trail's entry."""
    require_visible(subject_id)
    now, number = now_in(connection), count_change(connection, removes=False)
    groups = _first_groups(columns.get("groups"))
    row = {"id": subject_id, "uid": str(uuid.uuid4()), "groups": groups}
    counts = {"number": number, "changed": number, "failures": 0}
    times = {"created_at": now, "active_at": now, "failed_at": 0}
    connection.execute(subjects.insert(), row | counts | times)
    subject = subject_numbered(connection, number)
    columns = with_consent_recorded(connection, subject, columns) | {"groups": groups}
    issue_badges(connection, subject := _store(connection, subject, columns))
    ledger.record_id_taken(connection, subject)
    return subject


def change_subject(
    connection: sa.Connection, key: str, subject: SubjectRow, columns: dict[str, Any]
) -> SubjectRow:
    """Set those of the columns that differ, and record that in the trail."""
    columns = with_consent_recorded(connection, subject, columns)
    if columns.get("suspended") and subject.suspended:  # A second reason, which outlasts the first.
        take_over_suspension(connection, subject.number)
    if not (differing := {n: v for n, v in columns.items() if v != getattr(subject, n)}):
        return subject
    changed = write_details(connection, subject, differing)
    what = _suspension(changed) if "suspended" in differing else None
    fields = {"consent" if name in CONSENT_COLUMNS else name for name in differing}
    audit.record(connection, key, "update", changed, what, changes=",".join(sorted(fields)))
    return changed


def write_details(
    connection: sa.Connection, subject: SubjectRow, columns: dict[str, Any]
) -> SubjectRow:
    """As `change_subject`, for a caller who writes the trail's entries."""
    changed = count_change(connection, removes="id" in columns)
    after = _store(connection, subject, columns | {"changed": changed})
    if after.id != subject.id:
        ledger.record_id_given_up(connection, subject)
        ledger.record_id_taken(connection, after)
    if after.working_badges != subject.working_badges:
        issue_badges(connection, after)
    if ledger.Access.of(after, after.uid) != ledger.Access.of(subject, subject.uid):
        ledger.record_access(connection, after)
    if "suspended" in columns:
        take_over_suspension(connection, subject.number)
    if after.suspended != subject.suspended:
        ledger.record_subject(connection, _suspension(after), after)
    if after.suspended:
        close_invitations(connection, after, now_in(connection))
    elif after.valid_until is not None and after.valid_until != subject.valid_until:
        close_invitations(connection, after, after.valid_until)
    return after


def require_no_change(subject: SubjectRow, columns: dict[str, Any]) -> None:
    """For a key that may only enrol. A fresh consent is no change, since enrolments bring one."""
    for name in columns.keys() - NO_CONSENT.keys():
        present = subject.working_badges if name == "badges" else getattr(subject, name)
        if columns[name] != present:
            raise ForbiddenError("This key may add a face, but not change a subject.", name)


def require_valid_successor(
    connection: sa.Connection, subject: SubjectRow, columns: dict[str, Any]
) -> None:
    """Refuse details that the next holder of the subject's id could not be given."""
    blank = subject._replace(valid_from=None, valid_until=None, groups=(), badges=())
    require_free_badges(connection, _checked(blank, columns))


def _checked(subject: SubjectRow, columns: dict[str, Any]) -> SubjectRow:
    """The subject as they would be with these columns."""
    after = subject._replace(**columns)
    start, end = after.valid_from, after.valid_until
    if start is not None and end is not None and end < start:
        field = "valid_until" if "valid_until" in columns else "valid_from"
        raise InvalidRequestError("valid_until would be earlier than valid_from.", field)
    allowed = current_scope().groups
    if allowed is not None and not {*subject.groups} ^ {*after.groups} <= {*allowed}:
        raise ForbiddenError("This key may add and remove only its own groups.", "groups")
    # It could name anybody's account, which a suspension would then lock out.
    if allowed is not None and after.external_id != subject.external_id:
        raise ForbiddenError("Only a key without groups can set an external id.", "external_id")
    return after


def _store(connection: sa.Connection, subject: SubjectRow, columns: dict[str, Any]) -> SubjectRow:
    after = _checked(subject, columns)
    text = search_text(after.id, after.name, after.email, *after.badges or ())
    update = subjects.update().where(subjects.c.number == subject.number)
    connection.execute(update, columns | {"search_text": text})
    if after.suspended:
        for each in (subject, after):  # The same request may change `external_id`.
            for account in accounts.sign_out(connection, each):
                cancel_invitations_by(connection, account.id)
    return after._replace(search_text=text)


def _first_groups(given: tuple[str, ...] | None) -> tuple[str, ...]:
    """A new subject's groups. A key with groups may enrol people only into those."""
    if (allowed := current_scope().groups) is None:
        return given or ()
    if given is None and len(allowed) == 1:
        return allowed
    if not given or not {*given} <= {*allowed}:
        names = ", ".join(allowed)
        raise ForbiddenError(f"Put a new subject in some of this key's groups: {names}.", "groups")
    return given


def _suspension(subject: SubjectRow) -> Literal["suspended", "reinstated"]:
    return "suspended" if subject.suspended else "reinstated"
