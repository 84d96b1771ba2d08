import pytest

from gaussianface.bulk_enrolment.dates import iso_date, order_shown_by


@pytest.mark.parametrize(
    "cell",
    [
        *("2030-01-31", "2030/1/31", "2030.01.31", "20300131", "47514"),
        *("31/01/2030", "1/31/2030", "31.01.2030", "31. 1. 2030", "31-01-30", "1/31/30"),
        *("31 Jan 2030", "31-JAN-30", "January 31, 2030", "Thursday, 31st January 2030"),
        *(
            "2030-01-31 00:00:00",
            "2030-01-31T00:00:00.000",
            "1/31/2030 12:00 AM",
            "31/01/2030 0:00",
        ),
    ],
)
def test_each_spelling_gives_the_same_day(cell):
    assert iso_date(cell, None) == "2030-01-31"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("1/31/2030 5:30\u202fPM", "2030-01-31T17:30:00"),
        ("31.01.2030 12:15", "2030-01-31T12:15:00"),
        ("2030-01-31T17:00:00+01:00", "2030-01-31T17:00:00+01:00"),
        ("2030-01-31 00:00 UTC", "2030-01-31T00:00:00+00:00"),
        ("Thu Jan 31 2030 17:00:00 GMT+0100", "2030-01-31T17:00:00+01:00"),
        ("31 January 2030 at 5 pm", "2030-01-31T17:00:00"),
        ("47514.75", "2030-01-31T18:00:00"),
    ],
)
def test_a_time_is_kept(cell, expected):
    assert iso_date(cell, None) == expected


@pytest.mark.parametrize("cell", ["31/12/99", "31.12.99", "31 Dec 99", "Dec 31, 99", "31-DEC-99"])
def test_a_year_of_two_digits_follows_one_rule_in_every_spelling(cell):
    assert iso_date(cell, None) == "1999-12-31"


@pytest.mark.parametrize("order", [None, "dmy", "mdy"])
def test_the_order_does_not_change_a_date_that_is_plain(order):
    cells = ["2030-01-02", "2030/1/2", "20300102", "2 Jan 30", "Jan 2, 30", "02-Jan-2030"]
    assert {iso_date(cell, order) for cell in cells} == {"2030-01-02"}


def test_day_and_month_are_never_guessed():
    for cell in ("01/02/2030", "Fri 01/02/2030", "1 2 30", "01-02-30 9:00"):
        with pytest.raises(ValueError, match="--date-order"):
            iso_date(cell, None)
    with pytest.raises(ValueError, match="not a date"):
        iso_date("31/01/2030", "mdy")
    assert [iso_date("01/02/2030", each) for each in ("dmy", "mdy")] == ["2030-02-01", "2030-01-02"]
    assert iso_date("01.02.2030", None) == "2030-02-01"
    assert order_shown_by(["01/02/2030", "", "2030-05-30", "13/02/2030 9:00"]) == "dmy"
    assert order_shown_by(["2/13/30"]) == "mdy"
    assert order_shown_by(["13/02/2030", "02/13/2030"]) is None


@pytest.mark.parametrize(
    "cell",
    [
        *("soon", "2030", "Jan 2030", "31 Jan", "31/02/2030", "31/1", "7", "Friday", "17:00"),
        *("2030-13-01", "010230", "31/01/0027", "0027-01-31", "31 Jan 0027", "9" * 30),
        *("2030-01-31 25:00", "2030-01-31 25:00 PM", "2030-01-31 13:00 AM", "1 Jan 30 9:00 CST"),
    ],
)
def test_what_is_no_whole_date_is_refused(cell):
    with pytest.raises(ValueError, match="Write one such as"):
        iso_date(cell, None)
