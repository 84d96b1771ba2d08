"""SQLite 3.34, which RHEL 9 has, is new enough. One that is too old is refused at once."""

import re
import sqlite3

import pytest
from typer.testing import CliRunner

from gaussianface.commands import storing
from gaussianface.commands.cli import app
from gaussianface.errors import SettingsError
from gaussianface.service.state import Service
from gaussianface.settings import Settings
from photos import ROOT


@pytest.fixture
def too_old(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.26.0")


def test_no_statement_needs_sqlite_3_35():
    newer = re.compile(r"\.returning\(|\bop\.drop_column\(")
    assert [file for file in ROOT.glob("app/**/*.py") if newer.search(file.read_text())] == []


def test_the_service_does_not_start_on_a_sqlite_that_is_too_old(too_old, tmp_path):
    with pytest.raises(SettingsError, match=r"SQLite 3\.26\.0.*needs 3\.32"):
        Service(Settings(data_dir=tmp_path))


@pytest.mark.parametrize("command", ["export", "import"])
def test_backups_say_so_too(too_old, command, tmp_path, monkeypatch):
    monkeypatch.setattr(storing, "_clean_up_when_stopped", lambda: None)
    variables = {"GAUSSIANFACE_DATA_DIR": str(tmp_path)}
    result = CliRunner().invoke(app, [command, str(tmp_path / "backup")], env=variables)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "needs 3.32 or later" in result.output
