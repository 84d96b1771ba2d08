"""Format 1's metric of patches, which leaves in the variation that patches have in common."""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.methods.patch_metric import PatchMetric, patch_vectors


@dataclass(frozen=True)
class FirstPatchMetric(PatchMetric):
    def project(self, quadrants: Floats) -> Floats:
        """Turn histograms of shape (faces, quadrants, bins) into (faces, patches, directions)."""
        projected = self.models.project(patch_vectors(self.quadrants.reduce(quadrants)))
        return np.ascontiguousarray(projected)

    def similarities(self, a: Floats, b: Floats) -> Floats:
        """Each patch's log likelihood ratio, without `models.constant`."""
        similarities: Floats = self.models.terms(a, b).sum(-1)
        return similarities

    def joint_vectors(self, a: Floats, b: Floats) -> Floats:
        """Section 5.2's joint vectors in both orders, of shape (pairs, patches, 2, 2 x directions).

        They hold (a + b, a - b) in place of the paper's (a, b), with which no statistic would
        depend on both faces together. Each direction is scaled so that `joint_similarity` needs no
        weights, which lets all patches share one codebook.
        """
        ratios, directions = self.models.ratios, a.shape[-1]
        scale = np.sqrt(ratios / (1 + ratios))
        joint = np.empty((*a.shape[:-1], 2, 2 * directions), np.float32)
        joint[..., :directions] = ((a + b) * (scale / np.sqrt(1 + 2 * ratios)))[..., None, :]
        joint[..., 0, directions:] = (a - b) * scale
        joint[..., 1, directions:] = -joint[..., 0, directions:]
        return joint
