"""Convert Espressif's 8-bit face network from its `.espdl` file to ONNX in single precision.

The file is a 16-byte header and a FlatBuffer, whose schema is `esp-dl/fbs_loader/espdl.fbs` in
Espressif's repository. The numbers in the classes below are the positions of fields there.
"""

import argparse
import hashlib
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

SHA256 = "0cd2629f7111b821f419531d0d3ff33d81018391fa57039acd1022a4531cfd48"
HEADER_BYTES, FILTERS_A_GROUP = 16, 16
MODEL_GRAPH, GRAPH_NODES, GRAPH_TENSORS = 7, 0, 2
NUMBER_TYPES = {3: "<i1", 5: "<i2", 6: "<i4", 7: "<i8"}
CONVOLUTION_OPTIONS = ("dilations", "group", "kernel_shape", "pads", "strides")


class NodeField:
    INPUTS, OUTPUTS, NAME, OPERATOR, ATTRIBUTES = 0, 1, 2, 3, 5


class AttributeField:
    NAME, INTEGER, INTEGERS = 0, 5, 11


class TensorField:
    SHAPE, TYPE, NAME, LAYOUT, BYTES, EXPONENTS = 0, 1, 6, 7, 8, 13


class Table:
    """One table of a FlatBuffer, whose fields are read by their position in the schema."""

    def __init__(self, content: bytes, pointer: int) -> None:
        self._content = content
        self._start = self._follow(pointer)

    def has(self, field: int) -> bool:
        return self._place(field) != self._start

    def number(self, field: int, kind: str) -> int:
        return self._read(kind, self._place(field))

    def table(self, field: int) -> "Table":
        return Table(self._content, self._place(field))

    def array(self, field: int, kind: str, count: int | None = None) -> Any:
        start = self._follow(self._place(field))
        return np.frombuffer(self._content, kind, count or self._read("<I", start), start + 4)

    def text(self, field: int) -> str:
        return self._text_at(self._place(field))

    def tables(self, field: int) -> list["Table"]:
        return [Table(self._content, pointer) for pointer in self._pointers(field)]

    def texts(self, field: int) -> list[str]:
        return [self._text_at(pointer) for pointer in self._pointers(field)]

    def _place(self, field: int) -> int:
        directory, entry = self._start - self._read("<i", self._start), 4 + 2 * field
        listed = entry < self._read("<H", directory)
        return self._start + (self._read("<H", directory + entry) if listed else 0)

    def _pointers(self, field: int) -> range:
        start = self._follow(self._place(field))
        return range(start + 4, start + 4 + 4 * self._read("<I", start), 4)

    def _text_at(self, pointer: int) -> str:
        start = self._follow(pointer)
        return self._content[start + 4 : start + 4 + self._read("<I", start)].decode()

    def _follow(self, pointer: int) -> int:
        return pointer + self._read("<I", pointer)

    def _read(self, kind: str, at: int) -> int:
        value: int = struct.unpack_from(kind, self._content, at)[0]
        return value


def read_weights(tensor: Table) -> Any:
    """A tensor's values: integers * 2^exponent. Filters get shape (outputs, inputs, h, w)."""
    shape = tensor.array(TensorField.SHAPE, "<i8").tolist()
    kind = NUMBER_TYPES[tensor.number(TensorField.TYPE, "<i")]
    whole = tensor.array(TensorField.BYTES, kind, math.prod(shape))
    values = np.ldexp(whole.astype(np.float32), int(tensor.array(TensorField.EXPONENTS, "<i8")[0]))
    if "N16HWC16" not in tensor.text(TensorField.LAYOUT):
        return values.reshape(shape)
    height, width, inputs, outputs = shape
    inputs = 1 if outputs == 1 else inputs  # A depthwise filter reads one channel.
    grouped = values.reshape(-1, height, width, inputs, FILTERS_A_GROUP)
    return np.einsum("ghwif->gfihw", grouped).reshape(-1, inputs, height, width)


def read_options(node: Table) -> dict[str, Any]:
    return {
        name: each.number(AttributeField.INTEGER, "<q")
        if each.has(AttributeField.INTEGER)
        else each.array(AttributeField.INTEGERS, "<i8").tolist()
        for each in node.tables(NodeField.ATTRIBUTES)
        if (name := each.text(AttributeField.NAME)) in CONVOLUTION_OPTIONS
    }


def convert(content: bytes) -> onnx.ModelProto:
    graph = Table(content[HEADER_BYTES:], 0).table(MODEL_GRAPH)
    weights = {t.text(TensorField.NAME): read_weights(t) for t in graph.tables(GRAPH_TENSORS)}
    nodes: list[onnx.NodeProto] = []
    for node in graph.tables(GRAPH_NODES):
        operator, inputs = node.text(NodeField.OPERATOR), node.texts(NodeField.INPUTS)
        options = read_options(node) if operator == "Conv" else {}
        # This node moves the channels to the front. ONNX has them there already, so it is dropped.
        if operator == "Transpose":
            nodes[-1].output[:] = node.texts(NodeField.OUTPUTS)
            continue
        if operator == "Gemm":
            weights[inputs[1]] = weights[inputs[1]].squeeze()
            options = {"transB": 1}
        nodes.append(helper.make_node(operator, inputs, node.texts(NodeField.OUTPUTS), **options))
    ends = [(nodes[0].input[0], ("faces", 3, 112, 112)), (nodes[-1].output[0], ("faces", 512))]
    given, returned = (helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s) for n, s in ends)
    stored = [numpy_helper.from_array(values, name) for name, values in weights.items()]
    return helper.make_model(
        helper.make_graph(nodes, "teacher", [given], [returned], stored),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("espdl", type=Path, help="p4/human_face_feat_mbf_s8_v1.espdl")
    parser.add_argument("--out", type=Path, required=True, help="the ONNX file to write")
    arguments = parser.parse_args()
    content = arguments.espdl.read_bytes()
    if hashlib.sha256(content).hexdigest() != SHA256:
        parser.error(f"{arguments.espdl} is not the expected file, whose SHA-256 is {SHA256}.")
    onnx.checker.check_model(model := convert(content), full_check=True)
    onnx.save(model, arguments.out)


if __name__ == "__main__":
    main()
