"""Prepare a person for an invitation. Their details are set now, and never when it is used."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from gaussianface.access import accounts, audit
from gaussianface.people import life_cycle
from gaussianface.people.changing import (
    change_subject,
    create_subject,
    require_no_change,
    require_valid_successor,
)
from gaussianface.people.invitations import close_invitations
from gaussianface.people.self_service import require_first_face
from gaussianface.storage.database import now_in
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
        in_use = life_cycle.has_been_in_use(connection, subject)
        if key == accounts.SELF:
            require_first_face(connection, subject)
        elif not invited.by_admin:
            require_no_change(subject, invited.columns)
        elif invited.replace and in_use:  # The details are the next holder's.
            require_valid_successor(connection, subject, invited.columns)
        else:
            subject = change_subject(connection, key, subject, invited.columns)
        if invited.replace:  # The earlier links went to somebody who may no longer have the id.
            close_invitations(connection, subject, now_in(connection))
    audit.record(connection, key, "update", subject, "invited")
    return subject
