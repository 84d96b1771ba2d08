"""Send people's photos to the service, several people at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from gaussianface.bulk_enrolment.plan import Person, Photo, Report
from gaussianface.client import Client, ServiceError
from gaussianface.errors import GaussianFaceError
from gaussianface.results.subjects import Enrolment
from gaussianface.subjects.ids import face_id_of

NOT_THE_ROWS_FAULT = ("unreachable", "unauthorized", "forbidden", "unavailable", "bad_reply")


class Sender:
    """Enrols people. The constructor checks that the service answers and the key may enrol."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._check_service()
        self._model_id = client.model().id

    def send(self, people: Sequence[Person], at_once: int) -> Iterator[Report]:
        """A report for each person, in order. Raises `ServiceError` if the service is lost."""
        with ThreadPoolExecutor(at_once) as threads:
            yield from threads.map(self._send_person, people)

    def _send_person(self, person: Person) -> Report:
        report, stored = Report(), None
        for photo in person.photos:
            try:
                stored = self._stored_faces(person) if stored is None else stored
                self._send_photo(person, photo, stored, report)
            except OSError as error:
                report.failures.append(f"{photo.origin}: cannot read it: {error.strerror}.")
            except GaussianFaceError as error:
                if error.code in NOT_THE_ROWS_FAULT:
                    self._check_service()
                report.failures.append(f"{photo.origin}: {error.detail} ({error.code})")
        return report

    def _send_photo(self, person: Person, photo: Photo, stored: set[str], report: Report) -> None:
        content = photo.path.read_bytes()
        if face_id_of(person.subject_id, content) in stored:
            if person.details and not report.enrolled + report.unchanged:
                self._client.update(person.subject_id, **person.details)
            report.unchanged += 1
            return
        enrolment = self._client.enrol(person.subject_id, content, **person.details)
        stored.add(enrolment.face_id)
        report.enrolled += 1
        report.warnings += [f"{photo.origin}: {doubt}" for doubt in _doubts(enrolment)]

    def _stored_faces(self, person: Person) -> set[str]:
        """The ids of the faces that need not be sent again."""
        try:
            faces = self._client.subject(person.subject_id).faces
        except ServiceError as error:
            if error.code != "not_found":
                raise
            return set()
        return {face.face_id for face in faces if face.readable and face.model == self._model_id}

    def _check_service(self) -> None:
        self._client.subjects(limit=1)


def _doubts(enrolment: Enrolment) -> Iterator[str]:
    if enrolment.also_enrolled_as is not None:
        yield f"enrolled, but the face also matches the subject {enrolment.also_enrolled_as}."
    if "unlike_other_faces" in enrolment.warnings:
        yield (
            f"enrolled, but it is unlike the other faces of {enrolment.subject_id}. "
            f"If it shows somebody else, remove the face {enrolment.face_id}."
        )
