"""Warn when a bundle is evaluated on its own training photos, where it scores too well."""

from gaussianface.models.bundle import Bundle
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.fingerprints import count_known


def overlap_warnings(bundle: Bundle, faces: Faces) -> list[str]:
    """One warning if the bundle's fingerprints include any of these photos; else none."""
    if not (known := count_known(faces.paths, bundle.manifest.training_fingerprints)):
        return []
    return [
        f"The bundle was trained on {known:,} of these {len(faces):,} photos. New people will fare "
        "worse than these figures say. Use people whom it has not seen."
    ]
