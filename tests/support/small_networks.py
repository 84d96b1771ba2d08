"""Small ONNX networks that stand in for other makers' descriptors and detectors."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from gaussianface.imaging.yunet_finder import CLOSE_VIEW


class Builder:
    def __init__(self):
        self.nodes, self.weights = [], []

    def __call__(self, operator, *inputs, output=None, **attributes):
        """Add a node. An input is another node's output, or an array of weights."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.weights.append(numpy_helper.from_array(value, f"w{len(self.weights)}"))
            names.append(value if isinstance(value, str) else self.weights[-1].name)
        output = output or f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def file(self, shape, outputs, weights_as_inputs=False):
        def value(name, shape):
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

        inputs = [value(each.name, each.dims) for each in self.weights if weights_as_inputs]
        inputs.append(value("data", shape))
        values = [value(name, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "small", inputs, values, self.weights)
        model = helper.make_model(graph, ir_version=6, opset_imports=[helper.make_opsetid("", 11)])
        return model.SerializeToString()


def edge_descriptor(shape=("n", 3, 112, 112)):
    """Describes a face by its edges in eight directions. It reads red alone, from -1 to 1."""
    add, values = Builder(), "data"
    if shape[-1] == 3:
        values = add("Transpose", values, perm=[0, 3, 1, 2])
    red = np.zeros((1, 3, 2, 2), "f4")
    red[0, 0] = 0.25
    values = add("Tanh", add("Conv", values, red, strides=[2, 2]))
    down, across = np.mgrid[-1:2, -1:2]
    angles = np.arange(8)[:, None, None, None] * np.pi / 4
    edges = (np.cos(angles) * across + np.sin(angles) * down).astype("f4")
    values = add("Sqrt", add("Relu", add("Conv", values, edges, pads=[1] * 4)))
    for _ in range(3):
        values = add("Conv", values, np.full((8, 1, 2, 2), 0.25, "f4"), strides=[2, 2], group=8)
    centred = add("Conv", values, (np.eye(8, dtype="f4") - 1 / 8)[..., None, None])
    mixing = np.random.default_rng(0).standard_normal((8 * 7 * 7, 128), "f4")
    return add.file(shape, [add("MatMul", add("Flatten", centred), mixing, output="embedding")])


def channel_means():
    """Gives its input's mean in each channel, and lists its weights as inputs."""
    add = Builder()
    output = add("Mul", add("GlobalAveragePool", "data"), np.ones(1, "f4"))
    return add.file(["n", 3, 112, 112], [output], weights_as_inputs=True)


def red_spot_detector():
    """Has YuNet's outputs, and takes each red spot for the middle of a face 96 pixels wide."""
    add, outputs = Builder(), []
    for stride in 8, 16, 32:
        redness = np.zeros((1, 3, stride, stride), "f4")
        redness[0, 1:] = np.array([-1, 1])[:, None, None] * (stride == 8) / 1000  # It reads BGR.
        odds = add("Conv", "data", redness, np.array([-6], "f4"), strides=[stride] * 2)
        maps = dict.fromkeys(["cls", "obj"], (add("Sigmoid", odds), 1))
        box, points = [0.5, 0.5, *np.log([12, 12])], (CLOSE_VIEW.landmarks - 76).ravel() / 8
        for name, values in ("bbox", box), ("kps", points):
            zeros = np.zeros((len(values), 1, 1, 1), "f4")
            maps[name] = add("Conv", odds, zeros, np.array(values, "f4")), len(values)
        for name, (values, width) in maps.items():
            rows = add("Transpose", values, perm=[0, 2, 3, 1])
            outputs.append(
                add("Reshape", rows, np.array([1, -1, width]), output=f"{name}_{stride}")
            )
    return add.file([1, 3, "height", "width"], outputs)
