"""Who may call the service."""

import ipaddress
import logging
import re
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from gaussianface.errors import GaussianFaceError, SettingsError, UnavailableError
from gaussianface.service.keys import Caller, Key, bearer_of, generated_key, parse_keys, read_keys
from gaussianface.settings import Settings

KEY_FILE = "api-key"
LOCAL = Caller("admin", "local")

log = logging.getLogger(__name__)


class UnauthorizedError(GaussianFaceError):
    code = "unauthorized"


class ForbiddenError(GaussianFaceError):
    code = "forbidden"


class Authenticator:
    """With keys, admits their bearers. Without, admits programs on this machine."""

    def __init__(self, settings: Settings) -> None:
        listed, self._file = settings.api_keys.get_secret_value(), settings.api_keys_file
        self._fixed = parse_keys(listed, "GAUSSIANFACE_API_KEYS") if listed else ()
        if not self._keys() and not _is_loopback(settings.host):
            self._fixed = generated_key(settings.data_dir / KEY_FILE)

    def admit(self, request: Request, token: str) -> Caller:
        try:
            keys = self._keys()
        except SettingsError as error:
            log.error("%s", error)
            raise UnavailableError("The service cannot read its keys; its log says why.") from error
        if not keys:
            _require_local(request)
            return LOCAL
        if not (caller := bearer_of(token, keys)):
            raise UnauthorizedError("Send a valid key, as 'Authorization: Bearer KEY'.")
        return caller

    def _keys(self) -> tuple[Key, ...]:
        return self._fixed + (read_keys(self._file) if self._file else ())


async def any_key(
    request: Request,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> Caller:
    authenticator: Authenticator = request.app.state.service.authenticator
    return authenticator.admit(request, bearer.credentials if bearer else "")


AnyKey = Annotated[Caller, Depends(any_key)]


async def admin_key(caller: AnyKey) -> Caller:
    if caller.role != "admin":
        raise ForbiddenError("A door's key can only verify and identify. Use an admin's key.")
    return caller


AdminKey = Annotated[Caller, Depends(admin_key)]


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
