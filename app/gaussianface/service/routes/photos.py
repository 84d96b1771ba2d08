"""The routes that read photos and store nothing."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Response
from pydantic import BaseModel

from gaussianface.pipeline.judged import only_verdict
from gaussianface.pipeline.selection import Selection
from gaussianface.results import Face, Liveness, ModelCard, Verdict
from gaussianface.service.actions import photos
from gaussianface.service.auth import any_key
from gaussianface.service.context import AnyRole
from gaussianface.service.problems import documented
from gaussianface.service.routes.accept import prefers
from gaussianface.service.routes.options import FaceOptions, VerifyOptions
from gaussianface.service.state import ServiceDependency
from gaussianface.service.uploads import FRAMES, ONE, TWO, OneImage, TwoImages, UpToFiveImages

NPY, JSON = "application/x-npy", "application/json"
BINARY = {"schema": {"type": "string", "format": "binary"}}


class Detected(BaseModel):
    faces: list[Face]


class Features(BaseModel):
    shape: tuple[int, int, int]
    features: list[list[list[float]]]


class NpyResponse(Response):
    media_type = NPY


router = APIRouter(
    tags=["Photos"], dependencies=[Depends(any_key)], responses=documented(401, 403, 500, 503)
)


@router.post("/v1/verify", **TWO.described(409))
async def verify(
    context: AnyRole,
    images: TwoImages,
    options: Annotated[VerifyOptions, Query()],
) -> Verdict:
    """Whether two photos show one person."""
    faces = Selection(options.faces_a or options.faces), Selection(options.faces_b or options.faces)
    terms = options.asked_fmr, options.liveness, options.method, options.explain
    return only_verdict(await photos.verify(context, images, faces, *terms))


@router.post("/v1/liveness", **FRAMES.described(409))
async def liveness(
    context: AnyRole, frames: UpToFiveImages, options: Annotated[FaceOptions, Query()]
) -> Liveness:
    """Whether a photo, or up to five frames, shows a live face and not a print or a screen."""
    return await photos.liveness(context, frames, options.faces)


@router.post("/v1/detect", **ONE.described())
async def detect(context: AnyRole, image: OneImage) -> Detected:
    """Every face in a photo, largest first."""
    return Detected(faces=await photos.detect(context, image[0]))


@router.post("/v1/align", response_class=Response, **ONE.described(reply={"image/png": BINARY}))
async def align(
    context: AnyRole, image: OneImage, options: Annotated[FaceOptions, Query()]
) -> Response:
    """The aligned face, 120 pixels wide and 150 high."""
    return Response(await photos.align(context, image[0], options.faces), media_type="image/png")


# The page at /docs asks for the type that is listed first, which is the response class's.
@router.post(
    "/v1/features",
    response_class=NpyResponse,
    **ONE.described(reply={NPY: BINARY, JSON: {"schema": Features.model_json_schema()}}),
)
async def features(
    context: AnyRole,
    image: OneImage,
    options: Annotated[FaceOptions, Query()],
    accept: Annotated[str, Header()] = NPY,
) -> Response:
    """The LBP descriptor of each patch, of shape (63, 48, 708): `.npy`, or JSON by `Accept`."""
    as_json = prefers(accept, JSON, NPY)
    content = await photos.features(context, image[0], options.faces, as_json)
    # Without this header, the page at /docs freezes as it tries to print the megabytes.
    saved = f'attachment; filename="features.{"json" if as_json else "npy"}"'
    headers = {"Content-Disposition": saved}
    return Response(content, headers=headers, media_type=JSON if as_json else NPY)


@router.get("/v1/model")
async def model(service: ServiceDependency) -> ModelCard:
    """The bundle's methods, thresholds, measured error rates and training data."""
    return service.card
