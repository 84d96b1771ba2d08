"""Where a door's events, prompts and status go: its publisher, its reader and its panel."""

import logging
import time
from typing import TYPE_CHECKING

from gaussianface.door.cards import Card
from gaussianface.door.events import Advice, Event, Publisher
from gaussianface.door.settings import DoorSettings
from gaussianface.results.doors import LATE_SECONDS

if TYPE_CHECKING:  # It needs the `osdp` extra.
    from gaussianface.door.osdp.bridge import Bridge

log = logging.getLogger(__name__)


class Outputs:
    """With a panel, the card opens the door, and a lost broker shuts nobody out."""

    def __init__(
        self,
        door: str,
        settings: DoorSettings,
        publisher: Publisher,
        bridge: "Bridge | None" = None,
    ) -> None:
        self._door, self._secret = door, settings.event_secret
        self.publisher, self.bridge = publisher, bridge
        self._panel = bridge if bridge and bridge.has_panel else None
        self.status: str | None = None
        self._told: dict[Advice, str] = {}

    def start(self) -> None:
        self.publisher.start()
        if self.bridge:
            self.bridge.start()

    def close(self) -> None:
        if self.bridge:
            self.bridge.close()
        self.publisher.close()

    @property
    def line_fault(self) -> str | None:
        return self.bridge.fault if self.bridge else None

    @property
    def lacks_broker(self) -> bool:
        """Whether the door depends on a broker that it has lost."""
        return not (self._panel or self.publisher.connected)

    def publish(self, event: Event, earned: float, card: Card | None = None) -> Event:
        """Returns the event as it turned out. `earned` is when its deciding frame was taken."""
        if event.open and time.monotonic() > earned + LATE_SECONDS:
            event = event.refused("too_late")
        elif event.open and self._panel:
            taken = card and self._panel.pass_on(card, earned + LATE_SECONDS)
            event = event if taken else event.refused("panel_down")
        signed = event.signed(self._secret.get_secret_value()) if self._secret else event
        deadline = (earned if event.open else time.monotonic()) + LATE_SECONDS
        if not self.publisher.event(signed, deadline):
            log.warning(
                "An event was dropped, since the broker did not answer.",
                extra={"fields": {"door": self._door, "reason": event.reason}},
            )
            if event.open and not self._panel:
                event = event.refused("broker_down")
        if self.bridge:
            self.bridge.show(event.open)
        fields = {"open": event.open, "reason": event.reason, "warnings": event.warnings}
        if event.open:
            fields["seconds_since_frame"] = round(time.monotonic() - earned, 3)
        self._log("A visit ended.", event_id=event.id, **fields)
        self.tell("prompt", "")
        self.tell("hint", "")
        return event

    def tell(self, kind: Advice, code: str) -> None:
        if code != self._told.get(kind, ""):
            self._told[kind] = code
            if self.bridge and kind == "prompt":
                self.bridge.prompt(code)
            self.publisher.tell(kind, code)
            if code:
                self._log(f"{kind.title()}: {code}")

    def set_status(self, status: str) -> None:
        if status != self.status:
            self.status = status
            self.publisher.status(status)
            self._log(f"Status: {status}")

    def _log(self, message: str, **fields: object) -> None:
        log.info("%s", message, extra={"fields": {"door": self._door, **fields}})
