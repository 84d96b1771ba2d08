"""Every subject's templates in memory, kept current by the database's change counter."""

import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import numpy.typing as npt
import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.methods.base import Scanning
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.storage.store import References, Store
from gaussianface.subjects.storage.tables import removals, state, subjects

SHORTLIST, ROWS_AT_ONCE, NOBODY = 24, 2000, -1


class Gallery:
    """Where a method takes the time `at`, only subjects who may be admitted then count."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._counter = -1
        # By model and template length, so that a truncated template cannot break the others.
        self._blocks: dict[tuple[str, int], _Block] = defaultdict(_Block)

    def refresh(self) -> None:
        """Catch up with the database."""
        # Locked first, so that no view of the database is older than the one applied before it.
        with self._lock, self._store.database.reading() as connection:
            counter = connection.execute(sa.select(state.c.counter)).scalar_one()
            if counter < self._counter:  # The database was restored from a backup.
                self._counter, self._blocks = -1, defaultdict(_Block)
            if counter != self._counter:
                self._apply_changes(connection)
                self._counter = counter

    def sizes(self, at: float | None = None) -> dict[str, int]:
        """How many subjects each model verifies, leaving out the models that have none."""
        sizes = Counter[str]()
        with self._lock:
            for (model_id, _), block in self._blocks.items():
                sizes[model_id] += block.size(at)
        return +sizes

    def shortlist(self, model: Model, probe: Floats, at: float | None = None) -> set[int]:
        """The numbers of the subjects whose faces are most like the probe."""
        with self._lock:
            return self._blocks[model.id, probe.size].shortlist(model, probe, at)

    def _apply_changes(self, connection: sa.Connection) -> None:
        changed = sa.select(subjects.c.number).where(subjects.c.changed > self._counter)
        gone = sa.select(removals.c.subject).where(removals.c.changed > self._counter)
        stale = set(connection.scalars(sa.union_all(changed, gone)))
        self._store.unreadable.difference_update(stale)
        newcomers = defaultdict(list)
        for each in self._store.references(connection, subjects.c.changed > self._counter):
            newcomers[each.model_id, each.templates.shape[1]].append(each)
        for block in self._blocks.values():
            block.forget(stale)
        for kind, references in newcomers.items():
            self._blocks[kind].add(references)


class _Block:
    """One model's templates, with spare rows at the end so that an enrolment copies nothing."""

    def __init__(self) -> None:
        self._members: set[int] = set()
        self._owners, self._rows = np.empty(0, np.int64), np.empty((0, 0), np.float32)
        # For each row: when its owner may be admitted, and whether it is their first.
        self._periods, self._first = np.empty((2, 0)), np.empty(0, bool)
        self._used = 0

    def size(self, at: float | None) -> int:
        return int(np.count_nonzero(self._counting(at) & self._first[: self._used]))

    def forget(self, numbers: Collection[int]) -> None:
        if leaving := self._members.intersection(numbers):
            self._members -= leaving
            rows = np.isin(self._owners, list(leaving))
            self._owners[rows], self._rows[rows] = NOBODY, 0

    def add(self, newcomers: Sequence[References]) -> None:
        rows = np.concatenate([each.templates for each in newcomers])
        if self._used + len(rows) > len(self._owners):
            self._make_room(*rows.shape)
        numbers, counts = [e.number for e in newcomers], [len(e.templates) for e in newcomers]
        periods = [(each.admitted_from, each.admitted_until) for each in newcomers]
        new = slice(self._used, self._used + len(rows))
        self._owners[new] = np.repeat(numbers, counts)
        self._first[new] = np.diff(self._owners[new], prepend=NOBODY) != 0
        self._periods[:, new] = np.repeat(periods, counts, axis=0).T
        self._rows[new], self._used = rows, new.stop
        self._members.update(numbers)

    def shortlist(self, model: Model, probe: Floats, at: float | None) -> set[int]:
        if not (counting := self._counting(at)).any():
            return set()
        rows = self._rows[: self._used]
        if isinstance(model.method, Scanning):
            scores = model.method.scan(probe[0], rows)
        else:
            parts = np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1)
            scores = np.concatenate([model.compare(probe, part).score for part in parts])
        scores[~counting] = -np.inf
        count = min(SHORTLIST, len(scores))
        best = np.argpartition(scores, -count)[-count:]
        return set(self._owners[best[counting[best]]].tolist())

    def _counting(self, at: float | None) -> npt.NDArray[np.bool_]:
        """Which of the used rows belong to a subject who counts."""
        owned: npt.NDArray[np.bool_] = self._owners[: self._used] != NOBODY
        start, end = self._periods[:, : self._used]
        return owned if at is None else owned & (start <= at) & (at <= end)

    def _make_room(self, more: int, width: int) -> None:
        kept = np.flatnonzero(self._owners != NOBODY)
        size, used = (len(kept) + more) * 5 // 4 + 64, len(kept)
        owners, rows = np.full(size, NOBODY), np.zeros((size, width), np.float32)
        periods, first = np.zeros((2, size)), np.zeros(size, bool)
        if used:
            owners[:used], rows[:used] = self._owners[kept], self._rows[kept]
            periods[:, :used], first[:used] = self._periods[:, kept], self._first[kept]
        self._owners, self._rows, self._periods, self._first = owners, rows, periods, first
        self._used = used
