"""Fold ids and names, so that a search ignores case and accents on any database."""

import re
import unicodedata

from anyascii import anyascii


def search_text(*texts: str | None) -> str:
    """What `q` is looked for in. The databases' own case folding depends on their locale."""
    return "\n".join(folded(text or "") for text in texts)


def search_words(query: str) -> list[str]:
    """The words of `q`, without the marks between names: "Lee, Ann <ann@x>" has three."""
    return re.findall(r'[^\s,;<>()"]+', text := folded(query)) or text.split()


def folded(text: str) -> str:
    """In lower-case ASCII, without apostrophes or repeated spaces: "Ø'Hé" gives "ohe"."""
    # Letter by letter, so that part of a name folds to part of the folded name.
    letters = unicodedata.normalize("NFKC", text).casefold()
    plain = "".join(anyascii(each) or each * each.isalnum() for each in letters)
    return " ".join(plain.lower().replace("'", "").replace("`", "").split())
