"""The names of subjects and faces."""

import hashlib
import unicodedata

from gaussianface.errors import InvalidRequestError

LONGEST_ID = 128
ID_RULE = (
    f"An id has 1 to {LONGEST_ID} printable characters in UTF-8, with no slash and no space at "
    "either end, and is not '.' or '..'."
)


def clean_id(text: str, field: str = "subject_id") -> str:
    """Accents are composed, so that both ways of typing one name the same subject."""
    text = unicodedata.normalize("NFC", text)
    # U+FFFD stands for any bytes that were not UTF-8, and would merge different ids.
    plain = text.isprintable() and text == text.strip() and not {"/", "\ufffd"} & set(text)
    if not plain or not 0 < len(text) <= LONGEST_ID or text in (".", ".."):
        raise InvalidRequestError(ID_RULE, field)
    return text


def face_id_of(subject_id: str, photo: bytes) -> str:
    """The same photo gets the same id, which makes an enrolment safe to repeat."""
    digest = hashlib.sha256(subject_id.encode() + b"\n")
    digest.update(photo)
    return digest.hexdigest()[:24]
