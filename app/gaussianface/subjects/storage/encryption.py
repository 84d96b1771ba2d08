"""Templates as stored: little-endian float32, under AES-256-GCM when a key is set."""

import hashlib
import os
from typing import Any

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from gaussianface.arrays import Floats
from gaussianface.errors import SettingsError, UnavailableError

LEAST_KEY_LENGTH, NONCE_BYTES, MOST_TEMPLATE_BYTES = 32, 12, 16_000
UNENCRYPTED = ""


class TemplateCipher:
    """The first key seals, and all of them open."""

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
        """The columns `sealed_by` and `template`."""
        content = template.astype("<f4").tobytes()
        if len(content) > MOST_TEMPLATE_BYTES:
            raise UnavailableError("This bundle's templates are too large to store.")
        if self.key_id != UNENCRYPTED:
            nonce, place = os.urandom(NONCE_BYTES), _place(subject_id, face_id, model)
            content = nonce + self._ciphers[self.key_id].encrypt(nonce, content, place)
        return {"sealed_by": self.key_id, "template": content}

    def decrypt(self, face: Any) -> Floats:
        """`face` is a row of `faces`, with its `subject_id`."""
        content = face.template
        if face.sealed_by != UNENCRYPTED:
            self.require(face.sealed_by)
            nonce, sealed = content[:NONCE_BYTES], content[NONCE_BYTES:]
            place = _place(face.subject_id, face.id, face.model)
            try:
                content = self._ciphers[face.sealed_by].decrypt(nonce, sealed, place)
            except (InvalidTag, ValueError) as error:
                raise UnavailableError(
                    "A stored template was damaged or moved. Delete its subject and enrol again."
                ) from error
        return np.frombuffer(content, "<f4")

    def require(self, key_id: str) -> None:
        if key_id != UNENCRYPTED and key_id not in self._ciphers:
            raise UnavailableError(
                "Stored templates are encrypted with a key that GAUSSIANFACE_ENCRYPTION_KEY lacks."
            )


def _derive(secret: bytes, purpose: bytes) -> bytes:
    return hashlib.blake2b(secret, digest_size=32, person=purpose).digest()


def _place(subject_id: str, face_id: str, model: str) -> bytes:
    """Sealed in with the template, so that it cannot be moved to another subject."""
    return "\n".join((subject_id, face_id, model)).encode()
