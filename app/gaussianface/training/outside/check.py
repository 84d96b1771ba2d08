"""Check a recipe's channel order and scale, by how well the network then tells people apart.

A network that gets its pixels in the wrong form still gives embeddings, only worse ones. So each
usual form is tried on some of the user's own photos.
"""

from typing import Any

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import InvalidRequestError
from gaussianface.training.outside.graph import adapt
from gaussianface.training.recipe import NetworkRecipe

PEOPLE, PEOPLE_FOR_SCALES = 200, 40  # A wrong scale is plain to see, and a wrong order is not.
USUAL_SCALES: list[dict[str, Any]] = [
    {"mean": 0.0, "deviation": 1.0},
    {"mean": 127.5, "deviation": 127.5},
    {"mean": 0.0, "deviation": 255.0},
    {"mean": 127.5, "deviation": 1.0},
    {"mean": (123.675, 116.28, 103.53), "deviation": (58.395, 57.12, 57.375)},  # ImageNet's.
]
# Another form counts as better if it gains this share, and this many standard errors.
LEAST_GAIN_OF_SCALE, LEAST_GAIN_OF_ORDER, STANDARD_ERRORS = 0.1, 0.01, 3
LEAST_SEPARATION = 1.0


def check_recipe(content: bytes, recipe: NetworkRecipe, pairs: Pixels) -> None:
    """Raise if the network works clearly better under another recipe, or works under none.

    `pairs` holds two aligned faces of each person, in shape (people, 2, 112, 112, 3).
    """
    few = pairs[:PEOPLE_FOR_SCALES]
    given = _separations(content, recipe, few)
    others = [_separations(content, recipe.model_copy(update=x), few) for x in USUAL_SCALES]
    best = int(np.argmax([each.mean() for each in others]))
    if others[best].mean() >= LEAST_SEPARATION and _better(
        others[best], given, LEAST_GAIN_OF_SCALE
    ):
        mean, deviation = (np.asarray(each).tolist() for each in USUAL_SCALES[best].values())
        advice = f"mean = {mean} and deviation = {deviation}"
        raise _wrong("scale", advice, others[best], given, "network.mean")
    order = "bgr" if recipe.channels == "rgb" else "rgb"
    given = _separations(content, recipe, pairs)
    swapped = _separations(content, recipe.model_copy(update={"channels": order}), pairs)
    if swapped.mean() >= LEAST_SEPARATION and _better(swapped, given, LEAST_GAIN_OF_ORDER):
        raise _wrong("channel order", f'channels = "{order}"', swapped, given, "network.channels")
    if given.mean() < LEAST_SEPARATION:
        raise InvalidRequestError(
            "The network does not tell the target's people apart at any usual scale. Check that "
            "its first output is the embedding, that it reads ArcFace's crop, and that each "
            "sub-folder of the target shows one person.",
            "network",
        )


def _separations(content: bytes, recipe: NetworkRecipe, pairs: Pixels) -> Floats:
    """How far each person's own cosine lies above strangers', in strangers' standard deviations."""
    try:
        network = adapt(content, recipe.model_copy(update={"mirror": False}))
    except InvalidRequestError:  # It overflows at this scale.
        return np.zeros(len(pairs))
    first, second = (
        np.array([network.describe(crop)["embedding"] for crop in pairs[:, side]])
        for side in (0, 1)
    )
    cosines = np.nan_to_num(first @ second.T)
    strangers = cosines[~np.eye(len(pairs), dtype=bool)]
    separations: Floats = (cosines.diagonal() - strangers.mean()) / (strangers.std() + 1e-9)
    return separations


def _better(other: Floats, given: Floats, least_share: float) -> bool:
    gains = other - given
    chance = STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains))
    return bool(gains.mean() > max(chance, least_share * other.mean()))


def _wrong(what: str, advice: str, other: Floats, given: Floats, key: str) -> InvalidRequestError:
    return InvalidRequestError(
        f"The recipe's {what} is wrong for this network. Write {advice} under [network], or what "
        f"its maker gives. A person's own photos then score {other.mean():.1f} standard "
        f"deviations above strangers', against {given.mean():.1f} now.",
        key,
    )
