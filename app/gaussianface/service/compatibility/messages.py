"""Our errors' messages, in the words that another product's callers know."""

from collections.abc import Mapping

from gaussianface.errors import GaussianFaceError


def message_of(error: GaussianFaceError, their_fields: Mapping[str, str]) -> str:
    """What went wrong. `their_fields` gives their names for our inputs."""
    if min_fmr := error.extras().get("min_fmr"):  # These callers cannot ask for another rate.
        return (
            f"The model supports no lower false-match rate than {min_fmr:g} for this request. Set "
            "GAUSSIANFACE_COMPATIBILITY_FMR, and the key's max_fmr if it has one, to that or more."
        )
    if error.field is None:
        return error.detail
    return f"{their_fields.get(error.field, error.field)}: {error.detail}"
