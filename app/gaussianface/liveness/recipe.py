"""liveness.json: how to feed a liveness network, how to read its answer, and its threshold."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Positive = Annotated[float, Field(gt=0)]


class LivenessRecipe(BaseModel):
    # A misspelt key must not fall back to a default, which could pass every print.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    network: str
    """The ONNX file's name, in the recipe's folder."""
    side: int = Field(ge=16, le=1024)
    """The network reads a square of this many pixels, as floats of shape (1, 3, side, side)."""
    face_widths: float = Field(ge=0.5, le=8)
    """The side of that square in the photo, in widths of the face."""
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: float | tuple[float, float, float] = 0
    deviation: Positive | tuple[Positive, Positive, Positive] = 1
    """The network gets (value - mean) / deviation, for values from 0 to 255."""
    output: Literal["logits", "probabilities"]
    """What the first output holds: one number for each class, or a single one."""
    live_class: int = Field(ge=0)
    """The live class's index. For a single output: 1 if high means live, 0 if it means attack."""
    threshold: float = Field(gt=0, lt=1)
    """A face passes at this score or above."""
