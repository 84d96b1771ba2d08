"""Whom the request under way counts against while it waits for the database."""

from collections import OrderedDict
from contextvars import ContextVar

from gaussianface.challenges.tokens import digest_of
from gaussianface.workers.fair_queue import Share

UNKNOWN_CALLERS = Share("", "unverified")  # Together they get what one collection does.
MOST_REMEMBERED = 50_000

current_share = ContextVar("share", default=UNKNOWN_CALLERS)


class RememberedShares:
    """The shares of the keys and tokens that were used last.

    Only the database knows whose a secret is, and that look-up must wait its turn too. This chooses
    where it waits, and admits nobody.
    """

    def __init__(self) -> None:
        self._by_digest = OrderedDict[str, Share]()

    def recall(self, secret: str) -> Share:
        return self._by_digest.get(digest_of(secret), UNKNOWN_CALLERS)

    def remember(self, secret: str, share: Share) -> None:
        self._by_digest[digest := digest_of(secret)] = share
        self._by_digest.move_to_end(digest)
        if len(self._by_digest) > MOST_REMEMBERED:
            self._by_digest.popitem(last=False)
