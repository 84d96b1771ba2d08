"""Prepare a person for an invitation. Their details are set now, and never when it is used."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.people import life_cycle
from gaussianface.people.changing import change_subject, create_subject, require_no_change
from gaussianface.storage.subjects import SubjectRow, subject_if_any


class Invited(NamedTuple):
    subject_id: str
    columns: dict[str, Any]
    """From `parse_details`."""
    by_admin: bool
    replace: bool


def invite(connection: sa.Connection, key: str, invited: Invited) -> SubjectRow:
    """Make the person or change their details, in the transaction that stores the invitation."""
    if (subject := subject_if_any(connection, invited.subject_id)) is None:
        subject = create_subject(connection, invited.subject_id, invited.columns)
    else:
        life_cycle.require(connection, subject, "invite_as_admin" if invited.by_admin else "invite")
        has_had_face = life_cycle.has_face(connection, subject) or subject.withdrawn_at is not None
        if not invited.by_admin:
            require_no_change(subject, invited.columns)
        elif not (invited.replace and has_had_face):  # Those details are the next holder's.
            subject = change_subject(connection, key, subject, invited.columns)
    audit.record(connection, key, "update", subject, "invited")
    return subject
