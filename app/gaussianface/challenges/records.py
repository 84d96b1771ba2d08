"""Create, advance, end and remove the rows of `challenges`.

A row goes from `waiting` to `running`, and ends as `finished` or `expired`. For a live person it
is `deciding` in between, while their face is compared or enrolled. An ended row has an `outcome`
and no `evidence`.
"""

import secrets
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from gaussianface.challenges import tokens, tries
from gaussianface.errors import (
    ForbiddenError,
    InactiveError,
    LockedError,
    NotFoundError,
)
from gaussianface.results.challenges import Outcome
from gaussianface.storage.database import Database, now_in
from gaussianface.storage.model_registry import Model
from gaussianface.storage.scope import Scope, in_scope, of_all_collections
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import subject_if_any
from gaussianface.storage.tables import challenges, collections, subjects

LIFE_SECONDS = 180
SILENCE_SECONDS = 30  # After its first prompt, a challenge that gets no frame for this long ends.
OUTCOME_SECONDS = 900  # How long an ended challenge can be read.
ROWS_A_SWEEP = 100
NO_SUCH_CHALLENGE = "This key made no challenge with this id, or it ended over 15 minutes ago."

_ALL = of_all_collections(challenges)


def _rows(table: sa.TableClause, people: sa.TableClause) -> sa.Select[Any]:
    """With `subject_id`, which follows a subject whose id is changed meanwhile."""
    present_id = sa.select(people.c.id).where(people.c.number == table.c.subject).scalar_subquery()
    return sa.select(table, sa.func.coalesce(present_id, table.c.new_id).label("subject_id"))


_BY_ID = _rows(challenges, subjects).where(challenges.c.id == sa.bindparam("id"))
_BY_TOKEN = (
    _rows(_ALL, of_all_collections(subjects))
    .add_columns(collections.c.id.label("collection_id"))
    .where(collections.c.number == _ALL.c.collection, collections.c.id.is_not(None))
    .where(_ALL.c.id == sa.bindparam("id"), _ALL.c.digest == sa.bindparam("digest"))
)


class Challenges:
    """One collection's challenges. A `row` is one that was read earlier in the request."""

    def __init__(self, store: Store) -> None:
        self._store, self._database = store, store.database

    def create(
        self, token: str, subject_id: str | None, seconds: float, columns: dict[str, Any]
    ) -> Any:
        """Insert a challenge that waits this many seconds, and return its row."""
        end, challenge_id = self._database.clock() + seconds, secrets.token_hex(16)
        columns |= {"id": challenge_id, "digest": tokens.digest_of(token), "state": "waiting"}
        with self._database.writing() as connection:
            if subject_id is not None:
                subject = subject_if_any(connection, subject_id)
                columns |= {"subject": subject.number} if subject else {"new_id": subject_id}
            connection.execute(challenges.insert().values(expires_at=end, due_at=end, **columns))
            return _find(connection, challenge_id)

    def read(self, challenge_id: str) -> Any:
        with self._database.reading() as connection:
            row = _find(connection, challenge_id)
        if row.outcome is None and row.due_at <= self._database.clock():
            with self._database.writing() as connection:
                return _find_in_time(connection, challenge_id)
        return row

    def advance(self, row: Any, prompted: bool, result: str | None, columns: dict[str, Any]) -> Any:
        """Store what a frame led to, and return the new row.

        `result` is None, `live`, or why the person is not live. Returns None and stores nothing if
        the challenge has ended, or has taken another frame, since `row` was read.
        """
        with self._database.writing() as connection:
            if (present := _find_in_time(connection, row.id)).frames != row.frames:
                return None
            if (row := present).state not in ("waiting", "running"):
                return None
            now, most_searches = (
                now_in(connection),
                self._store.settings.identify_failures_per_minute,
            )
            end = min(row.expires_at, now + LIFE_SECONDS)
            if row.state == "waiting" and row.purpose == "enrol":
                end = now + LIFE_SECONDS
            columns |= {"frames": row.frames + 1, "state": "running", "expires_at": end}
            columns["due_at"] = min(end, now + SILENCE_SECONDS) if prompted else end
            try:
                if prompted and row.counted_at is None:
                    columns |= tries.count_as_failed(connection, row, most_searches)
                row = _update(connection, row, **columns)
                if result == "live":
                    tries.take_back_failure(connection, row)
                    due = now + LIFE_SECONDS
                    return _update(connection, row, state="deciding", evidence=None, due_at=due)
            except (LockedError, InactiveError, ForbiddenError, NotFoundError) as error:
                tries.record(connection, row, error.code)
                return _end(connection, row, Outcome(reason=error.code))
            return _fail(connection, row, result, "not_live") if result else row

    def conclude(self, row: Any, outcome: Outcome, entry: dict[str, Any]) -> Any:
        """End a `deciding` challenge. `entry` is for the trail, or empty if the try is there."""
        with self._database.writing() as connection:
            if (row := _find(connection, row.id)).state != "deciding":
                return row
            if entry:
                tries.record(connection, row, **entry)
            named = getattr(outcome.enrolment or outcome.verdict, "subject_id", None)
            if named is not None and row.subject is None:
                # The outcome names somebody, so it must go when they are deleted.
                if subject := subject_if_any(connection, named):
                    row = _update(connection, row, subject=subject.number, new_id=None)
                else:
                    outcome = Outcome(live=True, reason="not_found")
            return _end(connection, row, outcome)

    def stop(self, challenge_id: str, reason: str) -> Any:
        """End a challenge early, unless it has taken its last frame. Returns its row."""
        with self._database.writing() as connection:
            row = _find_in_time(connection, challenge_id)
            going = row.state in ("waiting", "running")
            return _fail(connection, row, reason, "abandoned") if going else row

    def delete(self, challenge_id: str) -> None:
        self.stop(challenge_id, "abandoned")
        with self._database.writing() as connection:
            connection.execute(challenges.delete().where(challenges.c.id == challenge_id))

    def models(self, older_ids: Iterable[str]) -> list[Model]:
        """The served model, then those of the older ones that can be loaded."""
        registry = self._store.registry
        with self._database.reading() as connection:
            return registry.loadable(connection, [registry.served_id, *older_ids])

    def encrypt(self, token: str, evidence: bytes) -> bytes:
        return tokens.encrypt(self._store.cipher, token, evidence)

    def decrypt(self, token: str, stored: bytes) -> bytes:
        return tokens.decrypt(self._store.cipher, token, stored)


class AllChallenges:
    """The challenges of every collection."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, challenge_id: str, token: str) -> Any:
        """The row that this token opens, with its `collection_id`, or None."""
        wanted = {"id": challenge_id, "digest": tokens.digest_of(token)}
        with self._database.reading() as connection:
            return connection.execute(_BY_TOKEN, wanted).first()

    def sweep(self) -> None:
        """End the challenges whose time has run out, and delete those that ended long ago."""
        due = sa.select(_ALL.c.id, _ALL.c.collection, _ALL.c.outcome).limit(ROWS_A_SWEEP)
        due = due.where(_ALL.c.due_at <= self._database.clock())

        def batch(connection: sa.Connection) -> bool:
            for row in (rows := connection.execute(due).all()):
                with in_scope(Scope(row.collection)):
                    if row.outcome is None:
                        _find_in_time(connection, row.id)
                    else:
                        connection.execute(challenges.delete().where(challenges.c.id == row.id))
            return len(rows) == ROWS_A_SWEEP

        with self._database.reading() as connection:
            any_due = connection.execute(due).first()
        if any_due:
            self._database.in_batches(batch)


def _find(connection: sa.Connection, challenge_id: str) -> Any:
    if (row := connection.execute(_BY_ID, {"id": challenge_id}).first()) is None:
        raise NotFoundError(NO_SUCH_CHALLENGE, "challenge_id")
    return row


def _find_in_time(connection: sa.Connection, challenge_id: str) -> Any:
    """As `_find`, after ending the challenge if its time has run out."""
    row = _find(connection, challenge_id)
    if row.outcome is None and row.due_at <= now_in(connection):
        reason = "expired" if row.counted_at is None else "abandoned"
        return _fail(connection, row, reason, "abandoned", state="expired")
    return row


def _fail(
    connection: sa.Connection, row: Any, reason: str, decision: str, state: str = "finished"
) -> Any:
    if row.counted_at is not None:  # Before the first prompt it was no try.
        tries.record(connection, row, decision)
    return _end(connection, row, Outcome(reason=reason), state)


def _end(connection: sa.Connection, row: Any, outcome: Outcome, state: str = "finished") -> Any:
    stored = {"outcome": outcome.model_dump_json(), "due_at": now_in(connection) + OUTCOME_SECONDS}
    return _update(connection, row, state=state, evidence=None, progress=None, **stored)


def _update(connection: sa.Connection, row: Any, **columns: Any) -> Any:
    connection.execute(challenges.update().where(challenges.c.id == row.id), columns)
    return _find(connection, row.id)
