"""Find a collection's doors. A door is all the keys of one name, or one configured key."""

from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.access import accounts
from gaussianface.access.trail import keys_with_entries
from gaussianface.people.doors.reports import Report, read_reports
from gaussianface.storage.scope import current_scope, of_all_collections
from gaussianface.storage.tables import keys

_ALL_KEYS = of_all_collections(keys)  # A key that is not bound may serve this collection too.


class DoorKey(NamedTuple):
    id: str
    name: str
    role: str
    groups: tuple[str, ...] | None
    expires_at: float | None
    revoked_at: float | None

    def works_at(self, time: float) -> bool:
        return self.revoked_at is None and (self.expires_at is None or self.expires_at >= time)


@dataclass
class KnownDoor:
    name: str
    key_ids: list[str] = field(default_factory=list)
    named_keys: list[DoorKey] = field(default_factory=list)
    reports: list[Report] = field(default_factory=list)

    @property
    def is_installed(self) -> bool:
        """Whether it is expected to work, even if it has been silent for long."""
        in_use = [key for key in self.named_keys if key.revoked_at is None]
        return any(key.role == "door" for key in in_use)


def known_doors(connection: sa.Connection) -> list[KnownDoor]:
    """By name. An admin with groups gets only the doors whose keys they may all list."""
    scope, reports = current_scope(), read_reports(connection)
    used = {*keys_with_entries(connection), *(report.key for report in reports)}
    # Somebody who signs in and tries the console's camera is no door.
    used = {key_id for key_id in used if not key_id.startswith(accounts.PREFIX)}
    query = sa.select(*(_ALL_KEYS.c[name] for name in DoorKey._fields), _ALL_KEYS.c.collection)
    named = {
        row.id: DoorKey._make(row[:-1])
        for row in connection.execute(
            query.where(_ALL_KEYS.c.collection.in_((0, scope.collection)))
        )
        if row.id in used or (row.collection, row.role) == (scope.collection, "door")
    }
    doors: dict[str, KnownDoor] = {}

    def door(name: str) -> KnownDoor:
        return doors.setdefault(name, KnownDoor(name))

    for key in named.values():
        door(key.name).named_keys.append(key)
        door(key.name).key_ids.append(key.id)
    for key_id in used - named.keys():
        door(key_id).key_ids.append(key_id)
    for report in (each for each in reports if each.key in used):
        door(report.door).reports.append(report)
    shown = [each for each in doors.values() if _is_within(each, scope.groups)]
    return sorted(shown, key=lambda each: each.name.casefold())


def _is_within(door: KnownDoor, groups: tuple[str, ...] | None) -> bool:
    if groups is None:
        return True
    within = [key.groups is not None and {*key.groups} <= {*groups} for key in door.named_keys]
    return bool(within) and all(within)
