"""What moto lacks of CloudWatch: slow queries, pages and partial data. It is the real SDK."""

import json
import os

import pytest

from shello.sources.errors import SourceError
from shello.sources.request import SourceRequest, ask_source
from shello.sources.services import cloudwatch_logs
from tests.support.http_service import HttpService
from tests.support.sources import ask, configure
from tests.support.stores.incident import findings_in


class CloudWatch(HttpService):
    """`replies` has a list for each operation. Its last reply is repeated."""

    def __init__(self):
        super().__init__(self._reply)
        self.replies = {"StartQuery": [{"queryId": "q1"}], "StopQuery": [{"success": True}]}
        self.calls = []
        place = {"url": self.url, "aws_region": "eu-west-1"}
        self.logs = {"type": "cloudwatch_logs", "log_groups": ["/app"], **place}
        self.metrics = {"type": "cloudwatch_metrics", **place}

    def _reply(self, request):
        operation = request.headers["x-amz-target"].rpartition(".")[2]
        self.calls.append((operation, json.loads(request.body)))
        replies = self.replies[operation]
        return replies.pop(0) if replies[1:] else replies[0]

    def gives(self, *pages):
        self.replies["GetQueryResults"] = list(pages)


@pytest.fixture
def aws(monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
    with CloudWatch() as server:
        yield server


def page(*rows, status="Complete", **more):
    results = [[{"field": name, "value": one} for name, one in row.items()] for row in rows]
    return {"status": status, "results": results, **more}


def event(second):
    return {"@timestamp": f"2031-03-14 09:05:{second:02}.120", "@message": "hi", "@ptr": "x"}


def test_a_query_is_waited_for_and_its_pages_come_oldest_first_in_utc(aws):
    aws.gives(page(status="Running"), page(event(3), event(2), nextToken="t"), page(event(1)))
    reply = ask(aws.logs, "fields @timestamp, @message")
    assert [json.loads(line) for line in reply.data.splitlines()] == [
        {"@timestamp": f"2031-03-14T09:05:0{second}.120Z", "@message": "hi"} for second in (1, 2, 3)
    ]
    assert not reply.partial
    assert aws.calls[-1] == ("GetQueryResults", {"queryId": "q1", "nextToken": "t"})
    assert aws.calls[0][1]["endTime"] - aws.calls[0][1]["startTime"] == 3601


def test_an_interrupted_query_is_stopped(aws):
    def interrupt_once_it_runs():
        if len(aws.calls) > 1:
            raise KeyboardInterrupt

    aws.gives(page(status="Running"))
    request, settings = SourceRequest("it", "fields @message"), configure(it=aws.logs)
    with pytest.raises(KeyboardInterrupt):
        ask_source(request, settings, os.environ, interrupt_once_it_runs)
    assert aws.calls[-1] == ("StopQuery", {"queryId": "q1"})


def test_a_query_that_takes_too_long_is_stopped_and_gives_what_it_has(aws, monkeypatch):
    monkeypatch.setattr(cloudwatch_logs, "TIMEOUTS_PER_QUERY", 0)
    aws.gives(page(event(1), status="Running"))
    reply = ask(aws.logs, "fields @message")
    assert reply.data and "was stopped after" in reply.partial
    assert aws.calls[-1][0] == "StopQuery"


def test_a_failure_is_never_an_empty_answer(aws):
    aws.gives(page(status="Failed"))
    with pytest.raises(SourceError, match="ended as Failed"):
        ask(aws.logs, "fields @message")
    refusal = {"__type": "MalformedQueryException", "message": "unexpected symbol found fiels"}
    aws.replies["StartQuery"] = [(400, refusal)]
    with pytest.raises(SourceError, match="MalformedQueryException: unexpected symbol found fiels"):
        ask(aws.logs, "fiels @message")


def test_a_querys_own_source_and_limit_hold_and_the_rest_is_counted(aws):
    aws.gives(page(event(1), statistics={"recordsMatched": 1200.0}))
    reply = ask(aws.logs, "SOURCE logGroups(namePrefix: ['/a']) | fields @message | limit 1")
    assert set(aws.calls[0][1]) == {"queryString", "startTime", "endTime"}
    assert reply.partial == "it has 1 of 1,200 matching events"
    ask(aws.logs, 'filter @message like "| limit 5 "')
    assert aws.calls[-2][1]["limit"] == 5001


def test_counts_by_time_are_a_series_with_findings(aws):
    counts = [
        {"bin(1m)": f"2031-03-14 09:{n:02}:00.000", "errors": str(n % 3 + (90 if n >= 40 else 5))}
        for n in range(60)
    ]
    aws.gives(page(*counts[::-1], statistics={"recordsMatched": 2000.0}))
    reply = ask(aws.logs, "stats count(*) as errors by bin(1m)")
    assert "errors" in findings_in(reply)[0] and "09:40" in findings_in(reply)[0]
    assert not reply.partial


def result(label, times, status="Complete"):
    own = {"Id": "value", "Label": label, "StatusCode": status}
    return own | {"Timestamps": [1_900_000_020 + 60 * n for n in times], "Values": times}


def test_a_series_is_whole_across_pages_and_what_is_missing_is_said(aws):
    first = {"MetricDataResults": [result("i-1", [2, 1], "PartialData")], "NextToken": "t"}
    aws.replies["GetMetricData"] = [first, {"MetricDataResults": [result("i-1", [0])]}]
    reply = ask(aws.metrics, 'SELECT AVG(CPUUtilization) FROM "AWS/EC2" GROUP BY InstanceId')
    assert [float(row.split(b",")[-1]) for row in reply.data.splitlines()[1:]] == [0, 1, 2]
    assert not reply.partial
    cut = {"Messages": [{"Code": "MaxMetricsExceeded", "Value": "Too many metrics"}]}
    aws.replies["GetMetricData"] = [{"MetricDataResults": [result("i-1", [], "Forbidden")], **cut}]
    partial = ask(aws.metrics, "SEARCH('cpu', 'Average')").partial
    assert partial == "MaxMetricsExceeded: Too many metrics; i-1: Forbidden"


def test_old_data_is_asked_for_at_a_period_that_is_still_kept(aws):
    aws.replies["GetMetricData"] = [{"MetricDataResults": []}]
    for since, period in ("1h", 60), ("20d", 300), ("70d", 3600):
        ask(aws.metrics, "AWS/EC2 CPUUtilization", since=since, step="10s")
        assert aws.calls[-1][1]["MetricDataQueries"][0]["MetricStat"]["Period"] == period
