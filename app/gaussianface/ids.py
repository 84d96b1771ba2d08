"""The rules for the ids of subjects, faces and collections, and for names and groups."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

from gaussianface.errors import InvalidRequestError

LONGEST_ID, LONGEST_NAME, LONGEST_NOTICE, MOST_GROUPS = 128, 200, 2000, 100
MOST_BADGES = 100
# Cleaning shortens a text, by composing accents and merging spaces. But it takes quadratic time, so
# a text of over this many times its limit is refused as it is.
MOST_SHORTENING = 4
COLLECTION_ID = re.compile(r"(?!\.\.?$)[\w.-]{1,255}", re.ASCII)  # As Rekognition's.
# What an error calls the text of a field that follows the rules for ids. The default is "An id".
NOUNS = {
    "group": "A group's name",
    "groups": "A group's name",
    "badge": "A badge",
    "badges": "A badge",
}
NAME_RULE = f"A name has at most {LONGEST_NAME} characters, all of them printable."
# Persian and the Indic scripts spell with the zero-width non-joiner and joiner.
JOINER = re.compile(r"(?<=[^\x00-\u052f\u200c\u200d])[\u200c\u200d](?=[^\x00-\x1f])")
# Unicode calls these printable, but they show nothing: fillers, the blank Braille cell, and
# variation selectors that follow no character with variants.
INVISIBLE = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0\U00016fe4\U0001d159]"
    r"|(?<![\u1820-\u2fff\u3001-\ufaff\U0001f000-\U0003ffff])"
    r"[\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)


def clean_id(text: str, field: str = "subject_id") -> str:
    """Check an id and compose its accents, so that both ways of typing one name one subject."""
    if len(text) <= MOST_SHORTENING * LONGEST_ID:
        text = unicodedata.normalize("NFC", text)
    if rule := _broken_rule(text):
        raise InvalidRequestError(f"{NOUNS.get(field, 'An id')} {rule}", field)
    return text


def _broken_rule(text: str) -> str | None:
    if len(text) > LONGEST_ID:
        return f"has at most {LONGEST_ID} characters. Use a shorter one."
    # U+FFFD stands for any bytes that were not UTF-8, and would merge different ids.
    if not JOINER.sub("", text).isprintable() or "\ufffd" in text:
        return "has only printable characters, in UTF-8. Enter it again."
    if "/" in text:
        return "cannot hold a slash. Use a dash instead."
    if text != text.strip():
        return "cannot start or end with a space. Remove the space."
    if text in ("", ".", ".."):
        return "needs some printable characters, and cannot be just '.' or '..'."
    return None


def clean_collection_id(text: str, field: str = "collection") -> str:
    if not COLLECTION_ID.fullmatch(text):
        raise InvalidRequestError(
            "A collection's id has 1 to 255 of A-Z, a-z, 0-9, '_', '-' and '.', "
            "and is not '.' or '..'.",
            field,
        )
    return text


def clean_groups(names: Iterable[str]) -> tuple[str, ...]:
    """The names, sorted and each once. A group is named like an id, but without commas."""
    if len(given := set(names)) > MOST_GROUPS:
        raise InvalidRequestError(f"Give at most {MOST_GROUPS} groups.", "groups")
    if any("," in name for name in given):
        raise InvalidRequestError("A group's name cannot hold a comma. Remove it.", "groups")
    return tuple(sorted({clean_id(name, "groups") for name in given}))


def clean_badges(texts: Iterable[str]) -> tuple[str, ...]:
    """The badges in their order, each once. A badge is written like an id, but without commas."""
    if len(given := dict.fromkeys(texts)) > MOST_BADGES or any("," in text for text in given):
        raise InvalidRequestError(
            f"Give at most {MOST_BADGES} badges, with no comma in a badge.", "badges"
        )
    badges = tuple(dict.fromkeys(clean_id(text, "badges") for text in given))
    for badge in badges:
        require_visible(badge, "badges")
    return badges


def require_visible(subject_id: str, field: str = "subject_id") -> None:
    """Refuse an id that looks like another. Only new ids are checked: stored ones must work."""
    if hidden := INVISIBLE.search(subject_id):
        raise InvalidRequestError(
            f"This id holds the invisible character U+{ord(hidden[0]):04X}. Remove it.",
            field,
        )


def clean_name(text: str, field: str = "name") -> str:
    """A person's or a key's name, on one line and with single spaces. It may be empty."""
    if len(text) > MOST_SHORTENING * LONGEST_NAME:
        raise InvalidRequestError(NAME_RULE, field)
    name = " ".join(unicodedata.normalize("NFC", text).split())
    # Joiners and direction marks belong to some names; overrides would scramble a listing.
    if len(name) > LONGEST_NAME or not re.sub("[\xad\u200b-\u200f\ufeff]", "", name).isprintable():
        raise InvalidRequestError(NAME_RULE, field)
    return name


def face_id_of(subject_id: str, photo: bytes) -> str:
    """The same photo gets the same id, which makes an enrolment safe to repeat."""
    digest = hashlib.sha256(subject_id.encode() + b"\n")
    digest.update(photo)
    return digest.hexdigest()[:24]
