"""Turn the network's convolutions into 8-bit ones, which processors run several times faster."""

import math
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

from gaussianface.arrays import Floats, Pixels

LARGE = 100_000  # An array with this many weights is stored in half precision.


class _Views(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, views: Pixels) -> None:
        planes = views.transpose(0, 3, 1, 2)
        self._feeds = ({"pixels": view[None].astype(np.float32)} for view in planes)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def quantise(exported: bytes, views: Pixels) -> bytes:
    """Quantise an ONNX file's convolutions, and the additions of their outputs, to 8 bits.

    `views` are typical inputs, of shape (views, side, side, 3). They are run through the network to
    measure the range of each layer's values.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folded, quantised = Path(scratch, "folded.onnx"), Path(scratch, "quantised.onnx")
        # ONNX Runtime's basic optimisation folds each batch normalisation into its convolution.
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
            # Weights keep to 7 bits. With 8, sums overflow on processors without VNNI.
            reduce_range=True,
        )
        content: bytes = halve_large_weights(onnx.load(quantised)).SerializeToString()
        return content


def halve_large_weights(model: onnx.ModelProto, large: int = LARGE) -> onnx.ModelProto:
    """Store large matrices in half precision. They are widened once, as the file loads."""
    for weights in model.graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT and math.prod(weights.dims) >= large:
            name, values = weights.name, onnx.numpy_helper.to_array(weights)
            weights.CopyFrom(onnx.numpy_helper.from_array(values.astype("f2"), f"{name}.half"))
            widen = onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return model
