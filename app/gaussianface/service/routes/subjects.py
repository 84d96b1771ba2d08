"""The routes that enrol, verify, search for and manage subjects."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query

from gaussianface.pipeline.decisions import only_verdict
from gaussianface.pipeline.selection import Selection
from gaussianface.results.subjects import (
    Enrolment,
    Identification,
    Subject,
    SubjectPage,
    SubjectVerdict,
)
from gaussianface.service.actions import admin, enrolment, recognition
from gaussianface.service.actions.reading import Photos
from gaussianface.service.context import Admin, AnyRole
from gaussianface.service.problems import documented
from gaussianface.service.routes.admin_options import (
    DeleteOptions,
    EnrolOptions,
    ListOptions,
    SubjectChanges,
)
from gaussianface.service.routes.json_body import JsonBody
from gaussianface.service.routes.options import DoorOptions
from gaussianface.service.uploads import FRAMES, ONE, OneImage, UpToFiveImages
from gaussianface.subjects.ids import clean_id


async def _subject_id(subject_id: str) -> str:
    return clean_id(subject_id)


SubjectId = Annotated[str, Depends(_subject_id)]
AtTheDoor = Annotated[DoorOptions, Query()]
CHANGES = JsonBody(SubjectChanges)

router = APIRouter(tags=["Subjects"], responses=documented(401, 403, 404, 422, 500, 503))


@router.post("/v1/subjects/{subject_id}/faces", status_code=201, **ONE.described(409))
async def enrol(
    context: Admin, subject: SubjectId, image: OneImage, options: Annotated[EnrolOptions, Query()]
) -> Enrolment:
    """Add a face, and create the subject if need be. The photo must be good and show one face."""
    details: Any = options.model_dump(exclude_none=True)
    return await enrolment.enrol(context, subject, image[0], details)


@router.post("/v1/subjects/{subject_id}/verify", **FRAMES.described(409, 429))
async def verify_subject(
    context: AnyRole, subject: SubjectId, frames: UpToFiveImages, options: AtTheDoor
) -> SubjectVerdict:
    """Whether the photo, or up to five frames as one try, shows this subject."""
    photos, terms = Photos(frames, Selection(options.faces)), (options.asked_fmr, options.liveness)
    return only_verdict(await recognition.verify_subject(context, subject, photos, *terms))


@router.post("/v1/identify", **FRAMES.described(409, 429))
async def identify(context: AnyRole, frames: UpToFiveImages, options: AtTheDoor) -> Identification:
    """Which subject the photo or frames show, if any. `fmr` holds for the whole search."""
    photos, terms = Photos(frames, Selection(options.faces)), (options.asked_fmr, options.liveness)
    return only_verdict(await recognition.identify(context, photos, *terms))


@router.get("/v1/subjects")
async def list_subjects(context: Admin, options: Annotated[ListOptions, Query()]) -> SubjectPage:
    """In the order of enrolment."""
    return await admin.list_subjects(context, **options.model_dump())


@router.get("/v1/subjects/{subject_id}")
async def get_subject(context: Admin, subject: SubjectId) -> Subject:
    return await admin.get_subject(context, subject)


@router.patch("/v1/subjects/{subject_id}", **CHANGES.described())
async def update_subject(
    context: Admin, subject: SubjectId, changes: Annotated[SubjectChanges, Depends(CHANGES)]
) -> Subject:
    """Change a subject's name or validity dates, suspend them or reinstate them."""
    details: Any = changes.model_dump(exclude_unset=True)
    return await admin.update_subject(context, subject, details)


@router.delete("/v1/subjects/{subject_id}", status_code=204)
async def delete_subject(
    context: Admin, subject: SubjectId, options: Annotated[DeleteOptions, Query()]
) -> None:
    """Delete a subject and all their templates."""
    await admin.delete_subject(context, subject, options.erase_trail)


@router.delete("/v1/subjects/{subject_id}/faces/{face_id}", status_code=204)
async def delete_face(context: Admin, subject: SubjectId, face_id: str) -> None:
    """Delete one template. Deleting the last one deletes the subject."""
    await admin.delete_face(context, subject, clean_id(face_id, "face_id"))


@router.delete("/v1/subjects/{subject_id}/lock", status_code=204)
async def unlock(context: Admin, subject: SubjectId) -> None:
    """Forget the subject's failed tries."""
    await admin.unlock(context, subject)
