"""Search for a try's faces among all subjects.

As with verification, `prepare` names the models, a worker reads the photo with each, and `identify`
decides and records under the database's lock.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TypeAlias

import sqlalchemy as sa

from gaussianface.access import lockout
from gaussianface.decision.curve import Curve
from gaussianface.decision.judge import Ruling
from gaussianface.decision.policy import Policy
from gaussianface.decision.rates import search_threshold, searchable, share_search
from gaussianface.errors import ModelMismatchError, ModelsChangedError, UnavailableError
from gaussianface.people.judging import Finding, Reading, judge_against, references_of
from gaussianface.people.search.gallery import Gallery
from gaussianface.people.site_rates.door_scores import DoorScores
from gaussianface.people.tries import record_try
from gaussianface.pipeline.judged import JudgedFace
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results.subjects import Identification
from gaussianface.storage.model_registry import Model
from gaussianface.storage.store import Store

WITHHELD = dict.fromkeys(("subject_id", "probability", "variance", "score"))
OLDER_LEFT_OUT = (
    "Nobody matched, but some subjects were not searched. They were enrolled with an older model, "
    "which cannot search this many at this false-match rate, or cannot be loaded. Enrol them "
    "again: GET /v1/subjects?needs_reenrolment=true lists them."
)

Probes: TypeAlias = Mapping[str, FaceTemplate]
"""One face's templates by model id. A model that could not read the face is missing."""


@dataclass
class _Try:
    """What the faces of one photo share."""

    key: str
    limit: lockout.SearchLimit | None = None
    recorded: set[str] = field(default_factory=set)
    """The kinds of failure that the trail has for this try: `not_live`, `no_match` or both."""

    def goes_in_trail(self, ruling: Ruling) -> bool:
        """Whether to record this face. Each kind of failure is recorded, and so counted, once.

        Past the key's limit the action records one refusal instead. A subject's face that is not
        live is recorded even then, since it was a chance at the liveness check.
        """
        if ruling.match:
            return True
        kind = "not_live" if ruling.decision == "not_live" else "no_match"
        if kind in self.recorded or (self.limit and not (kind == "not_live" and ruling.lead >= 0)):
            return False
        self.recorded.add(kind)
        return True


class Identifier:
    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery

    def prepare(self, key: str, fmr: float) -> list[Model]:
        """The models whose subjects can be searched at this rate, the served one first."""
        self._gallery.refresh()
        sizes = self._gallery.sizes(self._now()) or {self._store.registry.served_id: 0}
        with self._store.database.reading() as connection:
            lockout.require_live_searches_left(connection, key, self._most_failures)
            models = self._in_order(connection, sizes)
        covered = _covered(fmr, models, sizes)
        return [model for model in models if model.id in covered]

    def identify(
        self, key: str, fmr: float, models: Sequence[Model], faces: Sequence[Probes]
    ) -> list[JudgedFace[Identification]]:
        """A result for each face. They share `fmr`, and so count as one try in the key's limit."""
        self._gallery.refresh()
        served_id = self._store.registry.served_id
        if served_id in self._gallery.sizes(self._now()) and models[0].id != served_id:
            raise ModelsChangedError
        shares = share_search(fmr, len(faces), _groups(models, self._gallery.sizes(self._now())))
        this = _Try(key)
        judged: list[JudgedFace[Identification]] = []
        for probes, share in zip_longest(faces, shares):
            if share and probes.keys() & share[1]:
                chosen = [model for model in models if model.id in share[1]]
                judged.append(self._search(this, share[0], chosen, probes))
            else:
                judged.append(JudgedFace(_first(probes).face))
        if this.limit and not any(each.verdict for each in judged):
            raise this.limit.error
        if not any(each.verdict is not None for each in judged):
            raise ModelMismatchError(OLDER_LEFT_OUT)
        return judged

    def require_none_left_out(self, fmr: float, faces: int) -> None:
        """Raise if a search for this many faces leaves out some subjects of an older bundle."""
        older = (sizes := self._gallery.sizes(self._now())).keys() - {
            self._store.registry.served_id
        }
        if not older:
            return
        with self._store.database.reading() as connection:
            models = self._in_order(connection, sizes)
        shares = share_search(fmr, faces, _groups(models, sizes))
        if len(shares) < faces or not older <= {*shares[-1][1]}:
            raise ModelMismatchError(OLDER_LEFT_OUT)

    def _search(
        self, this: _Try, fmr: float, models: Sequence[Model], probes: Probes
    ) -> JudgedFace[Identification]:
        self._gallery.refresh()
        now, read = self._now(), [model for model in models if model.id in probes]
        readings = [Reading.of(self._gallery, model, probes[model.id], now) for model in read]
        # Counted after the shortlists, so that the rate covers everybody who is on them.
        sizes = self._gallery.sizes(now)
        covered = _covered(fmr, models, sizes)
        if not (readings := [each for each in readings if each.model.id in covered]):
            raise ModelsChangedError
        unreadable = self._gallery.unreadable()
        skipped = sizes.keys() - {each.model.id for each in readings} or any(unreadable)
        if readings[0].probe.denial:  # An older model's reading is no second chance.
            readings = readings[:1]
        with self._store.database.writing() as connection:
            if not this.recorded:  # Once a failure has counted, the other faces keep its terms.
                this.limit = lockout.search_limit(connection, this.key, self._most_failures)
            stricter_by = this.limit.stricter_by if this.limit else 1
            policy = Policy(fmr, sum(covered.values()), stricter_by)
            found = [self._best(connection, this.key, each, policy) for each in readings]
            best, door = max(found, key=lambda each: each[0].ruling.lead)
            if this.goes_in_trail(best.ruling):
                record_try(connection, this.key, best, door, None)
        # The try is recorded first, so that it counts against the key as any failure does.
        if unreadable.locked and not best.ruling.match and not this.limit:
            raise UnavailableError(
                "Some subjects' templates are encrypted with a key that "
                "GAUSSIANFACE_ENCRYPTION_KEY lacks, and this face may be one of theirs. "
                "Add that key, or delete those subjects."
            )
        result = _result(best, *["subjects_skipped"] * bool(skipped))
        return JudgedFace(_first(probes).face, result, best.ruling.threshold.stricter)

    def _best(
        self, connection: sa.Connection, key: str, reading: Reading, policy: Policy
    ) -> tuple[Finding, DoorScores]:
        """The best of the shortlisted subjects who may be admitted now."""
        listed = references_of(self._store, connection, reading.nearest.numbers)
        if any(each.model_id != reading.model.id for each in listed):
            raise ModelsChangedError
        now, door = self._now(), DoorScores.read(connection, key, reading.model.id)
        admissible = [each for each in listed if each.admitted_from <= now <= each.admitted_until]
        return judge_against(reading, admissible, policy, door), door

    def _now(self) -> float:
        return self._store.database.clock()

    def _in_order(self, connection: sa.Connection, model_ids: Iterable[str]) -> list[Model]:
        registry = self._store.registry
        models = registry.loadable(connection, list(model_ids))
        return sorted(models, key=lambda m: (m.id != registry.served_id, m.curve.min_fmr))

    @property
    def _most_failures(self) -> int:
        return self._store.settings.identify_failures_per_minute


def _result(finding: Finding, *warnings: str) -> Identification:
    """Unless it is a match, it tells neither who came nearest nor how near."""
    (model, probe, *_), subject, ruling = finding
    result = Identification(
        **ruling.fields(*warnings),
        method=model.method_name,
        model=model.reply_id,
        subject_id=subject.subject_id if subject else None,
        face=probe.face,
        site_margin=ruling.threshold.offset,
    )
    return result if ruling.match else result.model_copy(update=WITHHELD)


def _groups(models: Sequence[Model], sizes: Mapping[str, int]) -> dict[str, tuple[Curve, int]]:
    return {model.id: (model.curve, sizes.get(model.id, 0)) for model in models}


def _first(probes: Probes) -> FaceTemplate:
    return next(iter(probes.values()))


def _covered(fmr: float, models: Sequence[Model], sizes: Mapping[str, int]) -> dict[str, int]:
    """The models that the search can cover, with their subjects' count. Raises if it has none."""
    covered = searchable(fmr, _groups(models, sizes))
    search_threshold(models[0].curve, fmr, sum(covered.values()))
    return covered
