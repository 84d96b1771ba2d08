"""Post one message, signed as Standard Webhooks specifies."""

import asyncio
import json
import ssl
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

import httpx
import standardwebhooks

from gaussianface import __version__
from gaussianface.retry_after import seconds_to_wait

REPLY_SECONDS = 15  # For the whole exchange, so a receiver cannot trickle its reply.
UNREACHABLE = "The receiver cannot be reached. Check its address, and that it is running."
NO_REPLY = "The receiver gave no HTTP reply. Check its port, and whether it needs https://."


class Receiver(NamedTuple):
    url: str
    secret: str


class Message(NamedTuple):
    id: str
    """The same each time that it is sent, so that a receiver can drop a repeat."""
    type: str
    time: datetime
    data: dict[str, Any]


class Delivery(NamedTuple):
    error: str | None = None
    """None if the message was delivered."""
    gone: bool = False
    """Whether the receiver asked for no more messages."""
    retry_after: int = 0


async def post(receiver: Receiver, message: Message) -> Delivery:
    """It follows no redirect, uses no proxy, and does not read the reply's body."""
    timestamp = message.time.isoformat().replace("+00:00", "Z")
    body = json.dumps({"type": message.type, "timestamp": timestamp, "data": message.data})
    now, signer = datetime.now(UTC), standardwebhooks.Webhook(receiver.secret)
    headers = {
        "content-type": "application/json",
        "user-agent": f"GaussianFace/{__version__}",
        "webhook-id": message.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(message.id, now, body),
    }
    trusted = await asyncio.to_thread(_trusted_authorities)
    try:
        async with (
            asyncio.timeout(REPLY_SECONDS),
            httpx.AsyncClient(verify=trusted, trust_env=False, timeout=None) as client,
            client.stream("POST", receiver.url, content=body, headers=headers) as reply,
        ):
            return _delivery(reply)
    except TimeoutError:
        return Delivery(f"The receiver did not answer within {REPLY_SECONDS} seconds.")
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return Delivery("The receiver's certificate is not trusted.")
        # The error's own text can quote the receiver's reply.
        return Delivery(UNREACHABLE if isinstance(error, httpx.ConnectError) else NO_REPLY)


def _delivery(reply: httpx.Response) -> Delivery:
    if reply.is_success:
        return Delivery()
    error = f"The receiver answered {reply.status_code}."
    if reply.is_redirect:
        error += " Redirects are not followed, so name the final address."
    wait = seconds_to_wait(reply.headers, datetime.now(UTC))
    return Delivery(error, reply.status_code == 410, wait or 0)


@cache
def _trusted_authorities() -> ssl.SSLContext:
    """The system's, or those in `SSL_CERT_FILE`. Loading them is slow."""
    return ssl.create_default_context()
