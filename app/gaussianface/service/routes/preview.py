"""The route that returns a photo as the service reads it, which a browser may not."""

from fastapi import APIRouter, Response

from gaussianface.service.actions import preview as action
from gaussianface.service.context import AnyRole
from gaussianface.service.problems import documented
from gaussianface.service.routes.photos import BINARY
from gaussianface.service.uploads import ONE, OneImage

JPEG = "image/jpeg"

router = APIRouter(tags=["Photos"], responses=documented(401, 403, 500, 503))


@router.post("/v1/preview", response_class=Response, **ONE.described(reply={JPEG: BINARY}))
async def preview(context: AnyRole, image: OneImage) -> Response:
    """The photo as it is decoded and turned upright, as a JPEG of at most 800 pixels a side."""
    return Response(await action.preview(context, image[0]), media_type=JPEG)
