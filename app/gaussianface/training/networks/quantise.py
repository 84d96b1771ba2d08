"""Turn the network's convolutions into 8-bit ones, which processors run several times faster."""

import math
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

from gaussianface.arrays import Floats, Pixels

LARGE = 100_000  # Weights in one array.


class _Views(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, views: Pixels) -> None:
        planes = views.transpose(0, 3, 1, 2)
        self._feeds = ({"pixels": view[None].astype(np.float32)} for view in planes)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def quantise(exported: bytes, views: Pixels) -> bytes:
    """Quantise the convolutions of an ONNX file, and the sums of their maps.

    `views`, of shape (views, 112, 112, 3), show the range that each layer's values must cover.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folded, quantised = Path(scratch, "folded.onnx"), Path(scratch, "quantised.onnx")
        # Loading it folds each batch normalisation into its convolution.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        onnxruntime.InferenceSession(exported, options, ["CPUExecutionProvider"])
        nodes = onnx.load(folded).graph.node
        maps = {node.output[0] for node in nodes if node.op_type == "Conv"}
        others = [n.name for n in nodes if n.op_type != "Conv" and maps.isdisjoint(n.input)]
        quantization.quantize_static(
            folded,
            quantised,
            _Views(views),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "Add"],
            nodes_to_exclude=others,
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            # Full 8-bit weights overflow on processors without VNNI, whose answers would differ.
            reduce_range=True,
        )
        content: bytes = _halve_large_weights(onnx.load(quantised)).SerializeToString()
        return content


def _halve_large_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Store large matrices in half precision. They are widened once, as the file loads."""
    for weights in model.graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT and math.prod(weights.dims) >= LARGE:
            name, values = weights.name, onnx.numpy_helper.to_array(weights)
            weights.CopyFrom(onnx.numpy_helper.from_array(values.astype("f2"), f"{name}.half"))
            widen = onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return model
