"""The routes that manage subjects and their faces. Only adding is open to the role `enrol`."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, RootModel

from gaussianface.errors import InvalidRequestError, NotFoundError
from gaussianface.ids import clean_id
from gaussianface.service.actions import admin, enrolment, faces
from gaussianface.service.compatibility.compreface.errors import (
    MISSING_PARAMETER,
    PREFIX,
    SUBJECT_EXISTS,
    NumberedError,
)
from gaussianface.service.compatibility.compreface.requests import (
    Admin,
    GivenOptions,
    MayEnrol,
    uploaded,
)
from gaussianface.service.compatibility.face_uuids import face_id_in, uuid_of
from gaussianface.service.routes.json_body import JsonBody


class Named(BaseModel):
    subject: str


Json = dict[str, Any]
NamedBody = Annotated[Named, Depends(JsonBody(Named))]
ImageIds = Annotated[RootModel[list[str]], Depends(JsonBody(RootModel[list[str]]))]

router = APIRouter(prefix=PREFIX)


# CompreFace's manual shows a last slash. DELETE takes none: an empty name must not delete all.
@router.get("/recognition/subjects/")
@router.get("/recognition/subjects")
async def list_subjects(context: Admin) -> Json:
    return {"subjects": await faces.subject_ids(context)}


@router.post("/recognition/subjects/", status_code=201)
@router.post("/recognition/subjects", status_code=201)
async def add_subject(context: MayEnrol, body: NamedBody) -> Json:
    if not await faces.add_subject(context, subject_id := clean_id(body.subject)):
        raise NumberedError(SUBJECT_EXISTS, "This subject exists already.", "subject_id")
    return {"subject": subject_id}


@router.put("/recognition/subjects/{subject}")
async def rename_subject(context: Admin, subject: str, body: NamedBody) -> Json:
    old_id, new_id = clean_id(subject), clean_id(body.subject)
    await faces.rename_subject(context, old_id, new_id)
    return {"updated": old_id != new_id}


@router.delete("/recognition/subjects/{subject}")
async def delete_subject(context: Admin, subject: str) -> Json:
    await admin.delete_subject(context, subject_id := clean_id(subject))
    return {"subject": subject_id}


@router.delete("/recognition/subjects")
async def delete_all_subjects(request: Request, context: Admin) -> Json:
    _require_no_other_choice(request)
    return {"deleted": await faces.delete_all_subjects(context)}


@router.post("/recognition/faces", status_code=201)
async def add_face(request: Request, context: MayEnrol, options: GivenOptions) -> Json:
    if (subject_id := options.subject_id) is None:
        raise NumberedError(MISSING_PARAMETER, "Name the subject in the query string.", "subject")
    async with uploaded(request, context, "file") as (image,):
        enrolled = await enrolment.enrol(context, subject_id, image)
    return _face(enrolled.face_id, subject_id)


@router.get("/recognition/faces")
async def list_faces(context: Admin, options: GivenOptions) -> Json:
    page, size = options.page, options.size
    subject_id = options.subject_id if options.subject else None
    found, total = await faces.list_faces(context, subject_id, page * size, size)
    return {
        "faces": [_face(*each) for each in found],
        "page_number": page,
        "page_size": size,
        "total_pages": -(-total // size),
        "total_elements": total,
    }


@router.delete("/recognition/faces")
async def delete_all_faces(request: Request, context: Admin, options: GivenOptions) -> Json:
    if options.subject_id is None:
        _require_no_other_choice(request)
    return {"deleted": await faces.delete_all_faces(context, options.subject_id)}


@router.delete("/recognition/faces/{image_id}")
async def delete_face(context: Admin, image_id: str) -> Json:
    if not (deleted := await faces.delete_faces(context, [face_id_in(image_id)])):
        raise NotFoundError("No face has this id.", "face_id")
    return _face(*deleted[0])


@router.post("/recognition/faces/delete")
async def delete_faces(context: Admin, image_ids: ImageIds) -> list[Json]:
    deleted = await faces.delete_faces(context, [face_id_in(each) for each in image_ids.root])
    return [_face(*each) for each in deleted]


@router.get("/recognition/faces/{image_id}/img")
@router.get("/static/{key}/images/{image_id}")
async def stored_photo() -> None:
    """The answer is the same for every id, so it needs no key."""
    raise NotFoundError("This service keeps no photos, only templates made from them.", "face_id")


def _face(face_id: str, subject_id: str) -> Json:
    return {"image_id": uuid_of(face_id), "subject": subject_id}


def _require_no_other_choice(request: Request) -> None:
    """A caller who sends an option, perhaps misspelt, does not mean to delete everything."""
    if request.query_params:
        raise InvalidRequestError(
            "This request would delete all. If you mean that, send no option."
        )
