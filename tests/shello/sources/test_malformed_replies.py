"""The replies that `python -m tests.fuzz sources` starts from, and some that it has found."""

import json

import pytest

from shello.sources.errors import SourceError
from tests.fuzz.source_replies import EXCHANGES, FIELDS, HIT, RULES, TIME, hits, read


def test_every_reply_is_understood_before_it_is_spoilt():
    for kind, asked, replies in EXCHANGES:
        assert read(kind, asked, map(json.dumps, replies))


@pytest.mark.parametrize(
    ("kind", "asked", "replies"),
    [
        ("cloudwatch_logs", "list groups", [{"logGroups": [None]}]),
        ("cloudwatch_metrics", "a b", [0]),
        ("opensearch", "*", [FIELDS, hits(HIT | {"sort": []})]),
        ("opensearch", '{"aggs": {}}', [FIELDS, hits(aggregations={"t": {"buckets": 1}})]),
        ("jaeger", "web", [[], {"result": {"resourceSpans": [{"scopeSpans": ["a"]}]}}]),
    ],
)
def test_a_reply_of_another_shape_is_an_error(kind, asked, replies):
    with pytest.raises(SourceError, match=r"^it did not answer as"):
        read(kind, asked, map(json.dumps, replies))


def test_an_alert_whose_time_is_unset_is_still_shown():
    reply = json.dumps(RULES).replace(TIME, "0001-01-01T00:00:00")
    assert read("prometheus", "alerts", [reply]).startswith("A: firing since 1970")
