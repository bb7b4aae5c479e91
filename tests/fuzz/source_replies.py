"""A source's reply with one part spoilt must give an output, or an error that names the source."""

import functools
import json
import os
from random import Random

from msgspec import convert

from shello.errors import ShelloError
from shello.queries.series_chart import reply_chart
from shello.settings.schema import SourceConfig
from shello.sources.alerts import AlertApi
from shello.sources.registry import SOURCE_TYPES
from shello.sources.request import SourceRequest, open_source
from shello.ui.alerts import alert_text
from tests.support import alerts
from tests.support.http_service import HttpService
from truncation import Digester

ENV = {"AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing"}
NOW, TIME = 1_798_945_200, "2027-01-03T03:00:00Z"
ODD_JSON = """null true -1 0 1.5 1e308 1e999 99999999999999999999999 [] [[]] [null] [1] {} {"a":1}
    [{}] "" "NaN" "\\ud800" "9999999999999999999" "0001-01-01T00:00:00" "9999-12-31T23:59:59-09:00"
"""
HOLE = "\0hole"


def success(data):
    return {"status": "success", "data": data, "warnings": ["a store is down"]}


def series(kind, **samples):
    return success({"resultType": kind, "result": [{"metric": {"pod": "a"}, **samples}]})


def hits(*found, **more):
    shards = {"total": 2, "failed": 1, "failures": [{"reason": {"reason": "full"}}]}
    return {"hits": {"hits": [*found], "total": {"value": 2}}, "_shards": shards, **more}


MATRIX = series("matrix", values=[[NOW, "1"], [NOW + 15, "2"]])
ALERT = {"state": "firing", "activeAt": TIME, "labels": {"pod": "a"}, "annotations": {"a": "b"}}
RULES = success({"groups": [{"rules": [{"name": "A", "query": "up", "alerts": [ALERT]}]}]})
STREAM = {"stream": {"pod": "a"}, "values": [[f"{NOW}000000000", "ERROR no"]]}
SILENCE = {"matchers": [{"name": "a", "value": "b"}], "status": {"state": "active"}, "endsAt": TIME}
FIELDS = {"indices": ["a"], "fields": {"at": {"date": {}, "unmapped": {"indices": ["b"]}}}}
HIT = {"_index": "a", "_source": {"at": TIME}, "fields": {"n": [1]}, "sort": [NOW * 1000]}
BUCKET = {"key": NOW * 1000, "key_as_string": TIME, "doc_count": 1}
BUCKET |= {"max": {"value": 1, "value_as_string": "1"}, "p": {"values": {"50.0": 1}}}
BUCKET |= {"by": {"buckets": {"a": {"doc_count": 1}}}, "own": {"doc_count": 1}}
SPAN = {"traceID": "a1", "spanID": "b", "operationName": "get", "startTime": NOW * 10**6}
SPAN |= {"duration": 5, "processID": "p", "tags": [{"key": "error", "value": True}]}
TRACE = {"traceID": "a1", "spans": [SPAN], "processes": {"p": {"serviceName": "web"}}}
OTLP = {"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "a1", "name": "get"}]}]}]}
DETAILS = {"firing": [{"labels": {"a": "b"}, "annotations": {}, "generatorURL": "/?g0.expr=up"}]}
ROW = [{"field": "@timestamp", "value": "2027-01-03 03:00:00.000"}, {"field": "n", "value": "1"}]
INSIGHTS = {"status": "Complete", "results": [ROW, ROW], "statistics": {"recordsMatched": 3}}
SAMPLES = {"Id": "a", "Label": "b", "StatusCode": "Complete", "Timestamps": [NOW], "Values": [1]}
METRIC = {"Namespace": "a", "MetricName": "b", "Dimensions": [{"Name": "c", "Value": "d"}]}
PAGE = {"url": "https://a.invalid", "title": "A", "content": "b", "description": "b"}

# The type, the query or `list KIND` or `alerts`, and the replies in their order.
EXCHANGES = [
    ("prometheus", "up", [MATRIX]),
    ("prometheus", "up", [series("vector", value=[NOW, "1"])]),
    ("prometheus", "list metrics", [success(["up"])]),
    ("prometheus", "alerts", [RULES]),
    ("loki", "{a='b'}", [success({"resultType": "streams", "result": [STREAM]})]),
    ("loki", "rate", [MATRIX]),
    ("alertmanager", "alerts", [[alerts.alert("A", "up", pod="a", silenced=True)]]),
    ("alertmanager", "list silences", [[SILENCE]]),
    (
        "pagerduty",
        "alerts",
        [
            {"incidents": [alerts.incident(1)], "more": False},
            {"alerts": [{"body": {"details": DETAILS}}]},
        ],
    ),
    ("opensearch", "*", [FIELDS, hits(HIT), hits(HIT)]),
    ("opensearch", '{"aggs": {}}', [FIELDS, hits(aggregations={"t": {"buckets": [BUCKET]}})]),
    ("opensearch", "list fields", [FIELDS]),
    ("jaeger", "web", [{"data": ["web"]}, {"data": [TRACE], "errors": [{"msg": "slow"}]}]),
    ("jaeger", "web", [[], {"result": OTLP}]),
    ("cloudwatch_logs", "fields n", [{"queryId": "q"}, INSIGHTS]),
    ("cloudwatch_logs", "stats count(*) by bin(1m)", [{"queryId": "q"}, INSIGHTS]),
    ("cloudwatch_logs", "list groups", [{"logGroups": [{"logGroupName": "a"}]}]),
    ("cloudwatch_metrics", "a b", [{"MetricDataResults": [SAMPLES]}]),
    ("cloudwatch_metrics", "list metrics", [{"Metrics": [METRIC]}]),
    ("searxng", "a", [{"results": [PAGE], "unresponsive_engines": [["one", "timeout"]]}]),
    ("brave", "a", [{"type": "search", "web": {"results": [PAGE]}}]),
    ("tavily", "a", [{"results": [PAGE]}]),
]


def with_a_hole(value):
    """Yields copies of JSON, each with `HOLE` for one value, or with one key left out."""
    yield HOLE
    if isinstance(value, dict):
        for key, item in value.items():
            yield {name: one for name, one in value.items() if name != key}
            yield from (value | {key: one} for one in with_a_hole(item))
    elif isinstance(value, list):
        for place, item in enumerate(value):
            yield from ([*value[:place], one, *value[place + 1 :]] for one in with_a_hole(item))


@functools.cache
def service():
    return HttpService(None).__enter__()


def source_reply(text, number):
    random = Random(f"{number}{text!a}")
    kind, asked, replies = random.choice(EXCHANGES)
    filling = random.choice([text, json.dumps(text), *random.sample(ODD_JSON.split(), 4)])
    bodies, place = list(map(json.dumps, replies)), random.randrange(len(replies))
    spoilt = json.dumps(random.choice([*with_a_hole(replies[place])]))
    bodies[place] = spoilt.replace(json.dumps(HOLE), filling)
    try:
        read(kind, asked, bodies, random.choice([200] * 9 + [400]))
    except ShelloError as error:
        assert str(error).startswith("it ") and str(error).isprintable(), (kind, bodies, error)
    except Exception as error:
        error.add_note(f"{kind} answered {asked!r} with {bodies}")
        raise


def read(kind, asked, bodies, status=200):
    """Asks a service that gives these replies, and does with the answer what the commands do."""
    left = [body.encode(errors="surrogatepass") for body in bodies]
    service().received.clear()
    service().answer = lambda _: (status, left.pop(0)) if left else (404, b"no more")
    place = {"url": service().url, "aws_region": "eu-west-1" if "cloudwatch" in kind else None}
    config = convert({"type": kind, "token": "k", "log_groups": ["a"], **place}, SourceConfig)
    listed = asked.removeprefix("list ") if asked.startswith("list ") else ""
    request = SourceRequest("it", "" if listed else asked, listed)
    query = request.checked(SOURCE_TYPES[kind])
    with open_source("it", config, os.environ | ENV) as source:
        if asked == "alerts" and isinstance(source, AlertApi):
            found, _ = source.alerts(query._replace(text=""))
            return "".join(alert_text(source.detailed(one)) for one in found)
        reply = source.names(listed, query) if listed else source.query(query)
    digester = Digester(request.line())
    digester.feed(reply.data)
    shown = "\n".join([digester.finish(None).text, *reply_chart(reply.data, 80, {})])
    assert "\x1b" not in shown
    return shown
