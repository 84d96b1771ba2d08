"""The routes. They are plain functions, so FastAPI runs their work off the event loop."""

import io
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Depends, Header, Query, Request, Response
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from gaussianface.imaging.detect import FaceChoice
from gaussianface.methods.calibration import DEFAULT_FMR
from gaussianface.results import Face, ModelCard, Verdict
from gaussianface.service.access import require_access
from gaussianface.service.problems import documented
from gaussianface.service.uploads import Images
from gaussianface.verifier import Verifier

NPY = "application/x-npy"


class FaceOptions(BaseModel):
    # A misspelt option must not fall back to a laxer default.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    faces: FaceChoice = "largest"
    """Which of several faces to use; `single` refuses a photo with more than one."""


class VerifyOptions(FaceOptions):
    method: str | None = None
    """One of the methods that /v1/model lists; by default the most accurate."""
    fmr: float = Field(DEFAULT_FMR, gt=0, lt=1)
    """The false-match rate: the share of strangers that may be taken for a match."""


class Detected(BaseModel):
    faces: list[Face]


class Features(BaseModel):
    shape: tuple[int, int, int]
    features: list[list[list[float]]]


class Health(BaseModel):
    status: Literal["alive", "ready"]


async def _verifier(request: Request) -> Verifier:
    verifier: Verifier = request.app.state.verifier
    return verifier


def _taking(images: Images, reply: dict[str, Any] | None = None) -> dict[str, Any]:
    """The OpenAPI description of a route that takes images, and of a reply that is not JSON."""
    other = {200: {"content": reply}} if reply else {}
    return {"openapi_extra": images.openapi(), "responses": {**documented(413, 415, 422), **other}}


ONE, TWO = Images("image"), Images("image_a", "image_b")
BINARY = {"schema": {"type": "string", "format": "binary"}}
Loaded = Annotated[Verifier, Depends(_verifier)]
OneImage = Annotated[list[bytes], Depends(ONE)]

api = APIRouter(
    prefix="/v1", dependencies=[Depends(require_access)], responses=documented(401, 403, 500)
)
probes = APIRouter()


@api.post("/verify", **_taking(TWO))
def verify(
    verifier: Loaded,
    images: Annotated[list[bytes], Depends(TWO)],
    options: Annotated[VerifyOptions, Query()],
) -> Verdict:
    """Whether two photos show one person."""
    return verifier.verify(*images, **options.model_dump())


@api.post("/detect", **_taking(ONE))
def detect(verifier: Loaded, image: OneImage) -> Detected:
    """Every face in a photo, largest first."""
    return Detected(faces=verifier.detect(*image))


@api.post("/align", response_class=Response, **_taking(ONE, {"image/png": BINARY}))
def align(verifier: Loaded, image: OneImage, options: Annotated[FaceOptions, Query()]) -> Response:
    """The aligned face, 120 pixels wide and 150 high."""
    Image.fromarray(verifier.align(*image, faces=options.faces)).save(png := io.BytesIO(), "PNG")
    return Response(png.getvalue(), media_type="image/png")


@api.post("/features", response_model=Features, **_taking(ONE, {NPY: BINARY}))
def features(
    verifier: Loaded,
    image: OneImage,
    options: Annotated[FaceOptions, Query()],
    accept: Annotated[str, Header()] = NPY,
) -> Response:
    """The LBP descriptor of each patch, of shape (63, 48, 708): `.npy`, or JSON by `Accept`."""
    patches = verifier.features(*image, faces=options.faces)
    if "application/json" in accept.lower():
        body = Features(shape=patches.shape, features=patches.astype(float).round(7).tolist())
        return Response(body.model_dump_json(), media_type="application/json")
    np.save(npy := io.BytesIO(), patches)
    return Response(npy.getvalue(), media_type=NPY)


@api.get("/model")
async def model(verifier: Loaded) -> ModelCard:
    """The bundle's methods, thresholds, measured error rates and training data."""
    return verifier.card


@probes.get("/healthz")
async def healthz() -> Health:
    """The process is alive."""
    return Health(status="alive")


@probes.get("/readyz")
async def readyz(verifier: Loaded) -> Health:
    """The models are loaded and warm. Until they are, no request is answered."""
    return Health(status="ready")
