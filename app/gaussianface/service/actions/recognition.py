"""Verify a try against a subject, or search for its faces among all. Every API uses this flow.

Each has three steps. The database refuses what it can and names the models to use, a worker turns
the photos into templates, and then one transaction checks again, decides and records.

`fmr` holds for the whole reply, so the faces of one photo share it. It is None if the caller named
no rate.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from gaussianface.access.visits import Visit, during
from gaussianface.errors import ModelsChangedError
from gaussianface.people.identification import Probes
from gaussianface.pipeline.judged import JudgedFace
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results.subjects import Identification, SubjectVerdict
from gaussianface.service.actions.enrolment import upgrade_if_sure
from gaussianface.service.actions.limits import permitted
from gaussianface.service.actions.reading import Photos, read, read_with_each
from gaussianface.service.actions.refusals import recording_refusals
from gaussianface.service.context import Context
from gaussianface.storage.model_registry import Model

MOST_READINGS = 3

Value = TypeVar("Value")


async def verify_subject(
    context: Context, subject_id: str, photos: Photos, fmr: float | None, liveness: bool = False
) -> list[JudgedFace[SubjectVerdict]]:
    """Whether each selected face is this subject's. The photos are one try in their lock-out."""
    async with recording_refusals(context, "verify", subject_id):
        fmr, liveness = permitted(context, fmr, liveness)
        reader = partial(read, context, photos=photos, liveness=liveness)
        with during(Visit(context.service.clock())):
            model, probes, judged = await verify_with(context, subject_id, fmr, reader)
    for (_, verdict, _), probe in zip(judged, probes, strict=True):
        if verdict is not None:
            await upgrade_if_sure(context, verdict, photos.frames[0], model, probe)
    return judged


async def identify(
    context: Context, photos: Photos, fmr: float | None, liveness: bool = False
) -> list[JudgedFace[Identification]]:
    """Which subject each selected face shows, if any."""
    async with recording_refusals(context, "identify", None):
        fmr, liveness = permitted(context, fmr, liveness, search=True)
        reader = partial(read_with_each, context, photos=photos, liveness=liveness)
        with during(Visit(context.service.clock())):
            models, faces, judged = await identify_with(context, fmr, reader)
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


async def verify_with(
    context: Context,
    subject_id: str,
    fmr: float,
    reader: Callable[[Model], Awaitable[list[FaceTemplate]]],
) -> tuple[Model, list[FaceTemplate], list[JudgedFace[SubjectVerdict]]]:
    """The three steps of a verify. `reader` gives the try's faces under the subject's model."""
    service, key, steps = context.service, context.caller.name, context.collection.verification

    async def attempt() -> tuple[Model, list[FaceTemplate], list[JudgedFace[SubjectVerdict]]]:
        model = await service.in_database(steps.prepare, subject_id, fmr)
        probes = await reader(model)
        judged = await service.in_database(steps.verify, key, subject_id, fmr, model, probes)
        service.count("verify_subject", judged)
        return model, probes, judged

    return await _again_if_models_change(attempt)


async def identify_with(
    context: Context, fmr: float, reader: Callable[[list[Model]], Awaitable[Sequence[Probes]]]
) -> tuple[list[Model], Sequence[Probes], list[JudgedFace[Identification]]]:
    """The three steps of a search. `reader` gives the try's faces under the models in use."""
    service, key, steps = context.service, context.caller.name, context.collection.identification

    async def attempt() -> tuple[list[Model], Sequence[Probes], list[JudgedFace[Identification]]]:
        models = await service.in_database(steps.prepare, key, fmr)
        faces = await reader(models)
        judged = await service.in_database(steps.identify, key, fmr, models, faces)
        service.count("identify", judged)
        return models, faces, judged

    return await _again_if_models_change(attempt)


async def _again_if_models_change(attempt: Callable[[], Awaitable[Value]]) -> Value:
    """After an upgrade, subjects move to the new bundle while the doors go on."""
    for _ in range(MOST_READINGS - 1):
        with suppress(ModelsChangedError):
            return await attempt()
    return await attempt()
