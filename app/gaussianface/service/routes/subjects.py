"""The routes of access control."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from gaussianface.ids import clean_id
from gaussianface.results.subjects import (
    AuditPage,
    Enrolment,
    Identification,
    Subject,
    SubjectPage,
    SubjectVerdict,
)
from gaussianface.service.actions import recognition
from gaussianface.service.auth import AdminKey
from gaussianface.service.context import Admin, AnyRole
from gaussianface.service.problems import documented
from gaussianface.service.routes.admin_options import AuditOptions, DeleteOptions, ListOptions
from gaussianface.service.routes.options import DoorOptions, Options
from gaussianface.service.state import ServiceDependency
from gaussianface.service.uploads import ONE, OneImage


async def _subject_id(subject_id: str) -> str:
    return clean_id(subject_id)


SubjectId = Annotated[str, Depends(_subject_id)]
AtTheDoor = Annotated[DoorOptions, Query()]

router = APIRouter(tags=["Subjects"], responses=documented(401, 403, 404, 422, 500, 503))


@router.post("/v1/subjects/{subject_id}/faces", status_code=201, **ONE.described(409))
async def enrol(
    context: Admin, subject: SubjectId, image: OneImage, _: Annotated[Options, Query()]
) -> Enrolment:
    """Add a face, and create the subject if need be. The photo must be good and show one face."""
    return await recognition.enrol(context, subject, image[0])


@router.post("/v1/subjects/{subject_id}/verify", **ONE.described(409, 429))
async def verify_subject(
    context: AnyRole, subject: SubjectId, image: OneImage, options: AtTheDoor
) -> SubjectVerdict:
    """Whether the photo shows this subject."""
    return await recognition.verify_subject(context, subject, image[0], options.fmr, options.faces)


@router.post("/v1/identify", **ONE.described(409, 429))
async def identify(context: AnyRole, image: OneImage, options: AtTheDoor) -> Identification:
    """Which subject the photo shows, if any. `fmr` holds for the whole search."""
    return await recognition.identify(context, image[0], options.fmr, options.faces)


@router.get("/v1/subjects")
async def list_subjects(
    _: AdminKey, service: ServiceDependency, options: Annotated[ListOptions, Query()]
) -> SubjectPage:
    """In the order of enrolment."""
    chosen = options.limit, options.cursor, options.needs_reenrolment
    return await service.in_database(service.admin.page, *chosen)


@router.get("/v1/subjects/{subject_id}")
async def get_subject(_: AdminKey, service: ServiceDependency, subject: SubjectId) -> Subject:
    return await service.in_database(service.admin.subject, subject)


@router.delete("/v1/subjects/{subject_id}", status_code=204)
async def delete_subject(
    caller: AdminKey,
    service: ServiceDependency,
    subject: SubjectId,
    options: Annotated[DeleteOptions, Query()],
) -> None:
    """Delete a subject and all their templates."""
    await service.in_database(service.admin.delete, caller.name, subject, options.erase_trail)


@router.delete("/v1/subjects/{subject_id}/faces/{face_id}", status_code=204)
async def delete_face(
    caller: AdminKey, service: ServiceDependency, subject: SubjectId, face_id: str
) -> None:
    """Delete one template. A subject goes with their last."""
    face_id = clean_id(face_id, "face_id")
    await service.in_database(service.admin.delete_face, caller.name, subject, face_id)


@router.delete("/v1/subjects/{subject_id}/lock", status_code=204)
async def unlock(caller: AdminKey, service: ServiceDependency, subject: SubjectId) -> None:
    """Forget the subject's failed tries."""
    await service.in_database(service.admin.unlock, caller.name, subject)


@router.get("/v1/audit")
async def audit_trail(
    _: AdminKey, service: ServiceDependency, options: Annotated[AuditOptions, Query()]
) -> AuditPage:
    """Newest first."""
    subject = None if options.subject_id is None else clean_id(options.subject_id)
    return await service.in_database(service.admin.trail, options.limit, options.cursor, subject)
