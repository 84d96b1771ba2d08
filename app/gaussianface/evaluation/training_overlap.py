"""Warn when a bundle is evaluated on its own training photos, which flatter it."""

import numpy as np

from gaussianface.methods.base import HasCohort
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.fingerprints import count_known

SAME_PHOTO = 0.99  # The least cosine between two embeddings of one photo.
ADVICE = "New people will fare worse than these figures say. Use people whom it has not seen."


def overlap_warnings(bundle: Bundle, faces: Faces) -> list[str]:
    """One warning if these faces are, or seem to be, the bundle's training data; else none.

    Older bundles have no fingerprints. For them the signs are photos in the cohort, which holds
    a few of each source person's, and a training set of the same name or size.
    """
    if fingerprints := bundle.manifest.training_fingerprints:
        if known := count_known(faces.paths, fingerprints):
            return [f"The bundle was trained on {known:,} of these {len(faces):,} photos. {ADVICE}"]
        return []
    if known := _count_in_cohort(bundle, faces):
        return [f"The bundle was trained on at least {known:,} of these photos. {ADVICE}"]
    ours = faces.summary()
    for theirs in bundle.manifest.training_data:
        same_size = all(theirs.get(count) == ours[count] for count in ("people", "photos"))
        if same_size or theirs.get("name") == ours["name"]:
            sign = "as many people and photos as" if same_size else "the same name as"
            return [
                f"The bundle may have been trained on these photos: the folder has {sign} its "
                f"training set {theirs.get('name')!r}. If so, the figures are too good."
            ]
    return []


def _count_in_cohort(bundle: Bundle, faces: Faces) -> int:
    cohorts = (each.cohort for each in bundle.methods.values() if isinstance(each, HasCohort))
    if (cohort := next(cohorts, None)) is None or "embedding" not in faces.descriptors:
        return 0
    embeddings = faces.descriptors["embedding"]
    return sum(
        int(np.sum((batch @ cohort.embeddings.T).max(1) >= SAME_PHOTO))
        for batch in np.array_split(embeddings, len(embeddings) // 500 + 1)
    )
