"""Files frozen from each release, and its replies. tests/data/README.md lists them."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import pytest
import sqlalchemy as sa

from databases import engine_of, execute, new_database
from gaussianface.decision.site import MOST_OFFSET
from gaussianface.models.bundle import Bundle
from photos import ROOT

TOLERANCE = {"rel": 0.01, "abs": 0.02}
# Processors round a crop's pixels differently, and an 8-bit descriptor turns that into steps. The
# same release's scores differ by up to 0.45 between a Xeon and an EPYC. `replies_here` has no such
# noise, so it is what shows a small drift.
EIGHT_BIT_METHODS = ("fused", "fe-bc-net")
BETWEEN_PROCESSORS = {"score": {"abs": 0.7}, "variance": {"rel": 0.3}, "probability": {"abs": 0.28}}

PAIRS_PROGRAM = """
import json, sys
from pathlib import Path
import gaussianface

folder, bundle = Path(sys.argv[1]), sys.argv[2]
assert "/source/" in gaussianface.__file__
verifier = gaussianface.Verifier.load(folder / bundle, folder / "liveness")
for pair in json.load(sys.stdin):
    photos = [folder / "photos" / name for name in pair["photos"]]
    print(verifier.verify(*photos, **pair["options"]).model_dump_json())
"""


class Release:
    def __init__(self, commit, scratch):
        """Of the processes that share `scratch`, the first extracts the archive there."""
        archive, self.folder = ROOT / f"tests/data/{commit}.tar.xz", scratch / commit
        with (scratch / f"{commit}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self.folder.exists():
                subprocess.run(["tar", "-xf", archive, "-C", scratch], check=True)
        self.expected = json.loads((self.folder / "expected.json").read_bytes())

    @cached_property
    def bundle(self):
        """The one that the release shipped."""
        return Bundle.load(self.folder / "shipped")

    def photo(self, name):
        return self.folder / "photos" / name

    def replies_here(self, bundle, pairs, scratch):
        """What the release's own code answers to these recorded pairs on this machine."""
        source = shutil.copytree(self.folder / "source", scratch / "source")
        (store := source / "gaussianface/model_store").mkdir()
        (store / "pose").symlink_to(ROOT / "model_store/legacy")
        program = subprocess.run(
            [sys.executable, "-c", PAIRS_PROGRAM, self.folder, bundle],
            input=json.dumps(pairs),
            env=os.environ | {"PYTHONPATH": str(source)},
            capture_output=True,
            text=True,
        )
        assert program.returncode == 0, program.stderr
        return [json.loads(line) for line in program.stdout.splitlines()]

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
    for name in tables.tables.keys() & {"audit", "ledger"}:
        execute(target, f"SELECT setval('{name}_number_seq', max(number)) FROM {name}")


def _check_what_may_differ(reply, released, where):
    """A site's own threshold is not frozen. Check each field that shows it, and name those fields.

    Scores, decisions and the bundle's own threshold may not differ.
    """
    if "site_margin" in reply and "threshold" in released:
        margin, earlier_margin = reply["site_margin"], released.get("site_margin", 0)
        own = pytest.approx(released["threshold"] - earlier_margin, **TOLERANCE)
        assert reply["threshold"] - margin == own, where
        assert 0 <= margin <= MOST_OFFSET, where
        if margin:
            assert reply["threshold_basis"] == "extrapolated", where
        # The first two releases did not say so when a refused face was another subject's.
        added = {*reply["warnings"]} - {*released["warnings"]}
        assert added <= (set() if reply["match"] else {"likelier_another_subject"}), where
        assert {*released["warnings"]} <= {*reply["warnings"]}, where
        basis = ["threshold_basis"] if margin or earlier_margin else []
        return ["threshold", "site_margin", "warnings", *basis]
    if "subject" in released and "similarity" in released and released["similarity"] >= 0.8:
        # A match's similarity is graded by the site's thresholds, and must still read as a match.
        assert 0.8 <= reply["similarity"] <= 1, where
        return ["similarity"]
    return []


def _check_between_processors(reply, released, where):
    """Check the numbers that an 8-bit descriptor gave on another processor, and name them."""
    # Format 1 has no such descriptor, and its replies have no `threshold_basis`.
    eight_bit = released.get("method") in EIGHT_BIT_METHODS and "threshold_basis" in released
    if not eight_bit or released["score"] is None:
        return []
    for name, tolerance in BETWEEN_PROCESSORS.items():
        assert reply[name] == pytest.approx(released[name], **tolerance), f"{where}.{name}"
    if "heat_map" in released:
        maps = (np.ravel(each["heat_map"]["agreement"]) for each in (reply, released))
        assert np.corrcoef(*maps)[0, 1] > 0.9, where
    return [*BETWEEN_PROCESSORS, "heat_map"]


def assert_still_says(reply, released, where="reply", same_processor=False):
    """Every field of the release's reply is there with its value. New fields are welcome."""
    if isinstance(released, dict):
        checked = _check_what_may_differ(reply, released, where)
        if not same_processor:
            checked += _check_between_processors(reply, released, where)
        for name in released.keys() - checked:
            assert_still_says(reply[name], released[name], f"{where}.{name}", same_processor)
    elif isinstance(released, list):
        assert len(reply) == len(released), where
        for index, pair in enumerate(zip(reply, released, strict=True)):
            assert_still_says(*pair, f"{where}[{index}]", same_processor)
    else:
        assert reply == (
            pytest.approx(released, **TOLERANCE) if isinstance(released, float) else released
        ), where
