"""One model's templates in one array, and the scan of it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from gaussianface.arrays import Floats
from gaussianface.people.references import References
from gaussianface.people.site_rates.sample import SAMPLE_SIZE, EnrolledSample, sampled
from gaussianface.storage.model_registry import Model
from gaussianface.storage.scope import Scope

SHORTLIST, NEIGHBOURS, NOBODY = 24, 4, -1
SAMPLE_GROWTH = 3  # A projected template and its scores take at most this many times a row's bytes.
MEMBER_BYTES = 100  # Python's objects for a subject, beside the arrays.


class Neighbour(NamedTuple):
    number: int
    template: Floats
    """The subject's nearest face, flat."""


class Shortlist(NamedTuple):
    numbers: set[int]
    """Of the nearest subjects among those who count."""
    of_everybody: list[Neighbour]
    """The nearest few subjects whether or not they count, nearest first."""
    everybody: int
    """How many subjects there are."""


class Block:
    """One model's templates, with spare rows at the end so that an enrolment copies nothing."""

    def __init__(self) -> None:
        self._members: set[int] = set()
        self._owners, self._rows = np.empty(0, np.int64), np.empty((0, 0), np.float32)
        # For each row: when its owner may be admitted, and whether it is their first.
        self._periods, self._first = np.empty((2, 0)), np.empty(0, bool)
        # For each row, its owner's groups, as a place in `_group_sets`.
        self._groups, self._group_sets = np.empty(0, np.int32), dict[tuple[str, ...], int]()
        self._used = 0
        self._sample: EnrolledSample | None = None
        self._sampled, self._changed = 0, False

    def size(self, counting: npt.NDArray[np.bool_]) -> int:
        return int(np.count_nonzero(counting & self._first[: self._used]))

    def size_in_bytes(self) -> int:
        arrays = self._owners, self._rows, self._periods, self._first, self._groups
        # The sample is made on first use, so room for it is always counted.
        sample = min(len(self._members), SAMPLE_SIZE) * SAMPLE_GROWTH * self._rows[:1].nbytes
        return sum(each.nbytes for each in arrays) + sample + MEMBER_BYTES * len(self._members)

    def forget(self, numbers: Collection[int]) -> None:
        if leaving := self._members.intersection(numbers):
            self._members -= leaving
            self._changed = True
            if self._sample is not None and not leaving.isdisjoint(self._sample.numbers.tolist()):
                self._sample = None  # A deleted face must not stay in memory.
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
        self._changed = True

    def shortlist(self, model: Model, probe: Floats, counting: npt.NDArray[np.bool_]) -> Shortlist:
        if not self._members:
            return Shortlist(set(), [], 0)
        rows, owners = self._rows[: self._used], self._owners[: self._used]
        scores = model.method.scan(probe[0], rows)
        nearest = _highest(scores, owners != NOBODY)
        firsts = nearest[np.sort(np.unique(owners[nearest], return_index=True)[1])][:NEIGHBOURS]
        neighbours = [Neighbour(int(owners[row]), rows[row].copy()) for row in firsts]
        if not counting[nearest].all():
            nearest = _highest(scores, counting)
        return Shortlist(set(owners[nearest].tolist()), neighbours, len(self._members))

    def sample(self, model: Model, shape: tuple[int, ...]) -> EnrolledSample:
        """One face each of a sample of the subjects. It is scored again only when those change."""
        if self._sample is None or self._changed:
            firsts = np.flatnonzero((self._first & (self._owners != NOBODY))[: self._used])
            rows = firsts[sampled(self._owners[firsts])]
            numbers, templates = self._owners[rows], self._rows[rows].reshape(len(rows), *shape[1:])
            content = hash((numbers.tobytes(), templates.tobytes(), model.reply_id))
            if self._sample is None or content != self._sampled:
                self._sample, self._sampled = EnrolledSample.of(model, numbers, templates), content
            self._changed = False
        return self._sample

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


def _highest(scores: Floats, among: npt.NDArray[np.bool_]) -> npt.NDArray[np.intp]:
    """The rows of the `SHORTLIST` highest scores among these rows, highest first."""
    scores, count = np.where(among, scores, -np.inf), min(SHORTLIST, len(scores))
    best = np.argpartition(scores, -count)[-count:]
    best = best[among[best]]
    return best[np.argsort(-scores[best])]
