"""The directions in which one camera moves every face's template.

A slanted view, a lamp or a pair of glasses moves all templates the same way, and the face still
looks plausible. Two strangers who were both moved then look alike.
"""

from dataclasses import dataclass, field

import numpy as np

from gaussianface.arrays import Floats


@dataclass(frozen=True)
class Shifts:
    """One direction for each kind of damage that was met in training. There may be none."""

    directions: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """Shape (numbers in a vector, kinds)."""
    means: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    deviations: Floats = field(default_factory=lambda: np.ones(0, np.float32))
    """These two are of ordinary faces' products with each direction. Their shape is (kinds,)."""

    def __len__(self) -> int:
        return len(self.means)

    def extents(self, vectors: Floats) -> Floats:
        """How far each face lies along each direction, in standard deviations: (faces, kinds)."""
        if not self:
            return vectors[:, :0]
        extents: Floats = (vectors @ self.directions - self.means) / self.deviations
        return extents
