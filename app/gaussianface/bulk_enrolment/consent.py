"""Read a staff list's columns for consent. Only what is known to mean yes counts."""

import re
from collections.abc import Mapping

from anyascii import anyascii

from gaussianface.bulk_enrolment.dates import DateOrder, is_placeholder, iso_date
from gaussianface.client.options import Consent

COLUMNS = ("consent", "consent_method", "consent_notice", "consent_given_at")
FROM_THE_LIST = "staff list"  # The method, where a row says only that consent was given.
YES = re.compile(
    r"(y|yes|true|1|1[.,]0+|x|[✓✔☑✅]\ufe0f?|(consent )?(given|granted|obtained|received)|agreed"
    r"|consented|accepted|opt(ed)?[ -]in|ja|wahr|oui|vrai|s[iíì]|sim|verdadero|vero|waar"
    r"|да|はい|是)[.!]?",
    re.I,
)
# A way of consenting has one of these words, and none but these and the linking words.
# So "signed paper form" is one, and "form sent" and "not signed" are not.
WAY = re.compile(
    r"e?signed|e?signature|form|paper|written|writing|letter|contract|agreement|e?mail|web|website"
    r"|online|portal|app|tablet|kiosk|verbal(ly)?|oral(ly)?|person|phone|docusign|onboarding"
    r"|electronic(ally)?|schriftlich|formular|formulaire|formulario"
)
LINKING = re.compile(r"yes|consent|given|by|via|in|on|at|an?|the|e|hr|notari[sz]ed|digital|v\d+")
# Beside a yes, `consent_method` is free text, unless it takes that yes back.
NO = re.compile(
    r"\b(no|not|none|never|false|nein|nee|non|pending|awaiting|unsigned|unknown|tb[acd]|n/a)\b"
    r"|refus|declin|denied|withdr[ae]w|revo[kc]|reject|expired|opt(ed)?.?out|^(n|0|\W+|#.*)$"
)


class NoConsentError(ValueError):
    """The row could be read, and does not say that the person has consented."""

    def __init__(self, column: str, cell: str) -> None:
        super().__init__(
            f"{column} is {cell!r}, so they are not enrolled. If they have consented, write yes, "
            "the date or a way such as 'signed form' under consent. If they are enrolled already "
            "and have not, withdraw their consent or delete them."
        )


def consent_in(cells: Mapping[str, str], order: DateOrder | None) -> Consent | None:
    """The consent in one person's filled cells, or None if they say nothing about it.

    `consent` holds a yes, a date or a way. `consent_given_at` is an ISO date already.
    """
    said, method = cells.get("consent", ""), cells.get("consent_method", "")
    given_at = cells.get("consent_given_at")
    if method and (NO.search(anyascii(method).lower()) if said else not _is_a_way(method)):
        raise NoConsentError("consent_method", method)
    if said and not YES.fullmatch(said):
        if _is_a_way(said):
            method = method or said
        else:
            date = _date(said, order)
            given_at = given_at or date
    if not (said or method or given_at):  # A notice alone may be filled in for everybody.
        return None
    notice = cells.get("consent_notice")
    return Consent(method=method or FROM_THE_LIST, notice=notice, given_at=given_at)


def _is_a_way(cell: str) -> bool:
    words = re.findall(r"[^\s,.:()-]+", cell.lower())
    others = [word for word in words if not WAY.fullmatch(word)]
    return others != words and all(map(LINKING.fullmatch, others))


def _date(cell: str, order: DateOrder | None) -> str:
    if is_placeholder(cell):
        raise NoConsentError("consent", cell)
    try:
        return iso_date(cell, order)
    except ValueError as error:
        if re.fullmatch(r"[\d./ -]{6,}", cell):
            raise ValueError(f"consent {cell!r} {error}") from error
        raise NoConsentError("consent", cell) from None
