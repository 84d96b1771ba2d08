"""The service's cookies, and the rule that only its own pages may use them."""

from dataclasses import dataclass

from fastapi import Request, Response

from gaussianface.errors import ForbiddenError
from gaussianface.settings import origin_of


@dataclass(frozen=True)
class Cookie:
    name: str
    seconds: int | None = None
    """None for as long as the browser runs."""

    def read(self, request: Request) -> str:
        return request.cookies.get(self._full_name(request), "")

    def set(self, request: Request, response: Response, value: str) -> None:
        """An empty value deletes it."""
        response.set_cookie(
            self._full_name(request),
            value,
            max_age=self.seconds if value else 0,
            secure=_is_https(request),
            httponly=True,
            samesite="lax",  # Strict would hold it back on the way home from the provider.
        )

    def _full_name(self, request: Request) -> str:
        """A browser lets no other host of the domain set a cookie that starts with __Host-."""
        return f"__Host-{self.name}" if _is_https(request) else self.name


SESSION = Cookie("gaussianface_session")
ATTEMPT = Cookie("gaussianface_attempt", 900)
SIGNED_OUT = Cookie("gaussianface_signed_out", 30 * 86_400)


def session_token(request: Request) -> str:
    """Empty if the request has no session's cookie."""
    if token := SESSION.read(request):
        require_own_page(request)
    return token


def require_own_page(request: Request) -> None:
    """SameSite is not enough, since it takes other ports and subdomains for the same site.

    Browsers send Sec-Fetch-Site over HTTPS, and Origin with any request that could change anything.
    """
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    own = origin_of(own_address(request)), origin_of(str(request.base_url))
    if site not in ("same-origin", "none") and (site or origin not in (None, *own)):
        raise ForbiddenError("A session works only on the service's own pages. Send a key.")


def own_address(request: Request) -> str:
    """Where browsers reach the service, with any prefix and no last slash."""
    if public_url := request.app.state.service.settings.public_url:
        return str(public_url)
    url = request.base_url
    # Any proxy is believed, since a false header can only keep its own sender from signing in.
    if request.headers.get("x-forwarded-proto", "").startswith("https"):
        url = url.replace(scheme="https")
    return str(url).rstrip("/")


def _is_https(request: Request) -> bool:
    return own_address(request).lower().startswith("https:")
