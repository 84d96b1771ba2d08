"""Enrol a face, verify one against a subject, or search for it among all.

Each has three steps. The database refuses what it can and names the models to use, a worker turns
the photo into a template, and then one transaction checks again, decides and records.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from starlette.concurrency import run_in_threadpool

from gaussianface.errors import BusyError, GaussianFaceError, UnavailableError
from gaussianface.ids import face_id_of
from gaussianface.results import FaceChoice
from gaussianface.results.subjects import Action, Enrolment, Identification, SubjectVerdict
from gaussianface.service.context import Context


async def enrol(context: Context, subject_id: str, image: bytes) -> Enrolment:
    """Add the photo's one face to a subject, who is created if need be."""
    service, key = context.service, context.caller.name
    served, *earlier = await service.in_database(service.enroller.prepare)
    templates = [(served, await context.template(served, image, "single"))]
    for model in earlier:  # These only look for the same face under another id.
        with suppress(GaussianFaceError):
            templates.append((model, await context.template(model, image, "largest")))
    face_id = await run_in_threadpool(face_id_of, subject_id, image)
    return await service.in_database(service.enroller.enrol, key, subject_id, face_id, templates)


async def verify_subject(
    context: Context, subject_id: str, image: bytes, fmr: float, faces: FaceChoice
) -> SubjectVerdict:
    """Whether the photo shows this subject. The try counts towards their lock-out."""
    service, key, steps = context.service, context.caller.name, context.service.verification
    async with _recording_refusals(context, "verify", subject_id):
        model = await service.in_database(steps.prepare_verify, subject_id, fmr)
        template = await context.template(model, image, faces)
        verdict = await service.in_database(steps.verify, key, subject_id, fmr, model, template)
    return service.counted("verify_subject", verdict)


async def identify(context: Context, image: bytes, fmr: float, faces: FaceChoice) -> Identification:
    """Which subject the photo shows, if any. `fmr` holds for the whole search."""
    service, key, steps = context.service, context.caller.name, context.service.verification
    async with _recording_refusals(context, "identify", None):
        models = await service.in_database(steps.prepare_identify, key, fmr)
        templates = {each.id: await context.template(each, image, faces) for each in models}
        result = await service.in_database(steps.identify, key, fmr, models, templates)
    return service.counted("identify", result)


@asynccontextmanager
async def _recording_refusals(
    context: Context, action: Action, subject_id: str | None
) -> AsyncIterator[None]:
    """Write a refused try to the audit trail, unless the service itself was at fault."""
    try:
        yield
    except (BusyError, UnavailableError):
        raise
    except GaussianFaceError as error:
        record = context.service.verification.record_refusal
        await context.service.in_database(
            record, context.caller.name, action, subject_id, error.code
        )
        raise
