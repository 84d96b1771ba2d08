"""What a challenge's row holds as JSON: what was asked for, and what is kept of the face."""

import json
from base64 import b64decode, b64encode
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json

from gaussianface.challenges.rows import ChallengeRow
from gaussianface.challenges.rules import Slot
from gaussianface.pipeline.observations import Observation
from gaussianface.pipeline.templates import FaceTemplate

ARRAY = "$array"  # The key of a JSON object that stands for an array.


class StoredRequest(BaseModel):
    """The column `terms`: what the key asked for, beside the purpose and the subject."""

    fmr: float
    older_models: list[str] = []
    """The ids of the earlier bundles whose subjects the face will be compared with."""
    badge: str | None = None
    """The badge by which the subject was named."""
    details: dict[str, Any] = {}
    """With `replace`: the `Details` of the new person, if the face is unlike the subject's."""
    notice: str | None = None
    """For an enrolment: what the person is asked to agree to."""
    replace: bool = False
    """For an enrolment: whether the subject's other faces are dropped."""
    return_to: str | None = None
    lang: str | None = None
    session: str | None = None
    """The digest of the session in which a person invited themselves."""

    @classmethod
    def of(cls, row: ChallengeRow) -> Self:
        return cls.model_validate_json(row.terms)


class Evidence(BaseModel):
    """Numbers that describe the face, and no pixel. They are encrypted, and go at the end."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    model_id: str
    """Of the served bundle, which made `reference` and `kept`."""
    reference: FaceTemplate | None = None
    kept: dict[Slot, Observation] = {}
    older: dict[str, FaceTemplate] = {}
    """The anchor frame under each earlier bundle that could read it, by model id."""
    consented: bool = False

    def as_bytes(self) -> bytes:
        return to_json(dict(self), fallback=_from_array)

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls.model_validate(json.loads(content, object_hook=_to_array))


def _from_array(array: np.ndarray) -> dict[str, Any]:
    content = b64encode(array.tobytes()).decode()
    return {ARRAY: content, "dtype": array.dtype.str, "shape": array.shape}


def _to_array(value: dict[str, Any]) -> Any:
    if ARRAY not in value:
        return value
    return np.frombuffer(b64decode(value[ARRAY]), value["dtype"]).reshape(value["shape"])
