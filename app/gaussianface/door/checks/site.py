"""Run every check, in the order in which an installer can mend what they find."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from gaussianface.client import ServiceError
from gaussianface.door.camera.capture import set_up_opencv
from gaussianface.door.checks.broker import check_broker
from gaussianface.door.checks.camera import check_camera
from gaussianface.door.checks.findings import Finding, is_local
from gaussianface.door.checks.key import check_key
from gaussianface.door.door import client_for
from gaussianface.door.settings import SiteSettings
from gaussianface.door.spool import Spool


def check_site(site: SiteSettings) -> Iterator[tuple[str, Finding]]:
    """Each finding, with the name of its setting. It makes no try and opens nothing."""
    set_up_opencv()
    yield from (("mqtt", finding) for finding in check_broker(site))
    if (url := urlsplit(site.service)).scheme == "http" and not is_local(url.hostname):
        yield "service", Finding("note", "Keys and frames cross the network unencrypted.")
    yield from (("state_dir", finding) for finding in _check_state(site))
    for name, settings in site.doors.items():
        with client_for(site.service, settings) as client:
            accepted = False
            try:
                yield from ((f"doors.{name}.key", each) for each in check_key(client, settings))
                accepted = True
                if settings.tablet:
                    client.door_decisions()  # It refuses a key that has no name.
                    continue
                yield from ((f"doors.{name}.camera", e) for e in check_camera(client, settings))
            except ServiceError as error:
                refused = error.code in ("unauthorized", "forbidden")
                yield f"doors.{name}.key" if refused else "service", Finding("FIX", error.detail)
                if not accepted and not settings.tablet:
                    yield from ((f"doors.{name}.camera", e) for e in check_camera(None, settings))
        if settings.osdp:  # Last, since showing a card brings the installer into view.
            from gaussianface.door.checks.lines import check_lines  # It needs the extra.

            found = check_lines(name, settings.osdp)
            yield from ((f"doors.{name}.osdp.{line}", finding) for line, finding in found)


def _check_state(site: SiteSettings) -> Iterator[Finding]:
    for name, settings in site.doors.items():
        if not (spool := Spool(site.state_dir / name)).is_writable():
            risk = f"A restart of {name} would lose the visits that wait for the trail."
            yield Finding(
                "FIX" if settings.when_down == "badge" else "note", f"{spool.problem} {risk}"
            )
