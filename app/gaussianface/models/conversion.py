"""Tell whether one bundle's templates can become another's, with no new photo."""

from collections.abc import Callable, Mapping

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.legacy.template_map import checksums, shipped_map

Conversion = Callable[[Floats], Floats]


def conversion(earlier: Mapping[str, str], later: Mapping[str, str]) -> Conversion | None:
    """Each argument is a `Manifest.networks`. None if the networks are unrelated."""
    if earlier == later:
        return np.asarray
    known = shipped_map()
    return known if (known.earlier, known.later) == (checksums(earlier), checksums(later)) else None
