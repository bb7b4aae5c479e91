"""One reading of the times holds for a whole log."""

import time
from datetime import UTC, datetime
from itertools import pairwise
from operator import add

import pytest

from tests.support.records import MOMENT, records_of, utc
from truncation.records.log_reader import LogReader
from truncation.times.forms import DATES, find_time


def times_of(written, reader=None):
    return [utc(record) for record in records_of([f"{one} INFO up" for one in written], reader)]


@pytest.fixture
def zone(monkeypatch):
    def use(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield use
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(("pattern", "date"), DATES.items())
def test_each_date_is_found_by_its_own_row(pattern, date):
    assert (
        find_time(f"I{date} 09:05:07 up" if len(date) == 4 else f"{date} 09:05:07").form.date
        == pattern
    )


@pytest.mark.parametrize(
    "written",
    [
        "2031-03-14T09:05:07Z",
        "2031-03-14 14:35:07.123456789 +0530",
        "2031-03-14 11:05:07+02",
        "2031-03-14T04:05:07,5-05:00",
        "2031-03-14 02:05:07 PDT",
        "2031-03-14 10:05:07.1 +0100 CET",
        "2031-03-14T10:05:07+01:00[Europe/Berlin]",
        "2031-03-14 18:05:07 Asia/Tokyo",
        "2031-03-14 17:05:07 GMT+8",
        "Fri Mar 14 10:05:07 CET 2031",
        "[Fri Mar 14 09:05:07 2031]",
        "Fri, 14 Mar 2031 09:05:07 GMT",
        "14-Mar-2031 09:05:07.120",
        "14 März 2031 09:05:07",
        "March 14, 2031 at 9:05:07 AM",
        "3/14/2031 9:05:07 PM +12:00",
        "03/13/2031 11:05:07 pm -1000",
        "14/03/2031 09:05:07:120",
        "2031/3/14 9:05:07",
        "20310314T090507Z",
        "20310314090507",
        "20310314-09:05:07.120",
        "310314 090507",
        "2031-03-14-09.05.07.120000",
        "2031年3月14日 09:05:07",
        "09:05:07 14/03/2031",
        "09:05:07.120 UTC Fri Mar 14 2031",
        "2031-03-14-10.05.07.120000+060",
        "1.93124550712e+09",
        "1931245507",
        "1931245507.120",
        "1931245507120",
        "1931245507120000",
        "1931245507120000000",
    ],
)
def test_a_time_is_read_however_it_is_written(written):
    assert times_of([written]) == [MOMENT]


def test_midnight_and_noon_on_a_twelve_hour_clock():
    hours = [at.hour for at in times_of(["3/14/2031 12:05:07 AM", "3/14/2031 12:05:07 PM"])]
    assert hours == [0, 12]


def test_a_later_date_settles_that_the_day_comes_first():
    reader = LogReader()
    found = times_of(["12/03/2031 23:59:59", "13/03/2031 00:00:01"], reader)
    assert [(at.month, at.day) for at in found] == [(3, 12), (3, 13)]
    assert reader.time_notes == []


def test_dates_that_stay_ambiguous_run_on_and_are_noted():
    reader = LogReader()
    found = times_of(["04/03/2031 23:59:59", "05/03/2031 00:00:01"], reader)
    assert [(at.month, at.day) for at in found] == [(3, 4), (3, 5)]
    assert reader.time_notes == ["04/03/2031 is ambiguous, and is read day first, as 2031-03-04"]


def test_a_date_in_a_later_block_says_that_the_first_was_misread():
    reader = LogReader()
    reader.read(["12/03/2031 23:59:59 INFO up"], ["time"])
    reader.read(["13/03/2031 00:00:01 INFO up"], ["time"])
    assert reader.was_revised
    reader.rewind()
    (moment,) = reader.read(["12/03/2031 23:59:59 INFO up"], ["time"])["time"]
    assert datetime.fromtimestamp(moment, UTC).month == 3 and not reader.was_revised


@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
@pytest.mark.parametrize(
    "written", [["Dec 31 23:59:59", "Jan  1 00:00:01"], ["23:59:59", "00:00:01"]]
)
def test_a_missing_year_or_date_carries_over(written, step):
    first, second = times_of(written[::step])[::step]
    assert (second - first).total_seconds() == 2


def test_a_time_with_no_zone_is_in_the_users(zone):
    zone("CET-1")
    assert times_of(["2031-03-14 10:05:07"]) == [MOMENT]


def test_a_zone_with_several_meanings_is_the_users_or_is_noted(zone):
    reader = LogReader()
    assert times_of(["2031-03-14 03:05:07 CST"], reader) == [MOMENT]
    assert "CST has several meanings" in reader.time_notes[0]
    zone("CST-8")
    assert times_of(["2031-03-14 17:05:07 CST"]) == [MOMENT]


@pytest.mark.parametrize(
    "line", ["mac 00:16:3e:10:20:30 up", "fe80::10:20:30 up", "v1.20.30", "id 19312455071"]
)
def test_what_only_looks_like_a_time_is_none(line):
    assert find_time(line) is None


@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
def test_the_hour_that_repeats_when_summer_time_ends_goes_by_line_order(zone, step):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    clocks = ["01:50", "02:10", "02:30", "02:50", "02:10", "02:30", "02:50", "03:10"]
    reader = LogReader()
    found = times_of([f"2031-10-26 {clock}:00" for clock in clocks[::step]], reader)[::step]
    assert {(after - before).seconds for before, after in pairwise(found)} == {1200}
    assert "clocks went back on 2031-10-26" in reader.time_notes[0]


@pytest.mark.parametrize("suffixes", [("", ""), (" CET", " CEST"), ("+01:00", "+02:00")])
def test_no_hour_passes_when_summer_time_begins(zone, suffixes):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    first, second = times_of(map(add, ["2031-03-30 01:59:59", "2031-03-30 03:00:01"], suffixes))
    assert (second - first).total_seconds() == 2


def test_ist_is_india_and_is_noted():
    reader = LogReader()
    assert times_of(["2031-03-14 14:35:07 IST"], reader) == [MOMENT]
    assert reader.time_notes == [
        "IST has several meanings (Ireland and Israel, for one), and is read as UTC+05:30"
    ]


def test_a_local_source_beside_one_in_utc_is_noted(zone):
    zone("JST-9")
    reader = LogReader()
    lines = ["api-1 | 2031-03-14 18:05:07 INFO up", 'web-1 | {"ts":1931245507,"msg":"up"}']
    assert list(map(utc, records_of(lines, reader))) == [MOMENT, MOMENT]
    assert reader.time_notes == ["times with no zone are read as JST"]


def test_a_time_in_a_message_is_never_the_records():
    line = '{"msg":"expired at 2026-12-31T23:59:59Z","time":"2031-03-14T09:05:07Z"}'
    assert list(map(utc, records_of([line]))) == [MOMENT]
