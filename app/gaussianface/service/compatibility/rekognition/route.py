"""The one route. Clients post to the root, and name the operation in a header."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from gaussianface.service.actions.collections import within
from gaussianface.service.compatibility.rekognition import bodies, collections, photos, stored_faces
from gaussianface.service.compatibility.rekognition.errors import TARGET_HEADER, response
from gaussianface.service.compatibility.rekognition.requests import signed_body
from gaussianface.service.context import Context
from gaussianface.service.state import ServiceDependency

PREFIX = "RekognitionService."


class Operation(NamedTuple):
    body: type[bodies.Body]
    perform: Callable[[Context, Any], Awaitable[dict[str, Any]]]


OPERATIONS = {
    "CompareFaces": Operation(bodies.CompareFaces, photos.compare_faces),
    "DetectFaces": Operation(bodies.DetectFaces, photos.detect_faces),
    "CreateCollection": Operation(bodies.CreateCollection, collections.create_collection),
    "DescribeCollection": Operation(bodies.InCollection, collections.describe_collection),
    "ListCollections": Operation(bodies.Page, collections.list_collections),
    "DeleteCollection": Operation(bodies.InCollection, collections.delete_collection),
    "IndexFaces": Operation(bodies.IndexFaces, stored_faces.index_faces),
    "SearchFacesByImage": Operation(bodies.SearchFacesByImage, stored_faces.search_faces_by_image),
    "ListFaces": Operation(bodies.ListFaces, stored_faces.list_faces),
    "DeleteFaces": Operation(bodies.DeleteFaces, stored_faces.delete_faces),
}
BY_TARGET = {PREFIX + name: operation for name, operation in OPERATIONS.items()}

router = APIRouter()


@router.post("/")
async def rekognition(request: Request, service: ServiceDependency) -> Response:
    if not (operation := BY_TARGET.get(",".join(request.headers.getlist(TARGET_HEADER)))):
        raise HTTPException(405)
    async with signed_body(request, service, operation.body.image_count()) as (context, content):
        body = await run_in_threadpool(operation.body.parse, content)
        if isinstance(body, bodies.InCollection):
            context = await within(context, body.CollectionId)
        return response(await operation.perform(context, body))
