"""Which of a photo's faces a request is about."""

from dataclasses import dataclass

from gaussianface.errors import InvalidRequestError
from gaussianface.results import FaceChoice


@dataclass(frozen=True)
class Selection:
    """`Selection("central")` is one face, and `Selection(limit=3)` is the three largest."""

    choice: FaceChoice | None = None
    """The rule that picks one face. None selects every face, largest first."""
    limit: int | None = None
    """At most this many faces, of those that pass the two filters below."""
    least_confidence: float = 0
    """A face with a lower `Face.confidence` is left out."""
    without_warnings: bool = False
    """Whether a face with a quality warning is left out."""

    def __post_init__(self) -> None:
        if self.limit is not None and self.limit < 1:
            raise InvalidRequestError("Ask for one face or more.", "limit")

    def unfiltered(self) -> "Selection":
        """A selection without filters that includes every face that this one could select."""
        has_filter = self.least_confidence or self.without_warnings
        return Selection(self.choice) if has_filter else self
