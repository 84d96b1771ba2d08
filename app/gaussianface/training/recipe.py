"""What to train, and with which settings."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gaussianface.errors import InvalidRequestError
from gaussianface.methods.catalogue import METHOD_NAMES, ON_NETWORK

MethodName = Literal["jb", "2d-jb", "bc", "fe", "fe-bc", "fe-bc-net", "fused"]
DeciderName = Literal["lr", "lr2", "svm", "svm-gaussian"]

PLAIN_LBP = {"jb": "cells", "2d-jb": "cells"} | dict.fromkeys(["bc", "fe", "fe-bc"], "quadrants")

Positive = Annotated[float, Field(gt=0)]

NAMED_RECIPES: dict[str, dict[str, Any]] = {
    "default": {"methods": [*METHOD_NAMES]},
    "gaussianface": {"methods": ["bc", "fe", "fe-bc"]},
    "gaussianface-paper": {"methods": ["bc", "fe", "fe-bc"], "features": "plain"},
    **{name: {"methods": [name]} for name in METHOD_NAMES},
    "2d-jb": {"methods": ["jb", "2d-jb"]},
    "2d-jb-paper": {
        "methods": ["jb", "2d-jb"],
        "features": "plain",
        "depth": 3,
        "directions": 500,
        "shrinkage": 1e-4,
        "unit_length": False,
    },
    "sface": {"detector": "yunet", "network": {"file": "sface"}},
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


class StatedOrigin(_Strict):
    """What the user says of a network or a folder of photos. The two tables give terms by name."""

    terms: str | None = None
    data: dict[str, str] = {}
    teachers: dict[str, str] = {}


class Recipe(_Strict):
    """The methods to fit and their settings. docs/reference/training.md explains each field."""

    methods: list[MethodName] = Field(["fused"], min_length=1)
    features: Literal["learnt", "plain"] = "learnt"
    """What the methods on LBP read: its learnt encoding, or the papers' histograms."""
    detector: Annotated[str, Field(pattern=r"^(hog|yunet|.+\.onnx)$")] | None = None
    """A file must have YuNet's format. If none is named, the shipped bundle's finds the faces."""
    network: NetworkRecipe | None = None
    pose: str | None = None
    """A file from `python -m research train-pose`, to use in place of the shipped pose network."""
    origins: dict[str, StatedOrigin] = {}
    """By the name of a file or a folder."""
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
        """The settings for the model card. Each file's path is cut to its name."""
        named = self.with_paths(lambda path: Path(path).name)
        return named.model_dump(exclude_none=True, exclude={"origins"})

    def with_paths(self, change: Callable[[str], str]) -> Self:
        """The recipe, with `change` applied to the path of each file that it names."""
        changes: dict[str, Any] = {}
        if self.network and self.network.file != "sface":
            changes["network"] = self.network.model_copy(update={"file": change(self.network.file)})
        if self.detector and self.detector.endswith(".onnx"):
            changes["detector"] = change(self.detector)
        if self.pose:
            changes["pose"] = change(self.pose)
        return self.model_copy(update=changes)

    @property
    def descriptors(self) -> set[str]:
        """The names of the descriptors that the recipe's methods need."""
        lbp = PLAIN_LBP if self.features == "plain" else dict.fromkeys(PLAIN_LBP, "patches")
        return {"quality", "information", *((lbp | ON_NETWORK)[name] for name in self.methods)}

    @property
    def embeddings(self) -> set[str]:
        """The descriptors for which the methods need a cohort. Regions add up to `embedding`."""
        names = {"embedding" if name == "regions" else name for name in self.descriptors}
        return names & {"embedding", "patches"}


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
        key = first["loc"][: 3 if first["loc"][0] == "origins" else 2]
        raise InvalidRequestError(f"{first['msg']}.", ".".join(map(str, key))) from error
    except ValueError as error:
        raise InvalidRequestError(f"{name_or_file} is not UTF-8 TOML: {error}", "recipe") from error
    return recipe.with_paths(lambda path: str(Path(name_or_file).parent / path))
