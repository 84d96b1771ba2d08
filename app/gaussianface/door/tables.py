"""What the tables of `door.toml` share: strict types, paths beside the file, and secrets."""

import os
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator


class BadSettingError(ValueError):
    """For a check of a whole table, where pydantic does not know which setting is at fault."""

    def __init__(self, name: str, advice: str) -> None:
        super().__init__(advice)
        self.name = name


def _beside_the_settings(path: Any, info: ValidationInfo) -> Any:
    return folder_of(info) / Path(path).expanduser() if isinstance(path, str) else path


FileBeside: TypeAlias = Annotated[Path, BeforeValidator(_beside_the_settings)]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)

    secrets: ClassVar[tuple[str, ...]]
    """The settings that may be given as `NAME_file` or `NAME_env` too."""

    @model_validator(mode="before")
    @classmethod
    def _read_secrets(cls, table: Any, info: ValidationInfo) -> Any:
        if not isinstance(table, dict):
            return table
        table = dict(table)
        for name in cls.secrets:
            given = [each for each in (name, f"{name}_file", f"{name}_env") if each in table]
            if len(given) > 1:
                raise BadSettingError(given[1], f"Give either this or {given[0]}, not both")
            if given and given[0] != name:
                table[name] = _read_secret(given[0], table.pop(given[0]), folder_of(info))
        return table


def folder_of(info: ValidationInfo) -> Path:
    return Path(info.context or "")


def _read_secret(name: str, place: Any, folder: Path) -> str:
    if not isinstance(place, str):
        raise BadSettingError(name, "Write a name in quotes")
    if name.endswith("_env"):
        secret = os.environ.get(place, "")
    else:
        try:
            secret = (folder / Path(place).expanduser()).read_text("utf-8-sig")
        except (OSError, ValueError):
            raise BadSettingError(name, "This file cannot be read as UTF-8 text") from None
    if not secret.strip():
        raise BadSettingError(name, "What this names is empty, or is not set")
    return secret.strip()
