"""The query strings of the routes that read photos."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from gaussianface.defaults import DEFAULT_FMR
from gaussianface.results import FaceChoice

# The page at /docs refuses a `number` that has an exponent, unless it is in an `anyOf`.
# Generators make a plain number of this one, and no working class of any other.
RATE_SCHEMA = {
    "anyOf": [
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": "null"},
    ]
}


class Options(BaseModel):
    # A misspelt option must not fall back to a laxer default.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class InCollection(Options):
    """The request's `Context` reads this option, so a route only declares it."""

    collection: str | None = Field(None, exclude=True)
    """By default the one that the key is bound to, or else `default`."""


class SameSubject(InCollection):
    """The request's `Context` reads these options too."""

    if_uid: str | None = Field(None, exclude=True)
    """The subject's `uid`. If somebody else has the id by now, nothing is read or changed."""
    if_created_at: str | None = Field(None, exclude=True)
    """The subject's `created_at`, to the same end."""


class FaceOptions(Options):
    faces: FaceChoice = "largest"
    """Which of several faces to use; `single` refuses a photo with more than one."""


class DoorOptions(FaceOptions):
    fmr: Annotated[float, WithJsonSchema(RATE_SCHEMA)] = Field(DEFAULT_FMR, gt=0, lt=1)
    """The false-match rate: the share of strangers that may be taken for a match, as `1e-4`."""
    liveness: bool = False
    """Also check that the face is live, and not a print or a screen. Of a pair, `image_b`."""

    @property
    def asked_fmr(self) -> float | None:
        """None if the request names no rate, in which case its key chooses."""
        return self.fmr if "fmr" in self.model_fields_set else None


class TryOptions(DoorOptions, InCollection):
    """Of a search."""


class SubjectTryOptions(DoorOptions, SameSubject):
    """Of a try against one subject."""


class VerifyOptions(DoorOptions):
    method: str | None = None
    """One of the methods that /v1/model lists; by default the most accurate."""
    faces_a: FaceChoice | None = None
    """Overrides `faces` for `image_a`."""
    faces_b: FaceChoice | None = None
    """Overrides `faces` for `image_b`."""
    explain: bool = False
    """Add a heat map of the patches that agree."""
