"""The operations on whole collections, which are the same collections as under `/v1`."""

import hashlib

from gaussianface.errors import AlreadyExistsError
from gaussianface.results.collections import CollectionInfo
from gaussianface.service.actions import collections, faces
from gaussianface.service.compatibility.rekognition.bodies import (
    CreateCollection,
    InCollection,
    Page,
)
from gaussianface.service.compatibility.rekognition.details import Json
from gaussianface.service.compatibility.rekognition.paging import next_token, place_in
from gaussianface.service.context import Context

ARN_PREFIX = "arn:aws:rekognition:local:000000000000:collection/"
LISTING = "collections"


async def create_collection(context: Context, body: CreateCollection) -> Json:
    # Programs create their collection at each start, and expect this error even of a narrow key.
    if body.CollectionId == context.collection.id:
        raise AlreadyExistsError("A collection has this id already.", "collection_id")
    await collections.create_collection(context, body.CollectionId)
    arn, model = ARN_PREFIX + body.CollectionId, context.service.bundle.id
    return {"StatusCode": 200, "CollectionArn": arn, "FaceModelVersion": model}


async def describe_collection(context: Context, body: InCollection) -> Json:
    described = await collections.get_collection(context, body.CollectionId)
    _, face_count = await faces.list_faces(context, None, offset=0, limit=0)
    return {
        "FaceCount": face_count,
        "UserCount": 0,
        "FaceModelVersion": context.service.bundle.id,
        "CollectionARN": ARN_PREFIX + body.CollectionId,
        "CreationTimestamp": described.created_at.timestamp(),
    }


async def list_collections(context: Context, body: Page) -> Json:
    listed, after = await collections.list_collections(context), place_in(LISTING, body.NextToken)
    ids = {_place(each): each.collection_id for each in listed.collections}
    places = sorted(place for place in ids if place > after)
    page = [ids[place] for place in places[: body.size]]
    versions = [context.service.bundle.id] * len(page)
    return {"CollectionIds": page, "FaceModelVersions": versions} | next_token(
        LISTING, places, body.size
    )


async def delete_collection(context: Context, body: InCollection) -> Json:
    await collections.delete_collection(context, body.CollectionId)
    return {"StatusCode": 200}


def _place(collection: CollectionInfo) -> str:
    """Oldest first. The id itself can be too long for a token."""
    digest = hashlib.sha256(collection.collection_id.encode()).hexdigest()
    return f"{collection.created_at:%Y%m%d%H%M%S%f}{digest[:16]}"
