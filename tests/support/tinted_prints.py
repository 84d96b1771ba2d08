"""A maker's liveness model for which a green tint is a print, so that tests decide what passes."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from photos import encoded

RECIPE = {
    "network": "tint.onnx",
    "side": 32,
    "face_widths": 1.0,
    "output": "logits",
    "live_class": 0,
    "threshold": 0.5,
}


def linear_network(weights, biases):
    """ONNX that gives `weights` @ (each channel's mean) + `biases`."""
    constants = {"weights": np.float32(weights), "biases": np.float32(biases)}
    graph = helper.make_graph(
        [
            helper.make_node("ReduceMean", ["crop"], ["means"], axes=[2, 3], keepdims=0),
            helper.make_node("Gemm", ["means", *constants], ["classes"], transB=1),
        ],
        "linear",
        [helper.make_tensor_value_info("crop", TensorProto.FLOAT, [1, 3, 32, 32])],
        [helper.make_tensor_value_info("classes", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(values, name) for name, values in constants.items()],
    )
    versions = {"opset_imports": [helper.make_opsetid("", 13)], "ir_version": 8}
    return helper.make_model(graph, **versions).SerializeToString()


def model_folder(folder, network=None, **changes):
    """A tint of 10 grey levels scores 0.5."""
    folder.mkdir(parents=True, exist_ok=True)
    network = network or linear_network([[0, 0, 0], [-0.1, 0.2, -0.1]], [2, 0])
    (folder / RECIPE["network"]).write_bytes(network)
    (folder / "liveness.json").write_text(json.dumps(RECIPE | changes))
    return folder


def tinted(path, levels=30):
    pixels = np.asarray(Image.open(path).convert("RGB")) + np.array([0, levels, 0])
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def printed(path, levels=30):
    return encoded(tinted(path, levels))


def side_by_side(near, far):
    """Two images in one frame. The first one's face is the larger."""
    canvas = Image.new("RGB", (900, 500), "grey")
    for image, height, corner in ((near, 480, (0, 0)), (far, 280, (560, 60))):
        canvas.paste(image.resize((height * image.width // image.height, height)), corner)
    return encoded(canvas)
