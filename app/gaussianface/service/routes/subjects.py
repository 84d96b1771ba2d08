"""The routes that enrol, verify, search for and manage subjects."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response

from gaussianface.ids import clean_id
from gaussianface.pipeline.judged import only_verdict
from gaussianface.pipeline.selection import Selection
from gaussianface.results.subjects import (
    Enrolment,
    Identification,
    Subject,
    SubjectPage,
    SubjectRecord,
    SubjectVerdict,
)
from gaussianface.service.actions import admin, enrolment, recognition
from gaussianface.service.actions.reading import Photos
from gaussianface.service.context import Admin, AnyRole, MayEnrol
from gaussianface.service.problems import documented
from gaussianface.service.routes.admin_options import (
    DeleteFaceOptions,
    DeleteOptions,
    EnrolOptions,
    ListOptions,
    SubjectChanges,
)
from gaussianface.service.routes.json_body import JsonBody
from gaussianface.service.routes.options import SameSubject, SubjectTryOptions, TryOptions
from gaussianface.service.uploads import FRAMES, ONE, OneImage, UpToFiveImages


async def _subject_id(subject_id: str) -> str:
    return clean_id(subject_id)


SubjectId = Annotated[str, Depends(_subject_id)]
IfSame = Annotated[SameSubject, Query()]
CHANGES = JsonBody(SubjectChanges)

router = APIRouter(tags=["Subjects"], responses=documented(401, 403, 404, 409, 422, 500, 503))


@router.post("/v1/subjects/{subject_id}/faces", status_code=201, **ONE.described(409))
async def enrol(
    context: MayEnrol,
    subject: SubjectId,
    image: OneImage,
    options: Annotated[EnrolOptions, Query()],
) -> Enrolment:
    """Add a face, and create the subject if need be. The photo must be good and show one face."""
    return await enrolment.enrol(context, subject, image[0], options.details(), options.if_unlike)


@router.post("/v1/subjects/{subject_id}/verify", **FRAMES.described(409, 429))
async def verify_subject(
    context: AnyRole,
    subject: SubjectId,
    frames: UpToFiveImages,
    options: Annotated[SubjectTryOptions, Query()],
) -> SubjectVerdict:
    """Whether the photo, or up to five frames as one try, shows this subject."""
    photos, terms = Photos(frames, Selection(options.faces)), (options.asked_fmr, options.liveness)
    return only_verdict(await recognition.verify_subject(context, subject, photos, *terms))


@router.post("/v1/identify", **FRAMES.described(409, 429))
async def identify(
    context: AnyRole, frames: UpToFiveImages, options: Annotated[TryOptions, Query()]
) -> Identification:
    """Which subject the photo or frames show, if any. `fmr` holds for the whole search."""
    photos, terms = Photos(frames, Selection(options.faces)), (options.asked_fmr, options.liveness)
    return only_verdict(await recognition.identify(context, photos, *terms))


@router.get("/v1/subjects")
async def list_subjects(context: Admin, options: Annotated[ListOptions, Query()]) -> SubjectPage:
    """In the order of enrolment."""
    return await admin.list_subjects(context, **options.model_dump())


@router.get("/v1/subjects/{subject_id}")
async def get_subject(context: Admin, subject: SubjectId, _: IfSame) -> Subject:
    return await admin.get_subject(context, subject)


@router.get("/v1/subjects/{subject_id}/record")
async def get_record(context: Admin, subject: SubjectId, _: IfSame) -> SubjectRecord:
    """All that is held about a person, to give them when they ask."""
    return await admin.get_record(context, subject)


@router.put(
    "/v1/subjects/{subject_id}",
    openapi_extra=CHANGES.described()["openapi_extra"],
    responses={201: {"model": Subject}, **documented(413)},
)
async def put_subject(
    context: Admin,
    subject: SubjectId,
    changes: Annotated[SubjectChanges, Depends(CHANGES)],
    _: IfSame,
    response: Response,
) -> Subject:
    """Create a person, who needs no face. If the id is taken, change them as `PATCH` does."""
    details: Any = changes.model_dump(exclude_unset=True)
    stored, is_new = await admin.put_subject(context, subject, details)
    response.status_code = 201 if is_new else 200
    return stored


@router.patch("/v1/subjects/{subject_id}", **CHANGES.described())
async def update_subject(
    context: Admin,
    subject: SubjectId,
    changes: Annotated[SubjectChanges, Depends(CHANGES)],
    _: IfSame,
) -> Subject:
    """Change a subject's id, details, badges or consent, suspend them or reinstate them."""
    details: Any = changes.model_dump(exclude_unset=True)
    return await admin.update_subject(context, subject, details)


@router.delete("/v1/subjects/{subject_id}", status_code=204)
async def delete_subject(
    context: Admin, subject: SubjectId, options: Annotated[DeleteOptions, Query()]
) -> None:
    """Delete a subject and all their templates."""
    await admin.delete_subject(context, subject, **options.model_dump())


@router.delete("/v1/subjects/{subject_id}/trail", status_code=204)
async def erase_trail(context: Admin, subject: SubjectId, _: IfSame) -> None:
    """Take the id out of the entries of deleted people. Whoever has it now is not affected."""
    await admin.erase_trail(context, subject)


@router.delete("/v1/subjects/{subject_id}/faces/{face_id}", status_code=204)
async def delete_face(
    context: Admin, subject: SubjectId, face_id: str, options: Annotated[DeleteFaceOptions, Query()]
) -> None:
    """Delete one template. Deleting the last one deletes the subject."""
    await admin.delete_face(context, subject, clean_id(face_id, "face_id"), **options.model_dump())


@router.delete("/v1/subjects/{subject_id}/lock", status_code=204)
async def unlock(context: Admin, subject: SubjectId, _: IfSame) -> None:
    """Forget the subject's failed tries."""
    await admin.unlock(context, subject)
