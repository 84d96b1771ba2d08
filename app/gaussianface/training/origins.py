"""Record where a new bundle's parts came from, with the terms that its recipe states."""

from collections.abc import Iterable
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


def check_names(recipe: Recipe, origins: Iterable[Origin]) -> None:
    """Refuse stated terms that belong to nothing, since a misspelt name would lose them."""
    names = {name for each in origins for name in (each.name, *each.data)}
    if strays := sorted(recipe.origins.keys() - names):
        raise InvalidRequestError(
            f"No file or folder of this bundle is called {strays[0]}. "
            f"Their names are: {'; '.join(sorted(names))}.",
            "origins",
        )
