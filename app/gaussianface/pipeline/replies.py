"""Build the reply types of `results` from a detected face or a bundle."""

import numpy as np

from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.landmarks import LANDMARK_NAMES
from gaussianface.liveness.model import LivenessModel
from gaussianface.models.bundle import Bundle
from gaussianface.models.provenance import origins_in_use
from gaussianface.results import Box, Face, Landmarks, MethodCard, ModelCard, Quality

CONFIDENCE_DECIMALS = 4
LISTED_RATES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7)


def face_reply(
    found: DetectedFace, quality: Quality, full_size: tuple[int, int], reduction: float
) -> Face:
    """The face as replies give it, at the photo's full size even if it was found at less."""
    corners = (found.centre + np.array([[-0.5], [0.5]]) * found.side) * reduction
    (left, top), (right, bottom) = np.clip(corners, 0, full_size).round().tolist()
    landmarks = (found.landmarks * reduction).round(1)
    points = zip(LANDMARK_NAMES, landmarks.tolist(), strict=True)
    return Face(
        box=Box(x=left, y=top, width=right - left, height=bottom - top),
        landmarks=Landmarks(**dict(points)),
        quality=quality,
        warnings=quality.warnings(),
        confidence=round(found.confidence, CONFIDENCE_DECIMALS),
        image_size=full_size,
    )


def model_card(bundle: Bundle, liveness: LivenessModel | None) -> ModelCard:
    """What `/v1/model` says about a bundle, and the liveness model beside it."""
    manifest = bundle.manifest
    details = {
        name: MethodCard(
            min_fmr=calibration.min_fmr,
            min_measured_fmr=calibration.min_measured_fmr,
            thresholds={
                f"{rate:g}": calibration.threshold(rate)
                for rate in LISTED_RATES
                if rate >= calibration.min_fmr
            },
            structure=bundle.methods[name].describe(),
            validation=manifest.validation.get(name, {}),
        )
        for name, calibration in bundle.curves.items()
    }
    return ModelCard(
        id=bundle.id,
        calibrated_from=manifest.base.id if bundle.id != manifest.base.id else None,
        min_fmr={name: card.min_fmr for name, card in details.items()},
        min_measured_fmr={name: c.min_measured_fmr for name, c in bundle.curves.items()},
        details=details,
        liveness_threshold=liveness.recipe.threshold if liveness else None,
        provenance=origins_in_use(bundle, liveness.onnx if liveness else None),
        **manifest.model_dump(exclude={"name", "base_name", "validation", "files", "provenance"}),
    )
