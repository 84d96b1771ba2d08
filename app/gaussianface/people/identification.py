"""Search for a try's faces among all subjects.

As with verification, `prepare` names the models, a worker reads the photo with each, and `identify`
decides and records under the database's lock.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import sqlalchemy as sa

from gaussianface.access import audit, lockout
from gaussianface.decision.curve import Curve
from gaussianface.errors import ModelMismatchError, UnavailableError
from gaussianface.people.search.candidates import Candidate, best_of
from gaussianface.people.search.gallery import Gallery
from gaussianface.people.site_rates.camera import Camera
from gaussianface.pipeline.decisions import JudgedFace, Threshold, decide
from gaussianface.pipeline.rates import search_threshold, searchable, share_search
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results.subjects import Identification
from gaussianface.storage.model_registry import Model
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import find_subject

WITHHELD: dict[str, Any] = dict.fromkeys(("subject_id", "probability", "variance", "score"))
OLDER_LEFT_OUT = (
    "Nobody matched, but some subjects were not searched. They were enrolled with an older model, "
    "which cannot search this many at this false-match rate, or cannot be loaded. Enrol them "
    "again: GET /v1/subjects?needs_reenrolment=true lists them."
)

Probes: TypeAlias = Mapping[str, FaceTemplate]
"""One face's templates by model id. A model that could not read the face is missing."""


class _Found(NamedTuple):
    """The best subject under one model."""

    candidate: Candidate
    camera: Camera
    threshold: Threshold

    @property
    def lead(self) -> float:
        return float(self.candidate.latent.score.item() - self.threshold.score)


@dataclass
class _Try:
    """What the faces of one photo share."""

    key: str
    limit: lockout.SearchLimit | None = None
    recorded: set[str] = field(default_factory=set)
    """The kinds of failure that the trail has for this try: `not_live`, `no_match` or both."""

    def goes_in_trail(self, result: Identification, scored_a_match: bool) -> bool:
        """Whether to record this face. Each kind of failure is recorded, and so counted, once.

        Past the key's limit the action records one refusal instead. A subject's face that is not
        live is recorded even then, since it was a chance at the liveness check.
        """
        if result.match:
            return True
        kind = "not_live" if result.decision == "not_live" else "no_match"
        if kind in self.recorded or (self.limit and not (kind == "not_live" and scored_a_match)):
            return False
        self.recorded.add(kind)
        return True


class Identifier:
    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery

    def prepare(self, key: str, fmr: float) -> list[Model]:
        """The models whose subjects can be searched at this rate, the served one first."""
        self._gallery.refresh()
        sizes = self._gallery.sizes(self._store.database.clock()) or {
            self._store.registry.served_id: 0
        }
        with self._store.database.reading() as connection:
            lockout.require_live_searches_left(connection, key, self._most_failures)
            models = self._in_order(connection, sizes)
        covered = _covered(fmr, models, sizes)
        return [model for model in models if model.id in covered]

    def identify(
        self, key: str, fmr: float, models: Sequence[Model], faces: Sequence[Probes]
    ) -> list[JudgedFace[Identification]]:
        """A result for each face. They share `fmr`, and so count as one try in the key's limit."""
        shares = share_search(
            fmr, len(faces), _groups(models, self._gallery.sizes(self._store.database.clock()))
        )
        this = _Try(key)
        judged: list[JudgedFace[Identification]] = []
        for probes, share in zip_longest(_without_copies_of_a_print(models, faces), shares):
            if share and (len(faces) == 1 or probes.keys() & share[1]):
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
        older = (sizes := self._gallery.sizes(self._store.database.clock())).keys() - {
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
        now, read = self._store.database.clock(), [model for model in models if model.id in probes]
        shortlists = {m.id: self._gallery.shortlist(m, probes[m.id].template, now) for m in read}
        # Counted after the shortlists, so that the rate covers everybody who is on them.
        sizes = self._gallery.sizes(now)
        covered = _covered(fmr, models, sizes)
        if not (searched := [model for model in read if model.id in covered]):
            raise UnavailableError("The subjects changed just now. Try again.")
        unreadable = self._gallery.unreadable()
        skipped = sizes.keys() - {model.id for model in searched} or any(unreadable)
        warnings = ["subjects_skipped"] if skipped else []
        if probes[searched[0].id].denial:  # An older model's reading is no second chance.
            searched = searched[:1]
        samples = {m.id: self._gallery.sample(m, probes[m.id].template.shape) for m in searched}
        with self._store.database.writing() as connection:
            if not this.recorded:  # Once a failure has counted, the other faces keep its terms.
                this.limit = lockout.search_limit(connection, this.key, self._most_failures)
            found, stricter_by = [], this.limit.stricter_by if this.limit else 1
            for model in searched:
                probe, nearest = probes[model.id], shortlists[model.id]
                camera = Camera(connection, this.key, model, samples[model.id])
                best = best_of(
                    self._store, connection, model, probe.template, nearest.numbers, True
                )
                threshold = camera.threshold(fmr, sum(covered.values()), stricter_by)
                found.append(_Found(best, camera, threshold))
            best, camera, threshold = max(found, key=lambda each: each.lead)
            probe, score = probes[best.model.id], best.latent.score.item()
            if best.references and score >= threshold.score:
                nearest = shortlists[best.model.id]
                warnings += camera.warnings(probe.template, score, best.references, nearest)
            fields = decide(best.latent, threshold, probe, *warnings) | best.model.reply_fields
            fields |= {"subject_id": best.subject_id} if fields["match"] else WITHHELD
            result = Identification(face=probe.face, site_margin=threshold.site_margin, **fields)
            if best.references and result.match:
                camera.learn(best.projected_probe, score, best.references.number)
            if result.subject_id is not None:
                lockout.count_found(connection, find_subject(connection, result.subject_id))
            if this.goes_in_trail(result, score >= threshold.score):
                outcome = result.subject_id, result.decision, result.model, result.score
                audit.record(connection, this.key, "identify", *outcome)
        # The try is recorded first, so that it counts against the key as any failure does.
        if unreadable.locked and not result.match and not this.limit:
            raise UnavailableError(
                "Some subjects' templates are encrypted with a key that "
                "GAUSSIANFACE_ENCRYPTION_KEY lacks, and this face may be one of theirs. "
                "Add that key, or delete those subjects."
            )
        return JudgedFace(_first(probes).face, result, threshold.stricter)

    def _in_order(self, connection: sa.Connection, model_ids: Iterable[str]) -> list[Model]:
        registry = self._store.registry
        models = registry.loadable(connection, list(model_ids))
        return sorted(models, key=lambda m: (m.id != registry.served_id, m.curve.min_fmr))

    @property
    def _most_failures(self) -> int:
        return self._store.settings.identify_failures_per_minute


def _groups(models: Sequence[Model], sizes: Mapping[str, int]) -> dict[str, tuple[Curve, int]]:
    return {model.id: (model.curve, sizes.get(model.id, 0)) for model in models}


def _first(probes: Probes) -> FaceTemplate:
    return next(iter(probes.values()))


def _covered(fmr: float, models: Sequence[Model], sizes: Mapping[str, int]) -> dict[str, int]:
    """The models that the search can cover, with their subjects' count. Raises if it has none."""
    covered = searchable(fmr, _groups(models, sizes))
    search_threshold(models[0].curve, fmr, sum(covered.values()))
    return covered


def _without_copies_of_a_print(models: Sequence[Model], faces: Sequence[Probes]) -> list[Probes]:
    """The faces, where any that shows the same person as a face that is not live is not either."""
    model = next(each for each in models if each.id in faces[0])
    probes = [each[model.id] for each in faces]
    failed = np.array([each.template.ravel() for each in probes if each.denial == "not_live"])
    if not len(failed):
        return list(faces)
    return [
        {name: each.as_not_live() for name, each in face.items()}
        if not probe.denial and model.compare(probe.template, failed).score.max() >= 0
        else face
        for face, probe in zip(faces, probes, strict=True)
    ]
