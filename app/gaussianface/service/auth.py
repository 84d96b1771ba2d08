"""Who may call the service."""

import ipaddress
import logging
import re
from collections.abc import Awaitable, Callable, Collection
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from gaussianface.access import named_keys
from gaussianface.challenges import tokens
from gaussianface.errors import ForbiddenError, GaussianFaceError, SettingsError, UnavailableError
from gaussianface.service.keys import Caller, Key, bearer_of, generated_key, parse_keys, read_keys
from gaussianface.service.shares import RememberedShares, current_share
from gaussianface.service.sign_in.cookies import session_token
from gaussianface.settings import Settings
from gaussianface.times import Clock

KEY_FILE = "api-key"
AS_BEARER = "as 'Authorization: Bearer KEY'"
LOCAL = Caller("admin", "local")
SESSION_ENDED = "Your session has ended. Sign in again."

log = logging.getLogger(__name__)


class UnauthorizedError(GaussianFaceError):
    code = "unauthorized"


class Authenticator:
    """With configured keys, admits the bearers of keys. Without, admits programs on this machine.

    Named keys never change which of the two applies. `find_named` looks one up by its secret, and
    `find_session` a session by its token. With a provider, there is always a configured key.
    """

    def __init__(
        self,
        settings: Settings,
        find_named: Callable[[str], Awaitable[Caller | None]],
        find_session: Callable[[str], Awaitable[Caller | None]],
        clock: Clock,
    ) -> None:
        self._clock, self.shares = clock, RememberedShares()
        listed, self._file = settings.api_keys.get_secret_value(), settings.api_keys_file
        self._find_named, self._origins = find_named, settings.allowed_origins
        self._find_session = find_session
        self._fixed = parse_keys(listed, "GAUSSIANFACE_API_KEYS") if listed else ()
        if not self.configured_keys() and (settings.oidc_issuer or not _is_loopback(settings.host)):
            self._fixed = generated_key(settings.data_dir / KEY_FILE)

    async def admit(self, request: Request, token: str, where: str = AS_BEARER) -> Caller:
        """The caller who sent `token`, which is empty if they sent none.

        `where` tells a refused caller where in the request a key belongs.
        """
        return _if_allowed(request, await self.key_holder(request, token, where))

    async def admit_key_or_session(self, request: Request, token: str) -> Caller:
        """As `admit`. A request with a key, even a wrong one, never acts by a cookie."""
        if token or not (session := session_token(request)):
            return await self.admit(request, token)
        if not (keys := self._keys_for_request()):
            _require_local(request, self._origins)
        current_share.set(self.shares.recall(session))
        if caller := await self._find_session(session):
            self.shares.remember(session, caller.share())
            return _if_allowed(request, caller)
        if keys:
            raise UnauthorizedError(SESSION_ENDED)
        return LOCAL

    async def key_holder(self, request: Request, token: str, where: str = AS_BEARER) -> Caller:
        """As `admit`, whatever the request would do."""
        if (caller := await self._identify(request, token, where)).role == "directory":
            raise ForbiddenError("A directory's key works only at /scim/v2.")
        return caller

    async def admit_directory(self, request: Request, token: str) -> Caller:
        """As `admit`, which refuses the one role that this takes."""
        if (caller := await self._identify(request, token, AS_BEARER)).role != "directory":
            raise ForbiddenError("SCIM needs a key with the role directory. An admin can make one.")
        return caller

    async def _identify(self, request: Request, token: str, where: str) -> Caller:
        if not (keys := self._keys_for_request()):
            _require_local(request, self._origins)
        if caller := bearer_of(token, keys):
            return caller
        if token.startswith(named_keys.PREFIX):
            current_share.set(self.shares.recall(token))
            if caller := await self._find_named(token):
                self.shares.remember(token, caller.share())
                if caller.has_expired(self._clock()):
                    raise UnauthorizedError("This key has expired. Ask an admin for a new one.")
                return caller
        elif not keys and not token.startswith(tokens.PREFIX):
            return LOCAL
        raise UnauthorizedError(f"Send a valid key, {where}.")

    def configured_caller(self, key_id: str) -> Caller | None:
        """The caller with this id, if it is a configured key's, or `local` while there is none."""
        callers = [key.caller for key in self._keys_for_request()] or [LOCAL]
        return next((caller for caller in callers if caller.name == key_id), None)

    def configured_keys(self) -> tuple[Key, ...]:
        return self._fixed + (read_keys(self._file) if self._file else ())

    def configured_secrets(self) -> list[str]:
        """For a request that is signed with a key, and does not carry it."""
        return [key.secret.get_secret_value() for key in self._keys_for_request()]

    def _keys_for_request(self) -> tuple[Key, ...]:
        try:
            return self.configured_keys()
        except SettingsError as error:
            log.error("%s", error)
            raise UnavailableError("The service cannot read its keys; its log says why.") from error


def _if_allowed(request: Request, caller: Caller) -> Caller:
    """Every route's caller passes here, so no route can forget to refuse a viewer."""
    if caller.role == "viewer" and request.method != "GET":
        raise ForbiddenError("A viewer can only read. Ask an admin.")
    return caller


def require_admin(caller: Caller) -> None:
    """A viewer passes too, having been admitted only to a request that reads."""
    require_enroller(caller)
    if caller.role not in ("admin", "viewer"):
        raise ForbiddenError("This key can only enrol, verify and identify. Use an admin's key.")


def require_enroller(caller: Caller) -> None:
    if caller.role == "door":
        raise ForbiddenError("A door's key can only verify and identify. Use an admin's key.")


def require_operator(caller: Caller) -> None:
    """For what concerns the whole service."""
    require_admin(caller)
    if caller.role != "admin" or caller.collection is not None or caller.groups is not None:
        raise ForbiddenError("This needs an admin's key that has no collection and no groups.")


Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def any_key(request: Request, bearer: Bearer) -> Caller:
    authenticator: Authenticator = request.app.state.service.authenticator
    return await authenticator.admit_key_or_session(request, bearer.credentials if bearer else "")


AnyKey = Annotated[Caller, Depends(any_key)]


async def admin_key(caller: AnyKey) -> Caller:
    require_admin(caller)
    return caller


AdminKey = Annotated[Caller, Depends(admin_key)]


async def directory_key(request: Request, bearer: Bearer) -> Caller:
    authenticator: Authenticator = request.app.state.service.authenticator
    return await authenticator.admit_directory(request, bearer.credentials if bearer else "")


DirectoryKey = Annotated[Caller, Depends(directory_key)]


def _require_local(request: Request, allowed_origins: Collection[str]) -> None:
    caller = _address(request.client.host) if request.client else None
    if caller and not caller.is_loopback:
        raise UnauthorizedError("Set GAUSSIANFACE_API_KEYS to take calls from other machines.")
    # A page whose own name resolves to this machine sends that name as the host.
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    name = re.sub(r":\d+$", "", host).strip("[]")
    own_name = _is_loopback(name) or name == (request.scope.get("server") or [None])[0]
    if not own_name or origin not in (
        None,
        f"{request.scope['scheme']}://{host}",
        *allowed_origins,
    ):
        raise ForbiddenError(
            "Without GAUSSIANFACE_API_KEYS, the service answers only at localhost, "
            "and not to pages of other sites, unless GAUSSIANFACE_ALLOWED_ORIGINS lists them."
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
