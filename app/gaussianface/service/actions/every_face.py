"""Judge every face of a photo at once, as CompreFace's and Rekognition's clients expect.

The false-match rate is the setting `compatibility_fmr`, and it holds for the whole reply: the faces
share it, as the subjects of a search do. Where that would make the rate for each comparison lower
than the bundle supports, the smallest faces are reported without being compared.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from gaussianface.errors import (
    BusyError,
    GaussianFaceError,
    LockedError,
    NoFaceError,
    blaming,
)
from gaussianface.imaging.detected_face import NO_FACE
from gaussianface.methods.calibration import Calibration
from gaussianface.pipeline.reading import FaceTemplate
from gaussianface.pipeline.verifier import Verifier
from gaussianface.results import Face, FaceChoice, Judgement, Verdict
from gaussianface.service.actions import photos
from gaussianface.service.actions.limits import Terms, permitted
from gaussianface.service.actions.recognition import recording_refusals, upgrade_if_sure
from gaussianface.service.context import Context
from gaussianface.subjects.search.rates import extended_threshold, rate_for_each
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.verification import same_face

STRICTER = (10, 100, 1000)
NONE_WANTED = "No face was found that is as clear as the request asks for."

Item = TypeVar("Item")


class Selection(NamedTuple):
    """Which of a photo's faces to judge."""

    limit: int | None = None
    """At most this many, the largest first."""
    wanted: Callable[[Face], bool] | None = None

    @property
    def faces_to_read(self) -> int | None:
        """With a filter, any of the photo's faces may turn out to be needed."""
        return None if self.wanted else self.limit

    def of(self, items: Sequence[Item], face_of: Callable[[Item], Face]) -> list[Item]:
        """The selected items. Raises `NoFaceError` if there are none."""
        if not (kept := [each for each in items if not self.wanted or self.wanted(face_of(each))]):
            raise NoFaceError(NONE_WANTED if items else NO_FACE)
        return kept[: self.limit]


class JudgedFace(NamedTuple):
    face: Face
    verdict: Judgement | None = None
    """None if the face was not compared."""
    stricter_thresholds: Sequence[float] = ()
    """The verdict's threshold at a rate 10, 100 and 1,000 times stricter."""
    subject_id: str | None = None
    """Only for a match with a subject."""


async def detect(context: Context, image: bytes, selection: Selection) -> list[Face]:
    """The selected faces, largest first."""
    with blaming("image"):
        return selection.of(await photos.detect(context, image), lambda face: face)


async def verify(
    context: Context, a: bytes, b: bytes, faces_a: FaceChoice, selection: Selection
) -> tuple[Face, list[JudgedFace]]:
    """One face of `a`, and each selected face of `b` judged against it, largest first."""
    (fmr, liveness), calibration = _terms(context), context.service.calibration
    verdicts = await context.in_worker(
        Verifier.verify_each,
        a,
        b,
        fmr=fmr,
        faces_a=faces_a,
        limit=selection.faces_to_read,
        liveness=liveness,
    )
    with blaming("image_a"):
        (source,) = selection.of([verdicts[0].faces.a], lambda face: face)
    with blaming("image_b"):
        verdicts = selection.of(verdicts, lambda verdict: verdict.faces.b)
    count, rate = _share_rate(fmr, len(verdicts), 1, calibration.min_fmr)
    judged = []
    for verdict in verdicts[:count]:
        verdict = context.service.counted("verify", _at_stricter_rate(verdict, calibration, rate))
        judged.append(JudgedFace(verdict.faces.b, verdict, _stricter_thresholds(calibration, rate)))
    return source, judged + [JudgedFace(verdict.faces.b) for verdict in verdicts[count:]]


async def verify_subject(
    context: Context, subject_id: str, image: bytes, selection: Selection
) -> list[JudgedFace]:
    """Each selected face judged against one subject. The photo is one try in their lock-out."""
    service, key, steps = context.service, context.caller.name, context.service.verification
    async with recording_refusals(context, "verify", subject_id):
        fmr, liveness = _terms(context)
        model = await service.in_database(steps.prepare_verify, subject_id, fmr)
        faces = await _read(context, [model], image, selection, liveness)
        readings = [each[model.id] for each in faces]
        count, rate = _share_rate(fmr, len(readings), 1, model.calibration.min_fmr)
        verdicts = await service.in_database(
            steps.verify_each, key, subject_id, rate, model, readings[:count]
        )
    judged, stricter = [], _stricter_thresholds(model.calibration, rate)
    for verdict, reading in zip(verdicts, readings, strict=False):
        await upgrade_if_sure(
            context, service.counted("verify_subject", verdict), image, model, reading
        )
        judged.append(JudgedFace(verdict.face, verdict, stricter, subject_id if verdict else None))
    return judged + [JudgedFace(reading.face) for reading in readings[count:]]


async def identify(context: Context, image: bytes, selection: Selection) -> list[JudgedFace]:
    """Which subject each selected face shows, if any. Each face is one search in the trail."""
    service, key, steps = context.service, context.caller.name, context.service.verification
    judged: list[JudgedFace] = []
    async with recording_refusals(context, "identify", None):
        fmr, liveness = _terms(context)
        models = await service.in_database(steps.prepare_identify, key, fmr)
        faces = await _read(context, models, image, selection, liveness)
        subjects = await service.in_database(steps.count_searched, models)
        lowest = max(model.calibration.min_fmr for model in models)
        count, rate = _share_rate(fmr, len(faces), subjects, lowest)
        for readings in faces[:count]:
            try:
                result = await service.in_database(steps.identify, key, rate, models, readings)
            except LockedError:
                if not judged:
                    raise
                break  # This photo used up the key's failed searches. What is recorded stands.
            model = next(each for each in models if each.reply_id == result.model)
            service.counted("identify", result)
            await upgrade_if_sure(context, result, image, model, readings[model.id])
            stricter = _stricter_thresholds(model.calibration, rate_for_each(rate, subjects))
            judged.append(JudgedFace(_face_of(readings), result, stricter, result.subject_id))
    return judged + [JudgedFace(_face_of(readings)) for readings in faces[len(judged) :]]


def _terms(context: Context) -> Terms:
    """The setting's rate, or the key's if that is stricter. These clients cannot ask for one."""
    fmr = min(context.service.settings.compatibility_fmr, context.caller.max_fmr or 1)
    return permitted(context, fmr)


def _share_rate(fmr: float, faces: int, subjects: int, min_fmr: float) -> tuple[int, float]:
    """How many of the faces can be compared with `subjects` people each, and each face's rate."""
    while faces > 1 and rate_for_each(rate_for_each(fmr, faces), subjects) < min_fmr:
        faces -= 1
    return faces, rate_for_each(fmr, faces)


def _stricter_thresholds(calibration: Calibration, rate: float) -> list[float]:
    return [extended_threshold(calibration, rate / times) for times in STRICTER]


def _at_stricter_rate(verdict: Verdict, calibration: Calibration, rate: float) -> Verdict:
    """The verdict judged again. The rate is known only once the worker has counted the faces."""
    threshold = calibration.threshold(rate)
    lost = verdict.match and verdict.score < threshold
    decision = {"match": False, "decision": "uncertain"} if lost else {}
    bar = {"fmr": rate, "threshold": threshold, "threshold_basis": calibration.basis(threshold)}
    return verdict.model_copy(update=bar | decision)


async def _read(
    context: Context, models: Sequence[Model], image: bytes, selection: Selection, liveness: bool
) -> list[dict[str, FaceTemplate]]:
    """For each selected face, its template by model id.

    The first model that finds any face decides which faces there are. A later one that fails, or
    misses a face, is left out, which costs only its own subjects.
    """
    faces: list[dict[str, FaceTemplate]] = []
    for model in models:
        try:
            found = await context.templates(model, image, selection.faces_to_read, liveness)
        except GaussianFaceError as error:
            if model is models[0] or isinstance(error, BusyError):
                raise
            continue
        for readings in faces:
            for template in found:
                if all(same_face(template, other) for other in readings.values()):
                    readings.setdefault(model.id, template)
        faces = faces or [{model.id: template} for template in found]
    with blaming("image"):
        return selection.of(faces, _face_of)


def _face_of(readings: dict[str, FaceTemplate]) -> Face:
    return next(iter(readings.values())).face
