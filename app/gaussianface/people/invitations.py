"""List, close and cancel invitations. Each is a row of `challenges` whose purpose is to enrol.

A try may begin until the invitation's `open_until`, however many have failed. Closing an invitation
also ends the try that is under way.
"""

import sqlalchemy as sa

from gaussianface.access import accounts, audit
from gaussianface.errors import NotFoundError
from gaussianface.results.challenges import ENDED, Outcome
from gaussianface.results.invitations import Invitation, InvitationPage
from gaussianface.storage import ledger
from gaussianface.storage.cursors import next_cursor, number_in
from gaussianface.storage.database import Database, now_in
from gaussianface.storage.scope import Scope, in_scope, of_all_collections
from gaussianface.storage.subjects import SubjectRow, in_callers_groups, subject_numbered
from gaussianface.storage.tables import challenges, keys, subjects
from gaussianface.times import as_datetime

NO_SUCH_INVITATION = "No open invitation has this id. It may have been used, or have expired."
IS_OPEN = challenges.c.open_until.is_not(None) & challenges.c.state.not_in(ENDED)

_ALL_KEYS, _ALL_CHALLENGES = of_all_collections(keys), of_all_collections(challenges)
_LISTED = (
    sa.select(*challenges.c["number", "id", "key", "open_until", "outcome"])
    .add_columns(subjects.c.id.label("subject_id"), subjects.c.uid, subjects.c.name)
    .join_from(challenges, subjects)
    .where(IS_OPEN)
    .order_by(challenges.c.number)
)


class InvitationAdmin:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, subject_id: str | None, limit: int, cursor: int | None) -> InvitationPage:
        with self._database.reading() as connection:
            now = now_in(connection)
            stopped = _ALL_KEYS.c.revoked_at.is_not(None) | (_ALL_KEYS.c.expires_at < now)
            query = _LISTED.where(
                in_callers_groups(),
                sa.true() if subject_id is None else subjects.c.id == subject_id,
                challenges.c.number > (number_in(connection, cursor) or 0),
                challenges.c.open_until > now,
                ~sa.exists().where(_ALL_KEYS.c.id == challenges.c.key, stopped),
                ~accounts.has_no_role(challenges.c.key),
            )
            rows = connection.execute(query.limit(limit + 1)).all()
            following = next_cursor(connection, rows, limit)
        invitations = [
            Invitation(
                **row._asdict(),
                expires_at=as_datetime(row.open_until),
                reason=row.outcome and Outcome.model_validate_json(row.outcome).reason,
            )
            for row in rows[:limit]
        ]
        return InvitationPage(invitations=invitations, next=following)

    def cancel(self, key: str, invitation_id: str) -> None:
        with self._database.writing() as connection:
            if not cancel_invitation(connection, key, invitation_id):
                raise NotFoundError(NO_SUCH_INVITATION, "invitation_id")


def cancel_invitation(connection: sa.Connection, key: str, invitation_id: str) -> bool:
    """Returns whether there was such an invitation. The person stays."""
    this = challenges.c.id == invitation_id
    invited = sa.select(subjects.c.number).join_from(challenges, subjects)
    if (number := connection.scalar(invited.where(this, IS_OPEN, in_callers_groups()))) is None:
        return False
    connection.execute(challenges.delete().where(this))
    ledger.record_invitation(connection, invitation_id)
    subject = subject_numbered(connection, number)
    audit.record(connection, key, "update", subject, "invitation_cancelled")
    return True


def cancel_invitations_by(connection: sa.Connection, account_id: str) -> None:
    """In every collection, and for good, since whoever made them may have stolen the account."""
    columns = _ALL_CHALLENGES.c
    usable = (columns.key == account_id) & (columns.open_until > now_in(connection))
    for row in connection.execute(sa.select(columns.id, columns.collection).where(usable)).all():
        with in_scope(Scope(row.collection)):
            cancel_invitation(connection, "service", row.id)


def close_invitations(connection: sa.Connection, subject: SubjectRow, by: float) -> None:
    """Let none of the subject's invitations last beyond this time."""
    times = challenges.c["open_until", "expires_at", "due_at"]
    earlier = {each.name: sa.case((each > by, by), else_=each) for each in times}
    own = challenges.c.subject == subject.number
    connection.execute(challenges.update().where(own, IS_OPEN).values(earlier))


def take_invitation(connection: sa.Connection, invitation_id: str) -> None:
    """Use an invitation up, in the transaction that enrols. Raises if it was closed meanwhile.

    Until `give_invitation` it is nobody's, so it outlasts a person who is replaced.
    """
    now = now_in(connection)
    in_use = challenges.update().where(
        challenges.c.id == invitation_id,
        challenges.c.state == "deciding",
        challenges.c.due_at > now,
    )
    if not connection.execute(in_use.values(open_until=None, subject=None)).rowcount:
        raise NotFoundError(NO_SUCH_INVITATION, "invitation_id")


def give_invitation(connection: sa.Connection, invitation_id: str, subject: SubjectRow) -> None:
    """Its outcome names this subject, and so must go when they are deleted."""
    this = challenges.update().where(challenges.c.id == invitation_id)
    connection.execute(this.values(subject=subject.number))
