"""Turn the network's convolutions into 8-bit ones, which processors run several times faster."""

import math
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime import quantization

from gaussianface.arrays import Floats, Pixels

HEAD = "/head/Conv"  # Its outputs are places and log odds, which need more than 8 bits.
LARGE = 100_000  # An array with this many weights is stored in half precision.


class _Views(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, inputs: Pixels) -> None:
        feeds = inputs.astype(np.float32)
        feeds.flat[:2] = 0, 255  # With the whole range, each grey level becomes its own byte.
        self._feeds = ({"pixels": each} for each in feeds)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def quantise(exported: bytes, views: Pixels) -> bytes:
    """As `in_eight_bits`, for RGB `views` of shape (views, side, side, 3).

    The result reads RGBA bytes. That saves three conversions, and ONNX Runtime's quickest
    convolution needs a multiple of four channels.
    """
    model = in_eight_bits(exported, views.transpose(0, 3, 1, 2)[:, None])
    nodes, weights = model.graph.node, {each.name: each for each in model.graph.initializer}
    first = next(node for node in nodes if node.op_type == "QLinearConv")
    made_by, name = {node.output[0]: node for node in nodes}, first.input[0]
    while name != "pixels":  # Scaling and quantising only give back the pixels' own bytes.
        name = made_by[made := name].input[0]
        nodes.remove(made_by[made])
    used = {each for node in nodes for each in node.input}
    for unused in weights.keys() - used:
        model.graph.initializer.remove(weights[unused])
    nodes.insert(0, helper.make_node("Transpose", [name], first.input[:1], perm=[0, 3, 1, 2]))
    kernels = np.pad(
        numpy_helper.to_array(weights[first.input[3]]), [(0, 0), (0, 1), (0, 0), (0, 0)]
    )
    weights[first.input[3]].CopyFrom(numpy_helper.from_array(kernels, first.input[3]))
    height, width = (
        x.dim_param or x.dim_value for x in model.graph.input[0].type.tensor_type.shape.dim[2:]
    )
    given = helper.make_tensor_value_info(name, onnx.TensorProto.UINT8, [1, height, width, 4])
    model.graph.input[0].CopyFrom(given)
    content: bytes = model.SerializeToString()
    return content


def in_eight_bits(exported: bytes, inputs: Pixels) -> onnx.ModelProto:
    """Quantise an ONNX file's convolutions, and the additions of their outputs, but not its `head`.

    Each of `inputs` is run through the network, to measure the range of each layer's values.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folded, quantised = Path(scratch, "folded.onnx"), Path(scratch, "quantised.onnx")
        # ONNX Runtime's basic optimisation folds each batch normalisation into its convolution.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        onnxruntime.InferenceSession(exported, options, ["CPUExecutionProvider"])
        nodes = onnx.load(folded).graph.node
        maps = {n.output[0] for n in nodes if n.op_type == "Conv" and n.name != HEAD}
        others = [n.name for n in nodes if maps.isdisjoint([*n.input, *n.output]) or n.name == HEAD]
        quantization.quantize_static(
            folded,
            quantised,
            _Views(inputs),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "Add"],
            nodes_to_exclude=others,
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            # Weights keep to 7 bits. With 8, sums overflow on processors without VNNI.
            reduce_range=True,
        )
        return halve_large_weights(onnx.load(quantised))


def halve_large_weights(model: onnx.ModelProto, large: int = LARGE) -> onnx.ModelProto:
    """Store large matrices in half precision. They are widened once, as the file loads."""
    for weights in model.graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT and math.prod(weights.dims) >= large:
            name, values = weights.name, numpy_helper.to_array(weights)
            weights.CopyFrom(numpy_helper.from_array(values.astype("f2"), f"{name}.half"))
            widen = helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return model
