"""What an admin can do with a collection's subjects, invitations and audit trail."""

from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any, TypeVar

from gaussianface.access import audit_csv
from gaussianface.access.audit import AuditFilter
from gaussianface.ids import clean_id
from gaussianface.people.admin import SubjectFilter
from gaussianface.people.details import Details, parse_details
from gaussianface.results.collections import ErasureList
from gaussianface.results.invitations import InvitationPage
from gaussianface.results.keys import TrailKeyList
from gaussianface.results.subjects import AuditPage, Subject, SubjectPage, SubjectRecord
from gaussianface.service.auth import require_admin
from gaussianface.service.context import Context
from gaussianface.times import parse_time

Value = TypeVar("Value")


async def list_subjects(
    context: Context, limit: int = 100, cursor: int | None = None, **filters: Any
) -> SubjectPage:
    """In the order of enrolment. `filters` are the fields of `SubjectFilter`."""
    for name in ("group", "badge"):
        if filters.get(name) is not None:
            filters[name] = clean_id(filters[name], name)
    page = context.collection.admin.page
    return await as_admin(context, page, SubjectFilter(**filters), limit, cursor)


async def get_subject(context: Context, subject_id: str) -> Subject:
    return await as_admin(context, context.collection.admin.subject, subject_id)


async def get_record(context: Context, subject_id: str) -> SubjectRecord:
    return await as_admin(context, context.collection.admin.record, subject_id)


async def update_subject(context: Context, subject_id: str, details: Details) -> Subject:
    update, columns = context.collection.admin.update, _columns(context, details)
    return await as_admin(context, update, context.caller.name, subject_id, columns)


async def put_subject(context: Context, subject_id: str, details: Details) -> tuple[Subject, bool]:
    """Also returns whether the subject is new."""
    put, columns = context.collection.admin.put, _columns(context, details)
    return await as_admin(context, put, context.caller.name, subject_id, columns)


async def delete_subject(context: Context, subject_id: str, erase_trail: bool = False) -> None:
    delete = context.collection.eraser.delete
    await as_admin(context, delete, context.caller.name, subject_id, erase_trail)


async def erase_trail(context: Context, subject_id: str) -> None:
    await as_admin(context, context.collection.eraser.erase_trail, context.caller.name, subject_id)


async def delete_face(
    context: Context, subject_id: str, face_id: str, keep_subject: bool = False
) -> None:
    delete, key = context.collection.eraser.delete_face, context.caller.name
    await as_admin(context, delete, key, subject_id, face_id, keep_subject)


async def unlock(context: Context, subject_id: str) -> None:
    await as_admin(context, context.collection.admin.unlock, context.caller.name, subject_id)


async def list_erasures(context: Context, subject_id: str) -> ErasureList:
    receipts = context.collection.eraser.receipts
    return ErasureList(erasures=await as_admin(context, receipts, clean_id(subject_id)))


async def list_invitations(
    context: Context, subject_id: str | None, limit: int, cursor: int | None
) -> InvitationPage:
    subject_id = None if subject_id is None else clean_id(subject_id)
    return await as_admin(context, context.collection.invitations.page, subject_id, limit, cursor)


async def cancel_invitation(context: Context, invitation_id: str) -> None:
    cancel = context.collection.invitations.cancel
    await as_admin(context, cancel, context.caller.name, invitation_id)


async def read_trail(
    context: Context, limit: int = 100, cursor: int | None = None, **filters: Any
) -> AuditPage:
    """Newest first. `filters` are the fields of `AuditFilter`, as a caller writes them."""
    chosen = _audit_filter(context, filters)
    return await as_admin(context, context.collection.trail.page, chosen, limit, cursor)


async def trail_as_csv(context: Context, **filters: Any) -> AsyncIterator[bytes]:
    """Every matching entry, in pieces. Errors that can be known at the start are raised now."""
    chosen, zone = _audit_filter(context, filters), context.service.settings.zone
    read = partial(context.collection.trail.as_csv, chosen, zone)

    async def pieces(lines: bytes, cursor: int | None) -> AsyncIterator[bytes]:
        yield audit_csv.HEADER + lines
        while cursor is not None:
            await context.service.yield_to_doors()
            lines, cursor = await as_admin(context, read, cursor)
            yield lines

    return pieces(*await as_admin(context, read, None))


async def trail_keys(context: Context) -> TrailKeyList:
    with_unbound = context.caller.reaches_all_collections
    return await as_admin(context, context.collection.trail.keys, with_unbound)


async def as_admin(context: Context, call: Callable[..., Value], *arguments: Any) -> Value:
    """Refuse any key but an admin's, and run a blocking call on one of the admins' threads."""
    require_admin(context.caller)
    return await context.service.in_admin_thread(call, *arguments)


def _columns(context: Context, details: Details) -> dict[str, Any]:
    return parse_details(details, context.service.settings.zone, context.service.clock())


def _audit_filter(context: Context, filters: dict[str, Any]) -> AuditFilter:
    parsed = {name: text for name, text in filters.items() if text is not None}
    for name in parsed.keys() & {"since", "until"}:
        zone = context.service.settings.zone
        parsed[name] = parse_time(parsed[name], zone, name, end=name == "until")
    if "subject_id" in parsed:
        parsed["subject_id"] = clean_id(parsed["subject_id"])
    return AuditFilter(**parsed, with_service=context.caller.reaches_all_collections)
