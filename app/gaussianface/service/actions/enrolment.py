"""Enrol a face: at an admin's request, or after a sure match under an older bundle."""

from collections.abc import Sequence
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from gaussianface.errors import GaussianFaceError
from gaussianface.ids import face_id_of
from gaussianface.people.details import Details, parse_details
from gaussianface.people.enrolment import IfUnlike
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results import FaceChoice
from gaussianface.results.subjects import Enrolment, Identification, SubjectVerdict
from gaussianface.service.actions.limits import refuse_bare_photos
from gaussianface.service.actions.reading import read_one
from gaussianface.service.auth import require_admin, require_enroller
from gaussianface.service.context import Context
from gaussianface.storage.model_registry import Model


async def enrol(
    context: Context,
    subject_id: str,
    image: bytes,
    details: Details | None = None,
    if_unlike: IfUnlike = "refuse",
    faces: FaceChoice = "single",
) -> Enrolment:
    """Add the photo's one face to a subject, who is created if need be, and set `details`."""
    require_enroller(context.caller)
    refuse_bare_photos(context)
    if if_unlike != "refuse":  # Either could put somebody else's face under a subject's id.
        require_admin(context.caller)
    service, enroller = context.service, context.collection.enroller
    parse_details(
        details or {}, service.settings.zone, service.clock()
    )  # Refuses before the photo is read.
    served, *earlier = await service.in_database(enroller.prepare)
    templates = [(served, await read_one(context, served, image, faces))]
    for model in earlier:  # These only look for the same face under another id.
        with suppress(GaussianFaceError):
            templates.append((model, await read_one(context, model, image, "largest")))
    return await store_face(context, subject_id, image, templates, details or {}, if_unlike)


async def store_face(
    context: Context,
    subject_id: str,
    source: bytes,
    templates: Sequence[tuple[Model, FaceTemplate]],
    details: Details,
    if_unlike: IfUnlike = "refuse",
) -> Enrolment:
    """Enrol a face that has been read. Its id is made from `source`, such as the photo."""
    service, caller, enroller = context.service, context.caller, context.collection.enroller
    columns = parse_details(details, service.settings.zone, service.clock())
    face_id = await service.in_database(enroller.face_id_for, subject_id, source)
    may_change = caller.role == "admin"
    enrolment = await service.in_database(
        enroller.enrol, caller.name, subject_id, face_id, templates, columns, may_change, if_unlike
    )
    if caller.groups is not None or caller.badge_only:  # The name would make this a search of all.
        return enrolment.model_copy(update={"also_enrolled_as": None})
    return enrolment


async def upgrade_if_sure(
    context: Context,
    verdict: SubjectVerdict | Identification,
    image: bytes,
    model: Model,
    template: FaceTemplate,
) -> None:
    """Enrol the photo under the served bundle, if it matched an older one beyond doubt."""
    service, subject_id, score = context.service, verdict.subject_id, verdict.score
    wanted = service.settings.upgrade_on_match and model.id != service.served_id
    if not wanted or not verdict.match or subject_id is None or score is None or template.warnings:
        return
    if template.frames:  # No single one of them has earned the score.
        return
    steps, search = context.collection.enroller, isinstance(verdict, Identification)
    with suppress(GaussianFaceError):  # The verdict is recorded, and stands whatever happens here.
        served = await service.in_database(
            steps.prepare_upgrade, model, score - verdict.site_margin, verdict.fmr, search
        )
        if served:
            readings = (model, template), (served, await read_one(context, served, image, "single"))
            face_id = await run_in_threadpool(face_id_of, subject_id, image)
            await service.in_database(
                steps.upgrade, context.caller.name, subject_id, face_id, *readings, score
            )
