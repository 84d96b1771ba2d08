"""One serial line, and the thread that keeps it open."""

import logging
import math
import os
import socket
import struct
import threading
import time
from abc import ABC, abstractmethod
from contextlib import suppress

import osdp
import serial

from gaussianface.door.osdp.settings import LineSettings

REFRESH_SECONDS, REOPEN_SECONDS = 0.01, 0.5
SILENT_SECONDS = 2.5  # A device that has not answered for this long is down. That is two retries.
PORT_ERRORS = (OSError, ValueError)  # pyserial's own are of these kinds.

log = logging.getLogger(__name__)


class Port(osdp.Channel):
    """A pyserial port as libosdp uses it. A failure closes it, and raises nothing.

    OSDP repeats a packet until the other side has taken it. So a packet that differs from the one
    before proves that the one before arrived, even on a bus that other devices share.
    """

    def __init__(self, settings: LineSettings) -> None:
        self._settings = settings
        self._serial: serial.SerialBase | None = None
        self._last, self._withheld = b"", False
        self.packets = 0
        """How many were sent, without the repeats."""
        self.advanced = -math.inf
        """When the last of those was sent."""

    @property
    def is_open(self) -> bool:
        return self._serial is not None

    @property
    def is_silent(self) -> bool:
        return time.monotonic() - self.advanced > SILENT_SECONDS

    def open(self) -> None:
        port, baud = self._settings.port, self._settings.baud
        self._serial = serial.serial_for_url(port, baudrate=baud, timeout=0, exclusive=True)
        if connection := getattr(self._serial, "_socket", None):
            # Closing then discards what is unsent. The kernel would go on sending it for minutes.
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def close(self) -> None:
        port, self._serial = self._serial, None
        if port:
            with suppress(*PORT_ERRORS):
                port.close()

    def withhold_repeats(self) -> None:
        """Never send the last packet again."""
        self._withheld = True

    def read(self, max_bytes: int) -> bytes:
        received = b""
        try:  # An rfc2217:// port gives one byte at a time.
            while self._serial and (more := self._serial.read(max_bytes - len(received))):
                received += more
        except PORT_ERRORS:
            self.close()
        return received

    def write(self, buf: bytes) -> int:
        if buf != self._last:
            self._last, self._withheld = buf, False
            self.packets, self.advanced = self.packets + 1, time.monotonic()
        try:
            if self._serial and not self._withheld:
                self._serial.write(buf)
        except PORT_ERRORS:
            self.close()
        return len(buf)

    def flush(self) -> None:
        self.read(4096)


class Line(ABC):
    """Only its own thread calls libosdp. Other threads leave it messages."""

    def __init__(self, door: str, settings: LineSettings) -> None:
        osdp.set_log_handler(lambda *_: None)  # It would write to standard error, and not in JSON.
        self._door, self._settings, self._port = door, settings, Port(settings)
        self.problem: str | None = None
        """What to fix, if the last attempt to reach the device failed."""
        self._is_up = False
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name=settings.name)

    @property
    def is_up(self) -> bool:
        return self._is_up and not self._port.is_silent

    @property
    def _refusal(self) -> str:
        """The problem of a device that speaks, and yet does not connect."""
        return (
            f"The {self._settings.name} is there, but refuses the connection. Check that it uses "
            f"Secure Channel with `{self._settings.name}_key`, or that neither side has a key."
        )

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    @abstractmethod
    def _serve(self) -> bool:
        """Use the open port until it should be opened afresh. Returns whether the device spoke."""

    def _device_info(self) -> osdp.PDInfo:
        address, key, baud = self._settings.address, self._settings.key, self._settings.baud
        flags = [osdp.LibFlag.EnforceSecure] if key else []
        return osdp.PDInfo(address, self._port, key, flags=flags, baud_rate=baud)

    def _goes_on(self) -> bool:
        return not self._closing.wait(REFRESH_SECONDS) and self._port.is_open

    def _note_up(self) -> None:
        if not self._is_up:
            self._is_up, self.problem = True, None
            log.info("Connected to the %s.", self._settings.name, extra=self._fields)

    def _note_problem(self, problem: str) -> None:
        if problem != self.problem and not self._closing.is_set():
            self.problem = problem
            log.warning("%s", problem, extra=self._fields)

    @property
    def _fields(self) -> dict[str, object]:
        return {"fields": {"door": self._door}}

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                problem = self._attempt()
            except Exception:
                log.exception("The %s's line failed", self._settings.name, extra=self._fields)
                problem = f"The {self._settings.name}'s line failed. The door's log says why."
            self._is_up = False
            self._port.close()
            self._note_problem(problem)
            self._closing.wait(REOPEN_SECONDS)

    def _attempt(self) -> str:
        """Returns why it ended."""
        name = self._settings.name
        try:
            self._port.open()
        except PORT_ERRORS as error:
            return (
                f"The {name}'s port cannot be opened ({_cause_of(error)}). Check `{name}`, which "
                "is a device such as /dev/ttyUSB0, or socket://HOST:PORT."
            )
        spoke = self._serve()
        if not self._port.is_open:
            return f"The {name}'s port was closed. Check its adapter or serial server."
        if spoke and not self._is_up:
            return self._refusal
        return f"The {name} is silent. Check its wires, `{name}_address` and `{name}_baud`."


def _cause_of(error: Exception) -> str:
    """Without pyserial's own text, which quotes the address."""
    number = getattr(error.__context__, "errno", None)
    if isinstance(error.__context__, BlockingIOError):
        return "Another program is using it"
    return os.strerror(number) if number and number > 0 else type(error).__name__
