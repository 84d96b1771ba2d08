"""Bundles for other networks."""

import shutil
from functools import partial

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from gaussianface import Verifier
from gaussianface.errors import InvalidRequestError
from gaussianface.training.networks.outside import adapt
from gaussianface.training.recipe import NetworkRecipe
from photos import ONE, STRANGER, TWO
from servers import run


def channel_means():
    """A network that gives its input's mean in each channel, with its weights listed as inputs."""
    value = partial(helper.make_tensor_value_info, elem_type=onnx.TensorProto.FLOAT)
    graph = helper.make_graph(
        [
            helper.make_node("GlobalAveragePool", ["data"], ["means"]),
            helper.make_node("Mul", ["means", "one"], ["out"]),
        ],
        "means",
        [value("one", shape=[1]), value("data", shape=["n", 3, 112, 112])],
        [value("out", shape=None)],
        [numpy_helper.from_array(np.ones(1, np.float32), "one")],
    )
    model = helper.make_model(graph, ir_version=6, opset_imports=[helper.make_opsetid("", 11)])
    return model.SerializeToString()


def test_the_recipe_says_how_a_network_reads_pixels():
    recipe = NetworkRecipe(file="", channels="bgr", mean=10, deviation=(1, 2, 4))
    embedding = adapt(channel_means(), recipe).describe(
        np.full((112, 112, 3), [50, 30, 20], np.uint8)
    )["embedding"]
    assert embedding == pytest.approx(np.full(3, 3**-0.5))
    with pytest.raises(InvalidRequestError, match="no ONNX network"):
        adapt(b"<html>", recipe)


def test_a_recipe_file_makes_a_bundle_that_stands_alone(folders, cache, release, tmp_path):
    (recipes := tmp_path / "recipes").mkdir()
    (recipes / "mine.onnx").write_bytes(release.bundle.pipeline.network.onnx)
    (recipes / "mine.toml").write_text('photos = 80\n[network]\nfile = "mine.onnx"\n')
    arguments = ["--target", folders / "target", "--cache", cache, "--out", tmp_path / "mine"]
    result = run("train", recipes / "mine.toml", *arguments)
    assert result.returncode == 0, result.stderr
    shutil.rmtree(recipes)
    verifier = Verifier.load(tmp_path / "mine")
    assert verifier.card.recipe["network"]["file"] == "mine.onnx"
    assert verifier.card.training_data[0]["photos"] == 80
    lowest = verifier.card.min_fmr["fused"]
    assert verifier.verify(ONE, TWO, fmr=lowest)
    assert not verifier.verify(ONE, STRANGER, fmr=lowest)
    with pytest.raises(InvalidRequestError, match="heat map"):
        verifier.verify(ONE, TWO, fmr=lowest, explain=True)
