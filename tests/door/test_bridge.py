"""The lines to libosdp's own reader and panel, with no camera and no service."""

import os
import time
from contextlib import contextmanager
from types import SimpleNamespace

import osdp
import pytest
from osdp import commands, events

from gaussianface.door.badges import Badges
from gaussianface.door.checks import lines as line_checks
from gaussianface.door.osdp import bridge as bridge_module
from gaussianface.door.osdp import line as line_module
from gaussianface.door.osdp import panel as panel_module
from gaussianface.door.osdp.bridge import Bridge, card_in
from gaussianface.door.osdp.settings import OsdpSettings
from osdp_devices import Panel, Reader, bits_26, card, osdp_table, tamper
from servers import PATIENCE, eventually, free_port

CARD, NEXT = card(bits_26(1042)), card(bits_26(7))
SITE = {"facility_code": 12, "card_bits": 26}
BLUE = commands.LED(permanent=commands.PermanentLEDParams(on_count=9, on_color=osdp.LEDColor.Blue))


@contextmanager
def bridging(reader, panel=None, **more):
    badges = Badges("a")
    bridge = Bridge("a", OsdpSettings(**osdp_table(reader, panel, **more)), badges)
    bridge.start()
    try:
        yield SimpleNamespace(bridge=bridge, badges=badges, reader=reader, panel=panel)
    finally:
        bridge.close()


@pytest.fixture(scope="module")
def running():
    with Reader() as reader, Panel() as panel, bridging(reader, panel, **SITE) as door:
        yield door


@pytest.fixture
def door(running):
    eventually(lambda: not running.bridge.fault)
    running.panel.forget()
    running.reader.forget()
    return running


def read(door, event):
    door.reader.send(event)
    taken = door.badges.take(PATIENCE)
    door.badges.finish(0)
    return taken


def passes(door, event, within=PATIENCE):
    return door.bridge.pass_on(card_in(event), time.monotonic() + within)


def test_a_card_waits_and_then_passes_bit_for_bit_before_its_pin(door):
    odd = events.CardRead(data=CARD.data[:3] + bytes([CARD.data[3] | 0b10101]), bits=26)
    pin, raw = events.KeyPress(data=b"1234\r"), osdp.CardFormat.Unspecified
    for event in (odd, pin, tamper(1), tamper(0)):
        door.reader.send(event)
    taken = door.badges.take(PATIENCE)
    eventually(lambda: len(door.panel.events) == 2)
    assert (taken.badge, door.panel.events) == ("1042", [tamper(1), tamper(0)])
    assert door.bridge.pass_on(taken.card, time.monotonic() + PATIENCE)
    door.badges.finish(0)
    door.bridge.pass_on_keys()
    door.reader.send(pin)
    assert eventually(lambda: len(door.panel.events) == 5)
    assert door.panel.events[2:] == [odd, pin, pin]
    assert passes(door, serial := events.CardRead(format=raw, data=b"\x04\xa2\x2b\x6a"))
    assert door.panel.events[5:] == [serial]


def test_a_refused_cards_keys_are_dropped_and_keys_may_need_a_card(door, monkeypatch):
    def type_keys(*presses):
        before = door.panel.events.count(tamper(0))
        for event in (*(events.KeyPress(data=each) for each in presses), tamper(1), tamper(0)):
            door.reader.send(event)
        eventually(lambda: door.panel.events.count(tamper(0)) > before)

    def visit(opened, *presses):
        door.reader.send(CARD)
        door.badges.take(PATIENCE)
        type_keys(*presses)
        door.bridge.show(opened)
        door.badges.finish(0)
        door.bridge.pass_on_keys()

    visit(False, b"1\r")
    type_keys(b"2\r")
    monkeypatch.setitem(vars(door.bridge._settings), "keys_need_card", True)
    type_keys(b"3\r")
    visit(True, b"4")
    type_keys(b"5\r6", b"7\r")
    monkeypatch.setattr(bridge_module, "PIN_SECONDS", 0)
    visit(True)
    type_keys(b"8\r")
    typed = [each.data for each in door.panel.events if isinstance(each, events.KeyPress)]
    assert typed == [b"2\r", b"4", b"5\r"]


def test_a_card_that_gives_no_badge_says_why(door):
    cards = ["10"[int(bits_26(1042)[0])] + bits_26(1042)[1:], bits_26(1042, facility=13)]
    cards.append(f"0{12:016b}{1042:016b}0")  # The same numbers in 34 bits.
    assert card_in(card(cards[-1])).badge("facility-number") == "12-1042"
    reads = [read(door, card(bits)) for bits in cards]
    assert [each.refusal for each in reads] == ["bad_parity", "wrong_facility", "unknown_format"]
    assert [each.card for each in reads] == [None] * 3


def test_the_panels_lamps_and_buzzer_reach_the_reader(door):
    buzz = commands.Buzzer(on_count=3, off_count=2, rep_count=4)
    # This reader has no display, and refuses the text.
    for command in (BLUE, commands.Text(data="Hello"), buzz):
        door.panel.send(command)
    eventually(lambda: door.reader.commands == [BLUE, buzz])
    door.panel.send(commands.Status(type=osdp.StatusReportType.Local))
    eventually(lambda: door.panel.events == [tamper(0)])
    assert not door.bridge.fault


def test_what_the_reader_stored_during_a_cut_is_dropped_and_the_panel_hears_of_the_cut(
    door, monkeypatch
):
    monkeypatch.setattr(bridge_module, "LOST_SECONDS", 0.1)
    monkeypatch.setattr(line_module, "SILENT_SECONDS", 1.2)
    door.panel.send(BLUE)
    eventually(lambda: door.reader.commands)
    door.reader.wire.cut()
    for event in (CARD, events.KeyPress(data=b"1"), CARD, CARD, CARD, CARD):
        door.reader.send(event)
    eventually(lambda: door.panel.events)
    assert (door.bridge.fault, door.panel.events) == ("reader_down", [tamper(1)])
    door.reader.forget()
    door.reader.wire.mend()
    eventually(lambda: door.reader.commands == [BLUE] and door.panel.events[1:])
    assert (read(door, NEXT).badge, door.panel.events) == ("7", [tamper(1), tamper(0)])


def test_a_card_that_the_panel_did_not_fetch_in_time_is_never_sent(door):
    door.panel.wire.mute = True
    time.sleep(0.1)  # For a poll that is on its way.
    assert not passes(door, CARD, within=0.3)
    door.panel.wire.mend()
    eventually(lambda: passes(door, NEXT))
    assert door.panel.cards() == [NEXT]


def test_nor_is_one_that_was_lost_on_the_wire_when_the_panel_asks_again(door, monkeypatch):
    wire, deadline = door.panel.wire, time.monotonic() + 0.4

    def losing_cards(count, read=wire.read):
        received = read(count)  # A reply with a card is longer than one without.
        return b"" if len(received) > 24 and time.monotonic() < deadline else received

    monkeypatch.setattr(wire, "read", losing_cards)
    assert not passes(door, CARD, within=0.3)
    asked = time.monotonic()
    eventually(lambda: wire.spoke > asked + 0.3)
    time.sleep(0.1)
    door.panel.restart()
    eventually(lambda: passes(door, NEXT))
    assert door.panel.cards() == [NEXT]


def test_both_lines_come_back_after_their_serial_servers_restart(door):
    for device in (door.reader, door.panel):
        device.wire.unplug()
    door.reader.tampered = True
    eventually(lambda: door.bridge.tampered and door.panel.events == [tamper(1)])
    assert passes(door, CARD)
    assert door.panel.cards() == [CARD]


def check(table):
    return [
        (line, *finding) for line, finding in line_checks.check_lines("a", OsdpSettings(**table))
    ]


def test_check_reads_a_card_from_a_serial_device_and_passes_nothing_on():
    ours, theirs = os.openpty()
    os.set_blocking(ours, False)

    def read(count):
        try:
            return os.read(ours, count)
        except BlockingIOError:
            return b""

    wire = SimpleNamespace(
        url=os.ttyname(theirs),
        read=read,
        write=lambda buf: os.write(ours, buf),
        flush=lambda: None,
        release=lambda: [*map(os.close, (ours, theirs))],
    )
    with Reader(None, [], wire) as reader, Panel() as panel:
        table = osdp_table(reader, panel, reader_key=None, secure_channel=False)
        found = []
        for line, (level, text) in line_checks.check_lines("a", OsdpSettings(**table)):
            found.append((line, level, text))
            if "Show a card" in text:
                reader.send(CARD)
    assert [each[:2] for each in found[:2]] == [("reader", "note"), ("panel", "ok")]
    assert "Without Secure Channel" in found[0][2]
    assert "26 bits, and the facility code 12. Its badge is 1042." in found[-1][2]
    assert panel.events == []


def test_check_names_a_missing_port_and_a_device_without_the_key(monkeypatch):
    monkeypatch.setattr(line_module, "SILENT_SECONDS", 1)
    monkeypatch.setattr(panel_module, "IDLE_SECONDS", 2)
    nowhere = SimpleNamespace(wire=SimpleNamespace(url=f"socket://127.0.0.1:{free_port()}"))
    with Reader(key=None) as plain, Panel(key=b"another key, 16b") as panel:
        found = check(osdp_table(plain, panel)) + check(osdp_table(nowhere))
    assert [each[:2] for each in found] == [("reader", "FIX"), ("panel", "FIX"), ("reader", "FIX")]
    for (*_, text), words in zip(found, ["`reader_key`", "`panel_key`", "refused"], strict=True):
        assert words in text
