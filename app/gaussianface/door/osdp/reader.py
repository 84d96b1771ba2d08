"""The line to the reader, on which the door is the controller."""

import time
from collections import deque
from collections.abc import Callable

import osdp
from osdp import commands, events

from gaussianface.door.osdp.line import Line
from gaussianface.door.osdp.settings import LineSettings

MOST_COMMANDS = 32
EMPTY_POLLS = 3  # In a row, to show that the reader has no more stored cards or keys.
ASK_FOR_TAMPER = commands.Status(type=osdp.StatusReportType.Local)


class ReaderLine(Line):
    """`receive` gets each event, and the earliest time at which it can have been fetched.

    A reader stores cards and keys while nobody polls it, and does not say for how long. So those
    that it sends straight after connecting are dropped.
    """

    def __init__(
        self, door: str, settings: LineSettings, receive: Callable[[osdp.Event, float], None]
    ) -> None:
        super().__init__(door, settings)
        self._receive = receive
        self._commands: deque[osdp.Command] = deque(maxlen=MOST_COMMANDS)
        self._lamps: dict[int, commands.LED] = {}
        """The lasting colour of each, which a reader forgets when it loses power."""
        self._busy = False

    def send(self, command: osdp.Command) -> None:
        if isinstance(command, commands.LED) and command.permanent:
            lamp = command.led_number
            self._lamps[lamp] = commands.LED(led_number=lamp, permanent=command.permanent)
        self._commands.append(command)

    def _serve(self) -> bool:
        """With a new controller each time, since libosdp's waits five minutes after a failure."""
        controller = osdp.ControlPanel(
            [self._device_info()], command_completion_handler=self._note_done
        )
        try:
            return self._poll(controller)
        finally:
            # The callbacks refer to the controller, in a cycle that Python cannot collect.
            controller.ctx.set_event_callback(lambda *_: 0)
            controller.ctx.set_command_completion_callback(lambda *_: None)

    def _poll(self, controller: osdp.ControlPanel) -> bool:
        port, address = self._port, self._settings.address
        first = quiet_since = port.packets
        port.advanced, self._busy = time.monotonic(), False
        while self._goes_on() and not port.is_silent:
            polled = port.advanced
            controller.ctx.refresh()
            if not controller.is_online(address):
                if self._is_up:
                    break
                quiet_since = port.packets
            while event := controller.get_event(address, timeout=-1):
                quiet_since = port.packets
                if self._is_up or isinstance(event, events.Status):
                    self._receive(event, polled)
            if not self._is_up and port.packets > quiet_since + EMPTY_POLLS:
                self._commands.clear()
                self._commands.extend([ASK_FOR_TAMPER, *self._lamps.copy().values()])
                self._note_up()
            if self._is_up and self._commands and not self._busy:
                self._busy = controller.submit_command(address, self._commands.popleft())
        return port.packets > first + 1

    def _note_done(self, *_: object) -> None:
        self._busy = False
