"""When a schedule runs."""

import time
from datetime import UTC, datetime

import pytest

from shello.errors import UsageError
from shello.jobs.timetable import next_run, read_timetable


def runs(line, now="2027-01-04T12:00:10", zone="UTC", count=4):
    """Returns the first runs, in UTC."""
    timetable, rest = read_timetable(line, datetime.fromisoformat(f"{now}Z").timestamp(), zone)
    assert rest == "uptime"
    found, due = [], None
    while len(found) < count and (due := next_run(timetable, due)):
        found.append(f"{datetime.fromtimestamp(due, UTC):%d %H:%M}")
    return ", ".join(found)


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("in 10m", "04 12:10"),
        ("In 1h 30 minutes:", "04 13:30"),
        ("in an hour --", "04 13:00"),
        ("at 14:30", "04 14:30"),
        ("at 04:30", "05 04:30"),
        ("at 12am", "05 00:00"),
        ("at 4:30 PM", "04 16:30"),
        ("tomorrow at 14:30", "05 14:30"),
        ("at 2027-01-09 04:30", "09 04:30"),
        ("at 04:30 America/New_York", "05 09:30"),
        ("at 18:00 +05:30", "04 12:30"),
        ("at 13:00Z", "04 13:00"),
        ("every 5m for 10m", "04 12:00, 04 12:05, 04 12:10"),
        ("for 12 min every 5 min", "04 12:00, 04 12:05, 04 12:10"),
        ("every hour until 14:30", "04 12:00, 04 13:00, 04 14:00"),
        ("at 23:00 every 1h until 01:00", "04 23:00, 05 00:00, 05 01:00"),
        ("every day at 09:00 for 1d", "05 09:00, 06 09:00"),
        ("*/20 * * * *", "04 12:20, 04 12:40, 04 13:00, 04 13:20"),
        ("cron '0 9 * * sat,SUN' for 1w", "09 09:00, 10 09:00"),
        ('"0 9 * * 1-5" Asia/Tokyo for 2d', "05 00:00, 06 00:00"),
        ("@daily for 1d", "05 00:00"),
    ],
)
def test_each_way_to_say_when(when, expected):
    assert runs(f"{when} uptime") == expected


@pytest.mark.parametrize(
    "what", ["for h in a b; do ping -c1 $h; done", "in which pod?", "ss -s", "df -h", "w", "?at 5"]
)
def test_what_follows_is_left_whole(what):
    for when in ("in 5m", "every 5 m", "at 04:30", "* * * * *"):
        assert read_timetable(f"{when} {what}", 0)[1] == what


# Berlin skips 02:00 to 03:00 on 28 March, at 01:00 UTC, and has it twice on 31 October.
@pytest.mark.parametrize(
    ("when", "now", "expected"),
    [
        ("30 2 * * *", "2027-03-27T00:00", "27 01:30, 28 01:30, 29 00:30"),
        ("30 2 * * *", "2027-10-30T00:00", "30 00:30, 31 00:30, 01 01:30"),
        ("every day at 09:00", "2027-03-27T00:00", "27 08:00, 28 07:00, 29 07:00"),
        ("*/30 * * * *", "2027-10-31T00:10", "31 00:30, 31 01:00, 31 01:30"),
        ("*/30 * * * *", "2027-03-28T00:10", "28 00:30, 28 01:00, 28 01:30"),
        ("every 1h", "2027-10-31T00:00", "31 00:00, 31 01:00, 31 02:00"),
        ("at 02:30", "2027-03-27T22:00", "28 01:30"),
        ("at 02:30", "2027-10-31T01:10", "31 01:30"),
    ],
)
def test_clocks_change_in_a_named_zone_and_in_the_machines(monkeypatch, when, now, expected):
    assert runs(f"{when} uptime", now, "Europe/Berlin", 3) == expected
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "Europe/Berlin")
            time.tzset()
            assert runs(f"{when} uptime", now, "", 3) == expected
    finally:
        time.tzset()


def test_times_that_have_passed_are_skipped_and_the_pace_is_kept():
    timetable, _ = read_timetable("every 5m for 1h uptime", 1000)
    assert [next_run(timetable, 1000 + at) for at in (1, 1234, 3600)] == [1300, 2500, None]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("uptime", "Say when"),
        ("in 10 uptime", "Say when"),
        ("in 10m", "what to run"),
        ("every 0s uptime", "between a second and a year"),
        ("every 5m for 30 uptime", "Cannot read 'for 30'"),
        ("in 5m for 1h uptime", "how often"),
        ("in 5m at 04:30 uptime", "either"),
        ("at 25:00 uptime", "not a time"),
        ("at 13:05pm uptime", "not a time"),
        ("at 2020-01-01 04:30 uptime", "has passed"),
        ("at 04:30 Europe/Atlantis uptime", "no time zone"),
        ("61 * * * * uptime", "cannot be used"),
        ("0 0 31 2 * uptime", "cannot be used"),
        ("* * * * * * uptime", "five fields"),
        ("@yearly for 1h uptime", "before its first run"),
    ],
)
def test_a_wrong_time_is_named(line, problem):
    with pytest.raises(UsageError, match=problem):
        runs(line)
