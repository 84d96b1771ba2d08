"""Try what the broker's rules should allow, and what they should refuse."""

import queue
from collections.abc import Generator, Iterator
from contextlib import closing, suppress

from paho.mqtt.client import MQTTMessage

from gaussianface.door.broker import BrokerError, Connection, RefusedError, topic
from gaussianface.door.checks.findings import Finding, is_local
from gaussianface.door.events import Event
from gaussianface.door.settings import SiteSettings

ECHO_SECONDS, BADGE_SECONDS = 2, 10
FORBIDDEN_TOPIC = "gaussianface-check/forbidden"  # No door needs it, so no rule should allow it.


def check_broker(site: SiteSettings) -> Iterator[Finding]:
    if not site.mqtt:
        yield Finding("ok", "No broker is set, so events go to standard output.")
        return
    try:
        with closing(Connection(site)) as connection:
            faults = [
                each for door in site.doors for each in _check_writing(connection, site, door)
            ]
            for door in (name for name, each in site.doors.items() if each.badges_come_as_text):
                faults += yield from _check_badges(connection, door)
            unguarded = _accepts(connection, FORBIDDEN_TOPIC)
    except BrokerError as error:
        yield Finding("FIX", str(error))
        return
    yield from faults or [Finding("ok", "The broker carries each door's topics.")]
    yield from _check_guards(site, unguarded)
    if site.broker.scheme == "mqtt" and not is_local(site.broker.hostname):
        yield Finding("note", "Passwords and events cross the network unencrypted. Use mqtts://.")


def _check_writing(connection: Connection, site: SiteSettings, door: str) -> Iterator[Finding]:
    """A broker says whether it would take a message only when it is sent one."""
    event = Event(reason="check", door=door)
    if secret := site.doors[door].event_secret:
        event = event.signed(secret.get_secret_value())
    messages = {"event": event.model_dump_json(), "prompt": "", "hint": "", "status": ""}
    for name, payload in messages.items():
        try:
            connection.store(topic(door, name), payload, retain=False)
        except RefusedError as error:
            yield Finding("FIX", str(error))


def _check_badges(connection: Connection, door: str) -> Generator[Finding, None, list[Finding]]:
    """A broker accepts a subscription that its rules deny, and then delivers nothing.

    So the door sends itself an empty badge, which starts nothing, or else waits for a real one.
    """
    name, arrived = topic(door, "badge"), queue.SimpleQueue[MQTTMessage]()
    connection.subscribe(name, arrived.put)
    if not (sent := _accepts(connection, name)) and arrived.empty():
        yield Finding("note", f"Show a badge at {door} within {BADGE_SECONDS} seconds.")
    try:
        message = arrived.get(timeout=ECHO_SECONDS if sent else BADGE_SECONDS)
    except queue.Empty:
        advice = "In the broker's access rules, let the door read and write it."
        return [Finding("FIX", f"Nothing reached the door on {name}. {advice}")]
    if message.retain:
        return [
            Finding("FIX", f"{name} holds a retained badge. Doors ignore a reader that retains.")
        ]
    return []


def _check_guards(site: SiteSettings, unguarded: bool) -> Iterator[Finding]:
    """`unguarded` is whether the door could write where it has no business."""
    signed = all(settings.event_secret for settings in site.doors.values())
    risk = (
        "The lock must check each event's signature."
        if signed
        else "Whoever can publish an event can open the door. Mend the broker, or set "
        "`event_secret` and have the lock check each event's signature."
    )
    anonymous = False
    with suppress(BrokerError), closing(Connection(site, anonymous=True)) as connection:
        anonymous = _accepts(connection, topic(next(iter(site.doors)), "prompt"))
    if anonymous:
        guarded_otherwise = signed or is_local(site.broker.hostname) or site.mqtt_certificate
        fault = "The broker lets a client without a password write to the doors' topics."
        yield Finding("note" if guarded_otherwise else "FIX", f"{fault} {risk}")
    if unguarded and site.login:
        fault = f"The broker's access rules are off or too wide: it took {FORBIDDEN_TOPIC}."
        yield Finding("note" if signed else "FIX", f"{fault} {risk}")
    elif not anonymous and not unguarded:
        yield Finding("ok", "The broker refused a client without a password, and a stray topic.")


def _accepts(connection: Connection, name: str) -> bool:
    try:
        connection.store(name, "", retain=False)
    except RefusedError:
        return False
    return True
