"""The parts that a new bundle reuses: the detector, landmark model, network and cohort.

None of them learnt from identity labels, so they suit any target.
"""

import functools
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gaussianface.errors import InvalidRequestError
from gaussianface.features.face_pipeline import FacePipeline
from gaussianface.features.network import network_from_file
from gaussianface.imaging.format1.models import PREDICTOR_FILE, ScanningModels
from gaussianface.imaging.neural_finder import NeuralModels
from gaussianface.methods.base import HasCohort
from gaussianface.methods.cohort import Cohort
from gaussianface.models.bundle import Bundle
from gaussianface.models.shipped import shipped_folder
from gaussianface.training.data.datasets import read_unlabelled
from gaussianface.training.data.downloads import SFACE, YUNET
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.unlabelled import gather_cohort
from gaussianface.training.networks.outside import adapt
from gaussianface.training.recipe import Recipe


class Pretrained(NamedTuple):
    extractor: Extractor
    cohort: Cohort | None
    """If it is None, `fused` takes its cohort from its training faces."""

    @property
    def network_outputs(self) -> tuple[str, ...]:
        return self.extractor.pipeline.network_outputs

    def supported_part_of(self, recipe: Recipe) -> Recipe:
        """The recipe, without `fe-bc-net` if the network gives no regions."""
        has_regions = "regions" in self.network_outputs
        methods = [name for name in recipe.methods if has_regions or name != "fe-bc-net"]
        return recipe.model_copy(update={"methods": methods})

    def require_regions_for(self, recipe: Recipe) -> None:
        if "regions" in recipe.descriptors and "regions" not in self.network_outputs:
            detail = "fe-bc-net needs a network from train-descriptor. Name one in --network."
            raise InvalidRequestError(detail, "network")


def shipped_predictor() -> Path:
    """The dlib shape predictor, which places landmarks after the HOG and YuNet detectors."""
    return shipped_folder("model_store") / "hog" / PREDICTOR_FILE


def load_pretrained(
    cache: Path,
    recipe: Recipe | None = None,
    *,
    weights: Path | None = None,
    landmarks: Path | None = None,
    detector: Path | None = None,
    network: Path | None = None,
    unlabelled: Path | None = None,
) -> Pretrained:
    """Load the shipped parts, except those that the recipe or an argument replaces.

    `weights` is a folder with YuNet's and SFace's files. `unlabelled` is a folder of face crops
    from which to make a new cohort.
    """
    if (detector is not None) != (landmarks is not None and landmarks.suffix == ".onnx"):
        detail = "Give --detector and an ONNX file in --landmarks together, or neither."
        raise InvalidRequestError(detail, "detector")
    shipped = functools.cache(Bundle.load)  # It is not read if all its parts are replaced.
    cohort, named = None, recipe.detector if recipe else None
    if landmarks and detector:
        pipeline = FacePipeline(NeuralModels(detector.read_bytes(), landmarks.read_bytes()))
    elif landmarks or named:
        yunet = YUNET.read(weights, cache) if named == "yunet" else None
        pipeline = FacePipeline(ScanningModels(landmarks or shipped_predictor(), yunet))
    else:
        pipeline = shipped().pipeline
    if network:
        pipeline = replace(pipeline, network=network_from_file(network.read_bytes()))
    elif recipe and (outside := recipe.network):
        is_sface = outside.file == "sface"
        content = SFACE.read(weights, cache) if is_sface else Path(outside.file).read_bytes()
        pipeline = replace(pipeline, network=adapt(content, outside))
    else:
        pipeline = replace(pipeline, network=shipped().pipeline.network)
        cohorts = (
            each.cohort for each in shipped().methods.values() if isinstance(each, HasCohort)
        )
        cohort = next(cohorts, None)
    extractor = Extractor(pipeline, cache)
    if unlabelled:
        cohort = gather_cohort(read_unlabelled(unlabelled), extractor)
    return Pretrained(extractor, cohort)
