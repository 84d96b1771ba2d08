"""A webhook's address and secret as stored: encrypted when a key is set.

The whole address is encrypted, since its host, path or query may hold a token.
"""

import base64
from typing import NamedTuple, Self

import sqlalchemy as sa
from cryptography.exceptions import InvalidTag

from gaussianface.events.posting import Receiver
from gaussianface.storage.encryption import UNENCRYPTED, TemplateCipher
from gaussianface.storage.tables import webhooks

UNREADABLE = (
    "Its address and secret are encrypted with a key that GAUSSIANFACE_ENCRYPTION_KEY lacks, or "
    "are damaged, so nothing is sent. Add that key and restart, or make the webhook again."
)


class StoredReceiver(NamedTuple):
    """Columns of `webhooks`. Unless `sealed_by` is empty, `url` and `secret` are in Base64."""

    id: str
    sealed_by: str
    url: str
    secret: str

    @classmethod
    def of(cls, cipher: TemplateCipher, webhook_id: str, receiver: Receiver) -> Self:
        if cipher.key_id == UNENCRYPTED:
            return cls(webhook_id, UNENCRYPTED, *receiver)
        url, secret = (
            base64.b64encode(cipher.seal(text.encode(), _place(webhook_id, column))).decode()
            for column, text in receiver._asdict().items()
        )
        return cls(webhook_id, cipher.key_id, url, secret)

    def decrypted(self, cipher: TemplateCipher) -> Receiver | None:
        """None if it needs a key that is not set, or is damaged."""
        stored = Receiver(self.url, self.secret)
        if self.sealed_by == UNENCRYPTED:
            return stored
        try:
            url, secret = (
                cipher.unseal(self.sealed_by, base64.b64decode(text), _place(self.id, column))
                for column, text in stored._asdict().items()
            )
        except (InvalidTag, KeyError, ValueError):
            return None
        return Receiver(url.decode(), secret.decode())


def read_receivers(
    connection: sa.Connection, cipher: TemplateCipher, *conditions: sa.ColumnElement[bool]
) -> dict[str, Receiver]:
    """By id, the receivers of the webhooks that meet the conditions and can be decrypted."""
    rows = connection.execute(sa.select(*webhooks.c[StoredReceiver._fields]).where(*conditions))
    found = {row.id: StoredReceiver._make(row).decrypted(cipher) for row in rows}
    return {webhook_id: receiver for webhook_id, receiver in found.items() if receiver}


def _place(webhook_id: str, column: str) -> bytes:
    """The cipher's associated data, so that a value cannot be moved to another row or column."""
    return f"webhooks/{webhook_id}/{column}".encode()
