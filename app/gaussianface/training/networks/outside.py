"""Adapt an ONNX face network from elsewhere, so that it takes the same input as the shipped one."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from gaussianface.errors import InvalidRequestError
from gaussianface.features.network import ONE_PASS, EmbeddingNetwork
from gaussianface.training.recipe import NetworkRecipe

PIXELS = "gaussianface.pixels"
LEAST_IR_VERSION = 10


def adapt(content: bytes, recipe: NetworkRecipe) -> EmbeddingNetwork:
    """Build the recipe's preprocessing into an ONNX file, and check that it gives an embedding."""
    try:
        network = EmbeddingNetwork(_with_preprocessing(onnx.load_from_string(content), recipe))
        embedding = network.describe(np.full((112, 112, 3), 100, np.uint8))["embedding"]
    except Exception as error:  # protobuf and ONNX Runtime have no common kind of exception.
        raise InvalidRequestError(
            f"This is no ONNX network with one input of shape (1, 3, 112, 112): {error}", "network"
        ) from error
    if not 2 <= len(embedding) <= 1024 or not np.isfinite(embedding).all():
        raise InvalidRequestError("Its first output must be 2 to 1,024 finite numbers.", "network")
    return network


def _with_preprocessing(model: onnx.ModelProto, recipe: NetworkRecipe) -> bytes:
    """The model with steps in front that reorder the channels, subtract the mean and divide."""
    graph = model.graph
    # Some files list their weights as inputs too, which runtimes refuse.
    read = {name for node in graph.node for name in node.input}
    read -= {each.name for each in graph.initializer}
    (original_input,) = (each.name for each in graph.input if each.name in read)
    del graph.input[:]
    graph.input.append(
        helper.make_tensor_value_info(PIXELS, onnx.TensorProto.FLOAT, (1, 3, 112, 112))
    )
    model.ir_version = max(model.ir_version, LEAST_IR_VERSION)

    order = np.array([0, 1, 2] if recipe.channels == "rgb" else [2, 1, 0], np.int64)
    mean, deviation = (
        np.array(values, np.float32).reshape(1, -1, 1, 1)
        for values in (recipe.mean, recipe.deviation)
    )
    graph.initializer.extend(
        [
            numpy_helper.from_array(order, "gaussianface.order"),
            numpy_helper.from_array(mean, "gaussianface.mean"),
            numpy_helper.from_array(deviation, "gaussianface.deviation"),
        ]
    )
    ordered, centred = "gaussianface.ordered", "gaussianface.centred"
    preparation = [
        helper.make_node("Gather", [PIXELS, "gaussianface.order"], [ordered], axis=1),
        helper.make_node("Sub", [ordered, "gaussianface.mean"], [centred]),
        helper.make_node("Div", [centred, "gaussianface.deviation"], [original_input]),
    ]
    for at, node in enumerate(preparation):
        graph.node.insert(at, node)
    if not recipe.mirror:
        model.metadata_props.add(key=ONE_PASS, value="yes")
    return bytes(model.SerializeToString())
