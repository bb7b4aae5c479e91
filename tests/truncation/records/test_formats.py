"""Every row of the tables of formats and phrases, by its own example."""

import re

import pytest

from tests.support.records import MOMENT, records_of, utc
from truncation.records.formats import ACCESS_LOGS, APPLICATION_LOGS, PREFIXES, LogFormat
from truncation.records.log_reader import LogReader
from truncation.records.parsers.phrases import PHRASES
from truncation.records.parsers.template import TemplateError, field_names


def read(row):
    reader = LogReader("log")
    record = records_of([row.example] * 3, reader)[1]
    assert reader.format_names[0] == row.name
    return record


def by_name(rows):
    return pytest.mark.parametrize("row", rows, ids=[row.name for row in rows])


@by_name(ACCESS_LOGS)
def test_an_access_log_gives_the_request(row):
    record = read(row)
    assert (utc(record), record["client"]) == (MOMENT, "192.0.2.7")
    assert record.get("duration_ms") == (250 if row.duration else None)
    if "TCP" not in row.name:
        request = [record[name] for name in ("method", "path", "status", "level")]
        assert request == ["GET", "/cart", 502, "error"]


@by_name(APPLICATION_LOGS)
def test_an_application_log_gives_the_time_level_and_message(row):
    record = read(row)
    assert utc(record).replace(year=MOMENT.year) == MOMENT
    assert (record["level"], record["message"].removeprefix("ERROR ")) == ("error", "no rate")


@by_name(PREFIXES)
def test_a_prefix_gives_the_source(row):
    record = read(row)
    assert "api" in record["source"] and record["message"] == "started"


def test_a_prefix_is_found_where_no_pod_writes_twice():
    pods = [f"web{n}-5b8f7d9c4-x2lqp" for n in range(90)] + ["proxy"]
    lines = [f"{pod} | 2027-01-02T03:10:05.120Z INFO saved" for pod in pods]
    assert LogReader().read(lines, ["source"])["source"] == pods


@pytest.mark.parametrize(
    ("pattern", "example"), [p for one in PHRASES.values() for p in one.items()]
)
def test_a_phrase_matches_its_example(pattern, example):
    assert re.search(pattern, example)[1]


def test_a_format_of_the_users_comes_first():
    own = LogFormat(
        "till", "till {till} ~ {time} ~ {level} ~ {took} ~ {message}", "", ("took", "s")
    )
    (record,) = records_of(["till 7 ~ 14.03.2031 09:05:07 ~ E ~ 2 ~ jam"], LogReader("", [own]))
    assert (utc(record), record["level"], record["message"]) == (MOMENT, "error", "jam")
    assert (record["till"], record["duration_ms"]) == ("7", 2000)


@pytest.mark.parametrize("template", ["{a} {a}", "{a b}", "{? {a}", "{a} ?}", "{a}\n{b}"])
def test_a_bad_template_is_refused(template):
    with pytest.raises(TemplateError):
        field_names(template)
