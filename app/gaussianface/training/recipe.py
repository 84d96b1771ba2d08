"""What to train, and with which settings."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gaussianface.errors import InvalidRequestError
from gaussianface.methods.catalogue import METHODS

MethodName = Literal["jb", "2d-jb", "bc", "fe", "fe-bc", "fe-bc-net", "fused"]
DeciderName = Literal["lr", "lr2", "svm", "svm-gaussian"]

Positive = Annotated[float, Field(gt=0)]

NAMED_RECIPES: dict[str, dict[str, Any]] = {
    "default": {"methods": [*METHODS]},
    "gaussianface": {"methods": ["bc", "fe", "fe-bc"]},
    **{name: {"methods": [name]} for name in METHODS},
    "2d-jb": {"methods": ["jb", "2d-jb"]},
    "2d-jb-paper": {
        "methods": ["jb", "2d-jb"],
        "depth": 3,
        "directions": 500,
        "shrinkage": 1e-4,
        "unit_length": False,
    },
    "sface": {"detector": "yunet", "network": {"file": "sface"}, "photos": 3300},
}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class NetworkRecipe(_Strict):
    """An ONNX network from elsewhere. It reads (pixels - mean) / deviation; pixels are 0 to 255."""

    file: str
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: float | tuple[float, float, float] = 0.0
    deviation: Positive | tuple[Positive, Positive, Positive] = 1.0
    mirror: bool = False


class Recipe(_Strict):
    """The methods to fit and their settings. docs/training.md explains each field."""

    methods: list[MethodName] = Field(["fused"], min_length=1)
    detector: Literal["hog", "yunet"] | None = None
    """If none is named, faces are found as the shipped bundle finds them."""
    network: NetworkRecipe | None = None
    photos: int | None = Field(None, ge=16)
    seed: int = Field(0, ge=0, lt=2**32)
    margin: float = Field(2.0, ge=1)
    damaged_sets: int = Field(120, ge=0)
    cameras: int = Field(63, ge=0)
    pca: int = Field(500, ge=2)
    depth: int = Field(1, ge=1)
    directions: int = Field(300, ge=1)
    shrinkage: Positive = 0.1
    unit_length: bool = True
    decider: DeciderName = "lr"
    pairs: int = Field(12_000, ge=100)
    anchors: int = Field(32, ge=4)
    sigmas: list[Positive] = Field([0.3, 1.0, 3.0], min_length=1)
    betas: list[Annotated[float, Field(ge=0, le=1)]] = Field([0.0, 0.3, 0.8], min_length=1)

    def for_card(self) -> dict[str, Any]:
        """The settings for the model card. The path of the network's file is cut to its name."""
        fields = self.model_dump(exclude_none=True)
        if self.network:
            fields["network"]["file"] = Path(self.network.file).name
        return fields

    @property
    def descriptors(self) -> set[str]:
        """The names of the descriptors that the recipe's methods need."""
        classes: list[Any] = [METHODS[name] for name in self.methods]
        return {"quality", "information"}.union(*(each.needs for each in classes))


def read_recipe(name_or_file: str, **overrides: Any) -> Recipe:
    """A named recipe or a TOML file, with any overrides that are not None."""
    try:
        if name_or_file in NAMED_RECIPES:
            fields = NAMED_RECIPES[name_or_file]
        else:
            fields = tomllib.loads(Path(name_or_file).read_text(encoding="utf-8-sig"))
        recipe = Recipe(**fields | {name: v for name, v in overrides.items() if v is not None})
    except OSError as error:
        detail = f"Name one of {', '.join(NAMED_RECIPES)}, or a TOML file."
        raise InvalidRequestError(detail, "recipe") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidRequestError(
            f"{first['msg']}.", ".".join(map(str, first["loc"][:2]))
        ) from error
    except ValueError as error:
        raise InvalidRequestError(f"{name_or_file} is not UTF-8 TOML: {error}", "recipe") from error
    if recipe.network and recipe.network.file != "sface":
        beside = str(Path(name_or_file).parent / recipe.network.file)
        network = recipe.network.model_copy(update={"file": beside})
        return recipe.model_copy(update={"network": network})
    return recipe
