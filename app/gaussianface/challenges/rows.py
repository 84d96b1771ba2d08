"""Read and change rows of `challenges` as typed records."""

from typing import Any, Literal, NamedTuple, TypedDict

import sqlalchemy as sa

from gaussianface.access.visits import Visit
from gaussianface.challenges import tokens
from gaussianface.errors import NotFoundError
from gaussianface.results.challenges import ENDED, Kind, Outcome, Purpose, State
from gaussianface.storage.scope import of_all_collections
from gaussianface.storage.tables import challenges, collections, subjects

NO_SUCH_CHALLENGE = "This key made no challenge with this id, or it ended over 15 minutes ago."
LIFE_SECONDS = 180
ALL_CHALLENGES = of_all_collections(challenges)

StoredState = State | Literal["deciding"]


class ChallengeRow(NamedTuple):
    """The columns of `challenges`, which `tables.py` explains, and the subject's id and uid."""

    id: str
    collection: int
    digest: str
    key: str
    purpose: Purpose
    kind: Kind
    subject: int | None
    state: StoredState
    expires_at: float
    due_at: float
    frames: int
    frame_at: float
    counted_at: float | None
    failed_before: float | None
    terms: str
    progress: str | None
    evidence: bytes | None
    outcome: str | None
    number: int | None
    open_until: float | None
    subject_id: str | None
    """The present id of `subject`, which may have changed meanwhile."""
    uid: str | None

    @property
    def has_ended(self) -> bool:
        return self.state in ENDED

    @property
    def takes_frames(self) -> bool:
        return self.state in ("waiting", "running")

    @property
    def shown_state(self) -> State:
        return "running" if self.state == "deciding" else self.state

    @property
    def visit(self) -> Visit:
        """Each try of an invitation begins with its first frame, and has a life of its own."""
        return Visit(self.expires_at - LIFE_SECONDS, self.id)

    def named_id(self) -> str:
        """The `subject_id` of a challenge that verifies or enrols."""
        if self.subject_id is None:
            raise NotFoundError("This challenge names no subject.", "subject_id")
        return self.subject_id

    def stored_outcome(self) -> Outcome:
        """What the last try ended with. Until one ends, this is an outcome that has not passed."""
        return Outcome() if self.outcome is None else Outcome.model_validate_json(self.outcome)


class NewRow(NamedTuple):
    """The columns that the maker of a challenge chooses."""

    key: str
    purpose: Purpose
    kind: Kind
    terms: str
    evidence: bytes | None = None


class Changes(TypedDict, total=False):
    """New values for the columns that change while a challenge runs."""

    subject: int
    state: StoredState
    expires_at: float
    due_at: float
    frames: int
    frame_at: float
    counted_at: float | None
    failed_before: float
    progress: str | None
    evidence: bytes | None
    outcome: str | None


def _rows(table: sa.TableClause, people: sa.TableClause) -> sa.Select[Any]:
    own = people.c.number == table.c.subject
    names = [sa.select(people.c[name]).where(own).scalar_subquery() for name in ("id", "uid")]
    return sa.select(table, *names)


_BY_ID = _rows(challenges, subjects).where(challenges.c.id == sa.bindparam("id"))
_BY_TOKEN = (
    _rows(ALL_CHALLENGES, of_all_collections(subjects))
    .add_columns(collections.c.id.label("collection_id"))
    .where(collections.c.number == ALL_CHALLENGES.c.collection, collections.c.id.is_not(None))
    .where(ALL_CHALLENGES.c.id == sa.bindparam("id"))
    .where(ALL_CHALLENGES.c.digest == sa.bindparam("digest"))
)


def find_challenge(connection: sa.Connection, challenge_id: str) -> ChallengeRow:
    """Raises if the collection has none with this id."""
    if (row := connection.execute(_BY_ID, {"id": challenge_id}).first()) is None:
        raise NotFoundError(NO_SUCH_CHALLENGE, "challenge_id")
    return ChallengeRow._make(row)


def find_by_token(
    connection: sa.Connection, challenge_id: str, token: str
) -> tuple[ChallengeRow, str] | None:
    """The row that this token opens in any collection, and that collection's id."""
    wanted = {"id": challenge_id, "digest": tokens.digest_of(token)}
    if (row := connection.execute(_BY_TOKEN, wanted).first()) is None:
        return None
    return ChallengeRow._make(row[:-1]), row.collection_id


def update_challenge(
    connection: sa.Connection, row: ChallengeRow, changes: Changes
) -> ChallengeRow:
    connection.execute(challenges.update().where(challenges.c.id == row.id), changes)
    return find_challenge(connection, row.id)
