"""A job for a worker and its reply, and the jobs that are not methods of `Verifier`."""

import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from gaussianface.errors import GaussianFaceError, blaming
from gaussianface.imaging.logo import redrawn_logo
from gaussianface.pipeline.site_calibration import SiteCalibration
from gaussianface.pipeline.verifier import Verifier
from gaussianface.results import FaceChoice


class Job(NamedTuple):
    """A call of `function(verifier, *arguments, **options)`."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    model_id: str
    folder: Path
    """Of the bundle `model_id`, from which a worker loads the `Verifier` if it has none yet."""
    site: SiteCalibration | None = None
    """The stored calibration that the `Verifier` must apply, if there is one."""


class JobReply(NamedTuple):
    """What a job returned, or else the error that it raised."""

    value: Any
    error: GaussianFaceError | None
    seconds: dict[str, float]
    """By stage of the pipeline."""


def aligned_png(verifier: Verifier, image: bytes, faces: FaceChoice) -> bytes:
    """The aligned face as a PNG file."""
    Image.fromarray(verifier.align(image, faces=faces)).save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def logo_png(verifier: Verifier, image: bytes) -> bytes:
    """It needs no model, but no file is decoded outside a worker."""
    with blaming("logo"):
        return redrawn_logo(image)


def encoded_features(verifier: Verifier, image: bytes, faces: FaceChoice, as_json: bool) -> bytes:
    """The LBP descriptors as a JSON or a `.npy` file. Encoding them would stall the service."""
    patches = verifier.features(image, faces=faces)
    if as_json:
        body = {"shape": patches.shape, "features": patches.astype(float).round(7).tolist()}
        return json.dumps(body, separators=(",", ":")).encode()
    np.save(npy := io.BytesIO(), patches)
    return npy.getvalue()
