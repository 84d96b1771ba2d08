"""One attempt to sign in. The browser's cookie holds it, so a stranger's attempts store nothing."""

import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Self
from urllib.parse import urljoin

from pydantic import BaseModel, Field

from gaussianface.errors import InvalidRequestError
from gaussianface.settings import origin_of

LONGEST_ADDRESS = 1000  # A cookie holds 4,096 bytes.
ELSEWHERE = "This link would lead to another site after you sign in, so it was refused."


def _random() -> str:
    return secrets.token_urlsafe(48)


class Attempt(BaseModel):
    return_to: str
    expires_at: float
    state: str = Field(default_factory=_random)
    nonce: str = Field(default_factory=_random, min_length=1)
    verifier: str = Field(default_factory=_random)
    """PKCE's secret."""

    def packed(self) -> str:
        return urlsafe_b64encode(self.model_dump_json().encode()).decode().rstrip("=")

    @classmethod
    def resumed(cls, packed: str, state: str, now: float) -> Self:
        """The attempt that the provider's reply is for, if this browser began it."""
        try:
            attempt = cls.model_validate_json(urlsafe_b64decode(packed + "=="))
        except ValueError:
            raise InvalidRequestError(
                "This sign-in has been used, has expired, or did not begin in this browser at this "
                "address. It needs cookies."
            ) from None
        if not secrets.compare_digest(state.encode(), attempt.state.encode()):
            raise InvalidRequestError(
                "The reply's state is not that of the last sign-in that began in this browser."
            )
        if attempt.expires_at < now:
            raise InvalidRequestError("This sign-in took too long, and has expired.")
        return attempt


def return_address(own_address: str, asked: str) -> str:
    """The whole address for `asked`, which may be relative. It must be the service's own."""
    try:
        address = urljoin(f"{own_address}/", asked)
    except ValueError:
        raise InvalidRequestError(ELSEWHERE) from None
    if origin_of(address) != origin_of(own_address) or "\\" in address:
        raise InvalidRequestError(ELSEWHERE)
    if len(address.encode()) > LONGEST_ADDRESS:
        raise InvalidRequestError("The address to return to is too long.")
    return address
