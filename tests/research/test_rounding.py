"""Preparing a network for 8 bits, which needs the `network` extra."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from gaussianface.arrays import unit_length  # noqa: E402
from gaussianface.models.onnx_session import open_session, run_on  # noqa: E402
from gaussianface.training.data.datasets import read_people_folders  # noqa: E402
from gaussianface.training.data.extraction import CROP  # noqa: E402
from photos import ROOT  # noqa: E402
from research.networks.descriptor.network import Descriptor  # noqa: E402
from research.networks.learner import Learner  # noqa: E402
from research.networks.quantise import quantise  # noqa: E402
from research.networks.rounding import rounded  # noqa: E402
from research.networks.runs import export  # noqa: E402


def test_it_halves_what_eight_bits_change_on_faces_that_it_never_saw(folders, pretrained):
    shown, unseen = (
        pretrained.extractor.extract(read_people_folders(folders / name), [CROP]).descriptors[CROP]
        for name in ("source", "test")
    )
    Learner(network := Descriptor()).load_weights(ROOT / "research/weights/descriptor.npz")
    before = {name: each.clone() for name, each in network.state_dict().items()}
    files = [export(each, 112, ["embedding"]) for each in (network, rounded(network, shown))]
    exact, plain, prepared = (
        unit_length(np.concatenate([run_on(session, crop)[0] for crop in unseen]))
        for session in map(open_session, [files[0], *(quantise(each, shown) for each in files)])
    )
    plain_error, error = (1 - np.vecdot(each, exact).mean() for each in (plain, prepared))
    assert error < min(plain_error / 2, 0.01)
    assert all(torch.equal(each, before[name]) for name, each in network.state_dict().items())
