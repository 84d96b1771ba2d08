"""Each collection's templates in memory, kept current by the database's change counter."""

import threading
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.methods.base import Scanning
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.storage.scope import Scope
from gaussianface.subjects.storage.store import References, Store
from gaussianface.subjects.storage.tables import collections, faces, removals, state, subjects

SHORTLIST, ROWS_AT_ONCE, NOBODY = 24, 2000, -1
# Beside the arrays: Python's objects for a collection, and for each of its subjects.
COLLECTION_BYTES, MEMBER_BYTES = 4000, 100


class Unreadable(NamedTuple):
    damaged: int
    locked: int
    """With an encryption key that is not set."""


class Galleries:
    """The templates of the collections that were searched most recently, within `most_bytes`.

    The others are loaded again when they are next searched. A single collection that is larger
    than the bound is held alone.
    """

    def __init__(self, store: Store, most_bytes: float) -> None:
        self._store, self._most_bytes = store, most_bytes
        self._lock = threading.Lock()
        self._held: OrderedDict[int, _Templates] = OrderedDict()
        self._bytes: dict[int, int] = {}

    @property
    def bytes_held(self) -> int:
        with self._lock:
            return sum(self._bytes.values())

    def load_all(self) -> None:
        """Load the collections, oldest first, for as long as there is room."""
        for number in self._live_numbers():
            self.current(number)
            if self.bytes_held > 0.9 * self._most_bytes:
                return

    def refresh_held(self) -> None:
        """Drop deleted subjects' and collections' templates, though nobody is searching them."""
        with self._lock:
            held = dict(self._held)
        for number in held.keys() - set(self._live_numbers()):
            del held[number]
            with self._lock:
                self._held.pop(number, None)
                self._bytes.pop(number, None)
        for number, templates in held.items():
            if templates.refresh():
                self._count(number, templates)

    def current(self, number: int) -> "_Templates":
        """The collection's templates, as the database has them now."""
        with self._lock:
            if number not in self._held:
                self._held[number] = _Templates(self._store.within(Scope(number)))
            self._held.move_to_end(number)
            templates = self._held[number]
        if templates.refresh():
            self._count(number, templates)
        return templates

    def _live_numbers(self) -> Sequence[int]:
        live = sa.select(collections.c.number).where(collections.c.id.is_not(None))
        with self._store.database.reading() as connection:
            return connection.scalars(live.order_by(collections.c.number)).all()

    def _count(self, number: int, templates: "_Templates") -> None:
        size = templates.size_in_bytes()
        with self._lock:
            if self._held.get(number) is templates:
                self._bytes[number] = size
            total = sum(self._bytes.values())
            while total > self._most_bytes and len(self._held) > 1:
                total -= self._bytes.pop(self._held.popitem(last=False)[0], 0)


class Gallery:
    """One request's view of its collection's templates.

    Where a method takes the time `at`, only the subjects whom the caller may admit then count.
    Without it, all the collection's subjects do.
    """

    def __init__(self, galleries: Galleries, scope: Scope) -> None:
        self._galleries, self._scope = galleries, scope
        self._templates: _Templates | None = None

    def refresh(self) -> None:
        """Catch up with the database."""
        self._templates = self._galleries.current(self._scope.collection)

    def sizes(self, at: float | None = None) -> dict[str, int]:
        """How many subjects each model verifies, leaving out the models that have none."""
        sizes, templates = Counter[str](), self._loaded()
        with templates.lock:
            for (model_id, _), block in templates.blocks.items():
                sizes[model_id] += block.size(block.counting(at, self._scope))
        return +sizes

    def shortlist(self, model: Model, probe: Floats, at: float | None = None) -> set[int]:
        """The numbers of the subjects whose faces are most like the probe."""
        with (templates := self._loaded()).lock:
            block = templates.blocks[model.id, probe.size]
            return block.shortlist(model, probe, block.counting(at, self._scope))

    def unreadable(self) -> Unreadable:
        """How many subjects are left out, because none of their templates can be read."""
        with (templates := self._loaded()).lock:
            return Unreadable(len(templates.damaged), len(templates.locked))

    def _loaded(self) -> "_Templates":
        self._templates = self._templates or self._galleries.current(self._scope.collection)
        return self._templates


class _Templates:
    """All of one collection's templates."""

    def __init__(self, store: Store) -> None:
        self._store, self.lock = store, threading.Lock()
        self._counter = -1
        # By model and template length, so that a truncated template cannot break the others.
        self.blocks: dict[tuple[str, int], _Block] = defaultdict(_Block)
        self.damaged: set[int] = set()
        self.locked: set[int] = set()

    def refresh(self) -> bool:
        """Catch up with the database. Returns whether its counter had moved."""
        # Locked first, so that no view of the database is older than the one applied before it.
        with self.lock, self._store.database.reading() as connection:
            counter = connection.execute(sa.select(state.c.counter)).scalar_one()
            if counter < self._counter:  # The database was restored from a backup.
                self._counter, self.blocks = -1, defaultdict(_Block)
                self.damaged, self.locked = set(), set()
            if moved := counter != self._counter:
                self._apply_changes(connection)
                self._counter = counter
        return bool(moved)

    def size_in_bytes(self) -> int:
        with self.lock:
            return COLLECTION_BYTES + sum(block.size_in_bytes() for block in self.blocks.values())

    def _apply_changes(self, connection: sa.Connection) -> None:
        changed = sa.select(subjects.c.number).where(subjects.c.changed > self._counter)
        gone = sa.select(removals.c.subject).where(removals.c.changed > self._counter)
        if not (stale := set(connection.scalars(sa.union_all(changed, gone)))):
            return  # The change was another collection's.
        self._store.unreadable.difference_update(stale)
        newcomers = defaultdict(list)
        for each in self._store.references(connection, subjects.c.changed > self._counter):
            newcomers[each.model_id, each.templates.shape[1]].append(each)
        for block in self.blocks.values():
            block.forget(stale)
        for kind, references in newcomers.items():
            self.blocks[kind].add(references)
        self.damaged -= stale
        self.locked -= stale
        if missing := stale - {each.number for found in newcomers.values() for each in found}:
            sealed = sa.select(faces.c.subject, faces.c.sealed_by).where(
                faces.c.subject.in_(changed)
            )
            for number, key_id in connection.execute(sealed):
                if number in missing:
                    (self.damaged if self._store.cipher.has(key_id) else self.locked).add(number)


class _Block:
    """One model's templates, with spare rows at the end so that an enrolment copies nothing."""

    def __init__(self) -> None:
        self._members: set[int] = set()
        self._owners, self._rows = np.empty(0, np.int64), np.empty((0, 0), np.float32)
        # For each row: when its owner may be admitted, and whether it is their first.
        self._periods, self._first = np.empty((2, 0)), np.empty(0, bool)
        # For each row, its owner's groups, as a place in `_group_sets`.
        self._groups, self._group_sets = np.empty(0, np.int32), dict[tuple[str, ...], int]()
        self._used = 0

    def size(self, counting: npt.NDArray[np.bool_]) -> int:
        return int(np.count_nonzero(counting & self._first[: self._used]))

    def size_in_bytes(self) -> int:
        arrays = self._owners, self._rows, self._periods, self._first, self._groups
        return sum(each.nbytes for each in arrays) + MEMBER_BYTES * len(self._members)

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
        sets = self._group_sets
        places = [sets.setdefault(each.groups, len(sets)) for each in newcomers]
        self._groups[new] = np.repeat(places, counts)
        self._rows[new], self._used = rows, new.stop
        self._members.update(numbers)

    def shortlist(self, model: Model, probe: Floats, counting: npt.NDArray[np.bool_]) -> set[int]:
        if not counting.any():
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

    def counting(self, at: float | None, scope: Scope) -> npt.NDArray[np.bool_]:
        """Which of the used rows belong to a subject who counts."""
        owned: npt.NDArray[np.bool_] = self._owners[: self._used] != NOBODY
        if at is None:
            return owned
        if scope.groups is not None:
            included = np.array([scope.includes(each) for each in self._group_sets], bool)
            owned &= included[self._groups[: self._used]]
        start, end = self._periods[:, : self._used]
        owned &= (start <= at) & (at <= end)
        return owned

    def _make_room(self, more: int, width: int) -> None:
        kept = np.flatnonzero(self._owners != NOBODY)
        size, used = (len(kept) + more) * 5 // 4 + 4, len(kept)
        owners, rows = np.full(size, NOBODY), np.zeros((size, width), np.float32)
        periods, first = np.zeros((2, size)), np.zeros(size, bool)
        groups = np.zeros(size, np.int32)
        if used:
            groups[:used] = self._groups[kept]
            owners[:used], rows[:used] = self._owners[kept], self._rows[kept]
            periods[:, :used], first[:used] = self._periods[:, kept], self._first[kept]
        self._owners, self._rows, self._periods, self._first = owners, rows, periods, first
        self._groups, self._used = groups, used
