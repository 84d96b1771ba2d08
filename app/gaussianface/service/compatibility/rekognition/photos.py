"""The operations on photos alone: CompareFaces and DetectFaces."""

from dataclasses import replace

from gaussianface.errors import NoFaceError
from gaussianface.pipeline.judged import JudgedFace, only_verdict
from gaussianface.pipeline.selection import Selection
from gaussianface.results import Verdict
from gaussianface.service.actions import photos
from gaussianface.service.actions.limits import compatibility_fmr
from gaussianface.service.compatibility.rekognition.bodies import CompareFaces, DetectFaces
from gaussianface.service.compatibility.rekognition.details import (
    Json,
    details_of,
    percent,
    place_of,
)
from gaussianface.service.compatibility.scales import similarity
from gaussianface.service.context import Context


async def compare_faces(context: Context, body: CompareFaces) -> Json:
    every = Selection(without_warnings=body.QualityFilter != "NONE")
    images, selections = (
        [body.SourceImage, body.TargetImage],
        (replace(every, choice="largest"), every),
    )
    judged = await photos.verify(context, images, selections, compatibility_fmr(context))
    source, matches, unmatched = only_verdict(judged).faces.a, [], []
    for each in sorted(judged, key=similarity, reverse=True):
        if _is_listed_as_match(each, body.SimilarityThreshold):
            matches.append({"Similarity": percent(similarity(each)), "Face": details_of(each.face)})
        else:
            unmatched.append(details_of(each.face))
    return {
        "SourceImageFace": place_of(source),
        "FaceMatches": matches,
        "UnmatchedFaces": unmatched,
    }


async def detect_faces(context: Context, body: DetectFaces) -> Json:
    try:
        found = await photos.locate(context, body.Image, Selection())
    except NoFaceError:
        found = []
    return {"FaceDetails": [details_of(face) for face in found]}


def _is_listed_as_match(judged: JudgedFace[Verdict], threshold: float) -> bool:
    """Callers take being listed for a match, except those who pass 0 to get every similarity."""
    return threshold == 0 or (bool(judged.verdict) and percent(similarity(judged)) >= threshold)
