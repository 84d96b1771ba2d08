"""The operations on a collection's faces. A face's `ExternalImageId` is its subject's id."""

import hashlib
import re

from starlette.concurrency import run_in_threadpool

from gaussianface.errors import (
    InvalidRequestError,
    MultipleFacesError,
    NoFaceError,
    PoorQualityError,
    UnlikeOtherFacesError,
)
from gaussianface.ids import clean_id
from gaussianface.pipeline.selection import Selection
from gaussianface.results import Face, FaceChoice
from gaussianface.service.actions import enrolment, faces, photos, recognition
from gaussianface.service.actions.limits import compatibility_fmr
from gaussianface.service.actions.reading import Photos
from gaussianface.service.compatibility.face_uuids import face_id_in, uuid_of
from gaussianface.service.compatibility.rekognition import bodies
from gaussianface.service.compatibility.rekognition.details import (
    Json,
    details_of,
    percent,
    place_of,
)
from gaussianface.service.compatibility.rekognition.paging import next_token, place_in
from gaussianface.service.compatibility.scales import similarity
from gaussianface.service.context import Context

UNNAMED = re.compile(r"unnamed-[0-9a-f]{24}")  # The subject of a face without `ExternalImageId`.
# A face's place in its photo is not stored, but programs read these fields without looking.
UNKNOWN_PLACE = {
    "BoundingBox": {"Width": 1.0, "Height": 1.0, "Left": 0.0, "Top": 0.0},
    "Confidence": 100.0,
}
REASON_OF_WARNING = {
    "small_face": "SMALL_BOUNDING_BOX",
    "blurred": "LOW_SHARPNESS",
    "dark": "LOW_BRIGHTNESS",
    "turned_away": "EXTREME_POSE",
    "steep": "EXTREME_POSE",
}
ANOTHER_PERSON = (
    "This face does not match those that are indexed under this id, which names one person. Use "
    "another id, or delete those faces first."
)
SEVERAL_FACES = (
    "The photo shows several faces, and indexing them all would admit a bystander. Send a photo of "
    "one person, or set MaxFaces to 1 to index the largest face."
)


async def index_faces(context: Context, body: bodies.IndexFaces) -> Json:
    """Enrol one face. As in Rekognition, a photo with no usable face is not an error."""
    subject_id = await run_in_threadpool(_subject_id, body)
    choice: FaceChoice = "largest" if body.MaxFaces == 1 else "single"
    records, unindexed = [], []
    try:
        enrolled = await enrolment.enrol(context, subject_id, body.Image, faces=choice)
    except MultipleFacesError:
        raise InvalidRequestError(SEVERAL_FACES, "Image") from None
    except UnlikeOtherFacesError:
        raise InvalidRequestError(ANOTHER_PERSON, "ExternalImageId") from None
    except NoFaceError:
        pass
    except PoorQualityError:
        poor, *others = await photos.detect(context, body.Image)
        unindexed = [_unindexed(poor, *_reasons(poor)), *map(_left_over, others)]
    else:
        stored = _stored(enrolled.face_id, subject_id) | place_of(enrolled.face)
        records = [{"Face": stored, "FaceDetail": details_of(enrolled.face)}]
        if "multiple_faces" in enrolled.warnings:
            _, *others = await photos.locate(context, body.Image, Selection())
            unindexed = [*map(_left_over, others)]
    return {"FaceRecords": records, "UnindexedFaces": unindexed, **_version(context)}


async def search_faces_by_image(context: Context, body: bodies.SearchFacesByImage) -> Json:
    """Search for the largest face. A match lists its subject's faces, all at one similarity."""
    sent = Photos([body.Image], Selection("largest", without_warnings=body.QualityFilter != "NONE"))
    try:
        (judged,) = await recognition.identify_among_all(context, sent, compatibility_fmr(context))
    except NoFaceError as error:  # Double Take looks for the words "no faces".
        raise NoFaceError(f"There are no faces in the image. {error.detail}") from None
    matches, found, score = [], judged.verdict, percent(similarity(judged))
    if found and found.subject_id is not None and score >= body.FaceMatchThreshold:
        face_ids = (await faces.face_ids_of(context, found.subject_id))[: body.MaxFaces]
        matches = [{"Similarity": score, "Face": _stored(i, found.subject_id)} for i in face_ids]
    searched = {f"SearchedFace{name}": value for name, value in place_of(judged.face).items()}
    return {**searched, "FaceMatches": matches, **_version(context)}


async def list_faces(context: Context, body: bodies.ListFaces) -> Json:
    listing = f"faces of {context.collection.id}"
    among = None if body.FaceIds is None else [face_id_in(each) for each in body.FaceIds]
    if body.UserId is not None:  # There are no users, so no face has one.
        among = []
    found = await faces.faces_after(
        context, place_in(listing, body.NextToken), body.size + 1, among
    )
    token = next_token(listing, [each.face_id for each in found], body.size)
    return {"Faces": [_stored(*each) for each in found[: body.size]], **token, **_version(context)}


async def delete_faces(context: Context, body: bodies.DeleteFaces) -> Json:
    asked = {face_id_in(each): each for each in body.FaceIds}
    deleted = {each.face_id for each in await faces.delete_faces(context, list(asked))}
    return {
        "DeletedFaces": [uuid for face_id, uuid in asked.items() if face_id in deleted],
        "UnsuccessfulFaceDeletions": [
            {"FaceId": uuid, "Reasons": ["FACE_NOT_FOUND"]}
            for face_id, uuid in asked.items()
            if face_id not in deleted
        ],
    }


def _subject_id(body: bodies.IndexFaces) -> str:
    """An unnamed face's subject follows from the photo, so that a repeated request adds nothing."""
    if body.ExternalImageId is None:
        return f"unnamed-{hashlib.sha256(body.Image).hexdigest()[:24]}"
    return clean_id(body.ExternalImageId)


def _stored(face_id: str, subject_id: str) -> Json:
    name = {} if UNNAMED.fullmatch(subject_id) else {"ExternalImageId": subject_id}
    return {"FaceId": uuid_of(face_id), "ImageId": uuid_of(face_id), **name, **UNKNOWN_PLACE}


def _reasons(poor: Face) -> list[str]:
    named = {reason for code, reason in REASON_OF_WARNING.items() if code in poor.warnings}
    return sorted(named) or ["LOW_FACE_QUALITY"]


def _left_over(face: Face) -> Json:
    return _unindexed(face, "EXCEEDS_MAX_FACES")


def _unindexed(face: Face, *reasons: str) -> Json:
    return {"Reasons": reasons, "FaceDetail": details_of(face)}


def _version(context: Context) -> Json:
    return {"FaceModelVersion": context.service.bundle.id}
