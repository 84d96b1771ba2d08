"""What a caller can do with photos alone. None of it touches the database."""

from typing import Any

from gaussianface.pipeline.verifier import Verifier
from gaussianface.results import Face, FaceChoice, Liveness, Verdict
from gaussianface.service.actions.limits import permitted
from gaussianface.service.context import Context
from gaussianface.workers.jobs import aligned_png, encoded_features


async def verify(context: Context, a: bytes, b: bytes, **options: Any) -> Verdict:
    """Whether two photos show one person. `options` are those of `Verifier.verify`."""
    options |= permitted(context, options.get("fmr"), options.get("liveness", False))._asdict()
    verdict = await context.in_worker(Verifier.verify, a, b, **options)
    return context.service.counted("verify", verdict)


async def liveness(context: Context, frames: list[bytes], faces: FaceChoice) -> Liveness:
    """Whether the frames show one live face."""
    permitted(context, None, liveness=True)
    return await context.in_worker(Verifier.liveness, [*frames], faces=faces)


async def detect(context: Context, image: bytes) -> list[Face]:
    """Every face, largest first."""
    return await context.in_worker(Verifier.detect, image)


async def align(context: Context, image: bytes, faces: FaceChoice) -> bytes:
    """The aligned face as a PNG file."""
    return await context.in_worker(aligned_png, image, faces)


async def features(context: Context, image: bytes, faces: FaceChoice, as_json: bool) -> bytes:
    """The LBP descriptors as a JSON or a `.npy` file."""
    return await context.in_worker(encoded_features, image, faces, as_json)
