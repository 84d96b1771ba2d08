import pytest

from gaussianface.bulk_enrolment.consent import consent_in


@pytest.mark.parametrize(
    ("cells", "method", "given_at"),
    [
        ({"consent": "TRUE"}, "staff list", None),
        ({"consent": "Notarised form"}, "Notarised form", None),
        ({"consent": "31 Jan 2024"}, "staff list", "2024-01-31"),
        ({"consent": "yes", "consent_method": "web"}, "web", None),
        ({"consent_given_at": "2024-01-31"}, "staff list", "2024-01-31"),
    ],
)
def test_consent_as_people_write_it(cells, method, given_at):
    assert consent_in(cells, None) == {"method": method, "notice": None, "given_at": given_at}


@pytest.mark.parametrize("column", ["consent", "consent_method"])
@pytest.mark.parametrize("cell", ["No", "FALSE", "not yet", "n/a", "-", "?", "withdrawn 2024"])
def test_a_refusal_is_never_recorded_as_a_method(column, cell):
    with pytest.raises(ValueError, match="not enrolled"):
        consent_in({column: cell}, None)


def test_a_notice_alone_is_no_consent():
    assert consent_in({"consent_notice": "v3"}, None) is None
