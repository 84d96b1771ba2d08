import pytest

from gaussianface.bulk_enrolment.consent import consent_in


@pytest.mark.parametrize(
    ("cells", "method", "given_at"),
    [
        ({"consent": "TRUE"}, "staff list", None),
        ({"consent": "Notarised form"}, "Notarised form", None),
        ({"consent": "Opted in"}, "staff list", None),
        ({"consent": "✓"}, "staff list", None),
        ({"consent": "Yes (by e-mail)"}, "Yes (by e-mail)", None),
        ({"consent_method": "Signed paper form v2"}, "Signed paper form v2", None),
        ({"consent": "Sí", "consent_method": "Workday"}, "Workday", None),
        ({"consent": "31 Jan 2024"}, "staff list", "2024-01-31"),
        ({"consent": "yes", "consent_method": "web"}, "web", None),
        ({"consent_given_at": "2024-01-31"}, "staff list", "2024-01-31"),
    ],
)
def test_consent_as_people_write_it(cells, method, given_at):
    assert consent_in(cells, None) == {"method": method, "notice": None, "given_at": given_at}


REFUSALS = [
    "No",
    "FALSE",
    "not yet",
    "n/a",
    "-",
    "?",
    "withdrawn 2024",
    "Opt-out",
    "Refusé",
    "#REF!",
]
UNKNOWN = [
    *("Nie", "拒否", "ask Sam", "form sent", "to be signed", "signed form?", "yes, then revoked"),
    *("yes/no", "2", "2024", "revoked 2024-01-31", "1900-01-01", "01/01/1970", "0000-00-00"),
]


@pytest.mark.parametrize("column", ["consent", "consent_method"])
@pytest.mark.parametrize("cell", REFUSALS + UNKNOWN)
def test_only_a_known_yes_is_consent(column, cell):
    with pytest.raises(ValueError, match="not enrolled"):
        consent_in({column: cell, "consent_given_at": "2024-01-31"}, None)


@pytest.mark.parametrize("cell", REFUSALS)
def test_a_yes_does_not_outweigh_a_refusal_beside_it(cell):
    with pytest.raises(ValueError, match="not enrolled"):
        consent_in({"consent": "yes", "consent_method": cell}, None)


def test_a_notice_alone_is_no_consent():
    assert consent_in({"consent_notice": "v3"}, None) is None
