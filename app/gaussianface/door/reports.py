"""Tell the service that the door is alive, what is wrong, and which visits the trail lacks."""

import logging
import math
import time
from collections.abc import Callable
from typing import NamedTuple

from gaussianface.client import Client, ServiceError
from gaussianface.door.spool import Spool
from gaussianface.results.doors import MOST_VISITS, REPORT_SECONDS

SETTLE_SECONDS = 3  # A fault is reported once it has lasted this long. Starting up is no fault.
RETRY_SECONDS = 3

log = logging.getLogger(__name__)


class Condition(NamedTuple):
    status: str
    problem: str | None = None
    """The cause, in words for an admin."""


ONLINE = Condition("online")


class Reports:
    def __init__(
        self,
        door: str,
        client: Client,
        spool: Spool,
        condition: Callable[[], Condition],
        relay: bool = False,
    ) -> None:
        self._door, self._client, self._spool, self._condition = door, client, spool, condition
        self._relay = relay
        self._settled: Condition | None = None
        self._sent: Condition | None = None
        self._well_at, self._sent_at, self._failed_at = time.monotonic(), -math.inf, -math.inf
        self._failure: str | None = None

    def send_if_due(self, fmr: float) -> None:
        now, condition = time.monotonic(), self._condition()
        if condition == ONLINE:
            self._well_at = now
        if condition == ONLINE or now - self._well_at >= SETTLE_SECONDS:
            self._settled = condition
        news = self._settled != self._sent or self._spool or now - self._sent_at >= REPORT_SECONDS
        if self._settled and news and now - self._failed_at >= RETRY_SECONDS:
            self.send(self._settled, fmr)

    def send(self, condition: Condition, fmr: float) -> None:
        """The service takes each visit once, so one whose receipt was lost is just sent again."""
        visits = self._spool.oldest(MOST_VISITS)
        try:
            self._client.report_door(
                condition.status,
                problem=condition.problem,
                fmr=fmr,
                visits=visits,
                relay=self._relay,
            )
        except ServiceError as error:
            if error.code != self._failure:
                fields = {"door": self._door, "code": error.code}
                log.warning("The service did not take a report.", extra={"fields": fields})
            self._failure, self._failed_at = error.code, time.monotonic()
        else:
            self._spool.remove(visits)
            self._failure, self._sent, self._sent_at = None, condition, time.monotonic()
