"""Edit an outside network's ONNX graph, so that it reads pixels as the shipped one does."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from gaussianface.errors import InvalidRequestError
from gaussianface.features.network import ONE_PASS, EmbeddingNetwork
from gaussianface.training.recipe import NetworkRecipe

PIXELS, SIDE = "gaussianface.pixels", 112
LEAST_IR_VERSION = 10


class Graph:
    """An ONNX model to which nodes can be added."""

    def __init__(self, content: bytes) -> None:
        self.model = onnx.load_from_string(content)
        self.model.ir_version = max(self.model.ir_version, LEAST_IR_VERSION)

    def add(self, operator: str, *inputs: Any, first: bool = False, **attributes: Any) -> str:
        """Add a node, and return its output's name. An input is a name, or an array of constants.

        With `first`, the node goes after the other such nodes and before the model's own.
        """
        graph = self.model.graph
        output = f"gaussianface.{len(graph.node)}"
        names = [x if isinstance(x, str) else f"{output}.{n}" for n, x in enumerate(inputs)]
        for name, value in zip(names, inputs, strict=True):
            if not isinstance(value, str):
                graph.initializer.append(numpy_helper.from_array(value, name))
        node = helper.make_node(operator, names, [output], "first " * first + output, **attributes)
        earlier = sum(each.name.startswith("first gaussianface.") for each in graph.node)
        graph.node.insert(earlier if first else len(graph.node), node)
        return output

    def rename(self, old: str, new: str) -> None:
        """Give a node's output another name, wherever it is written or read."""
        for node in self.model.graph.node:
            for names in node.input, node.output:
                names[:] = [new if name == old else name for name in names]

    def finished(self, **outputs: str) -> bytes:
        """The file, with just these outputs. Each keyword is an output's new name."""
        graph = self.model.graph
        graph.ClearField("value_info")  # Shapes that were stored under names that now change.
        graph.ClearField("output")
        for name, value in outputs.items():
            spare = f"gaussianface.former {name}"
            while any(spare in node.output for node in graph.node):
                spare += "'"
            self.rename(name, spare)  # The model may use the name already.
            self.rename(value, name)
            graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
        return bytes(self.model.SerializeToString())


def adapt(content: bytes, recipe: NetworkRecipe) -> EmbeddingNetwork:
    """Build the recipe's preprocessing into an ONNX file, and check that it gives an embedding."""
    try:
        network = EmbeddingNetwork(_with_preprocessing(Graph(content), recipe))
        embedding = network.describe(np.full((SIDE, SIDE, 3), 100, np.uint8))["embedding"]
    except InvalidRequestError:
        raise
    except Exception as error:  # protobuf and ONNX Runtime have no common kind of exception.
        cause = " ".join(str(error).split())
        detail = f"This is no ONNX network that runs on a face of 112 x 112 pixels: {cause}"
        raise InvalidRequestError(detail, "network") from error
    if not 2 <= len(embedding) <= 1024:
        detail = f"Its first output has {len(embedding):,} numbers. An embedding has 2 to 1,024."
        raise InvalidRequestError(detail, "network")
    if not np.isfinite(embedding).all():
        detail = "Its output is not finite. Check the recipe's mean and deviation."
        raise InvalidRequestError(detail, "network")
    return network


def _with_preprocessing(graph: Graph, recipe: NetworkRecipe) -> bytes:
    """The model with steps in front that reorder the channels, subtract the mean and divide."""
    original = _only_input(graph.model.graph)
    channels_last = _has_channels_last(original)
    order = np.array([0, 1, 2] if recipe.channels == "rgb" else [2, 1, 0], np.int64)
    values = graph.add("Gather", PIXELS, order, first=True, axis=1)
    for operator, numbers in ("Sub", recipe.mean), ("Div", recipe.deviation):
        constants = np.array(numbers, np.float32).reshape(1, -1, 1, 1)
        values = graph.add(operator, values, constants, first=True)
    if channels_last:
        values = graph.add("Transpose", values, first=True, perm=[0, 2, 3, 1])
    values = graph.add("Cast", values, first=True, to=original.type.tensor_type.elem_type)
    graph.rename(values, original.name)
    pixels = helper.make_tensor_value_info(PIXELS, TensorProto.FLOAT, (1, 3, SIDE, SIDE))
    graph.model.graph.ClearField("input")
    graph.model.graph.input.append(pixels)
    if not recipe.mirror:
        graph.model.metadata_props.add(key=ONE_PASS, value="yes")
    embedding = graph.add("Cast", graph.model.graph.output[0].name, to=TensorProto.FLOAT)
    return graph.finished(embedding=embedding)


def _only_input(graph: onnx.GraphProto) -> onnx.ValueInfoProto:
    # Some files list their weights as inputs too, which runtimes refuse.
    read = {name for node in graph.node for name in node.input}
    read -= {each.name for each in graph.initializer}
    if len(inputs := [each for each in graph.input if each.name in read]) != 1:
        detail = f"The network has {len(inputs)} inputs. It must have one, the face."
        raise InvalidRequestError(detail, "network")
    only: onnx.ValueInfoProto = inputs[0]
    return only


def _has_channels_last(value: onnx.ValueInfoProto) -> bool:
    """Refuses an input that cannot hold one face. A size that is not fixed fits any."""
    sizes = [max(each.dim_value, 0) for each in value.type.tensor_type.shape.dim] or [0] * 4
    for channels_last, wanted in enumerate([(1, 3, SIDE, SIDE), (1, SIDE, SIDE, 3)]):
        if len(sizes) == 4 and all(x in (0, y) for x, y in zip(sizes, wanted, strict=True)):
            return bool(channels_last)
    shape = ", ".join(str(each or "any") for each in sizes)
    raise InvalidRequestError(
        f"The network's input has the shape ({shape}). It must take one colour face of 112 x 112 "
        "pixels, in the shape (1, 3, 112, 112) or (1, 112, 112, 3).",
        "network",
    )
