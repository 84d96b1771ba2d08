"""The query strings of the routes that read photos."""

from pydantic import BaseModel, ConfigDict, Field

from gaussianface.methods.calibration import DEFAULT_FMR
from gaussianface.results import FaceChoice


class Options(BaseModel):
    # A misspelt option must not fall back to a laxer default.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class FaceOptions(Options):
    faces: FaceChoice = "largest"
    """Which of several faces to use; `single` refuses a photo with more than one."""


class DoorOptions(FaceOptions):
    fmr: float = Field(DEFAULT_FMR, gt=0, lt=1)
    """The false-match rate: the share of strangers that may be taken for a match."""


class VerifyOptions(DoorOptions):
    method: str | None = None
    """One of the methods that /v1/model lists; by default the most accurate."""
    faces_a: FaceChoice | None = None
    """Overrides `faces` for `image_a`."""
    faces_b: FaceChoice | None = None
    """Overrides `faces` for `image_b`."""
    explain: bool = False
    """Add a heat map of the patches that agree."""
