"""Read `door.toml`. A message names the bad setting and never quotes it, since it may be secret."""

import re
import ssl
import tomllib
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import SplitResult, quote, unquote, urlsplit

from pydantic import (
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from gaussianface.door.osdp.settings import OsdpSettings
from gaussianface.door.tables import BadSettingError, FileBeside, Table, folder_of
from gaussianface.door.tls import trusting
from gaussianface.errors import SettingsError

DOOR_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # Safe in a topic, and in Home Assistant's ids.
STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https")
MQTT_PORTS = {"mqtt": 1883, "mqtts": 8883}
DOOR_FMR = 1e-4


class DoorSettings(Table):
    secrets = ("camera", "camera_password", "key", "event_secret")

    tablet: bool = False
    """Whether a paired tablet judges the visits, and this only opens its lock."""
    camera: SecretStr
    camera_password: SecretStr | None = None
    camera_ca: FileBeside | None = None
    mirrored: bool = False
    aspect: float | None = None
    """The view's true width over its height, for a camera that squeezes its picture."""
    key: SecretStr | None = None
    event_secret: SecretStr | None = None
    badge: bool = True
    liveness: Literal["turn", "prompts", "frame", "off"] = "turn"
    scene_check: bool = True
    can_prompt: bool = False
    """Whether a screen or a speaker gives the prompts, for when the scene check cannot tell."""
    allow_photos_and_videos: bool = False
    fmr: float | None = Field(None, gt=0, lt=1)
    near: float = Field(0.12, ge=0.02, le=0.9)
    """Without a badge, a visit starts when a face is this share of the frame's shorter side."""
    osdp: OsdpSettings | None = None
    when_down: Literal["deny", "badge"] = "deny"

    @property
    def badges_come_as_text(self) -> bool:
        """Whether its badges come from the broker or standard input, and not from a reader."""
        return self.badge and not self.osdp and not self.tablet

    @property
    def runs_challenges(self) -> bool:
        return self.liveness in ("turn", "prompts")

    @property
    def checks_scene(self) -> bool:
        """Random prompts stop a video by themselves."""
        return self.scene_check and self.liveness in ("turn", "frame")

    @property
    def stops_videos(self) -> bool:
        return self.liveness == "prompts" or (self.liveness == "turn" and self.scene_check)

    def rate(self, key_allows: float | None) -> float:
        """The false-match rate to ask for."""
        return self.fmr or min(DOOR_FMR, key_allows or 1)

    @property
    def source(self) -> str | int | Path:
        """A stream's address with its password, a device's number, or a device's or file's path."""
        camera = self.camera.get_secret_value()
        if "://" not in camera:
            return int(camera) if camera.isdecimal() else Path(camera)
        url = urlsplit(camera)
        if self.camera_password:
            password = quote(self.camera_password.get_secret_value(), safe="")
            url = url._replace(netloc=f"{url.username}:{password}@{url.netloc.rpartition('@')[2]}")
        return url.geturl()

    @model_validator(mode="before")
    @classmethod
    def _tablet(cls, table: Any) -> Any:
        if not isinstance(table, dict) or table.get("tablet") is not True:
            return table
        for name in table:
            if not name.startswith(("tablet", "key", "event_secret", "fmr")):
                raise BadSettingError(name, "A tablet takes only `key`, `event_secret` and `fmr`")
        return table | {"camera": 0}  # It is never opened.

    @field_validator("camera", mode="before")
    @classmethod
    def _camera(cls, camera: Any, info: ValidationInfo) -> str:
        if type(camera) not in (str, int) or camera == "":
            raise ValueError("Write an address, a path, or a device's number")
        if "://" in (text := str(camera)):
            _split(text, STREAM_SCHEMES)
        elif not text.isdecimal():
            path = folder_of(info) / Path(text).expanduser()
            # A device may be plugged in later.
            if not path.is_file() and not path.is_relative_to("/dev"):
                raise ValueError("There is no such file. A stream's address starts as rtsp:// does")
            return str(path)
        return text

    @field_validator("camera_password")
    @classmethod
    def _has_a_user(cls, password: SecretStr, info: ValidationInfo) -> SecretStr:
        camera = info.data.get("camera")
        if camera and not re.match(r"\w+://[^/]+@", camera.get_secret_value()):
            raise ValueError("Name the user in `camera`, as in rtsp://USER@HOST/PATH")
        return password

    @field_validator("key")
    @classmethod
    def _one_word(cls, key: SecretStr) -> SecretStr:
        if not re.fullmatch(r"[!-~]+", key.get_secret_value()):
            raise ValueError("A key is ASCII characters without spaces")
        return key

    @field_validator("event_secret")
    @classmethod
    def _long(cls, secret: SecretStr) -> SecretStr:
        if not re.fullmatch(r"[!-~]{32,}", secret.get_secret_value()):
            raise ValueError("Use 32 or more ASCII characters, as `openssl rand -hex 32` makes")
        return secret

    @field_validator("aspect", mode="before")
    @classmethod
    def _ratio(cls, aspect: Any) -> float:
        sides = re.fullmatch(r"([1-9]\d{0,4}) ?: ?([1-9]\d{0,4})", str(aspect))
        if not sides or not 0.25 <= (ratio := int(sides[1]) / int(sides[2])) <= 4:
            raise ValueError('Write the width and height of the view in quotes, as in "16:9"')
        return ratio

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.camera_ca:
            if not str(self.source).startswith(("rtsps://", "https://")):
                raise BadSettingError("camera_ca", "This is for rtsps:// or https://")
            try:
                trusting(self.camera_ca)
            except OSError:
                raise BadSettingError("camera_ca", "Name a readable PEM file") from None
        if self.osdp and not self.badge:
            raise BadSettingError("badge", "A door with a reader takes badges. Remove this")
        if self.when_down == "badge" and not (self.osdp and self.osdp.panel):
            raise BadSettingError(
                "when_down",
                "This needs `osdp.panel`. Without a panel to check cards, any card would open",
            )
        if not (self.badge or self.stops_videos or self.allow_photos_and_videos):
            raise BadSettingError(
                "scene_check" if self.liveness == "turn" else "liveness",
                "Without badges, this lets a photo or a video of anybody who is enrolled open the "
                "door. Remove it, or set `allow_photos_and_videos = true`",
            )
        return self


class SiteSettings(Table):
    """The whole file."""

    secrets = ("mqtt", "mqtt_password")

    service: str = "http://localhost:8000"
    mqtt: SecretStr | None = None
    mqtt_username: str | None = None
    mqtt_password: SecretStr | None = None
    mqtt_ca: FileBeside | None = None
    mqtt_certificate: FileBeside | None = None
    discovery_prefix: str = Field("homeassistant", pattern=r"^([\w-]+(/[\w-]+)*)?$")
    state_dir: FileBeside = Field("door-state", validate_default=True)
    """Where visits wait until the service's trail has them."""
    doors: dict[str, DoorSettings] = Field(min_length=1)

    @property
    def broker(self) -> SplitResult:
        return urlsplit(self.mqtt.get_secret_value() if self.mqtt else "")

    @property
    def login(self) -> tuple[str, str] | None:
        """The broker's user name and password."""
        username = self.mqtt_username or unquote(self.broker.username or "")
        password = self.mqtt_password.get_secret_value() if self.mqtt_password else None
        return (username, password or unquote(self.broker.password or "")) if username else None

    def tls(self) -> ssl.SSLContext | None:
        if self.broker.scheme != "mqtts":
            return None
        name = "mqtt_ca"
        try:
            context = trusting(self.mqtt_ca)
            if self.mqtt_certificate:
                name = "mqtt_certificate"
                context.load_cert_chain(self.mqtt_certificate, password="")
        except OSError:
            raise BadSettingError(name, "Name a readable PEM file, with no passphrase") from None
        return context

    @field_validator("service")
    @classmethod
    def _service(cls, service: str) -> str:
        if _split(service, ("http", "https")).username is not None:
            raise ValueError("Leave out the user and password, and give each door a `key`")
        return service

    @field_validator("mqtt")
    @classmethod
    def _mqtt(cls, mqtt: SecretStr) -> SecretStr:
        _split(mqtt.get_secret_value(), tuple(MQTT_PORTS))
        return mqtt

    @field_validator("doors", mode="before")
    @classmethod
    def _names(cls, doors: Any) -> Any:
        if isinstance(doors, dict) and not all(map(DOOR_NAME.fullmatch, doors)):
            raise ValueError("A door's name has 1 to 64 of A-Z, a-z, 0-9, _ and -")
        return doors

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in ("mqtt_username", "mqtt_password"):
            if getattr(self, name) and not self.mqtt:
                raise BadSettingError(name, "Set `mqtt` too")
        if self.mqtt_password and not self.login:
            raise BadSettingError("mqtt_password", "Set `mqtt_username` too")
        for name in ("mqtt_ca", "mqtt_certificate"):
            if getattr(self, name) and self.broker.scheme != "mqtts":
                raise BadSettingError(name, "This is for TLS, so `mqtt` must start with mqtts://")
        self.tls()
        self._require_own_ports()
        return self

    def _require_own_ports(self) -> None:
        taken: set[str] = set()
        for name, door in self.doors.items():
            for line in door.osdp.lines if door.osdp else []:
                if line.port in taken:
                    place = f"doors.{name}.osdp.{line.name}"
                    raise BadSettingError(place, "Each reader and panel needs a port of its own")
                taken.add(line.port)


def read_site(file: Path) -> SiteSettings:
    """Paths in the file are relative to its folder."""
    try:
        table = tomllib.loads(file.read_text("utf-8-sig"))
    except UnicodeError:
        raise SettingsError("Save the file as UTF-8.", str(file)) from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"This is not valid TOML. {error}.", str(file)) from None
    try:
        return SiteSettings.model_validate(table, context=file.absolute().parent)
    except ValidationError as error:
        # A misspelt name also makes the right one missing, and is the more useful to hear of.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        place, cause = [*map(str, first["loc"])], first.get("ctx", {}).get("error")
        if isinstance(cause, BadSettingError):
            place.append(cause.name)
        unknown = first["type"] == "extra_forbidden"
        advice = "There is no such setting here" if unknown else cause or first["msg"]
        raise SettingsError(f"{advice}.", ".".join(place)) from None


def _split(text: str, schemes: tuple[str, ...]) -> SplitResult:
    try:
        url = urlsplit(text)
        # A password with a bare / or # would be taken for the host's name or the path.
        whole = "@" in url.netloc or "@" not in text or url.port is None
        if url.scheme in schemes and url.hostname and url.port != 0 and whole:
            return url
    except ValueError:
        pass  # Its own message could quote the password.
    starts = " or ".join(f"{scheme}://" for scheme in schemes)
    raise ValueError(f"Write an address that starts with {starts}, and percent-encode any password")
