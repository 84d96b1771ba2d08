"""The page that says why somebody was not signed in."""

import logging
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse

from gaussianface.errors import GaussianFaceError, InvalidRequestError
from gaussianface.service.problems import STATUS_OF_CODE

PAGE = Template((Path(__file__).parent / "refusal.html").read_text("utf-8"))
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # The address may hold a code.
}

log = logging.getLogger(__name__)


def refusal_page(
    request: Request, error: GaussianFaceError, return_to: str, sent: str = ""
) -> HTMLResponse:
    """`sent` is what the provider said of the person. It is shown to them, and never logged."""
    log.warning("A sign-in was refused: %s", error.detail)
    request.scope["problem_code"] = error.code
    # Without `afresh`, the provider would send the same account straight back.
    again = urlencode({"return_to": return_to, "afresh": error.code in ("forbidden", "inactive")})
    text = PAGE.substitute(reason=escape(error.detail), sent=escape(sent), again=escape(again))
    status = 400 if isinstance(error, InvalidRequestError) else STATUS_OF_CODE[error.code]
    return HTMLResponse(text, status, HEADERS)
