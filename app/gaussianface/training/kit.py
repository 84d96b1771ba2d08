"""The parts of a bundle that learn from no identity label, and so serve any target."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gaussianface.bundle import DEFAULT_BUNDLE, LANDMARKS, Bundle, locate
from gaussianface.features.front import Front
from gaussianface.features.network import Network
from gaussianface.methods.fused import Cohort, FusedMethod
from gaussianface.training.datasets import read_unlabelled
from gaussianface.training.downloads import SFACE, YUNET
from gaussianface.training.extraction import Extractor
from gaussianface.training.network import gather_cohort
from gaussianface.training.outside_networks import adapt
from gaussianface.training.recipe import Recipe


class Kit(NamedTuple):
    extractor: Extractor
    cohort: Cohort | None
    """Without one, `fused` takes its cohort from the faces that it learns from."""


def assemble_kit(
    cache: Path,
    recipe: Recipe | None = None,
    *,
    weights: Path | None = None,
    landmarks: Path | None = None,
    network: Path | None = None,
    unlabelled: Path | None = None,
) -> Kit:
    """The shipped parts, but for those that the recipe or an argument names."""
    front, cohort = Front(landmarks or locate(DEFAULT_BUNDLE) / LANDMARKS), None
    if recipe and recipe.detector == "yunet":
        front = replace(front, yunet=YUNET.read(weights, cache))
    if network:
        front = replace(front, network=Network(network.read_bytes()))
    elif recipe and (outside := recipe.network):
        is_sface = outside.file == "sface"
        content = SFACE.read(weights, cache) if is_sface else Path(outside.file).read_bytes()
        front = replace(front, network=adapt(content, outside))
    else:
        shipped = Bundle.load()
        front, fused = replace(front, network=shipped.front.network), shipped.methods.get("fused")
        cohort = fused.similarity.cohort if isinstance(fused, FusedMethod) else None
    extractor = Extractor(front, cache)
    if unlabelled:
        cohort = gather_cohort(read_unlabelled(unlabelled), extractor)
    return Kit(extractor, cohort)
