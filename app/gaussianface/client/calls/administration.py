"""Calls about keys, collections, webhooks, rates and the audit trail."""

from typing import Unpack

from gaussianface.client.calls.building import change, deletion, reading, segment
from gaussianface.client.endpoint import Endpoint
from gaussianface.client.options import (
    AuditFilters,
    AuditOptions,
    CollectionSettings,
    InCollection,
    KeyLimits,
    WebhookFilters,
)
from gaussianface.client.transport import Call
from gaussianface.ids import clean_collection_id
from gaussianface.results.collections import CollectionInfo, CollectionList
from gaussianface.results.keys import CurrentKey, KeyList, NewKey, Role
from gaussianface.results.rates import SiteRates
from gaussianface.results.subjects import AuditPage
from gaussianface.results.webhooks import NewWebhook, WebhookList, WebhookTest


class AdministrationCalls:
    @Endpoint
    def whoami(self) -> Call[CurrentKey]:
        return reading(CurrentKey.model_validate_json, "/v1/whoami")

    @Endpoint
    def create_key(self, name: str, role: Role, **limits: Unpack[KeyLimits]) -> Call[NewKey]:
        fields = {"name": name, "role": role, **limits}
        return change(NewKey.model_validate_json, "POST", "/v1/keys", fields)

    @Endpoint
    def keys(self, **options: Unpack[InCollection]) -> Call[KeyList]:
        return reading(KeyList.model_validate_json, "/v1/keys", **options)

    @Endpoint
    def revoke_key(self, key_id: str) -> Call[None]:
        return deletion(f"/v1/keys/{segment(key_id, 'key_id')}")

    @Endpoint
    def rates(self, *, fmr: float | None = None, collection: str | None = None) -> Call[SiteRates]:
        return reading(SiteRates.model_validate_json, "/v1/rates", fmr=fmr, collection=collection)

    @Endpoint
    def forget_rates(self, key: str | None = None, **options: Unpack[InCollection]) -> Call[None]:
        """Forget what the collection's doors have measured. `key`, an id or a name, picks one."""
        return deletion("/v1/rates", key=key, **options)

    @Endpoint
    def audit(self, **options: Unpack[AuditOptions]) -> Call[AuditPage]:
        return reading(AuditPage.model_validate_json, "/v1/audit", **options)

    @Endpoint
    def audit_csv(self, **filters: Unpack[AuditFilters]) -> Call[bytes]:
        """Every matching entry, as the bytes of a CSV file."""
        return Call(bytes, "GET", "/v1/audit", options=filters, accept="text/csv")

    @Endpoint
    def ledger(self) -> Call[bytes]:
        """The bytes of a file for `gaussianface import --ledger`."""
        return Call(bytes, "GET", "/v1/ledger", accept="application/jsonl")

    @Endpoint
    def create_collection(
        self, collection_id: str, **settings: Unpack[CollectionSettings]
    ) -> Call[CollectionInfo]:
        fields = {"collection_id": collection_id, **settings}
        return change(CollectionInfo.model_validate_json, "POST", "/v1/collections", fields)

    @Endpoint
    def collections(self) -> Call[CollectionList]:
        return reading(CollectionList.model_validate_json, "/v1/collections")

    @Endpoint
    def collection(self, collection_id: str) -> Call[CollectionInfo]:
        return reading(CollectionInfo.model_validate_json, _collection_path(collection_id))

    @Endpoint
    def update_collection(
        self, collection_id: str, **settings: Unpack[CollectionSettings]
    ) -> Call[CollectionInfo]:
        parse = CollectionInfo.model_validate_json
        return change(parse, "PATCH", _collection_path(collection_id), settings)

    @Endpoint
    def delete_collection(self, collection_id: str) -> Call[None]:
        return deletion(_collection_path(collection_id))

    @Endpoint
    def create_webhook(self, url: str, **filters: Unpack[WebhookFilters]) -> Call[NewWebhook]:
        parse, body = NewWebhook.model_validate_json, {"url": url, **filters}
        return Call(parse, "POST", "/v1/webhooks", body=body, repeatable=False)

    @Endpoint
    def webhooks(self) -> Call[WebhookList]:
        return reading(WebhookList.model_validate_json, "/v1/webhooks")

    @Endpoint
    def test_webhook(self, webhook_id: str) -> Call[WebhookTest]:
        """A silent receiver takes 15 seconds to fail, which is longer than the default timeout."""
        path = f"{_webhook_path(webhook_id)}/test"
        return Call(WebhookTest.model_validate_json, "POST", path, repeatable=False)

    @Endpoint
    def delete_webhook(self, webhook_id: str) -> Call[None]:
        return deletion(_webhook_path(webhook_id))


def _collection_path(collection_id: str) -> str:
    return f"/v1/collections/{clean_collection_id(collection_id)}"


def _webhook_path(webhook_id: str) -> str:
    return f"/v1/webhooks/{segment(webhook_id, 'webhook_id')}"
