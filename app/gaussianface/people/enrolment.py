"""Add a face to a subject, if it is good enough and is theirs."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import sqlalchemy as sa

from gaussianface.access import audit, lockout
from gaussianface.decision.policy import OWN_FACE, known_face
from gaussianface.errors import PoorQualityError, UnlikeOtherFacesError
from gaussianface.ids import face_id_of
from gaussianface.people import life_cycle
from gaussianface.people.changing import change_subject, create_subject, require_no_change
from gaussianface.people.consent import require_consent, with_consent_recorded
from gaussianface.people.details import NO_CONSENT
from gaussianface.people.invitations import close_invitations, give_invitation, take_invitation
from gaussianface.people.judging import Reading, judge_against, references_of
from gaussianface.people.references import add_reference, face_ids_of
from gaussianface.people.removal import remove, remove_faces
from gaussianface.people.search.gallery import Gallery
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results.subjects import Enrolment
from gaussianface.storage.database import now_in
from gaussianface.storage.model_registry import Model
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import SubjectRow, subject_if_any, subject_numbered
from gaussianface.storage.tables import faces, subjects

REMEDIES = {
    "small_face": "the face is too small, so move closer",
    "blurred": "it is blurred, so hold still and focus",
    "dark": "it is too dark, so add light",
    "overexposed": "it is overexposed, so use less light",
    "turned_away": "the head is turned away, so face the camera",
    "steep": "it is seen from too far above or below, so hold the camera level with the face",
    "occluded": "something covers the face, so take off any mask or dark glasses",
    "cut_off": "the photo's edge cuts the face, so show the whole head",
    "low_information": "it shows too little of who this is, so take a clearer one",
}
LEAST_INFORMATION = 0.75  # Below the warning's level, which a usable ID card's portrait may reach.

IfUnlike: TypeAlias = Literal["refuse", "force", "replace"]
"""What to do with a face that does not match the subject's others.

With `replace`, the id passes to a new person. If the face does match, it takes the others' place.
"""


class UsedInvitation(NamedTuple):
    id: str
    for_next_holder: dict[str, Any]
    """The details of the new person, if it makes one by `replace`."""


def refusals(reading: FaceTemplate) -> list[str]:
    """The face's warnings that are bad enough to stop its enrolment."""
    informative = (reading.face.quality.information or 0) >= LEAST_INFORMATION
    faults = {*reading.warnings} - ({"low_information"} if informative else set())
    return [code for code in REMEDIES if code in faults]


class Enroller:
    """`prepare` names the models, a worker reads the photo with them, and `enrol` stores it."""

    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery

    def prepare(self) -> list[Model]:
        """The served model, then the others in use, under which the face may be known already."""
        self._gallery.refresh()
        served_id = self._store.registry.served_id
        others = self._gallery.sizes().keys() - {served_id}
        with self._store.database.reading() as connection:
            return self._store.registry.loadable(connection, [served_id, *others])

    def face_id_for(self, subject_id: str, photo: bytes) -> str:
        """The photo's face id, which no other subject has. A renamed subject keeps its old ones."""
        face_id = face_id_of(subject_id, photo)
        of_others = sa.select(faces.c.id).join(subjects).where(subjects.c.id != subject_id)
        with self._store.database.reading() as connection:
            while connection.scalar(of_others.where(faces.c.id == face_id)):
                face_id = face_id_of(subject_id, face_id.encode())
        return face_id

    def enrol(
        self,
        key: str,
        subject_id: str,
        face_id: str,
        templates: Sequence[tuple[Model, FaceTemplate]],
        details: dict[str, Any],
        may_change: bool = True,
        if_unlike: IfUnlike = "refuse",
        invitation: UsedInvitation | None = None,
    ) -> Enrolment:
        """`templates` start with the served model's. `details` come from `parse_details`.

        Without `may_change`, the details of a subject who exists already must stay as they are.
        """
        model, reading = templates[0]
        if faults := [f"{REMEDIES[code]} ({code})" for code in refusals(reading)]:
            raise PoorQualityError(
                f"This photo is too poor to enrol: {'; '.join(faults)}.", "image"
            )
        self._gallery.refresh()
        readings = [Reading.of(self._gallery, *each) for each in templates]
        twin = self._twin(subject_id, readings)
        with self._store.database.writing() as connection:
            subject, now = subject_if_any(connection, subject_id), now_in(connection)
            if subject and not may_change:
                require_no_change(subject, details)
                life_cycle.require(connection, subject, "add_face")
                details = {name: details[name] for name in details.keys() & NO_CONSENT.keys()}
            unlike = self._refusal(connection, subject, face_id, readings) if subject else None
            if subject and if_unlike == "refuse" and (unlike or not may_change):
                lockout.require_unlocked(subject, now)
            if subject and if_unlike == "refuse" and unlike:
                # Otherwise an enroller could try strangers' faces until one happened to match.
                lockout.count_try(connection, subject, match=False)
                owner = None
            else:
                replacing = if_unlike == "replace"
                passes_on = bool(replacing and subject and (unlike or _unseen(connection, subject)))
                owner = _owner(connection, key, subject_id, details, passes_on, invitation)
                if replacing:
                    remove_faces(connection, key, owner, faces.c.id != face_id)
                twin_uid = twin.uid if twin else None
                add_reference(
                    self._store, connection, owner, face_id, model, reading.template, twin_uid
                )
                audit.record(connection, key, "enrol", owner, model=model.id)
                if twin:
                    audit.record(connection, key, "update", owner, "already_enrolled")
        if owner is None:
            assert unlike
            raise unlike  # After the commit, which keeps the count.
        doubts = {"already_enrolled": twin, "unlike_other_faces": if_unlike == "force" and unlike}
        warnings = [code for code in doubts if doubts[code]] + life_cycle.warnings_for(owner, now)
        return Enrolment(
            subject_id=subject_id,
            uid=owner.uid,
            face_id=face_id,
            model=model.id,
            face=reading.face,
            warnings=sorted(reading.warnings + warnings),
            also_enrolled_as=twin.id if twin else None,
        )

    def _twin(self, subject_id: str, readings: Sequence[Reading]) -> SubjectRow | None:
        """Another subject whom the face matches.

        Inactive subjects count, so that a suspended person cannot get a new id unnoticed.
        """
        policy = known_face(sum(self._gallery.sizes().values()))
        with self._store.database.reading() as connection:
            for reading in readings:
                listed = references_of(self._store, connection, reading.nearest.numbers)
                others = [each for each in listed if each.subject_id != subject_id]
                _, twin, ruling = judge_against(reading, others, policy)
                if twin and ruling.lead >= 0:  # A veto is no reason to keep quiet.
                    return subject_numbered(connection, twin.number)
        return None

    def _refusal(
        self,
        connection: sa.Connection,
        subject: SubjectRow,
        face_id: str,
        readings: Sequence[Reading],
    ) -> UnlikeOtherFacesError | None:
        """None if the subject has no face, has this very photo, or would be admitted by it."""
        known = face_ids_of(connection, subject)
        if not known or face_id in known:
            return None
        own = references_of(self._store, connection, [subject.number])
        findings = [judge_against(each, own, OWN_FACE) for each in readings]
        if any(each.ruling.match for each in findings):
            return None
        return UnlikeOtherFacesError(compared=any(each.subject for each in findings))


def _unseen(connection: sa.Connection, subject: SubjectRow) -> bool:
    """Whether the person is real, yet has no face that could show a new one to be theirs."""
    in_use = life_cycle.has_been_in_use(connection, subject)
    return in_use and not life_cycle.has_face(connection, subject)


def _owner(
    connection: sa.Connection,
    key: str,
    subject_id: str,
    details: dict[str, Any],
    passes_on: bool,
    invitation: UsedInvitation | None,
) -> SubjectRow:
    """Make or change the person who is to have the face. With `passes_on`, that is a new one."""
    if invitation:
        take_invitation(connection, invitation.id)
    subject = subject_if_any(connection, subject_id)
    if subject and passes_on:
        if details.get("consent_at") is None:
            life_cycle.require(connection, subject, "add_face")
        with_consent_recorded(connection, subject, details)  # Raises if it is out of date.
        remove(connection, key, "delete", subject)
        subject, details = None, (invitation.for_next_holder if invitation else {}) | details
    if subject:
        subject = change_subject(connection, key, subject, details)
    else:
        subject = create_subject(connection, subject_id, details)
    life_cycle.require(connection, subject, "add_face")
    require_consent(connection, subject)
    close_invitations(connection, subject, now_in(connection))
    if invitation:
        give_invitation(connection, invitation.id, subject)
    return subject
