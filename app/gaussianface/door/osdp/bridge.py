"""Join the reader to the panel. Everything passes at once but a card, which waits for a face."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Iterable
from typing import Literal

import osdp
from osdp import events

from gaussianface.door.badges import Badges, Read
from gaussianface.door.cards import Card, CardError
from gaussianface.door.osdp import signals
from gaussianface.door.osdp.panel import ALL_WELL, LOCAL, MOST_EVENTS, PanelLine
from gaussianface.door.osdp.reader import ReaderLine
from gaussianface.door.osdp.settings import OsdpSettings

LOST_SECONDS = 8  # OSDP calls a reader offline after this long.
PIN_SECONDS, ENTER = 15, b"\r"  # A PIN ends this long after its card, or with the key #.

log = logging.getLogger(__name__)


def card_in(event: events.CardRead) -> Card:
    return Card(event.data, event.bits or 0, event.format == osdp.CardFormat.Wiegand)


class Bridge:
    def __init__(self, door: str, settings: OsdpSettings, badges: Badges) -> None:
        self._door, self._settings, self._badges = door, settings, badges
        self._reader = ReaderLine(door, settings.reader_line, self._receive)
        line = settings.panel_line
        self._panel = line and PanelLine(door, line, self._reader.send, self._status_for_panel)
        self._lines = [each for each in (self._reader, self._panel) if each]
        self._status, self._reader_seen = ALL_WELL, time.monotonic()
        self._keys: deque[events.KeyPress] = deque(maxlen=MOST_EVENTS)
        self._keys_lock, self._pin_ends = threading.Lock(), -math.inf

    def start(self) -> None:
        for line in self._lines:
            line.start()

    def close(self) -> None:
        for line in self._lines:
            line.close()

    @property
    def has_panel(self) -> bool:
        return self._panel is not None

    @property
    def fault(self) -> Literal["reader_down", "panel_down"] | None:
        if not self._reader.is_up:
            return "reader_down"
        return "panel_down" if self._panel and not self._panel.is_up else None

    @property
    def problem(self) -> str | None:
        return next((line.problem for line in self._lines if not line.is_up), None)

    @property
    def tampered(self) -> bool:
        return bool(self._status[0])

    def prompt(self, code: str) -> None:
        self._signal(signals.PROMPTS.get(code, []))

    def pass_on(self, card: Card, deadline: float) -> bool:
        """Returns whether the panel took the card. The panel then lights the lamp."""
        assert self._panel
        self._signal(signals.NO_PROMPT)
        kind = osdp.CardFormat.Wiegand if card.wiegand else osdp.CardFormat.Unspecified
        read = events.CardRead(format=kind, data=card.data, bits=card.length)
        return self._panel.deliver(read, deadline)

    def show(self, opened: bool) -> None:
        """How a visit ended. The keys of a refused card must not follow another to the panel."""
        with self._keys_lock:
            self._pin_ends = time.monotonic() + PIN_SECONDS if opened else -math.inf
            if not opened:
                self._keys.clear()
        if not (opened and self._panel):
            self._signal(signals.OPENED if opened else signals.REFUSED)

    def pass_on_keys(self) -> None:
        """Keys wait while a card does, since a panel expects a PIN after its card."""
        with self._keys_lock:
            while self._panel and self._keys and self._badges.are_all_answered:
                keys = self._keys.popleft()
                if not self._settings.keys_need_card:
                    self._panel.send(keys)
                elif time.monotonic() < self._pin_ends:
                    digits, enter, _ = keys.data.partition(ENTER)
                    self._panel.send(events.KeyPress(data=digits + enter))
                    if enter:
                        self._pin_ends = -math.inf

    def _signal(self, commands: Iterable[osdp.Command]) -> None:
        for command in commands:
            self._reader.send(command)

    def _receive(self, event: osdp.Event, since: float) -> None:
        if isinstance(event, events.CardRead):
            self._badges.add(self._read(card_in(event), since))
        elif isinstance(event, events.KeyPress) and self._panel:
            self._keys.append(events.KeyPress(data=event.data))
            self.pass_on_keys()
        elif isinstance(event, events.Status) and event.type == LOCAL:
            if event.report[0] and not self.tampered:
                log.warning("The reader reports tamper.", extra={"fields": {"door": self._door}})
            changed, self._status = event.report != self._status, event.report
            if changed and self._panel:
                self._panel.send(event)

    def _read(self, card: Card, since: float) -> Read:
        try:
            badge = self._settings.badge_of(card)
        except CardError as error:
            return Read("", since, refusal=str(error))
        return Read(badge, since, card)

    def _status_for_panel(self) -> bytes:
        """The panel cannot see that the reader has gone, so it is told of that as tamper."""
        if self._reader.is_up:
            self._reader_seen = time.monotonic()
        lost = time.monotonic() - self._reader_seen > LOST_SECONDS
        return bytes([1, self._status[1]]) if lost else self._status
