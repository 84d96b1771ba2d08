"""The table `[doors.NAME.osdp]`. Reading it needs no extra."""

import re
from typing import Literal, NamedTuple, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from gaussianface.door.cards import MOST_BITS, Card, CardError, CardFormat
from gaussianface.door.tables import BadSettingError, Table

PUBLIC_KEYS = (bytes(range(0x30, 0x40)), bytes(16))  # The first is OSDP's own, for installing.
Baud = Literal[9600, 19200, 38400, 57600, 115200, 230400]


class LineSettings(NamedTuple):
    name: Literal["reader", "panel"]
    port: str
    address: int
    baud: int
    key: bytes | None
    """With a key, nothing passes outside Secure Channel."""


class OsdpSettings(Table):
    secrets = ("reader_key", "panel_key")

    reader: str = Field(min_length=1)
    reader_address: int = Field(0, ge=0, le=126)
    reader_baud: Baud = 9600
    reader_key: SecretStr | None = None
    panel: str | None = Field(None, min_length=1)
    panel_address: int = Field(0, ge=0, le=126)
    panel_baud: Baud = 9600
    panel_key: SecretStr | None = None
    secure_channel: bool = True
    """With False, a line may go without a key."""
    card_format: CardFormat = "number"
    facility_code: int | None = Field(None, ge=0, le=65535)
    card_bits: int | None = Field(None, ge=1, le=MOST_BITS)
    keys_need_card: bool = False

    @property
    def reader_line(self) -> LineSettings:
        key = _as_bytes(self.reader_key)
        return LineSettings("reader", self.reader, self.reader_address, self.reader_baud, key)

    @property
    def panel_line(self) -> LineSettings | None:
        if not self.panel:
            return None
        key = _as_bytes(self.panel_key)
        return LineSettings("panel", self.panel, self.panel_address, self.panel_baud, key)

    @property
    def lines(self) -> list[LineSettings]:
        return [line for line in (self.reader_line, self.panel_line) if line]

    def badge_of(self, card: Card) -> str:
        if self.card_bits not in (None, card.length):
            raise CardError("unknown_format")
        return card.badge(self.card_format, self.facility_code)

    @field_validator("reader_key", "panel_key")
    @classmethod
    def _secret(cls, key: SecretStr) -> SecretStr:
        digits = re.sub(r"^0[xX]|[\s:-]", "", key.get_secret_value())
        if not re.fullmatch(r"[0-9A-Fa-f]{32}", digits):
            raise ValueError("Write 32 hexadecimal digits, as `openssl rand -hex 16` makes")
        if bytes.fromhex(digits) in PUBLIC_KEYS:
            raise ValueError("Everybody knows this key. Give the device one of its own")
        return SecretStr(digits)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in ("panel_address", "panel_baud", "panel_key"):
            if name in self.model_fields_set and not self.panel:
                raise BadSettingError(name, "Set `panel` too")
        for line in self.lines:
            if self.secure_channel and not line.key:
                raise BadSettingError(
                    f"{line.name}_key",
                    "Secure Channel needs this key. For a device that has none, set "
                    "`secure_channel = false`",
                )
        return self


def _as_bytes(key: SecretStr | None) -> bytes | None:
    return bytes.fromhex(key.get_secret_value()) if key else None
