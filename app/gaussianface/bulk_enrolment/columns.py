"""Tell a staff list's columns from their headers, and stop at one that is unsafe to ignore."""

import difflib
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import get_args

from anyascii import anyascii

from gaussianface.bulk_enrolment.dates import DateOrder, iso_date
from gaussianface.errors import DatasetError
from gaussianface.user_files.photo_files import PHOTO_SUFFIX
from gaussianface.user_files.spreadsheets import Row

NUMBER = "(id|no|nr|number)"
# The other headers of each column, in lower case and without spaces or punctuation.
OTHER_HEADERS = {
    "id": f"(subject|person|personnel|employee|staff|user){NUMBER}",
    "photo": "(photo|photograph|picture|image)s?(file|filename|path)?",
    "name": "(full|display|employee|staff)name",
    "badges": f"badge|(badge|card){NUMBER}s?",
    "email": "(work)?email(address)?",
    "external_id": "externalid",
    "groups": "group|(access|door)groups?",
    "valid_from": "(access|contract)?(from|starts?)(date|on)?",
    "valid_until": (
        "valid(to|till|thru|through)|(date)?(of)?(access|contract)?"
        "(until|ends?|expiry|expires|expiration|leaving|termination)(date|on|at)?|last(working)?day"
    ),
    "consent": "(has|gave|biometric|face)?consent(ed|s|given|obtained|received|status)?",
    "consent_method": "methodofconsent",
    "consent_notice": "consentnotice",
    "consent_given_at": "consent(ed|given)?(date|on|at)|dateofconsent",
}
HINT = re.compile(r"[(\[]?\b(y ?/ ?n|yes ?/ ?no|optional|required|[dmy]+([-/.][dmy]+){2})\b", re.I)

CONSENT_HEADER = re.compile(
    r"consen|agree|\bopt(ed)? ?(in|out)|permission|authori[sz]|autoriz|withdr[ae]w|revo[kc]|refus"
    r"|objection|gdpr|dsgvo|rgpd|bipa|privacy|biometri|waiver|\bsigned|einwillig|einverst|zustimm"
    r"|widerruf|\baccord\b|toestemming|akkoord|samty[ck]k|suostumus|zgod|souhlas|soglas|tong yi"
)
END_HEADER = re.compile(
    r"expir|\b(exp|end|ends|ended|ending|until|till|thru|bis|fin|left)\b|terminat|\bleav(er|ing)"
    r"|validity|validite|deactivat|ablauf|austritt|gultig|jusqu|echeance|vencim|caduc|scadenz"
    r"|einddatum|verval|^(is )?(active|inactive|enabled|disabled|suspended)$"
)
# A column of dates is taken for an end date, in any language, unless its header says otherwise.
OTHER_DATES_HEADER = re.compile(
    r"birth|\b(dob|d o b|born|since)\b|hire|join|start|creat|added|updat|modif|chang|export|issue"
    r"|taken|photo|enrol|regist|login|logon|seen|review|train|induct|anniversar"
    r"|geburt|eintritt|naissance|embauche|nacimiento|nascita|geboorte"
)
REFUSING_CELL = re.compile(
    r"opted.?out|revoked|withdrawn|refused|declined|terminated|inactive|suspended|disabled|leaver",
    re.I,
)


def column_names(headers: Sequence[str], ignored: Collection[str] = ()) -> list[str]:
    """The column that each header stands for, or "". A column's own name wins over its others."""
    skipped = set(map(_letters, ignored))
    given = ["" if (each := _letters(header)) in skipped else each for header in headers]
    names = [""] * len(given)
    for column, others in OTHER_HEADERS.items():
        own = _letters(column)
        pattern = own if own in given else others
        for place, header in enumerate(given):
            if re.fullmatch(pattern, header):
                names[place] = column
    return names


def check_unread_columns(rows: Sequence[Row], ignored: Collection[str]) -> list[str]:
    """A warning for the columns that are not read. Raises if one of them may keep somebody out."""
    first, skipped, unread = rows[0], set(map(_letters, ignored)), []
    for place, (header, name) in enumerate(zip(first.titles, first.header, strict=True)):
        cells = [cell for row in rows for cell in row.cells[place : place + 1] if cell]
        if name or not cells or (header and _letters(header) in skipped):
            continue
        if not header and (date := next(filter(_is_date, cells), None)):
            raise DatasetError(
                f"{first.path}: column {place + 1} holds the date {date}, and has no header. "
                "Name it valid_from or valid_until, or name it and pass --ignore-column."
            )
        if doubt := _doubt(header, cells, "photo" in first.header):
            raise DatasetError(
                f"{first.path}: the column {header or place + 1!r} {doubt}. To go on without it, "
                f"pass --ignore-column {header or 'HEADER'!r}. Nothing was changed."
            )
        unread.append(header or f"{place + 1} (no header)")
    known = ", ".join(OTHER_HEADERS)
    warning = (
        f"{first.path}: ignored the columns {', '.join(unread)}. Those that count are {known}."
    )
    return [warning] if unread else []


def _doubt(header: str, cells: list[str], has_photos: bool) -> str | None:
    words = _words(header)
    if CONSENT_HEADER.search(words) or _is_misspelt(words, "consent"):
        return "may be about consent. If it says who has consented, name it consent"
    # Plain numbers are left out, since a postcode can read as a spreadsheet's date.
    dates = sum(_is_date(cell) for cell in cells[:100] if not cell.isdigit())
    holds_dates = 2 * dates >= len(cells[:100]) and not OTHER_DATES_HEADER.search(words)
    if END_HEADER.search(words) or _is_misspelt(words, "expiry", "until") or holds_dates:
        return "may say when access ends. Put such dates in one column named valid_until"
    if refusal := next(filter(REFUSING_CELL.fullmatch, cells), None):
        return f"says {refusal!r} of somebody. Take such rows out, or give them a valid_until"
    if not has_photos and PHOTO_SUFFIX.fullmatch(PurePath(cells[0]).suffix):
        return "holds the names of photos. Name it photo"
    return None


def _is_misspelt(words: str, *right: str) -> bool:
    """Whether a word is one of `right` but for a slip. "Content" and "Unit" are no slips."""
    own = set(words.split()) - {"content", "contents", "unit", "convent"}
    return any(difflib.get_close_matches(word, own, cutoff=0.8) for word in right)


def _is_date(cell: str) -> bool:
    for order in get_args(DateOrder):
        with suppress(ValueError):
            return bool(iso_date(cell, order))
    return False


def _words(header: str) -> str:
    """For example, "ExpiryDate (dd/mm/yyyy)" gives "expiry date"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", anyascii(HINT.sub("", header)))
    return " ".join(re.findall(r"[a-z0-9]+", spaced.lower()))


def _letters(header: str) -> str:
    return _words(header).replace(" ", "")
