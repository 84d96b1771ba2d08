"""Who may call the service."""

import hashlib
import hmac
import ipaddress
import os
import re
import secrets
import sys
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from gaussianface.errors import GaussianFaceError
from gaussianface.service.settings import Settings, SettingsError

KEY_FILE = "api-key"
KEY_ENTRY = re.compile(r"(?P<key>[!-9;-~]+)(:(admin|door))?")


class UnauthorizedError(GaussianFaceError):
    code = "unauthorized"


class ForbiddenError(GaussianFaceError):
    code = "forbidden"


class Gate:
    """With keys, admits their bearers. Without, admits programs on this machine."""

    def __init__(self, settings: Settings) -> None:
        keys = _parse_keys(settings.api_keys.get_secret_value())
        if not keys and not _is_loopback(settings.host):
            keys = [_stored_key(settings.data_dir / KEY_FILE)]
        self._digests = [_digest(key) for key in keys]

    def admit(self, request: Request, key: str | None) -> None:
        if not self._digests:
            _require_local(request)
        elif not sum(hmac.compare_digest(_digest(key or ""), known) for known in self._digests):
            raise UnauthorizedError("Send a valid key, as 'Authorization: Bearer KEY'.")


async def require_access(
    request: Request,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> None:
    request.app.state.gate.admit(request, bearer.credentials if bearer else None)


def _require_local(request: Request) -> None:
    caller = _address(request.client.host) if request.client else None
    if caller and not caller.is_loopback:
        raise UnauthorizedError("Set GAUSSIANFACE_API_KEYS to take calls from other machines.")
    # A page whose own name resolves to this machine sends that name as the host.
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    name = re.sub(r":\d+$", "", host).strip("[]")
    own_name = _is_loopback(name) or name == (request.scope.get("server") or [None])[0]
    if not own_name or origin not in (None, f"{request.scope['scheme']}://{host}"):
        raise ForbiddenError(
            "Without GAUSSIANFACE_API_KEYS, the service answers only at localhost, "
            "and not to pages of other sites."
        )


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _parse_keys(setting: str) -> list[str]:
    """Both roles may use every route that there is, so only the keys are kept."""
    matches = [KEY_ENTRY.fullmatch(entry.strip()) for entry in setting.split(",") if entry.strip()]
    if not all(matches) or (setting and not matches):
        raise SettingsError(
            "Write KEY[:role],... with the role admin or door, and keys in ASCII "
            "without spaces, commas or colons.",
            "GAUSSIANFACE_API_KEYS",
        )
    return [match["key"] for match in matches if match]


def _stored_key(path: Path) -> str:
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            key = secrets.token_urlsafe(32)
            with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(key + "\n")
            print(f"Made an API key, shown only now and kept in {path}: {key}", file=sys.stderr)
        key = path.read_text().strip()
    except OSError as error:
        raise SettingsError(
            f"Cannot keep an API key in {path} ({error.strerror}). "
            "Set GAUSSIANFACE_API_KEYS, or point GAUSSIANFACE_DATA_DIR at a writable folder."
        ) from error
    if not key:
        raise SettingsError(f"{path} is empty. Delete it to get a new API key.")
    return key


def _digest(key: str) -> bytes:
    """Equal lengths keep the comparison's time from telling anything."""
    return hashlib.sha256(key.encode()).digest()
