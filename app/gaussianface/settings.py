"""Settings, read from `GAUSSIANFACE_*` variables."""

import os
import re
from collections.abc import Collection
from datetime import UTC, tzinfo
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from gaussianface.cores import usable_cores
from gaussianface.defaults import DEFAULT_BUNDLE, DEFAULT_FMR, DEFAULT_LIVENESS
from gaussianface.errors import SettingsError
from gaussianface.ids import COLLECTION_ID
from gaussianface.results.collections import DEFAULT_COLLECTION
from gaussianface.results.keys import Role

PREFIX = "GAUSSIANFACE_"
GROUP_ROLES = ("admin", "viewer", "enrol", "door")  # A session starts in the first that it has.
GROUP_ENTRY = re.compile(rf"(?a)(.+?) *: *({'|'.join(GROUP_ROLES)})(?:@({COLLECTION_ID.pattern}))?")
# People can change these or inherit them, and so could claim somebody else's record.
UNSAFE_CLAIMS = {"email", "name", "nickname", "phone_number", "preferred_username", "upn"}


class Grant(NamedTuple):
    """A role that a group gives, in one collection or in all."""

    role: Role
    collection: str | None

    def __str__(self) -> str:
        return f"{self.role}@{self.collection}" if self.collection else self.role

    def rank(self) -> tuple[int, str]:
        return GROUP_ROLES.index(self.role), self.collection or ""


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

    oidc_issuer: str = ""
    oidc_client_id: str = ""
    oidc_client_secret: SecretStr = SecretStr("")
    oidc_roles: Annotated[tuple[tuple[str, Grant], ...], NoDecode] = ()
    oidc_collections: Annotated[tuple[str, ...], NoDecode] = (DEFAULT_COLLECTION,)
    oidc_groups_claim: str = "groups"
    oidc_id_claim: str = ""
    oidc_scopes: str = ""
    session_hours: float = Field(default=8, gt=0)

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

    def grants_of(self, groups: Collection[str]) -> set[Grant]:
        return {grant for group, grant in self.oidc_roles if group in groups}

    @field_validator("oidc_issuer")
    @classmethod
    def _issuer(cls, url: str) -> str:
        url = url.strip().removesuffix("/.well-known/openid-configuration").rstrip("/")
        return url and secure_address(url)

    @field_validator("oidc_client_id")
    @classmethod
    def _with_issuer(cls, client_id: str, info: ValidationInfo) -> str:
        if bool(client_id := client_id.strip()) != bool(info.data.get("oidc_issuer")):
            raise ValueError(f"set this and {PREFIX}OIDC_ISSUER together")
        return client_id

    @field_validator("oidc_roles", mode="before")
    @classmethod
    def _group_roles(cls, listed: Any) -> Any:
        if not isinstance(listed, str):
            return listed
        entries = [GROUP_ENTRY.fullmatch(each) for each in _items(listed)]
        if not all(entries):
            raise ValueError(
                "write GROUP:role or GROUP:role@collection, with commas between them. "
                "A role is admin, viewer, enrol or door"
            )
        return [(entry[1], (entry[2], entry[3])) for entry in entries if entry]

    @field_validator("oidc_collections", mode="before")
    @classmethod
    def _collection_ids(cls, listed: Any) -> Any:
        ids = _items(listed) if isinstance(listed, str) else listed
        if not all(map(COLLECTION_ID.fullmatch, ids)):
            raise ValueError("list collections' ids, with commas between them")
        return ids

    @field_validator("oidc_id_claim")
    @classmethod
    def _lasting_claim(cls, claim: str) -> str:
        if claim in UNSAFE_CLAIMS:
            raise ValueError("name a claim that nobody can change or inherit, such as sub or oid")
        return claim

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


def secure_address(url: str) -> str:
    """Raises unless the address is over HTTPS, or on this machine."""
    local = r"http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?"
    if not re.fullmatch(f"https://.+|{local}", origin_of(url) or ""):
        raise ValueError("write an address that starts with https://")
    return url


def _items(listed: str) -> list[str]:
    return [item.strip() for item in re.split(r"[,\n]", listed) if item.strip()]


def _zone(name: str) -> tzinfo:
    return UTC if name == "UTC" else ZoneInfo(name)  # The default needs no zone files.


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingsError(f"{first['msg']}.", f"{PREFIX}{first['loc'][0]}".upper()) from None
