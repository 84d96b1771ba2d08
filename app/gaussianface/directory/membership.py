"""Put people into a directory's group and take them out, in batches that let the doors go on.

A member is a subject who has the group's name among their groups. `directory_members` notes whom
the directory has put there, so that it does not put back somebody whom an admin has taken out.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

import scim2_models as scim
import sqlalchemy as sa

from gaussianface.directory.group_changes import GroupChange
from gaussianface.ids import MOST_GROUPS, clean_groups
from gaussianface.people.changing import change_subject
from gaussianface.storage import ledger
from gaussianface.storage.database import Database
from gaussianface.storage.subjects import SubjectRow, in_groups, read_subjects
from gaussianface.storage.tables import directory_groups, directory_members, subjects

BATCH_SECONDS, AT_ONCE = 0.05, 1000


class GroupRow(NamedTuple):
    """The columns of `directory_groups`, which `tables.py` explains."""

    collection: int
    id: str
    name: str
    lower_name: str
    former_name: str | None
    external_id: str | None
    created_at: float
    modified_at: float

    @property
    def names(self) -> list[str]:
        return [self.name] if self.former_name is None else [self.name, self.former_name]


Step: TypeAlias = Callable[[sa.Connection, str, GroupRow], None]
"""One change, given a write transaction, the key's id, and the group as it is then."""


def find_group(connection: sa.Connection, group_id: str) -> GroupRow:
    query = directory_groups.select().where(directory_groups.c.id == group_id)
    if not (row := connection.execute(query).first()):
        raise scim.NotFoundException(detail="No group has this id.")
    return GroupRow._make(row)


def steps_for(connection: sa.Connection, group: GroupRow, change: GroupChange) -> list[Step]:
    """Check a change of members. Those who leave come first. This only reads."""
    columns = sa.select(*subjects.c["number", "uid", "id", "groups"], _is_noted(group))
    named = [
        row
        for uids in _parts(list(change.members))
        for row in connection.execute(columns.where(subjects.c.uid.in_(uids)))
    ]
    missing = change.members.keys() - {row.uid for row in named}
    _require_deleted(connection, sorted(uid for uid in missing if change.members[uid]))
    leaving = [row.number for row in named if not change.members[row.uid]]
    if change.removes_others:
        everybody = connection.execute(columns.where(in_groups(group.names) | _is_noted(group)))
        leaving += [row.number for row in everybody if row.uid not in change.members]
    joining = [row for row in named if change.members[row.uid] and not row[-1]]
    for row in joining:
        if len({*row.groups} - {*group.names}) >= MOST_GROUPS:
            raise scim.InvalidValueException(
                detail=f"{row.id} is in {MOST_GROUPS} groups already, which is the most allowed."
            )
    return [
        *(partial(_leave, number) for number in leaving),
        *(partial(_join, row.number) for row in joining),
    ]


def run(database: Database, key: str, group_id: str, steps: Iterable[Step]) -> None:
    """A few steps share one transaction. If more are cut short, the same request finishes them."""
    remaining = deque(steps)

    def batch(connection: sa.Connection) -> bool:
        deadline, group = time.monotonic() + BATCH_SECONDS, find_group(connection, group_id)
        while remaining:
            remaining.popleft()(connection, key, group)
            if time.monotonic() > deadline:
                break
        return bool(remaining)

    if remaining:
        database.in_batches(batch)


def finish_renaming(database: Database, key: str, group_id: str) -> None:
    """Give the group's name to those who still have its former one."""
    while True:
        with database.writing() as connection:
            if (former := find_group(connection, group_id).former_name) is None:
                return
            numbers = connection.scalars(
                sa.select(subjects.c.number).where(in_groups([former]))
            ).all()
            if not numbers:
                own = directory_groups.c.id == group_id
                connection.execute(directory_groups.update().where(own).values(former_name=None))
                return
        run(database, key, group_id, [partial(_move, number) for number in numbers])


def note_present_members(connection: sa.Connection, group: GroupRow) -> None:
    """A new group takes over those who had its name already."""
    present = sa.select(subjects.c.number).where(in_groups(group.names))
    if rows := [{"subject": n, "group_id": group.id} for n in connection.scalars(present)]:
        connection.execute(directory_members.insert(), rows)


def _join(number: int, connection: sa.Connection, key: str, group: GroupRow) -> None:
    for subject in _if_still_there(connection, number):
        connection.execute(_forget(number, group))
        connection.execute(directory_members.insert(), {"subject": number, "group_id": group.id})
        _set_groups(connection, key, subject, {*subject.groups} - {*group.names} | {group.name})


def _leave(number: int, connection: sa.Connection, key: str, group: GroupRow) -> None:
    for subject in _if_still_there(connection, number):
        connection.execute(_forget(number, group))
        _set_groups(connection, key, subject, {*subject.groups} - {*group.names})


def _move(number: int, connection: sa.Connection, key: str, group: GroupRow) -> None:
    for subject in _if_still_there(connection, number):
        if group.former_name in subject.groups:
            _set_groups(connection, key, subject, {*subject.groups} - {*group.names} | {group.name})


def _set_groups(connection: sa.Connection, key: str, subject: SubjectRow, names: set[str]) -> None:
    change_subject(connection, key, subject, {"groups": clean_groups(names)})


def _if_still_there(connection: sa.Connection, number: int) -> list[SubjectRow]:
    return read_subjects(connection, subjects.select().where(subjects.c.number == number))


def _is_noted(group: GroupRow) -> sa.ColumnElement[bool]:
    own = directory_members.c.subject == subjects.c.number
    return sa.exists().where(own, directory_members.c.group_id == group.id)


def _forget(number: int, group: GroupRow) -> sa.Delete:
    own = directory_members.c.subject == number
    return directory_members.delete().where(own, directory_members.c.group_id == group.id)


def _require_deleted(connection: sa.Connection, uids: list[str]) -> None:
    """Somebody whom an admin has deleted is skipped, so that the group's other changes are made."""
    for some in _parts(uids):
        if unknown := sorted({*some} - ledger.deleted_among(connection, some)):
            raise scim.InvalidValueException(
                detail=f"No user has the id {unknown[0][:100]!r}. Only users can be members."
            )


def _parts(uids: list[str]) -> Iterator[list[str]]:
    return (uids[start : start + AT_ONCE] for start in range(0, len(uids), AT_ONCE))
