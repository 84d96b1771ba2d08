"""One line of what `--check` prints."""

from contextlib import suppress
from ipaddress import ip_address
from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "note", "FIX"]
    text: str


def is_local(host: str | None) -> bool:
    with suppress(ValueError):
        return ip_address(host or "").is_loopback
    return host == "localhost"
