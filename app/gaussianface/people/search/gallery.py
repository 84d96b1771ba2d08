"""Each collection's templates in memory, kept current by the database's change counter."""

import math
import threading
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.people.references import read_references
from gaussianface.people.search.block import Block, Shortlist
from gaussianface.people.site_rates.sample import EnrolledSample
from gaussianface.storage.model_registry import Model
from gaussianface.storage.scope import Scope
from gaussianface.storage.store import Store
from gaussianface.storage.tables import collections, faces, removals, state, subjects

COLLECTION_BYTES = 4000  # Python's objects for a collection, beside its arrays.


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

    def shortlist(self, model: Model, probe: Floats, at: float | None = None) -> Shortlist:
        """The subjects whose faces are most like the probe."""
        with (templates := self._loaded()).lock:
            block = templates.blocks[model.id, probe.size]
            return block.shortlist(model, probe, block.counting(at, self._scope))

    def sample(self, model: Model, shape: tuple[int, ...]) -> EnrolledSample:
        """A sample of all the collection's faces under this model. `shape` is a probe's."""
        with (templates := self._loaded()).lock:
            return templates.blocks[model.id, math.prod(shape)].sample(model, shape)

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
        self.blocks: dict[tuple[str, int], Block] = defaultdict(Block)
        self.damaged: set[int] = set()
        self.locked: set[int] = set()

    def refresh(self) -> bool:
        """Catch up with the database. Returns whether its counter had moved."""
        # Locked first, so that no view of the database is older than the one applied before it.
        with self.lock, self._store.database.reading() as connection:
            counter = connection.execute(sa.select(state.c.counter)).scalar_one()
            if counter < self._counter:  # The database was restored from a backup.
                self._counter, self.blocks = -1, defaultdict(Block)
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
        for each in read_references(self._store, connection, subjects.c.changed > self._counter):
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
