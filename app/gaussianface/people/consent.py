"""A person's consent: require it, describe it, withdraw it and give it again."""

from typing import Any

import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.errors import ConsentRequiredError
from gaussianface.people.details import NO_CONSENT
from gaussianface.people.invitations import close_invitations
from gaussianface.people.removal import mark_changed, remove_faces
from gaussianface.results.subjects import Consent
from gaussianface.storage import ledger
from gaussianface.storage.database import now_in
from gaussianface.storage.scope import current_scope
from gaussianface.storage.subjects import SubjectRow
from gaussianface.storage.tables import collections
from gaussianface.times import as_datetime


def consent_of(subject: SubjectRow) -> Consent | None:
    if (given_at := as_datetime(subject.consent_at)) is None or subject.consent_method is None:
        return None
    return Consent(given_at=given_at, method=subject.consent_method, notice=subject.consent_notice)


def require_consent(connection: sa.Connection, subject: SubjectRow) -> None:
    """Call it before a face is stored."""
    if subject.consent_at is None and connection.scalar(_setting(collections.c.require_consent)):
        raise ConsentRequiredError(
            "This collection enrols only people who have consented. Say how they did.", "consent"
        )


def with_consent_recorded(
    connection: sa.Connection, subject: SubjectRow, columns: dict[str, Any]
) -> dict[str, Any]:
    """The columns, and what follows if they give consent: its notice, and a withdrawal's end."""
    if (given_at := columns.get("consent_at")) is None:
        return columns
    if subject.withdrawn_at is not None and given_at < subject.withdrawn_at:
        raise ConsentRequiredError(
            f"This person withdrew their consent at {as_datetime(subject.withdrawn_at):%F %T} UTC. "
            "Only consent that they gave later counts.",
            "consent",
        )
    notice = columns.get("consent_notice") or connection.scalar(
        _setting(collections.c.consent_notice)
    )
    return columns | {"consent_notice": notice, "withdrawn_at": None}


def withdraw_consent(connection: sa.Connection, key: str, subject: SubjectRow) -> None:
    """Erase the faces. The subject's details stay, so that a suspension or a lock does too."""
    remove_faces(connection, key, subject)
    mark_changed(connection, subject, **NO_CONSENT, withdrawn_at=(now := now_in(connection)))
    close_invitations(connection, subject, now)
    ledger.record_subject(connection, "consent_withdrawn", subject)
    audit.record(connection, key, "update", subject, "consent_withdrawn")


def _setting(column: sa.Column[Any]) -> sa.Select[Any]:
    return sa.select(column).where(collections.c.number == current_scope().collection)
