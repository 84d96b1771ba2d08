"""Keep an old list from bringing back somebody who was erased, withdrew consent or left."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo

from gaussianface.bulk_enrolment.changes import face_ids_in
from gaussianface.bulk_enrolment.plan import Person, Report
from gaussianface.client import Client, ServiceError
from gaussianface.errors import ConflictError, ConsentRequiredError, ForbiddenError
from gaussianface.results.subjects import Subject
from gaussianface.times import parse_time

LATER_CONSENT = "put the later time of their new consent in consent_given_at"


def refuse_if_gone(
    client: Client, person: Person, subject: Subject | None, zone: tzinfo, overrides: bool
) -> None:
    """`overrides` says that the rows' photos would be taken even if they showed somebody else."""
    if subject and (withdrawn_at := subject.consent_withdrawn_at):
        if not _consented_after(withdrawn_at, person, zone):
            raise ConsentRequiredError(
                f"{person.subject_id} withdrew consent at {withdrawn_at:%Y-%m-%d %H:%M:%S} UTC. "
                f"If they have consented again, {LATER_CONSENT}."
            )
        return
    # If the id has a new holder with a face, the service compares the photo with theirs.
    if subject and not (person.photos and (overrides or not subject.faces)):
        return
    # `replace` deletes an id's last holder too, and that alone is no erasure.
    kinds = ("trail_erased",) if subject and subject.faces else ("trail_erased", "deleted")
    erased_at = max(_times_of(kinds, client, person.subject_id), default=None)
    if erased_at and not _consented_after(erased_at, person, zone):
        raise ConsentRequiredError(
            f"{person.subject_id} was erased at {erased_at:%Y-%m-%d %H:%M:%S} UTC, so take this "
            f"row out. If they are back, or the id is now somebody else's, {LATER_CONSENT}, or "
            "enrol them once in the console."
        )


def refuse_former_ids(
    people: Sequence[Person], subjects: Mapping[str, Subject], report: Report
) -> None:
    """Made again under an id that they once had, somebody would escape a suspension or withdrawal.

    Only another name, with none of their photos, shows that a row is for the id's next holder.
    """
    new = {each.subject_id: each for each in people if each.subject_id not in subjects}
    for subject in subjects.values():
        for person in filter(None, map(new.get, subject.former_ids)):
            stored, other = {f.face_id for f in subject.faces}, _is_named_otherwise(person, subject)
            if not person.faulty and (not other or stored & face_ids_in(person)):
                person.faulty = True
                report.failures.append(
                    f"{person.origin}: the id {person.subject_id} was changed to "
                    f"{subject.subject_id}, so correct this row. If it is for somebody else, add "
                    "them once in the console."
                )


def refuse_passing_on_badge_alone(person: Person, subject: Subject | None, replace: bool) -> None:
    """Unless a photo settles who the row is for, the id's next holder would need no face."""
    if not (subject and subject.badge_alone) or (person.photos and (subject.faces or replace)):
        return
    external_ids = {person.details.get("external_id"), subject.external_id} - {None}
    if _is_named_otherwise(person, subject) or len(external_ids) > 1:
        raise ConflictError(
            f"{person.subject_id} passes by badge alone, and this row has another name or "
            "external id. If that is somebody else, delete the subject. If not, change it in the "
            "console."
        )


def doubts_without_photo(person: Person, subject: Subject | None) -> list[str]:
    """With no photo, only the name can show that a row is for an id's next holder.

    Raises if the row could then let a leaver's face in again.
    """
    if not (subject and subject.faces and _is_named_otherwise(person, subject)):
        return []
    name = person.details["name"]
    fact = f"{person.subject_id} has the face of {subject.name}, and this row is for {name}."
    advice = "If that is somebody else, delete the subject, or give a photo and --replace."
    if subject.status == "expired":
        raise ConflictError(f"{fact} {advice} If not, give their photo.")
    return [f"{person.origin}: {fact} The name was changed. {advice}"]


def _times_of(kinds: tuple[str, ...], client: Client, subject_id: str) -> list[datetime]:
    try:
        return [each.time for each in client.erasures(subject_id).erasures if each.kind in kinds]
    except ServiceError as error:
        if error.code != "forbidden":
            raise
        raise ForbiddenError(
            f"A key with groups cannot see whether {subject_id} was erased, so it cannot enrol "
            "them from a list. Use an admin's key without groups."
        ) from None


def _consented_after(moment: datetime, person: Person, zone: tzinfo) -> bool:
    """A plain yes does not count, since it may have stood in the list all along."""
    given_at = consent.get("given_at") if (consent := person.details.get("consent")) else None
    if not given_at:
        return False
    return parse_time(str(given_at), zone, "consent", end=False) > moment.timestamp()


def _is_named_otherwise(person: Person, subject: Subject) -> bool:
    name = person.details.get("name")
    return bool(name and subject.name and _words(name) != _words(subject.name))


def _words(name: str) -> set[str]:
    return set(re.findall(r"\w+", name.casefold()))
