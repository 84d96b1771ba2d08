"""Middleware that gives each request an id, a line in the log and its count."""

import logging
import re
import time
import uuid
from http import HTTPMethod

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gaussianface.errors import GaussianFaceError, InvalidRequestError
from gaussianface.ids import ID_RULE
from gaussianface.logs import request_id
from gaussianface.service.problems import problem_of

SANE_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)
QUIET_ROUTES = ("/healthz", "/readyz", "/metrics")

log = logging.getLogger(__name__)


class RequestLogMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 0
        given = Headers(scope=scope).get("x-request-id", "")
        token = request_id.set(own := given if SANE_ID.fullmatch(given) else uuid.uuid4().hex)

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                headers.update({"X-Request-ID": own, "X-Content-Type-Options": "nosniff"})
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        try:
            if _changes_route(scope):
                refusal = problem_of(scope, InvalidRequestError(ID_RULE, "subject_id"))
                await refusal(scope, receive, send_marked)
            else:
                await self._app(scope, receive, send_marked)
        except Exception:
            log.exception("A request failed")
            if not status:
                failure = GaussianFaceError(
                    "The service failed. Treat this as no match, and retry."
                )
                await problem_of(scope, failure)(scope, receive, send_marked)
        finally:
            _account(scope, status, time.perf_counter() - started)
            request_id.reset(token)


def _changes_route(scope: Scope) -> bool:
    """Routing decodes %2F and overlooks a last %0A, so such an id would reach another subject."""
    raw = (scope.get("raw_path") or b"").lower()
    return b"/v1/subjects/" in raw and (b"%2f" in raw or b"%0a" in raw)


def _account(scope: Scope, status: int, seconds: float) -> None:
    # The route's pattern and not the path, which can name a person.
    route = getattr(scope.get("route"), "path", "other")
    code, metrics = scope.get("problem_code"), scope["app"].state.service.metrics
    metrics.requests.labels(route, status).inc()
    metrics.request_seconds.labels(route).observe(seconds)
    if code:
        metrics.errors.labels(code).inc()
    if code or route not in QUIET_ROUTES:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        fields = {"method": method, "route": route, "status": status, "code": code}
        log.info("request", extra={"fields": fields | {"ms": round(1000 * seconds, 1)}})
