"""Enrol a face: at an admin's request, or after a sure match under an older bundle."""

from collections.abc import Sequence
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from gaussianface.errors import GaussianFaceError, LockedError, UnlikeOtherFacesError
from gaussianface.ids import face_id_of
from gaussianface.people.details import Details, parse_details
from gaussianface.people.enrolment import IfUnlike, UsedInvitation
from gaussianface.people.upgrading import Match
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results import FaceChoice
from gaussianface.results.subjects import Enrolment, Identification, SubjectVerdict
from gaussianface.service.actions.limits import refuse_bare_photos
from gaussianface.service.actions.reading import read_one, read_same_face
from gaussianface.service.actions.refusals import recording_refusals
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
    # Wrong details are refused before the photo is read.
    parse_details(details or {}, service.settings.zone, service.clock())
    served, *earlier = await service.in_database(enroller.prepare)
    face = await read_one(context, served, image, faces)
    older = await read_same_face(context, earlier, image, face.face)
    templates = [(served, face), *((each, older[each.id]) for each in earlier if each.id in older)]
    async with recording_refusals(
        context, "enrol", subject_id, (UnlikeOtherFacesError, LockedError)
    ):
        return await store_face(context, subject_id, image, templates, details or {}, if_unlike)


async def store_face(
    context: Context,
    subject_id: str,
    source: bytes,
    templates: Sequence[tuple[Model, FaceTemplate]],
    details: Details,
    if_unlike: IfUnlike = "refuse",
    invitation: UsedInvitation | None = None,
) -> Enrolment:
    """Enrol a face that has been read. Its id is made from `source`, such as the photo."""
    service, caller, enroller = context.service, context.caller, context.collection.enroller
    columns = parse_details(details, service.settings.zone, service.clock())
    face_id = await service.in_database(enroller.face_id_for, subject_id, source)
    how = caller.role == "admin", if_unlike, invitation
    enrolment = await service.in_database(
        enroller.enrol, caller.name, subject_id, face_id, templates, columns, *how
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
    service, upgrader = context.service, context.collection.upgrader
    wanted = service.settings.upgrade_on_match and model.id != service.served_id
    if not wanted or not verdict.match or verdict.subject_id is None:
        return
    in_search = isinstance(verdict, Identification)
    match = Match(context.caller.name, verdict.subject_id, model, template, verdict.fmr, in_search)
    with suppress(GaussianFaceError):  # The verdict is recorded, and stands whatever happens here.
        if served := await service.in_database(upgrader.prepare, match):
            face = await read_one(context, served, image, "single")
            face_id = await run_in_threadpool(face_id_of, match.subject_id, image)
            await service.in_database(upgrader.upgrade, match, face_id, served, face)
