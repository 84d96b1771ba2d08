"""Check AWS's Signature Version 4, in which one of our keys is the secret access key.

botocore can only sign, and would add 33 MB to the image for the few hashes here.
"""

import hashlib
import hmac
import re
import time
from collections.abc import Iterable
from datetime import UTC, datetime

from fastapi import Request

from gaussianface.service.compatibility.rekognition.errors import TARGET_HEADER, NamedError

ALGORITHM = "AWS4-HMAC-SHA256"
MOST_SKEW_SECONDS = 300
MUST_BE_SIGNED = {"host", TARGET_HEADER}
AUTHORIZATION = re.compile(
    rf"{ALGORITHM} +Credential=[^,]*/(?P<scope>\d{{8}}/[\w-]*/rekognition/aws4_request), *"
    r"SignedHeaders=(?P<headers>[a-z0-9;_-]+), *Signature=(?P<signature>[0-9a-f]{64})",
    re.ASCII,
)


class Signature:
    """A request's signature. Making one checks all that needs neither the body nor a secret."""

    def __init__(self, request: Request) -> None:
        if "authorization" not in request.headers:
            raise _refusal("MissingAuthenticationTokenException", "Sign the request.")
        parts = AUTHORIZATION.fullmatch(request.headers["authorization"])
        if not parts or not set(parts["headers"].split(";")) >= MUST_BE_SIGNED:
            raise _refusal(
                "IncompleteSignatureException",
                f"Sign with {ALGORITHM} for the service rekognition, and include the headers "
                "Host and X-Amz-Target.",
            )
        self._request, self._time = request, request.headers.get("x-amz-date", "")
        self._scope, self._headers, self._signature = parts.groups()
        _require_recent(self._time, self._scope)

    def secret_among(self, secrets: Iterable[str], body: bytes | bytearray) -> str:
        """The secret that made this signature. All are tried, so timing tells nothing."""
        # Our own hash and never X-Amz-Content-SHA256, so that an unsigned body cannot pass.
        body_hash = hashlib.sha256(body).hexdigest()
        texts = [self._string_to_sign(path, body_hash) for path in self._signed_paths()]
        found = [
            secret
            for secret in secrets
            for text in texts
            if hmac.compare_digest(self._sign(secret, text), self._signature)
        ]
        if not found:
            raise _refusal(
                "InvalidSignatureException",
                "The signature does not match. Use an API key as the secret access key, and give "
                "a named key as the session token too. A proxy must keep the Host header.",
            )
        return found[0]

    def _signed_paths(self) -> set[str]:
        """The root as a client may have written it, since a proxy can strip its prefix."""
        prefix = self._request.scope.get("root_path", "")
        return {"/", f"{prefix}/", prefix or "/"}

    def _string_to_sign(self, path: str, body_hash: str) -> str:
        request = self._request
        pairs = request.scope["query_string"].decode("latin-1").split("&")
        query = sorted(pair.partition("=")[::2] for pair in pairs if pair)
        headers = [
            f"{name}:{','.join(' '.join(value.split()) for value in request.headers.getlist(name))}"
            for name in self._headers.split(";")
        ]
        lines = [request.method, path, "&".join(map("=".join, query)), *headers, ""]
        canonical = "\n".join([*lines, self._headers, body_hash]).encode("latin-1")
        return "\n".join(
            [ALGORITHM, self._time, self._scope, hashlib.sha256(canonical).hexdigest()]
        )

    def _sign(self, secret: str, text: str) -> str:
        digest = f"AWS4{secret}".encode()
        for part in (*self._scope.split("/"), text):
            digest = hmac.digest(digest, part.encode(), "sha256")
        return digest.hex()


def _require_recent(signed_at: str, scope: str) -> None:
    try:
        moment = datetime.strptime(signed_at, "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)
    except ValueError:
        detail = "Send X-Amz-Date, written as 20300131T170000Z."
        raise _refusal("IncompleteSignatureException", detail) from None
    if abs(age := time.time() - moment.timestamp()) > MOST_SKEW_SECONDS:
        state = "expired" if age > 0 else "not yet current"
        raise _refusal(
            "InvalidSignatureException",
            f"Signature {state}: it must be within {MOST_SKEW_SECONDS // 60} minutes of the "
            "service's time. Check both clocks.",
        )
    if not scope.startswith(signed_at[:8]):
        raise _refusal("InvalidSignatureException", "The credential's date is not X-Amz-Date's.")


def _refusal(name: str, detail: str) -> NamedError:
    return NamedError(name, "unauthorized", detail)
