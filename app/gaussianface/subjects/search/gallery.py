"""Every subject's templates in memory, kept current by the database's change counter."""

import threading
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.methods.base import Scanning
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.storage.store import References, Store
from gaussianface.subjects.storage.tables import removals, state, subjects

SHORTLIST, ROWS_AT_ONCE, NOBODY = 24, 2000, -1


class Gallery:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._counter = -1
        self._blocks: dict[str, _Block] = defaultdict(_Block)

    def refresh(self) -> dict[str, int]:
        """Catch up with the database, and return how many subjects each model verifies."""
        # Locked first, so that no view of the database is older than the one applied before it.
        with self._lock, self._store.database.reading() as connection:
            counter = connection.execute(sa.select(state.c.counter)).scalar_one()
            if counter < self._counter:  # The database was restored from a backup.
                self._counter, self._blocks = -1, defaultdict(_Block)
            if counter != self._counter:
                self._apply_changes(connection)
                self._counter = counter
            return {name: len(block.members) for name, block in self._blocks.items() if block}

    def shortlist(self, model: Model, probe: Floats) -> set[int]:
        """The numbers of the subjects with the likest faces."""
        with self._lock:
            return self._blocks[model.id].shortlist(model, probe)

    def _apply_changes(self, connection: sa.Connection) -> None:
        changed = list(self._store.references(connection, subjects.c.changed > self._counter))
        gone = sa.select(removals.c.subject).where(removals.c.changed > self._counter)
        stale = {*connection.scalars(gone), *(each.number for each in changed)}
        for block in self._blocks.values():
            block.forget(stale)
        for model_id in {each.model_id for each in changed}:
            self._blocks[model_id].add([each for each in changed if each.model_id == model_id])


class _Block:
    """One model's templates, with spare rows at the end so that an enrolment copies nothing."""

    def __init__(self) -> None:
        self.members: set[int] = set()
        self._owners, self._rows = np.empty(0, np.int64), np.empty((0, 0), np.float32)
        self._used = 0

    def __bool__(self) -> bool:
        return bool(self.members)

    def forget(self, numbers: Collection[int]) -> None:
        if leaving := self.members.intersection(numbers):
            self.members -= leaving
            rows = np.isin(self._owners, list(leaving))
            self._owners[rows], self._rows[rows] = NOBODY, 0

    def add(self, newcomers: Sequence[References]) -> None:
        rows = np.concatenate([each.templates for each in newcomers])
        numbers = [each.number for each in newcomers]
        if self._used + len(rows) > len(self._owners):
            self._make_room(*rows.shape)
        new = slice(self._used, self._used + len(rows))
        self._owners[new] = np.repeat(numbers, [len(each.templates) for each in newcomers])
        self._rows[new], self._used = rows, new.stop
        self.members.update(numbers)

    def shortlist(self, model: Model, probe: Floats) -> set[int]:
        if not self.members:
            return set()
        owners, rows = self._owners[: self._used], self._rows[: self._used]
        if isinstance(model.method, Scanning):
            scores = model.method.scan(probe[0], rows)
        else:
            parts = np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1)
            scores = np.concatenate([model.compare(probe, part).score for part in parts])
        scores[owners == NOBODY] = -np.inf
        count = min(SHORTLIST, len(scores))
        return set(owners[np.argpartition(scores, -count)[-count:]].tolist()) - {NOBODY}

    def _make_room(self, more: int, width: int) -> None:
        kept = np.flatnonzero(self._owners != NOBODY)
        size = (len(kept) + more) * 5 // 4 + 64
        owners, rows = np.full(size, NOBODY), np.zeros((size, width), np.float32)
        if len(kept):
            owners[: len(kept)], rows[: len(kept)] = self._owners[kept], self._rows[kept]
        self._owners, self._rows, self._used = owners, rows, len(kept)
