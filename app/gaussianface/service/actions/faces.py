"""Manage faces by their own ids, create subjects without faces, and rename subjects."""

from collections.abc import Sequence

from gaussianface.people.faces import OwnedFace
from gaussianface.service.actions.admin import as_admin
from gaussianface.service.actions.limits import compatibility_fmr
from gaussianface.service.actions.reading import probe_shape
from gaussianface.service.auth import require_enroller
from gaussianface.service.context import Context


async def owner_of(context: Context, face_id: str) -> str:
    """The subject who has this face. A door may ask, so do not pass the answer on unmatched."""
    return await context.service.in_database(context.collection.faces.owner, face_id)


async def face_ids_of(context: Context, subject_id: str) -> list[str]:
    """Oldest first. A door may ask, so call it only for a subject who has just matched."""
    return await context.service.in_database(context.collection.faces.ids_of, subject_id)


async def faces_after(
    context: Context, face_id: str, limit: int, among: Sequence[str] | None = None
) -> list[OwnedFace]:
    """The next faces in the order of their ids. With `among`, only those that have these ids."""
    return await as_admin(context, context.collection.faces.after, face_id, limit, among)


async def list_faces(
    context: Context, subject_id: str | None, offset: int, limit: int
) -> tuple[list[OwnedFace], int]:
    """Some faces of one subject or of all, and how many there are altogether."""
    return await as_admin(context, context.collection.faces.page, subject_id, offset, limit)


async def delete_faces(context: Context, face_ids: Sequence[str]) -> list[OwnedFace]:
    """Delete those of the faces that exist, and return them. Their subjects stay."""
    return await as_admin(context, context.collection.faces.delete, context.caller.name, face_ids)


async def delete_all_faces(context: Context, subject_id: str | None) -> int:
    """Delete the faces of one subject, or of all, and count them. The subjects stay."""
    delete = context.collection.faces.delete_all
    return await as_admin(context, delete, context.caller.name, subject_id)


async def subject_ids(context: Context) -> list[str]:
    return await as_admin(context, context.collection.faces.subject_ids)


async def add_subject(context: Context, subject_id: str) -> bool:
    """Create a subject without a face. Returns False if the id is taken."""
    require_enroller(context.caller)
    add = context.collection.faces.add_subject
    return await context.service.in_admin_thread(add, context.caller.name, subject_id)


async def delete_all_subjects(context: Context) -> int:
    return await as_admin(context, context.collection.faces.delete_subjects, context.caller.name)


async def rename_subject(context: Context, old_id: str, new_id: str) -> None:
    """If `new_id` is taken, the two subjects are merged, provided that their faces match."""
    renaming = await as_admin(context, context.collection.renamer.prepare, old_id, new_id)
    if merge := renaming.merge:
        shape = await probe_shape(context, merge.model)
        gallery, fmr = context.collection.gallery, compatibility_fmr(context)
        await as_admin(context, merge.require_one_person, gallery, shape, fmr)
    await as_admin(context, context.collection.renamer.rename, context.caller.name, renaming)
