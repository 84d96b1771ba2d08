"""Add an estimate of each photo's information to an outside network, without identity labels.

A small head predicts the angle between a crop's embedding and that of the same face undamaged. The
information is that angle's cosine. The head reads the embedding's length, and each channel's mean
and deviation in a few of the network's inner maps.
"""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
from onnx import TensorProto
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from gaussianface.arrays import Floats, Pixels, unit_length
from gaussianface.features.network import Network, OutsideNetwork
from gaussianface.models.onnx_session import open_session, run_on
from gaussianface.training.data.cache import cached_map, digest
from gaussianface.training.data.odd_damage import damaged_anyhow, random_texture
from gaussianface.training.outside.graph import Graph

VERSION = 1  # Raise it when a change to the code alters what the cache holds.
MOST_FACES, LEAST_FACES, FACES_AT_ONCE = 6000, 200, 50
DAMAGED_COPIES, FACELESS_SHARE = 4, 0.1
CONVOLUTIONS = ("Conv", "ConvInteger", "QLinearConv")
DEPTHS = (0.04, 0.15, 0.4, 0.7, 0.95)  # Of the maps that are read, as shares of the convolutions.
HIDDEN, BATCH, PASSES, WEIGHT_DECAY, LIMIT = 96, 128, 25, 0.1, 6.0


def with_information(network: Network, crops: Pixels, cache: Path, seed: int) -> OutsideNetwork:
    """The network with a head, learnt from `crops` of shape (faces, 112, 112, 3).

    Each step is kept in `cache`, so a run that is stopped goes on where it was.
    """
    crops = np.resize(crops, (max(len(crops), LEAST_FACES), *crops.shape[1:]))
    graph = Graph(network.onnx)
    embedding, statistics = _add_statistics(graph)
    reader = graph.finished(embedding=embedding, statistics=statistics)
    version = f"information {VERSION} {seed} {digest(reader)}"
    jobs = [
        (crops[at : at + FACES_AT_ONCE], seed + at) for at in range(0, len(crops), FACES_AT_ONCE)
    ]
    passes = len(crops) * (1 + DAMAGED_COPIES)
    parts = cached_map(cache, version, partial(_examples, reader), jobs, "Damaging faces", passes)
    examples = [np.concatenate([each[name] for each in parts]) for name in ("statistics", "angles")]
    fit = partial(_fit_head, seed=seed)
    (head,) = cached_map(cache, version, fit, [examples], "Learning to estimate the information")

    graph = Graph(network.onnx)
    embedding, values = _add_statistics(graph)
    values = graph.add("Div", graph.add("Sub", values, head["mean"]), head["deviation"])
    values = _clipped(graph, values, -LIMIT, LIMIT)
    values = graph.add("Relu", graph.add("Gemm", values, head["weights"], head["biases"]))
    angle = _clipped(graph, graph.add("Gemm", values, head["last"], head["bias"]), 0, np.pi / 2)
    information = _clipped(graph, graph.add("Cos", angle), 0, 1)
    return OutsideNetwork(graph.finished(embedding=embedding, information=information))


def _add_statistics(graph: Graph) -> tuple[str, str]:
    """The names of the embedding, and of the head's inputs. Both have the shape (1, numbers)."""
    maps = [node.input[0] for node in graph.model.graph.node if node.op_type in CONVOLUTIONS]
    row = partial(_row, graph)
    embedding = row(graph.model.graph.output[0].name)
    length = graph.add("ReduceL2", embedding)
    parts = [length]
    if len(maps) < len(DEPTHS):  # A transformer has no such maps, so its embedding stands in.
        parts.append(graph.add("Div", embedding, graph.add("Add", length, _constant(1e-9))))
    for name in dict.fromkeys(maps[int(depth * len(maps))] for depth in DEPTHS if maps):
        values = graph.add("Cast", name, to=TensorProto.FLOAT)
        mean = graph.add("GlobalAveragePool", values)
        square = graph.add("GlobalAveragePool", graph.add("Mul", values, values))
        variance = graph.add("Relu", graph.add("Sub", square, graph.add("Mul", mean, mean)))
        parts += [row(mean), row(graph.add("Sqrt", variance))]
    return embedding, graph.add("Concat", *parts, axis=1)


def _row(graph: Graph, name: str) -> str:
    return graph.add("Reshape", name, np.array([1, -1], np.int64))


def _constant(value: float) -> Floats:
    return np.array([value], np.float32)


def _clipped(graph: Graph, name: str, least: float, most: float) -> str:
    """least + relu(x - least) - relu(x - most). `Clip` itself differs between ONNX's versions."""
    above = (graph.add("Relu", graph.add("Sub", name, _constant(x))) for x in (least, most))
    return graph.add("Add", graph.add("Sub", *above), _constant(least))


def _examples(reader: bytes, crops: Pixels, seed: int) -> dict[str, Floats]:
    """The head's inputs and targets, for clean, damaged and faceless views of each crop."""
    session, rng, statistics, angles = open_session(reader), np.random.default_rng(seed), [], []
    for clean in crops:
        views = [damaged_anyhow(clean, random_texture(rng), rng) for _ in range(DAMAGED_COPIES)]
        if rng.random() < FACELESS_SHARE:  # A detector may also take a face the wrong way up.
            turns = int(rng.integers(4))
            views.append(np.rot90(clean, turns) if turns else random_texture(rng))
        outputs = [run_on(session, view) for view in (clean, *views)]
        embeddings = unit_length(np.concatenate([each[0] for each in outputs]))
        statistics += [each[1] for each in outputs]
        angles.append(np.arccos(np.clip(embeddings @ embeddings[0], 0, 1)))
    return {"statistics": np.concatenate(statistics), "angles": np.concatenate(angles)}


def _fit_head(statistics: Floats, angles: Floats, seed: int) -> dict[str, Floats]:
    mean, deviation = statistics.mean(0), statistics.std(0) + np.float32(1e-6)
    head = MLPRegressor(
        hidden_layer_sizes=[HIDDEN],
        alpha=WEIGHT_DECAY,
        batch_size=BATCH,
        max_iter=PASSES,
        learning_rate_init=3e-4,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        head.fit(np.clip((statistics - mean) / deviation, -LIMIT, LIMIT), angles)
    (weights, last), (biases, bias) = head.coefs_, head.intercepts_
    arrays = {"weights": weights, "biases": biases, "last": last, "bias": bias}
    return {"mean": mean, "deviation": deviation} | {n: x.astype("f4") for n, x in arrays.items()}
