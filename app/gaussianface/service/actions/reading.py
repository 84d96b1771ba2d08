"""Have workers read a try's photos, with one model or with each of several."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from starlette.concurrency import run_in_threadpool

from gaussianface.errors import BusyError, GaussianFaceError, MultipleFacesError, NoFaceError
from gaussianface.models.shipped import shipped_folder
from gaussianface.pipeline.selection import Selection
from gaussianface.pipeline.templates import FaceTemplate, same_face
from gaussianface.pipeline.verifier import Verifier
from gaussianface.results import Face, FaceChoice
from gaussianface.service.context import Context
from gaussianface.storage.model_registry import Model

FEW_LARGEST = Selection(limit=4)  # A challenge may follow a face that is not the largest.


class Photos(NamedTuple):
    """What a try sent: one photo, or several frames of one face."""

    frames: Sequence[bytes]
    selection: Selection


async def read(
    context: Context, model: Model, photos: Photos, liveness: bool = False
) -> list[FaceTemplate]:
    """The template of each selected face, largest first. Raises `NoFaceError` if there is none."""
    frames, method = list(photos.frames), model.method_name
    return await context.in_worker_with(
        model, Verifier.read_faces, frames, photos.selection, method, liveness
    )


async def read_one(context: Context, model: Model, image: bytes, faces: FaceChoice) -> FaceTemplate:
    return (await read(context, model, Photos([image], Selection(faces))))[0]


async def read_same_face(
    context: Context, models: Sequence[Model], image: bytes, face: Face
) -> dict[str, FaceTemplate]:
    """By model id, the template under each of these models that finds this face too."""
    templates = {}
    for model in models:
        with suppress(NoFaceError):
            for template in await read(context, model, Photos([image], FEW_LARGEST)):
                if same_face(template.in_frames, [face]):
                    templates[model.id] = template
    return templates


async def read_with_each(
    context: Context, models: Sequence[Model], photos: Photos, liveness: bool
) -> list[dict[str, FaceTemplate]]:
    """For each selected face, its template under each model that can read it, by model id.

    The first model that finds a face decides which faces there are. A later model that fails, or
    that misses one of those faces, is left out. That costs only its own subjects.
    """
    faces: list[dict[str, FaceTemplate]] = []
    failures: list[GaussianFaceError] = []
    for model in models:
        try:
            found = await read(context, model, photos, liveness)
        except GaussianFaceError as error:
            # Until a face is chosen, a refusal stands whatever an older detector would see.
            refused = isinstance(error, MultipleFacesError) or (
                model is models[0] and not isinstance(error, NoFaceError)
            )
            if (refused and not faces) or isinstance(error, BusyError):
                raise
            failures.append(error)
            continue
        for probes in faces:
            for template in found:
                if all(same_face(template.in_frames, other.in_frames) for other in probes.values()):
                    probes.setdefault(model.id, template)
        faces = faces or [{model.id: template} for template in found]
        photos = photos._replace(selection=photos.selection.unfiltered())
    try:
        if not faces:
            raise failures[0]
    finally:
        failures.clear()  # Their tracebacks refer to this frame, and so to the photo.
    return faces


async def probe_shape(context: Context, model: Model) -> tuple[int, ...]:
    """Stored templates are flat. Only reading some face shows the shape that the model needs."""
    sample = await run_in_threadpool((shipped_folder("samples") / "one.jpg").read_bytes)
    return (await read_one(context, model, sample, "largest")).template.shape
