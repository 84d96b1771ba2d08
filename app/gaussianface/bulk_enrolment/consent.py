"""Read a staff list's columns for consent."""

import re
from collections.abc import Mapping

from gaussianface.bulk_enrolment.dates import DateOrder, iso_date
from gaussianface.client.options import Consent

COLUMNS = ("consent", "consent_method", "consent_notice", "consent_given_at")
FROM_THE_LIST = "staff list"  # The method, where a row says only that consent was given.
YES = re.compile(r"y|yes|true|1|x|ja|oui|s[ií]", re.I)
# None of these may be recorded as the way in which somebody consented.
NO = re.compile(
    r"(n|no|not|none|false|0|nein|nee|non|falsch|faux|refused|declined|withdrawn|pending)\b.*|\W+",
    re.I,
)


def consent_in(cells: Mapping[str, str], order: DateOrder | None) -> Consent | None:
    """The consent in one person's filled cells. Raises `ValueError` if they did not give it.

    `consent` holds "yes", a date or a method. `consent_given_at` is an ISO date already.
    """
    said, method = cells.get("consent", ""), cells.get("consent_method", "")
    for cell in (said, method):
        if NO.fullmatch(cell):
            raise ValueError(
                f"the consent is {cell!r}, so they are not enrolled. If they are enrolled "
                "already, withdraw their consent or delete them."
            )
    given_at = cells.get("consent_given_at")
    if said and not YES.fullmatch(said):
        if re.search(r"\d{4}|\d[./-]\d+[./-]\d", said):
            given_at = given_at or _date(said, order)
        else:
            method = method or said
    if not (said or method or given_at):  # A notice alone may be filled in for everybody.
        return None
    notice = cells.get("consent_notice")
    return Consent(method=method or FROM_THE_LIST, notice=notice, given_at=given_at)


def _date(cell: str, order: DateOrder | None) -> str:
    try:
        return iso_date(cell, order)
    except ValueError as error:
        raise ValueError(f"consent {cell!r} {error}") from error
