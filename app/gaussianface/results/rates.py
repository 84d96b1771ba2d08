"""What a site has measured of its own strangers' scores."""

from gaussianface.results.base import Result


class Histogram(Result):
    edges: list[float]
    """Of the bins, one more than `counts`. Scores beyond the ends count in the end bins."""
    counts: list[int]


class MeasuredRates(Result):
    model: str
    people: int
    comparisons: int
    """Between those people and other subjects."""
    enough: bool
    """Whether there are enough of both to set a margin."""
    margin: float
    """How far the site's scores raise the threshold, from 0."""
    threshold: float
    """With the margin."""
    histogram: Histogram


class KeyRates(MeasuredRates):
    """One key's camera. Its `margin` is never less than that of the enrolled faces."""

    key_id: str
    key_name: str | None


class SiteRates(Result):
    fmr: float
    """The false-match rate of one comparison, at which the margins and thresholds are given."""
    enrolled: list[MeasuredRates]
    """The enrolled faces against each other, for each bundle in use. Every key starts from this."""
    keys: list[KeyRates]
    """Each key that has recognised somebody, once for each bundle under which it did."""
