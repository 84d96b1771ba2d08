"""Calls that enrol, recognise, change and erase subjects."""

from typing import Any, Unpack

from gaussianface.client.calls.building import change, deletion, reading, segment
from gaussianface.client.endpoint import Endpoint
from gaussianface.client.options import (
    DoorOptions,
    EnrolOptions,
    InCollection,
    InvitationOptions,
    ListOptions,
    SameSubject,
    SubjectChanges,
    SubjectTryOptions,
)
from gaussianface.client.transport import Call, Image, OneOrMore, ServiceError
from gaussianface.ids import clean_badges, clean_groups
from gaussianface.results.collections import ErasureList
from gaussianface.results.invitations import InvitationPage
from gaussianface.results.subjects import (
    Enrolment,
    Identification,
    Subject,
    SubjectPage,
    SubjectRecord,
    SubjectVerdict,
)


class SubjectCalls:
    @Endpoint
    def enrol(
        self, subject_id: str, image: Image, **details: Unpack[EnrolOptions]
    ) -> Call[Enrolment]:
        parse, path = Enrolment.model_validate_json, _path(subject_id, "faces")
        fields: dict[str, Any] = {**details}
        for name, clean in (("groups", clean_groups), ("badges", clean_badges)):
            if isinstance(fields.get(name), str):  # It would be taken for a list of letters.
                raise ServiceError("invalid_request", "Give a list.", name)
            if fields.get(name) is not None:
                fields[name] = ",".join(clean(fields[name]))
        for name, value in (fields.pop("consent", None) or {}).items():
            fields[f"consent_{name}"] = value
        return Call(parse, "POST", path, {"image": image}, fields, repeatable=False)

    @Endpoint
    def verify_subject(
        self, subject_id: str, image: OneOrMore, **options: Unpack[SubjectTryOptions]
    ) -> Call[SubjectVerdict]:
        parse, path = SubjectVerdict.model_validate_json, _path(subject_id, "verify")
        return Call(parse, "POST", path, {"image": image}, options, repeatable=False)

    @Endpoint
    def identify(self, image: OneOrMore, **options: Unpack[DoorOptions]) -> Call[Identification]:
        parse = Identification.model_validate_json
        return Call(parse, "POST", "/v1/identify", {"image": image}, options, repeatable=False)

    @Endpoint
    def subject(self, subject_id: str, **options: Unpack[SameSubject]) -> Call[Subject]:
        return reading(Subject.model_validate_json, _path(subject_id), **options)

    @Endpoint
    def subjects(self, **options: Unpack[ListOptions]) -> Call[SubjectPage]:
        return reading(SubjectPage.model_validate_json, "/v1/subjects", **options)

    @Endpoint
    def put(self, subject_id: str, **changes: Unpack[SubjectChanges]) -> Call[Subject]:
        """Create a person, who needs no face. If the id is taken, do as `update` does."""
        return _changing("PUT", subject_id, changes)

    @Endpoint
    def update(self, subject_id: str, **changes: Unpack[SubjectChanges]) -> Call[Subject]:
        """Change the given fields. None clears a value, or withdraws consent."""
        return _changing("PATCH", subject_id, changes)

    @Endpoint
    def unlock(self, subject_id: str, **options: Unpack[SameSubject]) -> Call[None]:
        return deletion(_path(subject_id, "lock"), **options)

    @Endpoint
    def delete(
        self, subject_id: str, *, erase_trail: bool = False, **options: Unpack[SameSubject]
    ) -> Call[None]:
        return deletion(_path(subject_id), erase_trail=erase_trail, **options)

    @Endpoint
    def delete_face(
        self,
        subject_id: str,
        face_id: str,
        *,
        keep_subject: bool | None = None,
        **options: Unpack[SameSubject],
    ) -> Call[None]:
        return deletion(_path(subject_id, "faces", face_id), keep_subject=keep_subject, **options)

    @Endpoint
    def record(self, subject_id: str, **options: Unpack[SameSubject]) -> Call[SubjectRecord]:
        """All that is held about a person."""
        return reading(SubjectRecord.model_validate_json, _path(subject_id, "record"), **options)

    @Endpoint
    def erase_trail(self, subject_id: str, **options: Unpack[SameSubject]) -> Call[None]:
        """Take the id out of the entries of deleted people. It never deletes a subject."""
        return deletion(_path(subject_id, "trail"), **options)

    @Endpoint
    def erasures(self, subject_id: str, **options: Unpack[InCollection]) -> Call[ErasureList]:
        parse = ErasureList.model_validate_json
        return reading(parse, "/v1/erasures", subject_id=subject_id, **options)

    @Endpoint
    def invitations(self, **options: Unpack[InvitationOptions]) -> Call[InvitationPage]:
        return reading(InvitationPage.model_validate_json, "/v1/invitations", **options)

    @Endpoint
    def cancel_invitation(self, invitation_id: str, **options: Unpack[InCollection]) -> Call[None]:
        return deletion(f"/v1/invitations/{segment(invitation_id, 'invitation_id')}", **options)


def _path(*parts: str) -> str:
    return "/".join(["/v1/subjects", *map(segment, parts)])


def _changing(method: str, subject_id: str, changes: SubjectChanges) -> Call[Subject]:
    fields = {"subject_id" if name == "new_id" else name: new for name, new in changes.items()}
    return change(Subject.model_validate_json, method, _path(subject_id), fields)
