"""The routes of access control."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from starlette.concurrency import run_in_threadpool

from gaussianface.errors import BusyError, GaussianFaceError, UnavailableError
from gaussianface.ids import clean_id, face_id_of
from gaussianface.service.auth import AdminKey, AnyKey
from gaussianface.service.keys import Caller
from gaussianface.service.problems import documented
from gaussianface.service.routes.options import (
    AuditOptions,
    DeleteOptions,
    DoorOptions,
    ListOptions,
    Options,
)
from gaussianface.service.state import Service, ServiceDependency, WorkersDependency
from gaussianface.service.uploads import ONE, OneImage
from gaussianface.subjects import records


async def _subject_id(subject_id: str) -> str:
    return clean_id(subject_id)


SubjectId = Annotated[str, Depends(_subject_id)]
AtTheDoor = Annotated[DoorOptions, Query()]

router = APIRouter(tags=["Subjects"], responses=documented(401, 403, 404, 422, 500, 503))


@router.post("/v1/subjects/{subject_id}/faces", status_code=201, **ONE.described(409))
async def enrol(
    caller: AdminKey,
    service: ServiceDependency,
    workers: WorkersDependency,
    subject: SubjectId,
    image: OneImage,
    _: Annotated[Options, Query()],
) -> records.Enrolment:
    """Add a face, and create the subject if need be. The photo must be good and show one face."""
    served, *earlier = await service.stored(service.enroller.prepare)
    readings = [(served, await workers.read(served, image[0], "single"))]
    for model in earlier:  # These only look for the same face under another id.
        with suppress(GaussianFaceError):
            readings.append((model, await workers.read(model, image[0], "largest")))
    face_id = await run_in_threadpool(face_id_of, subject, image[0])
    return await service.stored(service.enroller.enrol, caller.name, subject, face_id, readings)


@router.post("/v1/subjects/{subject_id}/verify", **ONE.described(409, 429))
async def verify_subject(
    caller: AnyKey,
    service: ServiceDependency,
    workers: WorkersDependency,
    subject: SubjectId,
    image: OneImage,
    options: AtTheDoor,
) -> records.SubjectVerdict:
    """Whether the photo shows this subject."""
    door, fmr = service.verification, options.fmr
    async with _recording_refusals(service, caller, "verify", subject):
        model = await service.stored(door.prepare_verify, subject, fmr)
        reading = await workers.read(model, image[0], options.faces)
        verdict = await service.stored(door.verify, caller.name, subject, fmr, model, reading)
    return service.counted("verify_subject", verdict)


@router.post("/v1/identify", **ONE.described(409, 429))
async def identify(
    caller: AnyKey,
    service: ServiceDependency,
    workers: WorkersDependency,
    image: OneImage,
    options: AtTheDoor,
) -> records.Identification:
    """Which subject the photo shows, if any. `fmr` holds for the whole search."""
    door, fmr = service.verification, options.fmr
    async with _recording_refusals(service, caller, "identify", None):
        models = await service.stored(door.prepare_identify, caller.name, fmr)
        readings = {each.id: await workers.read(each, image[0], options.faces) for each in models}
        result = await service.stored(door.identify, caller.name, fmr, models, readings)
    return service.counted("identify", result)


@router.get("/v1/subjects")
async def list_subjects(
    _: AdminKey, service: ServiceDependency, options: Annotated[ListOptions, Query()]
) -> records.SubjectPage:
    """In the order of enrolment."""
    chosen = options.limit, options.cursor, options.needs_reenrolment
    return await service.stored(service.admin.page, *chosen)


@router.get("/v1/subjects/{subject_id}")
async def get_subject(
    _: AdminKey, service: ServiceDependency, subject: SubjectId
) -> records.Subject:
    return await service.stored(service.admin.subject, subject)


@router.delete("/v1/subjects/{subject_id}", status_code=204)
async def delete_subject(
    caller: AdminKey,
    service: ServiceDependency,
    subject: SubjectId,
    options: Annotated[DeleteOptions, Query()],
) -> None:
    """Delete a subject and all their templates."""
    await service.stored(service.admin.delete, caller.name, subject, options.erase_trail)


@router.delete("/v1/subjects/{subject_id}/faces/{face_id}", status_code=204)
async def delete_face(
    caller: AdminKey, service: ServiceDependency, subject: SubjectId, face_id: str
) -> None:
    """Delete one template. A subject goes with their last."""
    face_id = clean_id(face_id, "face_id")
    await service.stored(service.admin.delete_face, caller.name, subject, face_id)


@router.delete("/v1/subjects/{subject_id}/lock", status_code=204)
async def unlock(caller: AdminKey, service: ServiceDependency, subject: SubjectId) -> None:
    """Forget the subject's failed tries."""
    await service.stored(service.admin.unlock, caller.name, subject)


@router.get("/v1/audit")
async def audit_trail(
    _: AdminKey, service: ServiceDependency, options: Annotated[AuditOptions, Query()]
) -> records.AuditPage:
    """Newest first."""
    subject = None if options.subject_id is None else clean_id(options.subject_id)
    return await service.stored(service.admin.trail, options.limit, options.cursor, subject)


@asynccontextmanager
async def _recording_refusals(
    service: Service, caller: Caller, action: records.Action, subject: str | None
) -> AsyncIterator[None]:
    try:
        yield
    except (BusyError, UnavailableError):
        raise
    except GaussianFaceError as error:
        await service.stored(
            service.verification.record_refusal, caller.name, action, subject, error.code
        )
        raise
