"""A `Call` for each route, which the blocking and the async client both send."""

from typing import Any
from urllib.parse import quote

from gaussianface.client.transport import Call, Image, OneOrMore, ServiceError
from gaussianface.ids import clean_collection_id, clean_groups, clean_id
from gaussianface.results import Face, Liveness, ModelCard, Verdict
from gaussianface.results.base import Result
from gaussianface.results.challenges import Challenge, FrameReply, NewChallenge
from gaussianface.results.collections import CollectionInfo, CollectionList, ErasureList
from gaussianface.results.keys import CurrentKey, KeyList, NewKey
from gaussianface.results.rates import SiteRates
from gaussianface.results.subjects import (
    AuditPage,
    Enrolment,
    Identification,
    Subject,
    SubjectPage,
    SubjectRecord,
    SubjectVerdict,
)
from gaussianface.results.webhooks import NewWebhook, WebhookList, WebhookTest

MODEL = Call(ModelCard.model_validate_json, "GET", "/v1/model")
WHOAMI = Call(CurrentKey.model_validate_json, "GET", "/v1/whoami")
WEBHOOKS = Call(WebhookList.model_validate_json, "GET", "/v1/webhooks")
COLLECTIONS = Call(CollectionList.model_validate_json, "GET", "/v1/collections")
LEDGER = Call(bytes, "GET", "/v1/ledger", accept="application/jsonl")
IN_THE_ADDRESS = ("collection", "if_created_at")  # Even where the other fields are in the body.


class _Detected(Result):
    faces: list[Face]


def detect(image: Image) -> Call[list[Face]]:
    def parse(reply: bytes) -> list[Face]:
        return _Detected.model_validate_json(reply).faces

    return Call(parse, "POST", "/v1/detect", {"image": image})


def verify(a: Image, b: Image, **options: Any) -> Call[Verdict]:
    images = {"image_a": a, "image_b": b}
    return Call(Verdict.model_validate_json, "POST", "/v1/verify", images, options)


def liveness(image: OneOrMore, **options: Any) -> Call[Liveness]:
    return Call(Liveness.model_validate_json, "POST", "/v1/liveness", {"image": image}, options)


def enrol(subject_id: str, image: Image, **details: Any) -> Call[Enrolment]:
    parse, path = Enrolment.model_validate_json, _path(subject_id, "faces")
    if details.get("groups") is not None:
        details["groups"] = ",".join(_groups(details["groups"]))
    for name, value in (details.pop("consent", None) or {}).items():
        details[f"consent_{name}"] = value
    return Call(parse, "POST", path, {"image": image}, details, repeatable=False)


def verify_subject(subject_id: str, image: OneOrMore, **options: Any) -> Call[SubjectVerdict]:
    parse, path = SubjectVerdict.model_validate_json, _path(subject_id, "verify")
    return Call(parse, "POST", path, {"image": image}, options, repeatable=False)


def identify(image: OneOrMore, **options: Any) -> Call[Identification]:
    parse = Identification.model_validate_json
    return Call(parse, "POST", "/v1/identify", {"image": image}, options, repeatable=False)


def create_challenge(**fields: Any) -> Call[NewChallenge]:
    parse, path = NewChallenge.model_validate_json, "/v1/challenges"
    if fields.get("reference") is not None:  # A None is sent, so that the service can refuse it.
        images = {"reference": fields.pop("reference")}
        return Call(parse, "POST", path, images, fields, repeatable=False)
    options = _take_options(fields)
    return Call(parse, "POST", path, options=options, body=fields, repeatable=False)


def send_frame(challenge: NewChallenge, frame: Image, **options: Any) -> Call[FrameReply]:
    parse, path = FrameReply.model_validate_json, _challenge_path(challenge.challenge_id)
    return Call(parse, "POST", f"{path}/frames", {"image": frame}, options, token=challenge.token)


def challenge(challenge_id: str, **options: Any) -> Call[Challenge]:
    return Call(
        Challenge.model_validate_json, "GET", _challenge_path(challenge_id), options=options
    )


def delete_challenge(challenge_id: str, **options: Any) -> Call[None]:
    path = _challenge_path(challenge_id)
    return Call(lambda _: None, "DELETE", path, options=options, repeatable=False)


def subject(subject_id: str, **options: Any) -> Call[Subject]:
    return Call(Subject.model_validate_json, "GET", _path(subject_id), options=options)


def record(subject_id: str, **options: Any) -> Call[SubjectRecord]:
    parse = SubjectRecord.model_validate_json
    return Call(parse, "GET", _path(subject_id, "record"), options=options)


def erasures(**options: Any) -> Call[ErasureList]:
    return Call(ErasureList.model_validate_json, "GET", "/v1/erasures", options=options)


def subjects(**options: Any) -> Call[SubjectPage]:
    return Call(SubjectPage.model_validate_json, "GET", "/v1/subjects", options=options)


def update(subject_id: str, changes: dict[str, Any]) -> Call[Subject]:
    parse, options = Subject.model_validate_json, _take_options(changes)
    if "new_id" in changes:
        changes["subject_id"] = changes.pop("new_id")
    return Call(parse, "PATCH", _path(subject_id), options=options, body=changes, repeatable=False)


def rates(**options: Any) -> Call[SiteRates]:
    return Call(SiteRates.model_validate_json, "GET", "/v1/rates", options=options)


def audit(**filters: Any) -> Call[AuditPage]:
    return Call(AuditPage.model_validate_json, "GET", "/v1/audit", options=filters)


def audit_csv(**filters: Any) -> Call[bytes]:
    return Call(bytes, "GET", "/v1/audit", options=filters, accept="text/csv")


def create_key(**fields: Any) -> Call[NewKey]:
    parse, options = NewKey.model_validate_json, _take_options(fields)
    return Call(parse, "POST", "/v1/keys", options=options, body=fields, repeatable=False)


def keys(**options: Any) -> Call[KeyList]:
    return Call(KeyList.model_validate_json, "GET", "/v1/keys", options=options)


def create_collection(**fields: Any) -> Call[CollectionInfo]:
    parse = CollectionInfo.model_validate_json
    return Call(parse, "POST", "/v1/collections", body=fields, repeatable=False)


def collection(collection_id: str) -> Call[CollectionInfo]:
    return Call(CollectionInfo.model_validate_json, "GET", _collection_path(collection_id))


def update_collection(collection_id: str, **settings: Any) -> Call[CollectionInfo]:
    parse = CollectionInfo.model_validate_json
    return Call(parse, "PATCH", _collection_path(collection_id), body=settings, repeatable=False)


def delete_collection(collection_id: str) -> Call[None]:
    return Call(lambda _: None, "DELETE", _collection_path(collection_id), repeatable=False)


def revoke_key(key_id: str) -> Call[None]:
    path = f"/v1/keys/{quote(clean_id(key_id, 'key_id'), safe='')}"
    return Call(lambda _: None, "DELETE", path, repeatable=False)


def delete(subject_id: str, *below: str, **options: Any) -> Call[None]:
    path = _path(subject_id, *below)
    return Call(lambda _: None, "DELETE", path, options=options, repeatable=False)


def create_webhook(**fields: Any) -> Call[NewWebhook]:
    parse = NewWebhook.model_validate_json
    return Call(parse, "POST", "/v1/webhooks", body=fields, repeatable=False)


def test_webhook(webhook_id: str) -> Call[WebhookTest]:
    path = f"{_webhook_path(webhook_id)}/test"
    return Call(WebhookTest.model_validate_json, "POST", path, repeatable=False)


def delete_webhook(webhook_id: str) -> Call[None]:
    return Call(lambda _: None, "DELETE", _webhook_path(webhook_id), repeatable=False)


def _webhook_path(webhook_id: str) -> str:
    return f"/v1/webhooks/{quote(clean_id(webhook_id, 'webhook_id'), safe='')}"


def _path(*parts: str) -> str:
    """A subject's URL path. An id such as '..' is refused, since it would name another route."""
    return "/".join(["/v1/subjects", *(quote(clean_id(part), safe="") for part in parts)])


def _challenge_path(challenge_id: str) -> str:
    return f"/v1/challenges/{quote(clean_id(challenge_id, 'challenge_id'), safe='')}"


def _collection_path(collection_id: str) -> str:
    return f"/v1/collections/{clean_collection_id(collection_id)}"


def _take_options(fields: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the fields that go in the query string."""
    return {name: fields.pop(name) for name in IN_THE_ADDRESS if name in fields}


def _groups(names: list[str]) -> tuple[str, ...]:
    if isinstance(names, str):  # It would be taken for a list of one-letter groups.
        raise ServiceError("invalid_request", "Give a list of names.", "groups")
    return clean_groups(names)
