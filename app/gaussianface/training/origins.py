"""Record where a new bundle's parts came from, with the terms that its recipe states."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from gaussianface.errors import InvalidRequestError
from gaussianface.models.provenance import known_origin
from gaussianface.results.model_card import Origin
from gaussianface.training.recipe import Recipe


def origin_of_file(part: str, name: str, content: bytes, recipe: Recipe) -> Origin:
    """What is known of a file by its checksum, with what the recipe adds under its name."""
    known, stated = known_origin(part, name, content), recipe.origins.get(name)
    if stated is None:
        return known
    changes = {
        "terms": stated.terms or known.terms,
        "data": known.data | stated.data,
        "teachers": known.teachers | stated.teachers,
    }
    return known.model_copy(update=changes)


def terms_of(folders: Iterable[Path], recipe: Recipe) -> dict[str, str | None]:
    """The stated terms of each folder of photos, by its name."""
    names = (folder.resolve().name for folder in folders)
    return {name: recipe.origins[name].terms if name in recipe.origins else None for name in names}


def origins_of_methods(
    recipe: Recipe, target: Path, sources: Sequence[Path], uniform: Sequence[Path]
) -> list[Origin]:
    """One for the papers' methods, and one for `fused`, which learns from no labelled set."""
    origins = []
    if papers := [name for name in recipe.methods if name != "fused"]:
        learnt = terms_of([target, *sources], recipe)
        origin = Origin(part="methods", name=", ".join(papers), data=learnt)
        origins.append(with_calibration(origin, terms_of(uniform, recipe)))
    if "fused" in recipe.methods:
        origin = Origin(part="methods", name="fused")
        origins.append(with_calibration(origin, terms_of([target, *sources, *uniform], recipe)))
    return origins


def with_calibration(origin: Origin, sets: dict[str, str | None]) -> Origin:
    """The origin, with these sets added as ones that only calibrated it."""
    added = {name: terms for name, terms in sets.items() if name not in origin.data}
    changes = {"data": origin.data | added, "calibration_only": [*origin.calibration_only, *added]}
    return origin.model_copy(update=changes)


def check_names(recipe: Recipe, origins: Iterable[Origin], folders: Iterable[Path]) -> None:
    """Refuse stated terms that belong to nothing, since a misspelt name would lose them."""
    names = {name for each in origins for name in (each.name, *each.data)}
    names |= terms_of(folders, recipe).keys()
    if strays := sorted(recipe.origins.keys() - names):
        raise InvalidRequestError(
            f"No file or folder of this bundle is called {strays[0]}. "
            f"Their names are: {'; '.join(sorted(names))}.",
            "origins",
        )
