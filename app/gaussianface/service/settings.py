"""Settings, read from `GAUSSIANFACE_*` variables."""

import os
from pathlib import Path

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from gaussianface.bundle import DEFAULT_BUNDLE
from gaussianface.errors import GaussianFaceError

PREFIX = "GAUSSIANFACE_"


class SettingsError(GaussianFaceError):
    code = "bad_settings"


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "gaussianface"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: int = Field(default=1, ge=1)
    model: str = DEFAULT_BUNDLE
    api_keys: SecretStr = SecretStr("")
    data_dir: Path = Field(default_factory=_default_data_dir)


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingsError(f"{first['msg']}.", f"{PREFIX}{first['loc'][0]}".upper()) from None
