"""The networks whose weights the project keeps, as ONNX. Needs the `network` extra."""

from gaussianface.imaging import landmark_network
from gaussianface.training.networks.detector import scenes
from gaussianface.training.networks.detector.network import Detector
from gaussianface.training.networks.landmark_network.network import Landmarker
from gaussianface.training.networks.learner import Learner
from gaussianface.training.networks.runs import export
from photos import ROOT


def kept_detector():
    return export(_loaded(Detector(), "detector"), scenes.SIDE, ["cells"], any_size=True)


def kept_landmarks():
    return export(_loaded(Landmarker(), "landmarks"), landmark_network.SIDE, ["outputs"])


def _loaded(network, name):
    Learner(network).load_weights(ROOT / f"model_store/training/{name}.npz")
    return network
