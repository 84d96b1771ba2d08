"""The parts that a new bundle reuses: the detector, landmark model, networks, encoder and cohorts.

None of them learnt from identity labels, so they suit any target.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gaussianface.errors import InvalidRequestError
from gaussianface.features.face_pipeline import FacePipeline
from gaussianface.features.lbp_encoder import ENCODER_FILE, LbpEncoder
from gaussianface.features.network import network_from_file
from gaussianface.imaging.crop_frames import NETWORK_FRAME
from gaussianface.imaging.face_finder import FinderModels
from gaussianface.imaging.neural_finder import NeuralModels
from gaussianface.imaging.yunet_finder import YUNET_FILE, YuNetModels
from gaussianface.legacy.dlib_finder.models import PREDICTOR_FILE, ScanningModels
from gaussianface.liveness.pose import PoseNetwork
from gaussianface.methods.cohort import Cohort
from gaussianface.models.bundle import PART_OF_FILE, Bundle
from gaussianface.models.onnx_file import read_onnx
from gaussianface.models.provenance import shipped_origin
from gaussianface.models.shipped import shipped_folder
from gaussianface.results.model_card import Origin
from gaussianface.training.data.datasets import Dataset, read_unlabelled
from gaussianface.training.data.downloads import SFACE, YUNET
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.splits import hold_back
from gaussianface.training.data.unlabelled import split_unlabelled
from gaussianface.training.fit.cohort import gather_cohorts
from gaussianface.training.origins import origin_of_file, terms_of
from gaussianface.training.outside import examples
from gaussianface.training.outside.check import check_recipe
from gaussianface.training.outside.graph import adapt
from gaussianface.training.outside.information import with_information
from gaussianface.training.progress import stage
from gaussianface.training.recipe import NetworkRecipe, Recipe, read_recipe

BLANK = np.zeros((112, 112, 3), np.uint8)


class Pretrained(NamedTuple):
    extractor: Extractor
    cohorts: dict[str, Cohort]
    """By descriptor. `ready_for` makes any that a recipe lacks."""
    origins: list[Origin]
    unlabelled: Dataset | None = None
    """Strangers' faces, from which `ready_for` makes new cohorts."""
    own_cohort: bool = False
    """Whether a cohort came from the target, for want of unlabelled faces."""

    @property
    def network_outputs(self) -> tuple[str, ...]:
        return self.extractor.pipeline.network_outputs

    @property
    def folders(self) -> list[Path]:
        return [self.unlabelled.root] if self.unlabelled else []

    def supported_part_of(self, recipe: Recipe) -> Recipe:
        """The recipe, without `fe-bc-net` if the network gives no regions."""
        has_regions = "regions" in self.network_outputs
        methods = [name for name in recipe.methods if has_regions or name != "fe-bc-net"]
        return recipe.model_copy(update={"methods": methods})

    def require_regions_for(self, recipe: Recipe) -> None:
        if "regions" in recipe.descriptors and "regions" not in self.network_outputs:
            detail = (
                "fe-bc-net needs a network from `python -m research train-descriptor`. "
                "Name one in --network."
            )
            raise InvalidRequestError(detail, "network")

    def ready_for(self, target: Dataset, recipe: Recipe) -> "Pretrained":
        """Do the long work: give the network an estimate of the information, and make cohorts.

        Each is done only if it is needed. The result holds only what the recipe uses.
        """
        extractor, network, origins = self.extractor, self.extractor.pipeline.network, self.origins
        if network and "information" not in network.outputs:
            crops = examples.crops_to_learn_from(target, self.unlabelled, extractor, recipe.seed)
            network = with_information(network, crops, extractor.cache_folder, recipe.seed)
            extractor = replace(extractor, pipeline=replace(extractor.pipeline, network=network))
            data = terms_of([x.root for x in (target, self.unlabelled) if x], recipe)
            origins = [*origins, Origin(part="information", name="estimate", data=data)]
        if "patches" not in recipe.descriptors:
            extractor = replace(extractor, pipeline=replace(extractor.pipeline, encoder=None))
            origins = [each for each in origins if each.part != "lbp_encoder"]
        reused = set() if self.unlabelled else self.cohorts.keys() & recipe.embeddings
        cohorts = {name: self.cohorts[name] for name in reused}
        data = dict(shipped_origin("cohort").data) if reused else {}
        if lacking := recipe.embeddings - reused:
            strangers = self._strangers(target, recipe)
            cohorts |= gather_cohorts(strangers, extractor, sorted(lacking), recipe)
            data |= terms_of([strangers.root], recipe)
        if cohorts:
            made = Origin(part="cohort", name="cohort", data=data)
            origins = [*origins, made if lacking else shipped_origin("cohort")]
        own = bool(lacking and not self.unlabelled)
        return Pretrained(extractor, cohorts, origins, None, own)

    def _strangers(self, target: Dataset, recipe: Recipe) -> Dataset:
        """The faces for a cohort. None is of a person who is held back."""
        if self.unlabelled:
            return split_unlabelled(self.unlabelled)[1]
        found = self.extractor.extract(target, ["quality"], quiet=True)
        return target.of_photos(set(hold_back(found, np.random.default_rng(recipe.seed))[0].paths))


def shipped_predictor() -> Path:
    """The dlib shape predictor, which places landmarks after the HOG detector."""
    return shipped_folder("model_store") / "hog" / PREDICTOR_FILE


def load_pretrained(
    cache: Path,
    recipe: Recipe | None = None,
    *,
    weights: Path | None = None,
    landmarks: Path | None = None,
    detector: Path | None = None,
    network: Path | None = None,
    encoder: Path | None = None,
    unlabelled: Path | None = None,
    check_on: Dataset | None = None,
) -> Pretrained:
    """Load the shipped parts, except those that the recipe or an argument replaces.

    `weights` is a folder with YuNet's and SFace's files. `unlabelled` is a folder of face crops
    from which to make new cohorts. A recipe's `[network]` is checked on some of `check_on`.
    """
    recipe = recipe or read_recipe("default")
    shipped = functools.cache(Bundle.load)  # It is not read if all its parts are replaced.
    finder, origins = _finder(recipe, landmarks, detector, weights, cache, shipped)
    pose, cohorts = _own_pose(recipe), {}
    extractor = Extractor(FacePipeline(finder, None, pose), cache)
    if network:
        name, content = network.name, read_onnx(network, "network")
        descriptor = network_from_file(content)
        if check_on and "information" not in descriptor.outputs:  # It may be another maker's.
            pairs = examples.pairs_to_check(check_on, extractor)
            check_recipe(content, NetworkRecipe(file=name), pairs)
    elif outside := recipe.network:
        is_sface, file = outside.file == "sface", Path(outside.file)
        name = SFACE.name if is_sface else file.name
        content = SFACE.read(weights, cache) if is_sface else read_onnx(file, "network")
        descriptor = adapt(content, outside)
        if check_on:
            with stage("Checking the recipe"):
                check_recipe(content, outside, examples.pairs_to_check(check_on, extractor))
    else:
        own = shipped().pipeline.network
        assert own is not None
        name, content, descriptor = own.file_name, own.onnx, own
        cohorts["embedding"] = shipped().methods["fused"].cohort
    origins.append(origin_of_file("descriptor", name, content, recipe))
    if recipe.pose and pose:
        origins.append(origin_of_file("pose", Path(recipe.pose).name, pose, recipe))
    lbp = LbpEncoder(read_onnx(encoder, "encoder")) if encoder else None
    if not lbp and "patches" in recipe.descriptors:
        lbp, cohorts["patches"] = shipped().pipeline.encoder, shipped().methods["jb"].cohort
    if lbp:
        name = encoder.name if encoder else ENCODER_FILE
        origins.append(origin_of_file("lbp_encoder", name, lbp.onnx, recipe))
    extractor = Extractor(FacePipeline(finder, descriptor, pose, lbp), cache)
    strangers = read_unlabelled(unlabelled) if unlabelled else None
    return Pretrained(extractor, {n: x for n, x in cohorts.items() if x}, origins, strangers)


def _finder(
    recipe: Recipe,
    landmarks: Path | None,
    detector: Path | None,
    weights: Path | None,
    cache: Path,
    shipped: Callable[[], Bundle],
) -> tuple[FinderModels, list[Origin]]:
    if (detector is not None) != (landmarks is not None and landmarks.suffix == ".onnx"):
        detail = "Give --detector and an ONNX file in --landmarks together, or neither."
        raise InvalidRequestError(detail, "detector")
    names = {"detector": detector and detector.name, "landmarks": landmarks and landmarks.name}
    finder: FinderModels
    if landmarks and detector:
        finder = NeuralModels(read_onnx(detector, "detector"), read_onnx(landmarks, "landmarks"))
    elif recipe.detector not in (None, "hog"):
        file = None if recipe.detector == "yunet" else Path(str(recipe.detector))
        yunet = _checked_yunet(file) if file else YUNET.read(weights, cache)
        names["detector"] = file.name if file else YUNET.name
        finder = ScanningModels(landmarks, yunet) if landmarks else YuNetModels(yunet)
    elif landmarks or recipe.detector:
        finder = ScanningModels(landmarks or shipped_predictor())
    else:
        finder = shipped().pipeline.finder_models
    origins = [
        origin_of_file(part := PART_OF_FILE[stored], names[part] or stored, content, recipe)
        for stored, content in reversed(finder.files.items())
    ]
    if isinstance(finder, ScanningModels) and YUNET_FILE not in finder.files:
        origins.insert(
            0, Origin(part="detector", name="dlib's HOG", terms="Boost Software License")
        )
    return finder, origins


def _checked_yunet(file: Path) -> bytes:
    try:
        (models := YuNetModels(read_onnx(file, "detector"))).load().find(BLANK)
    except cv2.error as error:
        detail = (
            f"{file.name} is no detector in YuNet's format, which OpenCV's FaceDetectorYN reads."
        )
        raise InvalidRequestError(detail, "detector") from error
    return models.onnx


def _own_pose(recipe: Recipe) -> bytes | None:
    if not recipe.pose:
        return None
    content = read_onnx(Path(recipe.pose), "pose")
    try:
        PoseNetwork(content).estimate(BLANK, NETWORK_FRAME.landmarks)
    except Exception as error:  # ONNX Runtime's errors share no narrower class.
        detail = f"{recipe.pose} is not from `python -m research train-pose`."
        raise InvalidRequestError(detail, "pose") from error
    return content
