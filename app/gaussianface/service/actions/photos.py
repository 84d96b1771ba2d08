"""What a caller can do with photos alone. None of it touches the database."""

from collections.abc import Sequence

from gaussianface.pipeline.decisions import JudgedFace
from gaussianface.pipeline.pairs import PairTerms
from gaussianface.pipeline.selection import Selection
from gaussianface.pipeline.verifier import Verifier
from gaussianface.results import Face, FaceChoice, Liveness, Verdict
from gaussianface.service.actions.limits import permitted
from gaussianface.service.context import Context
from gaussianface.workers.jobs import aligned_png, encoded_features


async def verify(
    context: Context,
    photos: Sequence[bytes],
    selections: tuple[Selection, Selection],
    fmr: float | None,
    liveness: bool | None = None,
    method: str | None = None,
    explain: bool = False,
) -> list[JudgedFace[Verdict]]:
    """Each selected face of the second photo, judged against one face of the first.

    `liveness` concerns the second photo. It is None for another product's API, whose callers may
    send the camera's photo as either. A setting then says which ones a compulsory check covers.
    """
    live = context.service.settings.compatibility_live_photo if liveness is None else "target"
    fmr, checked = permitted(context, fmr, bool(liveness))
    terms = PairTerms(fmr, method, checked and live != "source", explain)
    judged = await context.in_worker(
        Verifier.compare, photos[0], photos[1], *selections, terms, checked and live != "target"
    )
    context.service.count("verify", judged)
    return judged


async def liveness(context: Context, frames: list[bytes], faces: FaceChoice) -> Liveness:
    """Whether the frames show one live face."""
    permitted(context, None, liveness=True)
    return await context.in_worker(Verifier.liveness, [*frames], faces=faces)


async def detect(context: Context, image: bytes) -> list[Face]:
    """Every face, largest first."""
    return await context.in_worker(Verifier.detect, image)


async def locate(context: Context, image: bytes, selection: Selection) -> list[Face]:
    """The selected faces, without their `information`. Raises `NoFaceError` if there is none."""
    return await context.in_worker(Verifier.locate, image, selection)


async def align(context: Context, image: bytes, faces: FaceChoice) -> bytes:
    """The aligned face as a PNG file."""
    return await context.in_worker(aligned_png, image, faces)


async def features(context: Context, image: bytes, faces: FaceChoice, as_json: bool) -> bytes:
    """The LBP descriptors as a JSON or a `.npy` file."""
    return await context.in_worker(encoded_features, image, faces, as_json)
