"""What a lens or a slanted view does to an embedding.

A smoothly warped face is still a plausible face, so the network cannot tell that it is damaged. But
warps move all embeddings along the same few directions, which makes strangers look alike.
"""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats


@dataclass(frozen=True)
class Warps:
    """The metric ignores `directions`, and a face that lies far along them counts as damaged."""

    centre: Floats
    directions: Floats
    """Orthonormal columns, in shape (dimensions, few)."""
    usual: float
    """The `extent` that few unwarped faces exceed."""

    def extent(self, embeddings: Floats) -> Floats:
        """Each embedding's squared length along the directions, of shape (faces, 1)."""
        extent: Floats = np.square((embeddings - self.centre) @ self.directions).sum(1)[:, None]
        return extent

    def information(self, embeddings: Floats, told: Floats) -> Floats:
        """The information that the network `told`, less the share that a warp has taken."""
        left: Floats = told * np.sqrt(np.clip(1 + self.usual - self.extent(embeddings), 0, 1))
        return left
