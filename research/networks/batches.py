"""Batches for the small networks, which take longer to draw an example than to learn from it."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from gaussianface.arrays import Floats, Pixels

USES, KEPT_BATCHES = 3, 100

Example = TypeVar("Example", bound=tuple[Floats | Pixels, ...])


def batches(
    draw: Callable[[np.random.Generator], Example], size: int, rng: np.random.Generator
) -> Iterator[list[Tensor]]:
    """Each part of `size` examples, stacked. An example serves about `USES` different batches."""
    kept = deque((draw(rng) for _ in range(size)), maxlen=KEPT_BATCHES * size)
    while True:
        fresh = [draw(rng) for _ in range(-(-size // USES))]
        again = [kept[each] for each in rng.choice(len(kept), size - len(fresh), replace=False)]
        kept += fresh
        yield [
            torch.from_numpy(np.stack(each)).float() for each in zip(*fresh, *again, strict=True)
        ]
