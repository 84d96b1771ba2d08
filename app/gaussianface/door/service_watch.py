"""Whether the service is up. This alone decides what counts as an outage."""

import threading
import time
from collections.abc import Callable

from gaussianface.client import ServiceError
from gaussianface.door.settings import DoorSettings
from gaussianface.door.spool import Spool
from gaussianface.door.tries import fault_of
from gaussianface.results.keys import CurrentKey

ASK_SECONDS, ASK_AGAIN_SECONDS = 5, 1  # Between checks of a service that is up, and one that isn't.
OUTAGE_SECONDS = 2  # From the first check that got no answer until the latest.
CONFIRM_SECONDS = 1  # To wait for an answer while somebody stands at the door.


class ServiceWatch:
    """It asks who its key is, which involves no face, no badge and no worker.

    A visit's errors never count towards an outage, since whoever is at the door can cause them.
    """

    def __init__(self, settings: DoorSettings, spool: Spool, ask: Callable[[], CurrentKey]) -> None:
        self._settings, self._spool, self._ask = settings, spool, ask
        self.rate = settings.rate(None)
        """The false-match rate to ask for."""
        self.fault: str | None = None
        self._silent_since: float | None = None
        self._silent_for, self._ask_at = 0.0, 0.0
        self._lock = threading.Lock()

    def check_if_due(self) -> None:
        if time.monotonic() >= self._ask_at:
            self._check()

    def note(self, fault: str) -> None:
        """A visit failed. That changes the door's status until the next check."""
        self.fault, self._ask_at = fault, min(self._ask_at, time.monotonic() + ASK_AGAIN_SECONDS)

    def confirms_outage(self) -> bool:
        """Asks once more, so that no card passes after the service has come back."""
        if self._is_outage:
            # On a thread, since no timeout covers looking up the service's name.
            (asking := threading.Thread(target=self._check, daemon=True)).start()
            asking.join(CONFIRM_SECONDS)
        return self._is_outage

    @property
    def _is_outage(self) -> bool:
        """A mistyped address is as silent as an outage, but has never accepted the key."""
        return self._silent_for >= OUTAGE_SECONDS and self._spool.key_accepted

    def _check(self) -> None:
        began, error = time.monotonic(), None
        try:
            self.rate = self._settings.rate(self._ask().max_fmr)
        except ServiceError as raised:
            error = raised
        with self._lock:
            if error is None or error.status in (401, 403):
                self._spool.key_accepted = error is None and self._settings.when_down == "badge"
            if error and _is_silence(error):
                self._silent_since = began if self._silent_since is None else self._silent_since
                self._silent_for = max(self._silent_for, began - self._silent_since)
            else:
                self._silent_since, self._silent_for = None, 0
            self.fault = (fault_of(error) or "bad_reply") if error else None
            eager = error or self._settings.when_down == "badge"
            self._ask_at = time.monotonic() + (ASK_AGAIN_SECONDS if eager else ASK_SECONDS)


def _is_silence(error: ServiceError) -> bool:
    """No reply, a proxy's word that there is none, or the service's that its database is gone."""
    return error.code == "unreachable" or (error.status in (502, 503, 504) and error.code != "busy")
