"""What a caller can do with photos alone. None of it touches the database."""

import asyncio
from collections.abc import Sequence

from gaussianface.models.bundle import Bundle
from gaussianface.pipeline.judged import JudgedFace
from gaussianface.pipeline.pairs import PairTerms, checked_terms, judge_pairs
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
    arguments = photos[0], photos[1], *selections, terms, checked and live != "target"
    if context.service.pool.idle >= 2 and _is_quick_to_judge(context.service.bundle, terms):
        with context.as_one_job() as parts:
            judged = await _compare_on_two_workers(parts, *arguments)
    else:
        judged = await context.in_worker(Verifier.compare, *arguments)
    context.service.count("verify", judged)
    return judged


def _is_quick_to_judge(bundle: Bundle, terms: PairTerms) -> bool:
    """Whether so little is left once both photos are read that this process can do it."""
    default = bundle.manifest.default_method
    usual = terms.method in (None, default) and not terms.explain
    return usual and bundle.methods[default].template_is_network_output


async def _compare_on_two_workers(
    context: Context,
    a: bytes,
    b: bytes,
    in_a: Selection,
    in_b: Selection,
    terms: PairTerms,
    liveness_of_a: bool,
) -> list[JudgedFace[Verdict]]:
    """As `Verifier.compare`, with one photo for each worker."""
    name = checked_terms(bundle := context.service.bundle, terms)
    sides = await asyncio.gather(
        context.in_worker(Verifier.read_for_pair, a, "image_a", in_a, name, liveness_of_a),
        context.in_worker(Verifier.read_for_pair, b, "image_b", in_b, name, terms.liveness),
        return_exceptions=True,
    )
    faces = []
    for side in sides:  # In order, so that the error does not depend on which worker was quicker.
        if isinstance(side, BaseException):
            raise side
        faces.append(side)
    return judge_pairs(bundle, faces[0][0], faces[1], terms)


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
