"""Bundles for other networks, and downloads from a local server."""

import hashlib
import shutil
import tarfile
from functools import partial
from http.server import SimpleHTTPRequestHandler

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from gaussianface import Verifier
from gaussianface.bundle import Bundle
from gaussianface.errors import DatasetError, InvalidRequestError
from gaussianface.training.data.downloads import YUNET, RemoteFile, download_lfw
from gaussianface.training.data.lfw import Lfw
from gaussianface.training.networks.outside import adapt
from gaussianface.training.recipe import NetworkRecipe
from photos import ONE, STRANGER, TWO
from servers import mock_server, run


@pytest.fixture
def site(tmp_path):
    """A folder, and the address at which it is served."""
    (folder := tmp_path / "site").mkdir()
    with mock_server(partial(SimpleHTTPRequestHandler, directory=folder)) as url:
        yield folder, url


def sum_of(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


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
    embedding = adapt(channel_means(), recipe).embed(np.full((112, 112, 3), [50, 30, 20], np.uint8))
    assert embedding == pytest.approx(np.full(3, 3**-0.5))
    with pytest.raises(InvalidRequestError, match="no ONNX network"):
        adapt(b"<html>", recipe)


def test_a_recipe_file_makes_a_bundle_that_stands_alone(folders, cache, tmp_path):
    (recipes := tmp_path / "recipes").mkdir()
    (recipes / "mine.onnx").write_bytes(Bundle.load().pipeline.network.onnx)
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


def test_weights_come_from_the_hub_once_and_only_with_the_right_sum(site, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", site[1])
    with pytest.raises(DatasetError, match="404"):
        YUNET.read(None, tmp_path)
    (served := site[0] / YUNET.repository / "resolve/main" / YUNET.name).parent.mkdir(parents=True)
    served.write_bytes(b"weights")
    with pytest.raises(DatasetError, match="SHA-256"):
        YUNET.read(None, tmp_path)
    assert list((tmp_path / "weights").iterdir()) == []
    known = YUNET._replace(sha256=sum_of(served))
    assert known.read(None, tmp_path) == known.read(served.parent, tmp_path) == b"weights"
    served.unlink()
    assert known.read(None, tmp_path) == b"weights"


def test_a_weights_folder_is_checked(folders, tmp_path):
    arguments = ["--target", folders / "target", "--weights", tmp_path, "--out", tmp_path / "out"]
    assert f"lacks {YUNET.name}" in run("train", "sface", *arguments).stderr
    (tmp_path / YUNET.name).write_text("version https://git-lfs")
    assert "SHA-256 differs" in run("train", "sface", *arguments).stderr


def test_a_downloaded_lfw_keeps_its_test_people_apart(site, tmp_path):
    folder, url = site
    with tarfile.open(folder / "lfw.tgz", "w:gz") as archive:
        for name in ("A_0001", "A_0002", "B_0001", "C_0001"):
            archive.add(ONE, f"lfw/{name[0]}/{name}.jpg")
    (folder / "pairsDevTest.txt").write_text("1\nA\t1\t2\nA\t1\tB\t1\n")
    names = ("lfw.tgz", "pairsDevTest.txt")
    download_lfw(tmp_path / "lfw", [RemoteFile(n, f"{url}/{n}", sum_of(folder / n)) for n in names])
    lfw = Lfw(tmp_path / "lfw")
    assert (lfw.training_people().people, lfw.test_people().people) == (["C"], ["A", "A", "B"])
