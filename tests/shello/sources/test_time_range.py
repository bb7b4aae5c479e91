from datetime import UTC, datetime, timedelta, timezone

import pytest

from shello.errors import UsageError
from shello.sources.time_range import time_range

NOW = datetime(2027, 1, 2, 0, 30, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("since", "until", "expected"),
    [
        ("", "", "01T23:30:00 02T00:30:00"),
        ("1h30m", "", "01T23:00:00 02T00:30:00"),
        ("now-2h", "now", "01T22:30:00 02T00:30:00"),
        ("", "1h", "01T22:30:00 01T23:30:00"),
        ("23:50", "00:10", "01T23:50:00 02T00:10:59"),
        ("10:00", "10:00", "01T10:00:00 01T10:00:59"),
        ("2027-01-01", "2027-01-01", "01T00:00:00 01T23:59:59"),
        ("2027-01-01T12:00+02:00", "2028-01-01", "01T10:00:00 02T00:30:00"),
        (f"{NOW - 60:.0f}", f"{NOW * 1000:.0f}", "02T00:29:00 02T00:30:00"),
    ],
)
def test_times_as_they_are_typed(since, until, expected):
    start, end = expected.split()
    assert str(time_range(since, until, UTC, NOW)) == f"2027-01-{start}Z to 2027-01-{end}Z"


def test_a_time_with_no_zone_is_in_the_given_one():
    assert time_range("02:00", "", timezone(timedelta(hours=2)), NOW).start == NOW - 1800


@pytest.mark.parametrize(
    ("since", "until", "problem"),
    [
        ("soon", "", "not a time"),
        ("30", "", "not a time"),
        ("1h", "2h", "not before until"),
        ("2030-01-01", "", "not before now"),
    ],
)
def test_wrong_times(since, until, problem):
    with pytest.raises(UsageError, match=problem):
        time_range(since, until, UTC, NOW)
