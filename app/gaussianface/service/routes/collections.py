"""The routes for collections."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends
from pydantic import Field

from gaussianface.errors import TooLargeError
from gaussianface.results.collections import CollectionInfo, CollectionList
from gaussianface.service.actions import collections
from gaussianface.service.context import Admin, AnyRole, MayEnrol
from gaussianface.service.problems import documented
from gaussianface.service.routes.admin_options import Body, Notice
from gaussianface.service.routes.json_body import JsonBody
from gaussianface.service.uploads import from_base64, require_little_text

LONGEST_RETENTION = 365_000  # Days.
MOST_LOGO_BYTES, MOST_BODY_BYTES = 2**20, 2 * 2**20


class CollectionChanges(Body):
    """What is left out stays as it is."""

    require_consent: bool = Field(False, strict=True)
    """Enrol a face only for a subject whose consent is recorded."""
    consent_notice: Notice | None = None
    """What people agree to: the notice's text, its address or its version."""
    subject_retention_days: float | None = Field(None, gt=0, le=LONGEST_RETENTION, strict=True)
    """Delete a subject this long after their last enrolment or match. Null for the service's."""
    audit_retention_days: float | None = Field(None, gt=0, le=LONGEST_RETENTION, strict=True)
    """Keep the trail's entries for this long. Null for the service's setting."""
    display_name: str | None = None
    """The name on a challenge's page."""
    logo: str | None = None
    """A picture's file of up to 1 MB, in base64 or as a `data:` URL."""
    colour: str | None = Field(None, pattern="^#[0-9a-fA-F]{6}$", examples=["#1a73e8"])
    """Of the page's buttons."""

    def settings(self, only_given: bool = False) -> dict[str, Any]:
        """With the logo as its file's bytes."""
        settings = self.model_dump(exclude_unset=only_given)
        require_little_text(settings | {"logo": None})
        if self.logo is not None:
            settings["logo"] = from_base64("logo", self.logo)
            if len(settings["logo"]) > MOST_LOGO_BYTES:
                raise TooLargeError("A logo's file may have at most 1 MB.", "logo")
        return settings


class NewCollection(CollectionChanges):
    """Only `collection_id` is needed."""

    collection_id: str = Field(examples=["acme"])
    """1 to 255 of A-Z, a-z, 0-9, `_`, `-` and `.`."""


NEW = JsonBody(NewCollection, MOST_BODY_BYTES)
CHANGES = JsonBody(CollectionChanges, MOST_BODY_BYTES)

router = APIRouter(tags=["Collections"], responses=documented(401, 403, 404, 409, 422, 500, 503))


@router.post("/v1/collections", status_code=201, **NEW.described())
async def create_collection(
    context: Admin, body: Annotated[NewCollection, Depends(NEW)]
) -> CollectionInfo:
    """Make a collection, which has its own subjects, keys and trail."""
    return await collections.create_collection(context, **body.settings())


@router.get("/v1/collections")
async def list_collections(context: MayEnrol) -> CollectionList:
    """Oldest first. A key that is bound to a collection sees only that one."""
    return await collections.list_collections(context)


@router.get("/v1/collections/{collection_id}")
async def get_collection(context: AnyRole, collection_id: str) -> CollectionInfo:
    """Its size, the consent that it asks for, and its retention periods."""
    return await collections.get_collection(context, collection_id)


@router.patch("/v1/collections/{collection_id}", **CHANGES.described())
async def update_collection(
    context: Admin, collection_id: str, body: Annotated[CollectionChanges, Depends(CHANGES)]
) -> CollectionInfo:
    """Change the consent that it asks for, its retention periods, or how its pages look."""
    changes = body.settings(only_given=True)
    return await collections.update_collection(context, collection_id, **changes)


@router.delete("/v1/collections/{collection_id}", status_code=204)
async def delete_collection(context: Admin, collection_id: str) -> None:
    """Erase a collection, with all its subjects, its keys and its trail."""
    await collections.delete_collection(context, collection_id)
