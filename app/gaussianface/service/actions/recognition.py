"""Verify a try against a subject, or search for its faces among all. Every API uses this flow.

Each has three steps. The database refuses what it can and names the models to use, a worker turns
the photos into templates, and then one transaction checks again, decides and records.

`fmr` holds for the whole reply, so the faces of one photo share it. It is None if the caller named
no rate.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gaussianface.errors import (
    BusyError,
    GaussianFaceError,
    UnavailableError,
    UnreadableTemplateError,
)
from gaussianface.pipeline.decisions import JudgedFace
from gaussianface.results.subjects import Action, Identification, SubjectVerdict
from gaussianface.service.actions.enrolment import upgrade_if_sure
from gaussianface.service.actions.limits import permitted
from gaussianface.service.actions.reading import Photos, read, read_with_each
from gaussianface.service.context import Context


async def verify_subject(
    context: Context, subject_id: str, photos: Photos, fmr: float | None, liveness: bool = False
) -> list[JudgedFace[SubjectVerdict]]:
    """Whether each selected face is this subject's. The photos are one try in their lock-out."""
    service, key, steps = context.service, context.caller.name, context.collection.verification
    async with recording_refusals(context, "verify", subject_id):
        fmr, liveness = permitted(context, fmr, liveness)
        model = await service.in_database(steps.prepare, subject_id, fmr)
        probes = await read(context, model, photos, liveness)
        judged = await service.in_database(steps.verify, key, subject_id, fmr, model, probes)
    service.count("verify_subject", judged)
    for (_, verdict, _), probe in zip(judged, probes, strict=True):
        if verdict is not None:
            await upgrade_if_sure(context, verdict, photos.frames[0], model, probe)
    return judged


async def identify(
    context: Context, photos: Photos, fmr: float | None, liveness: bool = False
) -> list[JudgedFace[Identification]]:
    """Which subject each selected face shows, if any."""
    service, key, steps = context.service, context.caller.name, context.collection.identification
    async with recording_refusals(context, "identify", None):
        fmr, liveness = permitted(context, fmr, liveness, search=True)
        models = await service.in_database(steps.prepare, key, fmr)
        faces = await read_with_each(context, models, photos, liveness)
        judged = await service.in_database(steps.identify, key, fmr, models, faces)
    service.count("identify", judged)
    for (_, result, _), probes in zip(judged, faces, strict=True):
        if result is not None:
            model = next(each for each in models if each.reply_id == result.model)
            await upgrade_if_sure(context, result, photos.frames[0], model, probes[model.id])
    return judged


async def identify_among_all(
    context: Context, photos: Photos, fmr: float
) -> list[JudgedFace[Identification]]:
    """As `identify`, for replies that have no room for the warning `subjects_skipped`.

    If nobody matched and an older bundle's subjects were left out, this raises.
    """
    judged = await identify(context, photos, fmr)
    if not any(each.verdict for each in judged):
        check = context.collection.identification.require_none_left_out
        await context.service.in_database(check, fmr, len(judged))
    return judged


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
            record = context.collection.verification.record_refusal
            await context.service.in_database(
                record, context.caller.name, action, subject_id, error.code
            )
        raise
