"""What crosses the pipe between the service and a worker, and the jobs that are not methods."""

import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from gaussianface.errors import GaussianFaceError
from gaussianface.results import FaceChoice
from gaussianface.verifier import Verifier


class Job(NamedTuple):
    function: Callable[..., Any]
    """Takes a `Verifier` first."""
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    model_id: str
    folder: Path


class Outcome(NamedTuple):
    value: Any
    error: GaussianFaceError | None
    seconds: dict[str, float]


def aligned_png(verifier: Verifier, image: bytes, faces: FaceChoice) -> bytes:
    Image.fromarray(verifier.align(image, faces=faces)).save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def encoded_features(verifier: Verifier, image: bytes, faces: FaceChoice, as_json: bool) -> bytes:
    patches = verifier.features(image, faces=faces)
    if as_json:
        body = {"shape": patches.shape, "features": patches.astype(float).round(7).tolist()}
        return json.dumps(body, separators=(",", ":")).encode()
    np.save(npy := io.BytesIO(), patches)
    return npy.getvalue()
