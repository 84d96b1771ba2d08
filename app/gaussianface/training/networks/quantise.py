"""Turn the network's convolutions into 8-bit ones, which processors run several times faster."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

from gaussianface.arrays import Floats, Pixels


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
        return quantised.read_bytes()
