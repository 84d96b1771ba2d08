"""A challenge's token, and the encryption of what is kept of a face while the challenge runs.

The database holds only the token's hash. What is kept is encrypted with the token, and then as
templates are. So a copy of the database cannot be read even if no encryption key is set.
"""

import hashlib
import os
import secrets

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from gaussianface.errors import UnavailableError
from gaussianface.storage.encryption import NONCE_BYTES, TemplateCipher

PREFIX = "gfc_"  # Tells a token from a key.


def new_token() -> str:
    return PREFIX + secrets.token_urlsafe(32)


def digest_of(token: str) -> str:
    """A fast hash is enough for 256 random bits."""
    return hashlib.sha256(token.encode()).hexdigest()


def encrypt(cipher: TemplateCipher, token: str, content: bytes) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    inner = nonce + _token_cipher(token).encrypt(nonce, content, None)
    return cipher.key_id.encode() + b"\n" + cipher.seal(inner, digest_of(token).encode())


def decrypt(cipher: TemplateCipher, token: str, stored: bytes) -> bytes:
    key_id, _, sealed = stored.partition(b"\n")
    try:
        inner = cipher.unseal(key_id.decode(), sealed, digest_of(token).encode())
        return _token_cipher(token).decrypt(inner[:NONCE_BYTES], inner[NONCE_BYTES:], None)
    except (InvalidTag, KeyError, ValueError):
        raise UnavailableError(
            "This challenge is damaged, or needs an encryption key that this replica lacks."
        ) from None


def _token_cipher(token: str) -> AESGCM:
    return AESGCM(hashlib.blake2b(token.encode(), digest_size=32, person=b"challenge").digest())
