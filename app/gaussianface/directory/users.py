"""SCIM's users. Each subject of the collection is one, whoever made them."""

from __future__ import annotations

import json
from datetime import UTC
from typing import Any

import scim2_models as scim
import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.directory import attributes
from gaussianface.directory.schema import POLICY, User
from gaussianface.directory.searching import page_of
from gaussianface.ids import clean_badges, clean_id
from gaussianface.people.admin import update_subject
from gaussianface.people.badges import holds
from gaussianface.people.changing import create_subject
from gaussianface.people.details import Details, parse_details
from gaussianface.people.erasure import Eraser, erase
from gaussianface.people.life_cycle import has_face
from gaussianface.storage import directory
from gaussianface.storage.database import now_in
from gaussianface.storage.directory import DirectoryUser
from gaussianface.storage.search_text import folded
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import SubjectRow
from gaussianface.storage.tables import directory_users, subjects
from gaussianface.times import as_datetime

_USERS = (
    sa.select(subjects, *directory.COLUMNS)
    .select_from(subjects.outerjoin(directory_users))
    .order_by(subjects.c.number)
)


class Users:
    """`key` is the directory's key's id, and `base` the address of /scim/v2."""

    model: Any = User

    def __init__(self, store: Store, key: str, base: str) -> None:
        self._store, self._database, self._key, self._base = store, store.database, key, base

    def get(self, uid: str, request: scim.SearchRequest[Any]) -> User:
        with self._database.reading() as connection:
            return self._resource(*_find(connection, uid))

    def search(self, request: scim.SearchRequest[Any]) -> tuple[list[User], int]:
        def resource_of(row: Any) -> User:
            return self._resource(*_split(row))

        with self._database.reading() as connection:
            rows, total = page_of(connection, _USERS, request, _narrowing, resource_of)
        return [*map(resource_of, rows)], total

    def create(self, user: User, request: scim.SearchRequest[Any]) -> User:
        user.active = user.active is not False
        subject_id, badges = clean_id(user.user_name or "", "userName"), _badges(user)
        details = attributes.details_of(user) | Details(suspended=not user.active)
        columns = parse_details(details, UTC, 0) | ({"badges": badges} if badges else {})
        with self._database.writing() as connection:
            _require_free(connection, subject_id)
            subject = create_subject(connection, subject_id, columns)
            audit.record(connection, self._key, "update", subject, "created")
            sent = attributes.to_store(attributes.with_badges(user, badges))
            stored = DirectoryUser(sent, badges, subject.suspended, now_in(connection))
            directory.store_directory_user(connection, subject.number, stored)
        return self._resource(subject, stored)

    def replace(self, uid: str, user: User, request: scim.SearchRequest[Any]) -> User:
        """`active` and `externalId` stay if left out. The directory's own badges do not."""
        with self._database.writing() as connection:
            subject, stored = _find(connection, uid)
            wanted = sent = _badges(user)
            if attributes.badges_of(user) is None:
                own = attributes.badges_of(attributes.last_sent(stored)) or []
                wanted = tuple(each for each in _known_badges(subject, stored) if each not in own)
            if user.active is None:
                user.active = not subject.suspended
            user.external_id = user.external_id or subject.external_id
            user = attributes.with_badges(user, sent)
            return self._resource(*self._change(connection, subject, stored, user, wanted))

    def patch(self, uid: str, patch: scim.PatchOp[Any], request: scim.SearchRequest[Any]) -> User:
        with self._database.writing() as connection:
            subject, stored = _find(connection, uid)
            known = _known_badges(subject, stored)
            user = attributes.with_badges(attributes.user_of(subject, stored), known)
            patch.patch(user, POLICY)
            wanted, own = _badges(user), attributes.badges_of(attributes.last_sent(stored)) or []
            sent = [each for each in wanted if each in own or each not in known]
            user = attributes.with_badges(user, sent)
            return self._resource(*self._change(connection, subject, stored, user, wanted))

    def delete(self, uid: str) -> None:
        with self._database.writing() as connection:
            erase(connection, self._key, _find(connection, uid)[0])
        Eraser(self._database).finish()

    def _change(
        self,
        connection: sa.Connection,
        subject: SubjectRow,
        stored: DirectoryUser | None,
        user: User,
        badges: tuple[str, ...],
    ) -> tuple[SubjectRow, DirectoryUser]:
        """`badges` are all that the directory would have the person hold."""
        columns = parse_details(attributes.details_of(user), UTC, 0)
        held, known = subject.badges or (), _known_badges(subject, stored)
        granted = tuple(each for each in badges if each in held or each not in known)
        if {*granted} != {*held}:
            columns["badges"] = granted

        may_reinstate = bool(stored and stored.may_reinstate)
        if subject.external_id and columns["external_id"] not in (None, subject.external_id):
            # A leaver's userName may have gone to a joiner, who must inherit no way in.
            may_reinstate = may_reinstate and not has_face(connection, subject)
            columns["badge_alone"] = False
        if user.active is False and not subject.suspended:
            columns["suspended"] = may_reinstate = True
        elif user.active and may_reinstate:
            columns["suspended"] = may_reinstate = False

        # An id can serve as a badge, so an admin's change of id stands until the directory's own.
        last, wanted_id = attributes.last_sent(stored), clean_id(user.user_name or "", "userName")
        last_id = last.user_name if last else subject.id
        if wanted_id not in (subject.id, last_id):
            _require_free(connection, wanted_id, subject)
            columns["id"] = last_id = wanted_id

        subject = update_subject(self._store, connection, self._key, subject, columns)
        sent = attributes.to_store(user.model_copy(update={"user_name": last_id}))
        after = DirectoryUser(sent, badges, may_reinstate, now_in(connection))
        directory.store_directory_user(connection, subject.number, after)
        return subject, after

    def _resource(self, subject: SubjectRow, stored: DirectoryUser | None) -> User:
        user = attributes.user_of(subject, stored)
        user.meta = scim.Meta(
            resource_type="User",
            created=as_datetime(subject.created_at),
            last_modified=as_datetime(stored.modified_at if stored else subject.created_at),
            location=f"{self._base}/Users/{subject.uid}",
        )
        return user


def _find(connection: sa.Connection, uid: str) -> tuple[SubjectRow, DirectoryUser | None]:
    if not (row := connection.execute(_USERS.where(subjects.c.uid == uid)).first()):
        raise scim.NotFoundException(detail="No user has this id.")
    return _split(row)


def _split(row: Any) -> tuple[SubjectRow, DirectoryUser | None]:
    own = len(subjects.c)
    return SubjectRow._make(row[:own]), DirectoryUser._make(row[own:]) if row[own] else None


def _badges(user: User) -> tuple[str, ...]:
    return clean_badges(attributes.badges_of(user) or [])


def _known_badges(subject: SubjectRow, stored: DirectoryUser | None) -> tuple[str, ...]:
    """Those that the person holds, and those that an admin has taken since the last request."""
    return tuple(dict.fromkeys([*(subject.badges or ()), *(stored.known_badges if stored else ())]))


def _require_free(connection: sa.Connection, user_name: str, own: SubjectRow | None = None) -> None:
    """SCIM ignores the case of a userName, though subjects' ids do not."""
    alike = sa.select(subjects.c.id, subjects.c.number).where(_id_like(user_name))
    for subject_id, number in connection.execute(alike).all():
        if subject_id.lower() == user_name.lower() and not (own and own.number == number):
            raise scim.UniquenessException(detail=f"Another user has the userName {subject_id}.")


def _id_like(text: str) -> sa.ColumnElement[bool]:
    return subjects.c.search_text.startswith(f"{folded(text)}\n", autoescape=True)


def _narrowing(path: str, text: str) -> sa.ColumnElement[bool] | None:
    match path:
        case "id":
            return subjects.c.uid == text
        case "username":
            return _id_like(text)
        case "externalid":
            return subjects.c.external_id == text
        case "badges":
            return holds(text.partition(",")[0])
        case "emails" | "displayname":  # Only the directory's own record has a second address.
            as_sent = json.dumps(text, ensure_ascii=False)
            in_record = directory_users.c.attributes.icontains(as_sent, autoescape=True)
            return subjects.c.search_text.contains(folded(text), autoescape=True) | in_record
    return None
