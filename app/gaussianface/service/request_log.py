"""Middleware that gives each request an id, logs it, and counts it in the metrics."""

import logging
import re
import time
import uuid
from http import HTTPMethod

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gaussianface.errors import GaussianFaceError
from gaussianface.monitoring.logs import request_id
from gaussianface.service.problems import problem_of
from gaussianface.service.request_checks import fault_in_address

USABLE_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)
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
        own = given if USABLE_ID.fullmatch(given) else uuid.uuid4().hex
        token = request_id.set(own)

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                headers.update({"X-Request-ID": own, "X-Content-Type-Options": "nosniff"})
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        try:
            if fault := fault_in_address(scope):
                await problem_of(scope, fault)(scope, receive, send_with_headers)
            else:
                await self._app(scope, receive, send_with_headers)
        except Exception:
            log.exception("A request failed")
            if not status:
                failure = GaussianFaceError(
                    "The service failed. Treat this as no match, and retry."
                )
                await problem_of(scope, failure)(scope, receive, send_with_headers)
        finally:
            _record(scope, status, time.perf_counter() - started)
            request_id.reset(token)


def _record(scope: Scope, status: int, seconds: float) -> None:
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
