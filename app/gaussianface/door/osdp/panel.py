"""The line to the panel, on which the door stands in for the reader."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import osdp
from osdp import Capability, commands, events

from gaussianface.door.osdp.line import Line
from gaussianface.door.osdp.settings import LineSettings

IDLE_SECONDS = 5  # Then the port is opened afresh, in case a serial server has restarted.
CONFIRM_SECONDS = 1  # For the panel's next command, which shows that it has the card.
MOST_EVENTS = 64
LOCAL = osdp.StatusReportType.Local
ALL_WELL = bytes(2)  # Tamper, and loss of power.
# Each with OSDP's level of compliance, and how many there are.
CAPABILITIES = osdp.PDCapabilities(
    [
        (Capability.CardDataFormat, 1, 0),
        (Capability.LEDControl, 4, 2),
        (Capability.AudibleControl, 2, 1),
        (Capability.TextOutput, 1, 1),
    ]
)


@dataclass
class _Delivery:
    card: events.CardRead
    deadline: float
    submitted: bool = False
    packet: int | None = None
    """The number of the packet that carried it."""
    confirmed: bool = False
    ended: threading.Event = field(default_factory=threading.Event)


class PanelLine(Line):
    """`receive` gets the panel's commands for the lamps, the buzzer and the display.

    `status` gives the reader's two flags, for tamper and for loss of power.
    """

    def __init__(
        self,
        door: str,
        settings: LineSettings,
        receive: Callable[[osdp.Command], None],
        status: Callable[[], bytes],
    ) -> None:
        super().__init__(door, settings)
        self._receive, self._status = receive, status
        self._told: bytes | None = ALL_WELL
        """The status that the panel knows of. None if that is unsure."""
        self._events: deque[osdp.Event] = deque(maxlen=MOST_EVENTS)
        self._delivery: _Delivery | None = None
        # It outlives the port, so that the panel's session outlives a short cut.
        self._device = osdp.PeripheralDevice(
            self._device_info(),
            CAPABILITIES,
            command_handler=self._answer,
            event_completion_handler=self._note_sent,
        )

    def send(self, event: osdp.Event) -> None:
        if self.is_up:
            self._events.append(event)

    def deliver(self, card: events.CardRead, deadline: float) -> bool:
        """Returns whether the panel took the card. It is never sent after `deadline`."""
        if not self.is_up or self._delivery:
            return False
        self._delivery = delivery = _Delivery(card, deadline)
        delivery.ended.wait(deadline + 2 * CONFIRM_SECONDS - time.monotonic())
        return delivery.confirmed

    def _serve(self) -> bool:
        port, device = self._port, self._device
        opened = down_since = time.monotonic()
        first = port.packets
        try:
            while self._goes_on() and time.monotonic() < max(opened, port.advanced) + IDLE_SECONDS:
                if self._delivery and not self._follow(self._delivery):
                    break
                secured = device.is_sc_active() if self._settings.key else device.is_online()
                if secured and port.packets > first and not port.is_silent:
                    self._note_up()
                    self._submit_events()
                elif self._is_up:
                    self._drop_events()
                    self._is_up, first, down_since = False, port.packets, time.monotonic()
                elif port.packets > first + 1 and time.monotonic() > down_since + IDLE_SECONDS:
                    self._note_problem(self._refusal)
                device.ctx.refresh()
                while device.get_command(timeout=-1):
                    pass  # libosdp keeps a copy of each.
        finally:
            self._drop_events()
        return port.packets > first + 1

    def _submit_events(self) -> None:
        while self._events:
            self._device.submit_event(event := self._events.popleft())
            if isinstance(event, events.Status):
                self._told = event.report
        if (status := self._status()) != self._told:
            self._told = status
            self._device.submit_event(events.Status(type=LOCAL, report=status))

    def _follow(self, delivery: _Delivery) -> bool:
        """Returns False if the card may be held up in the port, which must then be closed."""
        overdue = time.monotonic() - delivery.deadline
        if delivery.packet is not None:
            if self._port.packets > delivery.packet:
                delivery.confirmed = True
                self._end(delivery)
            elif overdue > 0:
                self._port.withhold_repeats()
                return overdue < CONFIRM_SECONDS
        elif overdue > 0:
            self._drop_events()
        elif not delivery.submitted:
            delivery.submitted = self._device.submit_event(delivery.card)
        return True

    def _drop_events(self) -> None:
        """Nothing waits for a panel that has gone. Tamper is told again when it is back."""
        self._events.clear()
        self._device.flush_events()
        if self._told != ALL_WELL:
            self._told = None
        if delivery := self._delivery:
            if delivery.packet == self._port.packets:
                self._port.withhold_repeats()
            self._end(delivery)

    def _end(self, delivery: _Delivery) -> None:
        self._delivery = None
        delivery.ended.set()

    def _note_sent(self, event: osdp.Event, status: osdp.CompletionStatus) -> None:
        if status != osdp.CompletionStatus.Ok:
            if isinstance(event, events.Status):
                self._told = None
        elif isinstance(event, events.CardRead) and self._delivery:
            self._delivery.packet = self._port.packets

    def _answer(self, command: osdp.Command) -> osdp.Command | None:
        if isinstance(command, commands.Status):
            report = self._status() if command.type == LOCAL else b""
            return commands.Status(type=command.type, report=report)
        if not isinstance(command, commands.LED | commands.Buzzer | commands.Text):
            raise osdp.NakError  # Such as a new key or address, which only door.toml sets.
        self._receive(command)
        return None
