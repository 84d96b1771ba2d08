from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaussianface.errors import InvalidRequestError
from gaussianface.times import as_datetime, parse_time

PARIS = ZoneInfo("Europe/Paris")


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        # The clocks go forward on this day, so it has 23 hours.
        ("2030-03-31", "2030-03-30T23:00:00", "2030-03-31T21:59:59"),
        ("2030-07-01 17:00", "2030-07-01T15:00:00", "2030-07-01T15:00:00"),
        ("2030-07-01T17:00:00.000-05:00", "2030-07-01T22:00:00", "2030-07-01T22:00:00"),
    ],
)
def test_the_zone_applies_only_without_an_offset(text, start, end):
    ends = [as_datetime(parse_time(text, PARIS, "field", end=each)) for each in (False, True)]
    assert [each.isoformat()[:19] for each in ends] == [start, end]


@given(st.dates(), st.sampled_from(["Pacific/Kiritimati", "America/Los_Angeles", "UTC"]))
def test_any_date_is_a_period_that_can_be_shown(day, zone):
    start, end = (parse_time(str(day), ZoneInfo(zone), "field", end=e) for e in (False, True))
    assert as_datetime(start) <= as_datetime(end)


@pytest.mark.parametrize(
    "text", ["01/02/2030", "2030-02-30", "1893456000", "2030-01-01T10:00 01:00"]
)
def test_anything_doubtful_is_refused(text):
    with pytest.raises(InvalidRequestError, match="2030-01-31"):
        parse_time(text, PARIS, "field", end=False)
