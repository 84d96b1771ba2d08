"""Choose between a route's two kinds of reply by the `Accept` header."""


def prefers(accept: str, other: str, default: str) -> bool:
    """Whether `other` comes before `default`. Generated clients list both, the default first."""
    return other in accept.lower().partition(default)[0]
