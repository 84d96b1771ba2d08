"""Verify a try against one subject.

It takes two steps, and a worker reads the photo in between. `prepare` refuses what it can and names
the model to read the photo with. `verify` checks again, decides and records, all under the
database's lock. A decision that cannot be recorded is not given.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from gaussianface.access import audit, lockout
from gaussianface.errors import NotFoundError, UnavailableError, UnreadableTemplateError
from gaussianface.gp.posterior import Latent
from gaussianface.people.details import require_active
from gaussianface.people.references import References, read_references
from gaussianface.people.search.block import Shortlist
from gaussianface.people.search.gallery import Gallery
from gaussianface.people.site_rates.camera import Camera
from gaussianface.pipeline.decisions import JudgedFace, Threshold, decide, with_one_chance
from gaussianface.pipeline.rates import share_rate
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results.subjects import Action, SubjectVerdict
from gaussianface.storage.database import now_in
from gaussianface.storage.model_registry import Model
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import SubjectRow, find_subject
from gaussianface.storage.tables import faces, subjects


class SubjectVerifier:
    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery

    def prepare(self, subject_id: str, fmr: float) -> Model:
        with self._store.database.reading() as connection:
            _, references = self._admissible(connection, subject_id)
            model = self._store.registry.model(connection, references.model_id)
        model.curve.threshold(fmr)
        return model

    def verify(
        self, key: str, subject_id: str, fmr: float, model: Model, probes: Sequence[FaceTemplate]
    ) -> list[JudgedFace[SubjectVerdict]]:
        """A verdict on each probe. They share `fmr`, and the best counts as the only try."""
        count, rate = share_rate(fmr, len(probes), 1, model.curve.min_fmr)
        self._gallery.refresh()
        sample = self._gallery.sample(model, probes[0].template.shape)
        nearest = [self._gallery.shortlist(model, probe.template) for probe in probes[:count]]
        with self._store.database.writing() as connection:
            subject, references = self._admissible(connection, subject_id)
            if references.model_id != model.id:
                raise UnavailableError("The subject was enrolled again just now. Try again.")
            if references.templates.shape[1] != probes[0].template.size:
                raise UnreadableTemplateError
            camera = Camera(connection, key, model, sample)
            threshold = camera.threshold(rate)
            compared = [
                model.compare_with_subjects(p.template, [references.templates])
                for p in probes[:count]
            ]
            latents = [each.latent for each in compared]
            verdicts = _judge(
                camera, threshold, model, references, probes[:count], latents, nearest
            )
            best = max(verdicts, key=lambda verdict: (verdict.match, verdict.score))
            if best.match:
                camera.learn(
                    compared[verdicts.index(best)].projected_probe, best.score, subject.number
                )
            lockout.count_try(connection, subject, match=best.match)
            outcome = best.decision, best.model, best.score
            audit.record(connection, key, "verify", subject_id, *outcome)
        judged = [JudgedFace(each.face, each, threshold.stricter) for each in verdicts]
        return judged + [JudgedFace(probe.face) for probe in probes[count:]]

    def record_refusal(self, key: str, action: Action, subject_id: str | None, code: str) -> None:
        with self._store.database.writing() as connection:
            audit.record_refusal(connection, key, action, subject_id, code)

    def _admissible(
        self, connection: sa.Connection, subject_id: str
    ) -> tuple[SubjectRow, References]:
        """The subject's row and templates. Raises unless they may try now."""
        subject, now = find_subject(connection, subject_id), now_in(connection)
        require_active(subject, now, self._store.settings.zone)
        lockout.require_unlocked(subject, now)
        if not (
            found := read_references(self._store, connection, subjects.c.number == subject.number)
        ):
            if not connection.scalar(
                sa.select(sa.exists().where(faces.c.subject == subject.number))
            ):
                raise NotFoundError("No face is enrolled under this id.", "subject_id")
            raise UnreadableTemplateError
        return subject, found[0]


def _judge(
    camera: Camera,
    threshold: Threshold,
    model: Model,
    references: References,
    probes: Sequence[FaceTemplate],
    latents: Sequence[Latent],
    nearest: Sequence[Shortlist],
) -> list[SubjectVerdict]:
    verdicts = []
    probes = with_one_chance(probes, latents, threshold)
    for probe, latent, near in zip(probes, latents, nearest, strict=True):
        warnings = camera.warnings(probe.template, latent.score.item(), references, near)
        fields = decide(latent, threshold, probe, *warnings) | model.reply_fields
        fields |= {"subject_id": references.subject_id, "site_margin": threshold.site_margin}
        verdicts.append(SubjectVerdict(face=probe.face, **fields))
    return verdicts
