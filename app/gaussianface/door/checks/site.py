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


def check_site(site: SiteSettings) -> Iterator[tuple[str, Finding]]:
    """Each finding, with the name of its setting. It makes no try and opens nothing."""
    set_up_opencv()
    yield from (("mqtt", finding) for finding in check_broker(site))
    if (url := urlsplit(site.service)).scheme == "http" and not is_local(url.hostname):
        yield "service", Finding("note", "Keys and frames cross the network unencrypted.")
    for name, settings in site.doors.items():
        with client_for(site.service, settings) as client:
            accepted = False
            try:
                yield from ((f"doors.{name}.key", each) for each in check_key(client, settings))
                accepted = True
                yield from ((f"doors.{name}.camera", e) for e in check_camera(client, settings))
            except ServiceError as error:
                refused = error.code in ("unauthorized", "forbidden")
                yield f"doors.{name}.key" if refused else "service", Finding("FIX", error.detail)
                if not accepted:
                    yield from ((f"doors.{name}.camera", e) for e in check_camera(None, settings))
