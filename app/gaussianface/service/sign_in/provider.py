"""OpenID Connect's code flow with PKCE, on Authlib.

The provider's description and keys are fetched for each sign-in. So it may rotate its keys at any
moment, and nothing but a sign-in waits while it is down.
"""

import asyncio
import ssl
from collections.abc import Mapping
from typing import Annotated, Any

import httpx
from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import ClaimError, JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from pydantic import AfterValidator, BaseModel, ValidationError

from gaussianface.access.sessions import Identity
from gaussianface.errors import ForbiddenError, InvalidRequestError, UnavailableError
from gaussianface.service.sign_in.attempts import Attempt
from gaussianface.service.sign_in.claims import identity_of, is_thin
from gaussianface.settings import Settings, secure_address
from gaussianface.times import Clock

REPLY_SECONDS, LEEWAY_SECONDS, MOST_CONNECTIONS = 10, 120, 16
# Only those with a public key. `none` would need no key at all.
ALGORITHMS = [*(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512))]
ALGORITHMS += ["EdDSA", "Ed25519"]
WRONG_CLAIMS = {
    "iss": "comes from another issuer",
    "aud": "is meant for another audience",
    "azp": "is meant for another audience",
    "nonce": "has the nonce of another sign-in",
    "exp": "has expired, or this server's clock is wrong",
    "iat": "is not valid yet, or this server's clock is wrong",
    "nbf": "is not valid yet, or this server's clock is wrong",
}
TOKEN_ERRORS = {
    "invalid_grant": "The provider's code has expired, or has been used.",
    "invalid_client": "The provider refuses this service's client id or secret. Tell an admin.",
}

Endpoint = Annotated[str, AfterValidator(secure_address)]


class Description(BaseModel):
    """What the provider says of itself."""

    issuer: str
    authorization_endpoint: Endpoint
    token_endpoint: Endpoint
    jwks_uri: Endpoint
    userinfo_endpoint: Endpoint | None = None
    scopes_supported: list[str] = []
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


class Provider:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._settings, self._clock = settings, clock
        self._client = httpx.AsyncClient(
            verify=ssl.create_default_context(),  # The system's authorities, or SSL_CERT_FILE.
            timeout=None,  # `_fetch` limits the whole time, and not each read.
            limits=httpx.Limits(max_keepalive_connections=0),
        )
        # httpx's own queue costs the square of its length, which would hold up the doors.
        self._connections = asyncio.Semaphore(MOST_CONNECTIONS)

    async def login_url(self, attempt: Attempt, callback: str, *, afresh: bool) -> str:
        """With `afresh`, the provider asks who this is even if it has a session of its own."""
        description = await self._describe()
        # Okta sends groups only for this scope, and Entra ID refuses it.
        groups = " groups" if "groups" in description.scopes_supported else ""
        return prepare_grant_uri(
            description.authorization_endpoint,
            self._settings.oidc_client_id,
            "code",
            callback,
            self._settings.oidc_scopes or f"openid profile{groups}",
            attempt.state,
            nonce=attempt.nonce,
            code_challenge=create_s256_code_challenge(attempt.verifier),
            code_challenge_method="S256",
            prompt="login" if afresh else None,
        )

    async def identify(self, attempt: Attempt, callback: str, reply: Mapping[str, str]) -> Identity:
        """`reply` holds the options with which the provider sent the browser back."""
        if "error" in reply or "code" not in reply:
            raise ForbiddenError(f"The provider did not sign you in{_code_in(reply)}.")
        description = await self._describe()
        if reply.get("iss", description.issuer) != description.issuer:
            raise InvalidRequestError("The reply comes from another issuer.")
        tokens = await self._exchange(description, attempt, callback, reply["code"])
        claims = await self._verified(description, attempt, tokens)
        if description.userinfo_endpoint and is_thin(claims, self._settings):
            headers = {"Authorization": f"Bearer {tokens.get('access_token')}"}
            more = await self._fetch("GET", description.userinfo_endpoint, headers=headers)
            if more.get("sub") != claims["sub"]:
                raise InvalidRequestError("The provider's details are about somebody else.")
            claims = more | claims
        return identity_of(claims, self._settings)

    async def _describe(self) -> Description:
        issuer = self._settings.oidc_issuer
        try:
            found = await self._fetch("GET", f"{issuer}/.well-known/openid-configuration")
            description = Description.model_validate(found)
        except ValidationError as error:
            name = error.errors()[0]["loc"][0]
            raise UnavailableError(f"The provider gives no usable {name} over HTTPS.") from None
        if description.issuer.rstrip("/") != issuer:
            raise UnavailableError(
                f"The provider calls itself {description.issuer}, which is not the issuer in "
                "GAUSSIANFACE_OIDC_ISSUER. Tell an admin."
            )
        return description

    async def _exchange(
        self, description: Description, attempt: Attempt, callback: str, code: str
    ) -> dict[str, Any]:
        secret = self._settings.oidc_client_secret.get_secret_value()
        basic = "client_secret_basic" in description.token_endpoint_auth_methods_supported
        method = "none" if not secret else "client_secret_basic" if basic else "client_secret_post"
        form = prepare_token_request(
            "authorization_code", "", callback, code=code, code_verifier=attempt.verifier
        )
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        client = ClientAuth(self._settings.oidc_client_id, secret, method)
        url, headers, body = client.prepare("POST", description.token_endpoint, kind, form)
        tokens = await self._fetch("POST", url, (200, 400, 401), headers=headers, content=body)
        if not isinstance(tokens.get("id_token"), str):
            other = f"The provider gave no ID token{_code_in(tokens)}. Tell an admin."
            raise InvalidRequestError(TOKEN_ERRORS.get(str(tokens.get("error")), other))
        return tokens

    async def _verified(
        self, description: Description, attempt: Attempt, tokens: dict[str, Any]
    ) -> dict[str, Any]:
        """The ID token's claims."""
        keys: Any = await self._fetch("GET", description.jwks_uri)
        registry = JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)
        expected = {"client_id": self._settings.oidc_client_id, "nonce": attempt.nonce}
        try:
            token = jwt.decode(tokens["id_token"], KeySet.import_key_set(keys), registry=registry)
            claims = CodeIDToken(
                token.claims,
                token.header,
                {"iss": {"essential": True, "value": description.issuer}},
                expected | {"access_token": tokens.get("access_token")},
            )
            claims.validate(int(self._clock()), LEEWAY_SECONDS)
        except ClaimError as error:
            fault = WRONG_CLAIMS.get(error.claim, f"has no valid {error.claim}")
            raise InvalidRequestError(f"The provider's token {fault}.") from None
        except (JoseError, ValueError, KeyError, TypeError):
            raise InvalidRequestError(
                "The token's signature was not made with one of the provider's published keys."
            ) from None
        return dict(claims)

    async def _fetch(
        self, method: str, url: str, statuses: tuple[int, ...] = (200,), **request: Any
    ) -> dict[str, Any]:
        try:
            async with asyncio.timeout(REPLY_SECONDS), self._connections:
                reply = await self._client.request(method, url, **request)
            if reply.status_code in statuses and isinstance(found := reply.json(), dict):
                return found
            fault = f"it answered with HTTP {reply.status_code}"
        except (httpx.HTTPError, TimeoutError) as error:
            untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            fault = "its certificate is not trusted" if untrusted else "it does not answer"
        except ValueError:
            fault = "its answer is not JSON"
        raise UnavailableError(
            f"The provider cannot be used at {url}: {fault}. Try again later. Keys still work."
        )


def _code_in(reply: Mapping[str, Any]) -> str:
    """The reply's error code in brackets. Any other text in an address could be anybody's."""
    code = str(reply.get("error", ""))
    return f" ({code})" if code.isidentifier() and len(code) < 50 else ""
