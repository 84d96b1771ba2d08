"""What a person who has signed in may do to their own record."""

import sqlalchemy as sa

from gaussianface.access.accounts import SELF
from gaussianface.errors import AlreadyExistsError, LimitReachedError
from gaussianface.people.consent import withdraw_consent
from gaussianface.people.invitations import IS_OPEN
from gaussianface.people.life_cycle import has_face
from gaussianface.storage.database import Database, now_in
from gaussianface.storage.subjects import SubjectRow, find_subject
from gaussianface.storage.tables import challenges

MOST_INVITATIONS = 10  # Open at once. Each is an entry in the trail.


def require_first_face(connection: sa.Connection, subject: SubjectRow) -> None:
    """Call it before a person invites themselves. A face that comes later closes the invitation."""
    if has_face(connection, subject):
        raise AlreadyExistsError("You are enrolled already. Only an admin can change your face.")
    own = (challenges.c.subject == subject.number) & (challenges.c.key == SELF)
    usable = own & IS_OPEN & (challenges.c.open_until > now_in(connection))
    count = sa.select(sa.func.count(challenges.c.id)).where(usable)
    if connection.execute(count).scalar_one() >= MOST_INVITATIONS:
        raise LimitReachedError("You have started many times. Wait ten minutes, and try again.")


def withdraw(database: Database, subject_id: str) -> None:
    """A face goes even if nobody recorded a consent for it."""
    with database.writing() as connection:
        subject = find_subject(connection, subject_id)
        if subject.consent_at is not None or has_face(connection, subject):
            withdraw_consent(connection, SELF, subject)
    database.empty_log()
