import json
from typing import get_args

import pytest

from shello.settings.schema import SourceTypeName
from shello.sources.errors import SourceError
from shello.sources.promql import without_threshold
from shello.sources.registry import SOURCE_TYPES
from tests.support.http_service import HttpService
from tests.support.sources import ask


def matrix(count=1, **more):
    result = [{"metric": {"pod": f"p{n}"}, "values": [[1, "0"], [2, "1"]]} for n in range(count)]
    return {"status": "success", "data": {"resultType": "matrix", "result": result}, **more}


def test_every_type_in_the_settings_has_a_row():
    assert set(get_args(SourceTypeName)) == set(SOURCE_TYPES)


def test_a_query_covers_the_last_hour_and_its_reply_is_unchanged():
    with HttpService(lambda _: matrix(2)) as service:
        config = {"type": "mimir", "url": f"{service.url}/prometheus/", "tenant": "shop"}
        reply = ask(config, "a + b")
    (sent,) = service.received
    assert (sent.path, sent.params["query"]) == ("/prometheus/api/v1/query_range", "a + b")
    assert int(sent.params["end"]) - int(sent.params["start"]) == 3600
    assert sent.headers["x-scope-orgid"] == "shop"
    assert json.loads(reply.data) == matrix(2)
    assert b'\n[1,"0"],\n' in reply.data


@pytest.mark.parametrize(
    ("reply", "partial"),
    [
        (matrix(3), "it has the first 2 of 3 series"),
        (
            matrix(warnings=["No StoreAPIs matched for this query"]),
            "No StoreAPIs matched for this query",
        ),
        (matrix(isPartial=True), "some of the servers did not answer"),
        (matrix(warnings=["PromQL warning: bucket label is missing"]), ""),
    ],
)
def test_a_partial_reply_says_why(reply, partial):
    with HttpService(lambda _: reply) as service:
        assert ask({"type": "thanos", "url": service.url}, "up", limit=2).partial == partial


def test_a_long_query_is_posted():
    query = " or ".join(["up"] * 1000)
    with HttpService(lambda _: matrix()) as service:
        ask({"type": "prometheus", "url": service.url}, query)
    assert [(one.method, one.params["query"]) for one in service.received] == [("POST", query)]


def test_a_label_cannot_lead_to_another_path():
    with HttpService(lambda _: {"status": "success", "data": []}) as service:
        config = {"type": "prometheus", "url": service.url}
        ask(config, "../../admin/tsdb?x=#", list="values")
        with pytest.raises(SourceError, match="not a name"):
            ask(config, "..", list="values")
    assert [one.path for one in service.received] == [
        "/api/v1/label/..%2F..%2Fadmin%2Ftsdb%3Fx%3D%23/values"
    ]


@pytest.mark.parametrize(
    ("expression", "quantity"),
    [
        ("up == 0", "up"),
        (
            'sum(rate(x{a=~"5..",b!="> 1"}[5m])) / sum(y) > 0.05',
            'sum(rate(x{a=~"5..",b!="> 1"}[5m])) / sum(y)',
        ),
        ("(free / size * 100 < 5 and ro == 0)", "free / size * 100"),
        ("(a > 1) unless on (pod) b", "a"),
        ("burn > (14.4 * 0.01) and burn5m > (14.4 * 0.01)", "burn"),
        ("0.9 < used", "used"),
        ("spec != available", "spec"),
        ("(a) / (b) >= 2", "(a) / (b)"),
        ("a > 1 or b > 2", None),
        ("count(up == 0)", None),
        ("absent(up{job='a>b'})", None),
        ("a > bool 1", None),
        ("((((", None),
    ],
)
def test_the_quantity_that_an_alert_tests(expression, quantity):
    assert without_threshold(expression) == (quantity or expression)
