"""The parts of a bundle that learn from no identity label, and so serve any target."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gaussianface.bundle import Bundle
from gaussianface.errors import InvalidRequestError
from gaussianface.features.network import Network
from gaussianface.methods.fused import Cohort, FusedMethod
from gaussianface.training.datasets import read_unlabelled
from gaussianface.training.extraction import Extractor
from gaussianface.training.network import gather_cohort


class Kit(NamedTuple):
    extractor: Extractor
    cohort: Cohort | None


def assemble_kit(
    cache: Path,
    landmarks: Path | None = None,
    network: Path | None = None,
    unlabelled: Path | None = None,
) -> Kit:
    """The shipped parts, but for those that are named."""
    if network and not unlabelled:
        raise InvalidRequestError("Another network needs a cohort of its own.", "--unlabelled")
    if landmarks and network:
        kit = Kit(Extractor(landmarks, None, cache), None)
    else:
        shipped = Bundle.load()
        fused = shipped.methods.get("fused")
        kit = Kit(
            Extractor(landmarks or shipped.landmarks_file, shipped.network, cache),
            fused.similarity.cohort if isinstance(fused, FusedMethod) else None,
        )
    extractor = (
        replace(kit.extractor, network=Network(network.read_bytes())) if network else kit.extractor
    )
    cohort = gather_cohort(read_unlabelled(unlabelled), extractor) if unlabelled else kit.cohort
    return Kit(extractor, cohort)
