"""Open a tablet's lock: publish the service's decisions at that door as signed events.

The tablet is never asked, and holds neither the broker's password nor the events' secret.
"""

import logging
import threading
import time

from gaussianface.client import Client, ServiceError
from gaussianface.door.events import Event
from gaussianface.door.outputs import Outputs
from gaussianface.door.reports import ONLINE, Condition, Reports
from gaussianface.door.settings import DoorSettings
from gaussianface.door.spool import Spool
from gaussianface.door.tries import fault_of
from gaussianface.results.doors import DoorDecision

RETRY_SECONDS = 1

log = logging.getLogger(__name__)


class TabletRelay:
    def __init__(
        self, name: str, settings: DoorSettings, client: Client, outputs: Outputs, spool: Spool
    ) -> None:
        self.name, self._client, self._outputs, self._spool = name, client, outputs, spool
        self._rate, self._stopping = settings.rate(None), threading.Event()
        self._reports = Reports(name, client, spool, self._condition, relay=True)
        self._cursor: int | None = None

    def run(self) -> None:
        """Returns after `stop`."""
        self._outputs.start()
        try:
            while not self._stopping.is_set():
                try:
                    self._step()
                except ServiceError as error:
                    self._start_afresh(fault_of(error) or "key_refused")
                except Exception:
                    log.exception("The door failed", extra={"fields": {"door": self.name}})
                    self._start_afresh("error")
            self._reports.send(Condition("offline"), self._rate)
        finally:
            self._outputs.close()
            self._client.close()

    def stop(self) -> None:
        self._stopping.set()

    def _step(self) -> None:
        asked, found = time.monotonic(), self._client.door_decisions(self._cursor)
        self._cursor = found.next
        for decision in found.decisions:
            self._publish(decision, min(asked + decision.seconds_after_request, time.monotonic()))
        self._outputs.set_status("online")
        self._reports.send_if_due(self._rate)

    def _publish(self, decision: DoorDecision, earned: float) -> None:
        event = Event(door=self.name, **decision.model_dump(include={*Event.model_fields}))
        if event.open and (decision.fmr or 0) > self._rate:
            event = event.refused("fmr_too_lax")
        event = self._outputs.publish(event, earned)
        if decision.open and not event.open:  # The trail would otherwise show only the match.
            self._spool.add(event.as_visit())

    def _start_afresh(self, status: str) -> None:
        """Whatever was decided meanwhile is too old to open the door."""
        self._cursor = None
        self._outputs.set_status(status)
        self._stopping.wait(RETRY_SECONDS)

    def _condition(self) -> Condition:
        return Condition("broker_down") if self._outputs.lacks_broker else ONLINE
