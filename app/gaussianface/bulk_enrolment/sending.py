"""Send people's photos and details to the service, several people at a time."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from gaussianface.bulk_enrolment import returning
from gaussianface.bulk_enrolment.changes import ends_earlier, has_consent
from gaussianface.bulk_enrolment.plan import Person, Photo, Report
from gaussianface.client import Client, ServiceError
from gaussianface.errors import GaussianFaceError
from gaussianface.ids import face_id_of
from gaussianface.results.subjects import Enrolment, Subject

NOT_THE_ROWS_FAULT = ("unreachable", "unauthorized", "forbidden", "unavailable", "bad_reply")
NOT_WITH_A_PHOTO = ("email", "external_id")  # Enrolling does not take these.


class Sender:
    """Enrols people. The constructor checks that the service answers and the key may enrol.

    `force` adds a face that is unlike a subject's others. `replace` drops the faces that the list
    does not name, and makes a new person if the list's are unlike them.
    """

    def __init__(self, client: Client, force: bool = False, replace: bool = False) -> None:
        self._client, self._force, self._replace = client, force, replace
        self._check_service()
        card, zone = client.model(), client.whoami().time_zone
        self._model_id = card.calibrated_from or card.id  # The id that stored faces carry.
        self.zone: tzinfo = UTC if zone == "UTC" else ZoneInfo(zone)

    def subjects(self) -> dict[str, Subject]:
        """All that the key reaches, by id."""
        pages = [self._client.subjects(limit=1000)]
        while pages[-1].next is not None:
            pages.append(self._client.subjects(limit=1000, cursor=pages[-1].next))
        return {each.subject_id: each for page in pages for each in page.subjects}

    def suspend(self, leavers: Sequence[Subject], report: Report) -> None:
        for leaver in leavers:
            with self._noting_failure(leaver.subject_id, report):
                self._client.update(leaver.subject_id, suspended=True, if_uid=leaver.uid)
                report.suspended += 1

    def take_back_badges(
        self, people: Sequence[Person], subjects: Mapping[str, Subject], report: Report
    ) -> None:
        """Free the badges that the list moves between people, so that its order does not matter."""
        sound = [each for each in people if "badges" in each.details and not each.faulty]
        listed = {badge for person in sound for badge in person.details["badges"]}
        for person in sound:
            if subject := subjects.get(person.subject_id):
                own = person.details["badges"]
                kept = [badge for badge in subject.badges if badge in own or badge not in listed]
                if kept != subject.badges:
                    with self._noting_failure(person.origin, report):
                        self._client.update(subject.subject_id, badges=kept, if_uid=subject.uid)

    def send(self, people: Sequence[Person], at_once: int) -> Iterator[Report]:
        """A report for each person, in order. Raises `ServiceError` if the service is lost."""
        with ThreadPoolExecutor(at_once) as threads:
            yield from threads.map(self._send_person, people)

    def _send_person(self, person: Person) -> Report:
        report = Report()
        with self._noting_failure(person.origin, report):
            subject = self._subject(person)
            if not person.faulty:
                with self._noting_failure(person.origin, report):
                    self._send_rows(person, subject, report)
            if subject and not report.enrolled + report.unchanged + report.without_photo:
                self._send_earlier_end(person, subject, report)
            elif subject and subject.suspended and not (self._replace and report.enrolled):
                report.warnings.append(
                    f"{person.origin}: {person.subject_id} is suspended, which no list undoes."
                )
        return report

    def _send_rows(self, person: Person, subject: Subject | None, report: Report) -> None:
        photos = self._read_photos(person, report)
        overrides = self._force or self._replace
        is_new = not subject or {*photos}.isdisjoint(face.face_id for face in subject.faces)
        returning.refuse_if_gone(self._client, person, subject, self.zone, overrides and is_new)
        returning.refuse_passing_on_badge_alone(person, subject, self._replace)
        if not person.photos:
            report.warnings += returning.doubts_without_photo(person, subject)
            self._send_details(person, subject, report)
            report.without_photo += 1
            return
        self._send_photos(person, subject, photos, report)
        if report.enrolled:
            given: dict[str, Any] = dict(person.details)
            if rest := {name: given[name] for name in NOT_WITH_A_PHOTO if name in given}:
                self._client.update(person.subject_id, **rest)
        elif report.unchanged and person.details:
            self._send_details(person, subject, report)

    def _read_photos(self, person: Person, report: Report) -> dict[str, tuple[Photo, bytes]]:
        """By the id that each one's face has or would get."""
        photos = {}
        for photo in person.photos:
            with self._noting_failure(photo.origin, report):
                content = photo.path.read_bytes()
                photos[face_id_of(person.subject_id, content)] = photo, content
        return photos

    def _send_photos(
        self,
        person: Person,
        subject: Subject | None,
        photos: Mapping[str, tuple[Photo, bytes]],
        report: Report,
    ) -> None:
        faces = subject.faces if subject else []
        stored = {face.face_id for face in faces if face.readable and face.model == self._model_id}
        only_a_badge = bool(subject and subject.badge_alone and not faces)
        has_others = any(face.face_id not in photos for face in faces)
        if replacing := self._replace and (has_others or only_a_badge):
            stored.clear()
        for face_id, (photo, content) in photos.items():
            if face_id in stored:
                report.unchanged += 1
                continue
            # Replacing may make a new person, who needs all of the details.
            details = self._details(person, None if replacing else subject)
            with self._noting_failure(photo.origin, report):
                enrolment = self._client.enrol(
                    person.subject_id,
                    content,
                    force=self._force and not replacing,
                    replace=replacing,
                    **{name: v for name, v in details.items() if name not in NOT_WITH_A_PHOTO},
                )
                if replacing:  # The person's other photos join this one.
                    replacing, subject = False, self._subject(person)
                report.enrolled += 1
                report.warnings += [f"{photo.origin}: {doubt}" for doubt in _doubts(enrolment)]

    def _send_details(self, person: Person, subject: Subject | None, report: Report) -> None:
        stored = self._client.put(person.subject_id, **self._details(person, subject))
        if stored.status == "expired" and not (subject and subject.status == "expired"):
            report.warnings.append(f"{person.origin}: {_expired(person.subject_id)}")

    def _details(self, person: Person, subject: Subject | None) -> dict[str, Any]:
        """What to send. It cannot reach somebody who has been given the id meanwhile."""
        details: dict[str, Any] = dict(person.details)
        if subject and has_consent(details.get("consent"), subject, self.zone):
            del details["consent"]  # Without a time, it would move the recorded one to now.
        return details | ({"if_uid": subject.uid} if subject else {})

    def _send_earlier_end(self, person: Person, subject: Subject, report: Report) -> None:
        """Rows that failed may be somebody else's. An earlier end of access can admit nobody."""
        until, outcome = person.details.get("valid_until"), "none of their details was changed"
        if ends_earlier(person, subject, self.zone):
            self._client.update(person.subject_id, valid_until=until, if_uid=subject.uid)
            outcome = f"only valid_until was changed, to {until}"
        report.warnings.append(
            f"{person.origin}: the rows of {person.subject_id} failed, so {outcome}."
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


def _expired(subject_id: str) -> str:
    return f"the end date of {subject_id} has passed, so they will not get in."


def _doubts(enrolment: Enrolment) -> Iterator[str]:
    if enrolment.also_enrolled_as is not None:
        yield f"enrolled, but the face also matches the subject {enrolment.also_enrolled_as}."
    if "expired" in enrolment.warnings:
        yield f"enrolled, but {_expired(enrolment.subject_id)}"
    if "unlike_other_faces" in enrolment.warnings:
        yield (
            f"enrolled, but it is unlike the other faces of {enrolment.subject_id}. "
            f"If it shows somebody else, remove the face {enrolment.face_id}."
        )
