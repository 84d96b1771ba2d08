"""A real Mosquitto on loopback, with the access rules that the Compose file ships."""

import getpass
import json
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import pytest
from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion

from photos import ROOT
from servers import eventually, free_port

PASSWORDS = {
    "door": "do/or #pass",
    "reader": "reader-pass",
    "homeassistant": "lock-pass",
    "devices": "lamp-pass",
}
RULES = (ROOT / "deploy/door/access-rules").read_text()


def program(name):
    if not (path := shutil.which(name) or shutil.which(name, path="/usr/sbin")):
        pytest.skip(f"needs {name}")
    return path


class Daemon:
    """A program that listens on `port`, and that a test can kill and start again."""

    def __init__(self, command, port, folder, **options):
        self.command, self.port, self.log = command, port, folder / "log"
        self.process, self._options = None, {"cwd": folder} | options

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self._options)
        eventually(self._listens)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def _listens(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
            return True


def make_certificates(folder):
    """By the guide's recipe: `ca.crt`, and `broker.crt` and `broker.key` for localhost."""
    program("openssl")
    guide = (ROOT / "docs/guides/door.md").read_text("utf-8")
    recipe = re.search(r"(?s)```sh\n(openssl req .*?)```", guide)[1].replace(
        "broker.lan", "localhost"
    )
    subprocess.run(["sh", "-ec", recipe], cwd=folder, check=True, capture_output=True)
    return folder


def mosquitto(folder, *more_settings, rules=RULES):
    """With `rules=None`, every user may do anything."""
    folder.mkdir(exist_ok=True)
    (folder / "rules").write_text(rules or "")
    passwords, port = folder / "passwords", free_port()
    passwords.write_text("".join(f"{user}:{word}\n" for user, word in PASSWORDS.items()))
    subprocess.run([program("mosquitto_passwd"), "-U", passwords], check=True, capture_output=True)
    settings = [
        f"user {getpass.getuser()}",
        f"password_file {passwords}",
        f"acl_file {folder}/rules" if rules else "",
        f"listener {port} 127.0.0.1",
        *more_settings,
    ]
    (folder / "mosquitto.conf").write_text("\n".join(settings) + "\n")
    return Daemon([program("mosquitto"), "-c", "mosquitto.conf"], port, folder)


class Listener:
    """A client that keeps every message that its user may read, and reconnects."""

    def __init__(self, port, user):
        self.messages, self.subscribed = [], False
        self.client = client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
        client.username_pw_set(user, PASSWORDS[user])
        client.reconnect_delay_set(0.1, 0.1)
        client.on_connect = lambda *_: client.subscribe("#")
        client.on_subscribe = lambda *_: setattr(self, "subscribed", True)
        client.on_disconnect = lambda *_: setattr(self, "subscribed", False)
        client.on_message = lambda _c, _u, message: self.messages.append(message)
        client.connect("127.0.0.1", port)

    def texts(self, door, name):
        topic = f"gaussianface/{door}/{name}"
        return [each.payload.decode() for each in self.messages if each.topic == topic]

    def last(self, door, name):
        return (self.texts(door, name) or [None])[-1]

    def forget(self, door, *names):
        topics = [f"gaussianface/{door}/{name}" for name in names]
        self.messages = [each for each in self.messages if each.topic not in topics]

    def events(self, door):
        return [*map(json.loads, self.texts(door, "event"))]

    def badge(self, door, text, retain=False):
        eventually(lambda: self.subscribed)
        sent = self.client.publish(f"gaussianface/{door}/badge", text, qos=1, retain=retain)
        eventually(sent.is_published)


@contextmanager
def listening(broker, user="homeassistant"):
    listener = Listener(broker.port, user)
    listener.client.loop_start()
    try:
        eventually(lambda: listener.subscribed)
        yield listener
    finally:
        listener.client.disconnect()
        listener.client.loop_stop()
