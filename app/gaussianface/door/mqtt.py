"""Keep one door connected to the broker: badges in; events, prompts and its status out."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from paho.mqtt.client import MQTTMessage

from gaussianface.door.badges import Badges
from gaussianface.door.broker import REPLY_SECONDS, BrokerError, Connection, topic
from gaussianface.door.discovery import announcements
from gaussianface.door.events import Advice, Event
from gaussianface.door.settings import SiteSettings
from gaussianface.results.doors import LATE_SECONDS

PING_SECONDS = RECONNECT_SECONDS = 1

log = logging.getLogger(__name__)


class MqttPublisher:
    """Each door has its own connection, since a connection has only one will.

    A message does not say how long it was on its way. So the broker is pinged each second, and
    neither a badge nor an event passes unless the broker has just been seen to answer.
    """

    def __init__(self, site: SiteSettings, door: str, badges: Badges | None) -> None:
        self._site, self._door, self._badges = site, door, badges
        self._connection: Connection | None = None
        self._answered = 0.0
        """When the last ping that was answered had been sent."""
        self._status: str | None = None
        self._status_lock, self._closing = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="mqtt")
        self._logged: set[str] = set()
        self.problem: str | None = None

    @property
    def connected(self) -> bool:
        return self._connection is not None

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def event(self, event: Event, deadline: float) -> bool:
        with self._using() as connection:
            if connection:
                connection.ping(min(REPLY_SECONDS, deadline - time.monotonic()))
                connection.send(topic(self._door, "event"), event.model_dump_json(), LATE_SECONDS)
                return True
        return False

    def tell(self, kind: Advice, code: str) -> None:
        with self._using() as connection:
            if connection:
                connection.send(topic(self._door, kind), code, LATE_SECONDS)

    def status(self, status: str) -> None:
        with self._status_lock, self._using() as connection:
            self._status = status
            if connection:
                connection.store(topic(self._door, "status"), status)

    @contextmanager
    def _using(self) -> Iterator[Connection | None]:
        """After a failure, the connection is given up."""
        connection = self._connection
        try:
            yield connection
        except BrokerError as error:
            self._warn(error)
            if self._connection is connection:
                self._connection = None

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                will = topic(self._door, "status")
                connection = Connection(self._site, f"gaussianface-{self._door}", will)
                try:
                    self._serve(connection)
                finally:
                    self._connection = None
                    connection.close()
            except (BrokerError, ValueError) as error:  # The latter if a certificate has gone.
                self._warn(error)
            self._closing.wait(RECONNECT_SECONDS)

    def _serve(self, connection: Connection) -> None:
        self._answered = time.monotonic()
        if self._badges:
            connection.subscribe(topic(self._door, "badge"), self._on_badge)
        try:
            for name, payload in announcements(self._site.discovery_prefix, self._door).items():
                connection.store(name, payload)
        except BrokerError as error:  # The door works without Home Assistant.
            self._warn(error)
        with self._status_lock:
            if self._status:
                connection.store(topic(self._door, "status"), self._status)
            self._connection = connection
        self._logged.clear()
        log.info("Connected to the broker.", extra={"fields": {"door": self._door}})
        while self._connection is connection:
            closing, sent = self._closing.wait(PING_SECONDS), time.monotonic()
            connection.ping()
            self._answered = sent
            if closing:
                with suppress(BrokerError):
                    connection.store(topic(self._door, "status"), "offline")
                return

    def _on_badge(self, message: MQTTMessage) -> None:
        assert self._badges
        if time.monotonic() - self._answered > REPLY_SECONDS:
            self._badges.ignore("The connection to the broker had stalled, so it may be old.")
        else:
            self._badges.offer(bytes(message.payload), message.retain)

    def _warn(self, error: Exception) -> None:
        """Each cause is logged once for each outage."""
        self.problem = str(error)
        if str(error) not in self._logged:
            self._logged.add(str(error))
            log.warning("%s", error, extra={"fields": {"door": self._door}})
