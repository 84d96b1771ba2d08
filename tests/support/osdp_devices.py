"""libosdp's own reader and panel, each behind a serial server on loopback that can be cut."""

import socket
import threading
import time
from contextlib import suppress

import osdp
from osdp import Capability, commands, events

READER_KEY, PANEL_KEY, ADDRESS = bytes(range(16)), bytes(range(100, 116)), 1
LAMP_AND_BUZZER = [(Capability.LEDControl, 4, 1), (Capability.AudibleControl, 2, 1)]


def card(bits):
    """`bits` is text, such as "0110"."""
    padded = bits + "0" * (-len(bits) % 8)
    return events.CardRead(data=int(padded, 2).to_bytes(len(padded) // 8), bits=len(bits))


def bits_26(number, facility=12):
    data = f"{facility:08b}{number:016b}"
    return f"{data[:12].count('1') % 2}{data}{1 - data[12:].count('1') % 2}"


def tamper(on):
    return events.Status(type=osdp.StatusReportType.Local, report=bytes([on, 0]))


class Wire(osdp.Channel):
    """It loses what the device would hear if `deaf`, and what the device says if `mute`."""

    def __init__(self):
        self._server, self._client = socket.create_server(("127.0.0.1", 0)), None
        self._server.setblocking(False)
        self.url = f"socket://127.0.0.1:{self._server.getsockname()[1]}"
        self.deaf = self.mute = False
        self.spoke = time.monotonic()

    def cut(self):
        self.deaf = self.mute = True

    def mend(self):
        self.deaf = self.mute = False

    def unplug(self):
        """As when the serial server restarts."""
        self._client.shutdown(socket.SHUT_RDWR)

    def read(self, max_bytes):
        with suppress(BlockingIOError):
            newer = self._server.accept()[0]
            newer.setblocking(False)
            if self._client:
                self._client.close()
            self._client = newer
        with suppress(OSError):
            if self._client and (received := self._client.recv(max_bytes)) and not self.deaf:
                return received
        return b""

    def write(self, buf):
        self.spoke = time.monotonic()
        with suppress(OSError):
            if self._client and not self.mute:
                self._client.sendall(buf)
        return len(buf)

    def flush(self):
        pass

    def release(self):
        for each in filter(None, (self._client, self._server)):
            each.close()


def _info(wire, key):
    return osdp.PDInfo(ADDRESS, wire, key, flags=[osdp.LibFlag.EnforceSecure] if key else [])


class Reader:
    def __init__(self, key=READER_KEY, capabilities=LAMP_AND_BUZZER, wire=None):
        self.wire, self.commands, self.tampered = wire or Wire(), [], False
        capabilities = osdp.PDCapabilities(capabilities)
        self._device = osdp.PeripheralDevice(
            _info(self.wire, key), capabilities, osdp.LogLevel.Emergency, self._obey
        )
        self.send = self._device.submit_event

    def __enter__(self):
        self._device.start()
        return self

    def __exit__(self, *_):
        self._device.teardown()
        self.wire.release()

    def forget(self):
        self.commands.clear()
        while self._device.get_command(timeout=-1):
            pass

    def lamp(self):
        """The last temporary colour, and whether it blinks. None if that was cancelled."""
        lit = [each.temporary for each in self.commands if getattr(each, "temporary", None)]
        if lit and lit[-1].control_code == osdp.TemporaryLEDControlCode.Set:
            return lit[-1].on_color.name.lower(), lit[-1].off_count > 0
        return None

    def _obey(self, command):
        if isinstance(command, commands.Status):
            return commands.Status(type=command.type, report=bytes([self.tampered, 0]))
        return self.commands.append(command)


class Panel:
    """Once libosdp's controller has given up, which it does for five minutes, another starts."""

    def __init__(self, key=PANEL_KEY):
        self.wire, self._key, self.events, self.times = Wire(), key, [], []
        self._closing, self._thread = threading.Event(), threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._thread.join()
        self.wire.release()

    def cards(self):
        return [each for each in self.events if isinstance(each, events.CardRead)]

    def send(self, command):
        assert self._controller.submit_command(ADDRESS, command)

    def forget(self):
        self.events.clear()
        self.times.clear()
        while self._controller.get_event(ADDRESS, timeout=-1):
            pass

    def restart(self):
        self._restarting = True

    def _run(self):
        while not self._closing.is_set():
            self._controller = osdp.ControlPanel(
                [_info(self.wire, self._key)], osdp.LogLevel.Emergency, self._note
            )
            self._controller.start()
            self.wire.spoke, self._restarting = time.monotonic(), False
            while not (self._closing.wait(0.05) or self._restarting):
                if time.monotonic() > self.wire.spoke + 1.5:
                    break
            self._controller.teardown()

    def _note(self, _, event):
        self.times.append(time.monotonic())
        self.events.append(event)
        return 0


def osdp_table(reader, panel=None, **more):
    table = {"reader": reader.wire.url, "reader_address": ADDRESS, "reader_key": READER_KEY.hex()}
    if panel:
        table |= {"panel": panel.wire.url, "panel_address": ADDRESS, "panel_key": PANEL_KEY.hex()}
    return {name: value for name, value in (table | more).items() if value is not None}
