"""SCIM's groups. A group's `displayName` is the name that subjects and doors' keys have for it."""

from __future__ import annotations

import re
import unicodedata
import uuid
from collections.abc import Sequence
from typing import Any

import scim2_models as scim
import sqlalchemy as sa

from gaussianface.directory import membership
from gaussianface.directory.group_changes import GroupChange
from gaussianface.directory.membership import GroupRow, find_group
from gaussianface.directory.schema import Group, Member
from gaussianface.directory.searching import page_of
from gaussianface.errors import BusyError, LimitReachedError
from gaussianface.storage.database import now_in
from gaussianface.storage.scope import current_scope
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import in_groups
from gaussianface.storage.tables import directory_groups, subjects
from gaussianface.times import as_datetime

MOST_GROUPS_IN_COLLECTION = 10_000

_GROUPS = directory_groups.select().order_by(*directory_groups.c["created_at", "id"])


class Groups:
    """`key` is the directory's key's id, and `base` the address of /scim/v2."""

    model: Any = Group

    def __init__(self, store: Store, key: str, base: str) -> None:
        self._database, self._key, self._base = store.database, key, base

    def get(self, group_id: str, request: scim.SearchRequest[Any]) -> Group:
        with self._database.reading() as connection:
            return self._as_asked(connection, find_group(connection, group_id), request)

    def search(self, request: scim.SearchRequest[Any]) -> tuple[list[Group], int]:
        def resource_of(row: Any) -> Group:
            chosen = _members_to_judge(request.filter or "")
            return self._resource(connection, GroupRow._make(row), chosen)

        with self._database.reading() as connection:
            rows, total = page_of(connection, _GROUPS, request, _narrowing, resource_of)
            return [self._as_asked(connection, GroupRow._make(row), request) for row in rows], total

    def create(self, group: Group, request: scim.SearchRequest[Any]) -> Group:
        """Whoever has the name among their groups already is a member from the start."""
        change = GroupChange.to(group)
        change.removes_others = False
        with self._database.reading() as connection:
            name, now, group_id = change.name, now_in(connection), str(uuid.uuid4())
            own = current_scope().collection
            row = GroupRow(own, group_id, name, name.lower(), None, change.external_id, now, now)
            steps = membership.steps_for(connection, row, change)
        with self._database.writing() as connection:
            count = sa.select(sa.func.count()).select_from(directory_groups)
            if connection.execute(count).scalar_one() >= MOST_GROUPS_IN_COLLECTION:
                raise LimitReachedError(
                    f"A collection may have {MOST_GROUPS_IN_COLLECTION:,} of a directory's groups."
                )
            _require_free(connection, row, name)
            connection.execute(directory_groups.insert(), row._asdict())
            membership.note_present_members(connection, row)
        membership.run(self._database, self._key, group_id, steps)
        return self.get(group_id, request)

    def replace(self, group_id: str, group: Group, request: scim.SearchRequest[Any]) -> Group:
        change = GroupChange.to(group)
        self._apply(self._settled(group_id), change)
        return self.get(group_id, request)

    def patch(
        self, group_id: str, patch: scim.PatchOp[Any], request: scim.SearchRequest[Any]
    ) -> Group | None:
        """Gives the group only if attributes were asked for, since it may be large."""
        row = self._settled(group_id)
        group = Group(id=row.id, display_name=row.name, external_id=row.external_id)
        self._apply(row, GroupChange.by(patch, group))
        asked = request.attributes or request.excluded_attributes
        return self.get(group_id, request) if asked else None

    def delete(self, group_id: str) -> None:
        """The members lose the group's name, and with it the doors that it opened."""
        with self._database.reading() as connection:
            row = find_group(connection, group_id)
            steps = _emptying(connection, row)
        membership.run(self._database, self._key, group_id, [*steps, _empty_and_delete])

    def _settled(self, group_id: str) -> GroupRow:
        """The group, once any change of name that was cut short is finished."""
        with self._database.reading() as connection:
            row = find_group(connection, group_id)
        if row.former_name is not None:
            membership.finish_renaming(self._database, self._key, group_id)
        return row

    def _apply(self, row: GroupRow, change: GroupChange) -> None:
        with self._database.reading() as connection:
            steps = membership.steps_for(connection, row, change)
        with self._database.writing() as connection:
            _store_attributes(connection, row, change)
        membership.run(self._database, self._key, row.id, steps)
        if change.name != row.name:
            membership.finish_renaming(self._database, self._key, row.id)

    def _as_asked(
        self, connection: sa.Connection, row: GroupRow, request: scim.SearchRequest[Any]
    ) -> Group:
        """The members are read only if the reply will have them."""
        if request.attributes:
            wanted = any("members" in path.lower() for path in request.attributes)
        else:
            wanted = "members" not in map(str.lower, request.excluded_attributes or [])
        return self._resource(connection, row, None if wanted else [])

    def _resource(
        self, connection: sa.Connection, row: GroupRow, among: Sequence[str] | None
    ) -> Group:
        """With `among`, the members are only those who have one of these uids."""
        query = sa.select(subjects.c.uid).where(in_groups(row.names)).order_by(subjects.c.number)
        if among is not None:
            query = query.where(subjects.c.uid.in_(among))
        uids = [] if among == [] else connection.scalars(query).all()
        members = [Member.model_construct(value=u, ref=f"{self._base}/Users/{u}") for u in uids]
        meta = scim.Meta(
            resource_type="Group",
            created=as_datetime(row.created_at),
            last_modified=as_datetime(row.modified_at),
            location=f"{self._base}/Groups/{row.id}",
        )
        return Group(
            id=row.id,
            display_name=row.name,
            external_id=row.external_id,
            members=members,
            meta=meta,
        )


def _store_attributes(connection: sa.Connection, before: GroupRow, change: GroupChange) -> None:
    """The members keep the former name until `finish_renaming`."""
    row = find_group(connection, before.id)
    values: dict[str, Any] = {"modified_at": now_in(connection)}
    if change.external_id != before.external_id:
        values["external_id"] = change.external_id
    if change.name not in (before.name, row.name):
        if row.former_name is not None:
            raise BusyError("This group is being renamed by another request. Try again.")
        _require_free(connection, row, change.name)
        values |= {"name": change.name, "lower_name": change.name.lower(), "former_name": row.name}
    connection.execute(directory_groups.update().where(directory_groups.c.id == row.id), values)


def _require_free(connection: sa.Connection, group: GroupRow, name: str) -> None:
    columns = directory_groups.c
    same = (columns.lower_name == name.lower()) | (columns.former_name == name)
    if taken := connection.scalar(sa.select(columns.name).where(same, columns.id != group.id)):
        raise scim.UniquenessException(detail=f"Another group has the name {taken}.")


def _emptying(connection: sa.Connection, row: GroupRow) -> list[membership.Step]:
    return membership.steps_for(connection, row, GroupChange(row.name, None, removes_others=True))


def _empty_and_delete(connection: sa.Connection, key: str, row: GroupRow) -> None:
    for step in _emptying(connection, row):  # Those who have joined meanwhile.
        step(connection, key, row)
    connection.execute(directory_groups.delete().where(directory_groups.c.id == row.id))


def _members_to_judge(text: str) -> list[str] | None:
    """The uids that decide whether a group matches the filter, or None if any member may."""
    if "members" not in text.lower():
        return []
    unquoted = re.sub(r'"(\\.|[^"\\])*"', "", text)
    is_exact = not re.search(r"\b(ne|co|sw|ew|pr|gt|ge|lt|le|not|null|ref)\b", unquoted, re.I)
    return re.findall(r'"([\w-]+)"', text) if is_exact else None


def _narrowing(path: str, text: str) -> sa.ColumnElement[bool] | None:
    columns = directory_groups.c
    return {
        "id": columns.id == text,
        "displayname": columns.lower_name == unicodedata.normalize("NFC", text).lower(),
        "externalid": columns.external_id == text,
    }.get(path)
