"""The routes that judge photos: detection, verification and recognition. Any key may call them."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request

from gaussianface.errors import InvalidRequestError
from gaussianface.pipeline.judged import JudgedFace, only_verdict
from gaussianface.results import Face, FaceChoice
from gaussianface.results.subjects import Identification, SubjectVerdict
from gaussianface.service.actions import faces, photos, recognition
from gaussianface.service.actions.limits import compatibility_fmr
from gaussianface.service.actions.reading import Photos
from gaussianface.service.compatibility.compreface.errors import PREFIX
from gaussianface.service.compatibility.compreface.requests import (
    AnyRole,
    GivenOptions,
    Options,
    uploaded,
)
from gaussianface.service.compatibility.face_uuids import face_id_in
from gaussianface.service.compatibility.scales import detection_probability, similarity
from gaussianface.service.context import Context

NOBODY = "unknown"  # Double Take's and Viseron's own word for a stranger.
STAGES_OF_PLUGIN = {
    "detector": ("decode", "detect"),
    "calculator": ("align", "describe", "combine"),
}

Json = dict[str, Any]

router = APIRouter(prefix=PREFIX)


@router.post("/detection/detect")
async def detect(request: Request, context: AnyRole, options: GivenOptions) -> Json:
    async with uploaded(request, context, "file") as (image,):
        found = await photos.locate(context, image, options.selection)
    result = [_face(context, options, face) for face in found]
    return {"result": result, **_versions(context, options)}


@router.post("/verification/verify")
async def verify(request: Request, context: AnyRole, options: GivenOptions) -> Json:
    # In CompreFace, `limit` applies to the source too, and so decides whether it has one face.
    choice: FaceChoice = "largest" if options.limit == 1 else "single"
    async with uploaded(request, context, "source_image", "target_image") as images:
        selections = replace(options.selection, choice=choice), options.selection
        judged = await photos.verify(context, images, selections, compatibility_fmr(context))
    result = {
        "source_image_face": _face(context, options, only_verdict(judged).faces.a),
        "face_matches": [
            _face(context, options, each.face) | {"similarity": similarity(each)} for each in judged
        ],
    }
    return {"result": [result | _versions(context, options)]}


@router.post("/recognition/recognize")
async def recognize(request: Request, context: AnyRole, options: GivenOptions) -> Json:
    async with uploaded(request, context, "file") as images:
        sent = Photos(images, options.selection)
        judged = await recognition.identify_among_all(context, sent, compatibility_fmr(context))
    # Never an empty list of subjects, since Viseron reads the first without looking.
    result = [
        _face(context, options, each.face) | {"subjects": [_subject(each)]} for each in judged
    ]
    return {"result": result, **_versions(context, options)}


@router.post("/recognition/faces/{image_id}/verify")
async def verify_face(
    request: Request, context: AnyRole, options: GivenOptions, image_id: str
) -> Json:
    subject_id = await faces.owner_of(context, face_id_in(image_id))
    async with uploaded(request, context, "file") as images:
        sent, fmr = Photos(images, options.selection), compatibility_fmr(context)
        judged = await recognition.verify_subject(context, subject_id, sent, fmr)
    result = [_face(context, options, each.face) | _subject(each) for each in judged]
    return {"result": result, **_versions(context, options)}


@router.post("/verification/embeddings/verify")
@router.post("/recognition/embeddings/recognize")
@router.post("/recognition/embeddings/faces/{image_id}/verify")
async def embeddings(context: AnyRole) -> None:
    raise InvalidRequestError("This service neither gives nor takes embeddings. Send a photo.")


def _face(context: Context, options: Options, face: Face) -> Json:
    """Of the plugins, only `landmarks` adds anything. CompreFace too leaves out those it lacks."""
    box = face.box
    corners = {"x_max": box.x + box.width, "y_max": box.y + box.height}
    reply: Json = {
        "box": {"probability": detection_probability(face), "x_min": box.x, "y_min": box.y}
        | corners
    }
    if "landmarks" in map(str.strip, options.face_plugins.split(",")):
        reply["landmarks"] = [[round(x), round(y)] for _, (x, y) in face.landmarks]
    if options.status:
        reply["execution_time"] = {
            plugin: round(1000 * sum(context.seconds[stage] for stage in stages), 1)
            for plugin, stages in STAGES_OF_PLUGIN.items()
        }
    return reply


def _subject(judged: JudgedFace[SubjectVerdict | Identification]) -> Json:
    """A face that does not match gets no score, or a sheet of strangers would show the nearest."""
    if (verdict := judged.verdict) is None or not verdict.match:
        return {"subject": NOBODY, "similarity": 0.0}
    return {"subject": verdict.subject_id, "similarity": similarity(judged)}


def _versions(context: Context, options: Options) -> Json:
    versions = dict.fromkeys(STAGES_OF_PLUGIN, context.service.bundle.id)
    return {"plugins_versions": versions} if options.status else {}
