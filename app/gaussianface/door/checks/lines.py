"""Connect to the reader and the panel, and read one card, which goes no further."""

import queue
import time
from collections.abc import Iterator
from contextlib import ExitStack

import osdp
from osdp import events

from gaussianface.door.cards import Card, CardError
from gaussianface.door.checks.findings import Finding
from gaussianface.door.osdp import signals
from gaussianface.door.osdp.bridge import card_in
from gaussianface.door.osdp.line import Line
from gaussianface.door.osdp.panel import ALL_WELL, LOCAL, PanelLine
from gaussianface.door.osdp.reader import ReaderLine
from gaussianface.door.osdp.settings import LineSettings, OsdpSettings

CONNECT_SECONDS, CARD_SECONDS = 15, 10
CARD_ADVICE = {
    "bad_parity": 'Its parity is wrong. If other cards fail too, set `card_format = "hex"`.',
    "unknown_format": 'That format is not read. Check `card_bits`, or set `card_format = "hex"`.',
    "wrong_facility": "`facility_code` refuses it.",
}


def check_lines(door: str, settings: OsdpSettings) -> Iterator[tuple[str, Finding]]:
    """Each finding, with the name of its line."""
    received = queue.SimpleQueue[osdp.Event]()
    reader = ReaderLine(door, settings.reader_line, lambda event, _: received.put(event))
    lines: dict[LineSettings, Line] = {settings.reader_line: reader}
    if panel := settings.panel_line:
        lines[panel] = PanelLine(door, panel, reader.send, lambda: ALL_WELL)
    with ExitStack() as stack:
        for line in lines.values():
            line.start()
            stack.callback(line.close)
        for each, line in lines.items():
            yield from ((each.name, finding) for finding in _check_connection(line, each))
        if reader.is_up:
            for command in signals.PROMPTS["face_camera"]:
                reader.send(command)
            yield from (("reader", finding) for finding in _check_card(received, settings))


def _check_connection(line: Line, settings: LineSettings) -> Iterator[Finding]:
    give_up = time.monotonic() + CONNECT_SECONDS
    while not (line.is_up or line.problem) and time.monotonic() < give_up:
        time.sleep(0.05)
    if not line.is_up:
        yield Finding("FIX", line.problem or f"The {settings.name} did not connect in time.")
    elif settings.key:
        yield Finding("ok", f"The {settings.name} is connected, over Secure Channel.")
    else:
        risk = "Without Secure Channel, whoever reaches its wires can copy cards and send them."
        yield Finding("note", f"The {settings.name} is connected. {risk}")


def _check_card(
    received: queue.SimpleQueue[osdp.Event], settings: OsdpSettings
) -> Iterator[Finding]:
    yield Finding("note", f"Show a card within {CARD_SECONDS} seconds. The lamp should be amber.")
    give_up = time.monotonic() + CARD_SECONDS
    while True:
        try:
            event = received.get(timeout=max(0, give_up - time.monotonic()))
        except queue.Empty:
            yield Finding("note", "No card was shown, so its format was not tried.")
            return
        if isinstance(event, events.Status) and event.type == LOCAL and event.report[0]:
            yield Finding("FIX", "The reader reports tamper. Fix it to the wall, and close it.")
        if isinstance(event, events.CardRead):
            yield _judge_card(card_in(event), settings)
            return


def _judge_card(card: Card, settings: OsdpSettings) -> Finding:
    facility = "" if card.facility is None else f", and the facility code {card.facility}"
    seen = f"The card has {card.length} bits{facility}."
    try:
        badge = settings.badge_of(card)
    except CardError as error:
        return Finding("FIX", f"{seen} {CARD_ADVICE[str(error)]}")
    any_site = facility and settings.card_format == "number" and settings.facility_code is None
    unset = ["`facility_code`"] * bool(any_site) + ["`card_bits`"] * (settings.card_bits is None)
    if unset:
        risk = f"Another kind of card can give that badge too, until you set {' and '.join(unset)}."
        return Finding("note", f"{seen} Its badge is {badge}. {risk}")
    return Finding("ok", f"{seen} Its badge is {badge}.")
