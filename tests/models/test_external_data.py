"""ONNX files that keep their weights in other files, as PyTorch writes them by default."""

import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from gaussianface import Verifier
from gaussianface.errors import BundleError, InvalidRequestError
from gaussianface.liveness.model import LivenessModel
from gaussianface.models.bundle import Bundle
from gaussianface.models.onnx_file import read_onnx
from gaussianface.models.onnx_session import open_session
from gaussianface.models.shipped import shipped_folder
from gaussianface.training.pretrained import load_pretrained
from gaussianface.training.recipe import NetworkRecipe, Recipe
from photos import ONE, TWO
from small_networks import edge_descriptor, red_spot_detector
from tinted_prints import linear_network, model_folder

STORE = shipped_folder("model_store")
CROP = np.random.default_rng(0).integers(256, size=(112, 112, 3), dtype=np.uint8)


def split(content, path, **options):
    """Write the network to `path`, and its weights beside it."""
    path.parent.mkdir(exist_ok=True)
    options = {"location": f"{path.name}.data", "size_threshold": 0} | options
    onnx.save(onnx.load_from_string(content), path, save_as_external_data=True, **options)
    assert any(each.stat().st_size for each in path.parent.iterdir() if each != path)
    return path


def moved(path, location):
    model = onnx.load(path, load_external_data=False)
    for tensor in model.graph.initializer:
        next(each for each in tensor.external_data if each.key == "location").value = location
    path.write_bytes(model.SerializeToString())


def test_a_bundle_holds_the_weights_of_each_network_that_was_named(tmp_path):
    shipped, source = Bundle.load(), tmp_path / "source"
    files = {name: split(each, source / name) for name, each in shipped.pipeline.files.items()}
    pose = split((STORE / "pose/pose.onnx").read_bytes(), source / "pose.onnx")
    pipeline = load_pretrained(
        tmp_path / "cache",
        Recipe(pose=str(pose)),
        detector=files["detector.onnx"],
        landmarks=files["landmarks.onnx"],
        network=files["descriptor.onnx"],
    ).extractor.pipeline
    fused = {"fused": shipped.methods["fused"]}
    Bundle(shipped.manifest, pipeline, fused, shipped.curves).save(tmp_path / "own")
    shutil.rmtree(source)
    own, usual = (Verifier(x).verify(ONE, TWO) for x in (Bundle.load(tmp_path / "own"), shipped))
    assert (own.score, own.faces) == (usual.score, usual.faces)


def test_a_recipe_may_name_such_files(tmp_path):
    def pipeline(write):
        network = NetworkRecipe(file=str(write(edge_descriptor(), tmp_path / "network.onnx")))
        detector = str(write(red_spot_detector(), tmp_path / "detector.onnx"))
        recipe = Recipe(network=network, detector=detector)
        return load_pretrained(tmp_path / "cache", recipe).extractor.pipeline

    whole, parted = pipeline(lambda content, to: to.write_bytes(content) and to), pipeline(split)
    for file in tmp_path.glob("*.data"):
        file.unlink()
    embeddings = (each.network.describe(CROP)["embedding"] for each in (whole, parted))
    assert np.array_equal(*embeddings)
    detectors = (onnx.load_from_string(each.finder_models.onnx) for each in (whole, parted))
    assert next(detectors) == next(detectors)


@pytest.mark.parametrize("options", [{}, {"all_tensors_to_one_file": False}])
def test_a_liveness_model_loads_and_is_saved_whole(tmp_path, options):
    network, folder = linear_network([[0, 0, 0], [-0.1, 0.2, -0.1]], [2, 0]), tmp_path / "maker"
    expected = LivenessModel.load(model_folder(folder, network)).score_crop(CROP[:32, :32])
    split(network, folder / "tint.onnx", **options)
    LivenessModel.load(folder).save(tmp_path / "site", 0.5)
    shutil.rmtree(folder)
    assert LivenessModel.load(tmp_path / "site").score_crop(CROP[:32, :32]) == expected


def test_weights_in_a_branchs_constants_are_found(tmp_path):
    def branch(value):
        constant = numpy_helper.from_array(np.float32([value]))
        node = helper.make_node("Constant", [], [f"is {value}"], value=constant)
        output = helper.make_tensor_value_info(f"is {value}", TensorProto.FLOAT, [1])
        return helper.make_graph([node], str(value), [], [output])

    graph = helper.make_graph(
        [helper.make_node("If", ["asked"], ["out"], then_branch=branch(3), else_branch=branch(5))],
        "choice",
        [helper.make_tensor_value_info("asked", TensorProto.BOOL, [])],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, [1])],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    path = split(model.SerializeToString(), tmp_path / "if.onnx", convert_attribute=True)
    session = open_session(read_onnx(path, "network"))
    assert [session.run(None, {"asked": np.array(x)})[0].item() for x in (True, False)] == [3, 5]


def test_other_files_are_read_byte_for_byte(tmp_path):
    helper.set_model_props(model := onnx.load_from_string(edge_descriptor()), {"location": "here"})
    for content in model.SerializeToString(), b"<html>This location has moved.</html>":
        (path := tmp_path / "network.onnx").write_bytes(content)
        assert read_onnx(path, "network") == content


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("missing", "tint.onnx.data, which is missing"),
        ("short", "tint.onnx.data, which is too short"),
        ("above", "../elsewhere, which lies outside its folder"),
        ("absolute", "/elsewhere, which lies outside its folder"),
        ("linked", "tint.onnx.data, which lies outside its folder"),
    ],
)
def test_an_unusable_data_file_is_named_with_the_cause(tmp_path, fault, cause):
    path = model_folder(folder := tmp_path / "maker") / "tint.onnx"
    split(path.read_bytes(), path)
    elsewhere = (data := folder / "tint.onnx.data").rename(tmp_path / "elsewhere")
    if fault == "short":
        data.write_bytes(elsewhere.read_bytes()[:-1])
    elif fault == "linked":
        data.symlink_to(elsewhere)
    elif fault != "missing":
        moved(path, "../elsewhere" if fault == "above" else str(elsewhere))
    with pytest.raises(BundleError, match=cause):
        LivenessModel.load(folder)
    for field, recipe, arguments in [
        ("network", Recipe(), {"network": path}),
        ("network", Recipe(network=NetworkRecipe(file=str(path))), {}),
        ("pose", Recipe(pose=str(path)), {}),
        ("detector", Recipe(detector=str(path)), {}),
        ("detector", Recipe(), {"detector": path, "landmarks": STORE / "default/landmarks.onnx"}),
        ("landmarks", Recipe(), {"detector": STORE / "default/detector.onnx", "landmarks": path}),
    ]:
        with pytest.raises(InvalidRequestError, match=cause) as caught:
            load_pretrained(tmp_path / "cache", recipe, **arguments)
        assert caught.value.field == field
