"""One connection to an MQTT 5 broker. It is never reopened, so nothing waits in it to be sent."""

import socket
import ssl
import struct
import threading
import time
from collections.abc import Callable
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from gaussianface.door.settings import MQTT_PORTS, SiteSettings
from gaussianface.door.tls import why_untrusted

REPLY_SECONDS, KEEPALIVE_SECONDS = 3, 5
UNUSED_TOPIC = "gaussianface/ping"


class BrokerError(Exception):
    """Its text says what to fix, and holds no secret."""


class RefusedError(BrokerError):
    """The broker answered, and said no."""


def topic(door: str, name: str) -> str:
    return f"gaussianface/{door}/{name}"


class Connection:
    """Raises `BrokerError` if the broker refuses a request, or does not answer it in time."""

    def __init__(
        self,
        site: SiteSettings,
        client_id: str = "",
        will_topic: str | None = None,
        anonymous: bool = False,
    ) -> None:
        self._replies: dict[int, ReasonCode] = {}
        """By the request's id. That of connecting is 0."""
        self._replied, self._lost = threading.Condition(), False
        self._client = client = Client(
            CallbackAPIVersion.VERSION2, client_id, protocol=MQTTv5, reconnect_on_failure=False
        )
        client.connect_timeout = REPLY_SECONDS
        if site.login and not anonymous:
            client.username_pw_set(*site.login)
        if tls := site.tls():
            client.tls_set_context(tls)
        if will_topic:
            client.will_set(will_topic, "offline", qos=1, retain=True)
        client.on_socket_open = _set_up_socket
        client.on_connect = lambda _c, _u, _flags, code, _p: self._note(0, code)
        client.on_subscribe = lambda _c, _u, number, codes, _p: self._note(number, codes[0])
        client.on_unsubscribe = lambda _c, _u, number, codes, _p: self._note(number, codes[0])
        client.on_publish = lambda _c, _u, number, code, _p: self._note(number, code)
        client.on_disconnect = self._on_disconnect
        url = site.broker
        try:
            port = url.port or MQTT_PORTS[url.scheme]
            client.connect(url.hostname or "", port, KEEPALIVE_SECONDS, clean_start=True)
        except ssl.SSLCertVerificationError as error:
            raise BrokerError(f"The broker's {why_untrusted(error, 'mqtt_ca')}") from None
        except (OSError, ValueError) as error:
            raise BrokerError(
                f"The broker cannot be reached ({type(error).__name__}). Check the host and port "
                "in `mqtt`, and whether the port expects mqtt:// or mqtts://."
            ) from None
        client.loop_start()
        try:
            self._require(0, "the connection. Check `mqtt_username` and `mqtt_password`")
        except BrokerError:
            self.close()
            raise

    def subscribe(self, name: str, receive: Callable[[MQTTMessage], None]) -> None:
        """At QoS 0, so a message is never sent twice. One that is retained keeps that flag."""
        self._client.message_callback_add(name, lambda _c, _u, message: receive(message))
        options = SubscribeOptions(qos=0, retainAsPublished=True)
        self._require(self._client.subscribe(name, options=options)[1], f"reading {name}")

    def store(self, name: str, payload: str, retain: bool = True) -> None:
        """Publish, and wait for the broker to accept it."""
        number = self._client.publish(name, payload, qos=1, retain=retain).mid
        self._require(number, f"writing to {name}. Allow it in the broker's access rules")

    def send(self, name: str, payload: str, expires_in: int) -> None:
        """Publish at QoS 0, which neither we nor the broker keep or repeat."""
        properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        properties.MessageExpiryInterval = expires_in
        self._wait(self._client.publish(name, payload, properties=properties).mid, REPLY_SECONDS)

    def ping(self, timeout: float = REPLY_SECONDS) -> None:
        """One round trip. Unsubscribing needs no rights, and no other client sees it."""
        self._wait(self._client.unsubscribe(UNUSED_TOPIC)[1], timeout)

    def close(self) -> None:
        """The broker then publishes the will."""
        self._client.disconnect(ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message"))
        self._client.loop_stop()

    def _require(self, number: int | None, what: str) -> None:
        if (code := self._wait(number, REPLY_SECONDS)).is_failure:
            raise RefusedError(f'The broker answered "{code}" to {what}.')

    def _wait(self, number: int | None, timeout: float) -> ReasonCode:
        began = time.monotonic()
        with self._replied:
            self._replied.wait_for(lambda: number in self._replies or self._lost, timeout)
            code = None if number is None else self._replies.pop(number, None)
        if code is None or time.monotonic() - began > timeout:
            raise BrokerError(
                "The broker hung up, or does not answer. It must be running, speak MQTT 5, and "
                "use TLS only if `mqtt` starts with mqtts://."
            )
        return code

    def _note(self, number: int, code: ReasonCode) -> None:
        with self._replied:
            self._replies[number] = code
            self._replied.notify_all()

    def _on_disconnect(self, *_: Any) -> None:
        with self._replied:
            self._lost = True
            self._replied.notify_all()


def _set_up_socket(_client: Client, _: Any, connection: Any) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Closing then discards what is unsent. The kernel would go on sending it for minutes.
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
