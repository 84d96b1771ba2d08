"""The operations' bodies, with the limits of botocore's model. Other fields are ignored."""

import json
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, ValidationInfo

from gaussianface.errors import InvalidRequestError, TooLargeError
from gaussianface.service.compatibility.face_uuids import UUID
from gaussianface.service.compatibility.rekognition.errors import NamedError
from gaussianface.service.uploads import from_base64, json_object

MOST_IMAGE_BYTES, MOST_ITEMS = 5 * 2**20, 4096
TOO_LARGE = "Rekognition's operations take images of up to 5 MB."


def _image_file(image: object, info: ValidationInfo) -> bytes:
    field = info.field_name or "Image"
    if not isinstance(image, dict):
        raise InvalidRequestError("Send an object that has the image in Bytes.", field)
    if image.get("S3Object") is not None:
        detail = "This service reads nothing from S3. Send the image in Bytes."
        raise NamedError("InvalidS3ObjectException", "invalid_request", detail, field)
    if len(content := from_base64(field, image.get("Bytes"))) > MOST_IMAGE_BYTES:
        raise TooLargeError(TOO_LARGE, field)
    return content


IMAGE_FILE = BeforeValidator(_image_file)
ImageFile = Annotated[bytes, IMAGE_FILE]
Percent = Annotated[float, Field(ge=0, le=100)]
Filter = Literal["NONE", "AUTO", "LOW", "MEDIUM", "HIGH"]
Uuid = Annotated[str, Field(pattern=f"^{UUID.pattern}$")]
Uuids = Annotated[list[Uuid], Field(min_length=1, max_length=MOST_ITEMS)]


class Body(BaseModel):
    @classmethod
    def image_count(cls) -> int:
        return sum(IMAGE_FILE in field.metadata for field in cls.model_fields.values())

    @classmethod
    def parse(cls, content: bytearray) -> Self:
        try:
            # A body without images is small, but may hold more values than `json_object` allows.
            return cls.model_validate((json_object if cls.image_count() else json.loads)(content))
        except ValidationError as error:
            first = error.errors()[0]
            field = str(first["loc"][0]) if first["loc"] else None
            raise InvalidRequestError(f"{first['msg']}.", field) from None
        except (ValueError, RecursionError):
            raise InvalidRequestError("The body is not valid JSON.") from None


class CompareFaces(Body):
    SourceImage: ImageFile
    TargetImage: ImageFile
    SimilarityThreshold: Percent = 80
    QualityFilter: Filter = "NONE"


class DetectFaces(Body):
    Image: ImageFile


class Page(Body):
    NextToken: str | None = Field(None, max_length=255)
    MaxResults: int = Field(0, ge=0, le=MOST_ITEMS)

    @property
    def size(self) -> int:
        return self.MaxResults or MOST_ITEMS


class CreateCollection(Body):
    CollectionId: str


class InCollection(Body):
    """The route opens this collection, if the key may use it, before the operation begins."""

    CollectionId: str


class IndexFaces(InCollection):
    Image: ImageFile
    ExternalImageId: str | None = Field(None, pattern=r"^[a-zA-Z0-9_.\-:]+$")
    MaxFaces: int | None = Field(None, ge=1)
    QualityFilter: Filter = "AUTO"


class SearchFacesByImage(InCollection):
    Image: ImageFile
    MaxFaces: int = Field(80, ge=1, le=MOST_ITEMS)
    FaceMatchThreshold: Percent = 80
    QualityFilter: Filter = "NONE"


class ListFaces(InCollection, Page):
    UserId: str | None = None
    FaceIds: Uuids | None = None


class DeleteFaces(InCollection):
    FaceIds: Uuids
