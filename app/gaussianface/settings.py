"""Settings, read from `GAUSSIANFACE_*` variables."""

import os
import re
from datetime import UTC, tzinfo
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from gaussianface.cores import usable_cores
from gaussianface.defaults import DEFAULT_BUNDLE, DEFAULT_FMR, DEFAULT_LIVENESS
from gaussianface.errors import SettingsError

PREFIX = "GAUSSIANFACE_"


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "gaussianface"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, allow_inf_nan=False)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    tls_certificate: Path | None = None
    tls_key: Path | None = None
    root_path: str = ""
    public_url: str = ""
    allowed_origins: Annotated[tuple[str, ...], NoDecode] = ()
    model: str = DEFAULT_BUNDLE
    liveness_model: str = DEFAULT_LIVENESS
    require_liveness: bool = False
    data_dir: Path = Field(default_factory=_default_data_dir)
    api_keys: SecretStr = SecretStr("")
    api_keys_file: Path | None = None

    workers: int = Field(default_factory=usable_cores, ge=1)
    queue_per_worker: int = Field(default=8, ge=0)
    upload_seconds: float = Field(default=30, gt=0)
    work_seconds: float = Field(default=120, gt=0)

    database_url: SecretStr = SecretStr("")
    encryption_key: SecretStr = SecretStr("")
    gallery_megabytes: float = Field(default=1024, gt=0)
    identify_failures_per_minute: int = Field(default=60, ge=1, le=10**9)
    subject_retention_days: float | None = Field(default=None, gt=0)
    audit_retention_days: float = Field(default=365, gt=0)
    time_zone: str = "UTC"
    upgrade_on_match: bool = False
    compatibility_live_photo: Literal["both", "source", "target"] = "both"
    compatibility_fmr: float = Field(default=DEFAULT_FMR, gt=0, lt=1)

    @property
    def zone(self) -> tzinfo:
        return _zone(self.time_zone)

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            _zone(name)
        except (KeyError, ValueError, OSError):
            raise ValueError("write a zone that this machine knows, such as Europe/Paris") from None
        return name

    @field_validator("root_path")
    @classmethod
    def _path_prefix(cls, path: str) -> str:
        if not re.fullmatch(r"[\w./~-]*", path, re.ASCII):
            raise ValueError("write a path such as /faces")
        return f"/{path.strip('/')}".rstrip("/")

    @field_validator("public_url")
    @classmethod
    def _whole_address(cls, url: str) -> str:
        if url and (origin_of(url) is None or re.search("[?#]", url)):
            raise ValueError("write an address such as https://example.com/faces")
        return url.rstrip("/")

    @field_validator("allowed_origins", mode="before")
    @classmethod
    def _origins(cls, listed: str | tuple[str, ...]) -> tuple[str | None, ...]:
        urls = listed.replace(",", " ").split() if isinstance(listed, str) else listed
        if not all(origin_of(url) and urlsplit(url).path in ("", "/") for url in urls):
            raise ValueError("list origins such as https://app.example.com, with no path and no *")
        return tuple(map(origin_of, urls))


def origin_of(url: str) -> str | None:
    """An address's origin as browsers write it, or None unless it is plainly HTTP or HTTPS."""
    # Stricter than a URL parser. Parsers disagree on the host of an address with "\\" or "@".
    found = re.match(r"(?ai)(https?)://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(?=[/?#]|\Z)", url)
    if not found:
        return None
    scheme, host, port = (part.lower() for part in found.groups(""))
    return f"{scheme}://{host}{'' if port == {'http': ':80', 'https': ':443'}[scheme] else port}"


def _zone(name: str) -> tzinfo:
    return UTC if name == "UTC" else ZoneInfo(name)  # The default needs no zone files.


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingsError(f"{first['msg']}.", f"{PREFIX}{first['loc'][0]}".upper()) from None
