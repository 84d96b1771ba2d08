"""Uniform sets in `train`, and `refit`, on ORL's people."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from gaussianface import Verifier
from gaussianface.errors import DatasetError
from gaussianface.models.bundle import Bundle
from gaussianface.training.build import build_bundle, refit_bundle
from gaussianface.training.pretrained import load_pretrained
from gaussianface.training.recipe import read_recipe
from photos import ONE, STRANGER, TWO


@pytest.fixture(scope="module")
def base(folders, pretrained, tmp_path_factory):
    out = tmp_path_factory.mktemp("refit") / "base"
    build_bundle(read_recipe("jb"), folders / "target", [], pretrained, out)
    return Bundle.load(out)


def test_a_refit_on_the_same_photos_gives_the_same_files(base, folders, cache, tmp_path):
    again = refit_bundle(base, folders / "target", [], cache, tmp_path / "again")
    assert again.files == base.manifest.files


def test_a_uniform_set_of_look_alikes_raises_the_thresholds(base, folders, cache, tmp_path):
    studio = shutil.copytree(folders / "source", tmp_path / "studio")
    shared = Image.open(next(studio.glob("*/*")))
    for path in studio.glob("*/*"):
        Image.blend(Image.open(path), shared, 0.5).save(path)
    manifest = refit_bundle(base, folders / "target", [studio], cache, tmp_path / "raised")
    before, after = (x.curves["jb"] for x in (base, Bundle.load(tmp_path / "raised")))
    assert np.min(after.thresholds - before.thresholds) > 0.5
    assert manifest.training_data[-1]["name"] == "studio"


def test_a_refit_keeps_an_earlier_formats_networks(third_release, folders, cache, tmp_path):
    """The released bundle stands for a user's, so its record of the target is made theirs."""
    recipe, released = read_recipe("fused", damaged_sets=0), third_release.bundle
    ours = build_bundle(recipe, folders / "target", [], load_pretrained(cache), tmp_path / "ours")
    old = replace(released, manifest=ours, methods={"fused": released.methods["fused"]})
    manifest = refit_bundle(old, folders / "target", [], cache, tmp_path / "new")
    verifier = Verifier.load(tmp_path / "new")
    assert manifest.networks == released.manifest.networks  # So nobody enrols again.
    lowest = verifier.card.min_fmr["fused"]
    assert [verifier.verify(ONE, x, fmr=lowest).match for x in (TWO, STRANGER)] == [True, False]


def test_another_target_is_refused(base, folders, cache, tmp_path):
    other = shutil.copytree(folders / "target", tmp_path / "other")
    shutil.copytree(folders / "source", other, dirs_exist_ok=True)
    with pytest.raises(DatasetError, match="was not trained on"):
        refit_bundle(base, other, [], cache, tmp_path / "out")
