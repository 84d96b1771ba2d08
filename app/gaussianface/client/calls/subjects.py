"""Calls that enrol, recognise, change and erase subjects."""

from typing import Any, Unpack

from gaussianface.client.calls.building import change, deletion, reading, segment
from gaussianface.client.endpoint import Endpoint
from gaussianface.client.options import (
    Changes,
    DoorOptions,
    EnrolOptions,
    InCollection,
    ListOptions,
    SameSubject,
)
from gaussianface.client.transport import Call, Image, OneOrMore, ServiceError
from gaussianface.ids import clean_groups
from gaussianface.results.collections import ErasureList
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
        if fields.get("groups") is not None:
            fields["groups"] = ",".join(_groups(fields["groups"]))
        for name, value in (fields.pop("consent", None) or {}).items():
            fields[f"consent_{name}"] = value
        return Call(parse, "POST", path, {"image": image}, fields, repeatable=False)

    @Endpoint
    def verify_subject(
        self, subject_id: str, image: OneOrMore, **options: Unpack[DoorOptions]
    ) -> Call[SubjectVerdict]:
        parse, path = SubjectVerdict.model_validate_json, _path(subject_id, "verify")
        return Call(parse, "POST", path, {"image": image}, options, repeatable=False)

    @Endpoint
    def identify(self, image: OneOrMore, **options: Unpack[DoorOptions]) -> Call[Identification]:
        parse = Identification.model_validate_json
        return Call(parse, "POST", "/v1/identify", {"image": image}, options, repeatable=False)

    @Endpoint
    def subject(self, subject_id: str, **options: Unpack[InCollection]) -> Call[Subject]:
        return reading(Subject.model_validate_json, _path(subject_id), **options)

    @Endpoint
    def subjects(self, **options: Unpack[ListOptions]) -> Call[SubjectPage]:
        return reading(SubjectPage.model_validate_json, "/v1/subjects", **options)

    @Endpoint
    def update(self, subject_id: str, **changes: Unpack[Changes]) -> Call[Subject]:
        """Change the given fields. None clears a name or a date, or withdraws consent."""
        fields = {"subject_id" if name == "new_id" else name: new for name, new in changes.items()}
        return change(Subject.model_validate_json, "PATCH", _path(subject_id), fields)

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
    def record(self, subject_id: str, **options: Unpack[InCollection]) -> Call[SubjectRecord]:
        """All that is held about a person."""
        return reading(SubjectRecord.model_validate_json, _path(subject_id, "record"), **options)

    @Endpoint
    def erase_trail(self, subject_id: str, **options: Unpack[InCollection]) -> Call[None]:
        """Take the id out of the entries of deleted people. It never deletes a subject."""
        return deletion(_path(subject_id, "trail"), **options)

    @Endpoint
    def erasures(self, subject_id: str, **options: Unpack[InCollection]) -> Call[ErasureList]:
        parse = ErasureList.model_validate_json
        return reading(parse, "/v1/erasures", subject_id=subject_id, **options)


def _path(*parts: str) -> str:
    return "/".join(["/v1/subjects", *map(segment, parts)])


def _groups(names: list[str]) -> tuple[str, ...]:
    if isinstance(names, str):  # It would be taken for a list of one-letter groups.
        raise ServiceError("invalid_request", "Give a list of names.", "groups")
    return clean_groups(names)
