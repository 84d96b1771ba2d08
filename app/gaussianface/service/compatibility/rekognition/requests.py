"""Read a request: who signed it, and its body."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Request
from starlette.concurrency import run_in_threadpool

from gaussianface.errors import InvalidRequestError, TooLargeError
from gaussianface.service.auth import LOCAL
from gaussianface.service.compatibility.rekognition.bodies import MOST_IMAGE_BYTES, TOO_LARGE
from gaussianface.service.compatibility.rekognition.signature import Signature
from gaussianface.service.context import Context, open_context
from gaussianface.service.shares import UNKNOWN_CALLERS
from gaussianface.service.state import Service
from gaussianface.service.uploads import (
    BASE64_GROWTH,
    whole_body,
)

MOST_OTHER_BYTES = 2**18  # Room for 4,096 face ids.


@asynccontextmanager
async def signed_body(
    request: Request, service: Service, images: int
) -> AsyncIterator[tuple[Context, bytearray]]:
    """The caller and the body that they signed, which the upload budget counts meanwhile.

    Only a named key's hash is stored, and a signature cannot be checked with that. So a named key
    comes as the session token too. Any other caller is unknown until the whole body is here.
    """
    authenticator, budget = service.authenticator, service.upload_budget
    token, secrets = request.headers.get("x-amz-security-token"), authenticator.configured_secrets()
    caller = None
    if token or not secrets:
        caller = await authenticator.admit(request, token or "", "as the session token, or none")
        if images:
            service.pool.queue.require_room(caller.share())
    keyless = caller == LOCAL  # Then there is no secret that could be right or wrong.
    signature = None if keyless and "authorization" not in request.headers else Signature(request)
    with budget.holding(caller.share() if caller else UNKNOWN_CALLERS) as upload:
        try:
            limit = images * MOST_IMAGE_BYTES * BASE64_GROWTH + MOST_OTHER_BYTES
            body = await whole_body(request, limit, budget, upload)
        except TooLargeError:
            raise (
                TooLargeError(TOO_LARGE) if images else InvalidRequestError("The body is too long.")
            ) from None
        secret = ""
        if signature and not keyless:
            candidates = [token] if token else secrets
            secret = await run_in_threadpool(signature.secret_among, candidates, body)
        caller = caller or await authenticator.admit(request, secret)
        yield await open_context(request, service, caller), body
