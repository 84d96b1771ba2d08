"""Metrics about doors. They are read from the database, so every replica gives the same."""

import threading
from collections import Counter
from collections.abc import Iterator
from typing import get_args

import sqlalchemy as sa
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from gaussianface.access.audit import PASSED
from gaussianface.people.doors import advice, refusals
from gaussianface.people.doors.health import WEEK, listed_doors, state_of
from gaussianface.people.doors.tries import AT_A_DOOR, Period
from gaussianface.results.doors import DoorState
from gaussianface.storage.database import Database
from gaussianface.storage.scope import Scope, in_scope, of_all_collections
from gaussianface.storage.tables import audit, collections, door_reports, keys

# A door may report any code, and each would make a new series.
REPORTED_REASONS = {*advice.CAUSES, *refusals.OUTAGES, "interrupted", "not_started"}
TRIES_READ = 100
LABELS = ["collection", "door"]

_AUDIT, _KEYS, _REPORTS = map(of_all_collections, (audit, keys, door_reports))


class Families(Collector):
    def __init__(self, *families: Metric) -> None:
        self._families = families

    def collect(self) -> Iterator[Metric]:
        return iter(self._families)


class DoorMetrics:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        self._counted_up_to: int | None = None
        self._tries = Counter[tuple[int, str, str, str]]()

    def count_new_tries(self) -> None:
        """The first call only notes where the trail ends."""
        with self._lock, self._database.reading() as connection:
            last = connection.scalar(sa.select(sa.func.max(_AUDIT.c.number))) or 0
            if self._counted_up_to is not None:
                first = self._counted_up_to + 1 if self._counted_up_to <= last else 0
                self._tries += _tries_numbered(connection, first, last)
            self._counted_up_to = last

    def read(self, all_collections: bool) -> Families:
        """Of every collection, or only of `default`."""
        self.count_new_tries()
        meaning = "Tries at a door.", "1 for the state that a door is in."
        tries = CounterMetricFamily(
            "gaussianface_door_tries", meaning[0], labels=[*LABELS, "decision", "reason"]
        )
        states = GaugeMetricFamily("gaussianface_door_state", meaning[1], labels=[*LABELS, "state"])
        with self._database.reading() as connection:
            live = sa.select(*collections.c["number", "id"]).where(collections.c.id.is_not(None))
            ids = {n: name for n, name in connection.execute(live) if all_collections or not n}
            counted = self._tries.copy()
            for (number, *labels), count in counted.items():
                if number in ids:
                    tries.add_metric([ids[number], *labels], count)
            with_keys = sa.select(_KEYS.c.collection).where(_KEYS.c.role == "door")
            with_doors = {*connection.scalars(with_keys.union(sa.select(_REPORTS.c.collection)))}
            for number in ids.keys() & {*with_doors, *(number for number, *_ in counted)}:
                with in_scope(Scope(number)):
                    for door, state in self._states(connection):
                        for each in get_args(DoorState):
                            states.add_metric([ids[number], door, each], each == state)
        return Families(tries, states)

    def _states(self, connection: sa.Connection) -> Iterator[tuple[str, DoorState]]:
        now = self._database.clock()
        for door, tries in listed_doors(connection, Period(now - WEEK, now), TRIES_READ):
            # Revoking a door's keys takes it out of use, which needs no alert.
            if not door.named_keys or any(key.revoked_at is None for key in door.named_keys):
                yield door.name, state_of(door, tries, now)[0]


def _tries_numbered(
    connection: sa.Connection, first: int, last: int
) -> Counter[tuple[int, str, str, str]]:
    kind = [_AUDIT.c[name] for name in ("collection", "key", "decision", "reason")]
    name = sa.select(_KEYS.c.name).where(_KEYS.c.id == _AUDIT.c.key).scalar_subquery()
    query = sa.select(*kind, name, sa.func.count()).group_by(*kind)
    query = query.where(_AUDIT.c.number.between(first, last), _AUDIT.c.action.in_(AT_A_DOOR))
    counted = Counter[tuple[int, str, str, str]]()
    for row in connection.execute(query):
        collection, key, decision, reason, door, count = tuple(row)
        if decision in PASSED:
            reason = ""
        elif reason not in (decision, *REPORTED_REASONS):
            reason = "other"
        counted[collection, door or key, decision, reason] += count
    return counted
