"""Compare a person's rows with what the service holds about them."""

import math
from contextlib import suppress
from datetime import tzinfo
from typing import Any

from gaussianface.bulk_enrolment.plan import Person
from gaussianface.client.options import Consent
from gaussianface.errors import InvalidRequestError
from gaussianface.ids import face_id_of
from gaussianface.results.subjects import Subject
from gaussianface.times import parse_time

SAME_MOMENT = 0.001  # Seconds. Replies round times.


def changed_fields(person: Person, subject: Subject, zone: tzinfo) -> list[str]:
    """The columns in which the rows differ from the subject. Faulty rows can change only one."""
    if person.faulty:
        return ["valid_until"] if ends_earlier(person, subject, zone) else []
    given: dict[str, Any] = dict(person.details)
    fields = [name for name, value in given.items() if not _is_held(name, value, subject, zone)]
    stored = {face.face_id for face in subject.faces}
    return fields if face_ids_in(person) <= stored else [*fields, "photo"]


def face_ids_in(person: Person) -> set[str]:
    """The ids that the faces in the person's photos have or would get."""
    face_ids = set()
    for photo in person.photos:
        with suppress(OSError):  # Sending reports it.
            face_ids.add(face_id_of(person.subject_id, photo.path.read_bytes()))
    return face_ids


def ends_earlier(person: Person, subject: Subject, zone: tzinfo) -> bool:
    until = person.details.get("valid_until")
    end = parse_time(str(until), zone, "valid_until", end=True) if until else math.inf
    return end + SAME_MOMENT < (
        subject.valid_until.timestamp() if subject.valid_until else math.inf
    )


def has_consent(given: Consent | None, subject: Subject, zone: tzinfo) -> bool:
    """Whether the consent in the rows is the one that is recorded."""
    stored = subject.consent
    if not given or not stored or given["method"] != stored.method:
        return False
    if given.get("notice") not in (None, stored.notice):
        return False
    given_at = given.get("given_at")
    return not given_at or _is_at(stored.given_at.timestamp(), str(given_at), zone, end=False)


def _is_held(name: str, value: Any, subject: Subject, zone: tzinfo) -> bool:
    held = getattr(subject, name)
    if name == "consent":
        return has_consent(value, subject, zone)
    if name in ("valid_from", "valid_until"):
        return held is not None and _is_at(held.timestamp(), value, zone, end=name == "valid_until")
    return {*value} == {*held} if isinstance(value, list) else " ".join(value.split()) == held


def _is_at(seconds: float, text: str, zone: tzinfo, *, end: bool) -> bool:
    try:
        return abs(parse_time(text, zone, "date", end=end) - seconds) < SAME_MOMENT
    except InvalidRequestError:
        return False
