"""Enrol a face, verify one against a subject, or search for it among all.

Each has three steps. The database refuses what it can and names the models to use, a worker turns
the photo into a template, and then one transaction checks again, decides and records.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from starlette.concurrency import run_in_threadpool

from gaussianface.errors import (
    BusyError,
    GaussianFaceError,
    MultipleFacesError,
    NoFaceError,
    UnavailableError,
    UnreadableTemplateError,
)
from gaussianface.pipeline.reading import FaceTemplate
from gaussianface.results import FaceChoice
from gaussianface.results.subjects import Action, Enrolment, Identification, SubjectVerdict
from gaussianface.service.actions.limits import permitted
from gaussianface.service.auth import require_admin
from gaussianface.service.context import Context
from gaussianface.subjects.details import Details, parse_details
from gaussianface.subjects.ids import face_id_of
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.verification import same_face


async def enrol(
    context: Context, subject_id: str, image: bytes, details: Details | None = None
) -> Enrolment:
    """Add the photo's one face to a subject, who is created if need be, and set `details`."""
    require_admin(context.caller)
    service, key = context.service, context.caller.name
    columns = parse_details(details or {}, service.settings.zone)
    served, *earlier = await service.in_database(service.enroller.prepare)
    templates = [(served, await context.template(served, image, "single"))]
    for model in earlier:  # These only look for the same face under another id.
        with suppress(GaussianFaceError):
            templates.append((model, await context.template(model, image, "largest")))
    face_id = await service.in_database(service.enroller.face_id_for, subject_id, image)
    return await service.in_database(
        service.enroller.enrol, key, subject_id, face_id, templates, columns
    )


async def verify_subject(
    context: Context,
    subject_id: str,
    frames: list[bytes],
    fmr: float | None,
    faces: FaceChoice,
    liveness: bool,
) -> SubjectVerdict:
    """Whether the frames show this subject. They are one try, which counts towards their lock-out.

    `fmr` is None if the caller named no rate.
    """
    service, key, steps = context.service, context.caller.name, context.service.verification
    async with recording_refusals(context, "verify", subject_id):
        fmr, liveness = permitted(context, fmr, liveness)
        model = await service.in_database(steps.prepare_verify, subject_id, fmr)
        template = await context.template(model, frames, faces, liveness)
        verdict = await service.in_database(steps.verify, key, subject_id, fmr, model, template)
    await upgrade_if_sure(context, verdict, frames[0], model, template)
    return service.counted("verify_subject", verdict)


async def identify(
    context: Context, frames: list[bytes], fmr: float | None, faces: FaceChoice, liveness: bool
) -> Identification:
    """Which subject the frames show, if any. `fmr` holds for the whole search."""
    service, key, steps = context.service, context.caller.name, context.service.verification
    async with recording_refusals(context, "identify", None):
        fmr, liveness = permitted(context, fmr, liveness)
        models = await service.in_database(steps.prepare_identify, key, fmr)
        templates = await _templates_for_search(context, models, frames, faces, liveness)
        result = await service.in_database(steps.identify, key, fmr, models, templates)
    model = next(each for each in models if each.reply_id == result.model)
    await upgrade_if_sure(context, result, frames[0], model, templates[model.id])
    return service.counted("identify", result)


async def _templates_for_search(
    context: Context, models: list[Model], frames: list[bytes], faces: FaceChoice, liveness: bool
) -> dict[str, FaceTemplate]:
    """One face's template under each model that can read it, by model id.

    The first model that finds a face chooses it. Another that fails, or that picks somebody else
    in the photo, is left out, which costs only its own subjects.
    """
    templates: dict[str, FaceTemplate] = {}
    failures: list[GaussianFaceError] = []
    for model in models:
        try:
            template = await context.template(model, frames, faces, liveness)
        except GaussianFaceError as error:
            # Until a face is chosen, a refusal stands whatever an older detector would see.
            refused = isinstance(error, MultipleFacesError) or (
                model is models[0] and not isinstance(error, NoFaceError)
            )
            if (refused and not templates) or isinstance(error, BusyError):
                raise
            failures.append(error)
        else:
            if all(same_face(template, other) for other in templates.values()):
                templates[model.id] = template
    try:
        if not templates:
            raise failures[0]
    finally:
        failures.clear()  # Their tracebacks refer to this frame, and so to the photo.
    return templates


async def upgrade_if_sure(
    context: Context,
    verdict: SubjectVerdict | Identification,
    image: bytes,
    model: Model,
    template: FaceTemplate,
) -> None:
    """Enrol the photo under the served bundle, if it matched an older one beyond doubt."""
    service, subject_id, score = context.service, verdict.subject_id, verdict.score
    wanted = service.settings.upgrade_on_match and model.id != service.served_id
    if not wanted or not verdict.match or subject_id is None or template.warnings:
        return
    if template.frames:  # No single one of them has earned the score.
        return
    steps, search = service.enroller, isinstance(verdict, Identification)
    with suppress(GaussianFaceError):  # The verdict is recorded, and stands whatever happens here.
        served = await service.in_database(steps.prepare_upgrade, model, score, verdict.fmr, search)
        if served:
            readings = (model, template), (served, await context.template(served, image, "single"))
            face_id = await run_in_threadpool(face_id_of, subject_id, image)
            await service.in_database(
                steps.upgrade, context.caller.name, subject_id, face_id, *readings, score
            )


@asynccontextmanager
async def recording_refusals(
    context: Context, action: Action, subject_id: str | None
) -> AsyncIterator[None]:
    """Write a refused try to the audit trail, unless the whole service was at fault."""
    try:
        yield
    except GaussianFaceError as error:
        outage = isinstance(error, BusyError | UnavailableError)
        if not outage or isinstance(error, UnreadableTemplateError):
            record = context.service.verification.record_refusal
            await context.service.in_database(
                record, context.caller.name, action, subject_id, error.code
            )
        raise
