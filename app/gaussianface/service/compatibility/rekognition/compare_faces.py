"""The route for CompareFaces. Clients post to the root, and name the operation in a header."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from gaussianface.pipeline.decisions import JudgedFace, only_verdict
from gaussianface.pipeline.selection import Selection
from gaussianface.results import Face, Verdict
from gaussianface.service.actions import photos
from gaussianface.service.actions.limits import compatibility_fmr
from gaussianface.service.compatibility.rekognition.errors import TARGET_HEADER, response
from gaussianface.service.compatibility.rekognition.requests import parse_body, signed_body
from gaussianface.service.compatibility.scales import detection_probability, similarity
from gaussianface.service.state import ServiceDependency

OPERATION = "RekognitionService.CompareFaces"
LANDMARK_TYPES = {
    "left_eye": "eyeLeft",
    "right_eye": "eyeRight",
    "nose": "nose",
    "mouth_left": "mouthLeft",
    "mouth_right": "mouthRight",
}

router = APIRouter()


@router.post("/")
async def compare_faces(request: Request, service: ServiceDependency) -> Response:
    if request.headers.getlist(TARGET_HEADER) != [OPERATION]:
        raise HTTPException(405)
    async with signed_body(request, service) as (context, body):
        a, b, options = await run_in_threadpool(parse_body, body)
        every = Selection(without_warnings=options.QualityFilter != "NONE")
        selections = replace(every, choice="largest"), every
        judged = await photos.verify(context, [a, b], selections, compatibility_fmr(context))
    source, matches, unmatched = only_verdict(judged).faces.a, [], []
    for each in sorted(judged, key=similarity, reverse=True):
        if _is_listed_as_match(each, options.SimilarityThreshold):
            matches.append({"Similarity": _percent(similarity(each)), "Face": _face(each.face)})
        else:
            unmatched.append(_face(each.face))
    return response(
        {"SourceImageFace": _place(source), "FaceMatches": matches, "UnmatchedFaces": unmatched}
    )


def _is_listed_as_match(judged: JudgedFace[Verdict], threshold: float) -> bool:
    """Callers take being listed for a match, except those who pass 0 to get every similarity."""
    return threshold == 0 or (bool(judged.verdict) and _percent(similarity(judged)) >= threshold)


def _place(face: Face) -> dict[str, Any]:
    """Rekognition's coordinates are fractions of the image's width and height."""
    box, (width, height) = face.box, face.image_size
    corner = {"Left": box.x / width, "Top": box.y / height}
    return {
        "BoundingBox": {"Width": box.width / width, "Height": box.height / height, **corner},
        "Confidence": _percent(detection_probability(face)),
    }


def _face(face: Face) -> dict[str, Any]:
    quality, (width, height) = face.quality, face.image_size
    return _place(face) | {
        "Landmarks": [
            {"Type": LANDMARK_TYPES[name], "X": x / width, "Y": y / height}
            for name, (x, y) in face.landmarks
        ],
        "Pose": {"Roll": quality.roll, "Yaw": quality.yaw, "Pitch": quality.pitch},
        "Quality": {
            "Brightness": _percent(quality.exposure),
            "Sharpness": _percent(min(quality.sharpness, 1)),
        },
    }


def _percent(fraction: float) -> float:
    return round(100 * fraction, 3)
