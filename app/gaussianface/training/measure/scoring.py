"""Score many faces at once."""

import numpy as np

from gaussianface.arrays import Floats, Integers
from gaussianface.methods.base import FACES_AT_ONCE, Method, compare_pairs
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import impostor_pairs


def templates_of(method: Method, faces: Faces) -> Floats:
    """Every face's template, one row a face, computed in batches to bound memory."""
    return np.concatenate(
        [
            method.templates(
                {n: faces.descriptors[n][at : at + FACES_AT_ONCE] for n in method.needs}
            )
            for at in range(0, len(faces), FACES_AT_ONCE)
        ]
    )


def impostor_scores(
    method: Method,
    templates: Floats,
    people: Integers,
    rng: np.random.Generator,
    most: int | None = None,
) -> tuple[Floats, Integers]:
    """Score pairs of different people, sampled if there are over `most` or `method.most_pairs`.

    Returns the scores, and each pair's two people in an array of shape (pairs, 2).
    """
    pairs = impostor_pairs(people, most or method.most_pairs, rng)
    return compare_pairs(method, templates, pairs).score, people[pairs]
