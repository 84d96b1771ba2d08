"""Create, advance, end and remove the rows of `challenges`.

A row goes from `waiting` to `running`, and ends as `finished` or `expired`. For a live person it
is `deciding` in between, while their face is compared or enrolled. An ended row has an `outcome`
and no `evidence`. An invitation that is still open goes back to `waiting` after a failed try, and
keeps that try's `outcome` until the next begins.
"""

import secrets
from collections.abc import Iterable

import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.challenges import bounds, tokens, tries
from gaussianface.challenges.rows import (
    ALL_CHALLENGES,
    LIFE_SECONDS,
    ChallengeRow,
    Changes,
    NewRow,
    StoredState,
    find_by_token,
    find_challenge,
    update_challenge,
)
from gaussianface.challenges.rules import Ending
from gaussianface.challenges.tries import TrailEntry
from gaussianface.errors import (
    ForbiddenError,
    InactiveError,
    LockedError,
    NotFoundError,
)
from gaussianface.people import life_cycle
from gaussianface.people.invitations import cancel_invitation
from gaussianface.people.inviting import Invited, invite
from gaussianface.results.challenges import ENDED, Outcome, Purpose
from gaussianface.storage.collections import CollectionRow, read_collections
from gaussianface.storage.database import Database, count_change, now_in
from gaussianface.storage.model_registry import Model
from gaussianface.storage.scope import Scope, in_scope
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import find_subject, subject_if_any
from gaussianface.storage.tables import challenges, collections, faces

SILENCE_SECONDS = 30  # After its first prompt, a challenge that gets no frame for this long ends.
OUTCOME_SECONDS = 900  # How long an ended challenge can be read.
ROWS_A_SWEEP = 100


class Challenges:
    """One collection's challenges. A `row` is one that was read earlier in the request."""

    def __init__(self, store: Store) -> None:
        self._store, self._database = store, store.database

    def require_room(self, key: str, purpose: Purpose) -> None:
        """It counts outside the write lock, so that a flood of refusals holds up no door."""
        with self._database.reading() as connection:
            bounds.require_room(connection, key, purpose, LIFE_SECONDS)

    def create(self, token: str, subject_id: str | None, new: NewRow) -> ChallengeRow:
        """Insert a challenge that waits for its first frame, and return its row."""
        with self._database.writing() as connection:
            subject = None if subject_id is None else find_subject(connection, subject_id).number
            end = now_in(connection) + LIFE_SECONDS
            return _insert(connection, token, new, end, subject=subject)

    def create_invitation(
        self, token: str, invited: Invited, seconds: float, new: NewRow
    ) -> tuple[ChallengeRow, list[str]]:
        """As `create`, after making or changing the person. Also returns warnings about them."""
        with self._database.writing() as connection:
            subject, now = invite(connection, new.key, invited), now_in(connection)
            end, number = now + seconds, count_change(connection, removes=False)
            if subject.valid_until is not None and now < subject.valid_until < end:
                end = subject.valid_until
            more = {"subject": subject.number, "number": number, "open_until": end}
            row = _insert(connection, token, new, end, **more)
        return row, life_cycle.warnings_for(subject, now)

    def read(self, challenge_id: str) -> ChallengeRow:
        with self._database.reading() as connection:
            row = find_challenge(connection, challenge_id)
        if not row.has_ended and row.due_at <= self._database.clock():
            with self._database.writing() as connection:
                return _find_in_time(connection, challenge_id)
        return row

    def shown(self, challenge_id: str) -> tuple[ChallengeRow, CollectionRow, str | None]:
        """What a page shows: the row, its collection, and its subject's name or else their id."""
        row = self.read(challenge_id)
        with self._database.reading() as connection:
            if not (found := read_collections(connection, collections.c.number == row.collection)):
                raise NotFoundError("This collection has been deleted.", "collection")
            subject = subject_if_any(connection, row.subject_id) if row.subject_id else None
        return row, found[0], (subject.name or subject.id) if subject else None

    def require_nothing_lost(self, row: ChallengeRow, badge: str | None) -> None:
        """Refuse if the subject has lost the badge since, or a face that may be what matched."""
        with self._database.reading() as connection:
            subject = find_subject(connection, row.named_id())
            earlier = sa.exists().where(
                faces.c.subject == row.subject, faces.c.created_at <= row.frame_at
            )
            deletions = audit.AuditFilter(uid=row.uid, action="delete_face", since=row.frame_at)
            if badge is not None and badge not in subject.working_badges:
                raise NotFoundError("This badge has been taken back since.", "badge")
            if (
                subject.number != row.subject
                or not connection.scalar(sa.select(earlier))
                or audit.read_entries(connection, deletions, limit=1, cursor=None)
            ):
                raise NotFoundError("A face of this subject has been deleted since.", "subject_id")

    def advance(
        self, row: ChallengeRow, prompted: bool, ending: Ending | None, columns: Changes
    ) -> ChallengeRow | None:
        """Store what a frame led to, and return the new row.

        Returns None and stores nothing if the challenge has ended, or has taken another frame,
        since `row` was read.
        """
        with self._database.writing() as connection:
            if (present := _find_in_time(connection, row.id)).frames != row.frames:
                return None
            if not (row := present).takes_frames:
                return None
            now = now_in(connection)
            most_searches = self._store.settings.identify_failures_per_minute
            end = min(row.expires_at, now + LIFE_SECONDS)
            if row.state == "waiting" and row.purpose == "enrol":
                end = now + LIFE_SECONDS
            columns |= {"frames": row.frames + 1, "state": "running", "expires_at": end}
            columns["outcome"] = None
            columns["due_at"] = min(end, now + SILENCE_SECONDS) if prompted else end
            try:
                if prompted and row.counted_at is None:
                    columns |= tries.count_as_failed(connection, row, most_searches)
                row = update_challenge(connection, row, columns)
                if ending == "live":
                    tries.take_back_failure(connection, row)
                    columns = {"state": "deciding", "evidence": None, "due_at": now + LIFE_SECONDS}
                    return update_challenge(connection, row, columns)
            except (LockedError, InactiveError, ForbiddenError, NotFoundError) as error:
                tries.record(connection, row, TrailEntry(error.code))
                return _end(connection, row, Outcome(reason=error.code))
            return _fail(connection, row, ending, "not_live") if ending else row

    def conclude(
        self, row: ChallengeRow, outcome: Outcome, entry: TrailEntry | None
    ) -> ChallengeRow:
        """End a `deciding` challenge. `entry` is for the trail, or None if the try is there."""
        with self._database.writing() as connection:
            if (row := find_challenge(connection, row.id)).state != "deciding":
                return row
            if entry:
                tries.record(connection, row, entry)
            named = getattr(outcome.verdict, "subject_id", None)
            if named is not None and row.subject is None:
                # The outcome names somebody, so it must go when they are deleted.
                if subject := subject_if_any(connection, named):
                    row = update_challenge(connection, row, {"subject": subject.number})
                else:
                    outcome = Outcome(live=True, reason="not_found")
            return _end(connection, row, outcome)

    def stop(self, challenge_id: str, reason: str) -> ChallengeRow:
        """End a challenge early, unless it has taken its last frame. Returns its row."""
        with self._database.writing() as connection:
            row = _find_in_time(connection, challenge_id)
            return _fail(connection, row, reason, "abandoned") if row.takes_frames else row

    def abandon(self, key: str, challenge_ids: Iterable[str]) -> None:
        """Stop those of the challenges that this key made, and that are still open."""
        own = challenges.c.id.in_(challenge_ids) & (challenges.c.key == key)
        query = sa.select(challenges.c.id).where(own, challenges.c.state.not_in(ENDED))
        with self._database.writing() as connection:
            for challenge_id in connection.scalars(query).all():
                if (row := find_challenge(connection, challenge_id)).takes_frames:
                    _fail(connection, row, "abandoned", "abandoned")

    def delete(self, key: str, challenge_id: str) -> None:
        self.stop(challenge_id, "abandoned")
        with self._database.writing() as connection:
            cancel_invitation(connection, key, challenge_id)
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

    def find(self, challenge_id: str, token: str) -> tuple[ChallengeRow, str] | None:
        """The row that this token opens, and its collection's id."""
        with self._database.reading() as connection:
            return find_by_token(connection, challenge_id, token)

    def sweep(self) -> None:
        """End the challenges whose time has run out, and delete those that ended long ago."""
        columns = ALL_CHALLENGES.c
        due = sa.select(columns.id, columns.collection, columns.state).limit(ROWS_A_SWEEP)
        due = due.where(columns.due_at <= self._database.clock())

        def batch(connection: sa.Connection) -> bool:
            for row in (rows := connection.execute(due).all()):
                with in_scope(Scope(row.collection)):
                    if row.state not in ENDED:
                        _find_in_time(connection, row.id)
                    else:
                        connection.execute(challenges.delete().where(challenges.c.id == row.id))
            return len(rows) == ROWS_A_SWEEP

        with self._database.reading() as connection:
            any_due = connection.execute(due).first()
        if any_due:
            self._database.in_batches(batch)


def _insert(
    connection: sa.Connection, token: str, new: NewRow, end: float, **columns: object
) -> ChallengeRow:
    names = {"id": (challenge_id := secrets.token_hex(16)), "digest": tokens.digest_of(token)}
    waiting = {"state": "waiting", "expires_at": end, "due_at": end}
    connection.execute(challenges.insert().values(**names, **waiting, **new._asdict(), **columns))
    return find_challenge(connection, challenge_id)


def _find_in_time(connection: sa.Connection, challenge_id: str) -> ChallengeRow:
    """As `find_challenge`, after ending the challenge if its time has run out."""
    row = find_challenge(connection, challenge_id)
    if not row.has_ended and row.due_at <= now_in(connection):
        reason = "expired" if row.counted_at is None else "abandoned"
        return _fail(connection, row, reason, "abandoned", state="expired")
    return row


def _fail(
    connection: sa.Connection,
    row: ChallengeRow,
    reason: str,
    decision: str,
    state: StoredState = "finished",
) -> ChallengeRow:
    if row.counted_at is not None:  # Before the first prompt it was no try.
        tries.record(connection, row, TrailEntry(decision, reason=reason))
    elif tries.was_held_up_by_picture(row):
        tries.record(connection, row, TrailEntry("not_started"))
    return _end(connection, row, Outcome(reason=reason), state)


def _end(
    connection: sa.Connection, row: ChallengeRow, outcome: Outcome, state: StoredState = "finished"
) -> ChallengeRow:
    ended: Changes = {"state": state, "evidence": None, "progress": None}
    now = now_in(connection)
    ended |= {"outcome": outcome.model_dump_json(), "due_at": now + OUTCOME_SECONDS}
    if row.open_until is not None and row.open_until > now:  # Enrolling clears `open_until`.
        ended |= {"state": "waiting", "counted_at": None}
        ended["frames"] = row.frames + 1  # A frame that is being read must not revive this try.
        ended |= {"expires_at": row.open_until, "due_at": row.open_until}
    return update_challenge(connection, row, ended)
