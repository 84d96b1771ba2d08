"""Templates as stored: little-endian float32, under AES-256-GCM when a key is set."""

import hashlib
import os
import zlib
from typing import Any

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from gaussianface.arrays import Floats
from gaussianface.errors import SettingsError, UnavailableError
from gaussianface.storage.faces import FaceRow

LEAST_KEY_LENGTH, NONCE_BYTES, MOST_TEMPLATE_BYTES = 32, 12, 16_000
UNENCRYPTED = ""
LARGEST_VALUE = 1e6  # No method comes near it; a flipped exponent bit goes far beyond.


class TemplateCipher:
    """Encrypts with the first of the comma-separated keys, and decrypts with any of them."""

    def __init__(self, keys: str) -> None:
        secrets = [key.strip().encode() for key in keys.split(",")] if keys else []
        if any(len(secret) < LEAST_KEY_LENGTH for secret in secrets):
            raise SettingsError(
                f"Each key needs {LEAST_KEY_LENGTH} random characters; "
                "`openssl rand -hex 32` makes one.",
                "GAUSSIANFACE_ENCRYPTION_KEY",
            )
        self._ciphers = {
            _derive(secret, b"name").hex()[:16]: AESGCM(_derive(secret, b"key"))
            for secret in secrets
        }
        self.key_id = next(iter(self._ciphers), UNENCRYPTED)

    def encrypt(
        self, template: Floats, subject_id: str, face_id: str, model: str
    ) -> dict[str, Any]:
        """The columns `sealed_by`, `template` and `checksum` of `faces`."""
        content = template.astype("<f4").tobytes()
        if len(content) > MOST_TEMPLATE_BYTES:
            raise UnavailableError("This bundle's templates are too large to store.")
        content = self.seal(content, _place(subject_id, face_id, model))
        return {"sealed_by": self.key_id, "template": content, "checksum": zlib.crc32(content)}

    def decrypt(self, face: FaceRow) -> Floats | None:
        """The face's template.

        None if it is damaged, was moved from another subject, or needs a key that is not set.
        """
        content = face.template
        try:
            if face.sealed_by != UNENCRYPTED:
                place = _place(face.subject_id, face.id, face.model)
                content = self.unseal(face.sealed_by, content, place)
            elif face.checksum not in (None, zlib.crc32(content)):
                return None
            template = np.frombuffer(content, "<f4")
            # Without a checksum, only absurd values show damage. They could match everybody.
            sound = face.checksum is not None or np.abs(template).max() < LARGEST_VALUE
        except (InvalidTag, KeyError, TypeError, ValueError):
            return None
        return template if sound else None

    def seal(self, content: bytes, place: bytes) -> bytes:
        """Encrypt with the key `key_id`, if there is one. `place` says where the bytes belong."""
        if self.key_id == UNENCRYPTED:
            return content
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._ciphers[self.key_id].encrypt(nonce, content, place)

    def unseal(self, key_id: str, sealed: bytes, place: bytes) -> bytes:
        """Raises `KeyError` if that key is not set, and `InvalidTag` for damaged or moved bytes."""
        if key_id == UNENCRYPTED:
            return sealed
        return self._ciphers[key_id].decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], place)

    def has(self, key_id: str) -> bool:
        """Whether templates with this `sealed_by` can be read."""
        return key_id == UNENCRYPTED or key_id in self._ciphers


def _derive(secret: bytes, purpose: bytes) -> bytes:
    return hashlib.blake2b(secret, digest_size=32, person=purpose).digest()


def _place(subject_id: str, face_id: str, model: str) -> bytes:
    """The cipher's associated data, so that a template cannot be moved to another subject."""
    return "\n".join((subject_id, face_id, model)).encode()
