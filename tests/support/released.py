"""Files frozen from each release, and its replies. tests/data/README.md lists them."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from functools import cached_property

import pytest
import sqlalchemy as sa

from databases import engine_of, execute, new_database
from gaussianface.models.bundle import Bundle
from photos import ROOT

# Processors round differently, and the 8-bit network turns that into small steps.
TOLERANCE = {"rel": 0.01, "abs": 0.02}


class Release:
    def __init__(self, commit, scratch):
        archive = ROOT / f"tests/data/{commit}.tar.xz"
        subprocess.run(["tar", "-xf", archive, "-C", scratch], check=True)
        self.folder = scratch / commit
        self.expected = json.loads((self.folder / "expected.json").read_bytes())

    @cached_property
    def bundle(self):
        """The one that the release shipped."""
        return Bundle.load(self.folder / "shipped")

    def photo(self, name):
        return self.folder / "photos" / name

    @contextmanager
    def database(self, name, kind, folder):
        """The address of a copy of a frozen database, such as `plain`, not yet migrated."""
        frozen = self.folder / f"{name}.sqlite"
        with new_database(kind, folder) as url:
            if kind == "sqlite":
                shutil.copyfile(frozen, sa.make_url(url).database)
            else:
                execute(url, (self.folder / "postgresql-schema.sql").read_text())
                _copy_rows(f"sqlite:///{frozen}", url)
            yield url


def _copy_rows(source, target):
    with engine_of(source).connect() as reading, engine_of(target).connect() as writing:
        (tables := sa.MetaData()).reflect(reading)
        for table in tables.sorted_tables:
            if rows := [dict(row) for row in reading.execute(table.select()).mappings()]:
                writing.execute(table.insert(), rows)
    execute(target, "SELECT setval('audit_number_seq', max(number)) FROM audit")


def _without_the_site(reply, released, where):
    """Take out what a site's own measurements add, since no release made them.

    Scores, decisions and the bundle's threshold must still be the release's.
    """
    if "site_margin" in reply and "threshold" in released:
        warnings = [each for each in reply["warnings"] if each != "likelier_another_subject"]
        assert warnings == reply["warnings"] or not reply["match"], where
        if margin := reply["site_margin"]:
            assert reply["threshold_basis"] == "extrapolated", where
            reply = reply | {"threshold_basis": released.get("threshold_basis")}
        return reply | {"threshold": reply["threshold"] - margin, "warnings": warnings}
    if "subject" in released and released.get("similarity", 0) >= 0.8:
        # A similarity is graded by the site's thresholds, so it may be lower, and is still a match.
        assert 0.8 <= reply["similarity"] <= released["similarity"] + TOLERANCE["abs"], where
        return reply | {"similarity": released["similarity"]}
    return reply


def assert_still_says(reply, released, where="reply"):
    """Every field of the release's reply is there with its value. New fields are welcome."""
    if isinstance(released, dict):
        reply = _without_the_site(reply, released, where)
        for name, value in released.items():
            assert_still_says(reply[name], value, f"{where}.{name}")
    elif isinstance(released, list):
        assert len(reply) == len(released), where
        for index, pair in enumerate(zip(reply, released, strict=True)):
            assert_still_says(*pair, f"{where}[{index}]")
    else:
        assert reply == (
            pytest.approx(released, **TOLERANCE) if isinstance(released, float) else released
        ), where
