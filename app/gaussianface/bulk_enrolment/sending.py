"""Send people's photos to the service, several people at a time."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC
from zoneinfo import ZoneInfo

from gaussianface.bulk_enrolment.plan import Person, Photo, Report
from gaussianface.client import Client, ServiceError
from gaussianface.errors import ConsentRequiredError, GaussianFaceError
from gaussianface.ids import face_id_of
from gaussianface.results.subjects import Enrolment, Subject
from gaussianface.times import parse_time

NOT_THE_ROWS_FAULT = ("unreachable", "unauthorized", "forbidden", "unavailable", "bad_reply")


class Sender:
    """Enrols people. The constructor checks that the service answers and the key may enrol.

    `force` adds a face that is unlike a subject's others. `replace` drops the faces that the list
    does not name.
    """

    def __init__(self, client: Client, force: bool = False, replace: bool = False) -> None:
        self._client, self._force, self._replace = client, force, replace
        self._check_service()
        card, zone = client.model(), client.whoami().time_zone
        self._model_id = card.calibrated_from or card.id  # The id that stored faces carry.
        self._zone = UTC if zone == "UTC" else ZoneInfo(zone)

    def send(self, people: Sequence[Person], at_once: int) -> Iterator[Report]:
        """A report for each person, in order. Raises `ServiceError` if the service is lost."""
        with ThreadPoolExecutor(at_once) as threads:
            yield from threads.map(self._send_person, people)

    def _send_person(self, person: Person) -> Report:
        report = Report()
        with self._noting_failure(person.origin, report):
            subject = self._subject(person)
            if subject:
                self._refuse_if_withdrawn(person, subject)
                person = _without_recorded_consent(person, subject)
            self._send_photos(person, subject, report)
            if person.details and subject and not report.enrolled:
                self._send_details(person, subject, report)
        return report

    def _refuse_if_withdrawn(self, person: Person, subject: Subject) -> None:
        """A list that is older than a withdrawal of consent must not enrol the face again."""
        if subject.faces or subject.consent:
            return
        given_at = consent.get("given_at") if (consent := person.details.get("consent")) else None
        since = subject.created_at.timestamp()
        if given_at:
            since = max(since, parse_time(str(given_at), self._zone, "consent", end=False))
        for entry in self._client.erasures(person.subject_id).erasures:
            if entry.kind == "consent_withdrawn" and entry.time.timestamp() > since:
                raise ConsentRequiredError(
                    f"{person.subject_id} withdrew consent at {entry.time:%Y-%m-%d %H:%M} UTC. "
                    "If they have consented again, put the later time in consent_given_at."
                )

    def _send_photos(self, person: Person, subject: Subject | None, report: Report) -> None:
        photos: list[tuple[Photo, bytes, str]] = []
        for photo in person.photos:
            with self._noting_failure(photo.origin, report):
                content = photo.path.read_bytes()
                photos.append((photo, content, face_id_of(person.subject_id, content)))
        faces = subject.faces if subject else []
        stored = {face.face_id for face in faces if face.readable and face.model == self._model_id}
        listed = {face_id for _, _, face_id in photos}
        if replacing := self._replace and any(face.face_id not in listed for face in faces):
            stored.clear()
        for photo, content, face_id in photos:
            if face_id in stored:
                report.unchanged += 1
                continue
            with self._noting_failure(photo.origin, report):
                enrolment = self._client.enrol(
                    person.subject_id,
                    content,
                    force=self._force and not replacing,
                    replace=replacing,
                    **person.details,
                )
                replacing = False  # The person's other photos join this one.
                stored.add(enrolment.face_id)
                report.enrolled += 1
                report.warnings += [f"{photo.origin}: {doubt}" for doubt in _doubts(enrolment)]

    def _send_details(self, person: Person, subject: Subject, report: Report) -> None:
        """Set the details of a subject for whom no photo was sent, or none was accepted.

        Unless one of the photos is enrolled already, the row may be somebody else's under a reused
        id. Then only an earlier end of access is set, since that can admit nobody.
        """
        if report.unchanged:
            self._client.update(person.subject_id, **person.details)
            return
        until, outcome = person.details.get("valid_until"), "none of their details was changed"
        end = parse_time(str(until), self._zone, "valid_until", end=True) if until else math.inf
        if end < (subject.valid_until.timestamp() if subject.valid_until else math.inf):
            self._client.update(person.subject_id, valid_until=until)
            outcome = f"only valid_until was changed, to {until}"
        report.warnings.append(
            f"{person.origin}: no photo of {person.subject_id} was accepted, so {outcome}."
        )

    def _subject(self, person: Person) -> Subject | None:
        try:
            return self._client.subject(person.subject_id)
        except ServiceError as error:
            if error.code != "not_found":
                raise
            return None

    @contextmanager
    def _noting_failure(self, origin: str, report: Report) -> Iterator[None]:
        """Report a failure and go on, unless the service itself is lost."""
        try:
            yield
        except OSError as error:
            report.failures.append(f"{origin}: cannot read it: {error.strerror}.")
        except GaussianFaceError as error:
            if error.code in NOT_THE_ROWS_FAULT:
                self._check_service()
            report.failures.append(f"{origin}: {error.detail} ({error.code})")

    def _check_service(self) -> None:
        self._client.subjects(limit=1)


def _without_recorded_consent(person: Person, subject: Subject) -> Person:
    """Sending the same consent again without its time would move that time to now."""
    given, stored = person.details.get("consent"), subject.consent
    if not given or not stored or given.get("given_at") or given["method"] != stored.method:
        return person
    if given.get("notice") not in (None, stored.notice):
        return person
    details = person.details.copy()
    del details["consent"]
    return dataclasses.replace(person, details=details)


def _doubts(enrolment: Enrolment) -> Iterator[str]:
    if enrolment.also_enrolled_as is not None:
        yield f"enrolled, but the face also matches the subject {enrolment.also_enrolled_as}."
    if "unlike_other_faces" in enrolment.warnings:
        yield (
            f"enrolled, but it is unlike the other faces of {enrolment.subject_id}. "
            f"If it shows somebody else, remove the face {enrolment.face_id}."
        )
